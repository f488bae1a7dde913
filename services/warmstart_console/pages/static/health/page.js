// Lag, rates, memory and dead letters.

import { get } from "../app/api.js";
import { badge, card, figures, heading, row, table } from "../parts/blocks.js";
import { chart } from "../parts/chart.js";
import { h } from "../parts/dom.js";
import { brief, count, percent } from "../parts/format.js";
import { deadLetters } from "./dead-letters.js";
import { condition, rates, readings, totalLag } from "./vitals.js";

export const title = "Health";

let latest = {};

/** The log is read again only when it has been given another letter. */
export async function load() {
  const logged = readings.at(-1)?.logged["dead-letters"];
  if (!latest.letters || latest.logged !== logged)
    latest = { logged, letters: await get("dead-letters") };
  return latest;
}

export function view({ letters }) {
  const { tone, label, advice } = condition();
  const now = readings.at(-1);
  return [
    heading(title, tone !== "bad" && advice, badge(tone, label)),
    now && [summary(now), charts(now), topics(now)],
    deadLetters(letters),
  ];
}

function summary(now) {
  const latestRates = Object.keys(now.lag).map((topic) => rates(topic).at(-1) ?? NaN);
  return figures({
    "Events in, a second": brief(latestRates.reduce((sum, rate) => sum + rate, 0)),
    "Waiting to be applied": count(totalLag(now)),
    "Redis memory": now.memory ? percent(now.memory) : "No limit",
    "Dead letters, ever": count(now.logged["dead-letters"]),
  });
}

function charts(now) {
  const times = readings.map((reading) => reading.time);
  const lines = (topics, valuesOf) =>
    Object.keys(topics).map((topic) => ({
      label: topic,
      colour: `--series-${Object.keys(now.logged).indexOf(topic)}`,
      values: valuesOf(topic),
    }));
  const lags = (topic) => readings.map((reading) => reading.lag[topic]);
  const drawn = (...content) =>
    times.length > 1 ? chart(times, ...content) : h("p.awaited.quiet", "Taking readings…");
  return h(
    "div.pair",
    card(
      "Rates",
      "Events a second, while this tab is open.",
      drawn(lines(now.logged, rates), brief),
    ),
    card("Lag", "Events that are logged and not yet applied.", drawn(lines(now.lag, lags), count)),
  );
}

function topics(now) {
  const rows = Object.entries(now.logged).map(([topic, logged]) =>
    row(topic, topic, count(logged), brief(rates(topic).at(-1)), count(now.lag[topic])),
  );
  const note = "Only the topics that Warmstart consumes have a lag.";
  return card("Topics", note, table(["Topic", "Events", "A second", "Lag"], rows));
}

// How far users get in the questionnaire, by method.

import { link } from "../app/address.js";
import { get } from "../app/api.js";
import { card, empty, figures, heading, meter, row, table } from "../parts/blocks.js";
import { h } from "../parts/dom.js";
import { count, counted, percent } from "../parts/format.js";

export const title = "Questionnaires";

const NOBODY = { started: 0, finished: 0, left: 0, exhausted: 0, asked: 0, rated: 0, unseen: 0 };

export async function load() {
  return Object.entries(await get("funnel")).map(([method, steps]) => [
    method,
    { ...NOBODY, ...steps },
  ]);
}

export function view(funnels) {
  const top = heading(
    title,
    "How far new users get, and how many of the questions they can answer.",
  );
  if (!funnels.length) {
    const advice = [
      "A user starts with their first rating, or with POST /v1/questionnaire. ",
      h("a", { href: link("try") }, "Take it yourself"),
      ", or replay a log.",
    ];
    return [top, empty("Nobody has started yet", advice, "warmstart replay ratings.csv")];
  }
  const total = (step) => funnels.reduce((sum, [, steps]) => sum + steps[step], 0);
  return [
    top,
    figures({
      "Users started": count(total("started")),
      "Users finished": percent(total("finished") / total("started")),
      "Questions asked": count(total("asked")),
      "Questions answered": percent(total("rated") / total("asked")),
    }),
    h(
      "div.pair",
      funnels.map(([method, steps]) => funnel(method, steps)),
    ),
  ];
}

function funnel(method, steps) {
  const { started, finished, left, exhausted, asked, rated, unseen } = steps;
  const shares = (whole, parts) =>
    parts.map(([name, part]) =>
      row(name, name, count(part), meter(part / whole, percent(part / whole))),
    );
  const stages = Object.keys(steps)
    .filter((step) => step.startsWith("stage "))
    .sort(new Intl.Collator("en", { numeric: true }).compare)
    .map((stage) => [`Reached ${stage}`, steps[stage]]);
  const users = [["Started", started], ...stages, ["Finished", finished]];
  const questions = [
    ["Answered", rated],
    ["Not seen", unseen],
    ["No reply", Math.max(0, asked - rated - unseen)],
  ];
  const underWay = Math.max(0, started - finished - left - exhausted);
  return card(
    method,
    `${counted(underWay, "user")} under way · ${count(left)} gave up · ` +
      `${count(exhausted)} ran out of items`,
    h(
      "div.funnel",
      table(["Users", "Count", "Of all"], shares(started, users)),
      table(["Questions", "Count", "Of all"], shares(asked, questions)),
    ),
  );
}

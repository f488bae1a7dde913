// Traffic and reward by arm over time. The busiest arms get a line each, and the rest share one.

import { card } from "../parts/blocks.js";
import { chart } from "../parts/chart.js";
import { h } from "../parts/dom.js";
import { count, decimal } from "../parts/format.js";

const LINES = 8;

/** Each arm's totals over all policies. `code` is its place in a sample. */
export function armsByPulls({ arms, samples }) {
  const { pulls, reward } = samples.at(-1);
  return arms
    .map((name, code) => ({ name, code, pulls: pulls[code], reward: reward[code] }))
    .sort((a, b) => b.pulls - a.pulls);
}

export function timeline(history, arms) {
  const samples = untilLastChange(history.samples);
  const times = samples.map((sample) => sample.time);
  const lines = (valueOf) =>
    groups(arms).map(({ members, ...line }) => {
      const mean = (values) =>
        members.reduce((sum, arm) => sum + values[arm.code], 0) / members.length;
      return { ...line, values: samples.map((at) => valueOf(mean(at.pulls), mean(at.reward))) };
    });
  const traffic = lines((pulls) => pulls);
  const earnings = lines((pulls, reward) => (pulls ? reward / pulls : null));
  return h(
    "div.pair",
    card("Traffic by arm", "Pulls so far, over all policies.", chart(times, traffic, count)),
    card(
      "Reward by arm",
      "Reward per pull so far. A pending pull counts as 0.",
      chart(times, earnings, decimal),
    ),
  );
}

/** In the design's order, so that two arms keep their colours when one overtakes the other. */
function groups(arms) {
  const rest = arms.slice(LINES);
  const busiest = arms.slice(0, LINES).sort((a, b) => a.code - b.code);
  return [
    ...busiest.map((arm, at) => ({ label: arm.name, colour: `--series-${at}`, members: [arm] })),
    { label: `mean of the other ${count(rest.length)}`, colour: "--quiet", members: rest },
  ].filter((group) => group.members.length);
}

/** Or else an experiment that has ended would be squeezed ever further to the left. */
function untilLastChange(samples) {
  const last = samples.at(-1);
  const differs = (sample) =>
    ["pulls", "reward"].some((total) => sample[total].some((sum, arm) => sum !== last[total][arm]));
  return samples.slice(0, samples.findLastIndex(differs) + 2);
}

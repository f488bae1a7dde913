// What each policy has earned, and how it has spent its pulls.

import { badge, card, meter, row, table } from "../parts/blocks.js";
import { h } from "../parts/dom.js";
import { brief, count, decimal, percent } from "../parts/format.js";
import { Shortlist } from "../parts/shortlist.js";

const shortlist = new Shortlist("arms", 12);
const retired = badge("plain", "retired");

export function policyTotals({ design, policies, verdict }) {
  const ranked = Object.entries(policies).sort(([, a], [, b]) => b.mean - a.mean);
  const [[, leader]] = ranked;
  const rows = ranked.map(([name, { share, users, mean }]) => {
    const kind = Object.hasOwn(design.policies, name) ? design.policies[name].kind : retired;
    const label = [name, " ", kind !== name && h("span.quiet", kind)];
    return row(name, label, percent(share), count(users), meter(mean / leader.mean, decimal(mean)));
  });
  const sentences = verdict.split(/(?<=per user\.) /);
  return card(
    "Verdict",
    null,
    h(
      "div.verdict",
      sentences.map((sentence) => h("p", sentence)),
    ),
    table(["Policy", "Share", "Users", "Per user"], rows),
  );
}

export function armTotals({ design, policies }, arms) {
  const present = new Set(design.arms);
  const columns = Object.values(policies).map((policy) => {
    const totals = new Map(Object.entries(policy.arms));
    const most = [...totals.values()].reduce((most, arm) => Math.max(most, arm.pulls), 1);
    return (arm) => cell(totals.get(arm.name) ?? { pulls: 0, reward: 0 }, most);
  });
  const line = (arm) =>
    row(
      arm.name,
      [arm.name, " ", !present.has(arm.name) && retired],
      ...columns.map((cellOf) => cellOf(arm)),
      decimal(arm.reward / arm.pulls),
    );
  const draw = (shown) => table(["Arm", ...Object.keys(policies), "Per pull"], shown.map(line));
  return card(
    "Policies by arm",
    "Pulls, with the total reward beside them. A policy's favourite arms are the most shaded.",
    shortlist.view(arms, (arm) => arm.name, draw),
  );
}

function cell({ pulls, reward }, most) {
  return h(
    "span.shaded",
    { "--share": pulls / most },
    count(pulls),
    " ",
    h("small", brief(reward)),
  );
}

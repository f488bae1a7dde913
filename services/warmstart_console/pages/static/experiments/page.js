// The list of experiments, and the results of one.

import { link } from "../app/address.js";
import { get } from "../app/api.js";
import { badge, empty, heading, notice } from "../parts/blocks.js";
import { h } from "../parts/dom.js";
import { count, counted, duration } from "../parts/format.js";
import { Shortlist } from "../parts/shortlist.js";
import { comparisons } from "./comparisons.js";
import { armsByPulls, timeline } from "./timeline.js";
import { armTotals, policyTotals } from "./totals.js";

export const title = "Experiments";

const shortlist = new Shortlist("experiments", 12);
let opened;

export async function load(query) {
  const names = await get("experiments");
  // One that is created while the visitor reads must not take the place of the one that is open.
  opened = query.name ?? (names.includes(opened) ? opened : names[0]);
  if (opened === undefined) return { names };
  const [report, history] = await Promise.all([
    get(routeOf(opened)),
    get("timeline", { experiment: opened }),
  ]);
  return { names, report, history };
}

/** Browsers resolve a path segment of one or two dots, unless the slash before it is escaped. */
function routeOf(name) {
  return `experiments${/^\.\.?$/.test(name) ? "%2F" : "/"}${encodeURIComponent(name)}`;
}

export function view({ names, report, history }) {
  if (!report) {
    const design = {
      arms: ["a", "b"],
      policies: { ts: { kind: "thompson" }, even: { kind: "random" } },
    };
    return [
      heading(title, "Policies choose among arms, and are compared by what their users earn."),
      empty(
        "No experiments yet",
        "Create one, and it shows here.",
        curl("PUT", routeOf("home"), design),
      ),
    ];
  }
  const entry = (name) =>
    h(
      "a",
      {
        key: name,
        href: link("experiments", { name }),
        "aria-current": name === report.name && "true",
      },
      name,
    );
  return h(
    "div.with-list",
    h(
      "nav",
      { "aria-label": title },
      shortlist.view(names, String, (shown) => h("div.list", shown.map(entry))),
    ),
    h("div.page", { key: report.name }, results(report, history)),
  );
}

function results(report, history) {
  const { name, design, warnings } = report;
  const arms = armsByPulls(history);
  const pulls = arms.reduce((sum, arm) => sum + arm.pulls, 0);
  const facts = [
    counted(pulls, "pull"),
    counted(design.arms.length, "arm"),
    `rewards count for ${duration(design.reward_window)}`,
    report.late_rewards && `${count(report.late_rewards)} came too late`,
    design.half_life && `half-life of ${duration(design.half_life)}`,
  ];
  const firstDecision = curl("POST", "decisions", { experiment: name, user: "u1" });
  return [
    heading(
      name,
      facts.filter(Boolean).join(" · "),
      design.paused && badge("warn", "Paused"),
      design.winner && badge("good", `Everybody gets ${design.winner}`),
    ),
    warnings.map((warning) => h("div", { key: warning }, notice("warn", warning))),
    pulls
      ? timeline(history, arms)
      : empty(
          "No pulls yet",
          "Ask for a decision, then post its reward to /v1/rewards.",
          firstDecision,
        ),
    h("div.pair", policyTotals(report), comparisons(report)),
    armTotals(report, arms),
  ];
}

function curl(method, route, body) {
  return [
    `curl -X ${method} ${new URL(`v1/${route}`, location.href)}`,
    '-H "Authorization: Bearer $KEY"',
    `-d '${JSON.stringify(body).replaceAll("'", "\\u0027")}'`,
  ].join(" \\\n  ");
}

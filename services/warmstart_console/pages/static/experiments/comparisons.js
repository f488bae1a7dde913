// Each pair of policies, with the interval of their difference drawn against zero.

import { card, row, table } from "../parts/blocks.js";
import { h } from "../parts/dom.js";
import { signed } from "../parts/format.js";
import { Shortlist } from "../parts/shortlist.js";

const NOTE =
  "Differences in reward per user. All intervals hold together at 95%, however often you look.";

const shortlist = new Shortlist("pairs", 10);
const nameOf = ({ a, b }) => `${b} − ${a}`;

export function comparisons({ comparisons, policies }) {
  const mean = (policy) => policies[policy].mean;
  const pairs = comparisons
    .filter(({ a, b }) => policies[a].users && policies[b].users)
    .map(leaderFirst)
    .sort((one, other) => mean(other.b) - mean(one.b) || one.difference - other.difference);
  if (!pairs.length) return null;

  const least = Math.min(0, ...pairs.map((pair) => pair.low));
  const most = Math.max(0, ...pairs.map((pair) => pair.high));
  const along = (value) => (value - least) / (most - least);
  const draw = (shown) =>
    table(
      ["Pair", "", "Interval"],
      shown.map((pair) => interval(pair, along)),
    );
  return card("Comparisons", NOTE, h("div.intervals", shortlist.view(pairs, nameOf, draw)));
}

function leaderFirst(pair) {
  const { a, b, difference, low, high } = pair;
  return difference >= 0 ? pair : { a: b, b: a, difference: -difference, low: -high, high: -low };
}

function interval(pair, along) {
  const { a, b, difference, low, high } = pair;
  const said = `${signed(difference)}, ${low > 0 ? "a clear lead" : "no clear lead"}`;
  const drawing = h(low > 0 ? "span.interval.good" : "span.interval.plain", {
    role: "img",
    title: said,
    "--zero": along(0),
    "--low": along(low),
    "--middle": along(difference),
    "--high": along(high),
  });
  return row(JSON.stringify([a, b]), nameOf(pair), drawing, `${signed(low)} to ${signed(high)}`);
}

// What the answers led to, and which of them counted most.

import { empty, heading } from "../parts/blocks.js";
import { h } from "../parts/dom.js";
import { brief, exact } from "../parts/format.js";

export function recommendations({ items, method, model }) {
  const advice =
    "There are no more items to offer. Import ratings with their titles, then start again.";
  return [
    heading(
      "Your recommendations",
      "The best of what you have not rated.",
      h("span.quiet", `${method} · ${model}`),
    ),
    items.length
      ? h("ol.recommended.card", items.map(recommendation))
      : empty("Nothing to recommend", advice, "warmstart import ratings.csv --items titles.csv"),
  ];
}

function recommendation({ title, predicted_rating: predicted, because = [] }) {
  const why = because.length
    ? `Because you ${new Intl.ListFormat("en").format(because.map(reason))}.`
    : "No one answer of yours stands out.";
  return h(
    "li",
    h("div", h("h2", title), h("p.quiet", why)),
    predicted !== null &&
      h("p.predicted", h("strong", brief(predicted)), " ", h("small.quiet", "predicted")),
  );
}

function reason({ title, rating }) {
  return rating === null ? `have not seen “${title}”` : `gave “${title}” ${exact(rating)}`;
}

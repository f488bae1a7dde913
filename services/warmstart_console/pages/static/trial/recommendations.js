// What the answers led to, and which of them counted most.

import { badge, empty, heading } from "../parts/blocks.js";
import { h } from "../parts/dom.js";
import { exact, tenths } from "../parts/format.js";
import { servedBy } from "./methods.js";

export function recommendations({ items, ...source }) {
  const order = "Of what you have not rated, what you are most likely to pick and then like.";
  const advice =
    "There are no more items to offer. Import ratings with their titles, then start again.";
  return [
    heading("Your recommendations", order, servedBy(source)),
    items.length
      ? h("ol.recommended.card", items.map(recommendation))
      : empty("Nothing to recommend", advice, "warmstart import ratings.csv --items titles.csv"),
  ];
}

function recommendation({ title, predicted_rating: predicted, because = [] }) {
  const why = because.length
    ? ["Because of ", because.map(reason)]
    : "No one answer of yours stands out.";
  return h(
    "li",
    h("h2", title),
    predicted !== null &&
      h("p.predicted", h("small.quiet", "predicted "), h("strong", tenths(predicted))),
    h("p.reasons.quiet", why),
  );
}

function reason({ title, rating }) {
  return badge("plain", [title, ": ", h("strong", rating === null ? "not seen" : exact(rating))]);
}

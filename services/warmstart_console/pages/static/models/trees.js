// ADL's lists and trees, as branches that fold.

import { get } from "../app/api.js";
import { card } from "../parts/blocks.js";
import { h } from "../parts/dom.js";

const NOTE =
  "At each stage a group is asked its list, and a tree sends each user on to the next group.";

let latest = {};

/** A version never changes, so its trees are fetched and described once. */
export async function loadTrees({ name, created }) {
  if (latest.created !== created) {
    const [first, ...later] = await get("models/trees", { version: name });
    const tree = h(
      "div.tree",
      branch(first, 3),
      later.map((stage) => branch(stage, 0)),
    );
    latest = { created, view: card(`ADL trees of ${name}`, NOTE, tree) };
  }
  return latest.view;
}

function branch({ label, children }, openLevels) {
  if (!children.length) return h("p", label);
  const below = children.map((child) => branch(child, openLevels - 1));
  return h("details", { open: openLevels > 0 }, h("summary", label), h("div", below));
}

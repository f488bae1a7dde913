// The kept versions, and the scores and trees of one.

import { get } from "../app/api.js";
import { empty, heading } from "../parts/blocks.js";
import { h } from "../parts/dom.js";
import { scores } from "./scores.js";
import { loadTrees } from "./trees.js";
import { versions } from "./versions.js";

export const title = "Models";

export async function load(query) {
  const registry = await get("models");
  const named = (name) => registry.versions.find((version) => version.name === name);
  const opened = named(query.version) ?? named(registry.live) ?? registry.versions[0];
  return { registry, opened, trees: opened?.scores.adl && (await loadTrees(opened)) };
}

export function view({ registry, opened, trees }) {
  const top = heading(
    title,
    `New users get ${registry.live ?? "the fallback, which needs no training"}.`,
  );
  if (!opened) {
    const commands = "warmstart import ratings.csv --items titles.csv\nwarmstart train";
    return [top, empty("No version yet", "Import the ratings that you have, and train.", commands)];
  }
  return [
    top,
    versions(registry, opened),
    h("div.page", { key: opened.name }, scores(opened), trees),
  ];
}

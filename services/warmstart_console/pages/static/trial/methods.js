// The first step: which method asks the questions.

import { heading } from "../parts/blocks.js";
import { h } from "../parts/dom.js";

const METHODS = {
  posterior: "Asks what it expects to learn most from, given your answers so far.",
  adl: "Sorts you into a group after each stage, and asks that group's list.",
  dtree: "A baseline for adl, with random questions and random groups.",
  popu: "Asks everybody about the most popular items.",
};

/** The producer key cannot see the registry, so it is offered every method. */
export function methodChoice(registry, begin) {
  const live = registry && registry.versions.find((version) => version.name === registry.live);
  const offered = Object.entries(METHODS).filter(([name]) => !registry || live?.scores[name]);
  const usual = live
    ? `What new users get: ${live.method}, from ${live.name}.`
    : "What new users get.";
  const onsubmit = (event) => {
    event.preventDefault();
    begin(new FormData(event.target).get("method") || undefined);
  };
  return h(
    "form.page",
    { key: "methods", onsubmit },
    heading(
      "Try the questionnaire",
      "Rate a few items as a new user would, then see what is recommended and why.",
    ),
    h(
      "fieldset.methods",
      h("legend", "Method"),
      option("", "default", usual),
      offered.map(([name, summary]) => option(name, name, summary)),
    ),
    h("div.actions", h("button.primary", "Start")),
  );
}

/** Who asks or recommends. Before the first training, the method and the version are one. */
export function servedBy({ method, model }) {
  return h("span.quiet", method === model ? method : `${method} · ${model}`);
}

function option(value, name, summary) {
  const radio = h("input", { type: "radio", name: "method", value, checked: !value });
  return h("label", { key: name }, radio, h("strong", name), " ", h("span.quiet", summary));
}

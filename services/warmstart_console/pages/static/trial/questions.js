// One stage's questions. Each is a group of radio buttons, so Tab and the arrow keys answer them.

import { heading } from "../parts/blocks.js";
import { h } from "../parts/dom.js";
import { exact } from "../parts/format.js";
import { servedBy } from "./methods.js";
import { steps } from "./scale.js";

export function questions(reply, answer) {
  const { stage, stages, items, scale } = reply;
  const ratings = steps(scale ?? [1, 5]);
  const onsubmit = (event) => {
    event.preventDefault();
    const chosen = new FormData(event.target);
    const ratingOf = (at) => JSON.parse(chosen.get(`question-${at}`));
    answer(items.map(({ id }, at) => ({ item: id, rating: ratingOf(at) })));
  };
  return h(
    "form.page",
    { key: JSON.stringify([stage, items]), onsubmit },
    heading(
      `Stage ${stage} of ${stages}`,
      `Rate what you know, from ${exact(ratings[0])} (worst) to ${exact(ratings.at(-1))} (best).`,
      servedBy(reply),
    ),
    h("span.bar", { "--share": stage / stages }),
    items.map((item, at) => question(item, `question-${at}`, ratings)),
    h("div.actions", h("button.primary", stage < stages ? "Next stage" : "See recommendations")),
  );
}

function question({ title }, name, ratings) {
  const choice = (rating, label) =>
    h(
      "label",
      h("input", { type: "radio", name, value: JSON.stringify(rating), checked: rating === null }),
      label,
    );
  return h(
    "fieldset.question.card",
    h("legend", title),
    h(
      "div.steps",
      choice(null, "Not seen"),
      ratings.map((rating) => choice(rating, exact(rating))),
    ),
  );
}

// The table of versions, with rollback and release.

import { link } from "../app/address.js";
import { call } from "../app/api.js";
import { refresh } from "../app/signals.js";
import { badge, card, row, table } from "../parts/blocks.js";
import { confirmThen } from "../parts/confirm.js";
import { h } from "../parts/dom.js";
import { count, decimal, moment } from "../parts/format.js";

const COLUMNS = ["Version", "", "Trained", "Ratings", "Method", "RMSE", "nDCG@10"];

export function versions({ live, held, versions }, opened) {
  const liveSince = versions.find((version) => version.name === live)?.created;
  const line = (version) => {
    const { name, created, ratings, method, refusal } = version;
    const { rmse, ndcg } = version.scores[method];
    const href = link("models", { version: name });
    const label = h(
      "span.titled",
      h("a", { href, "aria-current": version === opened && "true" }, name),
      name === live && badge("good", "live"),
      name === live && held && badge("warn", "held"),
      refusal && badge("plain", "refused"),
    );
    const action = name === live ? held && release(name) : hold(version, created < liveSince);
    return row(
      name,
      label,
      action,
      moment(created),
      count(ratings),
      method,
      decimal(rmse),
      decimal(ndcg),
    );
  };
  const note = held
    ? `${live} is held: training promotes nothing until you release it.`
    : "A new version goes live unless it is clearly worse than the live one.";
  return card("Versions", note, table(COLUMNS, versions.map(line)));
}

function hold({ name, refusal }, older) {
  const verb = older ? "Roll back" : "Roll forward";
  return button(
    verb,
    "PUT",
    { version: name },
    {
      question: `${verb} to ${name}?`,
      consequence: [
        `New users get ${name} at once, and it stays live until you release it.`,
        refusal && ` Training refused it: ${refusal}.`,
      ],
    },
  );
}

function release(name) {
  return button("Release", "DELETE", undefined, {
    question: `Release ${name}?`,
    consequence: "The next version that is good enough takes its place.",
  });
}

function button(verb, method, body, wording) {
  const change = () => call(method, "models/hold", { body }).then(refresh);
  return h("button", { onclick: () => confirmThen(change, { verb, ...wording }) }, verb);
}

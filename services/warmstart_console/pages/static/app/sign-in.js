import { notice } from "../parts/blocks.js";
import { h } from "../parts/dom.js";
import { brand } from "./frame.js";

export function signInForm(refused, signIn) {
  const onsubmit = (event) => {
    event.preventDefault();
    signIn(new FormData(event.target).get("key"));
  };
  return h(
    "main.sign-in",
    h(
      "form.card",
      { onsubmit },
      h("h1", brand),
      h(
        "p.quiet",
        "Open the link that ",
        h("code", "warmstart up"),
        " printed, or paste a key. ",
        "The admin key opens every page, and the producer key only the questionnaire.",
      ),
      refused && notice("bad", "That key is neither the admin key nor the producer key."),
      h(
        "label",
        "Key",
        h("input", { name: "key", type: "password", required: true, autofocus: true }),
      ),
      h("button.primary", "Sign in"),
    ),
  );
}

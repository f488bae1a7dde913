// Taking the questionnaire yourself.

import { ApiError, get } from "../app/api.js";
import { redraw } from "../app/signals.js";
import { notice } from "../parts/blocks.js";
import { h } from "../parts/dom.js";
import { methodChoice } from "./methods.js";
import { questions } from "./questions.js";
import { recommendations } from "./recommendations.js";
import { answer, begin, forget, leave, trial } from "./trial.js";

export const title = "Try it";

let busy = false;
/** How the latest step went, if that needs saying. */
let outcome = null;

export async function load(_query, admin) {
  if (trial.opening && !trial.stage) await answer([]);
  return { admin, registry: admin && (await get("models")) };
}

export function view({ admin, registry }) {
  return h(
    "div.trial.page",
    { "aria-busy": String(busy) },
    outcome,
    step(registry),
    trial.stage && identity(admin),
  );
}

function step(registry) {
  const { stage, recommended } = trial;
  if (!stage) return methodChoice(registry, (method) => take(() => begin(method)));
  if (stage.done) return recommendations(recommended);
  return questions(stage, (answers) => take(() => answer(answers)));
}

function identity(admin) {
  const { user } = trial.opening;
  const forgetMe = () => take(forget, `${user} and their ratings are forgotten.`);
  return h(
    "footer.page",
    h(
      "p.quiet",
      "You are ",
      h("code", user),
      ". Your ratings enter training until that user is forgotten",
      admin ? "." : ", which takes the admin key.",
    ),
    h(
      "div.actions",
      admin && h("button", { onclick: forgetMe }, "Forget me"),
      h("button", { onclick: () => take(leave) }, "Keep my ratings and start again"),
    ),
  );
}

/** Take a step, and then put the focus where a keyboard or a screen reader should go on from. */
async function take(action, confirmation) {
  if (busy) return;
  busy = true;
  redraw();
  try {
    await action();
    outcome = confirmation && notice("good", confirmation);
  } catch (failure) {
    if (!(failure instanceof ApiError)) throw failure;
    outcome = notice("bad", h("strong", "That did not work; try again. "), failure.message);
  } finally {
    busy = false;
    redraw();
  }
  const top = document.querySelector(".trial h1");
  if (top) {
    top.tabIndex = -1;
    top.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

// Asking before a change that users will notice.

import { h, render } from "./dom.js";

/** `action` runs once the visitor agrees. If it fails, the dialog stays open and says why. */
export function confirmThen(action, { question, consequence, verb }) {
  const dialog = document.createElement("dialog");
  const draw = (failure) =>
    render(dialog, [
      h("h2", question),
      h("p", consequence),
      failure && h("p.notice.bad", { role: "alert" }, failure.message),
      h(
        "div.actions",
        h("button", { onclick: close }, "Cancel"),
        h("button.primary", { onclick: () => action().then(close, draw) }, verb),
      ),
    ]);
  const close = () => dialog.close();
  dialog.ariaLabel = question;
  dialog.onclose = () => dialog.remove();
  draw();
  document.body.append(dialog);
  dialog.showModal();
}

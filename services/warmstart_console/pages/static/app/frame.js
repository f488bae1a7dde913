// What surrounds every page: the way to the others, the state of health, and any failure to load.

import { condition } from "../health/vitals.js";
import { badge, empty, notice } from "../parts/blocks.js";
import { h } from "../parts/dom.js";
import { link } from "./address.js";

export const brand = h("span.brand", h("img", { src: "static/icon.svg", alt: "" }), "Warmstart");

export function frame(pages, shown, admin, signOut) {
  const { tone, label, advice } = condition();
  const tab = ([name, { title }]) =>
    h("a", { key: name, href: link(name), "aria-current": name === shown.name && "page" }, title);
  const alarm = admin && tone === "bad" && notice(tone, h("strong", `${label}. `), advice);
  return [
    h(
      "header.top",
      brand,
      h("nav", { "aria-label": "Pages" }, Object.entries(pages).map(tab)),
      h(
        "div.standing",
        { role: "status" },
        admin
          ? h("a", { href: link("health") }, badge(tone, label))
          : badge("plain", "Producer key"),
      ),
      h("button.bare", { onclick: signOut }, "Sign out"),
    ),
    h("main", { key: shown.name }, alarm || staleness(shown), content(pages[shown.name], shown)),
  ];
}

function staleness({ data, failure }) {
  return (
    data && failure && notice("warn", h("strong", "This page is out of date. "), failure.message)
  );
}

function content(page, { name, data, failure }) {
  if (data) return h("div.page", { "data-stale": Boolean(failure) }, page.view(data));
  if (!failure) return h("p.loading.quiet", "Loading…");
  if (failure.status === 404) {
    return empty("Not found", [failure.message, h("br"), h("a", { href: link(name) }, "Go back")]);
  }
  return empty("This page cannot be loaded", [failure.message, h("br"), "It keeps trying."]);
}

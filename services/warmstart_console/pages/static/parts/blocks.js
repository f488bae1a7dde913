// The blocks that every page is built from. A tone is "good", "warn", "bad" or "plain".

import { h } from "./dom.js";

export function heading(title, summary, ...beside) {
  return h("header.heading", h("div.titled", h("h1", title), beside), h("p.quiet", summary));
}

export function card(title, note, ...body) {
  const top = h("header", h("h2", title), note && h("p.quiet", note));
  return h("section.card", { "aria-label": title }, top, body);
}

/** What is missing, what to do about it, and perhaps the command that does it. */
export function empty(title, advice, command) {
  return h("div.empty", h("h2", title), h("p.quiet", advice), command && h("pre", command));
}

export function notice(tone, ...text) {
  return h(`p.notice.${tone}`, { role: tone === "bad" ? "alert" : null }, text);
}

export function badge(tone, text) {
  return h(`span.badge.${tone}`, text);
}

export function figures(values) {
  const figure = ([name, value]) => h("div", h("dt", name), h("dd", value));
  return h("dl.figures", Object.entries(values).map(figure));
}

/** A figure beside a bar that is filled to `share`. */
export function meter(share, text) {
  return h("span.meter", h("span.bar", { "--share": share || 0 }), h("span", text));
}

export function table(columns, rows) {
  const head = h(
    "tr",
    columns.map((name) => h("th", { scope: "col" }, name)),
  );
  return h("div.scrolls", h("table", h("thead", head), h("tbody", rows)));
}

export function row(key, name, ...cells) {
  return h(
    "tr",
    { key },
    h("th", { scope: "row" }, name),
    cells.map((cell) => h("td", cell)),
  );
}

// The first few of a long list, with a box to search the rest.

import { redraw } from "../app/signals.js";
import { h } from "./dom.js";
import { count } from "./format.js";

export class Shortlist {
  #search = "";
  #pages = 1;

  constructor(noun, pageSize) {
    this.noun = noun;
    this.pageSize = pageSize;
  }

  /** `draw` is given the entries to show. */
  view(entries, nameOf, draw) {
    const long = entries.length > this.pageSize;
    const sought = long ? this.#search.toLowerCase() : "";
    const found = entries.filter((entry) => nameOf(entry).toLowerCase().includes(sought));
    const shown = found.slice(0, this.#pages * this.pageSize);
    return h(
      "div.shortlist",
      long && this.#searchBox(`Search ${count(entries.length)} ${this.noun}`),
      draw(shown),
      long && this.#footer(shown.length, found.length),
    );
  }

  #searchBox(label) {
    const oninput = ({ target }) => {
      this.#search = target.value;
      this.#pages = 1;
      redraw();
    };
    const naming = { placeholder: label, "aria-label": label };
    return h("input", { type: "search", value: this.#search, oninput, ...naming });
  }

  #footer(shown, found) {
    const onclick = () => {
      this.#pages *= 2;
      redraw();
    };
    return h(
      "footer.quiet",
      found ? `${count(shown)} of ${count(found)}` : "Nothing matches.",
      shown < found && h("button", { onclick }, "Show more"),
    );
  }
}

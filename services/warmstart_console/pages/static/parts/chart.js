// Lines over time, drawn by uPlot, which writes the labels of its legend as text.

import { h } from "./dom.js";
import { compact, moment } from "./format.js";

const HEIGHT = 200;
const scheme = matchMedia("(prefers-color-scheme: dark)");

/** Each line is `{ label, colour, values }`, and its colour is the name of a CSS variable. */
export function chart(times, lines, format) {
  return h("time-chart", { content: { times, lines, format } });
}

class TimeChart extends HTMLElement {
  #content;
  #plot;
  #look;
  #resizes = new ResizeObserver(() => requestAnimationFrame(() => this.#draw()));

  set content(content) {
    this.#content = content;
    this.#draw();
  }

  connectedCallback() {
    this.#resizes.observe(this);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    this.#plot?.destroy();
    this.#plot = this.#look = undefined;
  }

  /** New values go into the old plot, so that lines which the visitor has hidden stay hidden. */
  #draw() {
    if (!this.isConnected) return;
    const { times, lines } = this.#content;
    const data = [times, ...lines.map((line) => line.values)];
    const look = JSON.stringify([this.clientWidth, scheme.matches, lines.map((l) => l.label)]);
    if (look === this.#look) {
      this.#plot.setData(data);
    } else {
      this.#plot?.destroy();
      this.#plot = new uPlot(this.#options(), data, this);
      this.#look = look;
    }
  }

  #options() {
    const { lines, format } = this.#content;
    const style = getComputedStyle(this);
    const colour = (name) => style.getPropertyValue(name);
    const axis = {
      stroke: colour("--quiet"),
      font: `11px ${style.fontFamily}`,
      ticks: { show: false },
    };
    const latestUnlessPointed = (write) => (plot, value, series, index) =>
      write(index === null ? plot.data?.[series].at(-1) : value);
    return {
      width: this.clientWidth,
      height: HEIGHT,
      cursor: { y: false, drag: { x: false } },
      legend: { markers: { width: 0, fill: (_, series) => colour(lines[series - 1]?.colour) } },
      scales: { y: { range: (_, low, high) => uPlot.rangeNum(0, high || 1, 0.1, true) } },
      axes: [
        { ...axis, size: 28, space: 90, grid: { show: false }, values: timeLabels },
        {
          ...axis,
          size: 44,
          grid: { stroke: colour("--line"), width: 1 },
          values: (_, ticks) => ticks.map(compact),
        },
      ],
      series: [
        { label: "At", value: latestUnlessPointed(moment) },
        ...lines.map((line) => ({
          label: line.label,
          stroke: colour(line.colour),
          width: 2,
          points: { show: false, filter: loneValues, fill: colour(line.colour) },
          value: latestUnlessPointed(format),
        })),
      ],
    };
  }
}

/** A value without a neighbour makes no line, so it gets a dot. */
function loneValues(plot, series) {
  const values = plot.data[series];
  return [...values.keys()].filter((at) => (values[at - 1] ?? values[at + 1] ?? null) === null);
}

function timeLabels(_plot, ticks, _axis, _space, step) {
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  const style = [
    [86400, { month: "short", day: "numeric" }],
    [3 * 3600, { ...clock, weekday: "short" }],
    [60, clock],
    [1, { ...clock, second: "2-digit" }],
    [0, { ...clock, second: "2-digit", fractionalSecondDigits: 1 }],
  ].find(([least]) => step >= least)[1];
  return ticks.map((tick) => new Date(tick * 1000).toLocaleString("en", style));
}

customElements.define("time-chart", TimeChart);

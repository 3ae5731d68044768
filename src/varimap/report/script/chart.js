// A chart with its caption, its values as a table, and the buttons that save it.

import { button, element } from "./controls.js";
import { extent } from "./data.js";
import { save, saveCsv } from "./saving.js";
import { Table } from "./table.js";
import { readableUnit, shortened } from "./text.js";

const LOG_FROM = 30;
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "triangle-down", "pentagon"];

export const darkMode = matchMedia("(prefers-color-scheme: dark)");
/** @type {Record<string, string>} */
const tints = {};

/** A colour of the style sheet. To read one makes the browser style the page. @param {string} name */
export function tint(name) {
  const key = `${name} ${darkMode.matches}`;
  tints[key] ??= getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
  return tints[key];
}

/** Shapes differ too, for those who cannot tell the colours apart. @param {number} index @param {number} count */
export function lookOf(index, count) {
  const ramp = `hsl(${Math.round(265 - (250 * index) / count)}, 65%, 50%)`;
  return {
    color: count > 8 ? ramp : tint(`series-${index + 1}`),
    symbol: SYMBOLS[index % SYMBOLS.length],
  };
}

/** Plotly reads tags and TeX in any text, and SVG allows no control character. @param {string} text */
export const inert = (text) =>
  text
    .replace(/[&<>$]/g, (sign) => `&#${sign.charCodeAt(0)};`)
    .replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, " ");

/** Lines for a hover or a title. @param {string[]} lines */
export function wrapped(lines, width = 44) {
  const pieces = new RegExp(String.raw`\S.{0,${width}}(?=\s|$)|\S{${width}}`, "gsu");
  return lines
    .flatMap((line) => line.match(pieces) ?? [])
    .map(inert)
    .join("<br>");
}

/** @param {string} text */
export const axisTitle = (text) => ({ text: wrapped([text]), standoff: 8, font: { size: 13 } });

/** Null unless all are positive; else whether they span enough to want a log scale. @param {number[]} values */
export function wantsLog(values) {
  const [low, high] = extent(values);
  return low > 0 && low < high ? high >= LOG_FROM * low : null;
}

/** An axis in the unit that suits `values`, and what puts a value on it. @param {string} name @param {string} base @param {number[]} values */
export function valueAxis(name, base, values, log = false) {
  const [low, high] = extent(values.map(Math.abs));
  const [unit, size] =
    base === "%" ? ["%", 0.01] : readableUnit(log ? Math.sqrt(low * high) : high, base);
  /** @type {Axis} */
  const axis = {
    title: axisTitle(unit ? `${name} (${unit})` : name),
    type: log ? "log" : "linear",
    exponentformat: "power",
    minexponent: 6,
    separatethousands: true,
    ...(low === high ? { rangemode: "tozero" } : {}),
    ...(log
      ? {
          tickformat: high < 1e6 * low ? ",.6~r" : ".3~g",
          nticks: 6,
          ...(high > 8 * low && high < 500 * low ? { dtick: "D2" } : {}),
        }
      : {}),
  };
  return {
    axis,
    scaled: (/** @type {number} */ value) => (Number.isFinite(value) ? value / size : NaN),
  };
}

/**
 * @typedef {object} Drawing
 * @property {string} title
 * @property {string} [subject] What a saved picture must add to the title.
 * @property {string} [legend] The factor that the colours stand for.
 * @property {string[]} notes
 * @property {Trace[]} traces A mark's `customdata` is what a click on it chooses.
 * @property {Axis} x
 * @property {Axis} y
 * @property {Layout} [layout]
 * @property {boolean} synthetic
 * @property {Column[]} columns With `rows` and `constants`, the values behind it.
 * @property {number[]} rows
 * @property {Record<string, string>} constants
 */

export class Chart {
  plot = element("div", { className: "plot", role: "img" });
  #title = element("p", { className: "title", role: "status" });
  #notes = element("figcaption");
  #fold = element("details", {}, element("summary", {}, "These values as a table"));
  /** @type {Drawing | undefined} */
  #drawing;
  #drawn = "";
  #table;
  #height;
  /** @type {(chosen: number[]) => void} */
  onclick = () => {};
  /** @type {(range: (string | number)[] | null) => void} */
  onzoom = () => {};

  /** @param {string} key */
  constructor(key, height = 400) {
    this.#height = height;
    const scroll = element(
      "div",
      { className: "scroll", tabIndex: 0, role: "group", ariaLabel: "Values" },
      element("table"),
    );
    this.#table = new Table(element("div", { className: "table" }, scroll), key);
    this.#fold.append(this.#table.node);
    this.#fold.ontoggle = () => this.#tabulate();
    const saves = [
      button("Save SVG", () => this.#saveSvg()),
      button("Save CSV", () => this.#saveCsv()),
    ];
    const figure = element("figure", {}, this.#title, this.plot, this.#notes);
    this.node = element(
      "div",
      { className: `chart ${key}` },
      figure,
      element("p", { className: "tools" }, ...saves),
      this.#fold,
    );
  }

  /** @param {Drawing} drawing */
  draw(drawing) {
    const first = !this.#drawing;
    drawing.traces = drawing.traces.filter(({ x }) => x?.length !== 0);
    this.#drawing = drawing;
    if (drawing.synthetic) {
      drawing.title += " (synthetic data)";
      drawing.constants.data = "synthetic";
    }
    this.#title.textContent = this.plot.ariaLabel = drawing.title;
    this.#notes.textContent = drawing.notes.filter(Boolean).join(" ");
    this.plot.style.height = `${this.#height}px`;
    const config = { displayModeBar: false, responsive: true, showTips: false, typesetMath: false };
    this.#tabulate();
    const layout = this.#layout(drawing);
    const [before, drawn] = [this.#drawn, JSON.stringify([drawing.traces, layout])];
    this.#drawn = drawn;
    if (drawn === before) return;
    Plotly.react(this.plot, drawing.traces, layout, config).then((plot) => {
      if (!first) return;
      plot.on("plotly_click", ({ points }) => {
        const chosen = points[0].customdata;
        if (Array.isArray(chosen)) this.onclick(chosen);
      });
      plot.on("plotly_relayout", (change) => {
        const [start, end] = [change["xaxis.range[0]"], change["xaxis.range[1]"]];
        this.#drawn = "";
        if (start !== undefined && end !== undefined) this.onzoom([start, end]);
      });
      plot.on("plotly_doubleclick", () => this.onzoom(null));
    });
  }

  /** @param {Drawing} drawing @returns {Layout} */
  #layout({ x, y, layout, legend = "" }) {
    const [ink, line, paper] = ["ink", "line", "paper"].map(tint);
    /** @type {Axis} */
    const axis = {
      automargin: true,
      tickfont: { size: 12 },
      fixedrange: true,
      gridcolor: line,
      linecolor: line,
      zeroline: false,
    };
    return {
      font: { color: ink, family: "system-ui, sans-serif", size: 13 },
      paper_bgcolor: paper,
      plot_bgcolor: paper,
      // If these are too narrow, Plotly widens them and draws everything a second time.
      margin: {
        t: layout?.showlegend ? 44 : 12,
        r: 12,
        b: x.type === "date" && x.title ? 68 : 54,
        l: 66,
      },
      hovermode: "closest",
      hoverlabel: {
        align: "left",
        bgcolor: paper,
        bordercolor: tint("soft"),
        font: { color: ink },
      },
      legend: {
        title: { text: inert(shortened(legend)), font: { size: 13 } },
        orientation: "h",
        x: 0,
        y: 1.02,
        yanchor: "bottom",
        itemclick: false,
        itemdoubleclick: false,
      },
      dragmode: false,
      xaxis: { ...axis, showgrid: false, showline: true, ticks: "outside", tickcolor: line, ...x },
      yaxis: { ...axis, ...y },
      ...layout,
    };
  }

  #tabulate() {
    if (!this.#drawing || !this.#fold.open) return;
    this.#table.constants = this.#drawing.constants;
    this.#table.show(this.#drawing.columns, this.#drawing.rows);
  }

  #saveCsv() {
    if (!this.#drawing) return;
    const { title, columns, rows, constants } = this.#drawing;
    saveCsv(title, columns, rows, constants);
  }

  /** The title and the notes go into the picture, as it will be seen without the page. */
  async #saveSvg() {
    if (!this.#drawing) return;
    const { title, subject = "", notes, traces } = this.#drawing;
    const text = `<b>${wrapped([title + subject], 100)}</b><br>${wrapped([notes.filter(Boolean).join(" ")], 115)}`;
    const above = 18 * text.split("<br>").length + 80;
    const layout = this.#layout(this.#drawing);
    layout.title = { text, font: { size: 13 }, x: 0.02, y: 1, yanchor: "top", pad: { t: 24 } };
    layout.margin = { ...layout.margin, t: above };
    const size = { width: 900, height: this.#height + above };
    const address = await Plotly.toImage({ data: traces, layout }, { format: "svg", ...size });
    save(title, "svg", decodeURIComponent(address.slice(address.indexOf(",") + 1)));
  }
}

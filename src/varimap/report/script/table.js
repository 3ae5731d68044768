// A table that can be sorted, filtered and saved, over all its rows.

import { ask, asked, askedIndex } from "./address.js";
import { button, element } from "./controls.js";
import { levelsOf, span, valuesOf } from "./data.js";
import { rowTest } from "./filters.js";
import { saveCsv } from "./saving.js";
import { cellOf, counted } from "./text.js";

const FIRST_ROWS = 30;
const MORE_ROWS = 200;

/** @param {Column} column */
const alignment = (column) =>
  column.kind === "number" || (column.kind === "level" && column.numeric) ? "n" : "";

/** Empty values come last either way. @param {number[]} rows @param {Column} column @param {number} sign */
function sortedBy(rows, column, sign) {
  const values = valuesOf(column);
  const none = column.kind === "level" ? levelsOf(column).indexOf(null) : NaN;
  /** @param {number} row */
  const empty = (row) => Number.isNaN(values[row]) || values[row] === none;
  const known = rows.filter((row) => !empty(row));
  // Plain numbers sort far faster than rows do by a function, so each row looks up its place.
  const sorted = new Float64Array(known.map((row) => sign * values[row])).sort();
  const [placed, taken] = [known.slice(), new Uint32Array(known.length)];
  for (const row of known) {
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (sorted[middle] < sign * values[row]) low = middle + 1;
      else high = middle;
    }
    placed[low + taken[low]++] = row;
  }
  return placed.concat(rows.filter(empty));
}

export class Table {
  /** @type {Column[]} */
  #columns = [];
  /** @type {number[]} */
  #rows = [];
  /** @type {number[]} */
  #passed = [];
  #most = FIRST_ROWS;
  #status = element("span", { role: "status" });
  #filters = element("tr", { className: "filters", hidden: true });
  #more = button("Show more", () => this.#fill(this.#most + MORE_ROWS));
  #opener = button("Filter", () => this.#toggleFilters());

  /**
   * @param {HTMLElement} node It holds a `table`.
   * @param {string} key Its name in the address, and that of its file.
   */
  constructor(node, key) {
    this.node = node;
    this.key = key;
    this.table = /** @type {HTMLTableElement} */ (node.querySelector("table"));
    /** @type {Record<string, string>} */
    this.constants = {};
    const csv = button("Save CSV", () => saveCsv(key, this.#columns, this.#passed, this.constants));
    node.append(element("p", { className: "tools" }, this.#opener, this.#more, csv, this.#status));
  }

  /** @param {Column[]} columns @param {number[]} rows */
  show(columns, rows = span(0, valuesOf(columns[0]).length)) {
    [this.#columns, this.#rows] = [columns, rows];
    const heads = columns.map((column, place) => {
      const sort = button(column.name, () => this.#sort(place));
      sort.title = `Sort by ${column.name}`;
      return element("th", { scope: "col", className: alignment(column) }, sort);
    });
    const boxes = columns.map((column, place) => {
      const name = `${this.key}.filter.${place}`;
      const box = element("input", { type: "search", size: 1, value: asked(name) ?? "" });
      box.ariaLabel = `Filter ${column.name}`;
      box.oninput = () => this.#ask({ [name]: box.value || null });
      return box;
    });
    this.#filters.replaceChildren(...boxes.map((box) => element("td", {}, box)));
    this.#filters.hidden = !boxes.some((box) => box.value);
    this.table.createTHead().replaceChildren(element("tr", {}, ...heads), this.#filters);
    this.#select();
  }

  /** @param {Record<string, string | number | null>} changes */
  #ask(changes) {
    ask(this.node.parentElement?.closest("[id]")?.id ?? "", changes);
    this.#select();
  }

  /** Up, then down, then as it was. @param {number} place */
  #sort(place) {
    const [up, down] = [`${this.key}.up`, `${this.key}.down`];
    const [wasUp, wasDown] = [up, down].map((name) => asked(name) === String(place));
    this.#ask({ [up]: wasUp || wasDown ? null : place, [down]: wasUp ? place : null });
  }

  #toggleFilters() {
    this.#filters.hidden = !this.#filters.hidden;
    const boxes = this.#filters.querySelectorAll("input");
    for (const box of boxes) box.value = "";
    this.#ask({ [`${this.key}.filter.`]: null });
    boxes[0].focus();
  }

  #select() {
    let [rows, hint] = [this.#rows, ""];
    this.#filters.querySelectorAll("input").forEach((box, place) => {
      const test = box.value.trim() ? rowTest(this.#columns[place], box.value) : null;
      box.ariaInvalid = String(typeof test === "string");
      if (typeof test === "string") hint = test;
      else if (test) rows = rows.filter(test);
    });
    const [up, down] = ["up", "down"].map((way) =>
      askedIndex(`${this.key}.${way}`, this.#columns.length),
    );
    const by = up ?? down;
    this.table.querySelectorAll("th").forEach((head, place) => {
      head.ariaSort = place === by ? (by === up ? "ascending" : "descending") : null;
    });
    this.#passed = by === null ? rows : sortedBy(rows, this.#columns[by], by === up ? 1 : -1);
    this.#opener.ariaExpanded = String(!this.#filters.hidden);
    this.#fill(FIRST_ROWS, hint);
  }

  /** @param {number} most */
  #fill(most, hint = "") {
    this.#most = most;
    const lines = this.#passed.slice(0, most).map((row) => {
      const cells = this.#columns.map((column) => {
        const [value, interval] = cellOf(column, row);
        const under = interval ? [" ", element("small", {}, interval)] : [];
        return element("td", { className: alignment(column) }, value, ...under);
      });
      return element("tr", {}, ...cells);
    });
    (this.table.tBodies[0] ?? this.table.createTBody()).replaceChildren(...lines);
    const [passed, all] = [this.#passed.length, this.#rows.length];
    if (passed <= most && document.activeElement === this.#more) this.#opener.focus();
    this.#more.hidden = passed <= most;
    this.#status.textContent = [
      passed < all
        ? `${passed.toLocaleString("en-US")} of ${counted(all, "row")} match.`
        : `${counted(all, "row")}.`,
      passed > most ? `The first ${most.toLocaleString("en-US")} are shown.` : "",
      hint ||
        (this.#filters.hidden || passed < all
          ? ""
          : "Type a word, a value, > 10 or 2 to 5, with the column's unit."),
    ].join(" ");
  }
}

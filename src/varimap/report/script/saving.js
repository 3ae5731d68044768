// Files that the reader saves.

import { levelsOf, numbersAt, valuesOf } from "./data.js";
import { moment } from "./text.js";

/** @param {string} name @param {"csv" | "svg"} ending @param {string} text */
export function save(name, ending, text) {
  const type = { csv: "text/csv", svg: "image/svg+xml" }[ending];
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.download = `${
    name
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 80) || "view"
  }.${ending}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** As in `tables/csv_output.py`, an apostrophe keeps text from running as a formula. @param {Level} value */
function csvField(value) {
  if (typeof value !== "string") return String(value ?? "");
  const number = /^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$/.test(value);
  const text = /^'*\s*[=+\-@\t\r]/.test(value) && !number ? `'${value}` : value;
  // Some spreadsheets split at a semicolon or a tab, and what follows could be a formula.
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @param {Column} column @returns {((row: number) => Level)[]} */
function csvReaders(column) {
  if (column.kind === "level") {
    const [levels, codes] = [levelsOf(column), valuesOf(column)];
    return [(row) => levels[codes[row]]];
  }
  const places = [column.data, column.lower, column.upper].filter((place) => !!place);
  return places.map((place) => {
    const values = numbersAt(place);
    return (row) => {
      const value = values[row];
      if (Number.isNaN(value)) return null;
      if (!Number.isFinite(value)) return value > 0 ? "inf" : "-inf";
      if (column.kind === "time") return `${moment(value)}+00:00`;
      return place.rounded ? +value.toPrecision(5) : value;
    };
  });
}

/**
 * In base units, as the CSV files beside the report are.
 * @param {string} name @param {Column[]} columns @param {number[]} rows
 * @param {Record<string, string>} constants Further columns, with one value in every row.
 */
export function saveCsv(name, columns, rows, constants = {}) {
  const readers = columns.flatMap(csvReaders);
  const headers = [...columns.flatMap((column) => column.headers), ...Object.keys(constants)];
  const lines = rows.map((row) => [
    ...readers.map((read) => read(row)),
    ...Object.values(constants),
  ]);
  save(
    name,
    "csv",
    [headers, ...lines].map((line) => `${line.map(csvField).join(",")}\n`).join(""),
  );
}

// Values as text, just as `study/units.py` and `report/tables.py` write them.

import { contents, labelsOf, numbersAt, valuesOf } from "./data.js";

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${WHOLE.format(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string[]} items */
export const listed = (items) => new Intl.ListFormat("en-GB").format(items);

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Without its middle, as paths and flags differ at their ends. @param {string} text */
export function shortened(text, width = 24) {
  const letters = [...text];
  if (letters.length <= width) return text;
  return `${letters.slice(0, width / 2).join("")}…${letters.slice(1 - width / 2).join("")}`;
}

/**
 * The unit in which `typical` reads best, and its size in `base`.
 * @param {number} typical @param {string} base @returns {[string, number]}
 */
export function readableUnit(typical, base) {
  if (!Object.hasOwn(contents.units, base) || !Number.isFinite(typical) || !typical) {
    return [base, 1];
  }
  const { shown, sizes } = contents.units[base];
  const fits = shown.filter((u) => Math.abs(typical) >= sizes[u] * (/^(min|h)$/.test(u) ? 2 : 1));
  const unit = fits.at(-1) ?? shown[0];
  return [unit, sizes[unit]];
}

/** @param {number} number @param {number} digits */
function significant(number, digits) {
  if (!Number.isFinite(number)) return number > 0 ? "inf" : "-inf";
  const size = Math.abs(number);
  // Python rounds an exact half to the even digit, and JavaScript rounds it up.
  if (size >= 10 ** (digits - 1) && size < 1e15) {
    return WHOLE.format(size % 2 === 0.5 ? Math.trunc(number) : number);
  }
  const half = [0, 30].every((more) =>
    /^[02468]50*e/.test(size.toExponential(digits + more).slice(digits)),
  );
  const [mantissa, power] = (half ? number * (1 - 1e-12) : number)
    .toExponential(digits - 1)
    .split("e");
  if (+power >= -4 && +power < digits) return String(+`${mantissa}e${power}`);
  return `${+mantissa}e${power[0]}${power.slice(1).padStart(2, "0")}`;
}

/** @param {number} value @param {string} base @param {number} digits */
function quantity(value, base, digits) {
  const [unit, size] = readableUnit(value, base);
  const text = significant(value / size, digits);
  return unit.startsWith("1/") ? text + unit.slice(1) : `${text} ${unit}`.trim();
}

/** `%` marks a share. @param {number} value @param {string} unit */
export function show(value, unit, digits = 3) {
  if (Number.isNaN(value)) return "–";
  if (unit !== "%") return quantity(value, unit, digits);
  return value > 0 && value < 1e-4 ? "<0.01%" : `${significant(100 * value, digits)}%`;
}

/** In UTC, without a zone. @param {number} milliseconds */
export const moment = (milliseconds) =>
  new Date(milliseconds).toISOString().slice(0, -1).replace("T", " ");

/** The value and its interval. @param {Column} column @param {number} row */
export function cellOf(column, row) {
  const value = valuesOf(column)[row];
  if (column.kind === "level") return [labelsOf(column)[value], ""];
  if (Number.isFinite(value) && column.kind === "time") {
    return [`${moment(value).slice(0, 19)} UTC`, ""];
  }
  if (!column.lower || !column.upper) {
    const tiny = column.headers[0] === "p" && value >= 0 && value < 0.001;
    return [tiny ? "<0.001" : show(value, column.unit), ""];
  }
  const three = [value, numbersAt(column.lower)[row], numbersAt(column.upper)[row]];
  const known = [...new Set(three.filter(Number.isFinite))];
  let digits = 3;
  while (
    digits < 9 &&
    new Set(known.map((v) => quantity(v, column.unit, digits))).size < known.length
  ) {
    digits++;
  }
  const [middle, start, end] = three.map((each) => show(each, column.unit, digits));
  if (start === "–") return [middle, end === "–" ? "" : `at most ${end}`];
  if (end === "–") return [middle, `at least ${start}`];
  const unit = end.includes(" ") ? end.slice(end.indexOf(" ")) : "";
  return [
    middle,
    `${unit && start.endsWith(unit) ? start.slice(0, -unit.length) : start} to ${end}`,
  ];
}

/** `12 ms (11 to 13 ms)`. @param {Column} column @param {number} row */
export function textOf(column, row) {
  const [value, interval] = cellOf(column, row);
  return interval ? `${value} (${interval})` : value;
}

/** `threads = 4, size = 1 MiB`. @param {Column[]} factors @param {number} row */
export const settingOf = (factors, row) =>
  factors.map((factor) => `${factor.name} = ${textOf(factor, row)}`).join(", ");

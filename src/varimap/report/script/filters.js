// What is typed above a table's column: a word, `4 KiB`, `> 10%` or `2 to 5 ms`.

import { contents, extent, labelsOf, levelsOf, valuesOf } from "./data.js";
import { show, textOf } from "./text.js";

const AMOUNT = String.raw`([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(\S*?)`;
const COMPARISON = new RegExp(String.raw`^(<=|>=|<|>|=|)\s*${AMOUNT}$`, "i");
const RANGE = new RegExp(String.raw`^${AMOUNT}\s*(?:to|\.\.|–)\s*${AMOUNT}$`, "i");

/** NaN if the column has no such unit. @param {string} unit @param {string} base */
function sizeOf(unit, base) {
  if (base === "%") return unit === "%" || !unit ? 0.01 : NaN;
  if (!Object.hasOwn(contents.units, base)) return !unit || base.endsWith(unit) ? 1 : NaN;
  const sizes = Object.entries(contents.units[base].sizes);
  return sizes.find(([name]) => name.toLowerCase() === unit.toLowerCase())?.[1] ?? NaN;
}

/** @param {string} typed @param {string} base @returns {((value: number) => boolean) | null} */
function numberTest(typed, base) {
  const text = typed
    .replace(/(\d),(?=\d{3})/g, "$1")
    .replace("≥", ">=")
    .replace("≤", "<=");
  /** @param {string} digits @param {string} unit */
  const amount = (digits, unit) => +digits && +(+digits * sizeOf(unit, base)).toPrecision(15);
  const range = RANGE.exec(text);
  if (range) {
    const [low, high] = [amount(range[1], range[2] || range[4]), amount(range[3], range[4])];
    return Number.isNaN(low + high) ? null : (value) => low <= value && value <= high;
  }
  const [, sign, digits, unit] = COMPARISON.exec(text) ?? [];
  const bound = digits ? amount(digits, unit) : NaN;
  if (Number.isNaN(bound)) return null;
  if (sign[0] === "<") return (value) => value < bound || (sign === "<=" && value === bound);
  if (sign[0] === ">") return (value) => value > bound || (sign === ">=" && value === bound);
  // A plain number stands for all that round to it.
  const [, decimals = "", power = "0"] = /(?:\.(\d*))?(?:e(.*))?$/i.exec(digits) ?? [];
  const reach = bound && 0.5 * 10 ** (+power - decimals.length) * sizeOf(unit, base);
  return (value) => Math.abs(value - bound) <= reach;
}

/**
 * Whether a row passes; or a sentence, if what was typed cannot apply.
 * @param {Column} column @param {string} typed @returns {((row: number) => boolean) | string}
 */
export function rowTest(column, typed) {
  const [values, word] = [valuesOf(column), typed.trim().toLowerCase()];
  if (column.kind === "time") return (row) => textOf(column, row).toLowerCase().includes(word);
  const test = numberTest(typed.trim(), column.unit);
  if (column.kind !== "level") {
    const example = show(extent(values)[1] / 2, column.unit, 2);
    return test
      ? (row) => test(values[row])
      : `For ${column.name}, type a number as in > ${example}.`;
  }
  const labels = labelsOf(column).map((label) => label.toLowerCase());
  let passes = labels.map((label) => label.replaceAll(" ", "") === word.replaceAll(" ", ""));
  if (!passes.includes(true)) {
    passes =
      column.numeric && test
        ? levelsOf(column).map((level) => level !== null && test(+level))
        : labels.map((label) => label.includes(word));
  }
  return (row) => passes[values[row]];
}

// Which configurations the address asks for. None is ever averaged with another.

import { asked, askedAll, askedAmong } from "./address.js";
import { contents, extent, labelsOf, span, valuesOf } from "./data.js";
import { isNumeric, keysOf } from "./factors.js";

const MOST_COLOURS = 24;
const FILLED = 0.6;

/** @param {Factor} factor */
const levelCount = (factor) => labelsOf(factor).length;

/** @param {Metric} metric @param {number} row */
export const hadBadRuns = (metric, row) => metric.counts.slice(2).some((c) => valuesOf(c)[row] > 0);

/** The codes that the address keeps: none for all, and null if it does not say. @param {Factor} factor */
function askedLevels(factor) {
  const keys = keysOf(factor);
  const [from, to] = ["from", "to"].map((end) =>
    keys.indexOf(asked(`${end}.${factor.name}`) ?? "\0"),
  );
  if (from >= 0 && to >= 0) return span(Math.min(from, to), Math.max(from, to) + 1);
  const codes = askedAll(`at.${factor.name}`)
    .map((key) => keys.indexOf(key))
    .filter((code) => code >= 0);
  return codes.length || asked(`all.${factor.name}`) !== null ? codes.sort((a, b) => a - b) : null;
}

/** @param {number[]} rows @param {Factor} factor @param {number[]} codes */
function within(rows, factor, codes) {
  if (!codes.length) return rows;
  const [values, kept] = [valuesOf(factor), new Uint8Array(levelCount(factor))];
  for (const code of codes) kept[code] = 1;
  return rows.filter((row) => kept[values[row]]);
}

/**
 * The level that keeps most of the chart filled, and of such levels the middle one.
 * None if the factor crowds no point, or if no level keeps enough, as in a random design.
 * @param {number[]} rows @param {Factor} factor @param {(row: number) => number} squareOf
 */
function levelToHold(rows, factor, squareOf) {
  const [values, count] = [valuesOf(factor), levelCount(factor)];
  const [squares, pairs, filled] = [new Set(), new Set(), new Uint32Array(count)];
  for (const row of rows) {
    const [square, code] = [squareOf(row) | 0, values[row] | 0];
    if (pairs.has(square * count + code)) continue;
    pairs.add(square * count + code);
    squares.add(square);
    filled[code]++;
  }
  const most = extent(filled)[1];
  if (squares.size === rows.length || most < FILLED * squares.size) return [];
  const fullest = span(0, count).filter((code) => filled[code] === most);
  return [fullest[fullest.length >> 1]];
}

/** @param {Source} source @param {Factor[]} factors */
function axisAndColour(source, factors) {
  const ranked = source.weightiest.flatMap((name) => factors.filter((f) => f.name === name));
  const main = ranked.slice(0, 3);
  const candidates = main.some(isNumeric) ? main.filter(isNumeric) : main;
  /** @type {Factor | undefined} */
  const axis =
    askedAmong("axis", factors) ??
    candidates.sort((a, b) => levelCount(b) - levelCount(a))[0] ??
    factors[0];
  const colours = factors.filter((f) => f !== axis && levelCount(f) <= MOST_COLOURS);
  const usual = ranked.find((f) => colours.includes(f) && levelCount(f) <= 8);
  const colour = asked("colour") === "" ? undefined : (askedAmong("colour", colours) ?? usual);
  return { axis, colour, colours };
}

export function askedSlice() {
  const source = askedAmong("data", contents.sources) ?? contents.sources[0];
  const metric = source.metrics.find(({ key }) => key === asked("metric")) ?? source.metrics[0];
  let rows = span(0, source.size);
  // The mean of the finished runs would flatter a setting that often fails.
  const usual = metric.counts.slice(2).some((c) => valuesOf(c).some((share) => share > 0))
    ? "long_run"
    : "mean";
  const [statistic] = [asked("statistic"), usual, "mean"].flatMap((key) =>
    metric.statistics.filter(({ headers }) => headers[0] === key),
  );
  const factors = source.factors.filter((factor) => levelCount(factor) > 1);
  const { axis, colour, colours } = axisAndColour(source, factors);
  const [across, shades] = [axis, colour].map((factor) => factor && valuesOf(factor));
  /** @param {number} row */
  const squareOf = (row) => (across?.[row] ?? 0) * MOST_COLOURS + (shades?.[row] ?? 0);
  /** @type {Map<Factor, number[]>} */
  const kept = new Map();
  for (const factor of factors) {
    const codes = askedLevels(factor) ?? (factor === axis || factor === colour ? [] : null);
    if (!codes) continue;
    kept.set(factor, codes);
    rows = within(rows, factor, codes);
  }
  for (const factor of factors.filter((each) => !kept.has(each))) {
    const codes = levelToHold(rows, factor, squareOf);
    kept.set(factor, codes);
    rows = within(rows, factor, codes);
  }
  return { source, metric, statistic, factors, axis, colour, colours, kept, rows };
}

/** @typedef {ReturnType<typeof askedSlice>} Slice */

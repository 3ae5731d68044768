// A factor's levels in the address, and along an axis.

import { axisTitle, inert } from "./chart.js";
import { labelsOf, levelsOf } from "./data.js";
import { shortened } from "./text.js";

const MOST_TICKS = 16;

/** @type {Map<Levels, string[]>} */
const keysByFactor = new Map();

/** Its levels as the address has them. @param {Levels} factor */
export function keysOf(factor) {
  const keys = keysByFactor.get(factor) ?? levelsOf(factor).map((level) => String(level ?? ""));
  keysByFactor.set(factor, keys);
  return keys;
}

/** @param {Factor} factor */
export const isNumeric = (factor) => factor.scale !== "names" && !levelsOf(factor).includes(null);

/** Short labels that still tell the levels apart. @param {string[]} labels */
export function shortLabels(labels) {
  const short = labels.map((label) => shortened(label));
  const apart = new Set(short).size === short.length;
  return short.map((label, i) => inert(apart ? label : `${label} [${i + 1}]`));
}

/**
 * An axis for the levels with these codes, which are in order, and each one's place on it.
 * @param {Factor} factor @param {number[]} codes
 */
export function factorAxis(factor, codes, labelled = codes) {
  const [levels, labels, numeric] = [levelsOf(factor), labelsOf(factor), isNumeric(factor)];
  const along = factor.scale === "log" ? Math.log2 : Number;
  const places = codes.map((code, i) => (numeric ? along(Number(levels[code])) : i));
  const length = places[places.length - 1] - places[0];
  const letters = codes.reduce((most, code) => Math.max(most, labels[code].length), 0);
  const pixels = Math.min(innerWidth, 1200) - 120;
  const room = length / (numeric ? Math.min(MOST_TICKS, pixels / (8 * letters + 12)) : pixels / 18);
  const wanted = new Set(labelled);
  let last = -Infinity;
  const ticked = codes
    .map((_, i) => i)
    .filter((i) => {
      const fits = wanted.has(codes[i]) && places[i] - last >= room;
      last = fits ? places[i] : last;
      return fits;
    });
  /** @type {Axis} */
  const axis = {
    title: axisTitle(factor.name),
    type: "linear",
    tickvals: ticked.map((i) => places[i]),
    ticktext: shortLabels(ticked.map((i) => labels[codes[i]])),
  };
  const gap = places
    .slice(1)
    .reduce((least, place, i) => Math.min(least, place - places[i]), length || 1);
  return { axis, gap, places: new Map(codes.map((code, i) => [code, places[i]])) };
}

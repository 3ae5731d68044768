// Bad days and spells of them, shaded on a chart over time.

import { tint } from "./chart.js";
import { contents } from "./data.js";
import { moment } from "./text.js";

/** @param {string} experiment @param {Level | undefined} system Undefined where there is only one. */
export const badDaysOf = (experiment, system) =>
  contents.badDays.filter(
    (days) => days.experiment === experiment && (system === undefined || days.system === system),
  );

/** @param {BadDays[]} spans @param {number} time */
export const isBadDay = (spans, time) =>
  spans.some(({ spell, start, end }) => !spell && start <= time && time < end);

/** @param {(string | number)[][]} spans @returns {Shape[]} */
export const shading = (spans, name = "bad day", opacity = 0.35) =>
  spans.map(([x0, x1], i) => ({
    type: "rect",
    yref: "paper",
    x0,
    x1,
    y0: 0,
    y1: 1,
    layer: "below",
    fillcolor: tint("caution"),
    opacity,
    line: { width: 0 },
    name,
    showlegend: i === 0,
  }));

/** Those that reach into the time from `first` to `last`. @param {BadDays[]} spans @param {number} first @param {number} last */
export function shadedDays(spans, first, last) {
  const [spells, days] = [true, false].map((wanted) =>
    spans
      .filter(({ spell, start, end }) => spell === wanted && end > first && start <= last)
      .map(({ start, end }) => [moment(start), moment(end)]),
  );
  return [...shading(spells, "spell of bad days", 0.12), ...shading(days)];
}

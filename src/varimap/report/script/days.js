// Bad days, shaded on a chart over time.

import { tint } from "./chart.js";
import { contents } from "./data.js";
import { moment } from "./text.js";

/** @param {string} experiment @param {Level | undefined} system Undefined where there is only one. */
export const badDaysOf = (experiment, system) =>
  contents.badDays.filter(
    (days) =>
      days.experiment === experiment &&
      (system === undefined || days.system === null || days.system === system),
  );

/** @param {BadDays[]} spans @param {number} time */
export const isBadDay = (spans, time) =>
  spans.some(({ start, end }) => start <= time && time < end);

/** @param {(string | number)[][]} spans @returns {Shape[]} */
export const shading = (spans) =>
  spans.map(([x0, x1], i) => ({
    type: "rect",
    yref: "paper",
    x0,
    x1,
    y0: 0,
    y1: 1,
    layer: "below",
    fillcolor: tint("caution"),
    opacity: 0.25,
    line: { width: 0 },
    name: "bad days",
    showlegend: i === 0,
  }));

/** Those that reach into the time from `first` to `last`. @param {BadDays[]} spans @param {number} first @param {number} last */
export const shadedDays = (spans, first, last) =>
  shading(
    spans
      .filter(({ start, end }) => end > first && start <= last)
      .map(({ start, end }) => [moment(start), moment(end)]),
  );

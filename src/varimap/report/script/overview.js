// The chart of a slice: a mark for each configuration, its interval, and the runs behind it.

import { lookOf, tint, valueAxis, wantsLog, wrapped } from "./chart.js";
import { grouped, labelsOf, numbersAt, rowsOf, thinned, valuesOf } from "./data.js";
import { factorAxis, isNumeric, shortLabels } from "./factors.js";
import { hadBadRuns } from "./slice.js";
import { capitalised, counted, listed, settingOf, textOf } from "./text.js";

const MOST_MARKS = 200;
const MOST_DOTS = 500;
const MOST_LINES = 24;

/** @typedef {import("./slice.js").Slice} Slice */

/** @param {Factor | undefined} factor @param {number[]} rows */
function codesIn(factor, rows) {
  const codes = factor && valuesOf(factor);
  return [...new Set(rows.map((row) => codes?.[row] ?? 0))].sort((a, b) => a - b);
}

/** Marks at one level stand side by side. @param {Slice} slice @param {number[]} rows */
function placed({ axis, colour }, rows) {
  if (!axis || !rows.length) {
    return { x: { visible: false }, places: new Map(), width: 0 };
  }
  const along = factorAxis(axis, codesIn(axis, rows));
  const [codes, shades] = [valuesOf(axis), valuesOf(colour ?? axis)];
  const levels = grouped(rows, (row) => codes[row]);
  const crowd = Math.max(...[...levels.values()].map((own) => own.length));
  const width =
    along.gap * Math.min(0.7 / crowd, isNumeric(axis) ? (crowd > 1 ? 0.08 : 0.15) : 0.2);
  /** @type {Map<number, number>} */
  const places = new Map();
  for (const [code, own] of levels) {
    own.sort((a, b) => shades[a] - shades[b]);
    own.forEach((row, i) => {
      places.set(row, (along.places.get(code) ?? 0) + width * (i - (own.length - 1) / 2));
    });
  }
  const ends = [...along.places.values()];
  const margin = Math.max(0.45 * along.gap, 0.03 * (ends[ends.length - 1] - ends[0]));
  return {
    x: { ...along.axis, range: [ends[0] - margin, ends[ends.length - 1] + margin] },
    places,
    width,
  };
}

/** The finished runs to draw, and each one's configuration. @param {Slice} slice @param {number[]} rows */
function dotsOf({ source, metric }, rows) {
  /** @type {Map<number, number>} */
  const owners = new Map();
  if (!source.runs) return { dots: [], owners, values: new Float64Array() };
  const values = valuesOf(source.runs.values[source.metrics.indexOf(metric)]);
  for (const row of rows) {
    for (const run of rowsOf(source.runs.counts, row)) {
      if (Number.isFinite(values[run])) owners.set(run, row);
    }
  }
  const dots = thinned([...owners.keys()], values, MOST_DOTS, (run) => owners.get(run) ?? 0);
  return { dots, owners, values };
}

/** What is held, what is filtered and what is neither. @param {Slice} slice @param {Factor[]} apart */
function aboutFactors({ kept, rows, factors, axis, colour }, apart) {
  if (!rows.length) return ["No configuration was measured at these levels."];
  const held = factors.filter((f) => f !== axis && f !== colour && !apart.includes(f));
  const filtered = [...kept].filter(([f, codes]) => codes.length && !held.includes(f));
  return [
    held.length ? `Held: ${settingOf(held, rows[0])}.` : "",
    filtered.length
      ? `Only some levels of ${listed(filtered.map(([f]) => f.name))} are shown.`
      : "",
    apart.length
      ? `The marks also differ in ${listed(apart.map((f) => f.name))}: each is one configuration, and none is averaged.`
      : "",
  ];
}

/**
 * @param {Slice} slice
 * @param {{runs: boolean, intervals: boolean, log: boolean | null, chosen: number | null}} wanted
 */
export function overview(slice, wanted) {
  const { source, metric, statistic, factors, axis, colour, rows } = slice;
  const values = valuesOf(statistic);
  const known = rows.filter((row) => Number.isFinite(values[row]));
  const [across, shades] = [axis, colour].map((factor) => factor && valuesOf(factor));
  const shadeCodes = codesIn(colour, known);
  const bins = axis ? Math.min(MOST_MARKS / 5 / shadeCodes.length / labelsOf(axis).length, 1) : 1;
  const marks = thinned(
    known,
    values,
    MOST_MARKS,
    (row) => Math.floor((across?.[row] ?? 0) * bins) * 100 + (shades?.[row] ?? 0),
  );
  const apart = factors.filter((f) => {
    const codes = valuesOf(f);
    return f !== axis && f !== colour && rows.some((row) => codes[row] !== codes[rows[0]]);
  });
  const {
    dots,
    owners,
    values: single,
  } = dotsOf(slice, wanted.runs && !statistic.spread && marks === known ? marks : []);
  const drawn = [...marks.map((row) => values[row]), ...dots.map((run) => single[run])];
  const usualLog = wantsLog(drawn);
  const [lower, upper] = [statistic.lower, statistic.upper].map(
    (place) => wanted.intervals && place && numbersAt(place),
  );
  // An interval that reaches zero would run off a log axis.
  const reachesZero = lower && marks.some((row) => lower[row] <= 0);
  const log = usualLog !== null && (wanted.log ?? (usualLog && !reachesZero));
  const name =
    statistic.headers[0] === "long_run"
      ? `${metric.name} in the long run`
      : `${statistic.name} of ${metric.name}`;
  const { axis: y, scaled } = valueAxis(name, statistic.unit, drawn, log);
  const { x, places, width } = placed(slice, marks);
  /** @param {number[]} own */
  const at = (own) => ({
    x: own.map((row) => places.get(row) ?? NaN),
    y: own.map((row) => scaled(values[row])),
  });
  /** @param {number} row */
  const seriesOf = (row) => apart.map((f) => valuesOf(f)[row]).join();
  const joined =
    axis && isNumeric(axis) && marks === known && grouped(marks, seriesOf).size <= MOST_LINES;
  const legend = colour ? shortLabels(labelsOf(colour)) : [""];

  /** @type {Trace[][]} */
  const [behind, front] = [[], []];
  for (const code of shadeCodes) {
    const own = marks
      .filter((row) => (shades?.[row] ?? 0) === code)
      .sort((a, b) => (across?.[a] ?? 0) - (across?.[b] ?? 0));
    const look = lookOf(code, legend.length);
    const ownDots = dots.filter((run) => (shades?.[owners.get(run) ?? 0] ?? 0) === code);
    behind.push({
      mode: "markers",
      x: ownDots.map(
        (run) =>
          (places.get(owners.get(run) ?? 0) ?? 0) + width * 0.6 * (((run * 0.618) % 1) - 0.5),
      ),
      y: ownDots.map((run) => scaled(single[run])),
      customdata: ownDots.map((run) => [owners.get(run) ?? 0, run]),
      marker: { color: look.color, size: 4, opacity: dots.length > 40 * marks.length ? 0.2 : 0.45 },
      hoverinfo: "none",
      showlegend: false,
    });
    if (joined) {
      const path = [...grouped(own, seriesOf).values()].flatMap((line) => [...line, -1]);
      const line = { color: look.color, width: apart.length ? 1 : 1.8 };
      behind.push({ mode: "lines", ...at(path), line, hoverinfo: "skip", showlegend: false });
    }
    /** @param {Float64Array} ends */
    const reach = (ends) => own.map((row) => Math.abs(scaled(ends[row] - values[row])) || 0);
    const bars = { color: look.color, thickness: 1.3, width: marks.length > 60 ? 0 : 3 };
    front.push({
      mode: "markers",
      name: legend[code],
      ...at(own),
      customdata: own.map((row) => [row]),
      marker: {
        ...look,
        size: marks.length > 60 ? 7 : 10,
        line: { color: tint("paper"), width: 1 },
      },
      ...(lower && upper
        ? {
            error_y: {
              type: "data",
              symmetric: false,
              array: reach(upper),
              arrayminus: reach(lower),
              ...bars,
            },
          }
        : {}),
      hoverinfo: "text",
      hovertext: own.map((row) =>
        wrapped([
          settingOf(factors, row),
          `${statistic.name}: ${textOf(statistic, row)}`,
          counted(valuesOf(metric.counts[0])[row], "finished run"),
        ]),
      ),
      showlegend: !!colour,
    });
  }
  const bad = marks.filter((row) => hadBadRuns(metric, row));
  const chosen = marks.filter((row) => row === wanted.chosen);
  front.push(
    {
      mode: "markers",
      name: "some runs failed or timed out",
      ...at(bad),
      marker: { symbol: "x-thin-open", size: 13, color: tint("grave"), line: { width: 1.5 } },
      hoverinfo: "skip",
    },
    {
      mode: "markers",
      ...at(chosen),
      marker: { symbol: "circle-open", size: 22, color: tint("ink") },
      hoverinfo: "skip",
      showlegend: false,
    },
  );

  const finished = marks.reduce((sum, row) => sum + valuesOf(metric.counts[0])[row], 0);
  const unbounded =
    lower && upper ? marks.filter((row) => !Number.isFinite(upper[row] - lower[row])).length : 0;
  const lacking = rows.length - known.length;
  const notes = [
    ...aboutFactors(slice, apart),
    statistic.meaning ?? "",
    metric.better && !statistic.spread ? `${capitalised(metric.better)} is better.` : "",
    lower && unbounded < marks.length
      ? "A bar is a 95% interval: the range in which the true value probably lies."
      : "",
    unbounded
      ? `For ${counted(unbounded, "mark")}, the runs are too few to bound the interval on both sides.`
      : "",
    marks === known
      ? ""
      : `Of ${counted(known.length, "configuration")}, ${marks.length} are drawn, with the lowest and highest along the axis. Hold a factor to see them all, and their runs.`,
    lacking ? `${counted(lacking, "configuration")} had too few finished runs for a value.` : "",
    !dots.length
      ? ""
      : dots.length === finished
        ? "Each faint dot is a finished run."
        : `The faint dots are ${dots.length} of ${counted(finished, "run")}, with each configuration's lowest and highest.`,
    statistic.data.rounded ? "To keep this page small, its values have about five digits." : "",
    ...source.notes,
  ];
  /** @type {import("./chart.js").Drawing} */
  const drawing = {
    title:
      capitalised(name) +
      (axis ? `, by ${listed([axis.name, ...(colour ? [colour.name] : [])])}` : ""),
    notes,
    traces: [...behind, ...front],
    x,
    y: { ...y, ...(statistic.spread && !log ? { rangemode: "tozero" } : {}) },
    layout: { showlegend: !!colour || bad.length > 0 },
    legend: colour?.name,
    synthetic: source.synthetic,
    columns: [...source.factors, statistic, ...metric.counts],
    rows,
    constants: { metric: metric.key, unit: statistic.unit === "%" ? "" : statistic.unit },
  };
  return { drawing, marks, log: usualLog === null ? null : log };
}

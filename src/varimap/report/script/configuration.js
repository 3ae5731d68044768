// One configuration: its statistics, its distribution, its runs in time order, and one run.

import { askedIndex } from "./address.js";
import { axisTitle, Chart, tint, valueAxis, wantsLog, wrapped } from "./chart.js";
import { Controls, element, facts } from "./controls.js";
import { extent, levelsOf, listAt, numbersAt, rowsOf, span, thinned, valuesOf } from "./data.js";
import { badDaysOf, shadedDays } from "./days.js";
import { capitalised, counted, moment, settingOf, textOf } from "./text.js";

const MOST_RUNS_DRAWN = 1500;
/** @type {Record<string, string>} */
const ENDINGS = { ok: "finished", timeout: "timed out" };

/** @param {SingleRuns} runs @param {number} run */
const endingOf = (runs, run) => ENDINGS[textOf(runs.status, run)] ?? "failed";

/** Those that have a value. @param {Column[]} columns @param {number} row @returns {[string, string, string?][]} */
function entries(columns, row, explained = true) {
  const known = columns.filter((column) => {
    const value = valuesOf(column)[row];
    return column.kind === "level" ? levelsOf(column)[value] !== null : !Number.isNaN(value);
  });
  return known.map((column) => [column.name, textOf(column, row), explained ? column.meaning : ""]);
}

/** @param {SingleRuns} runs @param {number} run @param {string} name */
function aboutRun(runs, run, name) {
  /** @type {HTMLElement[]} */
  const parts = [
    element("h5", {}, `${name}: ${endingOf(runs, run)}`),
    facts(entries([...runs.values, runs.started, ...runs.about], run)),
  ];
  /** @type {[number, string][]} */
  const outputs = listAt(runs.outputs);
  const output = outputs.find(([row]) => row === run)?.[1];
  if (output) {
    parts.push(element("h5", {}, "The end of its output"), element("pre", {}, output));
  } else if (endingOf(runs, run) !== "finished") {
    parts.push(element("p", { className: "aside" }, "Its output is not in this page."));
  }
  for (const [heading, columns] of Object.entries({ Vitals: runs.vitals, Signals: runs.signals })) {
    const known = entries(columns, run);
    if (known.length) parts.push(element("h5", {}, heading), facts(known));
  }
  if (runs.vitalsLeftOut) {
    parts.push(
      element("p", { className: "aside" }, "The page has no room for vitals: see vitals.parquet."),
    );
  }
  return parts;
}

/**
 * A histogram would be false if runs are missing, but the rank of each that is here is exact.
 * @param {number[]} finished @param {(run: number) => number} placeOf
 * @param {Float64Array | null} ranks @param {number} count
 * @returns {{traces: Trace[], y: Axis}}
 */
function distribution(finished, placeOf, ranks, count) {
  const color = tint("series-1");
  if (ranks) {
    const order = finished.toSorted((a, b) => ranks[a] - ranks[b]);
    const y = order.map((run) => (100 * (ranks[run] + 1)) / count);
    const mode = order.length > 100 ? "lines" : "lines+markers";
    return {
      traces: [{ mode, x: order.map(placeOf), y, line: { color }, hoverinfo: "skip" }],
      y: { title: axisTitle("runs at or below (%)"), range: [0, 104] },
    };
  }
  const [low, high] = extent(finished.map(placeOf));
  const bins = high > low ? Math.min(Math.ceil(2 * Math.sqrt(finished.length)), 60) : 1;
  const size = (high - low) / bins || Math.abs(low) / 100 || 1;
  const y = new Array(bins).fill(0);
  for (const run of finished) y[Math.min(Math.floor((placeOf(run) - low) / size), bins - 1)]++;
  const x = y.map((_, bin) => low + size * (high > low ? bin + 0.5 : bin));
  return {
    traces: [{ type: "bar", x, y, width: 0.94 * size, marker: { color }, hoverinfo: "y" }],
    y: { title: axisTitle("runs"), ...(Math.max(...y) < 6 ? { dtick: 1 } : {}) },
  };
}

/** @param {(changes: Record<string, number | null>) => void} change */
export function configurationPanel(change) {
  const [heading, statistics, single] = [
    element("h4"),
    element("div"),
    element("div", { className: "run", ariaLive: "polite" }),
  ];
  const [spread, inTime, chooser] = [
    new Chart("distribution", 280),
    new Chart("runs", 280),
    new Controls(),
  ];
  const charts = element("div", { className: "pair" }, spread.node, inTime.node);
  const node = element(
    "div",
    { className: "configuration", id: "explore-configuration" },
    heading,
    statistics,
    charts,
    chooser.node,
    single,
  );
  inTime.onclick = ([run]) => change({ run });

  /** @param {import("./slice.js").Slice} slice @param {number} row */
  function draw({ source, metric, factors }, row) {
    const { runs, synthetic } = source;
    const setting = settingOf(factors, row);
    const [count, tries] = metric.counts.map((column) => valuesOf(column)[row]);
    const counts = tries > count ? metric.counts : metric.counts.slice(0, 1);
    heading.textContent = setting
      ? `${capitalised(metric.name)} at ${setting}`
      : capitalised(metric.name);
    const brackets = runs ? "" : " The page has no room for single runs: see runs.parquet.";
    const notes = [`In brackets are 95% intervals.${brackets}`, ...(setting ? [] : source.notes)];
    statistics.replaceChildren(
      facts(entries([...counts, ...metric.statistics], row, false)),
      element("p", { className: "aside" }, notes.join(" ")),
    );
    statistics.hidden = !!runs && tries === 1;
    charts.hidden = chooser.node.hidden = !runs || tries === 1;
    single.hidden = !runs;
    if (!runs) return;

    const place = source.metrics.indexOf(metric);
    const [column, own] = [runs.values[place], rowsOf(runs.counts, row)];
    if (tries === 1) {
      const only = own.flatMap((run) =>
        aboutRun(runs, run, `Its only run${synthetic ? " (synthetic data)" : ""}`),
      );
      return single.replaceChildren(...only);
    }
    const [values, started] = [valuesOf(column), valuesOf(runs.started)];
    const finished = own.filter((run) => Number.isFinite(values[run]));
    const bad = own.filter((run) => endingOf(runs, run) !== "finished");
    const asked = askedIndex("run", values.length);
    const chosen = asked !== null && own.includes(asked) ? asked : null;
    const some =
      own.length < tries
        ? `The page has ${own.length.toLocaleString("en-US")} of its ${counted(tries, "run")}: the lowest, the highest, and even steps between them.`
        : "";
    const shared = {
      synthetic,
      columns: [runs.started, runs.status, ...runs.values, ...runs.about],
      rows: own,
    };
    const at = setting ? ` at ${setting}` : "";
    const constants = () => ({
      configuration: setting,
      ...(some ? { thinned: `${own.length} of ${tries} runs` } : {}),
    });
    const all = finished.map((run) => values[run]);
    const linear = valueAxis(metric.name, column.unit, all);
    const ranks = runs.ranks && finished.length < count ? numbersAt(runs.ranks[place]) : null;
    spread.draw({
      title: "Distribution",
      subject: at,
      notes: [
        finished.length ? `Of the ${counted(count, "finished run")}.` : "No run gave a value.",
        ranks ? some : "",
      ],
      ...distribution(finished, (run) => linear.scaled(values[run]), ranks, count),
      x: linear.axis,
      layout: { showlegend: false },
      ...shared,
      constants: constants(),
    });

    const [first, last] = extent(own.map((run) => started[run]));
    const dated = first < last && finished.every((run) => Number.isFinite(started[run]));
    const { axis: y, scaled } = valueAxis(metric.name, column.unit, all, !!wantsLog(all));
    const dots = thinned(finished, values, MOST_RUNS_DRAWN, (run) =>
      Math.floor((200 * (run - own[0])) / own.length),
    );
    const crosses = bad
      .filter((run) => !dated || Number.isFinite(started[run]))
      .slice(0, MOST_RUNS_DRAWN);
    /** @param {number} run */
    const nameOf = (run) => `${some ? "Kept run" : "Run"} ${run - own[0] + 1}`;
    /** @param {number} run */
    const outcome = (run) =>
      Number.isFinite(values[run]) ? textOf(column, run) : endingOf(runs, run);
    /** @param {number[]} which @returns {Trace} */
    const marks = (which) => ({
      mode: "markers",
      x: which.map((run) => (dated ? moment(started[run]) : run - own[0] + 1)),
      y: which.map((run) => (Number.isFinite(values[run]) ? scaled(values[run]) : 0.97)),
      yaxis: Number.isFinite(values[which[0]]) ? "y" : "y2",
      customdata: which.map((run) => [run]),
      hoverinfo: "text",
      hovertext: which.map((run) => wrapped([`${nameOf(run)}: ${outcome(run)}`])),
      showlegend: false,
    });
    const system = source.factors.find(({ name }) => name === "system");
    const days = badDaysOf(source.experiment, system && levelsOf(system)[valuesOf(system)[row]]);
    const shapes = dated ? shadedDays(days, first, last) : [];
    const ringed = [...dots, ...crosses].filter((run) => run === chosen);
    inTime.draw({
      title: dated ? "Runs in time order" : "Runs in the order of the table",
      subject: at,
      notes: [
        some,
        dots === finished
          ? ""
          : `Of these, ${counted(dots.length, "run")} are drawn, with the extremes.`,
        crosses.length < bad.length
          ? `${counted(bad.length - crosses.length, "bad run")} could not be drawn.`
          : "",
      ],
      traces: [
        { ...marks(dots), marker: { color: tint("series-1"), size: dots.length > 100 ? 5 : 8 } },
        {
          ...marks(crosses),
          name: "failed or timed out",
          showlegend: true,
          marker: { color: tint("grave"), size: 9, symbol: "x" },
        },
        {
          ...marks(ringed),
          hoverinfo: "skip",
          marker: { color: tint("ink"), size: 18, symbol: "circle-open" },
        },
      ],
      x: dated
        ? { type: "date", title: axisTitle("started (UTC)"), nticks: 6 }
        : { type: "linear", title: axisTitle("run"), ...(own.length < 8 ? { dtick: 1 } : {}) },
      y: { ...y, domain: [0, crosses.length ? 0.9 : 1] },
      layout: {
        shapes,
        showlegend: crosses.length + shapes.length > 0,
        yaxis2: {
          range: [0.9, 1.04],
          domain: [0.9, crosses.length ? 1 : 0.901],
          visible: false,
          fixedrange: true,
        },
      },
      ...shared,
      constants: constants(),
    });

    const offered = [
      ...new Set([
        ...dots,
        ...bad.slice(0, MOST_RUNS_DRAWN),
        ...(own.length <= MOST_RUNS_DRAWN ? own : []),
        ...span(chosen ?? 0, (chosen ?? -1) + 1),
      ]),
    ];
    /** @type {[string | number, string][]} */
    const options = offered
      .sort((a, b) => a - b)
      .map((run) => [run, `${nameOf(run)}: ${outcome(run)}`]);
    options.unshift(["", "Click a dot, or choose here"]);
    chooser.show(
      chooser.choice("Run", options, chosen ?? "", (run) => change({ run: run ? +run : null })),
    );
    single.replaceChildren(...(chosen === null ? [] : aboutRun(runs, chosen, nameOf(chosen))));
  }
  return { node, draw };
}

// One configuration over time, with its changes, commits and bad days.

import { ask, askedAmong, askedIndex } from "./address.js";
import { Chart, tint, valueAxis, wantsLog, wrapped } from "./chart.js";
import { button, Controls, element } from "./controls.js";
import { contents, grouped, levelsOf, listAt, numbersAt, rowsOf, span, valuesOf } from "./data.js";
import { badDaysOf, isBadDay, shadedDays, shading } from "./days.js";
import { shortLabels } from "./factors.js";
import { capitalised, counted, moment, shortened, textOf } from "./text.js";

const AROUND_A_CHANGE = 15;

/** The series, and the first and last of its points in view. */
function askedStretch() {
  const timeline = askedAmong("history", contents.histories) ?? contents.histories[0];
  /** @type {[string[], Change[]]} */
  const [names, allChanges] = [listAt(timeline.names), listAt(timeline.changes)];
  const counts = numbersAt(timeline.counts);
  const seriesOfPoint = [...counts].flatMap((count, series) => new Array(count).fill(series));
  const changed = grouped(span(0, allChanges.length), (i) => seriesOfPoint[allChanges[i].point]);
  const worse = allChanges.findLast(({ verdict }) => verdict === "worse") ?? allChanges.at(-1);
  const series =
    askedIndex("history.series", names.length) ?? (worse ? seriesOfPoint[worse.point] : 0);
  const points = rowsOf(timeline.counts, series);
  const from = askedIndex("history.from", points.length) ?? 0;
  const to = Math.max(askedIndex("history.to", points.length) ?? points.length - 1, from);
  const changes = (changed.get(series) ?? []).map((i) => allChanges[i]);
  return { timeline, names, changed, series, points, from, to, changes };
}

/** Points lie along dates if they have rising ones, and else in their order. @param {Timeline} timeline @param {number[]} points */
function timeAxis(timeline, points) {
  const started = valuesOf(timeline.started);
  const dated = points.every((point, i) => started[point] > (i ? started[point - 1] : -Infinity));
  const daily =
    dated && started[points[points.length - 1]] - started[points[0]] > points.length * 4e7;
  const labelled = levelsOf(timeline.campaign).length > 1;
  /** @param {number} point */
  const when = (point) => textOf(timeline.started, point).slice(0, daily ? 10 : undefined);
  return {
    dated,
    /** @param {number} point */
    nameOf: (point) => (dated ? when(point) : shortened(textOf(timeline.campaign, point), 40)),
    /** @param {number} point */
    placeOf: (point) => (dated ? started[point] : point),
    /** @param {number} place */
    plotted: (place) => (dated ? moment(place) : place),
    about: [
      timeline.started,
      ...(labelled ? [timeline.campaign] : []),
      ...(timeline.commit ? [timeline.commit] : []),
    ],
  };
}

/** @param {ReturnType<typeof askedStretch>} stretch @returns {import("./chart.js").Drawing} */
function historyDrawing({ timeline, names, series, points, from, to, changes }) {
  const { dated, nameOf, placeOf, plotted, about } = timeAxis(timeline, points);
  const [values, levels, started] = [timeline.value, timeline.level, timeline.started].map(
    valuesOf,
  );
  const rows = points.slice(from, to + 1);
  const drawn = rows.flatMap((point) => [values[point], levels[point]]);
  const { axis: y, scaled } = valueAxis(
    timeline.metric,
    timeline.value.unit,
    drawn,
    !!wantsLog(drawn),
  );
  const [first, last] = [placeOf(rows[0]), placeOf(rows[rows.length - 1])];
  const margin = (last - first) / 50 || (dated ? 1000 : 0.5);
  const days = badDaysOf(
    timeline.experiment,
    timeline.systems ? listAt(timeline.systems)[series] : undefined,
  );
  const columns = [...about, timeline.value, timeline.level, ...timeline.about];
  /** @param {number} point */
  const told = (point) =>
    wrapped([
      ...columns.map((column) => `${column.name}: ${textOf(column, point)}`),
      ...changes.filter((change) => change.point === point).map(({ text }) => `Change: ${text}`),
      isBadDay(days, started[point]) ? "A bad day" : "",
    ]);
  /** @param {number[]} which @param {(point: number) => number} heightOf @returns {Trace} */
  const marks = (which, heightOf) => ({
    mode: "markers",
    x: which.map((point) => plotted(placeOf(point))),
    y: which.map(heightOf),
    hoverinfo: "text",
    hovertext: which.map(told),
  });
  /** @param {string} name @param {number[]} which @param {number} height @param {string} symbol @param {string} colour @returns {Trace} */
  const strip = (name, which, height, symbol, colour) => ({
    ...marks(which, () => height),
    name,
    yaxis: "y2",
    marker: { symbol, size: 10, color: tint(colour) },
  });
  const commits = timeline.commit && valuesOf(timeline.commit);
  const fresh = commits
    ? rows.filter((point) => point > points[0] && commits[point] !== commits[point - 1])
    : [];
  const unfinished = timeline.about.filter(({ headers }) =>
    /^(failed|timed_out)$/.test(headers[0]),
  );
  const steps = changes.filter(({ point }) => rows.includes(point));
  /** @type {Shape[]} */
  const lines = steps.map(({ point }) => ({
    type: "line",
    yref: "paper",
    y0: 0,
    y1: 0.96,
    x0: plotted(placeOf(point)),
    x1: plotted(placeOf(point)),
    line: { color: tint("soft"), width: 1, dash: "dot" },
  }));
  /** @param {boolean} worse */
  const changedFor = (worse) =>
    steps.filter(({ verdict }) => (verdict === "worse") === worse).map(({ point }) => point);
  const ticks = rows.filter((_, i) => i % Math.ceil(rows.length / 8) === 0);
  const bad = dated
    ? shadedDays(days, first, last)
    : shading(
        rows
          .filter((point) => isBadDay(days, started[point]))
          .map((point) => [point - 0.5, point + 0.5]),
      );
  return {
    title: `${capitalised(timeline.metric)} over time${names.length > 1 ? ` at ${names[series]}` : ""}`,
    notes: [
      "A dot is the median of the runs at one time. The line is the usual level between changes.",
      bad.length
        ? "A shaded day was bad for the system, though perhaps not for this configuration."
        : "",
    ],
    traces: [
      {
        ...marks(rows, (point) => scaled(values[point])),
        showlegend: false,
        marker: { color: tint("series-1"), size: rows.length > 100 ? 5 : 8 },
      },
      {
        ...marks(rows, (point) => scaled(levels[point])),
        name: "level",
        mode: "lines",
        hoverinfo: "skip",
        line: { color: tint("ink"), width: 1.5, shape: "hv" },
      },
      strip("change for the worse", changedFor(true), 2.3, "triangle-down", "grave"),
      strip("other change", changedFor(false), 2.3, "diamond", "series-3"),
      strip("new commit", fresh, 1, "line-ns-open", "soft"),
      strip(
        "runs failed or timed out",
        rows.filter((point) => unfinished.some((column) => valuesOf(column)[point] > 0)),
        0,
        "x",
        "grave",
      ),
    ],
    x: {
      fixedrange: false,
      range: [plotted(first - margin), plotted(last + margin)],
      ...(dated
        ? { type: "date" }
        : { type: "linear", tickvals: ticks, ticktext: shortLabels(ticks.map(nameOf)) }),
    },
    y: { ...y, domain: [0, 0.87] },
    layout: {
      showlegend: true,
      shapes: [...bad, ...lines],
      // On a touch screen, a drag must scroll the page.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      yaxis2: { domain: [0.87, 1], range: [-0.5, 3], visible: false, fixedrange: true },
    },
    synthetic: timeline.synthetic,
    columns,
    rows,
    constants: { configuration: names[series], unit: timeline.value.unit },
  };
}

/** @returns {Panel} */
export function historyPanel() {
  const [main, zoom, chart, list] = [
    new Controls(),
    new Controls(),
    new Chart("points"),
    element("ul", { className: "changes" }),
  ];
  main.node.classList.add("wide");
  /** @param {Record<string, string | number | null>} changes */
  const change = (changes) => {
    ask("explore-history", changes);
    draw();
  };
  /** @param {number | null} from @param {number | null} to */
  const zoomTo = (from, to) => change({ "history.from": from, "history.to": to });
  const whole = button("Show all", () => zoomTo(null, null));
  const hint = element(
    "p",
    { className: "aside" },
    "To zoom, drag across the chart or move the sliders.",
  );
  const node = element(
    "div",
    { id: "explore-history" },
    element("h3", {}, "History"),
    hint,
    main.node,
    zoom.node,
    chart.node,
    list,
  );
  let listedFor = "";

  function draw() {
    const stretch = askedStretch();
    const { timeline, names, changed, series, points, from, to, changes } = stretch;
    const { dated, nameOf, placeOf } = timeAxis(timeline, points);
    /** @type {[number, string][]} */
    const options = names.map((name, i) => [
      i,
      `${name} (${counted(changed.get(i)?.length ?? 0, "change")})`,
    ]);
    main.show(
      main.among("Analysis", contents.histories, timeline, (history) =>
        change({ "history.": null, history }),
      ),
      names.length > 1 &&
        main.choice("History of", options, series, (i) =>
          change({ "history.": null, "history.series": i }),
        ),
    );
    zoom.show(
      zoom.slider("From", points.length, from, nameOf(points[from]), (i) =>
        zoomTo(Math.min(i, to), to),
      ),
      zoom.slider("To", points.length, to, nameOf(points[to]), (i) =>
        zoomTo(from, Math.max(i, from)),
      ),
      whole,
    );
    chart.draw(historyDrawing(stretch));
    chart.onzoom = (range) => {
      const [start, end] = (range ?? []).map((x) =>
        dated
          ? Date.parse(`${String(x).replace(" ", "T")}${String(x).length > 10 ? "Z" : ""}`)
          : +x,
      );
      const inside = span(0, points.length).filter(
        (i) => placeOf(points[i]) >= start && placeOf(points[i]) <= end,
      );
      if (range) zoomTo(inside[0] ?? from, inside.at(-1) ?? to);
      else zoomTo(null, null);
    };
    if (listedFor === `${timeline.name} ${series}`) return;
    listedFor = `${timeline.name} ${series}`;
    const items = changes.map(({ point, text }) => {
      const i = point - points[0];
      const near = () =>
        zoomTo(Math.max(i - AROUND_A_CHANGE, 0), Math.min(i + AROUND_A_CHANGE, points.length - 1));
      return element("li", {}, button(`Zoom to ${nameOf(point)}`, near), ` ${capitalised(text)}.`);
    });
    list.replaceChildren(...items);
  }
  return { node, draw };
}

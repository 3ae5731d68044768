// The panel in which the reader chooses a slice of the configurations, and one of them.

import { ask, asked, askedIndex } from "./address.js";
import { Chart } from "./chart.js";
import { configurationPanel } from "./configuration.js";
import { Controls, element } from "./controls.js";
import { contents, labelsOf, span } from "./data.js";
import { keysOf } from "./factors.js";
import { overview } from "./overview.js";
import { askedSlice } from "./slice.js";
import { settingOf, textOf } from "./text.js";

const MOST_TICKED = 24;
const MOST_LISTED = 400;

/** @typedef {(changes: Record<string, string | number | string[] | null>) => void} Changer */

/** @param {string} name */
const released = (name) =>
  Object.fromEntries(["at", "all", "from", "to"].map((how) => [`${how}.${name}`, null]));

/**
 * A list that holds a factor at one level, and for several levels either boxes or a range.
 * @param {Controls} controls @param {Factor} factor @param {number[]} codes
 * @param {Set<Factor>} opened @param {Changer} change
 */
function factorControls(controls, factor, codes, opened, change) {
  const [{ name }, keys, labels] = [factor, keysOf(factor), labelsOf(factor)];
  const several = codes.length > 1 || opened.has(factor);
  const kept = codes.length ? codes : span(0, keys.length);
  const [first, last] = [kept[0], kept[kept.length - 1]];
  /** @param {number[]} wanted */
  const keep = (wanted) =>
    change({ ...released(name), [`at.${name}`]: wanted.map((code) => keys[code]) });
  /** @param {number} from @param {number} to */
  const keepRange = (from, to) =>
    change({ ...released(name), [`from.${name}`]: keys[from], [`to.${name}`]: keys[to] });
  const listed =
    keys.length <= MOST_LISTED ? span(0, keys.length) : codes.length === 1 ? codes : [];
  /** @type {[string | number, string][]} */
  const options = listed.map((code) => [code, labels[code]]);
  options.unshift(["all", "all levels"], ["several", "some levels…"]);
  /** @param {string} value */
  const choose = (value) => {
    opened[value === "several" ? "add" : "delete"](factor);
    if (value === "several") change({});
    else if (value === "all") change({ ...released(name), [`all.${name}`]: "" });
    else keep([+value]);
  };
  const list = controls.choice(name, options, several ? "several" : (codes[0] ?? "all"), choose);
  if (!several) return { list };
  opened.add(factor);
  const members =
    keys.length > MOST_TICKED
      ? [
          controls.slider(`${name} from`, keys.length, first, labels[first], (code) =>
            keepRange(Math.min(code, last), last),
          ),
          controls.slider(`${name} to`, keys.length, last, labels[last], (code) =>
            keepRange(first, Math.max(code, first)),
          ),
        ]
      : labels.map((label, code) => {
          const others = kept.filter((each) => each !== code);
          const toggle = (/** @type {boolean} */ on) =>
            keep(on || !others.length ? [...others, code] : others);
          return controls.tick(label, kept.includes(code), toggle, `${name} ${code} ${label}`);
        });
  return { list, group: controls.group(`Levels of ${name}`, members) };
}

/** @returns {Panel} */
export function comparePanel() {
  const [main, holds, chooser, chart] = [
    new Controls(),
    new Controls(),
    new Controls(),
    new Chart("overview"),
  ];
  /** @type {Set<Factor>} */
  const opened = new Set();
  /** @type {Changer} */
  const change = (changes) => {
    ask("explore", changes);
    draw();
  };
  const detail = configurationPanel(change);
  holds.node.classList.add("holds");
  chooser.node.classList.add("wide");
  const node = element(
    "div",
    { id: "explore-compare" },
    element("h3", {}, "Configurations and runs"),
    main.node,
    holds.node,
    chart.node,
    chooser.node,
    detail.node,
  );
  chart.onclick = ([configuration, run]) => {
    change({ configuration, run: run ?? null });
    detail.node.scrollIntoView({ block: "nearest", behavior: "smooth" });
  };

  function draw() {
    const slice = askedSlice();
    const { source, metric, statistic, factors, axis, colour, colours, kept, rows } = slice;
    const chosen = source.size === 1 ? 0 : askedIndex("configuration", source.size);
    const [runs, intervals] = ["runs", "intervals"].map((name) => asked(name) !== "no");
    const { drawing, marks, log } = overview(slice, {
      runs,
      intervals,
      chosen,
      log: asked("log") ? asked("log") === "yes" : null,
    });
    /** A factor that was held at one level would make an axis of one point. @param {string} name */
    const freed = (name) =>
      [...kept].some(([f, codes]) => f.name === name && codes.length === 1) ? released(name) : {};
    const afresh = Object.fromEntries(
      [
        "at.",
        "all.",
        "from.",
        "to.",
        "overview.",
        "axis",
        "colour",
        "configuration",
        "run",
        "log",
      ].map((name) => [name, null]),
    );
    /** @type {[string, string][]} */
    const shades = colours.map(({ name }) => [name, name]);
    main.show(
      main.among("Experiment", contents.sources, source, (data) => change({ ...afresh, data })),
      main.choice(
        "Metric",
        source.metrics.map(({ key, name }) => [key, name]),
        metric.key,
        (key) => change({ metric: key, log: null, "overview.": null }),
      ),
      axis &&
        main.choice(
          "Statistic",
          metric.statistics.map(({ headers, name }) => [headers[0], name]),
          statistic.headers[0],
          (key) => change({ statistic: key, log: null, "overview.": null }),
        ),
      axis &&
        main.among("Axis", factors, axis, (name) =>
          change({
            ...freed(name),
            axis: name,
            colour: name === colour?.name ? axis.name : (colour?.name ?? ""),
          }),
        ),
      colours.length > 0 &&
        main.choice("Colour", [["", "none"], ...shades], colour?.name ?? "", (name) =>
          change({ ...freed(name), colour: name }),
        ),
      axis &&
        statistic.lower &&
        main.tick("Intervals", intervals, (on) => change({ intervals: on ? null : "no" })),
      axis &&
        !!source.runs &&
        !statistic.spread &&
        main.tick("Single runs", runs, (on) => change({ runs: on ? null : "no" })),
      axis &&
        log !== null &&
        main.tick("Log scale", log, (on) => change({ log: on ? "yes" : "no" })),
    );
    const each = factors.map((factor) =>
      factorControls(holds, factor, kept.get(factor) ?? [], opened, change),
    );
    holds.show(...each.map(({ list }) => list), ...each.map(({ group }) => group));
    // With one configuration there is nothing to compare, and its own part says all.
    chart.node.hidden = !axis;
    if (axis) chart.draw(drawing);

    const offered = new Set([
      ...(rows.length <= MOST_LISTED ? rows : marks),
      ...(chosen === null ? [] : [chosen]),
    ]);
    const telling = factors.filter(
      (factor) => kept.get(factor)?.length !== 1 || (chosen !== null && !rows.includes(chosen)),
    );
    /** @type {[string | number, string][]} */
    const options = [...offered].map((row) => [
      row,
      `${settingOf(telling.length ? telling : factors, row)}: ${textOf(statistic, row)}`,
    ]);
    options.unshift(["", "Click a mark, or choose here"]);
    chooser.show(
      source.size > 1 &&
        chooser.choice("Configuration", options, chosen ?? "", (row) =>
          change({ configuration: row || null, run: null }),
        ),
    );
    detail.node.hidden = chosen === null;
    if (chosen !== null) detail.draw(slice, chosen);
  }
  return { node, draw };
}

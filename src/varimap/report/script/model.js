// Sliders over the predictions that `analyses/sweep.py` worked out.

import { ask, asked, askedAmong } from "./address.js";
import { Chart, tint, valueAxis, wantsLog, wrapped } from "./chart.js";
import { Controls, element } from "./controls.js";
import { contents, labelsOf, levelsOf, numbersAt, span, valuesOf } from "./data.js";
import { factorAxis, isNumeric, keysOf } from "./factors.js";
import { capitalised, cellOf, settingOf, textOf } from "./text.js";

/** @param {Model} model @param {number} row */
const extrapolates = ({ extrapolated }, row) =>
  levelsOf(extrapolated)[valuesOf(extrapolated)[row]] === "True";

/** The row that the address asks for. What it leaves open is as at a measured point. @param {Model} model @param {Factor | undefined} latest */
function askedRow(model, latest) {
  const [measured, predicted] = [model.measured, model.prediction].map(valuesOf);
  let rows = span(0, measured.length);
  /** @param {(row: number) => boolean} test */
  const narrow = (test) => {
    rows = rows.some(test) ? rows.filter(test) : rows;
  };
  // Not every combination of categories was measured, so the latest choice goes before the others.
  for (const factor of latest ? [latest, ...model.factors] : model.factors) {
    const [codes, code] = [
      valuesOf(factor),
      keysOf(factor).indexOf(asked(`model.at.${factor.name}`) ?? "\0"),
    ];
    narrow((row) => codes[row] === code);
  }
  narrow((row) => Number.isFinite(predicted[row]) && !extrapolates(model, row));
  narrow((row) => Number.isFinite(measured[row]));
  for (const codes of model.factors.map(valuesOf)) {
    const middle = codes[rows[rows.length >> 1]];
    narrow((row) => codes[row] === middle);
  }
  return rows[0];
}

/** @param {Model} model @param {Factor} along @param {number} chosen @returns {import("./chart.js").Drawing} */
function modelDrawing(model, along, chosen) {
  const { prediction, factors } = model;
  const [values, lower, upper] = [prediction.data, prediction.lower, prediction.upper].map(
    numbersAt,
  );
  const [measured, codes] = [valuesOf(model.measured), valuesOf(along)];
  const others = factors.filter((factor) => factor !== along);
  const held = others.map(valuesOf);
  const rows = span(0, values.length)
    .filter((row) => held.every((each) => each[row] === each[chosen]))
    .sort((a, b) => codes[a] - codes[b]);
  const real = rows.filter((row) => Number.isFinite(measured[row]));
  const ticked = real.length > 1 ? [rows[0], ...real, rows[rows.length - 1]] : rows;
  const { axis: x, places } = factorAxis(
    along,
    rows.map((row) => codes[row]),
    ticked.map((row) => codes[row]),
  );
  const drawn = rows.flatMap((row) => [values[row], lower[row], upper[row], measured[row]]);
  const { axis: y, scaled } = valueAxis(model.subject, prediction.unit, drawn, !!wantsLog(drawn));
  const across = rows.map((row) => places.get(codes[row]) ?? NaN);
  /** @param {Float64Array} column @param {(row: number, i: number) => boolean} shown @returns {Trace} */
  const curve = (column, shown = () => true) => ({
    mode: "lines",
    x: across,
    y: rows.map((row, i) => (shown(row, i) ? scaled(column[row]) : null)),
    hoverinfo: "skip",
  });
  const outside = rows.map((row) => extrapolates(model, row));
  const [color, caution] = [tint("series-1"), tint("caution")];
  return {
    title: `Predicted ${model.subject}, by ${along.name}`,
    notes: [
      others.length ? `Held: ${settingOf(others, chosen)}.` : "",
      model.band,
      outside.includes(true)
        ? "Where the line is dashed, the model extrapolates: nothing was measured on one side, and the interval may be too narrow."
        : "",
      ...model.notes,
    ],
    traces: [
      { ...curve(lower), line: { width: 0 }, showlegend: false },
      {
        ...curve(upper),
        name: "interval",
        line: { width: 0 },
        fill: "tonexty",
        fillcolor: tint("band"),
      },
      {
        ...curve(values, (_, i) => outside[i - 1] || outside[i] || outside[i + 1]),
        name: "extrapolated",
        line: { color: caution, dash: "dash" },
        showlegend: outside.includes(true),
      },
      { ...curve(values, (_, i) => !outside[i]), name: "prediction", line: { color, width: 2.5 } },
      {
        ...curve(measured),
        name: "measured",
        mode: "markers",
        marker: { color: tint("ink"), size: 8 },
        showlegend: rows.some((row) => Number.isFinite(measured[row])),
      },
      {
        ...curve(values),
        mode: "markers",
        showlegend: false,
        marker: {
          symbol: "circle-open",
          size: 18,
          color: tint("ink"),
          opacity: rows.map((row) => +(row === chosen)),
        },
        customdata: rows.map((row) => [row]),
        hoverinfo: "text",
        hovertext: rows.map((row, i) =>
          wrapped([
            settingOf([along], row),
            textOf(prediction, row),
            outside[i] ? "extrapolated" : "",
          ]),
        ),
      },
    ],
    x,
    y,
    layout: { showlegend: true },
    synthetic: model.synthetic,
    columns: [
      ...factors,
      prediction,
      model.extrapolated,
      model.measured,
      ...(model.risk ? [model.risk] : []),
    ],
    rows,
    constants: { of: model.subject, unit: prediction.unit === "%" ? "" : prediction.unit },
  };
}

/** @param {Model} model @param {number} row */
function reading(model, row) {
  if (Number.isNaN(valuesOf(model.prediction)[row])) return ["The model has no answer here."];
  const [value, interval] = cellOf(model.prediction, row);
  const measured = textOf(model.measured, row);
  const risk =
    model.risk && valuesOf(model.risk)[row] > 0
      ? ` Near here, ${textOf(model.risk, row)} of runs failed or timed out.`
      : "";
  return [
    `${capitalised(model.subject)}: `,
    element("b", {}, value),
    interval ? ` (interval ${interval}).` : ".",
    measured === "–" ? "" : ` Measured here: ${measured}.`,
    risk,
    extrapolates(model, row)
      ? element("strong", {}, " Extrapolated: this lies outside what was measured.")
      : "",
  ];
}

/** @returns {Panel} */
export function modelPanel() {
  const [main, sliders, chart] = [new Controls(), new Controls(), new Chart("predictions", 360)];
  main.node.classList.add("wide");
  const answer = element("p", { className: "answer", role: "status" });
  const node = element(
    "div",
    { id: "explore-model" },
    element("h3", {}, "Predict between the levels"),
    main.node,
    sliders.node,
    answer,
    chart.node,
  );
  /** @param {Record<string, string | null>} changes */
  const change = (changes) => {
    ask("explore-model", changes);
    draw();
  };

  function draw() {
    const model = askedAmong("model", contents.models) ?? contents.models[0];
    const movable = model.factors.filter((factor) => keysOf(factor).length > 1);
    const numeric = movable.filter(isNumeric);
    const along =
      askedAmong("model.axis", numeric) ??
      numeric.find(({ name }) => name === model.along) ??
      numeric[0];
    const row = askedRow(model, undefined);
    /** All are written, so that no slider moves when another does. @param {number} target */
    const settingAt = (target) =>
      Object.fromEntries(
        movable.map((f) => [`model.at.${f.name}`, keysOf(f)[valuesOf(f)[target]]]),
      );
    /** @param {Factor} factor @param {number} code */
    const move = (factor, code) => {
      ask("explore-model", {
        ...settingAt(row),
        [`model.at.${factor.name}`]: keysOf(factor)[code],
      });
      change(settingAt(askedRow(model, factor)));
    };
    /** @type {[string, string][]} */
    const models = contents.models.map(({ name, subject }) => [name, `${subject} (${name})`]);
    main.show(
      models.length > 1 &&
        main.choice("Model", models, model.name, (name) =>
          change({ "predictions.": null, model: name }),
        ),
      main.among("Along", numeric, along, (name) => change({ "model.axis": name })),
    );
    sliders.show(
      ...movable.map((factor) => {
        const [labels, code] = [labelsOf(factor), valuesOf(factor)[row]];
        return isNumeric(factor)
          ? sliders.slider(factor.name, labels.length, code, labels[code], (to) => move(factor, to))
          : sliders.choice(factor.name, [...labels.entries()], code, (to) => move(factor, +to));
      }),
    );
    answer.replaceChildren(...reading(model, row));
    chart.draw(modelDrawing(model, along, row));
    chart.onclick = ([target]) => change(settingAt(target));
  }
  return { node, draw };
}

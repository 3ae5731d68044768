// What `report/explore/` writes into the page.

/** Where a column or a list lies in the pack. */
type Place = { at: number; bytes: number; rounded?: boolean };
type Level = string | number | null;

interface Named {
  name: string;
  /** In a CSV file: the value's, then its bounds'. */
  headers: string[];
  unit: string;
  data: Place;
  meaning?: string;
}
interface Numbers extends Named {
  kind: "number" | "time";
  lower?: Place;
  upper?: Place;
}
interface Levels extends Named {
  kind: "level";
  numeric: boolean;
  labels: Place;
  levels: Place;
}
type Column = Numbers | Levels;
type Factor = Levels & { scale: "names" | "linear" | "log" };
type Statistic = Numbers & { spread: boolean };

interface Metric {
  key: string;
  name: string;
  better: "higher" | "lower" | null;
  statistics: Statistic[];
  /** Finished runs, tries, and the shares that failed and timed out. */
  counts: Numbers[];
}

/** By configuration, then by time. */
interface SingleRuns {
  counts: Place;
  total: number;
  /** A column for each metric. */
  values: Numbers[];
  /** Where runs were left out: each one's rank among all of its configuration's. */
  ranks: Place[] | null;
  started: Numbers;
  status: Levels;
  about: Column[];
  vitals: Column[];
  vitalsLeftOut: boolean;
  signals: Column[];
  outputs: Place;
}

interface Source {
  name: string;
  experiment: string;
  synthetic: boolean;
  size: number;
  factors: Factor[];
  /** The factors that vary, those that matter most first. */
  weightiest: string[];
  metrics: Metric[];
  runs: SingleRuns | null;
  notes: string[];
}

/** By series, then by time. */
interface Timeline {
  name: string;
  experiment: string;
  synthetic: boolean;
  metric: string;
  names: Place;
  systems: Place | null;
  counts: Place;
  started: Numbers;
  campaign: Levels;
  commit: Levels | null;
  value: Numbers;
  level: Numbers;
  about: Numbers[];
  changes: Place;
}
type Change = { point: number; verdict: string; text: string };
type BadDays = {
  experiment: string;
  system: string | null;
  spell: boolean;
  start: number;
  end: number;
};

interface Model {
  name: string;
  synthetic: boolean;
  subject: string;
  band: string;
  along: string;
  factors: Factor[];
  prediction: Required<Omit<Numbers, "meaning">>;
  measured: Numbers;
  extrapolated: Levels;
  risk: Numbers | null;
  notes: string[];
}

interface Contents {
  sources: Source[];
  histories: Timeline[];
  badDays: BadDays[];
  models: Model[];
  tables: { columns: Column[] }[];
  units: Record<string, { shown: string[]; sizes: Record<string, number> }>;
}

/** A part of the page that shows what the address asks for. */
type Panel = { node: HTMLElement; draw: () => void };
type Trace = Partial<import("plotly.js").PlotData> | Partial<import("plotly.js").BoxPlotData>;
type Layout = Partial<import("plotly.js").Layout>;
type Axis = Partial<import("plotly.js").LayoutAxis>;
type Shape = Partial<import("plotly.js").Shape>;
declare const Plotly: typeof import("plotly.js");

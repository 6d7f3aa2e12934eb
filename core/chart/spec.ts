// Charts. A run or a comparison is laid out once, as a Chart, with every decision made.
// The window draws it with Recharts and the exporter as plain SVG, both with the marks of marks.ts.

/** Positions are already on a linear scale: on a log axis they are logarithms, and the ticks carry the labels. */
export interface Chart {
  title: string;
  /** The answer, for a picture that travels without its page. */
  conclusion?: string;
  /** What the marks mean. */
  note: string;
  machine: string;
  x: Axis;
  y: Axis;
  panels: Panel[];
  legend: Legend;
  hasBars: boolean;
  isEmpty: boolean;
  /** Its panels are different quantities, one above another, and only the last labels the x-axis. */
  isInRows?: boolean;
  /** The client count that it chose to show. */
  clients?: number;
}

export interface Legend {
  /** What was taken out of every entry, with an ellipsis for the rest. Empty when they are whole. */
  shared: string;
  entries: { label: string; style: number; isBar?: boolean }[];
}

export interface Axis {
  label: string;
  isLog?: boolean;
  min: number;
  max: number;
  ticks: { at: number; label: string }[];
}

export interface Dot {
  x: number;
  y: number;
  low?: number;
  high?: number;
  /** Drawn hollow, with a mark. */
  doubtful?: boolean;
  hollow?: boolean;
  ringed?: boolean;
  /** Its height, with the unit, for a bar to carry. */
  text?: string;
  /** The point that a click opens. */
  point?: { series: number; clients: number };
  tip: string[];
}

/** A piece of a series' name: a word, or a value that varies. */
export interface LabelPart {
  name?: string;
  value: string;
}

export interface Trace {
  label: string;
  /** What `label` is made of, from which a crowded legend drops what is shared. */
  parts?: LabelPart[];
  style: number;
  dots: Dot[];
  /** Too many points for markers on each. */
  dense?: boolean;
}

export const DOTS_PER_DENSE_MARKER = 10;

export interface Bar extends Dot {
  /** Its height in the axis's unit, for where `text` has no room. Absent on a part of a stack. */
  figure?: string;
  /** Written inside it, where there is room. */
  caption?: string;
  style: number;
  halfWidth: number;
  from: number;
}

export interface Panel {
  title: string;
  /** Its own axis, where the chart's would flatten a panel. */
  y?: Axis;
  /** In rows: a strip's own height, or else its part of what the strips leave. */
  pixels?: number;
  weight?: number;
  traces: Trace[];
  bars: Bar[];
  guides: Guide[];
  /** Only rows have them. */
  bands?: Band[];
}

/** A stretch of the x-axis, shaded behind the traces. A warning is ruled off above them instead. */
export interface Band {
  from: number;
  to: number;
  label: string;
  isWarning?: boolean;
}

export const OWN_AXIS = 'own y-axis';

export interface Guide {
  axis: 'x' | 'y';
  at: number;
  label: string;
}

export const CHART_NAMES = {
  throughput: 'Throughput',
  latency: 'Latency',
  why: 'Why',
  timeline: 'Over time',
  cpu: 'CPU',
  load: 'Latency by load',
  percentiles: 'Percentiles',
  queue: 'Queue',
  search: 'Search',
  overlay: 'Overlaid',
  'side-by-side': 'Side by side',
  ratio: 'Ratio',
};
export type ChartKind = keyof typeof CHART_NAMES;
export const CHART_KINDS = Object.keys(CHART_NAMES) as ChartKind[];

export const CHART_STATISTICS = ['p50', 'p95', 'p99', 'p99.9', 'max', 'mean'] as const;

export interface ChartOptions {
  kind?: ChartKind;
  bars?: boolean;
  /** Left to the data when absent. */
  log?: boolean;
  statistic?: (typeof CHART_STATISTICS)[number];
  /** For a comparison, in place of a statistic. With neither, it shows what its runs open on. */
  throughput?: boolean;
  /** For charts of one client count. The highest measured, when absent. */
  clients?: number;
}

export function columnsFor(panels: number, width: number): number {
  const most = Math.max(1, Math.floor(width / 230));
  return Math.ceil(panels / Math.ceil(panels / Math.min(most, 4)));
}

import { ascending, unique } from '../base/collections.ts';
import { formatShort } from '../base/format.ts';
import type { Axis } from './spec.ts';

export interface Scale {
  axis: Axis;
  /** Undefined for a value that has no place, as zero on a log axis. */
  place(value: number): number | undefined;
}

/** A label, or else a label and the factor from the data's unit to its own, chosen by the highest value. */
export type AxisLabel = string | ((highest: number) => Unit);

interface Unit {
  label: string;
  factor: number;
}

export const highestOf = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b), 0);

export const unitOf = (label: AxisLabel, values: readonly number[]): Unit =>
  typeof label === 'string' ? { label, factor: 1 } : label(highestOf(values));

const LOG_WORTHY_RATIO = 40;

export function wantsLog(values: readonly number[]): boolean {
  const positive = values.filter((value) => value > 0);
  return positive.length === values.length && Math.max(...positive) / Math.min(...positive) > LOG_WORTHY_RATIO;
}

/** From zero, so that heights can be compared. */
export function linearScale(named: AxisLabel, values: readonly number[]): Scale {
  const { label, factor } = unitOf(named, values);
  const highest = highestOf(values) || 1;
  const magnitude = 10 ** Math.floor(Math.log10(highest / 5));
  const step = [1, 2, 2.5, 5, 10].find((each) => (each * magnitude * 5) / highest >= 1)! * magnitude;
  const ticks = Array.from({ length: Math.ceil(highest / step - 1e-9) + 1 }, (_, index) => ({
    at: index * step,
    label: formatShort(index * step * factor),
  }));
  return { axis: { label, min: 0, max: ticks.at(-1)!.at, ticks }, place: (value) => value };
}

export function logScale(named: AxisLabel, values: readonly number[]): Scale {
  const { label, factor } = unitOf(named, values);
  const logs = values.filter((value) => value > 0).map(Math.log10);
  const [lowest, highest] =
    logs.length > 0 ? [logs.reduce((a, b) => Math.min(a, b)), logs.reduce((a, b) => Math.max(a, b))] : [0, 1];
  const multiples = highest - lowest > 2.5 ? [1] : [1, 2, 5];
  const all = [];
  for (let power = Math.floor(lowest) - 1; power <= Math.ceil(highest) + 1; power++)
    all.push(...multiples.map((each) => each * 10 ** power));
  const first = all.findLastIndex((value) => Math.log10(value) < lowest);
  const last = all.findIndex((value) => Math.log10(value) > highest);
  const ticks = all
    .slice(first, last + 1)
    .map((value) => ({ at: Math.log10(value), label: formatShort(value * factor) }));
  return {
    axis: { label: `${label}, log scale`, isLog: true, min: ticks[0]!.at, max: ticks.at(-1)!.at, ticks },
    place: (value) => (value > 0 ? Math.log10(value) : undefined),
  };
}

/** Log₂ for lines. Bars need equal room, so there the levels are evenly spaced. */
export function clientsScale(counts: readonly number[], forBars: boolean): Scale {
  const levels = ascending(unique(counts));
  const place = (clients: number): number => (forBars ? levels.indexOf(clients) : Math.log2(clients));
  const ticks = levels.map((clients) => ({ at: place(clients), label: String(clients) }));
  const [first, last] = [ticks[0]?.at ?? 0, ticks.at(-1)?.at ?? 0];
  const margin = first === last ? 0.9 : forBars ? 0.55 : (last - first) * 0.04;
  return { axis: { label: 'Parallelism (clients)', min: first - margin, max: last + margin, ticks }, place };
}

/** A guide's label goes on its roomier side. */
export const hasRoomOnLeft = ({ min, max }: Axis, at: number): boolean => at > (min + max) / 2;

/** The ticks whose labels fit side by side in `width` pixels: every one, or else every second or third. */
export function ticksThatFit({ ticks, min, max }: Axis, width: number): Axis['ticks'] {
  const withoutOverlaps = (wanted: Axis['ticks']): Axis['ticks'] => {
    let rightEdge = -Infinity;
    return wanted.filter(({ at, label }) => {
      const centre = ((at - min) / (max - min)) * width;
      const half = label.length * 3.5 + 4;
      if (centre - half < rightEdge) return false;
      rightEdge = centre + half;
      return true;
    });
  };
  const strides = [1, 2, 3].map((stride) => ticks.filter((_, index) => index % stride === 0));
  const even = strides.find((wanted) => withoutOverlaps(wanted).length === wanted.length);
  // Levels that bunch up, such as 1, 100, 101 and 102, would lose labels that have room.
  return even && even.at(-1) === ticks.at(-1) ? even : withoutOverlaps(ticks);
}

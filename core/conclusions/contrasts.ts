// The verdicts that a run's answer rests on.
import type { Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { changesAt, type Change, type Metric } from './changes.ts';
import type { Comparison } from './compare.ts';
import { whyNoVerdict } from './coverage.ts';
import { plannedContrastsOf, testingWithin, type PlannedContrast } from './planned-contrasts.ts';

/** Two series at one client count. */
export interface ComparedLevel {
  clients: number;
  before: Point;
  after: Point;
  change: Change;
}

/** One series against another, wherever both were measured. */
export interface Contrast extends PlannedContrast {
  metric: Metric;
  levels: ComparedLevel[];
}

export const isWon = ({ change }: ComparedLevel): boolean => change.verdict === 'faster' || change.verdict === 'slower';

/** How many times better the better side did. Infinite where the other finished nothing. */
export const timesBetter = (percent: number | null): number =>
  percent === null ? Infinity : Math.max(1 + percent / 100, 1 / (1 + percent / 100));
export const gapOf = ({ change }: ComparedLevel): number =>
  change.after === 0 ? Infinity : timesBetter(change.percent);

function pointsInCommon(
  { baseline, series }: PlannedContrast,
  points: readonly Point[],
): Omit<ComparedLevel, 'change'>[] {
  const others = points.filter((point) => point.series.id === series.id);
  return points
    .filter((point) => point.series.id === baseline.id)
    .flatMap((before) =>
      others
        .filter(({ clients }) => clients === before.clients)
        .map((after) => ({ clients: after.clients, before, after })),
    );
}

export function contrastsOf(run: Run, points: readonly Point[], testing = testingWithin(run, 'answer')): Contrast[] {
  const { metric } = testing;
  return plannedContrastsOf(run).flatMap((contrast) => {
    const levels = pointsInCommon(contrast, points).flatMap((both) => {
      const change = changesAt(both.before, both.after, testing, 1)[metric];
      return change && both.before.ops + both.after.ops > 0 ? { ...both, change } : [];
    });
    return levels.length > 0 ? { ...contrast, metric, levels } : [];
  });
}

/** The same verdicts with those on the other metrics, for a table. */
export function askedComparison(run: Run, points: readonly Point[]): Comparison {
  const testing = testingWithin(run, 'answer');
  const rows = (whyNoVerdict(run) ? [] : plannedContrastsOf(run)).flatMap((contrast) => {
    const pair = { side: 1, series: contrast.series, baseline: contrast.baseline };
    return pointsInCommon(contrast, points).map((both) => ({
      ...both,
      pair,
      changes: changesAt(both.before, both.after, testing),
    }));
  });
  const side = { name: run.name, run, series: run.series };
  return { ...testing, sides: [side, side], pairs: [...new Set(rows.map(({ pair }) => pair))], rows };
}

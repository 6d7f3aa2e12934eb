// The verdicts that a run's answer rests on.
import type { Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import type { Change, Metric, Testing, Verdict } from './changes.ts';
import type { Comparison } from './compare.ts';
import { whyNoVerdict } from './coverage.ts';
import { plannedContrastsOf, testingWithin, type PlannedContrast } from './planned-contrasts.ts';
import { changesAlong, overallOf } from './curve-changes.ts';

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
  testing: Testing;
  /** Of all its levels' pairs together. */
  overall: Verdict;
}

export const contrastOf = (
  planned: PlannedContrast,
  levels: ComparedLevel[],
  metric: Metric,
  testing: Testing,
): Contrast => ({
  ...planned,
  metric,
  levels,
  testing,
  overall: metric === testing.metric ? overallOf(levels, testing) : 'undecided',
});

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
    const common = pointsInCommon(contrast, points);
    const levels = changesAlong(common, testing, 1).flatMap(({ [metric]: change }, index) => {
      const both = common[index]!;
      return change && both.before.ops + both.after.ops > 0 ? { ...both, change } : [];
    });
    return levels.length > 0 ? contrastOf(contrast, levels, metric, testing) : [];
  });
}

/** The same verdicts with those on the other metrics, for a table. */
export function askedComparison(run: Run, points: readonly Point[]): Comparison {
  const testing = testingWithin(run, 'answer');
  const rows = (whyNoVerdict(run) ? [] : plannedContrastsOf(run)).flatMap((contrast) => {
    const pair = { side: 1, series: contrast.series, baseline: contrast.baseline };
    const common = pointsInCommon(contrast, points);
    return changesAlong(common, testing).map((changes, index) => ({ ...common[index]!, pair, changes }));
  });
  const side = { name: run.name, run, series: run.series };
  return { ...testing, sides: [side, side], pairs: [...new Set(rows.map(({ pair }) => pair))], rows };
}

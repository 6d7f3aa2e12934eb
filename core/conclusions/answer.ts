// What a run and a comparison come to. Each conclusion is data, with the points that it rests on.
// The files named *-text.ts put it into words last, and nothing reads those words back.
import { groupsOf, maxBy, sum } from '../base/collections.ts';
import { judge, valuesOf, type Verdict } from './compare.ts';
import { goalConclusions, type GoalConclusion } from './goal.ts';
import { latencyMs, pointsBySeries, pointsOf, type Point } from '../run/points.ts';
import { seriesById, type Run, type Series } from '../run/run.ts';
import { ALPHA, repeatsNeeded } from '../base/statistics.ts';
import { isHealthCheck } from '../plan/workload.ts';
import { concurrencyCaveats, type ConcurrencyCaveat } from './concurrency.ts';

/** The two series with the highest peaks, set against each other wherever both were measured. */
export interface Contest {
  kind: 'contest';
  leader: Point;
  rival: Point;
  hasOthers: boolean;
  /** The leader's point, the rival's, and how the leader did. */
  duels: { points: [Point, Point]; verdict: Verdict }[];
  repeatsNeeded: number;
}

export type Conclusion =
  | { kind: 'idle' | 'fixed rate'; point: Point }
  /** `knee` is the first point near the peak. */
  | { kind: 'peak'; point: Point; knee: Point; shape: 'single' | 'climbing' | 'peaked' }
  | { kind: 'collapse'; point: Point; peak: Point }
  | { kind: 'capacity'; point: Point; rate: number }
  | { kind: 'no capacity'; series: Series; clients: number }
  | { kind: 'few timed'; share: number }
  | ConcurrencyCaveat
  | Contest
  | GoalConclusion;

const NEAR_PEAK = 0.95;
const COLLAPSED = 0.5;

const peakOf = (curve: readonly Point[]): Point => maxBy(curve, ({ khz }) => khz)!;

function bestOf(curve: readonly Point[]): Conclusion {
  const point = peakOf(curve);
  if (point.khz === 0) return { kind: 'idle', point };
  const near = curve.filter(({ khz }) => khz >= point.khz * NEAR_PEAK);
  if (point.rate !== undefined)
    return { kind: 'fixed rate', point: maxBy(near, ({ latency }) => -(latencyMs(latency, 'p99') ?? Infinity))! };
  const shape = curve.length === 1 ? 'single' : near[0] === curve.at(-1) ? 'climbing' : 'peaked';
  return { kind: 'peak', point, knee: near[0]!, shape };
}

/** A collapse is where a curve falls below half its peak and stays there. */
function collapseOf(curve: readonly Point[]): Conclusion[] {
  const peak = peakOf(curve);
  const fallen = curve.slice(curve.findLastIndex(({ khz }) => khz >= peak.khz * COLLAPSED) + 1);
  // One low sample is an accident until another agrees with it.
  return fallen.flatMap(({ samples }) => samples).length > 1 ? [{ kind: 'collapse', point: fallen[0]!, peak }] : [];
}

function contestOf(curves: readonly Point[][], alpha: number): Contest[] {
  const [first, second = []] = curves.toSorted((a, b) => peakOf(b).khz - peakOf(a).khz);
  const duels = first!.flatMap((a): Contest['duels'] =>
    second
      .filter((b) => b.clients === a.clients)
      .map((b) => ({ points: [a, b], verdict: judge(valuesOf(b, 'khz'), valuesOf(a, 'khz'), alpha, true).verdict })),
  );
  if (duels.length === 0) return [];
  const [leader, rival] = [peakOf(first!), peakOf(second)];
  return [{ kind: 'contest', leader, rival, hasOthers: curves.length > 2, duels, repeatsNeeded: repeatsNeeded(alpha) }];
}

/** Series compete only when they do the same work: the same workload with the same variables. */
function curvesByWork(run: Run, points: readonly Point[]): Point[][][] {
  const work = ([{ series }]: [Point, ...Point[]]): string => JSON.stringify([series.workloadName, series.variables]);
  const contests = groupsOf(pointsBySeries(points), work);
  const isBaseline = (curves: [Point, ...Point[]][]): number =>
    Number(isHealthCheck(run.workloads[curves[0]![0].series.workload]!));
  return contests.sort((a, b) => isBaseline(a) - isBaseline(b));
}

function capacitiesOf(run: Run, points: readonly Point[]): Conclusion[] {
  return run.capacities.map(({ series, clients, rate }) => {
    const point = points.find((each) => each.series.id === series);
    if (rate === null || !point) return { kind: 'no capacity', series: seriesById(run, series), clients };
    return { kind: 'capacity', point, rate };
  });
}

/** What the run says: a group for each piece of work measured, led by its headline, and then one for each goal. */
export function conclusionsOf(run: Run): Conclusion[][] {
  const points = pointsOf(run);
  const goals = goalConclusions(run, points);
  const caveats = concurrencyCaveats(points);
  if (run.plan.capacity) return [...capacitiesOf(run, points), ...goals, ...caveats].map((each) => [each]);
  const works = curvesByWork(run, points);
  const alpha = ALPHA / Math.max(1, sum(works.map((curves) => (curves.length > 1 ? curves[0]!.length : 0))));
  const groups = works.map((curves) => [
    bestOf(maxBy(curves, (curve) => peakOf(curve).khz)!),
    ...(run.plan.rate === undefined ? contestOf(curves, alpha) : []),
    ...curves.flatMap(collapseOf).slice(0, 2),
  ]);
  const share = Math.min(...points.map(({ timedShare }) => timedShare));
  return [
    ...groups,
    ...[...goals, ...caveats].map((each) => [each]),
    ...(share < 1 ? [[{ kind: 'few timed', share } as const]] : []),
  ];
}

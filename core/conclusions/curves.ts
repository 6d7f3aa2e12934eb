// What each curve does by itself: its peak, its knee and its collapse, or its latency at a fixed rate.
import { groupsOf, maxBy } from '../base/collections.ts';
import { formatKhz, formatLarge, formatMs, formatShare, formatShort, plural } from '../base/format.ts';
import { isHealthCheck } from '../plan/workload.ts';
import { latencyMs, pointsBySeries, type Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { SECONDS_PER_DAY } from './goal.ts';
import { plannedContrastsOf } from './planned-contrasts.ts';
import { clientsOf, p99Of, paceOf, pointFigures, willItLast } from './point-text.ts';
import { kind, type Statement } from './statement.ts';
import { modeOf } from '../modes/index.ts';

const NEAR_PEAK = 0.95;
const COLLAPSED = 0.5;
const MOST_COLLAPSES = 2;
const PEAK_VERBS = { single: 'does', climbing: 'is still climbing at', peaked: 'peaks at' };

export interface Best {
  point: Point;
  /** The first point near the peak. */
  knee: Point;
  shape: keyof typeof PEAK_VERBS;
}

const peakOf = (curve: readonly Point[]): Point => maxBy(curve, ({ khz }) => khz)!;

/** The peak, or at a fixed rate the lowest latency near it. */
export function bestOf(curve: readonly Point[]): Best {
  const peak = peakOf(curve);
  const near = curve.filter(({ khz }) => khz >= peak.khz * NEAR_PEAK);
  if (peak.rate !== undefined) {
    const point = maxBy(near, ({ latency }) => -(latencyMs(latency, 'p99') ?? Infinity))!;
    return { point, knee: point, shape: 'single' };
  }
  const shape = curve.length === 1 ? 'single' : near[0] === curve.at(-1) ? 'climbing' : 'peaked';
  return { point: peak, knee: near[0]!, shape };
}

/** The points of each workload, with the health check last. */
function worksOf(run: Run, points: readonly Point[]): [Point, ...Point[]][] {
  const isBaseline = ([{ series }]: [Point, ...Point[]]): number =>
    Number(isHealthCheck(run.workloads[series.workload]!));
  const works = groupsOf(points, ({ series }) => series.workloadName);
  return works.sort((a, b) => isBaseline(a) - isBaseline(b));
}

function bestText({ point, knee, shape, isCompared }: Best & { isCompared: boolean }, run: Run): Statement[] {
  const { plan } = run;
  const { series, khz, rate, ops, seconds, samples } = point;
  if (khz === 0) return [{ place: 'leads', text: `${series.label} completed no operation.` }];
  // Where series compete, that is the answer, and a sustained run has its own.
  if (modeOf(plan).sustainMs !== undefined) return [];
  const lead = { place: 'leads', figures: pointFigures(point), points: [point] } satisfies Partial<Statement>;
  if (rate !== undefined) {
    const text = `Asked for ${formatKhz(rate / 1000)}, ${series.label} does ${formatKhz(khz)} with p99 at ${p99Of(point)}, using ${clientsOf(point)}.`;
    return [
      { ...lead, ...((isCompared || (plan.p99Ms ?? plan.targetRate) !== undefined) && { place: 'qualifies' }), text },
    ];
  }
  const elapsed = `, or ${plural(ops / samples.length, 'operation')} in ${formatMs((seconds / samples.length) * 1000)}`;
  const text = `${series.label} ${PEAK_VERBS[shape]} ${formatKhz(khz)} with ${clientsOf(point)}${plan.ops === undefined ? '' : elapsed}.`;
  const nearly = `${series.label} is within 5 % of its peak with ${clientsOf(knee)}.`;
  return [
    { ...lead, ...(isCompared && { place: 'qualifies' }), text },
    ...(knee === point ? [] : [{ place: isCompared ? 'qualifies' : 'under', text: nearly } as const]),
    {
      place: 'qualifies',
      text: `${formatKhz(khz)} is ${formatLarge(khz * 1000 * SECONDS_PER_DAY)} operations a day, at ${paceOf(point)}.`,
      offer: willItLast(run, point),
    },
  ];
}

export const bests = kind((run, points) => {
  const hasBoth = (
    { baseline, series }: ReturnType<typeof plannedContrastsOf>[number],
    work: readonly Point[],
  ): boolean => [baseline, series].every(({ id }) => work.some((point) => point.series.id === id && point.ops > 0));
  const contrasts = plannedContrastsOf(run);
  return worksOf(run, points).map((work) => {
    const byCurve = pointsBySeries(work).map(bestOf);
    const { point } = bestOf(byCurve.map((each) => each.point));
    const isCompared = contrasts.some((contrast) => hasBoth(contrast, work));
    return { ...byCurve.find((each) => each.point === point)!, isCompared };
  });
}, bestText);

/** A collapse is where a curve falls below half its peak and stays there. */
function collapseOf(curve: readonly Point[]): { point: Point; peak: Point }[] {
  const peak = peakOf(curve);
  const fallen = curve.slice(curve.findLastIndex(({ khz }) => khz >= peak.khz * COLLAPSED) + 1);
  // One low sample is an accident until another agrees with it.
  return fallen.flatMap(({ samples }) => samples).length > 1 ? [{ point: fallen[0]!, peak }] : [];
}

export const collapses = kind(
  (run, points) =>
    worksOf(run, points).flatMap((work) => pointsBySeries(work).flatMap(collapseOf).slice(0, MOST_COLLAPSES)),
  ({ point, peak }) => ({
    place: 'under',
    text: `${point.series.label} collapses from ${clientsOf(point)}, to ${formatShare(point.khz / peak.khz)} of its peak.`,
    points: [peak, point],
  }),
);

export const fewTimed = kind(
  (_, points) => [Math.min(...points.map(({ timedShare }) => timedShare))].filter((share) => share < 1),
  (share) => ({
    place: 'qualifies',
    text: `Where an operation took only microseconds, as few as 1 in ${formatShort(Math.round(1 / share))}, chosen at random, was timed; the maximum still sees every stall.`,
  }),
);

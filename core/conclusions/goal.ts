import { maxBy } from '../base/collections.ts';
import { keptUp } from '../findings/rate.ts';
import { groupIntoPoints, latencyMs, pointsBySeries, type Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import type { Sample } from '../run/sample.ts';
import { modeOf } from '../modes/index.ts';

export const SECONDS_PER_DAY = 86_400;
const DAYS_PER_MONTH = 30;

/** `met` was measured flat out or by a search, so its headroom is known. `held` was a fixed rate. */
export type Standing = 'met' | 'held' | 'too close' | 'missed' | 'not tried';

export type GoalConclusion =
  /** `rate` is the most that a series carries within the goal, and `standing` sets that against the target. */
  | { kind: 'goal'; point: Point; rate: number; standing?: Standing; cost?: ReturnType<typeof costOf> }
  | { kind: 'fell behind'; point: Point }
  /** `point` came nearest. */
  | { kind: 'nothing sound'; point: Point }
  | { kind: 'flat-out latency' };

export function costOf(
  monthlyPrice: number,
  opsPerSecond: number,
): { perMillionOps: number; monthlyPerOpsPerSecond: number } {
  return {
    perMillionOps: (monthlyPrice * 1e6) / (opsPerSecond * SECONDS_PER_DAY * DAYS_PER_MONTH),
    monthlyPerOpsPerSecond: monthlyPrice / opsPerSecond,
  };
}

function isSound({ latency, errors, p99WithCutOffMs }: Point, goalMs = Infinity): boolean {
  return latency.count > 0 && errors === 0 && Math.max(latencyMs(latency, 'p99')!, p99WithCutOffMs!) <= goalMs;
}

/** Whether a fixed rate held: kept up, with no errors, and p99 within the goal. */
export function meetsGoal(run: Run, repeats: readonly Sample[]): boolean {
  const point = groupIntoPoints(run, repeats)[0]!;
  return keptUp(run, point) && isSound(point, run.plan.p99Ms);
}

function standingOf(run: Run, { rate, khzLow, khzHigh }: Point, targetRate: number): Standing {
  const wasPushed = rate === undefined || modeOf(run.plan).findsRate;
  if ((rate ?? khzLow * 1000) >= targetRate) return wasPushed ? 'met' : 'held';
  if ((rate ?? khzHigh * 1000) >= targetRate) return 'too close';
  return wasPushed ? 'missed' : 'not tried';
}

function judgeSeries(run: Run, curve: readonly Point[]): GoalConclusion {
  const { p99Ms, targetRate, monthlyPrice } = run.plan;
  const sound = curve.filter((point) => isSound(point, p99Ms));
  if (!sound[0])
    return { kind: 'nothing sound', point: maxBy(curve, ({ p99WithCutOffMs }) => -(p99WithCutOffMs ?? Infinity))! };
  const kept = sound.filter((each) => keptUp(run, each));
  const point = maxBy(kept, ({ khz }) => khz);
  if (!point) return { kind: 'fell behind', point: sound[0] };
  // A fixed rate that was kept up is carried whole, however many operations fell inside the window.
  const rate = point.rate ?? point.khz * 1000;
  const standing = targetRate === undefined ? undefined : standingOf(run, point, targetRate);
  const cost = monthlyPrice !== undefined && rate > 0 ? costOf(monthlyPrice, rate) : undefined;
  return { kind: 'goal', point, rate, standing, cost };
}

/** Sets each series against the user's target rate, latency goal and price, where given. */
export function goalConclusions(run: Run, points: readonly Point[]): GoalConclusion[] {
  const { p99Ms, targetRate, monthlyPrice, rate } = run.plan;
  const { findsRate } = modeOf(run.plan);
  if ((targetRate ?? monthlyPrice ?? (findsRate ? undefined : p99Ms)) === undefined || points.length === 0) return [];
  const judged = pointsBySeries(points).map((curve) => judgeSeries(run, curve));
  return p99Ms !== undefined && !findsRate && rate === undefined ? [...judged, { kind: 'flat-out latency' }] : judged;
}

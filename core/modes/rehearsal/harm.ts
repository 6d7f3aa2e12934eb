// What the clients met during the change, less what they met before it too, and which step it was in.
import { groupsOf, maxBy, sum, unique } from '../../base/collections.ts';
import { median } from '../../base/statistics.ts';
import { latencyOf, type Hold } from '../../run/holds.ts';
import type { Timing } from '../../run/sample.ts';
import type { ChangeStep, Held, Rehearsal } from './record.ts';

/** A wait for the change's own lock needs less to be believed than one that only fell in the same time. */
const LEAST_STALL = { byLock: { ms: 100, timesNoise: 1 }, otherwise: { ms: 250, timesNoise: 3 } };
const LEAST_HELD_MS = 20;
const LEAST_MOVE = { ratio: 2, ms: 0.5, slices: 3 };

export interface Evidence {
  steps: readonly ChangeStep[];
  holds: readonly Hold[];
  /** With each one's timing before the change. */
  scripts: readonly { name: string; writes: boolean; before: Timing | undefined }[];
  errorMessages: Record<string, string>;
  fromMs: number;
  /** Operations that fell due before this are the change's. */
  recoveredMs: number;
  /** How much of the window has been seen. */
  seenMs: number;
}

type Harm = Pick<
  Rehearsal,
  'steps' | 'stallMs' | 'stallFromMs' | 'noiseMs' | 'isStall' | 'heldOps' | 'failedOps' | 'failures'
>;
type Delay = Hold & { heldMs: number };

const overlapMs = (fromMs: number, toMs: number, step: ChangeStep): number =>
  Math.max(0, Math.min(toMs, step.toMs) - Math.max(fromMs, step.fromMs));
const insideMs = ({ dueMs, waitedMs, endedMs }: Hold, step: ChangeStep): number =>
  overlapMs(dueMs + waitedMs, endedMs, step);
const duringMs = (delay: Delay, step: ChangeStep): number =>
  Math.min(delay.heldMs, overlapMs(delay.dueMs, delay.endedMs, step));
const opsOf = (holds: readonly Hold[]): number => sum(holds.map(({ count }) => count));
const longestOf = (values: readonly number[]): number => values.reduce((most, each) => Math.max(most, each), 0);

/** A script that has not run before may be slow by nature, so only its waits count. */
function excessMsOf(hold: Hold, { scripts, steps }: Evidence): number {
  const { count = 0, totalMs = 0 } = scripts[hold.script]?.before ?? {};
  if (count > 0) return Math.max(0, latencyOf(hold) - totalMs / count);
  return hold.waitedMs + sum(steps.filter((step) => step.blockedClients).map((step) => insideMs(hold, step)));
}

function heldBy(step: ChangeStep, delays: readonly Delay[], leastMs: number, { scripts }: Evidence): Held[] {
  const held = delays.filter((delay) => duringMs(delay, step) >= leastMs);
  return groupsOf(held, ({ script }) => script)
    .map((ofScript): Held => {
      const longest = maxBy(ofScript, (delay) => duringMs(delay, step))!;
      const longestMs = duringMs(longest, step);
      // Most of a blocked script's operations wait for a connection too, behind the first few that met the lock.
      const wasInside = ofScript.some((delay) => insideMs(delay, step) >= longestMs / 2);
      const firstMs = maxBy(ofScript, ({ dueMs }) => -dueMs)!.dueMs;
      const { name, writes } = scripts[longest.script]!;
      return {
        script: name,
        writes,
        ops: opsOf(ofScript),
        longestMs,
        afterMs: Math.max(0, firstMs - step.fromMs),
        cause: !wasInside ? 'connection' : step.blockedClients ? 'lock' : 'load',
      };
    })
    .sort((a, b) => b.longestMs - a.longestMs);
}

/** An error that came before too is the change's only where it comes far more often. */
function failuresOf({ holds, scripts, errorMessages, fromMs, recoveredMs, seenMs }: Evidence): Harm['failures'] {
  return groupsOf(
    holds.filter(({ code }) => code !== undefined),
    ({ code }) => code,
  ).flatMap((all) => {
    const since = all.filter(({ endedMs }) => endedMs >= fromMs);
    const expected = ((opsOf(all) - opsOf(since)) * (seenMs - fromMs)) / fromMs;
    if (opsOf(since) <= (expected && 2 * expected + 5)) return [];
    const code = all[0].code!;
    return {
      code,
      message: errorMessages[code] ?? '',
      ops: Math.round(opsOf(since) - expected),
      scripts: unique(since.map(({ script }) => scripts[script]!.name)),
      afterwards: opsOf(since.filter(({ dueMs }) => dueMs > recoveredMs)) > expected,
    };
  });
}

export function harmOf(evidence: Evidence): Harm {
  const { holds, fromMs, recoveredMs } = evidence;
  const noiseMs = longestOf(holds.filter(({ endedMs }) => endedMs < fromMs).map((hold) => excessMsOf(hold, evidence)));
  const delays = holds
    .filter(({ dueMs, endedMs }) => endedMs >= fromMs && dueMs < recoveredMs)
    .map((hold) => ({ ...hold, heldMs: Math.min(excessMsOf(hold, evidence), hold.endedMs - fromMs) }));
  const longest = maxBy(delays, ({ heldMs }) => heldMs);
  const stallMs = longest?.heldMs ?? 0;
  const lockedMs = longestOf(
    delays.map((delay) => sum(evidence.steps.map((step) => (step.blockedClients ? duringMs(delay, step) : 0)))),
  );
  const { byLock, otherwise } = LEAST_STALL;
  const passes = (ms: number, least: typeof byLock): boolean => ms > Math.max(least.ms, least.timesNoise * noiseMs);
  const isStall = passes(lockedMs, byLock) || passes(stallMs, otherwise);
  const leastHeldMs = isStall ? Math.min(stallMs / 2, Math.max(LEAST_HELD_MS, noiseMs)) : Infinity;
  const failures = failuresOf(evidence);
  return {
    steps: evidence.steps.map((step) => ({
      ...step,
      stallMs: longestOf(delays.map((delay) => duringMs(delay, step))),
      held: heldBy(step, delays, leastHeldMs, evidence),
    })),
    stallMs,
    stallFromMs: longest ? longest.endedMs - stallMs : fromMs,
    noiseMs,
    isStall,
    heldOps: opsOf(delays.filter(({ heldMs }) => heldMs >= leastHeldMs)),
    failedOps: sum(failures.map(({ ops }) => ops)),
    failures,
  };
}

/** Each statement's mean in each slice of time, from running totals. */
function sliceMeansMs(totals: readonly Timing[][], statement: number): number[] {
  return totals.slice(1).flatMap((later, slice) => {
    const [from, to] = [totals[slice]![statement], later[statement]];
    return from && to && to.count > from.count ? (to.totalMs - from.totalMs) / (to.count - from.count) : [];
  });
}

/** The statements for which every slice afterwards lies on one side of every slice before, and far from them. */
export function movedStatements(before: readonly Timing[][], after: readonly Timing[][]): Rehearsal['moved'] {
  const moved = (before.at(-1) ?? []).flatMap((_, statement) => {
    const [was, is] = [sliceMeansMs(before, statement), sliceMeansMs(after, statement)];
    if (Math.min(was.length, is.length) < LEAST_MOVE.slices) return [];
    const [beforeMs, afterMs] = [median(was), median(is)];
    const [low, high] = beforeMs < afterMs ? [was, is] : [is, was];
    const isApart = Math.min(...high) > LEAST_MOVE.ratio * Math.max(...low);
    return isApart && Math.abs(afterMs - beforeMs) >= LEAST_MOVE.ms ? { statement, beforeMs, afterMs } : [];
  });
  return moved.sort((a, b) => Math.abs(b.afterMs - b.beforeMs) - Math.abs(a.afterMs - a.beforeMs));
}

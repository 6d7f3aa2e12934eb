// Stalls: times in a long window when operations that normally finish did not.
// One slow operation is no stall, so the others must show it too: work was lost, or at a fixed rate it came late.
import { maxBy, sum } from '../base/collections.ts';
import { median } from '../base/statistics.ts';
import type { Stretch } from './course.ts';
import type { Sample } from './sample.ts';

const SHORTEST_STALL_MS = 500;
const TIMES_USUAL_P99 = 10;
/** A stall across two steps takes half its length from each, and a stretch of many steps keeps only its worst. */
const LEAST_LOST_SHARE = 0.4;

export interface Stall {
  /** To within a stretch. */
  atMs: number;
  /** The longest that an operation was held up. */
  lengthMs: number;
  /** The stretch in which work went on again, or the window's last. */
  endedIn: Stretch;
}

const lengthOf = ({ fromMs, toMs }: Stretch): number => toMs - fromMs;
const endedPerMs = (stretch: Stretch): number => (stretch.ops + stretch.errors) / lengthOf(stretch);

/** For each stretch, its slowest operation. Where none ended, it is how long work has waited so far. */
function heldMsOf(stretches: readonly Stretch[], isFlatOut: boolean): number[] {
  let waitedMs = 0;
  return stretches.map((stretch) => {
    const isStuck = endedPerMs(stretch) === 0 && (isFlatOut || stretch.backlog > 0);
    waitedMs = isStuck ? waitedMs + lengthOf(stretch) : 0;
    return stretch.latency?.maxMs ?? waitedMs;
  });
}

/** In the order of time. */
export function stallsOf({ course, rate }: Sample): Stall[] {
  const timed = course?.stretches.filter(({ latency }) => latency) ?? [];
  if (!course || timed.length === 0) return [];
  const { stretches, stepMs } = course;
  const usualPerMs = median(timed.map(endedPerMs));
  const leastMs = Math.max(SHORTEST_STALL_MS, TIMES_USUAL_P99 * median(timed.map(({ latency }) => latency!.p99Ms)));
  const heldMs = heldMsOf(stretches, rate === undefined);
  const lostMsIn = (stretch: Stretch): number =>
    Math.max(
      0,
      (1 - endedPerMs(stretch) / usualPerMs) * lengthOf(stretch),
      stretch.errors > 0 ? 0 : (1 - stretch.lowestKhz / usualPerMs) * stepMs,
    );

  function stallIn(first: number, last: number): Stall[] {
    const worst = first + heldMs.slice(first, last + 1).indexOf(Math.max(...heldMs.slice(first, last + 1)));
    const [endedIn, lengthMs] = [stretches[worst]!, heldMs[worst]!];
    const during = stretches
      .slice(0, worst + 1)
      .filter((each) => each === endedIn || each.toMs > endedIn.fromMs - lengthMs + stepMs / 10);
    const lostMs = sum(during.map(lostMsIn));
    const mostLostMs = Math.max(...during.map(lostMsIn));
    const atMs = (during.find((each) => lostMsIn(each) >= LEAST_LOST_SHARE * mostLostMs) ?? endedIn).fromMs;
    // A fixed rate makes up for lost work. One that never recovers is falling behind, which is another thing.
    const cameLate =
      rate !== undefined &&
      last < stretches.length - 1 &&
      (endedIn.highestP99Ms ?? 0) >= lengthMs / 2 &&
      (during.some(({ backlog }) => backlog > 1) || (endedIn.latency?.p50Ms ?? 0) >= lengthMs / TIMES_USUAL_P99);
    if (cameLate || lostMs >= LEAST_LOST_SHARE * lengthMs) return [{ atMs, lengthMs, endedIn }];
    // A starved client waited far longer than the rest were stopped.
    return mostLostMs >= Math.max(leastMs, stepMs / 2) ? [{ atMs, lengthMs: mostLostMs, endedIn }] : [];
  }

  const isHeld = (index: number): boolean => (heldMs[index] ?? 0) >= leastMs;
  return stretches.flatMap((_, first) => {
    if (!isHeld(first) || isHeld(first - 1)) return [];
    let last = first;
    while (isHeld(last + 1)) last++;
    return stallIn(first, last);
  });
}

export const longestStallOf = (sample: Sample): Stall | undefined =>
  maxBy(stallsOf(sample), ({ lengthMs }) => lengthMs);

// How one statement's times are spread. A workload can have thousands, so this is coarser than a histogram:
// 16 buckets to each doubling, which puts a percentile within about 3 %.
import { sum } from '../base/collections.ts';

const float = new Float32Array(1);
const floatBits = new Int32Array(float.buffer);
const LOWEST_EXPONENT = -14;
const FIRST_BUCKET_BITS = (127 + LOWEST_EXPONENT) * 16;
/** From 60 ns to 70 minutes. */
export const SPREAD_BUCKETS = 36 * 16;

export function spreadBucketOf(ms: number): number {
  float[0] = ms;
  const bucket = (floatBits[0]! >> 19) - FIRST_BUCKET_BITS;
  return bucket < 0 ? 0 : bucket < SPREAD_BUCKETS ? bucket : SPREAD_BUCKETS - 1;
}

/** Spreads are pairs of a bucket and its count, the slowest first. */
export function addSpreads(spreads: readonly (readonly number[])[]): number[] {
  const counts = new Map<number, number>();
  for (const spread of spreads)
    for (let at = 0; at + 1 < spread.length; at += 2)
      counts.set(spread[at]!, (counts.get(spread[at]!) ?? 0) + spread[at + 1]!);
  return [...counts].sort(([a], [b]) => b - a).flat();
}

/** Undefined if there was no call, or some were stored without their spread. */
export function spreadQuantileMs(
  timings: readonly { count: number; maxMs: number; spread?: number[] }[],
  share: number,
): number | undefined {
  const called = timings.filter(({ count }) => count > 0);
  if (called.length === 0 || called.some(({ spread }) => !spread)) return undefined;
  const spread = addSpreads(called.map((timing) => timing.spread ?? []));
  const calls = sum(called.map(({ count }) => count));
  const maxMs = called.reduce((most, timing) => Math.max(most, timing.maxMs), 0);
  let slower = calls - Math.ceil(share * calls - 1e-9);
  for (let at = 0; slower > 0 && at < spread.length; at += 2) {
    const [bucket = 0, count = 0] = spread.slice(at, at + 2);
    if (count > slower) return Math.min(maxMs, middleMsOf(bucket));
    slower -= count;
    if (slower === 0) return middleMsOf(spread[at + 2] ?? bucket);
  }
  return maxMs;
}

const middleMsOf = (bucket: number): number =>
  2 ** (LOWEST_EXPONENT + (bucket >> 4)) * (1 + ((bucket & 15) + 0.5) / 16);

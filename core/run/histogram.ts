import type { StoredHistogram } from './sample.ts';

// A bucket is the top 16 bits of a 32-bit float: 128 to each doubling, so none is wider than 0.8 %.
const float = new Float32Array(1);
const floatBits = new Int32Array(float.buffer);
const LOWEST_EXPONENT = -20;
const FIRST_BUCKET_BITS = (127 + LOWEST_EXPONENT) * 128;
/** From 1 ns to 70 minutes. */
const BUCKET_COUNT = 42 * 128;

const MIN = 0;
const MAX = 1;
const SUM = 2;
const SQUARES = 3;
const TOTALS = 4;
export const HISTOGRAM_FLOATS = TOTALS + BUCKET_COUNT;

/** Latencies in milliseconds. Recording allocates nothing; count, sum, min and max are exact. */
export class Histogram {
  private readonly buckets: Float64Array;
  private readonly totals: Float64Array;

  constructor(zeroes: Float64Array = new Float64Array(HISTOGRAM_FLOATS)) {
    this.totals = zeroes.subarray(0, TOTALS);
    this.buckets = zeroes.subarray(TOTALS);
    this.totals[MIN] = Infinity;
  }

  record(ms: number, weight: number): void {
    float[0] = ms;
    const bucket = (floatBits[0]! >> 16) - FIRST_BUCKET_BITS;
    this.buckets[bucket < 0 ? 0 : bucket < BUCKET_COUNT ? bucket : BUCKET_COUNT - 1]! += weight;
    const { totals } = this;
    totals[SUM]! += ms * weight;
    totals[SQUARES]! += ms * ms * weight;
    if (ms < totals[MIN]!) totals[MIN] = ms;
    if (ms > totals[MAX]!) totals[MAX] = ms;
  }

  /** `count` operations were recorded as `recordedMs` each, but their true total is known. Keeps the mean exact. */
  correct(count: number, recordedMs: number, trueTotalMs: number): void {
    const { totals } = this;
    totals[SUM]! += trueTotalMs - count * recordedMs;
    totals[MIN] = Math.min(totals[MIN]!, trueTotalMs / count);
  }

  add(other: StoredHistogram): void {
    if (other.count === 0) return;
    for (let at = 0, bucket = 0; at < other.buckets.length; at += 2) {
      bucket += other.buckets[at]!;
      this.buckets[bucket]! += other.buckets[at + 1]!;
    }
    const { totals } = this;
    totals[SUM]! += other.sumMs;
    totals[SQUARES]! += other.sumOfSquares;
    totals[MIN] = Math.min(totals[MIN]!, other.minMs);
    totals[MAX] = Math.max(totals[MAX]!, other.maxMs);
  }

  stored(): StoredHistogram {
    const buckets = [];
    // From the buckets, so that the two agree even if another thread is recording.
    let count = 0;
    for (let bucket = 0, previous = 0; bucket < BUCKET_COUNT; bucket++) {
      if (this.buckets[bucket] === 0) continue;
      buckets.push(bucket - previous, this.buckets[bucket]!);
      count += buckets.at(-1)!;
      previous = bucket;
    }
    const { totals } = this;
    return {
      count,
      minMs: count ? Math.min(totals[MIN]!, totals[MAX]!) : 0,
      maxMs: totals[MAX]!,
      sumMs: totals[SUM]!,
      sumOfSquares: totals[SQUARES]!,
      buckets,
    };
  }

  /** Leaves it empty, without touching the pages that were never used. */
  take(): StoredHistogram {
    const stored = this.stored();
    for (let at = 0, bucket = 0; at < stored.buckets.length; at += 2) this.buckets[(bucket += stored.buckets[at]!)] = 0;
    this.totals.fill(0)[MIN] = Infinity;
    return stored;
  }
}

export function mergeHistograms(histograms: readonly StoredHistogram[]): StoredHistogram {
  if (histograms.length === 1) return histograms[0]!;
  const merged = new Histogram();
  for (const histogram of histograms) merged.add(histogram);
  return merged.stored();
}

/** The smallest latency that at least `share` of the operations did not exceed; null when there were none. */
export function quantileMs(histogram: StoredHistogram, share: number): number | null {
  if (histogram.count === 0) return null;
  // The small margin keeps 0.07 × 100 from rounding up to rank 8.
  const rank = Math.ceil(share * histogram.count - 1e-9);
  if (rank >= histogram.count) return histogram.maxMs;
  let bucket = 0;
  for (let at = 0, seen = 0; seen < Math.max(1, rank) && at < histogram.buckets.length; at += 2) {
    bucket += histogram.buckets[at]!;
    seen += histogram.buckets[at + 1]!;
  }
  const middleMs = 2 ** (LOWEST_EXPONENT + (bucket >> 7)) * (1 + ((bucket & 127) + 0.5) / 128);
  return Math.min(histogram.maxMs, Math.max(histogram.minMs, middleMs));
}

/**
 * Where the true quantile lies, whatever the distribution, by Chernoff's bound on the count below it. Each end errs
 * with a chance of at most `alpha`. The top is Infinity until enough were timed: about 300, for p99 at 5 %.
 */
export function quantileInterval(
  histogram: StoredHistogram,
  share: number,
  alpha: number,
): { lowMs: number; highMs: number } {
  const term = (seen: number, expected: number): number => (seen > 0 ? seen * Math.log(seen / expected) : 0);
  const isPlausible = (seen: number): boolean =>
    histogram.count * (term(seen, share) + term(1 - seen, 1 - share)) < -Math.log(alpha);
  function endTowards(edge: 0 | 1): number {
    if (isPlausible(edge)) return edge && Infinity;
    let [inside, outside]: [number, number] = [share, edge];
    while (Math.abs(outside - inside) > 1e-9) {
      const middle = (inside + outside) / 2;
      if (isPlausible(middle)) inside = middle;
      else outside = middle;
    }
    return quantileMs(histogram, outside)!;
  }
  return { lowMs: endTowards(0), highMs: endTowards(1) };
}

export function meanMs(histogram: StoredHistogram): number | null {
  return histogram.count ? histogram.sumMs / histogram.count : null;
}

export function standardDeviationMs(histogram: StoredHistogram): number | null {
  const average = meanMs(histogram);
  return average === null ? null : Math.sqrt(Math.max(0, histogram.sumOfSquares / histogram.count - average ** 2));
}

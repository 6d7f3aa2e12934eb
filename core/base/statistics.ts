import { ascending, sum } from './collections.ts';

export const ALPHA = 0.05;

export function median(values: readonly number[]): number {
  const sorted = ascending(values);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

function choose(n: number, k: number): number {
  let ways = 1;
  for (let index = 1; index <= k; index++) ways = (ways * (n - k + index)) / index;
  return ways;
}

export interface Interval {
  low: number;
  high: number;
  /** The chance that such an interval holds the true median. */
  confidence: number;
}

/**
 * The narrowest pair of order statistics that holds the median with 95 % confidence, whatever the distribution.
 * Below six values no pair does, and the result is their range with the confidence that it has.
 */
export function medianInterval(values: readonly number[]): Interval {
  const sorted = ascending(values);
  const n = sorted.length;
  let dropped = 0;
  let missed = 2 / 2 ** n;
  while (missed + (2 * choose(n, dropped + 1)) / 2 ** n <= ALPHA) missed += (2 * choose(n, ++dropped)) / 2 ** n;
  return { low: sorted[dropped]!, high: sorted[n - 1 - dropped]!, confidence: 1 - missed };
}

/** The chance of each total when `count` of the whole-numbered `ranks` are drawn at random. */
function rankSumChances(ranks: readonly number[], count: number): Float64Array {
  const ways = Array.from({ length: count + 1 }, () => new Float64Array(sum(ranks) + 1));
  ways[0]![0] = 1;
  let highest = 0;
  for (const rank of ranks) {
    for (let drawn = count; drawn > 0; drawn--) {
      const [from, to] = [ways[drawn - 1]!, ways[drawn]!];
      for (let total = 0; total <= highest; total++) to[total + rank]! += from[total]!;
    }
    highest += rank;
  }
  const all = choose(ranks.length, count);
  return ways[count]!.map((each) => each / all);
}

const untiedChances = new Map<string, Float64Array>();

/** The chance of each value of Mann and Whitney's U when nothing differs and nothing ties. */
function chancesOfU(n: number, m: number): Float64Array {
  const key = `${n} ${m}`;
  if (!untiedChances.has(key)) {
    const ranks = Array.from({ length: n + m }, (_, rank) => rank);
    const lowest = (n * (n - 1)) / 2;
    untiedChances.set(key, rankSumChances(ranks, n).slice(lowest, lowest + n * m + 1));
  }
  return untiedChances.get(key)!;
}

function twoSided(chances: Float64Array, observed: number): number {
  return Math.min(1, 2 * Math.min(sum([...chances.subarray(0, observed + 1)]), sum([...chances.subarray(observed)])));
}

/** The exact two-sided p-value of the Mann-Whitney U test, ties included. */
export function mannWhitneyP(a: readonly number[], b: readonly number[]): number {
  const pooled = ascending([...a, ...b]);
  // Twice the mid-rank, which is always whole.
  const doubledRank = (value: number): number => pooled.indexOf(value) + pooled.lastIndexOf(value);
  const observed = sum(a.map(doubledRank));
  if (new Set(pooled).size < pooled.length)
    return twoSided(rankSumChances(pooled.map(doubledRank), a.length), observed);
  return twoSided(chancesOfU(a.length, b.length), observed / 2 - (a.length * (a.length - 1)) / 2);
}

/** The smallest p-value that samples of these sizes can give, raised past any error in its rounding. */
export const leastP = (n: number, m: number): number => (2 / choose(n + m, n)) * (1 + 1e-9);

const canReach = (n: number, m: number, alpha: number): boolean => 2 / choose(n + m, n) <= alpha;

export function repeatsNeeded(alpha: number): number {
  let repeats = 1;
  while (!canReach(repeats, repeats, alpha)) repeats++;
  return repeats;
}

/** Moses's interval for the ratio of `b` to `a`: the ratios that the rank test would not reject at `alpha`. */
export function ratioInterval(
  a: readonly number[],
  b: readonly number[],
  alpha: number,
): [low: number, high: number] | undefined {
  if (!canReach(a.length, b.length, alpha)) return undefined;
  const ratios = ascending(a.flatMap((x) => b.map((y) => (x === y ? 1 : y / x))));
  const chances = chancesOfU(a.length, b.length);
  let dropped = 0;
  for (let tail = chances[0]! + chances[1]!; 2 * tail <= alpha; tail += chances[dropped + 1]!) dropped++;
  return [ratios[dropped]!, ratios[ratios.length - 1 - dropped]!];
}

export const isApart = (a: number, b: number, ratio: number): boolean => Math.max(a, b) > ratio * Math.min(a, b);

// A t-test on the log ratios of paired values that stays valid however often it is looked at, so sampling may stop
// as soon as it decides. It needs each pair to be taken in the order that `inPairedOrder` gives.
import { Random } from '../script/random.ts';
import { mean, sum } from './collections.ts';

/** Two things are the same when neither is more than this many times the other. */
export const SAME_WITHIN = 1.05;
/** The test mixes over effect sizes with this precision. A small one favours large gaps, which should end soonest. */
const PRIOR_PRECISION = 0.1;
/** Percentiles and small counts are rounded, so pairs that agree exactly do not show that there is no noise. */
const LEAST_DEVIATION = 0.005;
/** Stands for the ratio of something to nothing. */
const MOST_LOG_RATIO = Math.log(1e6);

export interface PairedVerdict {
  /** How `after` stands to `before`. */
  outcome: 'faster' | 'slower' | 'same' | 'undecided';
  /** The geometric mean of after ÷ before. */
  ratio: number;
  /** Holds the true ratio at every number of pairs at once. It is 0 to Infinity while there are too few. */
  low: number;
  high: number;
  pairs: number;
  /** The least alpha at which these pairs, by themselves, would show a difference. */
  p: number;
}

/**
 * A random order for each even pair, and its reverse for the next. Left wholly to chance, four pairs have one order one
 * time in eight, and then drift looks like a steady difference. `seeds` tell one comparison from another.
 */
export function inPairedOrder<T extends { id: number }>(sides: readonly T[], pair: number, ...seeds: number[]): T[] {
  const placeOf = ({ id }: T): number => new Random(...seeds, pair >> 1, id).fraction() * (pair % 2 ? -1 : 1);
  return sides.toSorted((a, b) => placeOf(a) - placeOf(b));
}

/** How many standard errors the interval reaches on each side of the mean. */
export function standardErrorsFor(
  pairs: number,
  alpha: number,
  degrees = pairs - 1,
  precision = PRIOR_PRECISION,
): number {
  const shrinkage = precision / (precision + pairs);
  const level = (shrinkage * alpha ** 2) ** (1 / (degrees + 1));
  return pairs > 1 && level > shrinkage ? Math.sqrt((degrees * (1 - level)) / (level - shrinkage)) : Infinity;
}

/** The fewest pairs that can decide anything. */
export function pairsNeeded(alpha: number): number {
  let pairs = 2;
  while (standardErrorsFor(pairs, alpha) === Infinity) pairs++;
  return pairs;
}

const logRatio = (before: number, after: number): number =>
  before === after ? 0 : Math.max(-MOST_LOG_RATIO, Math.min(MOST_LOG_RATIO, Math.log(after / before)));

/** The mean of the pairs' log ratios, and the sum of their squared distances from it. */
export interface PairSummary {
  pairs: number;
  centre: number;
  squares: number;
}

export function summaryOf(before: readonly number[], after: readonly number[]): PairSummary {
  const logs = before.slice(0, after.length).map((value, index) => logRatio(value, after[index]!));
  const centre = logs.length > 0 ? mean(logs) : 0;
  return { pairs: logs.length, centre, squares: sum(logs.map((log) => (log - centre) ** 2)) };
}

/** How much pairs scatter about their own level's mean, over several levels. */
export interface Noise {
  squares: number;
  degrees: number;
}

export const noiseOf = (levels: readonly PairSummary[]): Noise => ({
  squares: sum(levels.map(({ squares }) => squares)),
  degrees: sum(levels.map(({ pairs }) => Math.max(0, pairs - 1))),
});

/**
 * Two or three pairs say little of their own noise, so a wide gap is also judged by that of its whole curve. A level
 * may be noisier than the others, which is why only a wide gap is, and never by less noise than its own or than this.
 */
export const WIDE_GAPS = { ratio: 2, leastDeviation: 0.1, priorPrecision: 0.02 };

/** How far the interval of a wide gap's log ratio reaches on each side. */
export function reachAmid({ pairs, centre, squares }: PairSummary, noise: Noise, alpha: number): number {
  if (pairs < 2 || Math.abs(centre) < Math.log(WIDE_GAPS.ratio)) return Infinity;
  const variance = Math.max(squares / (pairs - 1), noise.squares / noise.degrees, WIDE_GAPS.leastDeviation ** 2);
  return Math.sqrt(variance / pairs) * standardErrorsFor(pairs, alpha, noise.degrees, WIDE_GAPS.priorPrecision);
}

/** The noise of the curve that some pairs are a level of, and a further alpha to test them by it. */
export interface Amid {
  noise: Noise;
  alpha: number;
}

/** One over the evidence against "no difference", for a mean of `t` standard errors. */
function pOf(t: number, pairs: number): number {
  const shrinkage = PRIOR_PRECISION / (PRIOR_PRECISION + pairs);
  const excess = t ** 2 / (pairs - 1);
  return Math.min(1, ((1 + shrinkage * excess) / (1 + excess)) ** (pairs / 2) / Math.sqrt(shrinkage));
}

export const isBounded = ({ low, high }: Pick<PairedVerdict, 'low' | 'high'>): boolean => low > 0 && high < Infinity;

function outcomeOf(low: number, high: number, higherIsFaster: boolean): PairedVerdict['outcome'] {
  if (low >= 1 / SAME_WITHIN && high <= SAME_WITHIN) return 'same';
  if (low > 1 || high < 1) return low > 1 === higherIsFaster ? 'faster' : 'slower';
  return 'undecided';
}

/** The lists pair by position. The chance that any look at them, ever, gives a wrong verdict is at most `alpha`. */
export function pairedVerdict(
  before: readonly number[],
  after: readonly number[],
  alpha: number,
  higherIsFaster = true,
  amid?: Amid,
): PairedVerdict {
  const summary = summaryOf(before, after);
  const { pairs, centre, squares } = summary;
  const error = Math.max(Math.sqrt(squares / (pairs - 1)), LEAST_DEVIATION) / Math.sqrt(pairs);
  const reach = Math.min(
    pairs > 1 ? error * standardErrorsFor(pairs, alpha) : Infinity,
    amid ? reachAmid(summary, amid.noise, amid.alpha) : Infinity,
  );
  const [low, high] = [Math.exp(centre - reach), Math.exp(centre + reach)];
  const outcome = outcomeOf(low, high, higherIsFaster);
  return { outcome, ratio: Math.exp(centre), low, high, pairs, p: pairs > 1 ? pOf(centre / error, pairs) : 1 };
}

/** The verdict that is left once its interval also holds these ratios. */
export function widened(verdict: PairedVerdict, from: number, to: number, higherIsFaster = true): PairedVerdict {
  const [low, high] = [Math.min(verdict.low, from), Math.max(verdict.high, to)];
  return { ...verdict, low, high, outcome: outcomeOf(low, high, higherIsFaster) };
}

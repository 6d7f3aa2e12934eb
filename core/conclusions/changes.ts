// The one comparison of two sets of samples. Every verdict of a sweep, Auto, a variant, a tuning and the gate is made here.
import { isBounded, pairedVerdict, type Amid, type PairedVerdict } from '../base/paired.ts';
import { mannWhitneyP, median, ratioInterval } from '../base/statistics.ts';
import type { Point } from '../run/points.ts';
import type { Sample } from '../run/sample.ts';
import { measureOf, type Both, type Measure, type Metric } from './measures.ts';

export { byValue, METRICS, type Metric } from './measures.ts';

/** The rank test has no `same` or `undecided`, and the sequential one has neither of the two before them. */
export type Verdict = 'faster' | 'slower' | 'no clear difference' | 'too few repeats' | 'same' | 'undecided';

export interface Change {
  before: number;
  after: number;
  /** Null where the baseline is zero, or where the repeats allow no interval. */
  percent: number | null;
  lowPercent: number | null;
  highPercent: number | null;
  p: number;
  verdict: Verdict;
  /** Where a lesser metric has too few repeats, though the leading one has enough. */
  repeatsNeeded?: number;
}

export type Changes = Partial<Record<Metric, Change>>;

export interface Testing {
  /** Each point's part of the 5 %, for all its metrics together. */
  alpha: number;
  /** The repeats that each side needs before any point can be called different. */
  repeatsNeeded: number;
  /** Tested first. At a fixed rate, throughput cannot differ until latency has. */
  metric: 'khz' | 'p99';
  /**
   * The rank test needs a count of repeats that was fixed beforehand. Where the samples chose their own number, the
   * sequential test pairs them: by round within a run, and in order between runs.
   */
  test: 'ranks' | 'rounds' | 'in order';
  /** A search is one trial, however often the rate that it found was then repeated. */
  isSearch: boolean;
}

const percentOf = (ratio: number | undefined): number | null =>
  ratio !== undefined && Number.isFinite(ratio) ? (ratio - 1) * 100 : null;

export function judge(
  before: readonly number[],
  after: readonly number[],
  alpha: number,
  higherIsFaster: boolean,
): Change {
  const [from, to] = [median(before), median(after)];
  const p = mannWhitneyP(before, after);
  const interval = ratioInterval(before, after, alpha);
  const clear: Verdict = to > from === higherIsFaster ? 'faster' : 'slower';
  return {
    before: from,
    after: to,
    percent: percentOf(from === to ? 1 : to / from),
    lowPercent: percentOf(interval?.[0]),
    highPercent: percentOf(interval?.[1]),
    p,
    verdict: !interval ? 'too few repeats' : p <= alpha && from !== to ? clear : 'no clear difference',
  };
}

const valuesIn = (samples: readonly Sample[], { valueOf }: Measure): number[] =>
  samples.flatMap((sample) => valueOf(sample) ?? []);

/** Over all of a point's repeats. */
export const figureAt = (point: Point | undefined, metric: Metric): number | null | undefined =>
  point && (metric === 'khz' ? point.khz : point.latency.count > 0 ? measureOf(metric).figureOf(point.samples) : null);

/** Those that are tested: both samples have a value, and the measure has no better ones. */
export function pairsOf(
  before: readonly Sample[],
  after: readonly Sample[],
  measure: Measure,
  test: Testing['test'],
): Both<Sample>[] {
  const pairs = before.flatMap((sample, index) => {
    const partner = test === 'rounds' ? after.find(({ round }) => round === sample.round) : after[index];
    return partner && valuesIn([sample, partner], measure).length === 2 ? [[sample, partner] as const] : [];
  });
  return measure.select?.(pairs) ?? pairs;
}

export const valuesOfPairs = (pairs: readonly Both<Sample>[], { valueOf }: Measure): [number[], number[]] => [
  pairs.map(([before]) => valueOf(before)!),
  pairs.map(([, after]) => valueOf(after)!),
];

/** The sequential test, on pairs that all have values. It may be looked at after every one. */
export function comparePairs(
  pairs: readonly Both<Sample>[],
  measure: Measure,
  alpha: number,
  amid?: Amid,
): PairedVerdict {
  const verdict = pairedVerdict(...valuesOfPairs(pairs, measure), alpha, measure.higherIsFaster, amid);
  return pairs.length > 0 && measure.widen ? measure.widen(verdict, pairs, alpha) : verdict;
}

export interface Method extends Pick<Testing, 'alpha' | 'test'> {
  isSearch?: boolean;
  amid?: Amid | undefined;
}

/** The values that the rank test takes as independent. */
export function trialsOf(
  samples: readonly Sample[],
  measure: Measure,
  { isSearch }: Pick<Method, 'isSearch'>,
): number[] {
  return isSearch ? [median(valuesIn(samples, measure))] : valuesIn(samples, measure);
}

/** Each side needs one sample at least with a value. The chance of a wrong verdict is at most the method's alpha. */
export function compareSamples(
  before: readonly Sample[],
  after: readonly Sample[],
  measure: Measure,
  method: Method,
): Change {
  const { alpha, test, isSearch, amid } = method;
  if (test === 'ranks' || isSearch)
    return judge(trialsOf(before, measure, method), trialsOf(after, measure, method), alpha, measure.higherIsFaster);
  const pairs = pairsOf(before, after, measure, test);
  const { outcome, ratio, low, high, p } = comparePairs(pairs, measure, alpha, amid);
  const [from, to] = [measure.figureOf(before), measure.figureOf(after)];
  const shown = from === to ? 1 : to / from;
  const isMeasured = pairs.length > 0 && from > 0;
  const hasInterval = isMeasured && isBounded({ low, high });
  // A reader divides the two figures, so their ratio is given where the test allows it. Coarser samples would bias it.
  const hasEverySample = pairs.length === Math.min(before.length, after.length);
  const isShown = !isMeasured || ((outcome === 'undecided' || hasEverySample) && shown >= low && shown <= high);
  return {
    before: from,
    after: to,
    percent: percentOf(isShown ? shown : ratio),
    lowPercent: hasInterval ? percentOf(low) : null,
    highPercent: hasInterval ? percentOf(high) : null,
    p,
    verdict: outcome,
  };
}

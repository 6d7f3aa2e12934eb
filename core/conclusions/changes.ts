// How one point stands to another, within that point's part of the error budget.
import { isBounded } from '../base/paired.ts';
import { leastP, mannWhitneyP, median, ratioInterval, repeatsNeeded } from '../base/statistics.ts';
import { latencyMs, PERCENTILES, type Percentile, type Point } from '../run/points.ts';
import { khzOf, type Sample } from '../run/sample.ts';
import { finestOf, pairedPercentiles, pairedRates, type Both } from './paired-samples.ts';

export const METRICS = ['khz', ...(Object.keys(PERCENTILES) as Percentile[])] as const;
export type Metric = (typeof METRICS)[number];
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

/** Of a point's alpha, for the leading metric. The rank test cannot use very small parts, so its lesser ones get more. */
const LEADING_SHARE = { ranks: 0.5, sequential: 0.8 };
export const sequentialAlpha = (alpha: number): number => alpha * LEADING_SHARE.sequential;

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

/** Over all of a point's repeats. */
export const figureAt = (point: Point | undefined, metric: Metric): number | null | undefined =>
  point && (metric === 'khz' ? point.khz : latencyMs(point.latency, metric));

const valuesIn = (samples: readonly Sample[], metric: Metric): number[] =>
  samples.flatMap((sample) => (metric === 'khz' ? khzOf(sample) : (latencyMs(sample.latency, metric) ?? [])));

/** The pairs in which both samples have the metric. */
function pairsOf(before: Point, after: Point, metric: Metric, { test }: Testing): Both<Sample>[] {
  const pairs = before.samples.flatMap((sample, index) => {
    const partner =
      test === 'rounds' ? after.samples.find(({ round }) => round === sample.round) : after.samples[index];
    return partner && valuesIn([sample, partner], metric).length === 2 ? [[sample, partner] as const] : [];
  });
  return metric === 'khz' ? finestOf(pairs) : pairs;
}

export function pairedValues(before: Point, after: Point, metric: Metric, testing: Testing): [number[], number[]] {
  const values = pairsOf(before, after, metric, testing).map((pair) => valuesIn(pair, metric));
  return [values.map(([from]) => from!), values.map(([, to]) => to!)];
}

function judgeInPairs(before: Point, after: Point, metric: Metric, testing: Testing): Change {
  const share =
    metric === testing.metric ? LEADING_SHARE.sequential : (1 - LEADING_SHARE.sequential) / (METRICS.length - 1);
  const alpha = testing.alpha * share;
  const pairs = pairsOf(before, after, metric, testing);
  const latencies = pairs.map(([first, second]) => [first.latency, second.latency] as const);
  const { outcome, ratio, low, high, p } =
    metric === 'khz' ? pairedRates(pairs, alpha) : pairedPercentiles(latencies, PERCENTILES[metric], alpha);
  const [from, to] = [figureAt(before, metric)!, figureAt(after, metric)!];
  const shown = from === to ? 1 : to / from;
  const isMeasured = pairs.length > 0 && from > 0;
  const hasInterval = isMeasured && isBounded({ low, high });
  // A reader divides the two figures, so their ratio is given where the test allows it. Coarser samples would bias it.
  const hasEverySample = pairs.length === Math.min(before.samples.length, after.samples.length);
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

/** Wiens's fallback procedure: each metric has its own part of alpha, and inherits that of a clear change before it. */
function judgeByRanks(before: Point, after: Point, metrics: readonly Metric[], { alpha, isSearch }: Testing): Changes {
  const trialsOf = ({ samples }: Point, metric: Metric): number[] =>
    isSearch ? [median(valuesIn(samples, metric))] : valuesIn(samples, metric);
  const changes: Changes = {};
  let [inherited, lesserAlpha] = [0, 0];
  for (const [index, metric] of metrics.entries()) {
    const [from, to] = [trialsOf(before, metric), trialsOf(after, metric)];
    if (index === 0) {
      // With few repeats the leading metric takes all that it needs, so that the others never cost it a verdict.
      inherited = Math.min(alpha, Math.max(alpha * LEADING_SHARE.ranks, leastP(from.length, to.length)));
      lesserAlpha = (alpha - inherited) / (METRICS.length - 1);
    }
    const level = inherited + (index > 0 ? lesserAlpha : 0);
    const change = (changes[metric] = judge(from, to, level, metric === 'khz'));
    if (change.verdict === 'too few repeats' && changes[metrics[0]!]!.verdict !== 'too few repeats')
      change.repeatsNeeded = repeatsNeeded((alpha * (1 - LEADING_SHARE.ranks)) / (METRICS.length - 1));
    inherited = change.verdict === 'faster' || change.verdict === 'slower' ? level : 0;
  }
  return changes;
}

const TESTING_ORDER = {
  khz: ['khz', 'p99', 'p50', 'p95', 'p99.9'],
  p99: ['p99', 'khz', 'p50', 'p95', 'p99.9'],
} as const;

/** The first `count` metrics in the order of testing, of those that both points have. */
export function changesAt(before: Point, after: Point, testing: Testing, count: number = METRICS.length): Changes {
  const isTimed = before.latency.count > 0 && after.latency.count > 0;
  const metrics = TESTING_ORDER[testing.metric].filter((metric) => metric === 'khz' || isTimed).slice(0, count);
  if (testing.test === 'ranks' || testing.isSearch) return judgeByRanks(before, after, metrics, testing);
  return Object.fromEntries(metrics.map((metric) => [metric, judgeInPairs(before, after, metric, testing)]));
}

// How one curve stands to another. The error budget is spread over its levels and their metrics, and the levels lend
// each other evidence: their noise, to judge a wide gap at one of them, and their pairs, to judge the curve as a whole.
import { noiseOf, summaryOf, type PairedVerdict, type PairSummary } from '../base/paired.ts';
import { leastP, repeatsNeeded } from '../base/statistics.ts';
import type { Point } from '../run/points.ts';
import type { Sample } from '../run/sample.ts';
import {
  comparePairs,
  compareSamples,
  pairsOf,
  trialsOf,
  valuesOfPairs,
  type Changes,
  type Testing,
} from './changes.ts';
import { measureOf, METRICS, type Both, type Metric } from './measures.ts';

/** The two points at one client count. */
export interface Level {
  before: Point;
  after: Point;
}

/** Of a point's alpha, for the leading metric. The rank test cannot use very small parts, so its lesser ones get more. */
const LEADING_SHARE = { ranks: 0.5, sequential: 0.9 };
/** How the sequential test's part is divided where a curve has several levels. */
const CURVE_SHARES = { own: 0.5, amid: 0.3, overall: 0.1 };

/** For the leading metric at a level: by its own pairs, and by its curve's noise. */
export const sequentialAlphas = (alpha: number, levels: number): { own: number; amid: number } =>
  levels > 1
    ? { own: alpha * CURVE_SHARES.own, amid: alpha * CURVE_SHARES.amid }
    : { own: alpha * LEADING_SHARE.sequential, amid: 0 };

const pairsAt = ({ before, after }: Level, metric: Metric, { test }: Testing): Both<Sample>[] =>
  pairsOf(before.samples, after.samples, measureOf(metric), test);

/** A search is one trial, so it is one pair. */
export function summaryAt(level: Level, metric: Metric, testing: Testing): PairSummary {
  const measure = measureOf(metric);
  const { before, after } = level;
  return testing.isSearch
    ? summaryOf(trialsOf(before.samples, measure, testing), trialsOf(after.samples, measure, testing))
    : summaryOf(...valuesOfPairs(pairsAt(level, metric, testing), measure));
}

/** Wiens's fallback procedure: each metric has its own part of alpha, and inherits that of a clear change before it. */
function byRanks({ before, after }: Level, metrics: readonly Metric[], testing: Testing): Changes {
  const { alpha } = testing;
  const changes: Changes = {};
  let [inherited, lesserAlpha] = [0, 0];
  for (const [index, metric] of metrics.entries()) {
    const measure = measureOf(metric);
    if (index === 0) {
      const countOf = ({ samples }: Point): number => trialsOf(samples, measure, testing).length;
      // With few repeats the leading metric takes all that it needs, so that the others never cost it a verdict.
      inherited = Math.min(alpha, Math.max(alpha * LEADING_SHARE.ranks, leastP(countOf(before), countOf(after))));
      lesserAlpha = (alpha - inherited) / (METRICS.length - 1);
    }
    const own = inherited + (index > 0 ? lesserAlpha : 0);
    const change = (changes[metric] = compareSamples(before.samples, after.samples, measure, {
      ...testing,
      alpha: own,
    }));
    if (change.verdict === 'too few repeats' && changes[metrics[0]!]!.verdict !== 'too few repeats')
      change.repeatsNeeded = repeatsNeeded((alpha * (1 - LEADING_SHARE.ranks)) / (METRICS.length - 1));
    inherited = change.verdict === 'faster' || change.verdict === 'slower' ? own : 0;
  }
  return changes;
}

const TESTING_ORDER = {
  khz: ['khz', 'p99', 'p50', 'p95', 'p99.9'],
  p99: ['p99', 'khz', 'p50', 'p95', 'p99.9'],
} as const;

/** At each level, the first `count` metrics in the order of testing, of those that both points have. */
export function changesAlong(levels: readonly Level[], testing: Testing, count: number = METRICS.length): Changes[] {
  const metricsAt = ({ before, after }: Level): Metric[] =>
    TESTING_ORDER[testing.metric]
      .filter((metric) => metric === 'khz' || (before.latency.count > 0 && after.latency.count > 0))
      .slice(0, count);
  if (testing.test === 'ranks' || testing.isSearch)
    return levels.map((level) => byRanks(level, metricsAt(level), testing));

  const { own, amid } = sequentialAlphas(testing.alpha, levels.length);
  const noise = noiseOf(levels.map((level) => summaryAt(level, testing.metric, testing)));
  const leading = { ...testing, alpha: own, amid: { noise, alpha: amid } };
  const lesser = { ...testing, alpha: (testing.alpha * (1 - LEADING_SHARE.sequential)) / (METRICS.length - 1) };
  return levels.map((level) =>
    Object.fromEntries(
      metricsAt(level).map((metric) => [
        metric,
        compareSamples(
          level.before.samples,
          level.after.samples,
          measureOf(metric),
          metric === testing.metric ? leading : lesser,
        ),
      ]),
    ),
  );
}

/** Every level's pairs in one test. Pairs from different runs share those runs' luck, so they have no such verdict. */
export function overallOf(levels: readonly Level[], testing: Testing): PairedVerdict['outcome'] {
  if (testing.test !== 'rounds' || testing.isSearch || levels.length < 2) return 'undecided';
  const pairs = levels.flatMap((level) => pairsAt(level, testing.metric, testing));
  return comparePairs(pairs, measureOf(testing.metric), testing.alpha * CURVE_SHARES.overall * levels.length).outcome;
}

// What samples can be compared by. A short window errs the same way every time, which no number of pairs can show,
// so a measure also widens an interval by what its windows could not see.
import { mean } from '../base/collections.ts';
import { widened, type PairedVerdict } from '../base/paired.ts';
import { median } from '../base/statistics.ts';
import { mergeHistograms, quantileInterval, quantileMs } from '../run/histogram.ts';
import { PERCENTILES, withCutOff, type Percentile } from '../run/points.ts';
import { khzOf, type Sample, type StoredHistogram } from '../run/sample.ts';
import { burstsIn } from '../run/timeline.ts';

export type Both<T> = readonly [before: T, after: T];

export interface Measure {
  higherIsFaster: boolean;
  /** Null where the sample has none. */
  valueOf(sample: Sample): number | null;
  /** Over all of these samples, of which one at least has a value. */
  figureOf(samples: readonly Sample[]): number;
  /** The pairs that are worth testing, if not all. */
  select?(pairs: readonly Both<Sample>[]): Both<Sample>[];
  /** Of one pair or more. */
  widen?(verdict: PairedVerdict, pairs: readonly Both<Sample>[], alpha: number): PairedVerdict;
}

export const byValue = (valueOf: Measure['valueOf'], better: 'higher is better' | 'lower is better'): Measure => ({
  higherIsFaster: better === 'higher is better',
  valueOf,
  figureOf: (samples) => median(samples.flatMap((sample) => valueOf(sample) ?? [])),
});

/** With operations ending in no more than this share of the timeline's steps, clients are keeping in step. */
const IN_STEP_SHARE = 0.75;

/** The share by which counting whole operations may have moved a rate: one of them, or one burst of them. */
export function roundingOf({ ops, unfinished, timeline }: Sample): number {
  if (ops === 0) return 0;
  const bursts = burstsIn(timeline);
  return Math.min(unfinished, bursts <= IN_STEP_SHARE * timeline.ops.length ? ops / bursts : 1) / ops;
}

const byRate: Measure = {
  ...byValue(khzOf, 'higher is better'),
  // Once windows were lengthened to count more finely, the coarse ones before them would only add their rounding.
  select(pairs) {
    const secondsOf = ([before, after]: Both<Sample>): number => Math.min(before.seconds, after.seconds);
    const longest = Math.max(...pairs.map(secondsOf));
    return pairs.filter((pair) => secondsOf(pair) > longest / 2 || !pair.some(roundingOf));
  },
  widen(verdict, pairs) {
    const slack = mean(pairs.map(([before, after]) => (1 + roundingOf(before)) * (1 + roundingOf(after))));
    return widened(verdict, verdict.low / slack, verdict.high * slack);
  },
};

/** An operation that was cut off would have taken at least as long as it had, so it can only raise a percentile. */
function latencyAt(share: number, finished: StoredHistogram, samples: readonly Sample[]): StoredHistogram {
  if (!samples.some(({ cutOff }) => cutOff?.count)) return finished;
  const all = withCutOff(finished, samples);
  return quantileMs(all, share)! > (quantileMs(finished, share) ?? 0) ? all : finished;
}

function byPercentile(share: number): Measure {
  const together = (samples: readonly Sample[]): StoredHistogram =>
    latencyAt(share, mergeHistograms(samples.map(({ latency }) => latency)), samples);
  return {
    higherIsFaster: false,
    valueOf: (sample) => quantileMs(latencyAt(share, sample.latency, [sample]), share),
    figureOf: (samples) => quantileMs(together(samples), share)!,
    // Most windows of 35 operations miss a tail of 1 in 70, so their p99s say that there is none. The ratio is
    // therefore that of all the operations together, and a verdict needs both them and the pairs.
    widen(verdict, pairs, alpha) {
      const [before, after] = [together(pairs.map(([first]) => first)), together(pairs.map(([, second]) => second))];
      // Either end of either interval can be wrong.
      const [from, to] = [quantileInterval(before, share, alpha / 4), quantileInterval(after, share, alpha / 4)];
      const ratio = quantileMs(after, share)! / quantileMs(before, share)!;
      return { ...widened(verdict, to.lowMs / from.highMs, to.highMs / from.lowMs, false), ratio };
    },
  };
}

export const METRICS = ['khz', ...(Object.keys(PERCENTILES) as Percentile[])] as const;
export type Metric = (typeof METRICS)[number];

export const measureOf = (metric: Metric): Measure => (metric === 'khz' ? byRate : byPercentile(PERCENTILES[metric]));

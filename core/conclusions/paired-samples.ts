// The sequential test on windows. A short window errs the same way every time, which no number of pairs can show,
// so each interval is widened by what the windows could not see.
import { mean } from '../base/collections.ts';
import { pairedVerdict, widened, type PairedVerdict } from '../base/paired.ts';
import { quantileInterval, mergeHistograms, quantileMs } from '../run/histogram.ts';
import { khzOf, type Sample, type StoredHistogram } from '../run/sample.ts';
import { burstsIn } from '../run/timeline.ts';

export type Both<T> = readonly [before: T, after: T];

/** With operations ending in no more than this share of the timeline's steps, clients are keeping in step. */
const IN_STEP_SHARE = 0.75;

/** The share by which counting whole operations may have moved a rate: one of them, or one burst of them. */
export function roundingOf({ ops, unfinished, timeline }: Sample): number {
  if (ops === 0) return 0;
  const bursts = burstsIn(timeline);
  return Math.min(unfinished, bursts <= IN_STEP_SHARE * timeline.ops.length ? ops / bursts : 1) / ops;
}

/** Once windows were lengthened to count more finely, the coarse ones before them would only add their rounding. */
export function finestOf(pairs: readonly Both<Sample>[]): Both<Sample>[] {
  const secondsOf = ([before, after]: Both<Sample>): number => Math.min(before.seconds, after.seconds);
  const longest = Math.max(...pairs.map(secondsOf));
  return pairs.filter((pair) => secondsOf(pair) > longest / 2 || !pair.some(roundingOf));
}

export function pairedRates(pairs: readonly Both<Sample>[], alpha: number): PairedVerdict {
  const verdict = pairedVerdict(
    pairs.map(([before]) => khzOf(before)),
    pairs.map(([, after]) => khzOf(after)),
    alpha,
  );
  if (pairs.length === 0) return verdict;
  const slack = mean(pairs.map(([before, after]) => (1 + roundingOf(before)) * (1 + roundingOf(after))));
  return widened(verdict, verdict.low / slack, verdict.high * slack);
}

/**
 * Most windows of 35 operations miss a tail of 1 in 70, so their p99s say that there is none. The ratio is therefore
 * that of all the operations together, and a verdict needs both them and the pairs. No histogram may be empty.
 */
export function pairedPercentiles(
  pairs: readonly Both<StoredHistogram>[],
  share: number,
  alpha: number,
  higherIsFaster = false,
): PairedVerdict {
  const sides = [pairs.map(([before]) => before), pairs.map(([, after]) => after)] as const;
  const each = (side: 0 | 1): number[] => sides[side].map((histogram) => quantileMs(histogram, share)!);
  const verdict = pairedVerdict(each(0), each(1), alpha, higherIsFaster);
  if (pairs.length === 0) return verdict;
  const [before, after] = [mergeHistograms(sides[0]), mergeHistograms(sides[1])];
  const [from, to] = [quantileInterval(before, share, alpha), quantileInterval(after, share, alpha)];
  const ratio = quantileMs(after, share)! / quantileMs(before, share)!;
  return { ...widened(verdict, to.lowMs / from.highMs, to.highMs / from.lowMs, higherIsFaster), ratio };
}

// What a contrast with no winner comes to. It is an estimate and no verdict, so nothing stops or fails on it.
import { mean, sum, unique } from '../base/collections.ts';
import { noiseOf, type Noise, type PairSummary } from '../base/paired.ts';
import { advantageOf, advantagesOf, eitherWay, leanOf, type Advantage } from './advantages.ts';
import { gapOf, type ComparedLevel, type Contrast } from './contrasts.ts';
import { summaryAt } from './curve-changes.ts';

/** Stands in for the noise of a busy machine, and counts for two pairs. With one pair, a gap is likely from 2.1×. */
const ASSUMED_NOISE = { deviation: 0.25, degrees: 2 };
/** One level among many is likelier to be lucky than a whole curve is. */
const LIKELY_STANDARD_ERRORS = { curve: 3, level: 3.5 };
/** The least gap that is called likely, and the least that is named with no evidence but its size. */
const LEAST_GAP = { likely: 1.1, possible: 1.25 };
/** With fewer, a side may not have met the tail that sets its p99. */
const OPS_FOR_P99 = 300;

function isLikely(
  { centre, pairs }: Omit<PairSummary, 'squares'>,
  { squares, degrees }: Noise,
  errors: number,
): boolean {
  const variance = (squares + ASSUMED_NOISE.degrees * ASSUMED_NOISE.deviation ** 2) / (degrees + ASSUMED_NOISE.degrees);
  return Math.abs(centre) >= errors * Math.sqrt(variance / pairs);
}

/** How many times better the series did than the baseline, as a geometric mean over the levels. */
export function meanGainOf({ levels, metric }: Contrast): number {
  const logs = levels.map((level) => Math.log(gapOf(level)) * (leanOf(level, metric) === 'faster' ? 1 : -1));
  return Math.exp(mean(logs)) || 1;
}

/** Empty where the contrast has a winner, or the two are about the same. */
export function estimatesOf(contrast: Contrast): Advantage[] {
  if (advantagesOf(contrast).length > 0) return [];
  const { levels, metric, testing } = contrast;
  const leaning = (side: Advantage['side'], some: ComparedLevel[]): ComparedLevel[] =>
    some.filter((level) => leanOf(level, metric) === side && level.change.verdict !== 'same');
  const sideOf = (centre: number): Advantage['side'] => (centre > 0 === (metric === 'khz') ? 'faster' : 'slower');
  const hasSeenTail = (some: ComparedLevel[]): boolean =>
    metric === 'khz' ||
    (['before', 'after'] as const).every((each) => sum(some.map((level) => level[each].latency.count)) >= OPS_FOR_P99);
  const summaries = levels.map((level) => summaryAt(level, metric, testing));
  const noise = noiseOf(summaries);
  const gain = meanGainOf(contrast);
  const side = gain > 1 ? 'faster' : 'slower';

  const pairs = sum(summaries.map((each) => each.pairs));
  const centre = sum(summaries.map((each) => each.pairs * each.centre)) / pairs;
  const between = sum(summaries.map((each) => each.pairs * (each.centre - centre) ** 2));
  const isOneSided = leaning(side, levels).length === levels.length && sideOf(centre) === side;
  const overLevels = { squares: noise.squares + between, degrees: pairs - 1 };
  if (
    eitherWay(gain) >= LEAST_GAP.likely &&
    isOneSided &&
    hasSeenTail(levels) &&
    isLikely({ centre, pairs }, overLevels, LIKELY_STANDARD_ERRORS.curve)
  )
    return [advantageOf(contrast, 'likely', side, levels)];

  const apart = levels.filter(
    (level, index) =>
      gapOf(level) >= LEAST_GAP.likely &&
      level.change.verdict !== 'same' &&
      sideOf(summaries[index]!.centre) === leanOf(level, metric) &&
      hasSeenTail([level]) &&
      isLikely(summaries[index]!, noise, LIKELY_STANDARD_ERRORS.level),
  );
  if (apart.length > 0)
    return unique(apart.map((level) => leanOf(level, metric))).map((each) =>
      advantageOf(contrast, 'likely', each, leaning(each, apart)),
    );
  const ahead = leaning(side, levels);
  return eitherWay(gain) >= LEAST_GAP.possible && ahead.length > 0
    ? [advantageOf(contrast, 'possible', side, ahead)]
    : [];
}

// Who leads in a contrast, and which contrast is the most worth saying.
import { maxBy, unique } from '../base/collections.ts';
import type { Point } from '../run/points.ts';
import { figureAt, type Metric, type Verdict } from './changes.ts';
import { gapOf, isWon, type Contrast, type ComparedLevel } from './contrasts.ts';

/** The levels that one side won. */
export interface Advantage {
  contrast: Contrast;
  winner: string;
  loser: string;
  levels: ComparedLevel[];
  widest: ComparedLevel;
}

/** In the order of their client counts. */
export function advantagesOf(contrast: Contrast): Advantage[] {
  return unique(contrast.levels.filter(isWon).map(({ change }) => change.verdict)).map((verdict) => {
    const levels = contrast.levels.filter(({ change }) => change.verdict === verdict);
    const [loser, winner] = verdict === 'faster' ? contrast.names : contrast.names.toReversed();
    return { contrast, winner: winner!, loser: loser!, levels, widest: maxBy(levels, gapOf)! };
  });
}

export const valueAt = (point: Point, metric: Metric): number => figureAt(point, metric) ?? Infinity;

/** How many times better the second figure is than the first, untested. */
export const gainOf = (before: Point, after: Point, metric: Metric): number =>
  (valueAt(after, metric) / valueAt(before, metric)) ** (metric === 'khz' ? 1 : -1);
export const eitherWay = (gain: number): number => Math.max(gain, 1 / gain);

/** Each side at its best. */
export const bestsOf = ({ levels, metric }: Contrast): [Point, Point] =>
  (['before', 'after'] as const).map((side) =>
    maxBy(
      levels.map((level) => level[side]),
      (point) => valueAt(point, metric) * (metric === 'khz' ? 1 : -1),
    )!,
  ) as [Point, Point];

export const having = ({ levels }: Contrast, ...verdicts: Verdict[]): ComparedLevel[] =>
  levels.filter(({ change }) => verdicts.includes(change.verdict));

/** Whether a third series beat the same baseline, and did better than both of these wherever either won. */
const isOutdone = ({ baseline, levels, metric }: Contrast, all: readonly Contrast[]): boolean =>
  all.some(
    (other) =>
      other.isAsked &&
      other.baseline === baseline &&
      having(other, 'faster').length > 0 &&
      levels.filter(isWon).every(({ clients, before, after }) => {
        const third = other.levels.find((level) => level.clients === clients)?.after;
        return third && [before, after].every((point) => gainOf(point, third, metric) > 1);
      }),
  );

/** Safety and distance are varied to learn their price, so there the widest gap is the answer, whoever it favours. */
const isPriced = ({ baseline, series }: Contrast): boolean =>
  baseline.target === series.target &&
  (baseline.latencyMs !== series.latencyMs || baseline.facts?.durability !== series.facts?.durability);

const widestGapOf = ({ levels, metric }: Contrast): number =>
  Math.min(
    Number.MAX_VALUE,
    Math.max(...levels.map(({ before, after }) => eitherWay(gainOf(before, after, metric)) || 1)),
  );

/**
 * After a price, a change of winner is the most worth saying, then a gain on the baseline, then a loss, each by its size.
 * With no verdict, it is the series that looks best.
 */
export function byInterest(contrasts: readonly Contrast[]): Contrast[] {
  const scoresOf = (contrast: Contrast): number[] => [
    Number(contrast.isAsked),
    isPriced(contrast) ? widestGapOf(contrast) : 0,
    Math.min(advantagesOf(contrast).length, isOutdone(contrast, contrasts) ? 1 : 2),
    Number(having(contrast, 'faster').length > 0),
    Math.max(0, ...contrast.levels.filter(isWon).map((level) => Math.min(Number.MAX_VALUE, gapOf(level)))),
    having(contrast, 'same').length,
    gainOf(...bestsOf(contrast), contrast.metric),
  ];
  return contrasts
    .map((contrast) => ({ contrast, scores: scoresOf(contrast) }))
    .sort((a, b) => b.scores.map((score, index) => score - a.scores[index]!).find(Boolean) ?? 0)
    .map(({ contrast }) => contrast);
}

// Who is ahead in a contrast, and by how much.
import { maxBy, unique } from '../base/collections.ts';
import type { Point } from '../run/points.ts';
import { figureAt, type Metric, type Verdict } from './changes.ts';
import { gapOf, isWon, type Contrast, type ComparedLevel } from './contrasts.ts';

/** The levels at which one side is ahead. */
export interface Advantage {
  contrast: Contrast;
  /** `won` has a verdict at each of its levels, and `overall` one on them all together. The other two have none. */
  certainty: 'won' | 'overall' | 'likely' | 'possible';
  /** Of the series, against the baseline. */
  side: 'faster' | 'slower';
  winner: string;
  loser: string;
  levels: ComparedLevel[];
  widest: ComparedLevel;
}

/** The side that a level's estimate favours. */
export function leanOf({ change: { percent } }: ComparedLevel, metric: Metric): Advantage['side'] {
  return (percent ?? Infinity) > 0 === (metric === 'khz') ? 'faster' : 'slower';
}

export function advantageOf(
  contrast: Contrast,
  certainty: Advantage['certainty'],
  side: Advantage['side'],
  levels: ComparedLevel[],
): Advantage {
  const [loser, winner] = side === 'faster' ? contrast.names : contrast.names.toReversed();
  const widest = maxBy(levels.some(isWon) ? levels.filter(isWon) : levels, gapOf)!;
  return { contrast, certainty, side, winner: winner!, loser: loser!, levels, widest };
}

/** Those that were tested, in the order of their client counts. */
export function advantagesOf(contrast: Contrast): Advantage[] {
  const { levels, overall, metric } = contrast;
  const agrees = (level: ComparedLevel): boolean =>
    level.change.verdict !== 'same' && leanOf(level, metric) === overall;
  if (!levels.every(isWon) && levels.every(agrees))
    return [advantageOf(contrast, 'overall', leanOf(levels[0]!, metric), levels)];
  return unique(levels.filter(isWon).map(({ change }) => change.verdict as Advantage['side'])).map((side) =>
    advantageOf(contrast, 'won', side, having(contrast, side)),
  );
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

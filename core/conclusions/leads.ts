// Who leads in a contest, and which contest is the most worth saying.
import { maxBy, unique } from '../base/collections.ts';
import type { Point } from '../run/points.ts';
import { figureAt, type Metric, type Verdict } from './changes.ts';
import { gapOf, isWon, type Contest, type Duel } from './contests.ts';

/** The duels that one side won. */
export interface Lead {
  contest: Contest;
  winner: string;
  loser: string;
  duels: Duel[];
  widest: Duel;
}

/** In the order of their client counts. */
export function leadsOf(contest: Contest): Lead[] {
  return unique(contest.duels.filter(isWon).map(({ change }) => change.verdict)).map((verdict) => {
    const duels = contest.duels.filter(({ change }) => change.verdict === verdict);
    const [loser, winner] = verdict === 'faster' ? contest.names : contest.names.toReversed();
    return { contest, winner: winner!, loser: loser!, duels, widest: maxBy(duels, gapOf)! };
  });
}

export const valueAt = (point: Point, metric: Metric): number => figureAt(point, metric) ?? Infinity;

/** How many times better the second figure is than the first, untested. */
export const gainOf = (before: Point, after: Point, metric: Metric): number =>
  (valueAt(after, metric) / valueAt(before, metric)) ** (metric === 'khz' ? 1 : -1);
export const eitherWay = (gain: number): number => Math.max(gain, 1 / gain);

/** Each side at its best. */
export const bestsOf = ({ duels, metric }: Contest): [Point, Point] =>
  (['before', 'after'] as const).map((side) =>
    maxBy(
      duels.map((duel) => duel[side]),
      (point) => valueAt(point, metric) * (metric === 'khz' ? 1 : -1),
    )!,
  ) as [Point, Point];

export const having = ({ duels }: Contest, ...verdicts: Verdict[]): Duel[] =>
  duels.filter(({ change }) => verdicts.includes(change.verdict));

/** Whether a third series beat the same baseline, and did better than both of these wherever either won. */
const isOutdone = ({ baseline, duels, metric }: Contest, all: readonly Contest[]): boolean =>
  all.some(
    (other) =>
      other.isAsked &&
      other.baseline === baseline &&
      having(other, 'faster').length > 0 &&
      duels.filter(isWon).every(({ clients, before, after }) => {
        const third = other.duels.find((duel) => duel.clients === clients)?.after;
        return third && [before, after].every((point) => gainOf(point, third, metric) > 1);
      }),
  );

/** Safety and distance are varied to learn their price, so there the widest gap is the answer, whoever it favours. */
const isPriced = ({ baseline, series }: Contest): boolean =>
  baseline.target === series.target &&
  (baseline.latencyMs !== series.latencyMs || baseline.facts?.durability !== series.facts?.durability);

const widestGapOf = ({ duels, metric }: Contest): number =>
  Math.min(
    Number.MAX_VALUE,
    Math.max(...duels.map(({ before, after }) => eitherWay(gainOf(before, after, metric)) || 1)),
  );

/**
 * After a price, a change of winner is the most worth saying, then a gain on the baseline, then a loss, each by its size.
 * With no verdict, it is the series that looks best.
 */
export function byInterest(contests: readonly Contest[]): Contest[] {
  const scoresOf = (contest: Contest): number[] => [
    Number(contest.isAsked),
    isPriced(contest) ? widestGapOf(contest) : 0,
    Math.min(leadsOf(contest).length, isOutdone(contest, contests) ? 1 : 2),
    Number(having(contest, 'faster').length > 0),
    Math.max(0, ...contest.duels.filter(isWon).map((duel) => Math.min(Number.MAX_VALUE, gapOf(duel)))),
    having(contest, 'same').length,
    gainOf(...bestsOf(contest), contest.metric),
  ];
  return contests
    .map((contest) => ({ contest, scores: scoresOf(contest) }))
    .sort((a, b) => b.scores.map((score, index) => score - a.scores[index]!).find(Boolean) ?? 0)
    .map(({ contest }) => contest);
}

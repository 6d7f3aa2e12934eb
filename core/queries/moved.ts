// Which queries of a comparison got faster or slower, and whose plan changed.
import { diffArrays } from 'diff';
import { groupsOf, maxBy } from '../base/collections.ts';
import { formatShort } from '../base/format.ts';
import { ALPHA, leastP } from '../base/statistics.ts';
import { byValue, compareSamples } from '../conclusions/changes.ts';
import { pairKey, type Comparison, type Row } from '../conclusions/compare.ts';
import { costsAt, counterparts, meanMsIn, type QueryCost } from './queries.ts';

/** Of the 5 %, for all the queries together. */
const BUDGET = ALPHA / 4;
export const MOST_TESTED = 20;
/** A smaller change may come from the other queries of the mix. */
const LEAST_RATIO = 1.5;
/** So a 3× move is put down to another of over 9×. */
const BYSTANDER_POWER = 2;
const PLAIN_RATIO = 3;
const LEAST_SHARE = 0.01;

export interface Move {
  row: Row;
  before: QueryCost;
  after: QueryCost;
  /** Of its mean time. */
  ratio: number;
  isClear: boolean;
  /** It moved far, and the repeats allow too few tests to reach it. */
  isUntested: boolean;
  /** A diff, where the two sides are one kind of database. */
  planChange: string[] | undefined;
}

/** Estimates and values differ without the plan doing so. */
const stepsOf = ({ statement: { plan = [] } }: QueryCost): string[] =>
  plan
    .filter((line) => !/^\s*(Filter|Join Filter|[\w ]+ (Cond|Key)|Workers Planned|Disabled|Cache Mode):/.test(line))
    .map((line) => line.replace(/ {2}\(cost.*/, ''));

function planChangeOf(before: QueryCost, after: QueryCost): string[] | undefined {
  const [old, now] = [stepsOf(before), stepsOf(after)];
  if (before.point.series.database !== after.point.series.database || old.length === 0 || now.length === 0)
    return undefined;
  const parts = diffArrays(old, now);
  const lines = parts.flatMap(({ added, removed, value }) =>
    value.map((line) => (added ? '+' : removed ? '-' : ' ') + line),
  );
  return parts.some(({ added, removed }) => added || removed) ? lines : undefined;
}

const effectOf = ({ before, after, ratio }: Move): number =>
  ratio > 1 ? after.share * (1 - 1 / ratio) : before.share * (1 - ratio);

/** A query that takes the cores and the caches slows the others too, though far less than itself. */
const waitedBehind = (move: Move, cause: Move): boolean =>
  move.row === cause.row &&
  move.row.clients > 1 &&
  !move.planChange &&
  cause.isClear &&
  Math.log(cause.ratio) / Math.log(move.ratio) > BYSTANDER_POWER;

/** Largest effect first. Each pair of series is tested where it has the most repeats, and only its costliest queries are. */
export function movesIn({ sides, rows, test, isSearch }: Comparison): Move[] {
  const repeatsOf = ({ before, after }: Row): number =>
    Math.min(before?.samples.length ?? 0, after?.samples.length ?? 0);
  const chosen = groupsOf(rows.filter(repeatsOf), ({ pair }) => pairKey(pair)).flatMap(
    (curve) => maxBy(curve, repeatsOf) ?? [],
  );
  const candidates = chosen.flatMap((row) => {
    const [first, other] = [sides[0], sides[row.pair.side]];
    if (!first || !other || !row.before || !row.after) return [];
    const pairs = counterparts(costsAt(other.run, row.after), costsAt(first.run, row.before));
    // With one query, the point has said it all.
    const isAlone = pairs.size === 1;
    return [...pairs].flatMap(([after, before]) =>
      before.meanMs && after.meanMs ? { row, before, after, isAlone, ratio: after.meanMs / before.meanMs } : [],
    );
  });
  const shareOf = ({ before, after }: Pick<Move, 'before' | 'after'>): number => Math.max(before.share, after.share);
  const repeats = Math.min(...chosen.map(repeatsOf));
  const affordable =
    test === 'ranks' && chosen.length > 0 ? Math.floor(BUDGET / leastP(repeats, repeats)) : MOST_TESTED;
  const tested = candidates.sort((a, b) => shareOf(b) - shareOf(a)).slice(0, Math.min(MOST_TESTED, affordable));
  const moves = candidates
    .flatMap(({ isAlone, ...each }, at): Move | [] => {
      const { before, after, ratio } = each;
      const ofBefore = new Set(before.point.samples);
      const byMean = byValue((sample) => meanMsIn(sample, ofBefore.has(sample) ? before : after), 'lower is better');
      const isLarge = Math.max(ratio, 1 / ratio) >= LEAST_RATIO && shareOf(each) >= LEAST_SHARE;
      const method = { alpha: BUDGET / tested.length, test, isSearch };
      const verdict =
        isLarge &&
        at < tested.length &&
        compareSamples(before.point.samples, after.point.samples, byMean, method).verdict;
      const move = {
        ...each,
        isClear: verdict === (ratio > 1 ? 'slower' : 'faster'),
        isUntested: isLarge && at >= tested.length && at < MOST_TESTED && Math.max(ratio, 1 / ratio) >= PLAIN_RATIO,
        planChange: planChangeOf(before, after),
      };
      return ((move.isClear || move.isUntested) && !isAlone) || move.planChange ? move : [];
    })
    .sort((a, b) => +b.isClear - +a.isClear || effectOf(b) - effectOf(a));
  return moves.filter((move) => !moves.some((cause) => waitedBehind(move, cause)));
}

export function speedText({ ratio, isClear, isUntested }: Move): string {
  const change = `${formatShort(Math.max(ratio, 1 / ratio))}× ${ratio > 1 ? 'slower' : 'faster'}`;
  return isClear ? change : isUntested ? `${change}, on too few repeats` : 'no clear change';
}

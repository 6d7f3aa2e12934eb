// Two calls of one shape may be different queries: a JSON key, a unit or a column's number is a value to the log, and
// decides the plan. And a NULL parent makes a root of what is otherwise a reply, and a DELETE may find its row
// or not. Each such variant becomes a kind of its own.
import { groupsOf, sum } from '../../core/base/collections.ts';
import type { Transaction } from '../traffic/kinds.ts';
import type { Occurrence } from '../traffic/occurrences.ts';
import { refersToOwnTable } from './keys.ts';
import type { Kind } from './kinds.ts';
import { rowsDeletedBy } from './misses.ts';
import { textOf } from './shapes.ts';
import { MOST_STUDIED } from './statements.ts';

/** The rest are one variant, with their commonest values. */
const MOST_VARIANTS = 12;

type Variant = [Transaction, Occurrence[]];

export function partOf(transaction: Transaction, part: Occurrence[], all: readonly Occurrence[]): Transaction {
  const share = part.length / all.length;
  const msIn = (occurrences: readonly Occurrence[], shape: unknown): number =>
    sum(
      occurrences.flatMap(({ sent }) =>
        sent.flatMap((calls, place) => (transaction.shapes[place] === shape ? calls.map(({ ms = 0 }) => ms) : [])),
      ),
    );
  const costs = [...transaction.costs].map(([shape, { statements, ms }]) => {
    const timeShare = msIn(all, shape) > 0 ? msIn(part, shape) / msIn(all, shape) : share;
    return [shape, { statements: Math.round(share * statements), ms: timeShare * ms }] as const;
  });
  return {
    ...transaction,
    count: Math.max(1, Math.round(share * transaction.count)),
    statements: Math.round(share * transaction.statements),
    costs: new Map(costs),
  };
}

/** Undefined if it has only one. */
export function variantsOf(kind: Kind): Variant[] | undefined {
  const { transaction, occurrences, isReplayed, queries } = kind;
  const deleted = queries.map((query) => rowsDeletedBy(query, kind)).filter((rows) => !!rows);
  const deciding = queries.flatMap(({ mentions }) => mentions.filter(({ role }) => role === 'structure'));
  const parents = queries.flatMap(({ verb, mentions }) => (verb === 'insert' ? mentions.filter(refersToOwnTable) : []));
  if (deciding.length + parents.length + deleted.length === 0) return undefined;
  const known = isReplayed ? occurrences : occurrences.slice(0, MOST_STUDIED);
  const groups = groupsOf([...known.keys()], (at) =>
    JSON.stringify(deciding.map(({ sent, logged }) => sent?.[at]?.[0] ?? logged[at])),
  ).sort((a, b) => b.length - a.length);
  const isRoot = (at: number): boolean =>
    parents.every(({ sent }) => sent?.[at]?.flat().every((raw) => textOf(raw) === null));
  const parts = [...groups.slice(0, MOST_VARIANTS - 1), groups.slice(MOST_VARIANTS - 1).flat()]
    .flatMap((places) => groupsOf(places, isRoot))
    .flatMap((places) => groupsOf(places, (at) => deleted.some((rows) => rows[at])))
    .map((places) => places.flatMap((at) => known[at] ?? []));
  return parts.length < 2 ? undefined : parts.map((part) => [partOf(transaction, part, known), part]);
}

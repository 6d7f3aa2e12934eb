// A DELETE may name keys that no row has, as when a cache is told to forget them, and a read may make sure that a key is
// free. The script names as many that are not there. The logged ones would not do, since the data may have them by now.
import { maxBy, mean, sum, unique } from '../../core/base/collections.ts';
import { forEachDialect } from '../../core/databases/index.ts';
import { as, conjunctsOf } from '../../engine/sql/nodes.ts';
import { conditionsOf, isCount, keyNamedBy, startsList } from './conditions.ts';
import { wordOf } from './draws.ts';
import { recordedRowsOf, stepOf, type Kind } from './kinds.ts';
import { onBoth } from './literals.ts';
import { newKey } from './made-up.ts';
import type { Scratch } from './scratch.ts';
import type { Settlement } from './settle.ts';
import type { Mention, Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { canBeNew, varietyOf, type Variables } from './variables.ts';

export const FEWEST_IN_VAIN = 5;

interface Misses {
  mention: Mention;
  /** In each occurrence. */
  counts: number[];
  /** It names no row that is there. */
  isAll: boolean;
}

/** In each occurrence, where a recording tells and the DELETE names its rows. */
export function rowsDeletedBy(query: Query, kind: Kind): number[] | undefined {
  const { place = -1, loop } = stepOf(kind, query) ?? {};
  if (query.verb !== 'delete' || !kind.isReplayed || loop || !keyNamedBy(query)) return undefined;
  const rows = kind.occurrences.map(({ sent }) => sent[place]?.[0]?.rows ?? NaN);
  return rows.includes(NaN) ? undefined : rows;
}

/** Where a DELETE lists its keys: that list, and as many of each occurrence's as found a row. */
export function keysFoundBy(query: Query, kind: Kind): { list: Mention; found: string[][] | undefined } | undefined {
  const [list, ...others] = conditionsOf(query).filter(({ depth }) => depth);
  const isPlain = query.verb === 'delete' && !stepOf(kind, query)?.loop && others.length === 0;
  if (!isPlain || !list?.column || !keyNamedBy(query)?.includes(list.column.name)) return undefined;
  const rows = rowsDeletedBy(query, kind);
  return { list, found: list.sent?.map((passes, at) => unique(passes.flat()).slice(0, rows?.[at])) };
}

/** It asks one table for a row, and by nothing but its key. */
export function asksByKeyAlone(query: Query, kind: Kind): boolean {
  const [use, ...others] = query.tree.uses;
  const tests = conjunctsOf(as('SelectStmt', query.tree.root)?.whereClause);
  const isRead = query.verb === 'select' && kind.isReplayed && !isCount(query);
  return isRead && others.length === 0 && keyNamedBy(query, use)?.length === tests.length;
}

export function looksInVain(query: Query, kind: Kind): boolean {
  const rows = asksByKeyAlone(query, kind) ? recordedRowsOf(kind, query) : [];
  return rows.length >= FEWEST_IN_VAIN && sum(rows) === 0;
}

/** The part of its key that can be given a value which no row has. */
function freePartOf(query: Query): Mention | undefined {
  const use = query.tree.target ?? query.tree.uses[0];
  const key = conditionsOf(query, 'equal', use).filter(({ column }) =>
    keyNamedBy(query, use)?.includes(column?.name ?? ''),
  );
  const lists = key.filter(({ depth }) => depth);
  const mention = lists[0] ?? maxBy(key, varietyOf);
  const { column, constant, through } = mention ?? {};
  const isFree = !!column && !constant && !through && lists.length <= 1 && canBeNew(column) && column.kind !== 'bytes';
  return isFree ? mention : undefined;
}

const absentKey = async (mention: Mention, { catalog }: Kind, scratch: Scratch): Promise<string> =>
  /^(integer|decimal)$/.test(mention.column?.kind ?? '')
    ? 'random(-30000, -1)'
    : newKey(mention, catalog, scratch, () => 0n);

function missesOf(query: Query, kind: Kind, supply: Supply): Misses | undefined {
  const use = query.tree.target ?? query.tree.uses[0];
  const isInVain = !!use && supply.isMoving(use.relation) && !stepOf(kind, query)?.loop && looksInVain(query, kind);
  const rows = isInVain ? kind.occurrences.map(() => 0) : rowsDeletedBy(query, kind);
  const mention = freePartOf(query);
  if (!rows || !mention) return undefined;
  const counts = (mention.sent ?? []).map((passes, at) => Math.max(0, passes.flat().length - (rows[at] ?? 0)));
  if (sum(rows) === 0) return { mention, counts, isAll: true };
  return startsList(query, mention) && mean(counts) >= 1 ? { mention, counts, isAll: false } : undefined;
}

/** Before the other values are settled. */
export async function addMisses(
  query: Query,
  kind: Kind,
  variables: Variables,
  settlement: Settlement,
  { scratch, supply }: { scratch: Scratch; supply: Supply },
): Promise<void> {
  const { mention, counts = [], isAll } = missesOf(query, kind, supply) ?? {};
  // Beside the logged keys, more would only make the list too long.
  if (!mention?.column || !(isAll || variables.of(mention).source)) return;
  // Nothing has a key that its transaction makes, either.
  if (query.verb === 'select' && variables.of(mention).source) return;
  const { depth, column } = mention;
  const expression = await absentKey(mention, kind, scratch);
  const wanted = `absent_${wordOf(column.name)}`;
  const name = depth ? settlement.replay.addLengths(`${wanted}_list`, counts) : settlement.freeName(wanted);
  settlement.lines.push(onBoth(`\\${depth ? 'renew' : 'set'} ${name} ${expression}`));
  if (isAll) variables.split([mention]).sql = onBoth(`:${name}`);
  else settlement.paddings.set(mention, name);
  query.remarks.push("It names keys that no row has, as many as the application's did.");
}

/** Once the other values are settled. A read that missed at times asks for a key that no row has at those times. */
export async function addOccasionalMisses(
  query: Query,
  kind: Kind,
  settlement: Settlement,
  { scratch, supply }: { scratch: Scratch; supply: Supply },
): Promise<void> {
  const mention = asksByKeyAlone(query, kind) && freePartOf(query);
  const rows = recordedRowsOf(kind, query);
  const misses = rows.filter((count) => count === 0).length;
  if (!mention || !mention.use || mention.depth || !supply.isMoving(mention.use.relation)) return;
  if (rows.length !== kind.occurrences.length || misses < FEWEST_IN_VAIN || misses === rows.length) return;
  const { source, mentions } = settlement.variables.of(mention);
  // What its transaction goes on to do with that key decides whether it is there.
  if (source || mentions.length > 1) return;
  const missed = settlement.replay.add(
    'missed',
    rows.map((count) => forEachDialect(() => +(count === 0))),
  );
  const absent = await absentKey(mention, kind, scratch);
  settlement.setApart([mention], query, (usual) => `CASE WHEN :${missed} = 1 THEN ${absent} ELSE ${usual} END`);
}

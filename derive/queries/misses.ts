// A DELETE may name keys that no row has, as when a cache is told to forget them, and a read may make sure that a key is
// free. The script names as many that are not there. The logged ones would not do, since the data may have them by now.
import { maxBy, mean, sum, unique } from '../../core/base/collections.ts';
import { forEachDialect } from '../../core/databases/index.ts';
import { as, conjunctsOf } from '../../engine/sql/nodes.ts';
import { findAll } from '../../engine/sql/walk.ts';
import type { Use } from '../translation/tree.ts';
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

/** The table without whose row, named by its key, a read returns nothing and an UPDATE changes nothing. */
export function neededRowOf(query: Query, kind: Kind): Use | undefined {
  const { verb, tree } = query;
  const use = tree.target ?? tree.uses[0];
  const { targetList } = as('SelectStmt', tree.root) ?? {};
  // An aggregate gives a row whatever it finds.
  const isPlain = verb === 'update' || (verb === 'select' && findAll('FuncCall', targetList).length === 0);
  const isOutermost = use?.scope === Object.values(tree.root)[0];
  return kind.isReplayed && isPlain && isOutermost && keyNamedBy(query, use) ? use : undefined;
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
  const isFree = ({ column, constant, through }: Mention): boolean =>
    !!column && !constant && through !== 'date' && canBeNew(column);
  return lists.length > 1 ? undefined : maxBy((lists.length > 0 ? lists : key).filter(isFree), varietyOf);
}

const absentKey = async (mention: Mention, { catalog }: Kind, scratch: Scratch): Promise<string> =>
  /^(integer|decimal)$/.test(mention.column?.kind ?? '')
    ? 'random(-30000, -1)'
    : newKey(mention, catalog, scratch, () => 0n);

/** In each occurrence, where a read alone has a list of keys and their rows were counted. */
function rowsFoundByList(query: Query, kind: Kind, variables: Variables): number[] | undefined {
  const list = asksByKeyAlone(query, kind) && freePartOf(query);
  const rows = list && list.depth === 1 && variables.of(list).mentions.length === 1 ? recordedRowsOf(kind, query) : [];
  return rows.length === kind.occurrences.length ? rows : undefined;
}

function missesOf(query: Query, kind: Kind, variables: Variables, supply: Supply): Misses | undefined {
  const use = query.tree.target ?? query.tree.uses[0];
  const mayDrift = !!use && supply.isMoving(use.relation) && !stepOf(kind, query)?.loop;
  const read = looksInVain(query, kind) ? kind.occurrences.map(() => 0) : rowsFoundByList(query, kind, variables);
  const rows = (mayDrift && read) || rowsDeletedBy(query, kind);
  const mention = freePartOf(query);
  if (!rows || !mention || mention.through || mention.column?.kind === 'bytes') return undefined;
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
  const { mention, counts = [], isAll } = missesOf(query, kind, variables, supply) ?? {};
  const isRead = query.verb === 'select';
  // Beside a DELETE's logged keys, more would only make the list too long.
  if (!mention?.column || !(isAll || isRead || variables.of(mention).source)) return;
  // Nothing has a key that its transaction makes, either.
  if (isRead && variables.of(mention).source) return;
  const { depth, column } = mention;
  const expression = await absentKey(mention, kind, scratch);
  const wanted = `absent_${wordOf(column.name)}`;
  const name = depth ? settlement.replay.addLengths(`${wanted}_list`, counts) : settlement.freeName(wanted);
  settlement.lines.push(onBoth(`\\${depth ? 'renew' : 'set'} ${name} ${expression}`));
  if (isAll) variables.split([mention]).sql = onBoth(`:${name}`);
  else settlement.paddings.set(mention, name);
  if (isRead && !isAll)
    mention.sent = mention.sent?.map((passes, at) => [
      passes.flat().slice(0, passes.flat().length - (counts[at] ?? 0)),
    ]);
  query.remarks.push("It names keys that no row has, as many as the application's did.");
}

/** Once the other values are settled. A statement that missed at times names a key that no row has at those times. */
export async function addOccasionalMisses(
  query: Query,
  kind: Kind,
  settlement: Settlement,
  { scratch, supply }: { scratch: Scratch; supply: Supply },
): Promise<void> {
  const use = neededRowOf(query, kind);
  const mention = use && supply.isMoving(use.relation) && freePartOf(query);
  const { place = -1, loop } = stepOf(kind, query) ?? {};
  const missed = kind.occurrences.map(({ sent }) => +(sent[place]?.[0]?.rows === 0));
  if (!mention || mention.depth || loop || sum(missed) < FEWEST_IN_VAIN) return;
  const variable = settlement.variables.of(mention);
  // What its transaction goes on to do with that key decides whether it is there.
  if (variable.source || variable.mentions.length > 1) return;
  if (query.verb === 'update' ? !settlement.variables.isReplayed(variable) : looksInVain(query, kind) && variable.sql)
    return;
  const flag = settlement.replay.add(
    'missed',
    missed.map((each) => forEachDialect(() => each)),
  );
  const made = await absentKey(mention, kind, scratch);
  // Bytes are held as their hexadecimal digits.
  const absent = (usual: string): string => (mention.column?.kind === 'bytes' ? `concat(${usual}, '00')` : made);
  settlement.setApart([mention], query, (usual) => `CASE WHEN :${flag} = 1 THEN ${absent(usual)} ELSE ${usual} END`);
}

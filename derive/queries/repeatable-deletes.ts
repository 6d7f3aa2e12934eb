// The changes that keep a DELETE finding its rows, however often it is repeated, and leave those that others need.
import { unique } from '../../core/base/collections.ts';
import { withCondition } from '../../engine/sql/edits.ts';
import { quoteName, type Table } from '../catalog.ts';
import { isTable, Unusable } from '../translation/tree.ts';
import { meanLengthOf } from './added-lists.ts';
import { ROW_TO_DELETE, USUAL_CHILDREN, type AddedRows, type Given } from './added-rows.ts';
import { conditionsOf, deletedWithin, keyNamedBy } from './conditions.ts';
import { isEviction, nameEvictedRow } from './evictions.ts';
import type { Pick } from './feeds.ts';
import { foreignKeysOf, isReferredTo, uniqueKeysOf } from './keys.ts';
import { rowsACall } from './kinds.ts';
import { forgetsCachedKeys, likelyRowsOf, rowsStagedFor, staysEmpty } from './likely-deletes.ts';
import { longAgoFor } from './long-ago.ts';
import { keysFoundBy } from './misses.ts';
import { lookupFor, passGuardsOf } from './named-row.ts';
import { rowNamedBy } from './piles.ts';
import { refills } from './refills.ts';
import type { Scratch } from './scratch.ts';
import type { Mention, Query } from './statements.ts';
import type { Supply } from './supply.ts';
import type { Taking } from './turnover.ts';
import { canBeNew } from './variables.ts';
import type { Workshop } from './workshop.ts';

/** Under this many rows a call, the application's DELETE mostly finds none. */
const FEWEST_DELETED = 0.5;
/** Replayed, one that names its rows would soon have taken all that it ever finds. */
const FEWEST_DELETED_BY_KEY = 0.1;

/** A sweep names no row, and would take those that other scripts refer to. */
async function spareFirstRows(removal: Query, table: Table, scratch: Scratch): Promise<void> {
  const { catalog } = removal.tree;
  const key = table.columns.find(({ name, identity }) => identity && table.primaryKey.join() === name);
  const [[highest] = []] = key
    ? await scratch.ask(`SELECT max(${quoteName(key.name)}) FROM ${table.sql[catalog.dialect]}`)
    : [];
  if (!key || !highest) return;
  const column = `${quoteName(removal.tree.target!.alias)}.${quoteName(key.name)}`;
  removal.sql = withCondition(removal.sql, catalog.dialect, `${column} + 0 > ${highest}`);
  removal.remarks.push('It spares the rows that were there from the start, since other scripts refer to them.');
}

/** Most of such a delete's work is in the rows that go with it. */
function addCascading(table: Table, given: Given, added: AddedRows): void {
  const { catalog, queries } = added.kind;
  for (const child of catalog.tables.filter((each) => !queries.some(({ tree }) => tree.target?.relation === each)))
    for (const { parent, columns, parentColumns, actions } of child.foreignKeys) {
      const key = [...given].find(([{ name }]) => name === parentColumns.join())?.[1];
      const column = child.columns.find(({ name }) => name === columns.join());
      const rows = Math.round(child.rows / Math.max(1, table.rows));
      if (parent === table.id && /delete cascade/i.test(actions) && key && column && rows > 0)
        added.add(child, new Map([[column, key]]), USUAL_CHILDREN, undefined, rows);
    }
}

/** No other script names it. */
export function makeOwner(owner: Mention, added: AddedRows): void {
  const { use, column } = owner;
  if (use && column && foreignKeysOf(use.relation, column).length > 0) added.addParent(owner, ROW_TO_DELETE);
  else if (column && canBeNew(column)) added.variables.apart(owner).source ??= 'new';
}

export async function settleDelete(
  removal: Query,
  table: Table,
  added: AddedRows,
  picks: readonly Pick[],
  { supply, scratch, turnover }: Workshop,
): Promise<{ taking?: Taking; isGrowing?: boolean }> {
  const { kind, variables } = added;
  const { queries, catalog } = kind;
  const evicts = isEviction(removal, supply.namedByKey) && (rowsACall(kind, removal) ?? 1) >= FEWEST_DELETED;
  if (evicts) nameEvictedRow(removal, table);
  const conditions = conditionsOf(removal);
  // A new key that only the parent got, as when children are deleted first, leaves this table with nothing to delete.
  const isInsertedHere = (mention: Mention): boolean => {
    const { source, mentions } = variables.of(mention);
    if (!source || !uniqueKeysOf(table).flat().includes(mention.column!.name)) return false;
    const returner = source === 'new' ? undefined : source.returnedBy.tree.target?.relation;
    return returner === table || mentions.some(({ role, use }) => role === 'written' && use!.relation === table);
  };
  const isPicked = (mention: Mention): boolean =>
    picks.some(({ taker }) => taker === removal) && !!variables.of(mention).source;
  if (picks.some(({ picker }) => picker === removal)) return {};
  if (conditions.some((each) => isInsertedHere(each) || isPicked(each))) return {};
  if (queries.slice(queries.indexOf(removal)).some((query) => refills(query, removal, variables))) return {};
  const clearing = turnover.clearedBy(removal);
  const counted = rowsACall(kind, removal);
  if (counted === undefined && staysEmpty(table, kind, supply)) return {};
  const staged = counted === undefined && !clearing ? rowsStagedFor(removal, table, kind, supply) : undefined;
  const rows = counted ?? (await likelyRowsOf(removal, table, kind, scratch)) ?? staged;
  if (rows === undefined && forgetsCachedKeys(removal, table, supply)) return {};
  if (!clearing && rows !== undefined && rows < (keyNamedBy(removal) ? FEWEST_DELETED_BY_KEY : FEWEST_DELETED))
    return {};
  const [pile, lookup] = [turnover.takenBy(removal), lookupFor(removal, kind)];
  if (!evicts && keyNamedBy(removal) && (rows ?? 1) >= FEWEST_DELETED)
    passGuardsOf(removal, pile ? rowNamedBy(removal) : conditions);
  const given: Given = new Map();
  for (const mention of [...conditions, ...lookup]) {
    const first = given.get(mention.column!) as Mention | undefined;
    if (!first) given.set(mention.column!, mention);
    else if (!mention.constant) variables.join(first, mention);
  }
  for (const bound of conditionsOf(removal, 'high')) {
    const longAgo = clearing?.longAgo ?? longAgoFor(bound.column!, [bound]);
    if (!longAgo) continue;
    given.set(bound.column!, longAgo.row);
    bound.constant = longAgo.bound;
  }
  // Other scripts draw the rows that were there from the start, and refer to them.
  const isShared = (isReferredTo(catalog, table) || supply.isRead(table)) && !keyNamedBy(removal);
  // Under a logged owner, it would take the application's staged rows on top of those that it adds.
  if (clearing ? !clearing.longAgo : isShared || staged !== undefined)
    for (const mention of unique(conditions)) if (!mention.constant) makeOwner(mention, added);
  const isRefilled = queries.some(({ verb, tree }) => verb === 'insert' && tree.target?.relation === table);
  if (!/\bwhere\b/i.test(removal.sql) && !isRefilled && !isReferredTo(catalog, table) && supply.isRead(table))
    throw new Unusable('Repeated, it would keep a table empty that other scripts read');
  if (given.size === 0 && isReferredTo(catalog, table)) await spareFirstRows(removal, table, scratch);
  if (clearing?.longAgo) return {};
  // A log has no counts, so a list of keys is taken to have found them all.
  const { found } = keysFoundBy(removal, kind) ?? {};
  const listed = found && meanLengthOf(found);
  const addedBefore = added.queries.length;
  if (given.size > 0 || isReferredTo(catalog, table))
    added.add(table, given, ROW_TO_DELETE, removal, evicts ? 1 : (rows ?? listed));
  const spared = added.queries.slice(addedBefore);
  addCascading(table, given, added);
  const children = pile?.takers.find(({ query }) => query === removal)?.listed ?? [];
  if (pile && spared.length > 0 && !spared.some((each) => added.late.has(each)))
    return { taking: { pile, write: removal, lookup, listed: children, spared } };
  return { isGrowing: !clearing && given.size > 0 && (supply.keepsItsSize(table) || staged !== undefined) };
}

/** Any other inside a WITH gets a row, unless its transaction found or made one. Returns the tables that grow by it. */
export function settleDeletesWithin(query: Query, added: AddedRows, supply: Supply): Table[] {
  const { kind, variables } = added;
  if ((rowsACall(kind, query) ?? 1) < FEWEST_DELETED && query.verb !== 'update') return [];
  return deletedWithin(query).flatMap((use) => {
    const { relation } = use;
    const conditions = conditionsOf(query, 'equal', use);
    if (!isTable(relation) || conditions.some((mention) => variables.of(mention).source)) return [];
    added.add(relation, new Map(conditions.map((mention) => [mention.column!, mention])), ROW_TO_DELETE, query);
    return supply.keepsItsSize(relation) ? relation : [];
  });
}

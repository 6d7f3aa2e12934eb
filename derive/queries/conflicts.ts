// Which keys of an INSERT must be new, and what it does when one that could not be is there already.
import { withConflictClause } from '../../engine/sql/edits.ts';
import { quoteName, type Relation } from '../catalog.ts';
import { isTable } from '../translation/tree.ts';
import { conditionsOf } from './conditions.ts';
import { isPlainKey, uniqueKeysOf } from './keys.ts';
import { ownRowsACall, rowsACall, type Kind } from './kinds.ts';
import { refills } from './refills.ts';
import type { Mention, Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { isAttributeName, isUpsert, NEARLY_ALL, updatesOnConflict, type Variables } from './variables.ts';

/** Rows a call, under which an INSERT mostly found its row there. */
const FEWEST_INSERTED = 0.5;
const MOST_CALLS_OF_A_ONE_OFF = 2;

/** The application's always did, or its transaction goes on to refer to the row. */
export function isSureToInsert(insert: Query, kind: Kind): boolean {
  const refersToIt = ({ verb, tree: { target } }: Query): boolean =>
    /^(insert|update)$/.test(verb) &&
    !!target &&
    isTable(target.relation) &&
    target.relation.foreignKeys.some(({ parent }) => parent === insert.tree.target?.relation.id);
  const at = kind.queries.indexOf(insert);
  const neverMet = isUpsert(insert) && !updatesOnConflict(insert) && (ownRowsACall(kind, insert) ?? 0) >= NEARLY_ALL;
  return at >= 0 && (neverMet || kind.queries.slice(at + 1).some(refersToIt));
}

export const wasMostlyThere = (insert: Query, kind: Kind): boolean =>
  (ownRowsACall(kind, insert) ?? 1) < FEWEST_INSERTED && !updatesOnConflict(insert);

/** One that gets or creates a row, and mostly found it there, does so again with its logged key. */
export function keepIfMostlyThere(insert: Query, kind: Kind): boolean {
  const wasThere = wasMostlyThere(insert, kind);
  if (wasThere && !isUpsert(insert)) allowConflicts(insert, []);
  return wasThere;
}

/** Not those that a DELETE has just cleared. */
export function keysToRenew(insert: Query, kind: Kind, variables: Variables): string[][] {
  const { target } = insert.tree;
  if (!target || variables.mayConflict.has(insert)) return [];
  const earlier = kind.queries.slice(0, Math.max(0, kind.queries.indexOf(insert)));
  const cleared = earlier
    .filter((query) => refills(insert, query, variables) && rowsACall(kind, query) !== 0)
    .map((query) => conditionsOf(query));
  return uniqueKeysOf(target.relation).filter(
    (key) => !cleared.some((tests) => tests.every(({ column }) => key.includes(column?.name ?? ''))),
  );
}

/** The clause by which an INSERT writes its row again, if these columns are a plain key. */
function rewriting(relation: Relation, names: readonly string[], set: string): string | undefined {
  const name = quoteName(set);
  return isPlainKey(relation, names)
    ? `(${names.map(quoteName).join(', ')}) DO UPDATE SET ${name} = excluded.${name}`
    : undefined;
}

/** As when a setting gets its first value. Repeated, that would fill a small table which every request reads. */
export function rewriteIfOneOff(insert: Query, kind: Kind, supply: Supply): boolean {
  const { target, catalog } = insert.tree;
  const isRare = kind.isReplayed && kind.transaction.count <= MOST_CALLS_OF_A_ONE_OFF && kind.queries.includes(insert);
  if (!target || !isRare || isUpsert(insert) || supply.deletedFrom(target.relation) > 0) return false;
  const isWritten = (name: string): boolean =>
    insert.mentions.some(({ role, column }) => role === 'written' && column?.name === name);
  const [key, ...others] = uniqueKeysOf(target.relation).filter((names) => names.every(isWritten));
  const clause = key?.[0] && others.length === 0 && rewriting(target.relation, key, key[0]);
  if (!clause || !supply.isReadWhole(target.relation)) return false;
  insert.sql = withConflictClause(insert.sql, catalog.dialect, clause);
  insert.remarks.push('It rewrites its row, since the application made it once, and reads the whole table.');
  return true;
}

/** As with one user's subscription to each page: only one part of the key varies, so it soon has no room. */
function upsertFor([key = [], ...others]: readonly Mention[][], { tree }: Query): string | undefined {
  const [open, ...alsoOpen] = key.filter((part) => !part.constant && !isAttributeName(part));
  if (!open?.column || !tree.target || open.depth || others.length + alsoOpen.length > 0) return undefined;
  const names = key.map(({ column }) => column?.name ?? '');
  return names.length > 1 ? rewriting(tree.target.relation, names, open.column.name) : undefined;
}

/** `taken` are the keys at risk, each as the mentions that are written to it. */
export function allowConflicts(insert: Query, taken: readonly Mention[][]): void {
  const upsert = upsertFor(taken, insert);
  insert.sql = withConflictClause(insert.sql, insert.tree.catalog.dialect, upsert ?? 'DO NOTHING');
  insert.remarks.push(
    upsert
      ? 'It rewrites the row if its key is there already, since soon all would be, and it would write nothing.'
      : 'ON CONFLICT DO NOTHING is added, since the keys that it draws may be there already.',
  );
}

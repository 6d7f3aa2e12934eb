// The parts of a key that an INSERT works out by itself.
import { allAs, as, itemsIn, nameIn, type Fields } from '../../engine/sql/nodes.ts';
import { walk } from '../../engine/sql/walk.ts';
import { uniqueKeysOf } from './keys.ts';
import type { Mention, Query } from './statements.ts';

/** In the order of its values. */
function columnsOf({ tree }: Query): string[] {
  const all = tree.target?.relation.columns.map(({ name }) => name) ?? [];
  const listed = allAs('ResTarget', as('InsertStmt', tree.root)?.cols).map(({ name = '' }) => name.toLowerCase());
  return listed.length > 0 ? listed.map((name) => all.find((each) => each.toLowerCase() === name) ?? name) : all;
}

/** Those that get something like max(position) + 1. */
export function countedColumnsOf(insert: Query): string[] {
  const { valuesLists, targetList } = as('SelectStmt', as('InsertStmt', insert.tree.root)?.selectStmt) ?? {};
  const values = targetList ?? itemsIn(valuesLists?.[0]);
  return columnsOf(insert).filter((_, at) => {
    const value = values[at];
    let counts = false;
    if (value)
      walk(value, (kind, fields) => {
        counts ||= kind === 'FuncCall' && /^(max|count)$/i.test(nameIn((fields as Fields<'FuncCall'>).funcname));
      });
    return counts;
  });
}

/** Whether each unique key that `part` is in has a column whose value the INSERT is not given. */
export function isRestWorkedOut(insert: Query, { use, column }: Mention): boolean {
  const isWorkedOut = (name: string): boolean =>
    columnsOf(insert).includes(name) &&
    !insert.mentions.some((each) => each.role === 'written' && each.column?.name === name);
  const keys = use && column ? uniqueKeysOf(use.relation).filter((key) => key.includes(column.name)) : [];
  return keys.every((key) => key.some(isWorkedOut));
}

/** Where it counts a part of a unique key, the values that it is given for the rest. */
export function countedWithin(insert: Query): Mention[] | undefined {
  const counted = insert.verb === 'insert' ? countedColumnsOf(insert) : [];
  const keys = insert.tree.target ? uniqueKeysOf(insert.tree.target.relation) : [];
  const key = keys.find((names) => names.some((name) => counted.includes(name)));
  return (
    key &&
    insert.mentions.filter(
      ({ role, column, depth }) => role === 'written' && !depth && key.includes(column?.name ?? ''),
    )
  );
}

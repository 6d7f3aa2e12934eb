// What the rules ask of the source's indexes.
import type { Column, Index, Relation } from '../catalog.ts';
import { quoteName } from '../catalog.ts';
import { columnsIn } from '../sql-text.ts';
import { isTable } from './tree.ts';

/** With the primary key. */
export function indexesOf(relation: Relation): Index[] {
  if (!isTable(relation)) return [];
  const keys = relation.primaryKey.map((column) => ({ column, sql: quoteName(column), isDescending: false }));
  const primary = { name: `${relation.name}_pkey`, keys, isUnique: true, method: 'btree' };
  return [
    ...(keys.length > 0 ? [primary] : []),
    ...relation.indexes.filter(({ method }) => /^(btree|hash)$/.test(method)),
  ];
}

export const isKeyOn = (key: Index['keys'][number], column: Column): boolean =>
  key.column === undefined ? columnsIn(key.sql, [column], 'postgres').length > 0 : key.column === column.name;

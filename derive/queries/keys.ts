// What the catalog says of a column's place among keys.
import type { Catalog, Column, Index, Relation, Table } from '../catalog.ts';
import { indexesOf } from '../translation/indexes.ts';
import { isTable } from '../translation/tree.ts';
import type { Site } from './sites.ts';

const mentions = (sql: string, { name }: Pick<Column, 'name'>): boolean =>
  sql
    .toLowerCase()
    .split(/[^\p{L}\d_$]+/u)
    .includes(name.toLowerCase());

/** The columns of the primary key and of each unique index. */
export function uniqueKeysOf(relation: Relation): string[][] {
  if (!isTable(relation)) return [];
  const columnsOf = ({ column, sql }: Table['indexes'][number]['keys'][number]): string[] =>
    column ? [column] : relation.columns.filter((each) => mentions(sql, each)).map(({ name }) => name);
  const indexes = relation.indexes.filter(({ isUnique, method }) => isUnique || method === 'exclusion');
  return [relation.primaryKey, ...indexes.map(({ keys }) => keys.flatMap(columnsOf))].filter((key) => key.length > 0);
}

/** A unique index has just these columns, and all the rows. */
export const isPlainKey = (relation: Relation, names: readonly string[]): boolean =>
  indexesOf(relation).some(
    ({ isUnique, where, keys }) =>
      isUnique && !where && keys.length === names.length && keys.every(({ column = '' }) => names.includes(column)),
  );

export const keptKeysOf = (relation: Relation): string[][] => (isTable(relation) && relation.keptKeys) || [];

/** Whether rows with a NULL in the key can collide, as under NULLS NOT DISTINCT or an index on coalesce(). */
export const hasEqualNulls = (relation: Relation, key: readonly string[]): boolean =>
  isTable(relation) &&
  relation.indexes.some(
    (index) =>
      index.isUnique &&
      index.keys.some(
        ({ sql }) =>
          (index.hasEqualNulls || /\b(coalesce|ifnull|case|is)\b/i.test(sql)) &&
          key.some((name) => mentions(sql, { name })),
      ),
  );

export const foreignKeysOf = (relation: Relation, { name }: Column): Table['foreignKeys'] =>
  isTable(relation) ? relation.foreignKeys.filter(({ columns }) => columns.includes(name)) : [];

/** As a reply's parent is written. */
export const refersToOwnTable = ({ role, use, column }: Site): boolean =>
  role === 'written' &&
  !!use &&
  !!column &&
  foreignKeysOf(use.relation, column).some(({ parent }) => parent === use.relation.id);

export const isInUniqueKey = (relation: Relation, { name }: Column): boolean =>
  uniqueKeysOf(relation).flat().includes(name);

export const isUniqueAlone = (relation: Relation, { name }: Column): boolean =>
  uniqueKeysOf(relation).some((key) => key.join() === name);

export const isKey = (relation: Relation, column: Column): boolean =>
  foreignKeysOf(relation, column).length > 0 || isUniqueAlone(relation, column);

export const checksOn = (relation: Relation, { name }: Column): Table['checks'] =>
  isTable(relation) ? relation.checks.filter(({ columns }) => columns.includes(name)) : [];

export const mayBeNull = (relation: Relation, column: Column): boolean =>
  column.isNullable &&
  !checksOn(relation, column).some(
    ({ columns, sql }) => columns.length === 1 && /^\W*\w+\W+is not null\W*$/i.test(sql),
  );

export const isInIndex = (column: Column, { keys, where = '' }: Index): boolean =>
  [where, ...keys.map(({ sql }) => sql)].some((sql) => mentions(sql, column));

export const isIndexed = (relation: Relation, column: Column): boolean =>
  isTable(relation) && relation.indexes.some((index) => isInIndex(column, index));

export const isReferredTo = ({ tables }: Catalog, { id }: Table): boolean =>
  tables.some(({ foreignKeys }) => foreignKeys.some(({ parent }) => parent === id));

export const tableOf = ({ tables }: Catalog, id: string): Table => tables.find((table) => table.id === id)!;

export const tableWith = ({ tables }: Catalog, column: Column): Table | undefined =>
  tables.find(({ columns }) => columns.includes(column));

/** Many applications declare no foreign keys, and name the column after another table. */
function impliedParent({ tables }: Catalog, relation: Relation, { name, kind }: Column): Table | undefined {
  const stem = /^(.+?)y?_?id$/i.exec(name)?.[1]!.replace(/\W/g, '.');
  const isNamed = new RegExp(`(^|_)${stem}(y|ies|e?s)?$`, 'i');
  return tables.find(
    (table) =>
      stem &&
      table !== relation &&
      isNamed.test(table.name) &&
      table.primaryKey.length === 1 &&
      table.columns.some((each) => each.name === table.primaryKey[0] && each.kind === kind),
  );
}

/** The column that this one's values come from, through any foreign keys. Columns that share it hold the same things. */
export function originOf(catalog: Catalog, relation: Relation, column: Column, seen: Column[] = []): Column {
  const [key] = foreignKeysOf(relation, column);
  const parent = key ? tableOf(catalog, key.parent) : impliedParent(catalog, relation, column);
  const name = key ? key.parentColumns[key.columns.indexOf(column.name)] : parent?.primaryKey[0];
  const next = parent?.columns.find((each) => each.name === name);
  return next && !seen.includes(next) ? originOf(catalog, parent!, next, [...seen, column]) : column;
}

import type Sqlite from 'better-sqlite3';
import { groupsOf } from '../../core/base/collections.ts';
import {
  quoteName,
  type Column,
  type ForeignKey,
  type Index,
  type Relation,
  type Table,
  type View,
} from '../catalog.ts';
import { columnsIn } from '../sql-text.ts';
import { indexKeys, tableItems, textAfter } from './sqlite-text.ts';
import { declaredKind, kindsOf, POSTGRES_TYPES } from './sqlite-types.ts';

export interface SchemaRow {
  type: 'table' | 'virtual' | 'view' | 'index' | 'trigger';
  name: string;
  table: string;
  sql: string;
}

interface ColumnRow {
  name: string;
  type: string;
  notnull: number;
  dflt_value: string | null;
  pk: number;
}

interface ReferenceRow {
  id: number;
  table: string;
  from: string;
  to: string | null;
  on_update: string;
  on_delete: string;
}

function pragma<Row>(database: Sqlite.Database, name: string, argument: string, rest = ''): Row[] {
  return database.prepare(`SELECT * FROM pragma_${name}(?) ${rest}`).safeIntegers(false).all(argument) as Row[];
}

/** In the order in which they were made, without what SQLite or a virtual table makes for itself. */
export const schemaRows = (database: Sqlite.Database): SchemaRow[] =>
  database
    .prepare(
      `SELECT coalesce(l.type, s.type) AS type, s.name, tbl_name AS "table", sql FROM sqlite_schema s
      LEFT JOIN pragma_table_list l ON l.name = s.name AND s.type = 'table'
      WHERE sql NOT NULL AND l.type IS NOT 'shadow' AND s.name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY s.rowid`,
    )
    .all() as SchemaRow[];

/** For a full-text index of another table, the name of that. */
export const contentTableOf = ({ type, sql }: SchemaRow): string | undefined =>
  type === 'virtual' ? /\bcontent\s*=\s*['"`[]?([^'"`\],)\s][^'"`\],)]*)/i.exec(sql)?.[1]?.trim() : undefined;

const columnRows = (database: Sqlite.Database, name: string): ColumnRow[] =>
  pragma(database, 'table_xinfo', name, 'WHERE hidden <> 1');

export function relationOf(database: Sqlite.Database, schemaRow: SchemaRow): Relation {
  const { type, name, sql } = schemaRow;
  const rows = columnRows(database, name);
  const kinds =
    type === 'view' || contentTableOf(schemaRow)
      ? rows.map((row) => declaredKind(row.type) ?? 'text')
      : kindsOf(database, name, rows);
  // Columns come before constraints, and in their order.
  const items = type === 'table' ? tableItems(sql) : [];
  const hasRowid = pragma(database, 'index_list', name, "WHERE origin = 'pk'").length === 0;
  const columns = rows.map((row, at): Column => {
    const kind = kinds[at]!;
    const { generated, collation } = items[at] ?? {};
    const isRowid = row.pk > 0 && hasRowid;
    return {
      name: row.name,
      kind,
      base: POSTGRES_TYPES[kind]!.base,
      scale: kind === 'decimal' ? Number(/,\s*(\d+)/.exec(row.type)?.[1] ?? 2) : undefined,
      type: { sqlite: row.type, postgres: POSTGRES_TYPES[kind]!.type },
      isNullable: !row.notnull && row.pk === 0,
      identity: isRowid ? 'default' : undefined,
      default: isRowid || /^null$/i.test(row.dflt_value ?? 'null') ? undefined : row.dflt_value!,
      generated,
      collation: collation === 'BINARY' ? undefined : collation,
    };
  });
  return { id: name, schema: 'public', name, sql: { sqlite: quoteName(name), postgres: quoteName(name) }, columns };
}

function indexesOf(database: Sqlite.Database, table: string, all: readonly SchemaRow[]): Index[] {
  type Key = { name: string | null; desc: number; coll: string };
  const listed = pragma<{ name: string; unique: number }>(database, 'index_list', table, "WHERE origin <> 'pk'");
  return listed.reverse().map(({ name, unique }) => {
    const sql = all.find((each) => each.type === 'index' && each.name === name)?.sql;
    const keys = pragma<Key>(database, 'index_xinfo', name, 'WHERE key').map((key, at) => ({
      column: key.name ?? undefined,
      sql: key.name === null ? indexKeys(sql!)[at]! : quoteName(key.name),
      isDescending: key.desc === 1,
      collation: /^binary$/i.test(key.coll) ? undefined : key.coll.toUpperCase(),
    }));
    return {
      name: sql ? name : `${table}_${keys.map(({ column }) => column).join('_')}_key`,
      keys,
      isUnique: unique === 1,
      where: sql && textAfter(sql, 'where'),
      method: 'btree',
    };
  });
}

/** An R*Tree has a key, and then the two bounds of each dimension, which it holds in order. */
function rtreeRules({ sql }: SchemaRow, { columns }: Relation): Pick<Table, 'columns' | 'primaryKey' | 'checks'> {
  const [key, ...bounds] = columns.slice(0, columns.length - sql.split('+').length + 1).map(({ name }) => name);
  const pairs = bounds.flatMap((low, at) => (at % 2 === 0 ? [[low, bounds[at + 1]!]] : []));
  return {
    columns: columns.map((column, at) => (at <= bounds.length ? { ...column, isNullable: false } : column)),
    primaryKey: [key!],
    checks: pairs.map((pair) => ({ name: pair.join('_'), sql: pair.map(quoteName).join(' <= '), columns: pair })),
  };
}

/** A full-text table is joined by its rowid, so that must be copied too. It comes last, as no INSERT has a place for it. */
function withRowid({ sql }: SchemaRow, { columns }: Relation): Pick<Table, 'columns' | 'primaryKey'> {
  const { base, type } = POSTGRES_TYPES.integer!;
  const rowid: Column = {
    name: /\busing\s+fts5/i.test(sql) ? 'rowid' : 'docid',
    kind: 'integer',
    base,
    type: { sqlite: 'INTEGER', postgres: type },
    isNullable: false,
    identity: 'default',
  };
  return { columns: [...columns, rowid], primaryKey: [rowid.name] };
}

export function tableOf(database: Sqlite.Database, row: SchemaRow, all: readonly SchemaRow[]): Table {
  const relation = relationOf(database, row);
  const checks = row.type === 'table' ? tableItems(row.sql).flatMap((item) => item.checks) : [];
  return {
    ...relation,
    primaryKey: pragma<ColumnRow>(database, 'table_info', row.name, 'WHERE pk ORDER BY pk').map(({ name }) => name),
    isVirtual: row.type === 'virtual',
    foreignKeys: [],
    indexes: indexesOf(database, row.name, all),
    checks: checks.map((sql, at) => ({
      name: `check_${at + 1}`,
      sql,
      columns: columnsIn(sql, relation.columns, 'sqlite'),
    })),
    rows: Number(database.prepare(`SELECT count(*) FROM ${relation.sql.sqlite}`).pluck().get()),
    ...(row.type === 'virtual' && /\busing\s+rtree/i.test(row.sql) && rtreeRules(row, relation)),
    ...(row.type === 'virtual' && /\busing\s+fts/i.test(row.sql) && withRowid(row, relation)),
  };
}

const named = <T extends { name: string }>(items: readonly T[] = [], name: string): T | undefined =>
  items.find((each) => each.name.toLowerCase() === name.toLowerCase());

/** SQLite lets a key name what does not exist. Such a key has fewer `parentColumns` than `columns`. */
export function foreignKeysOf(database: Sqlite.Database, { name, sql }: SchemaRow, tables: Table[]): ForeignKey[] {
  const deferrals = tableItems(sql).flatMap((item) => item.deferrals);
  // They are numbered from the last one declared.
  const rows = pragma<ReferenceRow>(database, 'foreign_key_list', name, 'ORDER BY id DESC, seq');
  return groupsOf(rows, ({ id }) => id).map((key, at) => {
    const [{ table, to, on_delete, on_update }] = key;
    const parent = named(tables, table);
    const columns = key.map(({ from }) => from);
    const actions = [`ON DELETE ${on_delete}`, `ON UPDATE ${on_update}`].filter((each) => !each.endsWith('NO ACTION'));
    return {
      name: `${name}_${columns.join('_')}_fkey`,
      columns,
      parent: parent?.id ?? table,
      parentColumns:
        to === null ? (parent?.primaryKey ?? []) : key.flatMap((each) => named(parent?.columns, each.to!)?.name ?? []),
      actions: [...actions, ...(deferrals[at] ? ['DEFERRABLE INITIALLY DEFERRED'] : [])].join(' '),
    };
  });
}

/** It shares the columns of the table that it indexes, so that a value is the same to both. */
export function searchIndexOf(database: Sqlite.Database, row: SchemaRow, tables: readonly Table[]): View | undefined {
  const content = contentTableOf(row);
  if (!content) return undefined;
  const relation = relationOf(database, row);
  const { columns: shared = [] } = named(tables, content) ?? {};
  const columns = [
    ...relation.columns.map((column) => named(shared, column.name) ?? column),
    ...shared.filter(({ identity, name }) => identity && !named(relation.columns, name)),
  ];
  return {
    ...relation,
    columns,
    query: `SELECT * FROM ${quoteName(content)}`,
    isMaterialized: false,
    isSearchIndex: true,
  };
}

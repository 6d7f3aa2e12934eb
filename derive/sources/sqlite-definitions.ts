// A SQLite source's own schema, as it was written. Whatever may call an application's function can be left out alone.
import { quoteName, type Catalog, type Table } from '../catalog.ts';
import type { Definition } from '../schema/definition.ts';
import { checkPiece, type Piece } from '../schema/losses.ts';
import { textOf, tokensOf } from '../sql-text.ts';
import { contentTableOf, type SchemaRow } from './sqlite-catalog.ts';

export const KINDS = {
  table: 'Table',
  virtual: 'Virtual table',
  view: 'View',
  index: 'Index',
  trigger: 'Trigger',
} as const;

export const holdsRows = (row: SchemaRow): boolean =>
  row.type === 'table' ||
  (row.type === 'virtual' && /\busing\s+(fts[345]|rtree(_i32)?)\b/i.test(row.sql) && !contentTableOf(row));

/** A part of a table's text, and what takes its place if it is lost. */
type Cut = [part: Piece, found: string | RegExp, otherwise: string];

const around = (before: string, sql: string, after: string): RegExp =>
  new RegExp(String.raw`${before}\s*\(\s*${sql.replace(/\W/g, '\\$&')}\s*\)${after}`, 'i');

function cutsOf(table: Table): Cut[] {
  const cuts = table.checks.map((check): Cut => [
    { ...checkPiece(table, check), test: { table, sql: check.sql } },
    check.sql,
    '1',
  ]);
  for (const { name: column, generated, default: given } of table.columns) {
    const name = `${table.id}.${column}`;
    if (generated)
      cuts.push([
        { kind: 'Generated column', name },
        around(String.raw`(generated\s+always\s+)?\bas`, generated, String.raw`(\s*(stored|virtual)\b)?`),
        '',
      ]);
    if (given?.includes('('))
      cuts.push([{ kind: 'Default', name, proof: `SELECT ${given}` }, around('default', given, ''), '']);
  }
  return cuts;
}

/** SQLite takes a trigger that names what does not exist, and then refuses every write that would fire it. */
export function firingOf({ sql, table }: SchemaRow, settable: readonly string[]): string {
  const event = tokensOf(sql, 'sqlite').find(({ text }) => /^(insert|update|delete)$/i.test(text))!.text;
  const name = quoteName(table);
  const sets = settable.map((column) => `${quoteName(column)} = NULL`);
  if (/insert/i.test(event)) return `EXPLAIN INSERT INTO ${name} DEFAULT VALUES`;
  return /update/i.test(event) ? `EXPLAIN UPDATE ${name} SET ${sets.join()}` : `EXPLAIN DELETE FROM ${name}`;
}

export function definitionsOf(row: SchemaRow, catalog: Catalog): Definition[] {
  const { type, name } = row;
  const piece = { kind: KINDS[type], name: row.table === name ? name : `${name} on ${row.table}` };
  // Without comments, one of which could swallow the semicolon that follows.
  const sql = textOf(tokensOf(row.sql, 'sqlite'));
  const table = type === 'table' ? catalog.tables.find(({ id }) => id === name) : undefined;
  const cuts = table ? cutsOf(table) : [];
  const settable = [...catalog.tables, ...catalog.views]
    .find(({ id }) => id.toLowerCase() === row.table.toLowerCase())
    ?.columns.flatMap((column) => (column.generated ? [] : column.name));
  const definition: Definition = {
    ...piece,
    followsData: type !== 'table' && type !== 'virtual',
    parts: cuts.map(([part]) => part),
    proof: settable && type === 'trigger' ? firingOf(row, settable) : undefined,
    sql: (keeps) =>
      cuts.reduce((text, [part, found, otherwise]) => (keeps(part) ? text : text.replace(found, otherwise)), sql),
  };
  const rebuild = `INSERT INTO ${quoteName(name)} (${quoteName(name)}) VALUES ('rebuild')`;
  return contentTableOf(row) ? [definition, { ...piece, followsData: true, sql: rebuild }] : [definition];
}

// A PostgreSQL catalog as a SQLite schema.
import { quoteName, quoteText, type Catalog, type Column, type Table, type View } from '../catalog.ts';
import { nameGiver } from '../sql-text.ts';
import { body, Parts, phrase, unwritable, type Definition, type Fragment, type Schema } from './definition.ts';
import type { Translator } from './expressions.ts';
import { indexDefinition, nameList, referenceTo } from './keys.ts';
import { checkPiece, type Loss, type Piece } from './losses.ts';

/** Within the 53 bits that any client reads exactly. */
const RANDOM_NUMBER = '(abs(random() >> 11))';

/** As PostgreSQL's planner has statistics. The limit leaves out those that make SQLite plan again for each value. */
export const ANALYZE = 'PRAGMA analysis_limit = 10000;\nANALYZE';

const lost = (kind: Piece['kind'], name: string): Loss => ({ kind, name, missingOn: ['sqlite'] });

export const isRowid = (table: Table, { name, kind }: Column): boolean =>
  kind === 'integer' && table.primaryKey.length === 1 && table.primaryKey[0] === name;

function lossesOf(table: Table, column: Column): Loss[] {
  const { kind, identity, collation } = column;
  const name = `${table.sql.postgres}.${column.name}`;
  const isNumberedOtherwise = isRowid(table, column) && !identity && column.default !== undefined;
  return [
    /^(array|interval|other)$/.test(kind) && lost('Column type', `${name} (${column.type.postgres})`),
    kind === 'decimal' && lost('Exact decimal', name),
    identity && !isRowid(table, column) && lost('Numbering', name),
    isNumberedOtherwise && lost('Key function', name),
    collation && !/^"(C|POSIX)"$/.test(collation) && lost('Collation', name),
  ].filter((each) => typeof each === 'object');
}

function columnLine(table: Table, column: Column, parts: Parts, translator: Translator): Fragment {
  const { kind, choices, length, identity, generated } = column;
  const quoted = quoteName(column.name);
  const name = `${table.sql.postgres}.${column.name}`;
  if (isRowid(table, column) && !generated)
    return `${quoted} INTEGER PRIMARY KEY${column.movedTo ? ' AUTOINCREMENT' : ''}`;
  const given = !identity && column.default !== undefined && translator.default(column, table);
  const required = column.isNullable ? '' : 'NOT NULL';
  return phrase(
    `${quoted} ${column.type.sqlite}`,
    column.base === 'citext' && 'COLLATE NOCASE',
    generated
      ? parts.add(
          { kind: 'Generated column', name },
          `${required} GENERATED ALWAYS AS (${translator.generated(column, table)}) STORED`.trim(),
        )
      : !given && required,
    identity
      ? `DEFAULT ${RANDOM_NUMBER}`
      : given && parts.add({ kind: 'Default', name, proof: `SELECT ${given}` }, `${required} DEFAULT ${given}`.trim()),
    // A trigger fills it on PostgreSQL, so the application's inserts leave it out.
    column.base === 'tsvector' && required && !given && !generated && "DEFAULT ''",
    // SQLite has no enums and ignores a declared length, so checks stand in for both.
    choices && `CHECK (${quoted} IN (${choices.map(quoteText).join(', ')}))`,
    kind === 'text' && length !== undefined && `CHECK (length(${quoted}) <= ${length})`,
  );
}

function tableDefinition(table: Table, catalog: Catalog, translator: Translator): Definition {
  const parts = new Parts();
  const hasRowidKey = table.columns.some((column) => isRowid(table, column) && !column.generated);
  const lines = [
    ...table.columns.map((column) => columnLine(table, column, parts, translator)),
    table.primaryKey.length > 0 &&
      !hasRowidKey &&
      parts.add({ kind: 'Primary key', name: table.sql.postgres }, `PRIMARY KEY (${nameList(table.primaryKey)})`),
    ...table.foreignKeys
      .filter(({ isIdle }) => !isIdle)
      .map((key) => {
        const parent = catalog.tables.find(({ id }) => id === key.parent)!;
        return referenceTo(parent, key, 'sqlite');
      }),
    ...table.checks
      .filter(({ isBounds }) => !isBounds)
      .map((check) => {
        const written = translator.condition(check.sql, table);
        // SQLite would take it now, and refuse every row later.
        const sql = written.includes("('now'") ? unwritable('a check may not read the clock') : written;
        return parts.add({ ...checkPiece(table, check), test: { table, sql } }, `CHECK (${sql})`);
      }),
  ];
  return {
    kind: 'Table',
    name: table.sql.postgres,
    followsData: false,
    parts: parts.pieces,
    sql: phrase(`CREATE TABLE ${table.sql.sqlite}`, body(lines)),
  };
}

function viewDefinition(view: View, translator: Translator): Definition {
  const query = translator.query(view.query);
  const columns = nameList(view.columns.map(({ name }) => name));
  return {
    kind: 'View',
    name: view.sql.postgres,
    followsData: true,
    sql: view.isMaterialized
      ? `CREATE TABLE ${view.sql.sqlite} AS WITH "rows#" (${columns}) AS (${query}) SELECT * FROM "rows#"`
      : `CREATE VIEW ${view.sql.sqlite} (${columns}) AS ${query}`,
    proof: `SELECT * FROM ${view.sql.sqlite} LIMIT 0`,
  };
}

export function schemaForSqlite(catalog: Catalog, translator: Translator): Schema {
  const { tables, views } = catalog;
  const giveName = nameGiver([...tables, ...views].map(({ id }) => id));
  const definitions = [
    ...tables.map((table) => tableDefinition(table, catalog, translator)),
    ...views.map((view) => viewDefinition(view, translator)),
  ];
  const losses = [
    ...tables.flatMap((table) => table.columns.flatMap((column) => lossesOf(table, column))),
    ...views.filter(({ isMaterialized }) => isMaterialized).map(({ sql }) => lost('Materialized view', sql.postgres)),
  ];
  for (const relation of [...tables, ...views])
    for (const index of relation.indexes ?? []) {
      const name = `${index.name} on ${relation.sql.postgres}`;
      if (index.method === 'exclusion') losses.push(lost('Exclusion', name));
      else if (index.method !== 'btree' && index.method !== 'hash')
        losses.push(lost('Index', `${name} (${index.method.toUpperCase()})`));
      else definitions.push(indexDefinition(relation, index, giveName(index.name), 'sqlite', translator));
    }
  return { definitions, ending: ANALYZE, losses };
}

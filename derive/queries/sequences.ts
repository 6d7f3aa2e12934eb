import { unique } from '../../core/base/collections.ts';
import { findAll } from '../../engine/sql/walk.ts';
import type { Dialect } from '../../core/databases/index.ts';
import { quoteName, quoteText, type Catalog, type Column, type Relation } from '../catalog.ts';
import type { Definition } from '../schema/definition.ts';
import { isRowid } from '../schema/for-sqlite.ts';
import { resultsOf } from './conditions.ts';
import { isUniqueAlone, originOf } from './keys.ts';
import type { Texts } from './literals.ts';
import type { Query } from './statements.ts';
import { isUpsert } from './variables.ts';

/** Also among the keys of the tables that its rows were moved to. */
function highestNumberIn(table: Relation, column: Column, dialect: Dialect): string {
  const highestIn = (relation: Relation, { name }: Column): string =>
    `SELECT max(${quoteName(name)}) AS n FROM ${relation.sql[dialect]}`;
  const moved = (column.movedTo ?? []).flatMap((archive) =>
    archive.columns
      .filter((key) => key.kind === 'integer' && !key.identity && isUniqueAlone(archive, key))
      .map((key) => highestIn(archive, key)),
  );
  return `(SELECT max(n) FROM (${[highestIn(table, column), ...moved].join(' UNION ALL ')}) AS numbers)`;
}

/** A queue is often empty, and its next number must still be above those in its archive. */
export const numberingAfterMoves = ({ tables }: Catalog, dialect: Dialect): Definition[] =>
  tables.flatMap((table) =>
    table.columns
      .filter((column) => column.movedTo && (dialect === 'postgres' || isRowid(table, column)))
      .map((column): Definition => {
        const [name, highest] = [quoteText(table.id), highestNumberIn(table, column, dialect)];
        const sequence = `pg_get_serial_sequence(${quoteText(table.sql.postgres)}, ${quoteText(column.name)})`;
        const sql = {
          postgres: `SELECT setval(${sequence}, ${highest}) WHERE ${highest} > 0`,
          // A set-up skips an INSERT into this table, as a dump's noise.
          sqlite: `UPDATE sqlite_sequence SET seq = coalesce(${highest}, 0) WHERE name = ${name};
REPLACE INTO sqlite_sequence SELECT ${name}, coalesce(${highest}, 0) WHERE changes() = 0`,
        }[dialect];
        return { kind: 'Sequence', name: `of ${table.id}.${column.name}`, followsData: true, sql };
      }),
  );

/** After a rollback PostgreSQL's sequences go on and SQLite's go back. Their new rows must be alike, to be compared. */
export function rewindingFor(queries: readonly Query[]): Texts {
  const tables = queries.flatMap(({ tree }) =>
    findAll('InsertStmt', tree.root).flatMap(({ relation }) => tree.useOf(relation)?.relation ?? []),
  );
  const rewinds = unique(tables).flatMap((table) =>
    table.columns
      .filter(({ identity }) => identity)
      .map(
        (column) =>
          `PERFORM setval(seqrelid, greatest(seqmin, ${highestNumberIn(table, column, 'postgres')} + 1), false) FROM pg_sequence ` +
          `WHERE seqrelid = pg_get_serial_sequence(${quoteText(table.sql.postgres)}, ${quoteText(column.name)})::regclass AND seqincrement > 0;`,
      ),
  );
  return { sqlite: '', postgres: rewinds.length > 0 ? `DO $rewind$ BEGIN ${rewinds.join(' ')} END $rewind$;` : '' };
}

/** For each statement, the names of its results that hold the numbers of an upsert's rows. */
export function numbersSkippedIn(queries: readonly Query[]): Map<Query, string[]> {
  const countersOf = (query: Query): Column[] =>
    (isUpsert(query) && query.tree.target?.relation.columns.filter(({ identity }) => identity)) || [];
  const counters = queries.flatMap(countersOf);
  return new Map(
    queries.map((query) => {
      const results = resultsOf(query).filter(
        ({ reference: it }) => it && counters.includes(originOf(query.tree.catalog, it.use.relation, it.column)),
      );
      return [query, [...countersOf(query), ...results].map(({ name }) => name)];
    }),
  );
}

import { unique } from '../../core/base/collections.ts';
import { findAll } from '../../engine/sql/walk.ts';
import { quoteName, quoteText } from '../catalog.ts';
import type { Texts } from './literals.ts';
import type { Query } from './statements.ts';

/** After a rollback PostgreSQL's sequences go on and SQLite's go back. Their new rows must be alike, to be compared. */
export function rewindingFor(queries: readonly Query[]): Texts {
  const tables = queries.flatMap(({ tree }) =>
    findAll('InsertStmt', tree.root).flatMap(({ relation }) => tree.useOf(relation)?.relation ?? []),
  );
  const rewinds = unique(tables).flatMap(({ columns, sql: { postgres: table } }) =>
    columns
      .filter(({ identity }) => identity)
      .map(
        ({ name }) =>
          `PERFORM setval(seqrelid, greatest(seqmin, (SELECT max(${quoteName(name)}) + 1 FROM ${table})), false) FROM pg_sequence ` +
          `WHERE seqrelid = pg_get_serial_sequence(${quoteText(table)}, ${quoteText(name)})::regclass AND seqincrement > 0;`,
      ),
  );
  return { sqlite: '', postgres: rewinds.length > 0 ? `DO $rewind$ BEGIN ${rewinds.join(' ')} END $rewind$;` : '' };
}

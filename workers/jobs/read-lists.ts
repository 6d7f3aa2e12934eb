import { formatBytes, formatCount } from '../../core/base/format.ts';
import { pack, type PackedList } from '../../core/script/draws.ts';
import type { Program } from '../../core/script/program.ts';
import type { Scope } from '../../core/script/scope.ts';
import { renderSql } from '../../core/script/statement.ts';
import type { Value } from '../../core/script/value.ts';
import { gather, scriptFault } from '../clients/variables.ts';
import { adHoc, execute, query, QueryError } from '../drivers/query.ts';
import { refusal, type JobContext } from './job.ts';

/** Every thread holds a copy. */
const MOST_ROWS = 100_000;
const MOST_CHARACTERS = 16 * 2 ** 20;

/** Runs the query of each `\draw`, with the variables that the plan gives. */
export async function readLists(
  { connection, driver }: JobContext,
  { draws, slots }: Program,
  given: Scope,
): Promise<PackedList[]> {
  const lists: PackedList[] = [];
  for (const { query: statement } of draws) {
    const values: Value[] = [];
    gather(statement, given, values, slots);
    const sql = `SELECT * FROM (${renderSql(statement, values)}) AS drawn LIMIT ${MOST_ROWS + 1}`;
    // A view may call a function that writes.
    await query(connection, 'BEGIN');
    const [result] = await execute(connection, adHoc(sql), []).catch((error: unknown) => {
      if (!(error instanceof QueryError) || error.failure.kind === 'fatal') throw error;
      throw scriptFault(statement, refusal(driver, error.message));
    });
    await query(connection, 'ROLLBACK');
    const { columns = [], rows = [] } = result ?? {};
    if (rows.length === 0)
      throw scriptFault(statement, `\\draw found no rows on ${driver.database.name}. Add some in the set-up`);
    const packed = pack(columns, rows);
    if (rows.length > MOST_ROWS || packed.length > MOST_CHARACTERS)
      throw scriptFault(
        statement,
        `\\draw holds ${formatCount(MOST_ROWS)} rows or ${formatBytes(MOST_CHARACTERS)} at most. Take fewer, as with WHERE id % 10 = 0`,
      );
    lists.push(packed);
  }
  return lists;
}

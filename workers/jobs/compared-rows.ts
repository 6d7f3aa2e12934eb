import type { Dialect } from '../../core/databases/index.ts';
import type { ComparedRow, TriedStatement } from '../../core/run/trial.ts';
import { canonical } from '../../core/script/canonical.ts';
import { rowEffectOf } from '../../core/script/classify.ts';
import { renderSql, type Statement } from '../../core/script/statement.ts';
import { outerWords } from '../../core/script/tokens.ts';
import type { Value } from '../../core/script/value.ts';
import type { Connection, ResultSet } from '../drivers/connection.ts';
import { adHoc, execute, query, QueryError } from '../drivers/query.ts';

const MOST_ROWS = 1000;
const COLUMNS_THAT_BREAK_TIES = 4;

function spelled(rows: readonly Value[][]): ComparedRow[] {
  const all = rows.map((row) => row.map(canonical));
  // In one order, so that both databases keep the same ones.
  if (all.length > MOST_ROWS) all.sort((a, b) => (a.join() < b.join() ? -1 : 1));
  return all.slice(0, MOST_ROWS);
}

/** The same query with its first columns added to its order. Undefined if it has no LIMIT of its own. */
function withoutTies(sql: string, columns: number, dialect: Dialect): string | undefined {
  const words = outerWords(sql, dialect);
  const limitAt = words.find(({ word }) => /^(limit|offset|fetch)$/.test(word))?.offset;
  const order = Array.from({ length: Math.min(columns, COLUMNS_THAT_BREAK_TIES) }, (_, at) => `${at + 1} NULLS FIRST`);
  if (limitAt === undefined) return undefined;
  const start = words.some(({ word }) => word === 'order') ? ',' : 'ORDER BY';
  return `${sql.slice(0, limitAt)}${start} ${order.join(', ')} ${sql.slice(limitAt)}`;
}

/** What a statement returned, in a form that another database's rows can be held against. */
export async function comparedRows(
  connection: Connection,
  statement: Statement,
  values: readonly Value[],
  { columns, rows }: ResultSet,
  dialect: Dialect,
): Promise<TriedStatement['compared']> {
  const isRead =
    rowEffectOf(statement.text) === 'returned' && (!statement.writes || /\bfor\s+update\b/i.test(statement.text));
  const sql = isRead && rows.length > 0 && withoutTies(renderSql(statement, values), columns.length, dialect);
  if (!sql) return { rows: spelled(rows) };
  // Some types have no order, and the error must not spoil the script's transaction.
  const [open, close] = connection.inTransaction ? ['SAVEPOINT ties', 'ROLLBACK TO ties'] : ['BEGIN', 'ROLLBACK'];
  await query(connection, open);
  const untied = await execute(connection, adHoc(sql), []).catch((error: unknown) => {
    if (!(error instanceof QueryError) || error.failure.kind === 'fatal') throw error;
  });
  await query(connection, close);
  return { rows: spelled(rows), untied: untied ? spelled(untied[0]!.rows) : undefined };
}

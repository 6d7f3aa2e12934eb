// Queries that come without values: a file or a paste of them, and pg_stat_statements.
import { parse } from 'csv-parse/sync';
import { codeOf, InputError, messageOf } from '../../../core/base/errors.ts';
import { positionIn } from '../../../core/base/text.ts';
import type { Dialect } from '../../../core/databases/index.ts';
import { controlOf } from '../../../core/script/classify.ts';
import type { ReadingSession } from '../sources/postgres-session.ts';
import { shaper } from '../queries/shapes.ts';
import type { Traffic } from './traffic.ts';

const STARTS_STATEMENT = /^(select|insert|replace|update|delete|with|begin|commit|rollback)\b/i;

export interface Counted {
  query: string;
  calls: number;
}

/** NOT_PRELOADED: the extension is there, but the server was started without its library. */
const UNREADABLE_CODES = { NOT_PRELOADED: '55000', NOT_ALLOWED: '42501' };

/** This database's statements. None where the server does not count them. */
export async function countedOn(server: ReadingSession): Promise<Counted[]> {
  const [found] = await server.rows(
    "SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'pg_stat_statements'",
  );
  if (!found) return [];
  try {
    // A nested statement's work is already in its caller's. Only from version 14 is there a column that tells.
    return await server.objects<Counted>(`
      SELECT query, calls FROM ${found[0]}.pg_stat_statements s
      WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND to_jsonb(s) ->> 'toplevel' IS DISTINCT FROM 'false' AND query IS NOT NULL`);
  } catch (error) {
    if (Object.values(UNREADABLE_CODES).includes(codeOf(error) ?? '')) return [];
    throw error;
  }
}

export const isStatStatements = (text: string): boolean =>
  ['query', 'calls'].every((name) => new RegExp(`^(?:[\\w"]*,)*"?${name}"?(?:,|\\r?\\n)`).test(text.slice(0, 4000)));

export function parseStatStatements(text: string, source: string): Counted[] {
  let records: Record<string, string>[];
  try {
    records = parse(text, { columns: true, skip_empty_lines: true });
  } catch (error) {
    const { lines = 1, code } = error as { lines?: number; code?: string };
    throw new InputError(
      {
        source,
        line: lines,
        reason: `this is not whole CSV (${code ?? messageOf(error)}). Export it with psql --csv.`,
      },
      'queries',
    );
  }
  return records
    .filter(({ toplevel = '' }) => !/^f/i.test(toplevel))
    .map(({ query = '', calls }) => ({ query, calls: Number(calls) }));
}

export function readCounted(rows: readonly Counted[], source: string, traffic: Traffic): void {
  const shapesOf = shaper('log');
  for (const [index, { query, calls: count }] of rows.entries()) {
    const place = { source, line: index + 2 };
    if (!(count > 0)) continue;
    for (const statement of shapesOf(query)) {
      const words = statement.shape.toLowerCase().split(' ');
      if (query === '<insufficient privilege>')
        traffic.skip('Another role ran them. Read them as a member of pg_read_all_stats', count, '', place);
      else if (controlOf(words) || /^(savepoint|release|rollback)$/.test(words[0]!))
        traffic.skip('pg_stat_statements does not say what a transaction held', count, statement.shape, place);
      else traffic.see(statement, { session: '', place, count });
    }
  }
  traffic.doubts.add(
    'pg_stat_statements has no values and no transactions. So keys are drawn evenly, and each write commits alone, which costs more flushes than the application may pay.',
  );
}

/** A paste may have no semicolons. Then a statement ends at a blank line, or where the next starts at the left margin. */
function withSemicolons(text: string): string {
  let statement = '';
  return text.replace(/^.*$/gm, (line) => {
    const isInside =
      statement.split('(').length > statement.split(')').length ||
      /\b(union|all|except|intersect)\s*$/i.test(statement) ||
      (/^\s*with\b/i.test(statement) && /\)\s*$/.test(statement)) ||
      (/^select/i.test(line) && /^\s*insert\b/i.test(statement) && !/\b(values|select)\b/i.test(statement));
    const ends = /^(\s*$|--\s*(name|weight):)/i.test(line) || (!isInside && STARTS_STATEMENT.test(line));
    const semicolon = ends && statement.trim() ? ';' : '';
    statement = `${ends ? '' : statement}\n${line.replace(/--.*/, '')}`;
    return semicolon + line;
  });
}

/** `-- weight: N` and `-- name: WORD` may come before a statement or a BEGIN. */
export function readQueryFile(written: string, source: string, dialect: Dialect, traffic: Traffic): void {
  const shapesOf = shaper(dialect);
  // Python's drivers double a percent sign that is not a placeholder.
  let text = /%(\(\w+\))?s\b/.test(written) ? written.replaceAll('%%', '%') : written;
  if (!text.includes(';')) text = withSemicolons(text);
  const statements = shapesOf(text);
  if (statements.length === 0)
    throw new InputError(`${source} has no SQL. Write statements, each ended by a semicolon.`, 'queries');
  let [line, countedTo] = [1, 0];
  for (const statement of statements) {
    line += positionIn(text.slice(countedTo, statement.offset), statement.offset - countedTo).line - 1;
    countedTo = statement.offset;
    const weight = /--\s*weight:\s*(\S*)/i.exec(statement.heading)?.[1] ?? '1';
    if (!/^[1-9]\d{0,8}$/.test(weight))
      throw new InputError({ source, line, reason: `a weight is a whole number from 1, not "${weight}".` }, 'queries');
    const name = /--\s*name:\s*([\w-]+)/i.exec(statement.heading)?.[1];
    traffic.see(statement, { session: '', place: { source, line }, count: Number(weight), name, isWritten: true });
  }
  traffic.hangUp();
}

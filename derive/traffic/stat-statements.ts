// pg_stat_statements, live or exported. It has counts and times, and no values and no transactions.
import { parse } from 'csv-parse/sync';
import { sum } from '../../core/base/collections.ts';
import { codeOf, InputError, messageOf } from '../../core/base/errors.ts';
import { formatShare, plural } from '../../core/base/format.ts';
import { LEAST_COVERED } from '../../core/plan/coverage.ts';
import { controlOf } from '../../core/script/classify.ts';
import { shaper } from '../queries/shapes.ts';
import { OUR_MARK, type ReadingSession } from '../sources/postgres-session.ts';
import type { Traffic } from './traffic.ts';

export interface Counted {
  query: string;
  calls: number;
  /** Of all its calls. An export may lack it. */
  ms?: number;
  rows?: number;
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
      SELECT query, calls, rows, total_exec_time + total_plan_time AS ms FROM ${found[0]}.pg_stat_statements s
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
    .map(({ query = '', calls, rows, total_time, total_exec_time = total_time, total_plan_time = 0 }) => ({
      query,
      calls: Number(calls),
      rows: rows ? Number(rows) : undefined,
      ms: Number(total_exec_time) + Number(total_plan_time) || undefined,
    }));
}

/** The server writes these itself. One that waits for COMMIT counts as top-level, and so do all before version 14. */
const KEY_CHECK = /^(?:SELECT|DELETE|UPDATE) .*\bONLY "[^]* OPERATOR\(/;
/** Derive's queries from before it marked them. */
const UNMARKED =
  /^SELECT row_to_json\(q\) FROM \(| TABLESAMPLE (SYSTEM|BERNOULLI) ?\(.*\bREPEATABLE\b|^(DECLARE rows NO SCROLL|FETCH \S+ (FROM )?rows$|CLOSE rows$)/;
/** Version 18 counts lists of any length as one. */
const SQUASHED_LIST = '/*, ... */';
const UNKNOWN_LIMIT = /\b(limit|offset|first) \$\d/i;

function noteUnknowns(rows: readonly Counted[], traffic: Traffic): void {
  const lists = rows.filter(({ query }) => query.includes(SQUASHED_LIST));
  const limits = rows.filter(({ query }) => UNKNOWN_LIMIT.test(query));
  traffic.doubts.push({
    what: 'pg_stat_statements has no values and no transactions',
    effect:
      'Its constants are unknown too. So values are drawn evenly from the rows, and each write commits alone, which costs more flushes than the application may pay.',
  });
  const unknowns = [
    ...(lists.length > 0 ? [`the length of the list in ${plural(lists.length, 'statement')}`] : []),
    ...(limits.length > 0 ? [`the LIMIT or OFFSET of ${plural(limits.length, 'statement')}`] : []),
  ];
  if (unknowns.length === 0) return;
  const costOf = (some: Iterable<Counted>): number => sum([...some].map(({ ms, calls }) => ms ?? calls));
  const share = costOf(new Set([...lists, ...limits])) / costOf(rows);
  (share > 1 - LEAST_COVERED ? traffic.gaps : traffic.doubts).push({
    what: `pg_stat_statements does not give ${unknowns.join(', or ')}`,
    effect: `They are ${formatShare(share)} of the work, and their scripts guess at these unknowns. A log has them: set log_min_duration_statement = 0 for a while.`,
  });
}

export function readCounted(rows: readonly Counted[], source: string, traffic: Traffic): void {
  const shapesOf = shaper('log');
  const work: Counted[] = [];
  for (const [index, row] of rows.entries()) {
    const { query, calls: count, ms } = row;
    const place = { source, line: index + 2 };
    if (!(count > 0) || query.includes(OUR_MARK) || UNMARKED.test(query)) continue;
    const sighting = { session: '', place, count, ms, rows: row.rows };
    for (const statement of shapesOf(query)) {
      const words = statement.shape.toLowerCase().split(' ');
      if (query === '<insufficient privilege>')
        traffic.lose('Another role ran them. Read them as a member of pg_read_all_stats', sighting);
      else if (KEY_CHECK.test(query))
        traffic.skip("They are the server's own checks of foreign keys", count, statement.shape, place);
      else if (controlOf(words) || /^(savepoint|release|rollback)$/.test(words[0]!))
        traffic.skip('pg_stat_statements does not say what a transaction held', count, statement.shape, place);
      else {
        traffic.see(statement, sighting);
        if (traffic.roleOf(statement.shape) === 'work') work.push(row);
      }
    }
  }
  noteUnknowns(work, traffic);
}

// After five calls PostgreSQL may stop planning a prepared statement for its values, and keep one generic plan.
// These put a statement through the same history with EXPLAIN, which counts as a call and runs nothing.
import { clockMs } from '../../../core/base/clock.ts';
import type { GenericPlan } from '../../../core/run/run.ts';
import { paste, type LiteralType } from '../../../core/script/literal.ts';
import { renderSql, type Statement } from '../../../core/script/statement.ts';
import { withoutQuoted } from '../../../core/script/tokens.ts';
import type { Value } from '../../../core/script/value.ts';
import type { SeriesSpec } from '../../messages.ts';
import type { Connection, Explanation } from '../connection.ts';
import { query, QueryError } from '../query.ts';
import { typesOf } from './shapes.ts';

const NAME = 'kilohertz_plan';
const MOST_EARLIER_CALLS = 30;
const FEWEST_COMPARED = 20;
const COMPARING_MS = 100;
/** A generic plan costs something when it reads this many times the pages, and this many more. */
const PAGES_RATIO = 3;
const PAGES_MORE = 30;

const explainSql = async (connection: Connection, sql: string): Promise<string[]> =>
  (await query(connection, `EXPLAIN ${sql}`)).map((row) => row[0]!);
const scansIn = (lines: readonly string[]): string[] =>
  lines.flatMap((line) => /^[\s>-]*(.*Scan\b.*?) {2}\(cost/.exec(line)?.[1] ?? []);
const scannedTablesIn = (lines: readonly string[]): string[] =>
  lines.flatMap((line) => /Seq Scan on (\S+)/.exec(line)?.[1] ?? []);
const outline = (lines: readonly string[]): string => scansIn(lines).join(', ');

/** Before version 17, the result of a subquery is written like a parameter, and announced. */
function isGeneric(lines: readonly string[]): boolean {
  const text = withoutQuoted(lines.join('\n'), '');
  const results = text.match(/\(returns [^)]*\)/g)?.join() ?? '';
  return text.match(/\$\d+/g)?.some((parameter) => !results.includes(parameter)) ?? false;
}

const executeSql = ({ pastings }: Statement, values: readonly Value[]): string =>
  `EXECUTE ${NAME}(${pastings.map((pasting, index) => paste(values[index]!, pasting)).join()})`;

/** Undefined if the server refuses any of it, which leaves a transaction as it was. */
async function whilePrepared<T>(
  connection: Connection,
  statement: Statement,
  types: readonly LiteralType[],
  action: () => Promise<T>,
): Promise<T | undefined> {
  const { inTransaction } = connection;
  let isPrepared = false;
  let result: T | undefined;
  if (inTransaction) await query(connection, `SAVEPOINT ${NAME}`);
  try {
    await query(connection, `PREPARE ${NAME}(${types.join()}) AS ${statement.sql}`);
    isPrepared = true;
    result = await action();
  } catch (error) {
    if (!(error instanceof QueryError) || error.failure.kind === 'fatal') throw error;
  }
  if (inTransaction) await query(connection, `ROLLBACK TO ${NAME}; RELEASE ${NAME}`);
  if (isPrepared) await query(connection, `DEALLOCATE ${NAME}`);
  return result;
}

async function genericPlanAfter(
  connection: Connection,
  statement: Statement,
  calls: readonly Value[][],
): Promise<string[] | undefined> {
  for (const values of calls.slice(0, MOST_EARLIER_CALLS)) {
    const lines = await explainSql(connection, executeSql(statement, values));
    if (isGeneric(lines)) return lines;
  }
  return undefined;
}

const withTypes = (statement: Statement, calls: readonly Value[][], types: readonly LiteralType[]): Value[][] =>
  calls.filter((values) => typesOf(statement, values)?.join() === types.join());

/** The plan that a run would be using for these values, once it had made the `earlier` calls. */
export async function explain(
  connection: Connection,
  statement: Statement,
  values: Value[],
  earlier: readonly Value[][],
  { series, endpoint }: SeriesSpec,
): Promise<Explanation> {
  const custom = await explainSql(connection, renderSql(statement, values));
  const isBound = !statement.pasted && values.length > 0 && endpoint.pooler !== 'transaction';
  const types = isBound ? typesOf(statement, values) : undefined;
  const calls =
    types && series.prepare && statement.protocol === 'prepared'
      ? [...withTypes(statement, earlier, types), values]
      : [values];
  const generic =
    types && (await whilePrepared(connection, statement, types, () => genericPlanAfter(connection, statement, calls)));
  const lines = generic ?? custom;
  const hint = `A run settles on this generic plan, whatever the values. Planned for these, it would be: ${outline(custom) || 'no scan'}. Compare with --set plan_cache_mode=force_custom_plan.`;
  // A table that only the generic plan scans has its index already.
  const scannedTables = scannedTablesIn(lines).filter((table) => scannedTablesIn(custom).includes(table));
  return { lines, scannedTables, hints: outline(lines) === outline(custom) ? [] : [hint] };
}

async function pagesRead(connection: Connection, sql: string): Promise<number> {
  const [json] = await explainSql(connection, `(ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) ${sql}`);
  const [{ Plan: plan }] = JSON.parse(json!) as [{ Plan: Record<string, number> }];
  return plan['Shared Hit Blocks']! + plan['Shared Read Blocks']!;
}

/** The generic plan that these calls lead to, if it is much worse for one of them than a plan of its own. */
export function findCostlyPlan(
  connection: Connection,
  statement: Statement,
  allCalls: readonly Value[][],
  { series }: SeriesSpec,
): Promise<GenericPlan | undefined> {
  const calls = withTypes(statement, allCalls, statement.likelyTypes);
  return whilePrepared(connection, statement, statement.likelyTypes, async () => {
    const generic = await genericPlanAfter(connection, statement, calls);
    // No value can do much better than one lookup that discards nothing.
    if (!generic || (scansIn(generic).length < 2 && !/Filter:|Seq Scan|Sort/.test(generic.join()))) return undefined;
    const judged = new Set([outline(generic)]);
    const deadlineMs = clockMs() + COMPARING_MS;
    let compared = 0;
    for (const [sql, values] of new Map(calls.map((each) => [renderSql(statement, each), each]))) {
      if (++compared > FEWEST_COMPARED && clockMs() > deadlineMs) break;
      const custom = await explainSql(connection, sql);
      if (judged.has(outline(custom))) continue;
      judged.add(outline(custom));
      const shown = values.map((value, index) => paste(value, statement.pastings[index]!).trim().slice(0, 40));
      const found = { generic: outline(generic), custom: outline(custom), values: shown };
      // What may not be run is judged by its plan alone.
      if (statement.writes || series.inPlace) {
        if (scannedTablesIn(generic).some((table) => !scannedTablesIn(custom).includes(table))) return found;
        continue;
      }
      const pages = {
        generic: await pagesRead(connection, executeSql(statement, values)),
        custom: await pagesRead(connection, sql),
      };
      if (pages.generic >= Math.max(pages.custom * PAGES_RATIO, pages.custom + PAGES_MORE)) return { ...found, pages };
    }
    return undefined;
  });
}

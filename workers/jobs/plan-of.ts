import { unique } from '../../core/base/collections.ts';
import type { Facts } from '../../core/run/run.ts';
import { isOneQuery } from '../../core/script/classify.ts';
import type { Statement } from '../../core/script/statement.ts';
import { withoutQuoted } from '../../core/script/tokens.ts';
import { QueryError } from '../drivers/query.ts';
import type { SeriesSpec } from '../messages.ts';
import type { Example } from './examples.ts';
import type { JobContext } from './job.ts';

const MOST_LINES = 60;
const LONGEST_LINE = 200;

/** SQLite's plans name a table by its alias. */
export function tablesBehind(names: readonly string[], sql: string): string[] {
  const aliased = [...sql.matchAll(/(?:\bfrom|\bjoin|,)\s+"?([\w.]+)"?\s+(?:as\s+)?"?(\w+)/gi)];
  return unique(names.map((name) => aliased.findLast(([, , alias]) => alias === name)?.[1] ?? name));
}

/** The plan for one call's values, found without running it. Undefined where there is none, or it cannot be had. */
export async function planOf(
  { driver, connection }: JobContext,
  statement: Statement,
  example: Example,
  spec: SeriesSpec,
): Promise<Pick<Facts['statements'][number], 'plan' | 'scans'> | undefined> {
  // A database that plans for the values would plan for NULL by doing nothing.
  const plansForValues = driver.typesParameters;
  if (!isOneQuery(statement.text) || (plansForValues && example.includes(undefined))) return undefined;
  const values = example.map((value) => value ?? null);
  try {
    // Written in, they take one round trip. A generic plan that matters is found apart.
    const asked = { ...statement, pasted: statement.pasted || plansForValues };
    const { lines, scannedTables } = await driver.explain(connection, asked, values, [], spec);
    // The values may have been drawn from the user's rows, and a run gets passed around.
    const shown = (line: string): string => withoutQuoted(line, "'…'").slice(0, LONGEST_LINE);
    return {
      plan: lines.length > 0 ? lines.slice(0, MOST_LINES).map(shown) : undefined,
      scans: scannedTables.length > 0 ? tablesBehind(scannedTables, statement.text) : undefined,
    };
  } catch (error) {
    if (error instanceof QueryError && error.failure.kind !== 'fatal') return undefined;
    throw error;
  }
}

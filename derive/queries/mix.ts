// The scripts that write are run together for a while, since what works once may not when it is repeated.
import { sum } from '../../core/base/collections.ts';
import type { Dialect } from '../../core/databases/index.ts';
import type { Repeated } from '../../core/run/trial.ts';
import type { Outcome } from './outcome.ts';
import type { Trials } from './trials.ts';

/** With more, what is left of a script would not be the application's. */
const MOST_FAILED = 0.25;
const FEWEST_CALLS = 20;

/** A write that is skipped, since nothing was found for it, has changed no row. */
function noteRows({ kind, script, rowsAmongOthers }: Outcome, changed: Repeated['changed'], operations: number): void {
  for (const step of kind.steps.filter(({ query }) => query && query.verb !== 'select')) {
    const lines = script.steps[kind.catalog.dialect].flatMap((each, at) => (each === step ? at + 1 : []));
    const rows = lines.flatMap((line) => changed[line] ?? []);
    const calls = step.loop && rows.length > 0 ? rows.length : Math.max(operations, rows.length);
    if (calls >= FEWEST_CALLS) rowsAmongOthers.set(step, sum(rows) / calls);
  }
}

/** Takes the dialect from each script that fails there. Where only some logged occurrences fail, those go instead. */
export async function proveTogether(outcomes: readonly Outcome[], dialect: Dialect, trials: Trials): Promise<void> {
  const writers = outcomes.filter(
    ({ runsOn, kind }) =>
      runsOn.includes(dialect) &&
      (kind.transaction.shapes.some(({ isWrite }) => isWrite) || kind.queries.some(({ inserted }) => inserted)),
  );
  if (writers.length === 0) return;
  const scripts = writers.map(({ name, weight, script, kept }) => ({
    name,
    weight,
    sql: script.sql[dialect],
    logged: kept.map((at) => script.logged?.[dialect][at]).join('\n'),
  }));
  const results = await trials.together(scripts, dialect);
  if (typeof results === 'string') throw new Error(`The scripts ran one by one, but not together: ${results}`);
  for (const [at, outcome] of writers.entries()) {
    const { failures = 0, operations = 0, passed = [], failed = [], changed = {}, error } = results[at] ?? {};
    if (dialect === outcome.kind.catalog.dialect) noteRows(outcome, changed, operations - failures);
    if (failures === 0) continue;
    // Those that were not tried may fail as these did.
    const sound = new Set(passed).difference(new Set(failed));
    if (sound.size > 0 && failures <= MOST_FAILED * operations)
      outcome.kept = outcome.kept.filter((_, line) => sound.has(line));
    else {
      outcome.runsOn = outcome.runsOn.slice(0, outcome.runsOn.indexOf(dialect));
      outcome.problem = `Repeated among the other scripts, ${failures} of ${operations} operations fail: ${error}`;
    }
  }
}

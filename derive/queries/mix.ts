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

async function runTogether(
  outcomes: readonly Outcome[],
  dialect: Dialect,
  trials: Trials,
): Promise<Map<Outcome, Repeated | undefined>> {
  const writers = outcomes.filter(
    ({ runsOn, kind }) =>
      runsOn.includes(dialect) &&
      (kind.transaction.shapes.some(({ isWrite }) => isWrite) || kind.queries.some(({ inserted }) => inserted)),
  );
  const scripts = writers.map(({ name, weight, script, kept }) => ({
    name,
    weight,
    sql: script.sql[dialect],
    logged: kept.map((at) => script.logged?.[dialect][at]).join('\n'),
  }));
  const results = writers.length > 0 ? await trials.together(scripts, dialect) : [];
  if (typeof results === 'string') throw new Error(`The scripts ran one by one, but not together: ${results}`);
  return new Map(writers.map((outcome, at) => [outcome, results[at]]));
}

/** Takes a dialect from each script that fails there. Where only some logged occurrences fail, those go instead. */
export async function proveTogether(outcomes: readonly Outcome[], trials: Trials): Promise<void> {
  const { dialects } = trials.loaded;
  const runs = await Promise.all(dialects.map((dialect) => runTogether(outcomes, dialect, trials)));
  for (const outcome of outcomes) {
    const tried = outcome.kept;
    for (const [at, dialect] of dialects.entries()) {
      const result = outcome.runsOn.includes(dialect) && runs[at]?.get(outcome);
      if (!result) continue;
      const { failures, operations, passed, failed, changed, error } = result;
      if (at === 0) noteRows(outcome, changed, operations - failures);
      if (failures === 0) continue;
      // Those that were not tried may fail as these did.
      const sound = new Set([...new Set(passed).difference(new Set(failed))].map((line) => tried[line]));
      const kept = outcome.kept.filter((occurrence) => sound.has(occurrence));
      if (kept.length > 0 && failures <= MOST_FAILED * operations) outcome.kept = kept;
      else {
        outcome.runsOn = outcome.runsOn.slice(0, at);
        outcome.problem = `Repeated among the other scripts, ${failures} of ${operations} operations fail: ${error}`;
      }
    }
  }
}

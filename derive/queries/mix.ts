// The scripts that write are run together for a while, since what works once may not when it is repeated.
import { mean } from '../../core/base/collections.ts';
import type { Dialect } from '../../core/databases/index.ts';
import type { Outcome } from './outcome.ts';
import type { Trials } from './trials.ts';

/** With more, what is left of a script would not be the application's. */
const MOST_FAILED = 0.25;
const FEWEST_CALLS = 20;

/** Takes the dialect from each script that fails there. Where only some logged occurrences fail, those go instead. */
export async function proveTogether(outcomes: readonly Outcome[], dialect: Dialect, trials: Trials): Promise<void> {
  const writers = outcomes.filter(
    ({ runsOn, kind }) => runsOn.includes(dialect) && kind.transaction.shapes.some(({ isWrite }) => isWrite),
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
    for (const [line, rows] of dialect === outcome.kind.catalog.dialect ? Object.entries(changed) : []) {
      const step = outcome.script.steps[dialect][Number(line) - 1];
      if (step && rows.length >= FEWEST_CALLS) outcome.rowsAmongOthers.set(step, mean(rows));
    }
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

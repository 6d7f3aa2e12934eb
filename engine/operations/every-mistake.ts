// A run stops at the first statement that a database refuses. A trial goes on, to name them all at once.
import { groupsOf } from '../../core/base/collections.ts';
import { InputError, type Mistake } from '../../core/base/errors.ts';
import { positionIn } from '../../core/base/text.ts';
import type { Dialect } from '../../core/databases/index.ts';
import type { Workload } from '../../core/plan/workload.ts';
import type { Series } from '../../core/run/run.ts';
import { scan } from '../../core/script/scan.ts';
import { sqlFor } from '../../core/script/sources.ts';
import type { PreparedPlan } from '../sampling/prepared-plan.ts';
import { ThreadGroup } from '../sampling/thread-group.ts';

const MOST_MISTAKES = 50;
const HARMLESS = 'SELECT 1';

/** The script with a harmless statement in place of the one at `line`, on as many lines. Undefined if none is there. */
function withoutStatement(text: string, line: number, dialect: Dialect): string | undefined {
  for (const command of scan({ name: '', text }, dialect)) {
    if (command.kind !== 'sql' || positionIn(text, command.offset).line !== line) continue;
    const last = command.tokens.at(-1)!;
    const old = text.slice(command.offset, last.offset + last.text.length);
    if (old !== HARMLESS)
      return (
        text.slice(0, command.offset) + HARMLESS + old.replace(/[^\n]/g, '') + text.slice(command.offset + old.length)
      );
  }
  return undefined;
}

/** `known` is the mistake that preparing the series has already met. */
async function mistakesOf(prepared: PreparedPlan, series: Series, known: Mistake | undefined): Promise<Mistake[]> {
  const { data, workloads, resources } = prepared;
  const { database } = series;
  const found: Mistake[] = [];
  let { scripts } = workloads[series.workload]!;
  const prepareWith = (scripts: Workload['scripts']): Promise<Series> => {
    const workload = workloads.push({ ...workloads[series.workload]!, scripts }) - 1;
    // An id that no series has, since what is known of one is kept under it.
    return data.prepare({ ...series, id: -workload, workload });
  };
  // No other failure may hide the mistakes that are already known.
  const mistakeOf = (error: unknown): Mistake | undefined => (error instanceof InputError ? error.mistake : undefined);

  let mistake = known ?? (await prepareWith(scripts).then(() => undefined, mistakeOf));
  while (mistake) {
    const { source, line } = mistake;
    // After a failed set-up, nothing can be asked.
    if (found.push(mistake) >= MOST_MISTAKES || !scripts.some(({ name }) => name === source)) return found;
    scripts = scripts.flatMap((script) => {
      if (script.name !== source) return script;
      const sql = withoutStatement(sqlFor(script.sql, database), line, database);
      return sql === undefined ? [] : { ...script, sql };
    });
    mistake = scripts.length > 0 ? await prepareWith(scripts).then(() => undefined, mistakeOf) : undefined;
  }

  const sound = scripts.filter(({ name }) => !found.some(({ source }) => source === name));
  if (sound.length === 0) return found;
  try {
    const ready = await prepareWith(sound);
    const checkout = await data.checkOut(ready, `trial${ready.id}`);
    const tried = await ThreadGroup.runJob(
      'tryOnce',
      data.spec(ready, checkout.endpoint, [0]),
      resources.context.signal,
    ).finally(() => checkout.afterClose());
    return [
      ...found,
      ...tried.flatMap(({ script, line, error }) => (error ? { source: script, line, reason: error } : [])),
    ];
  } catch {
    // They may need a variable that a script with a mistake sets.
    return found;
  }
}

/** Throws `error`, which preparing `failed` met, with every other mistake that the databases find. */
export async function throwEveryMistake(error: unknown, failed: Series, prepared: PreparedPlan): Promise<never> {
  if (!(error instanceof InputError && error.mistake)) throw error;
  const all: Mistake[] = [];
  const groups = groupsOf(prepared.series, ({ workload, target }) => `${workload} ${target}`);
  for (const group of groups) {
    const isFailed = group.includes(failed);
    const series = isFailed ? failed : group[0];
    const found = await mistakesOf(prepared, series, isFailed ? error.mistake : undefined);
    all.push(...found.map((mistake) => ({ ...mistake, dialect: series.database })));
  }
  throw new InputError(all, error.field);
}

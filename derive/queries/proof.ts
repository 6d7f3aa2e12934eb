// Runs a script on both scratch databases with the same values, through the drivers that a run uses, and compares.
import { messageOf, InputError } from '../../core/base/errors.ts';
import { databaseOf, type Dialect } from '../../core/databases/index.ts';
import { parsePlan } from '../../core/plan/plan.ts';
import { expandPlan } from '../../core/plan/series.ts';
import { differencesBetween } from '../../core/run/agreement.ts';
import type { Difference, Trial } from '../../core/run/trial.ts';
import type { SeriesSpec } from '../../workers/messages.ts';
import { HOST } from '../../engine/os/machine.ts';
import { ThreadGroup } from '../../engine/sampling/thread-group.ts';
import type { Loaded } from '../scripts.ts';
import type { Texts } from './literals.ts';

const ROUNDS = 5;
const TIMEOUT_MS = 20_000;

/** Runs a script on one scratch database. A text is why that would not even start it. */
export async function trialOf(
  name: string,
  sql: Texts,
  dialect: Dialect,
  loaded: Loaded,
  rounds: number,
  signal: AbortSignal,
): Promise<Trial | string> {
  const plan = parsePlan({ workloads: [{ name, scripts: [{ name, sql: 'SELECT 1' }] }], databases: [dialect] });
  const { series: all, workloads } = expandPlan(plan, {}, HOST);
  const series = all[0]!;
  const script = { name, weight: 0, sql };
  const spec: SeriesSpec = {
    series,
    workload: { ...workloads[0]!, scripts: [script] },
    endpoint:
      dialect === 'sqlite'
        ? { address: loaded.sqlite.name, settings: series.settings }
        : { address: loaded.postgresLogin, settings: {} },
    inspected: [],
    seeding: { seed: 1, stream: [], sequenceStart: 0 },
    timeoutMs: TIMEOUT_MS,
    isCompared: true,
  };
  try {
    const { inspected, lists } = await ThreadGroup.runJob('inspect', spec, signal);
    const repeated = <T>(items: T[]): T[] => Array.from({ length: rounds }, () => items).flat();
    const job = {
      ...spec,
      workload: { ...spec.workload, scripts: repeated([script]) },
      inspected: repeated(inspected),
      lists,
    };
    return { database: databaseOf(series).name, statements: await ThreadGroup.runJob('tryOnce', job, signal) };
  } catch (error) {
    signal.throwIfAborted();
    return (
      (error instanceof InputError
        ? error.mistake?.reason.replace(/\. If the databases need.*|\.$/s, '')
        : undefined) ?? messageOf(error)
    );
  }
}

/**
 * Undefined if the databases agree. A text is why one of them would not even start the script.
 * `unalike` names the columns whose values are not compared.
 */
export async function disproof(
  name: string,
  sql: Texts,
  loaded: Loaded,
  unalike: ReadonlySet<string>,
  signal: AbortSignal,
): Promise<Difference | string | undefined> {
  const trials: Trial[] = [];
  for (const dialect of ['postgres', 'sqlite'] as const) {
    const trial = await trialOf(name, sql, dialect, loaded, ROUNDS, signal);
    if (typeof trial === 'string') return trial;
    trials.push(trial);
  }
  for (const { columns, compared } of trials.flatMap(({ statements }) => statements))
    for (const row of [...compared!.rows, ...(compared!.untied ?? [])])
      for (const at of columns.keys()) if (unalike.has(columns[at]!)) row[at] = '…';
  return differencesBetween(trials[0]!, trials[1]!, true)[0];
}

// Jobs outside any window, such as a set-up or a trial. Each works on one connection, which Stop closes.
import { clockMs } from '../../core/base/clock.ts';
import { STOP } from '../../core/contracts/shared-memory.ts';
import { databaseOf } from '../../core/databases/index.ts';
import type { Scope, Slots } from '../../core/script/scope.ts';
import type { Statement } from '../../core/script/statement.ts';
import { BRANCH, SET, type Step } from '../../core/script/steps.ts';
import { isTrue, type Value } from '../../core/script/value.ts';
import type { Connecting, Connection, Driver } from '../drivers/connection.ts';
import { loadDriver } from '../drivers/index.ts';
import type { Job } from '../messages.ts';
import { Scheduler } from '../runtime/scheduler.ts';
import { evaluate, gather } from '../clients/variables.ts';

export type OneOffJob = Omit<Job, 'assignment'>;

export interface JobContext {
  driver: Driver;
  connection: Connection;
  scheduler: Scheduler;
}

type Action<T> = (context: JobContext) => Promise<T>;

const STOP_POLL_MS = 50;

async function contextFor(job: OneOffJob, options: Partial<Connecting>): Promise<JobContext> {
  const spec = { ...job.spec, series: { ...job.spec.series, driver: 'tuned' as const } };
  const driver = await loadDriver(spec.series.database);
  const scheduler = new Scheduler(job.control, job.thread, false);
  const connection = await driver.connect({ spec, scheduler, statements: [], hasNeighbours: false, ...options });
  return { driver, connection, scheduler };
}

async function untilStopped<T>(job: OneOffJob, context: JobContext, action: Action<T>): Promise<T> {
  const words = new Int32Array(job.control);
  const watch = setInterval(() => Atomics.load(words, STOP) === 1 && context.connection.close(), STOP_POLL_MS);
  try {
    return await action(context);
  } finally {
    clearInterval(watch);
  }
}

/** Does something outside any window, on one connection that Stop closes. */
export async function withConnection<T>(job: OneOffJob, options: Partial<Connecting>, action: Action<T>): Promise<T> {
  const context = await contextFor(job, options);
  return untilStopped(job, context, action).finally(() => context.connection.close());
}

let kept: { endpoint: string; context: JobContext } | undefined;

export function closeKeptConnection(): void {
  kept?.context.connection.close();
  kept = undefined;
}

/** For many small jobs on a server of our own. A new backend takes longer to read the catalog than they do. */
export async function withKeptConnection<T>(
  job: OneOffJob,
  options: Partial<Connecting>,
  action: Action<T>,
): Promise<T> {
  if (databaseOf(job.spec.series).isEmbedded) return withConnection(job, options, action);
  const endpoint = JSON.stringify(job.spec.endpoint);
  if (kept?.endpoint !== endpoint) closeKeptConnection();
  kept ??= { endpoint, context: await contextFor(job, {}) };
  const afresh: Action<T> = async (context) => {
    const { driver, connection, scheduler } = context;
    await driver.startOver?.(connection, {
      spec: job.spec,
      scheduler,
      statements: [],
      hasNeighbours: false,
      ...options,
    });
    return action(context);
  };
  return untilStopped(job, kept.context, afresh).catch((error: unknown) => {
    closeKeptConnection();
    throw error;
  });
}

/** Follows a script's variables and branches, and yields each other step, with a statement's values. */
export function* walk(
  steps: readonly Step[],
  scope: Scope,
  slots: Slots,
): Generator<{ step: Step; statement: Statement | undefined; values: Value[] }> {
  for (let next = 0; next < steps.length;) {
    const step = steps[next++]!;
    if (step.kind === SET) scope.variables[step.slot] = evaluate(step, scope);
    else if (step.kind === BRANCH) next += isTrue(evaluate(step, scope)) ? 0 : step.skip;
    else {
      const values: Value[] = [];
      if (step.statement) gather(step.statement, scope, values, slots);
      yield { step, statement: step.statement, values };
    }
  }
}

export async function timed<T>(action: () => Promise<T>): Promise<[result: T, ms: number]> {
  const startMs = clockMs();
  return [await action(), clockMs() - startMs];
}

/** What the database said against a statement, with the usual way out of a syntax error. */
export function refusal({ database }: Driver, message: string): string {
  const fix = /syntax error/.test(message)
    ? '. If the databases need different SQL here, give each its own (--setup-sqlite, --script-postgres and so on, or "Differs by database")'
    : '';
  return `${database.name} says: ${message}${fix}`;
}

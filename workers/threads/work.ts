// What a thread can be given to do in a sample: run clients, own the writer, listen for HTTP, or send it. Each returns
// counters that merge with the others'.
import { clockMs } from '../../core/base/clock.ts';
import type { Program } from '../../core/script/program.ts';
import type { Scope } from '../../core/script/scope.ts';
import { Client, type Executor, type ClientContext } from '../clients/client.ts';
import type { Connection } from '../drivers/connection.ts';
import type { Job, ThreadResult, Window } from '../messages.ts';
import type { Meter } from '../runtime/meter.ts';
import { Mix } from '../clients/mix.ts';
import { Pacer } from '../clients/pacer.ts';
import type { Scheduler } from '../runtime/scheduler.ts';

/** A thread's part in one sample. `go` may be called again, as after a warm-up. `close` follows even a failed `open`. */
export interface ThreadWork {
  open(): Promise<number | void>;
  go(window: Window): Promise<ThreadResult>;
  timeEmptyCall?: Connection['timeEmptyCall'];
  peek?(): ThreadResult | undefined;
  countWrites?(): Promise<number>;
  close(): void;
}

export const sequenceEndOf = (executors: readonly { scope: Scope }[]): number =>
  Math.max(0, ...executors.map(({ scope }) => scope.sequenceEnd));

/** Runs one client for each executor until the window is over. Returns how many operations each finished. */
export async function runClients<P extends Executor>(
  job: Job,
  scheduler: Scheduler,
  meter: Meter,
  executors: readonly P[],
  program?: Program,
  create = (context: ClientContext, executor: P): Client<P> => new Client(context, executor),
): Promise<number[]> {
  const context: ClientContext = {
    scheduler,
    meter,
    pacer: new Pacer(job, meter.window),
    mix: new Mix(
      job.spec.workload.scripts.map(({ weight }) => weight),
      program,
    ),
    working: executors.length,
  };
  const clients = executors.map((executor) => create(context, executor));
  const startAll = (): void => {
    meter.lateMs = clockMs() - meter.window.warmupStartMs;
    for (const client of clients) scheduler.wake(client);
  };
  scheduler.at(meter.window.warmupStartMs, { run: startAll });
  await scheduler.runUntil(() => context.working === 0);
  return clients.map(({ finishedOps }) => finishedOps);
}

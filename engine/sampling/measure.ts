// One warm-up and window, by clients that are already connected, under the probes.
import { setTimeout as delay } from 'node:timers/promises';
import { clockMs } from '../../core/base/clock.ts';
import type { Plan } from '../../core/plan/plan.ts';
import type { Course } from '../../core/run/course.ts';
import type { Series } from '../../core/run/run.ts';
import type { Sample } from '../../core/run/sample.ts';
import type { SeriesSpec, Window } from '../../workers/messages.ts';
import { availableCores } from '../os/machine.ts';
import { startProbes } from '../probes/index.ts';
import type { Metrics, Watched } from '../probes/probe.ts';
import type { ClientGroup, Outcome } from './client-group.ts';
import { followRate } from './live-rate.ts';
import { LongWindow, seenIn, stepMsFor, type Measured } from './long-window.ts';
import { accompanied, type Companion } from './open-window.ts';
import type { Order } from './order.ts';
import { tally } from './tally.ts';

export interface Setting {
  group: ClientGroup;
  order: Order;
  watched: Omit<Watched, 'startMs' | 'endMs'>;
  beside: { companion: Companion; spec: SeriesSpec } | undefined;
  plan: Plan;
  signal: AbortSignal;
  onLive: (khz: number | undefined) => void;
  /** Gets the parts of a long window. */
  keep: (part: Measured) => Promise<void>;
}

/** `outcomes` has the warm-up's too, where that ran apart. */
export type Taken = Measured & { outcomes: Outcome[] };

/** CPU and the WAL have fields of their own in the run format. Whatever else the probes gave stays a metric. */
export function metricFields(
  all: Metrics,
  outcome: Outcome,
  series: Series,
): Pick<Sample, 'cpu' | 'agents' | 'wal' | 'metrics'> {
  const { clientCores = 0, machineCores = 0, databaseCores, walBytes, walExpectedBytes, ...others } = all;
  const [clients, http] = [clientCores + outcome.clientCores, outcome.serverCores];
  const available = availableCores(series.cores);
  const machine = Math.min(available, Math.max(machineCores, clients + (http ?? 0) + (databaseCores ?? 0)));
  others.pauseMs ??= outcome.pauseMs;
  const metrics = Object.entries(others).filter((entry): entry is [string, number] => entry[1] !== undefined);
  return {
    cpu: { clients, http, database: databaseCores ?? null, available, machine },
    agents: outcome.agents,
    wal: walBytes === undefined ? undefined : { bytes: walBytes, expectedBytes: walExpectedBytes! },
    metrics: metrics.length > 0 ? Object.fromEntries(metrics) : undefined,
  };
}

export async function measure(setting: Setting): Promise<Taken> {
  const { group, order, beside, plan, signal, onLive, keep } = setting;
  const { series, rate } = order;
  const span = beside ? { ...order.span, windowMs: Infinity } : order.span;
  const isSustained = order.purpose === 'sustained';
  const windowOf = (warmupMs: number, windowMs: number, ops?: number): Window => {
    const startMs = group.leadMs + warmupMs;
    return {
      warmupStartMs: group.leadMs,
      startMs,
      endMs: startMs + windowMs,
      ops,
      rate,
      poisson: plan.arrivals === 'poisson',
    };
  };
  // Before a fixed count, the warm-up is drained first, so that the count is exact.
  const warmsApart = span.ops !== undefined && span.warmupMs > 0;
  const outcomes = warmsApart ? [await group.run(windowOf(0, span.warmupMs))] : [];
  const stepMs = order.keep && stepMsFor(span, series, rate, isSustained);
  const window = { ...windowOf(warmsApart ? 0 : span.warmupMs, span.windowMs, span.ops), stepMs };

  const [startMs, endMs] = [clockMs() + window.startMs, clockMs() + window.endMs];
  const watched = { ...setting.watched, startMs, endMs };
  const stopProbes = startProbes(watched);
  const stopLive = followRate(group, startMs, endMs, onLive);
  const running = group.run(window);
  const ended = beside
    ? accompanied(running, beside.companion, { ...beside, group, window, watched, signal })
    : running;
  const work = ended.then(async (outcome) => {
    // At a low rate the last operation may end well before the window does.
    if (span.ops === undefined) await delay(Math.max(0, watched.endMs - clockMs()), undefined, { signal });
    return outcome;
  });
  let metrics: Metrics;
  let course: Course | undefined;
  try {
    if (stepMs)
      course = await new LongWindow({ group, window, watched, goal: { ...plan, rate }, isSustained, keep }).during(
        work,
      );
    outcomes.push(await work);
  } finally {
    stopLive();
    metrics = await stopProbes();
  }
  const outcome = outcomes.at(-1)!;
  if (!course) watched.why?.step(seenIn(outcome));
  return { outcomes, outcome, metrics, fields: { ...tally(outcome, window), course } };
}

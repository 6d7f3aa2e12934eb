// Takes one sample at a time: fresh data, connected clients, one window under the probes, and a check of the rows.
// A sample that comes back is whole. One that was paused is taken again, and any other trouble throws.
import { setTimeout as delay } from 'node:timers/promises';
import { clockMs } from '../../core/base/clock.ts';
import type { Span } from '../../core/plan/load.ts';
import type { Run, Series } from '../../core/run/run.ts';
import type { Sample } from '../../core/run/sample.ts';
import type { Window } from '../../workers/messages.ts';
import { availableCores } from '../os/machine.ts';
import { startProbes } from '../probes/index.ts';
import type { Metrics, Watched } from '../probes/probe.ts';
import { clientGroupFor, type ClientGroup, type Outcome } from './client-group.ts';
import type { PreparedPlan } from './prepared-plan.ts';
import { Priming } from './priming.ts';
import { checkWrites, tally } from './tally.ts';
import { followRate } from './live-rate.ts';

const MOST_RETAKES = 3;

export interface Order {
  series: Series;
  clients: number;
  repeat: number;
  span: Span;
  script?: number;
  rate: number | undefined;
}

/** CPU and the WAL have fields of their own in the run format. Whatever else the probes gave stays a metric. */
function metricFields(all: Metrics, outcome: Outcome, series: Series): Pick<Sample, 'cpu' | 'wal' | 'metrics'> {
  const { clientCores = 0, machineCores = 0, databaseCores, walBytes, walExpectedBytes, ...others } = all;
  const [clients, http] = [clientCores + outcome.clientCores, outcome.serverCores];
  const available = availableCores(series.cores);
  const machine = Math.min(available, Math.max(machineCores, clients + (http ?? 0) + (databaseCores ?? 0)));
  const metrics = Object.entries(others).filter((entry): entry is [string, number] => entry[1] !== undefined);
  return {
    cpu: { clients, http, database: databaseCores ?? null, available, machine },
    wal: walBytes === undefined ? undefined : { bytes: walBytes, expectedBytes: walExpectedBytes! },
    metrics: metrics.length > 0 ? Object.fromEntries(metrics) : undefined,
  };
}

export class Sampler {
  private readonly prepared: PreparedPlan;
  private readonly runId: string;
  private readonly onLive: (khz: number | undefined) => void;
  private readonly priming = new Priming();
  private taken: number;

  constructor(prepared: PreparedPlan, run: Pick<Run, 'id' | 'samples'>, onLive: Sampler['onLive'] = () => {}) {
    this.prepared = prepared;
    this.runId = run.id;
    this.onLive = onLive;
    this.taken = run.samples.length;
  }

  async take(order: Order): Promise<Sample> {
    const { series, clients, span } = order;
    // Data that is not ours gets nothing beyond the plan.
    const primingMs = span.warmupMs > 0 && !this.keepsData(series) ? this.priming.claimMs(series, clients) : 0;
    if (primingMs > 0)
      await this.attempt({ ...order, span: { warmupMs: 0, windowMs: primingMs, ops: undefined } }, true);
    const pausesMs: number[] = [];
    while (pausesMs.length <= MOST_RETAKES) {
      const sample = await this.attempt(order);
      if (sample.metrics?.pauseMs === undefined) return pausesMs.length > 0 ? { ...sample, pausesMs } : sample;
      pausesMs.push(sample.metrics.pauseMs);
    }
    throw new Error(
      `The machine slept or Kilohertz was paused in ${pausesMs.length} tries at one sample. Keep it awake, then resume the run.`,
    );
  }

  private keepsData(series: Series): boolean {
    return series.inPlace || this.prepared.resources.storeOf(series).keepsData === true;
  }

  private async attempt(order: Order, isPriming = false): Promise<Sample> {
    const { resources, data } = this.prepared;
    const { series, clients, repeat } = order;
    const store = resources.storeOf(series);
    const name = `${this.runId}-${++this.taken}-series${series.id + 1}-clients${clients}-repeat${repeat + 1}`;
    const checkout = await data.checkOut(series, name);
    // Data that is never reset must not meet the same keys twice. Otherwise every series draws the same numbers.
    const keepsData = this.keepsData(series);
    const spec = data.spec(series, checkout.endpoint, [keepsData ? this.taken : repeat], order.script);
    const isChecked = spec.workload.check && !keepsData;
    const group = clientGroupFor(resources, spec, clients);
    let failed = true;
    try {
      resources.confinement.apply(series.cores, [...(await store.pids()), ...group.pids]);
      await group.open();
      const rowsBefore = isChecked ? await group.countWrites() : 0;
      await resources.quiet();
      const watched = { series, checkout, databasePids: await store.pids(), cores: resources.confinement.cores };
      const { outcomes, window, metrics } = await this.measure(group, order, watched);
      const checkedWrites = isChecked ? checkWrites(outcomes, (await group.countWrites()) - rowsBefore) : undefined;
      const outcome = outcomes.at(-1)!;
      if (keepsData)
        data.continueSequence(
          series,
          Math.max(...[...outcome.clients, ...outcome.server].map(({ sequenceEnd }) => sequenceEnd)),
        );
      await checkout.beforeClose?.();
      failed = false;
      return {
        series: series.id,
        clients,
        repeat,
        threads: group.threads,
        ...tally(outcome, window),
        ...metricFields(metrics, outcome, series),
        checkedWrites,
      };
    } finally {
      await group.close(failed);
      // After a failure the run ends, and its resources are all taken down.
      if (!failed) await checkout.afterClose(isPriming);
    }
  }

  private async measure(
    group: ClientGroup,
    { span, rate }: Order,
    watched: Omit<Watched, 'startMs' | 'endMs'>,
  ): Promise<{ outcomes: Outcome[]; window: Window; metrics: Metrics }> {
    const { plan, signal } = this.prepared.resources.context;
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
    const window = windowOf(warmsApart ? 0 : span.warmupMs, span.windowMs, span.ops);

    const [startMs, endMs] = [clockMs() + window.startMs, clockMs() + window.endMs];
    const stopProbes = startProbes({ ...watched, startMs, endMs });
    const stopLive = followRate(group, startMs, endMs, this.onLive);
    let metrics: Metrics;
    try {
      outcomes.push(await group.run(window));
      // At a low rate the last operation may end well before the window does.
      if (span.ops === undefined) await delay(Math.max(0, endMs - clockMs()), undefined, { signal });
    } finally {
      stopLive();
      metrics = await stopProbes();
    }
    return { outcomes, window, metrics };
  }
}

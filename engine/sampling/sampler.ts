// Takes one sample at a time: fresh data, connected clients, one window under the probes, and a check of the rows.
// A sample that comes back is whole. One that was paused is taken again, and any other trouble throws.
// A long one is also handed over in part as it goes.
import { setTimeout as delay } from 'node:timers/promises';
import { clockMs } from '../../core/base/clock.ts';
import { databaseOf } from '../../core/databases/index.ts';
import type { Span } from '../../core/plan/span.ts';
import type { Course } from '../../core/run/course.ts';
import type { Run, Series } from '../../core/run/run.ts';
import type { Purpose, Sample } from '../../core/run/sample.ts';
import type { SeriesSpec, Window } from '../../workers/messages.ts';
import { availableCores } from '../os/machine.ts';
import { startProbes } from '../probes/index.ts';
import type { Metrics, Watched } from '../probes/probe.ts';
import { clientGroupFor } from './choose-group.ts';
import type { ClientGroup, Outcome } from './client-group.ts';
import type { PreparedPlan } from './prepared-plan.ts';
import { accompanied, NO_TIMEOUT_MS, type Companion } from './open-window.ts';
import { Priming } from './priming.ts';
import { Settling } from './settling.ts';
import { Spares } from './spares.ts';
import { checkWrites, tally } from './tally.ts';
import { Tidying } from './tidying.ts';
import { followRate } from './live-rate.ts';
import { LongWindow, seenIn, stepMsFor, type Measured } from './long-window.ts';
import { BusyCores } from '../probes/why/busy-cores.ts';
import { WhyProbe } from '../probes/why/index.ts';

const MOST_RETAKES = 3;

export interface Order {
  series: Series;
  clients: number;
  repeat: number;
  span: Span;
  script?: number;
  rate: number | undefined;
  /** A result, if absent. */
  purpose?: Purpose;
  /** Makes what runs beside the clients. The window is then open, and `span` only a guess at its length. */
  companion?: () => Companion;
  /** Given for a window that is to be saved as it goes. With nothing, it withdraws what it was given. */
  keep?: (part?: Sample) => Promise<void>;
}

/** CPU and the WAL have fields of their own in the run format. Whatever else the probes gave stays a metric. */
function metricFields(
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

/** A count that the rows contradict is thrown away, with any part of it that was saved. */
async function check({ keep }: Order, outcomes: readonly Outcome[], rowsAdded: number): Promise<number> {
  try {
    return checkWrites(outcomes, rowsAdded);
  } catch (error) {
    await keep?.();
    throw error;
  }
}

/** Room for the values of sequence() that a dropped sample took. A 32-bit key has room for 200 such gaps. */
const RESUMED_GAP = 10_000_000;

const sequenceEndOf = ({ clients, server }: Outcome): number =>
  Math.max(...[...clients, ...server].map(({ sequenceEnd }) => sequenceEnd));

export class Sampler {
  private readonly prepared: PreparedPlan;
  private readonly runId: string;
  private readonly onLive: (khz: number | undefined) => void;
  private readonly priming = new Priming();
  private readonly tidying = new Tidying();
  private readonly settlings = new Map<string, Settling>();
  private readonly spares: Spares;
  private taken: number;

  constructor(prepared: PreparedPlan, run: Pick<Run, 'id' | 'samples'>, onLive: Sampler['onLive'] = () => {}) {
    this.prepared = prepared;
    this.spares = new Spares(prepared.data, prepared.series);
    this.runId = run.id;
    this.onLive = onLive;
    this.taken = run.samples.length;
    const takenUpTo = run.samples.reduce((most, { sequenceEnd = 0 }) => Math.max(most, sequenceEnd), 0);
    for (const series of prepared.series)
      if (takenUpTo > 0 && this.keepsData(series)) prepared.data.continueSequence(series, takenUpTo + RESUMED_GAP);
  }

  async take(order: Order): Promise<Sample> {
    const { series, clients, span } = order;
    // Data that is not ours gets nothing beyond the plan.
    const primingMs = span.warmupMs > 0 && !this.keepsData(series) ? this.priming.claimMs(series, clients) : 0;
    if (primingMs > 0)
      await this.attempt(
        { ...order, keep: undefined, companion: undefined, span: { warmupMs: 0, windowMs: primingMs, ops: undefined } },
        true,
      );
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

  /** A warm-up that the user has set is kept to. */
  private settlingOf({ series, clients, script, span }: Order): Settling | undefined {
    if (databaseOf(series).isEmbedded || span.warmupMs === 0) return undefined;
    if (this.prepared.resources.context.plan.warmupMs !== undefined) return undefined;
    const key = `${series.id} ${clients} ${script}`;
    if (!this.settlings.has(key)) this.settlings.set(key, new Settling());
    return this.settlings.get(key);
  }

  private async attempt(order: Order, isPriming = false): Promise<Sample> {
    const { resources, data } = this.prepared;
    const { series, clients, repeat } = order;
    const store = resources.storeOf(series);
    const name = `${this.runId}-${++this.taken}-series${series.id + 1}-clients${clients}-repeat${repeat + 1}`;
    const companion = order.companion?.();
    // A fixed count is of exactly the seeded rows, and a long window is to show what its own writes do.
    const mustBeFresh = companion !== undefined || order.span.ops !== undefined || order.purpose === 'sustained';
    const lease = await this.spares.checkOut(series, name, mustBeFresh, companion !== undefined);
    const { checkout, isCarriedOn } = lease;
    // Data that is never reset must not meet the same keys twice. Otherwise every series draws the same numbers.
    const keepsData = this.keepsData(series);
    const { watch, timeoutMs = NO_TIMEOUT_MS } = resources.context.plan;
    const isWatched = watch !== false && !companion;
    const stream = keepsData ? [this.taken] : isCarriedOn ? [repeat, this.taken] : [repeat];
    const usual = data.spec(series, checkout.endpoint, stream, order.script);
    const spec = {
      ...usual,
      seeding: { ...usual.seeding, sequenceStart: Math.max(usual.seeding.sequenceStart, lease.sequenceEnd) },
      isWatched,
      // A companion may hold the clients up for any time, and may change what the check counts.
      ...(companion && { timeoutMs }),
    };
    const isChecked = spec.workload.check && !keepsData && !isPriming && !companion;
    const group = clientGroupFor(resources, spec, clients);
    let done: { sample: Sample; outcomes: Outcome[]; why: WhyProbe | undefined; wasQuiet: boolean } | undefined;
    try {
      resources.confinement.apply(series.cores, [...(await store.pids()), ...group.pids]);
      await group.open();
      const rowsBefore = isChecked ? await group.countWrites() : 0;
      // Only a plain window can be taken again at little cost.
      const isPlain = !mustBeFresh && !stepMsFor(order.span, series);
      const mayOverlap = isPlain && !resources.context.plan.keep;
      const wasTidy = await this.tidying.beside(mayOverlap ? order.span.warmupMs : 0, resources.quiet());
      const { folder } = store;
      const busyCores = resources.agents ? undefined : new BusyCores(resources.confinement.cores, series.cores);
      const why = isWatched ? await WhyProbe.open(spec, checkout, busyCores) : undefined;
      const watched = {
        why,
        series,
        checkout,
        folder,
        // Watching the server is our work, and would be a good part of a light load's.
        databasePids: (await store.pids()).filter((pid) => pid !== checkout.admin?.pid),
        cores: resources.confinement.cores,
      };
      const sampleOf = ({ fields, outcome, metrics }: Measured): Sample => ({
        series: series.id,
        clients,
        repeat,
        purpose: order.purpose ?? 'result',
        threads: group.threads,
        ...fields,
        ...why?.total,
        ...companion?.fieldsBy(outcome),
        ...metricFields(metrics, outcome, series),
        carriedOn: isCarriedOn || undefined,
        sequenceEnd: (keepsData && sequenceEndOf(outcome)) || undefined,
      });
      const earliestStartMs = clockMs() + order.span.warmupMs;
      const takeWindow = (): ReturnType<Sampler['measure']> =>
        this.measure(group, order, watched, companion && { companion, spec }, (part) => order.keep!(sampleOf(part)));
      let measured = await takeWindow();
      const outcomes = [...measured.outcomes];
      const settling = isPlain && !isPriming && !keepsData ? this.settlingOf(order) : undefined;
      const spanMs = order.span.warmupMs + order.span.windowMs;
      const windows = [sampleOf(measured)];
      while (settling?.needsAnother(windows, windows.length * spanMs) && !measured.metrics.pauseMs) {
        why?.forget();
        measured = await takeWindow();
        measured.metrics.settlingMs = windows.length * spanMs;
        outcomes.push(...measured.outcomes);
        windows.push(sampleOf(measured));
      }
      const checkedWrites = isChecked
        ? await check(order, outcomes, (await group.countWrites()) - rowsBefore)
        : undefined;
      if (keepsData) data.continueSequence(series, sequenceEndOf(measured.outcome));
      lease.sequenceEnd = sequenceEndOf(measured.outcome);
      if (!checkout.reuse) await checkout.beforeClose?.();
      done = { sample: { ...sampleOf(measured), checkedWrites }, outcomes, why, wasQuiet: wasTidy(earliestStartMs) };
    } finally {
      await group.close(!done);
    }
    // After a failure the run ends, and its resources are all taken down.
    const sample =
      (await done.why?.withCosts(
        done.sample,
        done.outcomes.flatMap(({ clients }) => clients),
      )) ?? done.sample;
    const stands = await this.spares.giveBack(lease, series, sample, order.span, isPriming);
    return stands && done.wasQuiet ? sample : this.attempt(order, isPriming);
  }

  private async measure(
    group: ClientGroup,
    order: Order,
    untimed: Omit<Watched, 'startMs' | 'endMs'>,
    beside: { companion: Companion; spec: SeriesSpec } | undefined,
    keep: (part: Measured) => Promise<void>,
  ): Promise<Measured & { outcomes: Outcome[] }> {
    const { series, rate } = order;
    const span = beside ? { ...order.span, windowMs: Infinity } : order.span;
    const isSustained = order.purpose === 'sustained';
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
    const stepMs = order.keep && stepMsFor(span, series, rate, isSustained);
    const window = { ...windowOf(warmsApart ? 0 : span.warmupMs, span.windowMs, span.ops), stepMs };

    const [startMs, endMs] = [clockMs() + window.startMs, clockMs() + window.endMs];
    const watched = { ...untimed, startMs, endMs };
    const stopProbes = startProbes(watched);
    const stopLive = followRate(group, startMs, endMs, this.onLive);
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
}

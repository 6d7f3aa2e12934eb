// Takes one sample at a time: fresh data, connected clients, one window under the probes, and a check of the rows.
// A sample that comes back is whole. One that was paused is taken again, and any other trouble throws.
// A long one is also handed over in part as it goes.
import { clockMs } from '../../core/base/clock.ts';
import { databaseOf } from '../../core/databases/index.ts';
import type { Run, Series } from '../../core/run/run.ts';
import type { Sample } from '../../core/run/sample.ts';
import { BusyCores } from '../probes/why/busy-cores.ts';
import { WhyProbe } from '../probes/why/index.ts';
import { clientGroupFor } from './choose-group.ts';
import type { Outcome } from './client-group.ts';
import { stepMsFor, type Measured } from './long-window.ts';
import { measure, metricFields, type Setting, type Taken } from './measure.ts';
import { NO_TIMEOUT_MS } from './open-window.ts';
import type { Order } from './order.ts';
import type { PreparedPlan } from './prepared-plan.ts';
import { Priming } from './priming.ts';
import { Settling } from './settling.ts';
import { Spares } from './spares.ts';
import { checkWrites } from './tally.ts';
import { Tidying } from './tidying.ts';

const MOST_RETAKES = 3;
/** Of a window's start. Even if freeing files stopped every client, it could move the rate by no more than the share. */
const MOST_UNTIDY = { share: 0.02, ms: 20 };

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

/** The last of as many windows as the server needs to settle, with the outcomes of them all. */
async function measureSettled(
  setting: Setting,
  settling: Settling | undefined,
  sampleOf: (measured: Measured) => Sample,
): Promise<Taken> {
  const spanMs = setting.order.span.warmupMs + setting.order.span.windowMs;
  let measured = await measure(setting);
  const outcomes = [...measured.outcomes];
  const windows = [sampleOf(measured)];
  while (settling?.needsAnother(windows, windows.length * spanMs) && !measured.metrics.pauseMs) {
    setting.watched.why?.forget();
    measured = await measure(setting);
    measured.metrics.settlingMs = windows.length * spanMs;
    outcomes.push(...measured.outcomes);
    windows.push(sampleOf(measured));
  }
  return { ...measured, outcomes };
}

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
    const { plan, signal } = resources.context;
    const { watch, timeoutMs = NO_TIMEOUT_MS } = plan;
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
      const mayOverlap = isPlain && !plan.keep;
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
      const untidyMs = Math.min(MOST_UNTIDY.ms, MOST_UNTIDY.share * order.span.windowMs);
      const tidyByMs = clockMs() + group.leadMs + order.span.warmupMs + untidyMs;
      const keep = (part: Measured): Promise<void> => order.keep!(sampleOf(part));
      const beside = companion && { companion, spec };
      const measured = await measureSettled(
        { group, order, watched, beside, plan, signal, keep, onLive: this.onLive },
        isPlain && !isPriming && !keepsData ? this.settlingOf(order) : undefined,
        sampleOf,
      );
      checkout.afterWindow?.();
      const { outcomes } = measured;
      const checkedWrites = isChecked
        ? await check(order, outcomes, (await group.countWrites()) - rowsBefore)
        : undefined;
      if (keepsData) data.continueSequence(series, sequenceEndOf(measured.outcome));
      lease.sequenceEnd = sequenceEndOf(measured.outcome);
      if (!checkout.reuse) await checkout.beforeClose?.();
      done = { sample: { ...sampleOf(measured), checkedWrites }, outcomes, why, wasQuiet: wasTidy(tidyByMs) };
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
}

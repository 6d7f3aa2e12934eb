import type { Caller } from '../../core/contracts/engine.ts';
import { budgetMsOf, spanOf } from '../../core/plan/load.ts';
import { fold, type RunEvent } from '../../core/run/events.ts';
import { meanMs } from '../../core/run/histogram.ts';
import type { Run } from '../../core/run/run.ts';
import { isWhole, khzOf, type Sample } from '../../core/run/sample.ts';
import type { Sampling, SampleRequest } from '../schedules/schedule.ts';
import type { PreparedPlan } from './prepared-plan.ts';
import { ProgressTracker } from './progress.ts';
import { Sampler } from './sampler.ts';
import { khzIn } from '../../core/run/course.ts';
import { compileScripts } from '../../core/script/sources.ts';

function expectedLatencyMs({ plan, samples }: Run, { series, clients, rate }: SampleRequest): number {
  const flatOut = samples.filter(
    (sample) => sample.series === series.id && (sample.rate ?? sample.script) === undefined,
  );
  if (rate !== undefined) {
    // Known only in a capacity search, which runs flat out first.
    const same = flatOut.find((sample) => sample.clients === clients);
    return (same && meanMs(same.latency)) ?? 0;
  }
  // By Little's law, from the first pass at the level below, so that all of a point's repeats get the same window.
  const below = flatOut.findLast(
    (sample) => sample.repeat === 0 && sample.clients < clients && plan.clients.includes(sample.clients),
  );
  return below?.ops ? (clients * (series.batch ?? 1)) / khzOf(below) : 0;
}

/** Gives a schedule real samples, and tells the caller of each. */
export function liveSampling(prepared: PreparedPlan, started: Run, emit: Caller['emit']): Sampling {
  let run = started;
  // A run that is carried on may have been given another budget than its own plan's.
  const progress = new ProgressTracker(run.plan, budgetMsOf(prepared.plan, run.series), run.tuning?.spentMs);
  /** Of a long window, whose mean would hide how it is doing now. */
  let latestKhz: number | undefined;
  const report = (liveKhz?: number): void => void emit({ type: 'progress', ...progress.now(latestKhz ?? liveKhz) });
  const wholeRun = (): Run => ({ ...run, samples: run.samples.filter(isWhole) });
  const sampler = new Sampler(prepared, run, report);
  async function add(event: RunEvent): Promise<void> {
    run = fold(run, event)!;
    await emit(event);
  }
  return {
    get run() {
      return wholeRun();
    },
    async takeSample(step, later) {
      latestKhz = undefined;
      progress.begin(step, later);
      report();
      const span = step.span ?? spanOf(run.plan, expectedLatencyMs(wholeRun(), step));
      const marks = { round: step.round, script: step.script };
      const position = run.samples.length;
      const keep = (part?: Sample): Promise<void> => {
        latestKhz = part && khzIn(part.course!.stretches.at(-1)!);
        return add({ type: 'part', sample: part && { ...part, ...marks }, position });
      };
      const sample = { ...(await sampler.take({ ...step, span, keep })), ...marks };
      await add({ type: 'sample', sample, ...(position < run.samples.length && { position }) });
      progress.finish(step);
      return sample;
    },
    found: (capacity) => add({ type: 'capacity', capacity }),
    leftMs: () => progress.leftMs,
    elapsedMs: () => progress.elapsedMs,
    async addSeries(asked) {
      const series = await prepared.data.prepare(asked);
      await add({ type: 'series', series });
      return series;
    },
    async indexesFor(series, indexes) {
      const { statements } = compileScripts(run.workloads[series.workload]!, series.database, series.variables);
      const { proposeIndexes } = await import('../tuning/indexes.ts');
      return proposeIndexes(
        indexes.map((index) => statements[index]!),
        await prepared.data.tablesOf(series),
        series.database,
      );
    },
    async onCopy(series, activity, use) {
      void emit({ type: 'progress', ...progress.now(), activity: `${series.label}: ${activity}` });
      const checkout = await prepared.data.checkOut(series, 'copy', true);
      const result = await use(prepared.data.spec(series, checkout.endpoint, []), prepared.resources.context.signal);
      await checkout.afterClose(true);
      return result;
    },
    tuned: (tuning) => add({ type: 'tuning', tuning }),
  };
}

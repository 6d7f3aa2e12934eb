import type { Caller } from '../../core/contracts/engine.ts';
import { spanOf } from '../../core/plan/load.ts';
import { fold, type RunEvent } from '../../core/run/events.ts';
import { meanMs } from '../../core/run/histogram.ts';
import type { Run } from '../../core/run/run.ts';
import { khzOf } from '../../core/run/sample.ts';
import type { Sampling, Step } from '../schedules/schedule.ts';
import type { PreparedPlan } from './prepared-plan.ts';
import { ProgressTracker } from './progress.ts';
import { Sampler } from './sampler.ts';

function expectedLatencyMs({ samples }: Run, { series, clients, rate }: Step): number {
  const flatOut = samples.filter(
    (sample) => sample.series === series.id && (sample.rate ?? sample.script) === undefined,
  );
  if (rate !== undefined) {
    // Known only in a capacity search, which runs flat out first.
    const same = flatOut.find((sample) => sample.clients === clients);
    return (same && meanMs(same.latency)) ?? 0;
  }
  // By Little's law, from the first pass at the level below, so that all of a point's repeats get the same window.
  const below = flatOut.findLast((sample) => sample.repeat === 0 && sample.clients < clients);
  return below?.ops ? (clients * (series.batch ?? 1)) / khzOf(below) : 0;
}

/** Gives a schedule real samples, and tells the caller of each. */
export function liveSampling(prepared: PreparedPlan, started: Run, emit: Caller['emit']): Sampling {
  let run = started;
  const progress = new ProgressTracker(run.plan);
  const report = (liveKhz?: number): void => void emit({ type: 'progress', ...progress.now(liveKhz) });
  const sampler = new Sampler(prepared, run, report);
  async function add(event: RunEvent): Promise<void> {
    run = fold(run, event)!;
    await emit(event);
  }
  return {
    get run() {
      return run;
    },
    async takeSample(step, later) {
      progress.begin(step, later);
      report();
      const span = step.span ?? spanOf(run.plan, expectedLatencyMs(run, step));
      const sample = { ...(await sampler.take({ ...step, span })), probe: step.probe, script: step.script };
      await add({ type: 'sample', sample });
      progress.finish(step);
      return sample;
    },
    found: (capacity) => add({ type: 'capacity', capacity }),
  };
}

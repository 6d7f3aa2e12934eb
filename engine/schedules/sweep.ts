import { repeatsOf } from '../../core/plan/load.ts';
import type { Schedule } from './schedule.ts';
import type { Purpose } from '../../core/run/sample.ts';

/** The whole sweep once, then again, with the series taking turns. A resumed run skips what it already has. */
export const sweepFor =
  (purpose: Purpose): Schedule =>
  async ({ run: { plan, series: all, samples }, takeSample }) => {
    const done = new Set(samples.map(({ series, clients, repeat }) => `${series} ${clients} ${repeat}`));
    const steps = Array.from({ length: repeatsOf(plan) }, (_, repeat) => repeat)
      // Every other pass reverses the series, so that none always runs in another's wake.
      .flatMap((repeat) =>
        plan.clients.flatMap((clients) =>
          (repeat % 2 ? all.toReversed() : all).map((series) => ({
            series,
            clients,
            repeat,
            purpose,
            rate: plan.rate,
          })),
        ),
      )
      .filter(({ series, clients, repeat }) => !done.has(`${series.id} ${clients} ${repeat}`));
    for (const [index, step] of steps.entries()) await takeSample(step, steps.slice(index + 1));
  };

export const sweep = sweepFor('result');

import { groupsOf, unique } from '../../core/base/collections.ts';
import { ownCostsOf, type OwnCost } from '../../core/conclusions/own-costs.ts';
import type { Schedule } from './schedule.ts';
import { isAdaptive } from '../../core/plan/load.ts';
import { inPairedOrder } from '../../core/base/paired.ts';
import { spanBy, type WindowRule } from '../../core/plan/span.ts';

const MOST_PAIRS = 10;
const WINDOW: WindowRule = { usual: { warmupMs: 100, windowMs: 300, longestMs: 10_000 }, fixed: {} };
/** With one client, a window needs more of its operations than usual. */
const LATENCIES_PER_WINDOW = 20;

const isOpen = ({ rate }: OwnCost): boolean => rate === undefined || rate.outcome === 'undecided';

/** Each script of a mix alone, with one client, under each change and its baseline, until the difference is clear. */
export const ownCosts: Schedule = async (sampling) => {
  const { plan, samples, seed } = sampling.run;
  const mostPairs = plan.repeats ?? (plan.effort === 'quick' ? 1 : MOST_PAIRS);
  const begun = Math.max(0, ...samples.map(({ script, repeat }) => (script === undefined ? 0 : repeat)));
  for (let repeat = begun; repeat < mostPairs; repeat++) {
    if (isAdaptive(plan) && repeat > 0 && sampling.leftMs() <= 0) return;
    const open = ownCostsOf(sampling.run).filter(isOpen);
    const steps = groupsOf(open, ({ baseline, script }) => `${baseline.id} ${script}`).flatMap((group) => {
      const [{ baseline, script }] = group;
      const sides = unique([baseline, ...group.map(({ series }) => series)]);
      // The mix has already shown how long it takes. Waiting for its turn there only lengthens the window.
      const slowestMs = Math.max(
        ...sides.map(({ id }) => {
          const timing = samples.find((each) => each.series === id && each.scripts[script]?.count)?.scripts[script];
          return timing ? timing.totalMs / timing.count : 0;
        }),
      );
      const span = spanBy(WINDOW, LATENCIES_PER_WINDOW * slowestMs);
      return inPairedOrder(sides, repeat, seed, script).map((series) => ({
        series,
        script,
        span,
        clients: 1,
        repeat,
        rate: undefined,
        purpose: 'own-cost' as const,
      }));
    });
    const missing = steps.filter(
      ({ series, script }) =>
        !samples.some((each) => each.series === series.id && each.script === script && each.repeat === repeat),
    );
    for (const [index, step] of missing.entries()) await sampling.takeSample(step, missing.slice(index + 1));
  }
};

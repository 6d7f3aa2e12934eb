import { maxBy } from '../core/collections.ts';
import { keptRate } from '../core/findings/rate.ts';
import { meetsGoal } from '../core/goal.ts';
import { CAPACITY_SEARCH_STEPS, repeatsOf } from '../core/load.ts';
import type { Capacity, Series } from '../core/run.ts';
import { khzOf, type Sample } from '../core/sample.ts';
import type { Sweep } from './sweep.ts';

const NEAR_PEAK = 0.95;
const CLOSE_ENOUGH = 1.04;
const BACK_OFF = 0.85;
const MOST_CONFIRMATIONS = 8;

const rounded = (rate: number): number => Number(rate.toPrecision(3));

async function findCapacity(sweep: Sweep, series: Series): Promise<Capacity> {
  const { run } = sweep;
  const { plan } = run;
  const flatOut: Sample[] = [];
  for (const clients of plan.clients)
    flatOut.push(await sweep.take({ series, clients, repeat: 0, rate: undefined, probe: true }));
  const peakKhz = khzOf(maxBy(flatOut, khzOf)!);
  const { clients } = flatOut.find((sample) => khzOf(sample) >= peakKhz * NEAR_PEAK)!;

  let [holds, fails] = [0, peakKhz * 1000 * CLOSE_ENOUGH];
  for (let step = 0; step < CAPACITY_SEARCH_STEPS && fails > holds * CLOSE_ENOUGH; step++) {
    const rate = rounded((holds + fails) / 2);
    if (meetsGoal(run, [await sweep.take({ series, clients, repeat: 0, rate, probe: true })])) holds = rate;
    else fails = rate;
  }

  // One window can be lucky, so the rate must hold over all the repeats together, or a lower one is tried.
  for (
    let attempt = 0, rate = holds;
    attempt < MOST_CONFIRMATIONS && rate > 0;
    attempt++, rate = rounded(rate * BACK_OFF)
  ) {
    // A resumed run may have been at this rate before, and those repeats are part of its point.
    const repeats = sweep.samples.filter(
      (sample) => sample.series === series.id && sample.rate === rate && !sample.probe,
    );
    while (repeats.length < repeatsOf(plan) && repeats.every((sample) => keptRate(run, sample)))
      repeats.push(await sweep.take({ series, clients, repeat: repeats.length, rate }));
    if (meetsGoal(run, repeats)) return { series: series.id, clients, rate };
  }
  return { series: series.id, clients, rate: null };
}

export async function searchCapacities(sweep: Sweep): Promise<void> {
  const { plan, capacities } = sweep.run;
  const waiting = sweep.run.series.filter(({ id }) => !capacities.some(({ series }) => series === id));
  const levels = [
    ...plan.clients,
    ...new Array<number>(CAPACITY_SEARCH_STEPS + repeatsOf(plan)).fill(plan.clients[0]!),
  ];
  for (const [index, series] of waiting.entries()) {
    sweep.upcoming = waiting.slice(index).flatMap((each) => levels.map((clients) => ({ series: each, clients })));
    await sweep.emit({ type: 'capacity', capacity: await findCapacity(sweep, series) });
  }
}

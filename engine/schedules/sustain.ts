import { seriesById } from '../../core/run/run.ts';
import { capacity } from './capacity.ts';
import type { Sampling, Schedule } from './schedule.ts';
import { sweep } from './sweep.ts';

const takingBy = (sampling: Sampling, takeSample: Sampling['takeSample']): Sampling => ({
  ...sampling,
  takeSample,
  get run() {
    return sampling.run;
  },
});

/** An unbroken window for each point, or for each capacity once all are found. A resumed run skips those that it has. */
export const sustain: Schedule = async (sampling) => {
  const { plan, series: all } = sampling.run;
  if (!plan.capacity)
    return sweep(takingBy(sampling, (step, later) => sampling.takeSample({ ...step, sustained: true }, later)));

  const expected = all.map((series) => ({ series, clients: plan.clients[0]!, sustained: true }));
  await capacity(takingBy(sampling, (step, later) => sampling.takeSample(step, [...later, ...expected])));
  const { run } = sampling;
  const steps = run.capacities.flatMap(({ series, clients, rate }) =>
    rate === null || run.samples.some((sample) => sample.sustained && sample.series === series)
      ? []
      : { series: seriesById(run, series), clients, rate, repeat: 0, sustained: true },
  );
  for (const [index, step] of steps.entries()) await sampling.takeSample(step, steps.slice(index + 1));
};

// A resumed run skips the windows that it has.
import { modeOf } from '../../core/modes/index.ts';
import { lasting } from '../../core/modes/sustained/mode.ts';
import { spanBy, type Span } from '../../core/plan/span.ts';
import { seriesById, type Run } from '../../core/run/run.ts';
import type { Schedule } from './schedule.ts';
import { sweepFor } from './sweep.ts';

export const sustained = sweepFor('sustained');

export function sustainedSpanOf({ plan }: Run): Span | undefined {
  const { window, sustainMs } = modeOf(plan);
  return sustainMs === undefined ? undefined : spanBy(lasting(window, sustainMs));
}

/** An unbroken window at each capacity, once all are found, if the plan asks for that. */
export const sustainCapacities: Schedule = async ({ run, takeSample }) => {
  const span = sustainedSpanOf(run);
  const steps = run.capacities.flatMap(({ series, clients, rate }) =>
    !span || rate === null || run.samples.some((sample) => sample.purpose === 'sustained' && sample.series === series)
      ? []
      : { series: seriesById(run, series), clients, rate, span, repeat: 0, purpose: 'sustained' as const },
  );
  for (const [index, step] of steps.entries()) await takeSample(step, steps.slice(index + 1));
};

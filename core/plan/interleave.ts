import type { Comparison } from '../conclusions/compare.ts';
import { InputError } from '../base/errors.ts';
import { isAdaptive, repeatsOf } from './load.ts';
import { experimentOf, experimentsOf, type Plan } from './plan.ts';
import { repeatsNeeded } from '../base/statistics.ts';

/** One plan that measures all the runs' series in turn, under the first run's load, with enough repeats for a verdict. */
export function interleavedPlan(comparison: Comparison): Plan {
  const { sides } = comparison;
  const [first, ...alongside] = sides.flatMap(({ run, name }) =>
    experimentsOf(run.plan).map((experiment) => ({
      ...experimentOf(experiment),
      label: [name, experiment.label].filter(Boolean).join(', ').slice(0, 200),
    })),
  );
  if (alongside.length > 7)
    throw new InputError('These runs hold more than 8 experiments between them. Compare fewer.');
  const { plan } = sides[0]!.run;
  const name = `Interleaved: ${sides.map((side) => side.name).join(' and ')}`.slice(0, 200);
  return {
    ...plan,
    ...first,
    alongside,
    name,
    description: undefined,
    published: undefined,
    repeats: isAdaptive(plan) ? undefined : Math.max(repeatsOf(plan), repeatsNeeded(comparison.alpha)),
  };
}

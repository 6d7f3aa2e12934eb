import { shortNameOf, type Comparison } from '../conclusions/compare.ts';
import { unique } from '../base/collections.ts';
import { InputError } from '../base/errors.ts';
import { isAdaptive, repeatsOf } from './load.ts';
import { experimentOf, experimentsOf, type Plan } from './plan.ts';
import { repeatsNeeded } from '../base/statistics.ts';
import { machinesOf } from './machines.ts';

/** A run has one host and one set of agents, so runs that differ in them cannot become one. */
export const canInterleave = ({ sides }: Comparison): boolean =>
  unique(sides.map(({ run }) => machinesOf(run.plan))).length === 1;

/** One plan that measures all the runs' series in turn, under the first run's load, with enough repeats for a verdict. */
export function interleavedPlan(comparison: Comparison): Plan {
  const { sides } = comparison;
  if (!canInterleave(comparison))
    throw new InputError('These runs used different hosts or agents, so one run cannot hold them. Run each again.');
  const [first, ...alongside] = sides.flatMap((side) =>
    experimentsOf(side.run.plan).map((experiment) => ({
      ...experimentOf(experiment),
      label: [shortNameOf(side, comparison), experiment.label].filter(Boolean).join(', ').slice(0, 200),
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

// Workloads that the user keeps. A plan holds a copy of one, so that it and its runs stand alone.
import { findWorkload, variablesOf } from './series.ts';
import { experimentsOf, type Experiment, type Plan } from './plan.ts';
import type { BuiltInWorkloads, Workload } from './workload.ts';

/** A preset's question, asked of other workloads. What it says only of its own is left out. */
export function askedOf(preset: Plan, workloads: Workload[], builtIns: BuiltInWorkloads): Plan {
  const known = new Set(workloads.flatMap((workload) => [...variablesOf(workload, false)]));
  const asked = <T extends Experiment>(experiment: T): T => {
    const theirs = experiment.workloads.flatMap((named) => Object.keys(findWorkload(named, builtIns).variables));
    return {
      ...experiment,
      workloads,
      variables: Object.fromEntries(Object.entries(experiment.variables).filter(([name]) => !theirs.includes(name))),
      vary: experiment.vary.filter(({ name }) => !theirs.includes(name) || known.has(name)),
    };
  };
  return {
    ...asked(preset),
    alongside: preset.alongside?.map(asked),
    name: `${workloads.map(({ name }) => name).join(', ')}: ${preset.name}`.slice(0, 200),
    description: undefined,
    published: undefined,
  };
}

/** A plan names a built-in workload, and holds any other whole. */
export const isBuiltIn = (plan: Plan, workloadName: string): boolean =>
  experimentsOf(plan).some(({ workloads }) => workloads.includes(workloadName));

export function unusedName(name: string, taken: readonly { name: string }[]): string {
  let unused = name;
  for (let count = 2; taken.some((each) => each.name === unused); count++) unused = `${name}-${count}`;
  return unused;
}

/** The first value of each variable of the user's SQL that the plan varies. */
export function variedVariables({ workloads, vary }: Pick<Plan, 'workloads' | 'vary'>): Record<string, string> {
  const mentioned = workloads.flatMap((each) => (typeof each === 'string' ? [] : [...variablesOf(each, false)]));
  return Object.fromEntries(vary.flatMap(({ name, values }) => (mentioned.includes(name) ? [[name, values[0]!]] : [])));
}

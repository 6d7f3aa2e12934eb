import { databaseOf } from '../databases/index.ts';
import type { Point } from '../run/points.ts';
import type { Run, Series } from '../run/run.ts';
import { experimentOf, experimentsOf, type PlanInput } from './plan.ts';
import { VARIANT, withChange } from './variants.ts';

export const USUAL_SUSTAIN_MS = 600_000;

const only = <T>(record: Record<string, T>, keeps: (name: string) => boolean): Record<string, T> =>
  Object.fromEntries(Object.entries(record).filter(([name]) => keeps(name)));

/** The changes, for `editPlan`, that leave a run's plan with just this series. */
function onlySeries({ plan, workloads }: Run, series: Series): PlanInput {
  const experiment =
    experimentsOf(plan).find(
      ({ label = '', databases, workloads: named }) =>
        label === series.side &&
        databases.includes(series.target) &&
        named.some((each) => (typeof each === 'string' ? each.trim() : each.name) === series.workloadName),
    ) ?? plan;
  const workload = workloads[series.workload]!;
  const isBuiltIn = experiment.workloads.includes(workload.name) && series.change === undefined;
  return {
    ...Object.fromEntries(Object.keys(experimentOf(plan)).map((key) => [key, undefined])),
    ...experimentOf(experiment),
    alongside: undefined,
    variants: undefined,
    workloads: [isBuiltIn ? workload.name : withChange(workload, series)],
    databases: [series.target],
    accesses: [series.access],
    vary: series.varied.filter(({ name }) => name !== VARIANT).map(({ name, value }) => ({ name, values: [value] })),
    // What was meant for the other series would now be refused.
    settings: only(experiment.settings, databaseOf(series).ownsSetting),
    variables: only(experiment.variables, (name) => !isBuiltIn || Object.hasOwn(workload.variables, name)),
    latencyMs: series.latencyMs,
    inPlace: series.inPlace,
  };
}

/** The changes that ask whether one point, or one capacity, will last. */
export function sustaining(run: Run, { series, clients, rate }: Point, sustainMs = USUAL_SUSTAIN_MS): PlanInput {
  return {
    ...onlySeries(run, series),
    name: `Will it last? ${run.series.length > 1 ? series.label : run.name.replace(/^Will it last\? /, '')}`.slice(
      0,
      200,
    ),
    description: undefined,
    published: undefined,
    clients: [clients],
    capacity: false,
    rate,
    sustainMs,
  };
}

import { remoteUrlOf } from '../databases/target.ts';
import type { Point } from '../run/points.ts';
import type { Run, Series } from '../run/run.ts';
import { experimentOf, experimentsOf, type PlanInput } from './plan.ts';
import { withChange } from './variants.ts';

export const USUAL_SUSTAIN_MS = 600_000;

/** The changes, for `editPlan`, that leave a run's plan with just this series, and nothing varied. */
export function onlySeries({ plan, workloads }: Run, series: Series): PlanInput {
  const { target, access, settings, concurrency, driver, prepare, queue, latencyMs, retries } = series;
  const { batch, http, cores, threads, inPlace, readOnly } = series;
  const workload = withChange(workloads[series.workload]!, series);
  const isBuiltIn = !series.change && experimentsOf(plan).some((each) => each.workloads.includes(workload.name));
  // A built-in workload refuses the variables that were meant for another.
  const variables = Object.entries(series.variables).filter(([name]) => !isBuiltIn || name in workload.variables);
  const ofServer = { databases: [target], accesses: [access], settings, driver, prepare, queue, latencyMs, retries };
  return {
    ...Object.fromEntries(Object.keys(experimentOf(plan)).map((key) => [key, undefined])),
    ...{
      alongside: undefined,
      tune: undefined,
      rehearsal: undefined,
      description: undefined,
      published: undefined,
      headline: undefined,
      capacity: false,
    },
    ...{ batch, http, cores, threads, inPlace, readOnly },
    // A remote server decides these itself.
    ...(!remoteUrlOf(series) && { ...ofServer, concurrency }),
    workloads: [isBuiltIn ? workload.name : workload],
    variables: Object.fromEntries(variables),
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
    clients: [clients],
    rate,
    sustainMs,
  };
}

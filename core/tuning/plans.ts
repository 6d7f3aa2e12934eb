// The plans on either side of a tuning: what it may start from, and the one that it ends with.
import { editPlan, parsePlan, type Plan, type PlanInput } from '../plan/plan.ts';
import { onlySeries } from '../plan/one-point.ts';
import type { Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { seriesWith } from './candidates.ts';

/** A tuning of one point. A capacity's point has its rate, so the goal is then its p99. */
export function planToTune(run: Run, { series, clients, rate }: Point): PlanInput {
  return editPlan(run.plan, {
    ...onlySeries(run, series),
    ...{
      name: `Tuning ${run.series.length > 1 ? series.label : run.name}`.slice(0, 200),
      clients: [clients],
      rate,
      tune: {},
      sustainMs: undefined,
    },
    ...{ durationMs: undefined, ops: undefined, warmupMs: undefined, repeats: undefined, budgetMs: undefined },
  });
}

/** An ordinary plan, with the changes made. */
export function tunedPlan(run: Run): Plan {
  const tuned = seriesWith(run.series[0]!, run.tuning!.changes, 0);
  const name = `${run.name}, tuned`.slice(0, 200);
  return parsePlan(editPlan(run.plan, { ...onlySeries(run, tuned), name, budgetMs: undefined }));
}

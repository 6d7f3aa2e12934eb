import { groupsOf } from '../../core/base/collections.ts';
import { InputError } from '../../core/base/errors.ts';
import { targetName } from '../../core/databases/target.ts';
import { differencesBetween } from '../../core/run/agreement.ts';
import type { Trial } from '../../core/run/trial.ts';
import { ThreadGroup } from '../sampling/thread-group.ts';
import type { Caller, EngineRequest } from '../../core/contracts/engine.ts';
import { withPreparedPlan } from '../sampling/prepared-plan.ts';
import { variedVariables } from '../../core/plan/kept.ts';
import { variantName } from '../../core/plan/variants.ts';
import { throwEveryMistake } from './every-mistake.ts';

/** Runs one operation of each script on each database, on freshly seeded data, and compares the rows. */
export function tryOnce(request: EngineRequest, caller: Caller): Promise<Trial[]> {
  const plan = {
    ...request.plan,
    clients: [1],
    accesses: ['direct'],
    vary: [],
    variables: { ...request.plan.variables, ...variedVariables(request.plan) },
    http: false,
    batch: undefined,
    latencyMs: 0,
    quick: undefined,
    keep: undefined,
    alongside: undefined,
  };
  return withPreparedPlan(
    { ...request, plan },
    caller,
    async ({ resources, data, series: all, workloads }) => {
      const trials: Trial[] = [];
      const tried = groupsOf(all, ({ workload, target, change }) => `${workload} ${target} ${change}`)
        .map(([series]) => series)
        .filter(({ workload }) => workloads[workload]!.scripts.length > 0);
      const counterparts = tried.map(({ workload, database, change }) =>
        change === undefined
          ? tried.findIndex(
              (other) => other.workload === workload && other.database !== database && other.change === undefined,
            )
          : -1,
      );
      for (const [index, series] of tried.entries()) {
        const checkout = await data.checkOut(series, `trial-${series.id}`);
        trials.push({
          database: targetName(series.target) + (series.change === undefined ? '' : ` with ${variantName(series)}`),
          statements: await ThreadGroup.runJob(
            'tryOnce',
            { ...data.spec(series, checkout.endpoint, [0]), isCompared: counterparts[index]! >= 0 },
            resources.context.signal,
          ),
        });
        await checkout.afterClose();
        const earlier = trials[counterparts[index]!];
        if (earlier) trials[index]!.differences = differencesBetween(earlier, trials[index]!);
      }
      for (const statement of trials.flatMap(({ statements }) => statements)) delete statement.compared;
      if (trials.length === 0)
        throw new InputError('The health route runs no SQL, so there is nothing to try.', 'workloads');
      const { notices } = resources.context;
      return notices.length > 0 ? trials.with(0, { ...trials[0]!, notices }) : trials;
    },
    throwEveryMistake,
  );
}

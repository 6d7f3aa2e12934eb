// The plans on either side of a tuning: what it may start from, and the one that it ends with.
import { databaseOf, DIALECTS, forEachDialect } from '../databases/index.ts';
import { editPlan, parsePlan, type Plan, type PlanInput } from '../plan/plan.ts';
import { onlySeries } from '../plan/one-point.ts';
import { withChange } from '../plan/variants.ts';
import type { Workload } from '../plan/workload.ts';
import { sqlFor } from '../script/sources.ts';
import type { Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { seriesWith } from './candidates.ts';
import { CHANGE_KINDS } from './tuning.ts';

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

export const planToIndex = (run: Run, point: Point): PlanInput => ({
  ...planToTune(run, point),
  tune: { skip: CHANGE_KINDS.filter((kind) => kind !== 'index') },
});

/** An ordinary plan, with the changes made. */
export function tunedPlan(run: Run): Plan {
  const tuned = seriesWith(run.series[0]!, run.tuning!.changes, 0);
  const name = `${run.name}, tuned`.slice(0, 200);
  return parsePlan(editPlan(run.plan, { ...onlySeries(run, tuned), name, budgetMs: undefined }));
}

/** With a tuning's SQL and settings. Undefined where it has none that the workload lacks. */
export function withProvenChanges(workload: Workload, run: Run): Workload | undefined {
  const [first] = run.series;
  const changes = run.tuning?.changes ?? [];
  if (!first) return undefined;
  const fresh = changes.filter(({ sql, setting }) =>
    sql
      ? !sqlFor(workload.setup, first.database).includes(sql)
      : setting && workload.settings[setting.name] !== setting.value,
  );
  const settings = Object.fromEntries(fresh.flatMap(({ setting }) => (setting ? [[setting.name, setting.value]] : [])));
  const { setup: tuned } = withChange(workload, seriesWith(first, fresh, 0), 'the tuning');
  // It was proven on one database only.
  const setup = forEachDialect((dialect) => sqlFor(dialect === first.database ? tuned : workload.setup, dialect));
  const isShared = workload.scripts.some(({ sql }) => DIALECTS.every((dialect) => sqlFor(sql, dialect)));
  const oneSided = fresh
    .filter(({ sql }) => sql && isShared)
    .map(({ id }) => ({
      what: `Added on ${databaseOf(first).name} only: ${id}`,
      effect: 'A comparison of the two databases favours that one, until the other is tuned too.',
      isOneSided: true,
    }));
  const omissions = workload.omissions && [...workload.omissions, ...oneSided];
  return fresh.length > 0
    ? { ...workload, setup, omissions, settings: { ...workload.settings, ...settings } }
    : undefined;
}

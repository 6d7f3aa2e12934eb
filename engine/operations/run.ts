import { randomBytes } from 'node:crypto';
import { groupsOf, unique } from '../../core/base/collections.ts';
import type { Caller, EngineRequest } from '../../core/contracts/engine.ts';
import { databaseOf } from '../../core/databases/index.ts';
import { subjectOf } from '../../core/run/describe.ts';
import { InputError, messageOf } from '../../core/base/errors.ts';
import { RUN_FORMAT, RUN_VERSION, type Machine, type Run } from '../../core/run/run.ts';
import { probeMachine, softwareVersions } from '../os/machine.ts';
import { withPreparedPlan, type PreparedPlan } from '../sampling/prepared-plan.ts';
import { liveSampling } from '../sampling/live-sampling.ts';
import { scheduleFor } from '../schedules/index.ts';
import { concurrencyKind } from '../../core/plan/concurrency.ts';
import { lostSettingsNotices } from '../../core/plan/variants.ts';
import { hasOwnSql, hasTarget } from '../../core/plan/reach.ts';

function unpreparedNotices({ series: all, workloads }: PreparedPlan): string[] {
  return all.flatMap((series) => {
    const unprepared =
      series.prepare && series.facts?.pooler !== 'transaction'
        ? (series.facts?.statements ?? []).filter(({ prepared, protocol }) => !prepared && !protocol)
        : [];
    return groupsOf(unprepared, ({ script }) => script).map((statements) => {
      const { name } = workloads[series.workload]!.scripts[statements[0].script]!;
      return `${name} runs unprepared on ${databaseOf(series).name} at line ${unique(statements.map(({ line }) => line)).join(', ')}: values are written into the SQL text, as pgbench does by default. If only a value's type is unclear, a CAST lets it be prepared.`;
    });
  });
}

/** What a driver does unlike the database as most people have it, which matters for the user's own application. */
const driverNotices = ({ plan, series: all }: PreparedPlan): string[] =>
  (hasOwnSql(plan) || hasTarget(plan, 'file') ? all : []).flatMap(
    (series) => databaseOf(series).noticeOn?.(series.settings, series.facts?.settings ?? {}) ?? [],
  );

const perProcessNotices = ({ series: all }: PreparedPlan): string[] =>
  all
    .filter((series) => concurrencyKind(series) === 'processes' && series.access !== 'direct')
    .map(
      () =>
        'With processes, a lock, a pool, a single writer or a queue is one for each process, as it is in such an app.',
    );

function startRun(prepared: PreparedPlan, machine: Machine, resumes: Run | undefined): Run {
  const { resources, plan, data, workloads, series } = prepared;
  if (resumes) {
    if (resumes.machine.cpu !== machine.cpu || resumes.machine.cores !== machine.cores) {
      throw new InputError(
        'This run was taken on another machine, and its samples must not be mixed with ones from here. Run it again instead.',
      );
    }
    return {
      ...resumes,
      status: 'running',
      message: undefined,
      findings: [],
      notices: unique([...resumes.notices, 'This run was resumed, so its samples were not all taken in one sitting.']),
    };
  }
  return {
    format: RUN_FORMAT,
    version: RUN_VERSION,
    // A letter first, so that no spreadsheet reads an id such as 1e5 as a number.
    id: `r${randomBytes(5).toString('hex').slice(1)}`,
    name: plan.name || subjectOf(series).slice(0, 200),
    notes: '',
    startedAt: new Date().toISOString(),
    status: 'running',
    notices: unique([
      ...resources.context.notices,
      ...[unpreparedNotices, driverNotices, perProcessNotices].flatMap((each) => each(prepared)),
      ...series.flatMap(lostSettingsNotices),
    ]),
    plan,
    seed: data.randomSeed,
    machine,
    versions: softwareVersions(),
    workloads,
    series,
    samples: [],
    capacities: [],
    findings: [],
  };
}

/**
 * Runs a plan, and never prints. Until `started`, it throws, with an InputError for anything that the user can put
 * right. From then on, however it ends, it cleans up and says so with `finished`.
 */
export async function run(request: EngineRequest, caller: Caller): Promise<void> {
  const { signal, emit } = caller;
  let hasStarted = false;
  try {
    await withPreparedPlan(request, caller, async (prepared) => {
      const started = startRun(prepared, await probeMachine(prepared.resources.context.scratchRoot), request.stored);
      await emit({ type: 'started', run: started });
      hasStarted = true;
      await scheduleFor(started.plan)(liveSampling(prepared, started, emit));
    });
  } catch (error) {
    if (!hasStarted) throw error;
    return emit(
      signal.aborted
        ? { type: 'finished', status: 'stopped' }
        : { type: 'finished', status: 'failed', message: messageOf(error) },
    );
  }
  await emit({ type: 'finished', status: 'done' });
}

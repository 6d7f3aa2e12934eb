import { unique } from '../../core/base/collections.ts';
import { InputError } from '../../core/base/errors.ts';
import type { Caller, EngineRequest } from '../../core/contracts/engine.ts';
import { majorOf, targetName } from '../../core/databases/target.ts';
import { atItsEffort, type Plan } from '../../core/plan/plan.ts';
import { withoutPasswords } from '../../core/plan/without-passwords.ts';
import { expandPlan, labelAmong, targetOf, type Expansion } from '../../core/plan/series.ts';
import type { Series } from '../../core/run/run.ts';
import { builtInWorkloads } from '../documents/catalog.ts';
import { HOST } from '../os/machine.ts';
import { measureTickMs, tickNotices } from '../os/timer-tick.ts';
import { installAdvice, type Programs } from '../postgres/programs.ts';
import { packagerNotices, programsFor, withVersionsNamed } from '../postgres/versions.ts';
import { inOwnJournalMode } from '../stores/journal-mode.ts';
import { Resources } from './resources.ts';
import { SeededData } from './seeded-data.ts';
import { pinFiles } from '../documents/named-files.ts';

export interface PreparedPlan extends Expansion {
  resources: Resources;
  data: SeededData;
  plan: Plan;
}

/** Sets up everything that a plan needs, hands it to `use`, and takes it all down however that ends. */
export async function withPreparedPlan<T>(
  request: EngineRequest,
  { signal, emit, fleet }: Caller,
  use: (prepared: PreparedPlan) => Promise<T>,
  onRefusal?: (error: unknown, failed: Series, unprepared: PreparedPlan) => Promise<never>,
): Promise<T> {
  const { stored } = request;
  const pinned = await pinFiles(atItsEffort(request.plan), signal);
  const { plan, passwords } = withoutPasswords(stored ? pinned : withVersionsNamed(pinned, request.postgresBin));
  const { series: planned, workloads } = stored ?? expandPlan(plan, builtInWorkloads(), HOST);
  const asked = stored
    ? planned
    : await Promise.all(planned.map((each) => inOwnJournalMode(each, plan, workloads[each.workload]!)));
  const needsLocalServer = (series: Series): boolean => targetOf(series, workloads).kind === 'local';
  const programs = new Map<string, Programs>();
  for (const target of unique(asked.filter(needsLocalServer).map((series) => series.target))) {
    const found = programsFor(target, request.postgresBin);
    if (found) programs.set(target, found);
    else if (majorOf(target))
      throw new InputError(
        `${targetName(target)} is not installed here. Install it, or have a run here fetch it.`,
        'databases',
      );
  }
  const possible = asked.filter((series) => programs.has(series.target) || !needsLocalServer(series));
  if (possible.length === 0 || (stored && possible.length < asked.length))
    throw new InputError(`PostgreSQL is not installed. ${installAdvice()}`, 'databases');

  let isReady = false;
  // Later seeding is part of a sample, whose own progress says enough.
  const report = (activity: string): void => void (isReady || emit({ type: 'progress', activity, share: 0 }));
  const resources = new Resources(
    { plan, passwords: { ...request.passwords, ...passwords }, programs, signal, report },
    workloads,
  );
  const data = new SeededData(resources, workloads, stored?.seed ?? plan.seed);
  const { context } = resources;
  if (possible.length < asked.length)
    context.notices.push(`PostgreSQL is not installed, so its series were left out. ${installAdvice()}`);
  context.notices.push(...packagerNotices([...programs.values()]));
  if (plan.rate !== undefined || plan.capacity) context.notices.push(...tickNotices(measureTickMs()));
  try {
    await resources.open(possible, plan.clients.at(-1)!, (series) => data.seedOf(series), fleet);
    const prepared: Series[] = [];
    const unprepared = { resources, data, plan, workloads, series: possible };
    for (const each of possible)
      prepared.push(await data.prepare(each).catch(onRefusal && ((error) => onRefusal(error, each, unprepared))));
    // Our own way to the database is not the agents', and each of them measures its own.
    for (const { http, facts } of prepared) if (fleet && !http && facts) facts.roundTripMs = undefined;
    const series = prepared.map((each) =>
      targetOf(each, workloads).kind === 'remote' ? { ...each, label: labelAmong(each, prepared, workloads) } : each,
    );
    isReady = true;
    return await use({ resources, data, plan, workloads, series });
  } catch (error) {
    throw context.signal.aborted ? context.signal.reason : error;
  } finally {
    await resources.close();
  }
}

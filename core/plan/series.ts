import { own, unique } from '../base/collections.ts';
import type { Host } from '../databases/database.ts';
import { HEALTH_PATH } from '../contracts/route.ts';
import { DATABASES, type Dialect } from '../databases/index.ts';
import { inField, InputError, suggest } from '../base/errors.ts';
import { checkNames, checkSeries } from './checks.ts';
import { checkAgents, hostFor } from './machine-checks.ts';
import { experimentsOf, type Experiment, type Plan } from './plan.ts';
import type { Series } from '../run/run.ts';
import { settingsFor } from './settings.ts';
import { dialectOf, remoteUrlOf, splitPassword, targetKind, targetName, type TargetKind } from '../databases/target.ts';
import { sharedBy } from './traffic.ts';
import { variantsOf, variantText } from './vary.ts';
import { compileScripts, scriptSources } from '../script/sources.ts';
import { isHealthCheck, type BuiltInWorkloads, type Workload } from './workload.ts';
import { refuseWithheld } from '../sharing/withheld.ts';
import { modeOf } from '../modes/index.ts';

const MAX_SERIES = 96;

export interface Expansion {
  series: Series[];
  /** `Series.workload` indexes this. */
  workloads: Workload[];
}

/** What a series loads: a database of one of its kinds, a remote server, or our own server's health route. */
export interface Target {
  kind: TargetKind | 'remote' | 'health';
  address: string;
}

export function targetOf(series: Series, workloads: readonly Workload[]): Target {
  const url = remoteUrlOf(series);
  if (url) return { kind: 'remote', address: url };
  if (isHealthCheck(workloads[series.workload]!)) return { kind: 'health', address: HEALTH_PATH };
  return { kind: targetKind(series.target), address: series.target };
}

export function findWorkload(named: string | Workload, builtIns: BuiltInWorkloads): Workload {
  const workload = typeof named === 'string' ? own(builtIns, named.trim()) : named;
  if (workload) return workload;
  throw new InputError(
    `Unknown workload "${named as string}". ${suggest(named as string, Object.keys(builtIns))}`,
    'workloads',
  );
}

export function variablesOf(workload: Workload, isBuiltIn: boolean): Set<string> {
  const mentioned = isBuiltIn
    ? []
    : JSON.stringify([workload.setup, workload.scripts]).matchAll(/(?<![:"]):(?:\{\?|'|\\")?([\p{L}_][\p{L}\d_]*)/gu);
  return new Set([...Object.keys(workload.variables), ...[...mentioned].map((match) => match[1]!)]);
}

/** Says whether batches are pipelined. A stored series that does not say made a round trip for each write. */
function queueOf({ queue, driver }: Experiment, workload: Workload, dialect: Dialect): Series['queue'] {
  if (DATABASES[dialect].isEmbedded) return { ...queue, pipeline: undefined };
  const canPipeline = driver === 'tuned' && !scriptSources(workload, dialect).some(({ text }) => text.includes('\\;'));
  if (queue.pipeline === 'on' && !canPipeline)
    throw new InputError(
      'Pipelining needs the tuned driver, and statements that are not joined by \\;. Change that, or turn it off.',
      'queue',
    );
  return { ...queue, pipeline: queue.pipeline ?? (canPipeline ? 'on' : 'off') };
}

function* seriesOf(
  experiment: Experiment,
  workloads: Workload[],
  builtIns: BuiltInWorkloads,
  host: Host,
  measuredOf: (workload: Workload) => Workload,
): Generator<Series> {
  const chosen = unique(experiment.workloads.map((named) => measuredOf(findWorkload(named, builtIns))));
  const variablesByWorkload = chosen.map((workload) => variablesOf(workload, builtIns[workload.name] === workload));
  const allVariables = new Set(variablesByWorkload.flatMap((names) => [...names]));
  checkNames(experiment, allVariables);

  for (const [position, workload] of chosen.entries()) {
    if (!workloads.includes(workload)) workloads.push(workload);
    const defaults = Object.fromEntries(
      Object.entries(workload.variables).map(([name, variable]) => [name, variable.default]),
    );
    const isBaseline = isHealthCheck(workload);
    for (const target of experiment.databases
      .slice(0, isBaseline ? 1 : undefined)
      .map((each) => splitPassword(each).target)) {
      const dialect = dialectOf(target);
      const asked = isBaseline
        ? {
            ...experiment,
            accesses: ['direct'],
            variants: undefined,
            vary: experiment.vary.filter(({ name }) => name === 'cores' || name === 'concurrency'),
          }
        : experiment;
      const varying = { dialect, host, ownVariables: variablesByWorkload[position]!, allVariables };
      for (const { experiment: each, varied, change } of variantsOf(asked, varying)) {
        for (const access of each.accesses) {
          yield {
            id: 0,
            label: '',
            side: each.label ?? '',
            workload: workloads.indexOf(workload),
            workloadName: workload.name,
            database: dialect,
            target,
            access,
            concurrency: each.concurrency,
            variant: variantText(varied),
            varied,
            change,
            settings: inField('settings', () =>
              settingsFor(dialect, each, workload.settings, host, targetKind(target) === 'local'),
            ),
            variables: { ...defaults, ...each.variables },
            driver: each.driver,
            prepare: each.prepare,
            batch: isBaseline ? undefined : each.batch,
            queue: access === 'write-behind' ? queueOf(each, workload, dialect) : undefined,
            http: each.http || isBaseline,
            latencyMs: DATABASES[dialect].isEmbedded ? 0 : each.latencyMs,
            cores: each.cores,
            threads: each.threads,
            retries: each.retries,
            inPlace: each.inPlace && targetKind(target) === 'server',
            readOnly: each.readOnly,
          };
        }
      }
    }
  }
}

export type Facet = 'workloadName' | 'variant' | 'side' | 'target' | 'access';

/** What tells a series from the others. Its database is named unless that is `omit`. */
export function namesAmong(
  series: Series,
  all: readonly Series[],
  workloads: readonly Workload[],
  omit?: Facet,
): string[] {
  const measured = all.filter((each) => !isHealthCheck(workloads[each.workload]!));
  const varies = (key: Facet): boolean => key !== omit && unique(measured.map((each) => each[key])).length > 1;
  const variant = omit === 'variant' ? '' : series.variant;
  const side = varies('side') && series.side;
  const variesPool = series.varied.some(({ name }) => name === 'pool');
  const parts = isHealthCheck(workloads[series.workload]!)
    ? [side, 'health (no database)', variant]
    : [
        side,
        varies('workloadName') && series.workloadName,
        omit !== 'target' && targetName(series.target),
        (varies('access') || series.access !== 'direct') && !variesPool && omit !== 'access' && series.access,
        variant,
      ];
  return parts.flatMap((part) => part || []);
}

export const labelAmong = (...args: Parameters<typeof namesAmong>): string => namesAmong(...args).join(' · ');

/** Every series of a plan, checked as far as can be without a database. */
export function expandPlan(plan: Plan, builtIns: BuiltInWorkloads, here: Host): Expansion {
  refuseWithheld(plan);
  const host = hostFor(plan, here);
  const workloads: Workload[] = [];
  const all: Series[] = [];
  const mode = modeOf(plan);
  const experiments = experimentsOf(mode.seriesPlan);
  const shared = new Map<Workload, Workload>();
  // Databases that are compared run the same scripts. An application's two recordings each keep their own.
  const measuredOf = (workload: Workload): Workload => {
    const its = experiments.filter((each) =>
      each.workloads.some((named) => findWorkload(named, builtIns).name === workload.name),
    );
    const dialects = its.flatMap(({ databases }) => databases.map(dialectOf));
    if (!shared.has(workload)) shared.set(workload, sharedBy(workload, dialects));
    return shared.get(workload) ?? workload;
  };
  for (const experiment of experiments) {
    for (const series of seriesOf(experiment, workloads, builtIns, host, measuredOf)) {
      if (all.push(series) > MAX_SERIES)
        throw new InputError(`This plan has more than ${MAX_SERIES} series. Split it into several runs.`, 'vary');
      const workload = workloads[series.workload]!;
      checkSeries(series, workload, compileScripts(workload, series.database, series.variables), host);
    }
  }
  checkAgents(plan, all);
  mode.check?.(all, workloads);
  return { workloads, series: all.map((series, id) => ({ ...series, id, label: labelAmong(series, all, workloads) })) };
}

import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { Option } from 'commander';
import { unique } from '../core/collections.ts';
import { QUEUE_FLAGS, SIMPLE_FLAGS } from '../core/command.ts';
import { InputError, suggest } from '../core/errors.ts';
import type { Preset } from '../core/ipc.ts';
import { editPlan, experimentsOf, parsePlan, type Plan, type PlanInput } from '../core/plan.ts';
import { MAX_SCRIPT_CHARACTERS, MAX_SETUP_CHARACTERS } from '../core/script/program.ts';
import { findWorkload } from '../core/series.ts';
import { joinSetupFiles } from '../core/setup-files.ts';
import { splitAssignment, splitList } from '../core/typed-values.ts';
import type { Workload } from '../core/workload.ts';
import { builtInWorkloads } from '../engine/catalog.ts';
import { readText } from '../engine/files.ts';
import { readPlanFile } from '../engine/plan-file.ts';
import type { Flags } from './plan-flags.ts';

function basePlan(source: string | undefined, presets: readonly Preset[], flags: Flags): Plan {
  if (source === undefined) return parsePlan({});
  const preset = presets.find(({ id }) => id === source);
  if (!preset && source !== '-' && !existsSync(source) && !/[./\\]/.test(source)) {
    const hint = Object.hasOwn(builtInWorkloads(), source)
      ? `For the workload, write --workload ${source}.`
      : suggest(
          source,
          presets.map(({ id }) => id),
        );
    throw new InputError(`Unknown preset "${source}". ${hint}`);
  }
  const plan = preset?.plan ?? readPlanFile(source);
  if (experimentsOf(plan).some(({ inPlace }) => inPlace) && !flags.inPlace) {
    throw new InputError('This plan runs on the existing tables of a database. Read it, then add --in-place to agree.');
  }
  return plan;
}

function scriptFrom(argument: string): { name: string; weight: number; sql: string } {
  const [, path = argument, weight = '1'] = (existsSync(argument) ? null : /^(.+)@([^@/\\]*)$/.exec(argument)) ?? [];
  if (!/^\d{1,9}$/.test(weight))
    throw new InputError(`"${weight}" is not a weight. Write ${path}@3, with a whole number.`);
  return { name: basename(path), weight: Number(weight), sql: readText(path, 2 * MAX_SCRIPT_CHARACTERS) };
}

function scriptsFrom(shared: string[], forSqlite: string[], forPostgres: string[]): Workload['scripts'] {
  if (forSqlite.length !== forPostgres.length)
    throw new InputError(
      'Each --script-sqlite needs its --script-postgres, in the same order. For one database, use --script.',
    );
  const paired = forSqlite.map((argument, index) => {
    const [sqlite, postgres] = [scriptFrom(argument), scriptFrom(forPostgres[index]!)];
    const weights = unique([sqlite.weight, postgres.weight]).filter((weight) => weight !== 1);
    if (weights.length > 1)
      throw new InputError(`${sqlite.name} and ${postgres.name} are one script. Give them one weight.`);
    const name = unique([sqlite.name, postgres.name]).join(' or ').slice(0, 200);
    return { name, weight: weights[0] ?? 1, sql: { sqlite: sqlite.sql, postgres: postgres.sql } };
  });
  return [...shared.map(scriptFrom), ...paired];
}

/** Scripts and set-ups from files. Whichever is not given comes from the workload named, if there is one. */
function ownWorkload(flags: Flags, named: Plan['workloads'] | undefined): PlanInput['workloads'] {
  const files = (flag: string): string[] => (flags[flag] as string[] | undefined) ?? [];
  const hasSetup = ['setup', 'setupSqlite', 'setupPostgres'].some((flag) => flags[flag]);
  const scripts = scriptsFrom(files('script'), files('scriptSqlite'), files('scriptPostgres'));
  if (scripts.length === 0 && !hasSetup && !flags.check) return named;
  if (named && named.length > 1)
    throw new InputError(
      '--script, --setup and --check change one workload, and several are named. Name one, or none.',
    );
  const base = named && findWorkload(named[0]!, builtInWorkloads());
  if (!base && scripts.length === 0)
    throw new InputError('A set-up or a check needs a script to go with it. Add --script FILE.');

  const setupFor = (flag: string): string =>
    joinSetupFiles(
      [...files(flag), ...files('setup')].map((path) => ({
        name: basename(path),
        text: readText(path, 2 * MAX_SETUP_CHARACTERS),
      })),
    );
  const [sqlite, postgres] = [setupFor('setupSqlite'), setupFor('setupPostgres')];
  const own = scripts.length > 0 && {
    name: scripts
      .map(({ name }) => name.replace(/\.\w+ or .*$|\.\w+$/, ''))
      .join('+')
      .slice(0, 200),
    description: '',
    scripts,
    check: undefined,
  };
  return [
    {
      ...base!,
      ...own,
      ...(hasSetup && { setup: sqlite === postgres ? sqlite : { sqlite, postgres } }),
      ...(flags.check && { check: flags.check as string }),
    },
  ];
}

/** The plan of a preset or file, or the default one, with the flags on top. */
export function planFrom(
  source: string | undefined,
  flags: Flags,
  presets: readonly Preset[],
  forced: PlanInput = {},
): Plan {
  const base = basePlan(source, presets, flags);
  const list = (flag: string): string[] | undefined => flags[flag] as string[] | undefined;
  const given = (names: Record<string, string>): object =>
    Object.fromEntries(
      Object.entries(names)
        .map(([key, flag]) => [key, flags[new Option(flag).attributeName()]])
        .filter(([, value]) => value !== undefined) as [string, unknown][],
    );
  const assignments = (flag: string, example: string): Record<string, string> =>
    Object.fromEntries((list(flag) ?? []).map((text) => splitAssignment(text, example)));
  const [settings, variables] = [assignments('set', 'synchronous=FULL'), assignments('define', 'comment_rate=0.1')];
  const varied = Object.entries(assignments('vary', 'synchronous=OFF,FULL')).map(([name, values]) => ({
    name,
    values: splitList(values),
  }));
  // A value that a flag fixes, or varies anew, is no longer varied by the plan.
  const fixed = {
    ...settings,
    ...variables,
    ...flags,
    ...Object.fromEntries(varied.map(({ name }) => [name, true])),
    ...(flags.access && { pool: true }),
    prepare: !flags.prepare || undefined,
  };

  const changes: PlanInput = {
    ...given({
      ...SIMPLE_FLAGS,
      clients: '--clients',
      databases: '--db',
      http: '--http',
      inPlace: '--in-place',
      readOnly: '--read-only',
    }),
    workloads:
      ownWorkload(flags, list('workload')?.flatMap(splitList) ?? (source === undefined ? undefined : base.workloads)) ??
      base.workloads,
    accesses: list('access')?.flatMap(splitList) ?? base.accesses,
    vary: [...base.vary.filter(({ name }) => !(fixed as Flags)[name]), ...varied],
    settings: { ...base.settings, ...settings },
    variables: { ...base.variables, ...variables },
    queue: { ...base.queue, ...given(QUEUE_FLAGS) },
    prepare: base.prepare && flags.prepare !== false,
  };
  if (flags.duration && flags.ops) throw new InputError('Give --duration or --ops, not both.');
  return parsePlan(editPlan(base, { ...changes, ...forced }));
}

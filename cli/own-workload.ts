import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { Option } from 'commander';
import { unique } from '../core/base/collections.ts';
import { DIALECTS, forEachDialect } from '../core/databases/index.ts';
import { InputError } from '../core/base/errors.ts';
import type { Plan, PlanInput } from '../core/plan/plan.ts';
import { MAX_SCRIPT_CHARACTERS } from '../core/script/program.ts';
import { findWorkload } from '../core/plan/series.ts';
import type { Sql, Workload } from '../core/plan/workload.ts';
import { builtInWorkloads, readSetup, readText } from '../engine/index.ts';
import type { Flags } from './plan-flags.ts';
import { keptWorkloads } from './stored.ts';

function scriptFrom(argument: string): { name: string; weight: number; sql: string } {
  const [, path = argument, weight = '1'] = (existsSync(argument) ? null : /^(.+)@([^@/\\]*)$/.exec(argument)) ?? [];
  if (!/^\d{1,9}$/.test(weight))
    throw new InputError(`"${weight}" is not a weight. Write ${path}@3, with a whole number.`);
  return { name: basename(path), weight: Number(weight), sql: readText(path, 2 * MAX_SCRIPT_CHARACTERS) };
}

const filesOf = (flags: Flags, flag: string): string[] =>
  (flags[new Option(flag).attributeName()] as string[] | undefined) ?? [];

/** The first file given for each database makes the first script, and so on. */
function scriptsThatDiffer(flags: Flags): Workload['scripts'] {
  const given = forEachDialect((dialect) => filesOf(flags, `--script-${dialect}`));
  const fullest = DIALECTS.reduce((a, b) => (given[b].length > given[a].length ? b : a));
  const dialects = DIALECTS.filter((dialect) => given[dialect].length > 0);
  const short = (dialects.length === 1 ? DIALECTS : dialects).find(
    (dialect) => given[dialect].length < given[fullest].length,
  );
  if (short)
    throw new InputError(
      `Each --script-${fullest} needs its --script-${short}, in the same order. For one database, use --script.`,
    );
  return given[fullest].map((_, index) => {
    const versions = dialects.map((dialect) => ({ dialect, ...scriptFrom(given[dialect][index]!) }));
    const names = unique(versions.map(({ name }) => name));
    const weights = unique(versions.map(({ weight }) => weight)).filter((weight) => weight !== 1);
    if (weights.length > 1) throw new InputError(`${names.join(' and ')} are one script. Give them one weight.`);
    return {
      name: names.join(' or ').slice(0, 200),
      weight: weights[0] ?? 1,
      sql: Object.fromEntries(versions.map(({ dialect, sql }) => [dialect, sql])),
    };
  });
}

function setupFrom(flags: Flags): Sql | undefined {
  const paths = forEachDialect((dialect) => [...filesOf(flags, `--setup-${dialect}`), ...filesOf(flags, '--setup')]);
  if (Object.values(paths).flat().length === 0) return undefined;
  const texts = forEachDialect((dialect) => readSetup(paths[dialect].map((file) => ({ file }))));
  const distinct = unique(Object.values(texts));
  return distinct.length === 1 ? distinct[0] : texts;
}

/** A saved workload in place of its name. A built-in one stays a name. */
export function withKept(named: string | Workload): string | Workload {
  if (typeof named !== 'string' || Object.hasOwn(builtInWorkloads(), named.trim())) return named;
  const kept = Object.fromEntries(keptWorkloads().map((workload) => [workload.name, workload]));
  return findWorkload(named, { ...builtInWorkloads(), ...kept });
}

/** Scripts and set-ups from files. Whichever is not given comes from the workload named, if there is one. */
export function ownWorkload(flags: Flags, named: Plan['workloads'] | undefined): PlanInput['workloads'] {
  const scripts = [...filesOf(flags, '--script').map(scriptFrom), ...scriptsThatDiffer(flags)];
  const setup = setupFrom(flags);
  if (scripts.length === 0 && setup === undefined && !flags.check) return named;
  if (named && named.length > 1)
    throw new InputError(
      '--script, --setup and --check change one workload, and several are named. Name one, or none.',
    );
  const base = named && findWorkload(named[0]!, builtInWorkloads());
  if (!base && scripts.length === 0)
    throw new InputError('A set-up or a check needs a script to go with it. Add --script FILE.');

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
      ...(setup !== undefined && { setup }),
      ...(flags.check && { check: flags.check as string }),
    },
  ];
}

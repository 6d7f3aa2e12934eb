import { existsSync } from 'node:fs';
import { Option } from 'commander';
import { QUEUE_FLAGS, SIMPLE_FLAGS } from '../core/plan/command.ts';
import { InputError, suggest } from '../core/base/errors.ts';
import type { Preset } from '../core/contracts/ipc.ts';
import { editPlan, parsePlan, type Plan, type PlanInput } from '../core/plan/plan.ts';
import { splitAssignment, splitList } from '../core/base/typed-values.ts';
import { readText, builtInWorkloads, readPlanFile, userPath, withDataRestored } from '../engine/index.ts';
import { ownWorkload, withKept } from './own-workload.ts';
import type { Flags } from './plan-flags.ts';
import { hasTarget } from '../core/plan/reach.ts';
import { remoteUrlOf, targetKind } from '../core/databases/target.ts';
import { referencedFiles } from '../core/plan/files.ts';
import { MACHINE_FLAGS } from '../core/plan/machines.ts';
import { MAX_SCRIPT_CHARACTERS, MAX_SETUP_CHARACTERS } from '../core/script/program.ts';
import type { SchemaVariant } from '../core/plan/variant-schema.ts';
import { askedOf } from '../core/plan/kept.ts';
import { history } from './stored.ts';
import { modeOf } from '../core/modes/index.ts';

function variantFrom(argument: string): SchemaVariant {
  const [name, path] = splitAssignment(argument, 'with-index=add-index.sql');
  return { name, sql: readText(path, 2 * MAX_SCRIPT_CHARACTERS) };
}

function rehearsalFrom(flags: Flags, base: Plan['rehearsal']): PlanInput['rehearsal'] {
  const { migration, command, behind, failOnStall, safer } = flags as Record<string, string | undefined>;
  const hasChange = (migration ?? command) !== undefined;
  return {
    migration: hasChange ? migration && readText(migration, MAX_SETUP_CHARACTERS) : base?.migration,
    command: hasChange ? command : base?.command,
    behindMs: behind ?? base?.behindMs,
    failOnStallMs: failOnStall ?? base?.failOnStallMs,
    safer: safer ? true : base?.safer,
  };
}

function basePlan(source: string | undefined, presets: readonly Preset[]): ReturnType<typeof readPlanFile> {
  if (source === undefined) return { plan: parsePlan({}), isFromRun: false };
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
  const { plan, isFromRun } = preset ? { plan: preset.plan, isFromRun: false } : readPlanFile(source);
  return { plan: withDataRestored(plan, history, source), isFromRun };
}

/** Somebody who names only their file means its tables, and the default workload would read none of them. */
function refuseBuiltInOnFile({ databases, workloads }: Plan): void {
  const file = databases.find((target) => targetKind(target) === 'file' && existsSync(userPath(target)));
  if (file && workloads.every((each) => typeof each === 'string'))
    throw new InputError(
      `Nothing says what to run on ${file}. Give your SQL with --script, or make a workload from its tables with "kilohertz derive". A built-in --workload would read none of them.`,
    );
}

/** The plan of a preset or file, or the default one, with the flags on top. */
export function planFrom(
  source: string | undefined,
  flags: Flags,
  presets: readonly Preset[],
  forced: PlanInput = {},
): { plan: Plan; isForeign: boolean } {
  const { plan: written, isFromRun } = basePlan(source, presets);
  const list = (flag: string): string[] | undefined => flags[flag] as string[] | undefined;
  const named = (list('workload')?.flatMap(splitList) ?? (source === undefined ? undefined : written.workloads))?.map(
    withKept,
  );
  const kept = (named ?? []).filter((each) => typeof each !== 'string');
  const asksPreset = flags.workload && kept.length > 0 && presets.some(({ id }) => id === source);
  const base = asksPreset ? askedOf(written, kept, builtInWorkloads()) : written;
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
      ...MACHINE_FLAGS,
      clients: '--clients',
      databases: '--db',
      http: '--http',
      inPlace: '--in-place',
      readOnly: '--read-only',
    }),
    // So that the run can be resumed from any folder.
    ...(typeof flags.sshConfig === 'string' && { sshConfig: userPath(flags.sshConfig) }),
    workloads: ownWorkload(flags, named) ?? base.workloads,
    accesses: list('access')?.flatMap(splitList) ?? base.accesses,
    vary: [...base.vary.filter(({ name }) => !(fixed as Flags)[name]), ...varied],
    variants: list('variant')?.map(variantFrom) ?? base.variants,
    settings: { ...base.settings, ...settings },
    variables: { ...base.variables, ...variables },
    queue: { ...base.queue, ...given(QUEUE_FLAGS) },
    prepare: base.prepare && flags.prepare !== false,
    watch: flags.watch === false ? false : base.watch,
  };
  if (flags.duration && flags.ops) throw new InputError('Give --duration or --ops, not both.');
  // Naming a file is consent to its SQL, as with any plan. The server and files of somebody else's run are another matter.
  const loadsItsServer = (hasTarget(base, 'server') && !flags.db) || (remoteUrlOf(base) !== undefined && !flags.http);
  const tune = forced.tune ? { skip: list('skip') ?? base.tune?.skip, pin: list('pin') ?? base.tune?.pin } : base.tune;
  const rehearsal = forced.rehearsal ? rehearsalFrom(flags, base.rehearsal) : base.rehearsal;
  const hasOwnBudget = tune ?? rehearsal;
  if (flags.budget && !hasOwnBudget) changes.effort ??= 'auto';
  const plan = parsePlan(editPlan(base, { ...changes, ...forced, tune, rehearsal }));
  if (source === undefined && !flags.workload) refuseBuiltInOnFile(plan);
  if (flags.budget && !hasOwnBudget && !modeOf(plan).budgetMs)
    throw new InputError('--budget needs --effort auto, with neither --repeats nor --sustain, which fix the time.');
  const readsItsFiles = referencedFiles(base).length > 0 && !flags.setup && !flags.workload;
  // So are the machines of any file, since they are entered with the user's own keys.
  const entersItsMachines =
    !presets.some(({ id }) => id === source) &&
    Object.keys(MACHINE_FLAGS).some((key) => base[key as keyof Plan] !== undefined && !(key in changes));
  // And its command, which runs with the user's own rights.
  const runsItsCommand = plan.rehearsal?.command !== undefined && !flags.command;
  return { plan, isForeign: runsItsCommand || entersItsMachines || (isFromRun && (loadsItsServer || readsItsFiles)) };
}

import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { Option, type Command } from 'commander';
import { QUEUE_FLAGS, SIMPLE_FLAGS } from '../core/command.ts';
import { InputError, suggest } from '../core/errors.ts';
import type { Preset } from '../core/ipc.ts';
import { editPlan, experimentsOf, parsePlan, type Plan, type PlanInput } from '../core/plan.ts';
import { MAX_SCRIPT_CHARACTERS, MAX_SETUP_CHARACTERS } from '../core/script/program.ts';
import { findWorkload } from '../core/series.ts';
import { splitAssignment, splitList } from '../core/typed-values.ts';
import { builtInWorkloads } from '../engine/catalog.ts';
import { readText } from '../engine/files.ts';
import { readPlanFile } from '../engine/plan-file.ts';

export type Flags = Record<string, string | string[] | boolean | undefined>;

const GROUPS: Record<string, [flags: string, help: string, repeatable?: true][]> = {
  'What to measure:': [
    ['--workload <names>', 'built-in workloads, separated by commas (see "presets")', true],
    [
      '--db <database>',
      'sqlite, postgres (a throwaway local server), a postgres:// URL, or a SQLite file to copy',
      true,
    ],
    ['--access <names>', 'direct, rwlock, single-writer, pool:N or write-behind, separated by commas', true],
    [
      '--vary <name=a,b>',
      'one series per value of a setting, a variable, batch, cores, latency, pool, profile, durability, driver, prepare or threads',
      true,
    ],
    ['--set <name=value>', 'a pragma or a server setting, for the database that knows it', true],
    ['-D, --define <name=value>', 'a script variable', true],
    ['--profile <name>', 'default or tuned'],
    ['--durability <level>', 'match both databases: none, relaxed or full'],
    ['--batch <n>', 'operations to a transaction'],
    ['--http [url]', 'put an HTTP server in between, or load the one that "serve" runs at this URL'],
    ['--latency <duration>', 'add this to each PostgreSQL round trip'],
    ['--cores <n>', 'confine everything to this many cores (Linux)'],
    ['--threads <n>', 'the most threads for clients (64 for SQLite, one a core for PostgreSQL)'],
    ['--driver <name>', 'tuned, or stock for what ordinary application code gets'],
    ['--no-prepare', 'parse the SQL on every call'],
  ],
  'Your own SQL:': [
    ['--script <file[@weight]>', 'a pgbench script', true],
    ['--setup <file>', 'the schema and seed data', true],
    ['--setup-sqlite <file>', 'the same, for SQLite alone', true],
    ['--setup-postgres <file>', 'the same, for PostgreSQL alone', true],
    ['--check <sql>', 'a query for a number that grows by one with each operation that writes'],
    ['--in-place', 'run on the existing tables of the server at --db, and never reset them'],
    ['--read-only', 'have the database refuse writes'],
    ['--retries <n>', 'try again after a serialization failure, deadlock or SQLITE_BUSY'],
    ['--timeout <duration>', 'the statement timeout (60s)'],
    ['--seed <n>', 'make the random values repeatable'],
  ],
  'Load:': [
    ['--clients <list>', '1,2,4 or a doubling range such as 1..1024'],
    ['--effort <level>', 'quick, standard or thorough'],
    ['--duration <duration>', 'the length of each window'],
    ['--ops <n>', 'operations attempted in each sample, in place of a duration'],
    ['--warmup <duration>', 'before each window'],
    ['--repeats <n>', 'samples of each point'],
    ['--rate <per-second>', 'a fixed rate, in place of flat out'],
    ['--arrivals <kind>', 'even or poisson'],
  ],
  'The write-behind queue:': [
    ['--queue-batch <n>', 'writes to a transaction (500)'],
    ['--queue-flush <duration>', 'the longest that a write waits for its batch (200ms)'],
    ['--queue-capacity <n>', 'writes held before clients must wait (10000)'],
    ['--queue-writers <n>', 'connections that write (1)'],
    ['--queue-read-pool <n>', 'share this many connections for reads, in place of one for each client'],
  ],
  'Your goal:': [
    ['--p99 <duration>', 'the latency goal'],
    ['--target-rate <per-second>', 'the rate that you need'],
    ['--price <per-month>', 'what the machine costs, in dollars'],
  ],
  'Places:': [
    ['--name <text>', 'the name of the run'],
    ['--dir <folder>', 'where scratch databases go'],
    ['--keep <folder>', "leave each sample's SQLite file here"],
    ['--postgres-bin <folder>', "where PostgreSQL's programs are"],
  ],
};

export function addPlanFlags(command: Command): Command {
  for (const [group, options] of Object.entries(GROUPS)) {
    for (const [flags, help, repeatable] of options) {
      const option = new Option(flags, repeatable ? `${help} (repeatable)` : help).helpGroup(group);
      command.addOption(repeatable ? option.argParser((value, earlier: string[] = []) => [...earlier, value]) : option);
    }
  }
  return command;
}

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

/** Scripts and set-ups from files. Whichever is not given comes from the workload named, if there is one. */
function ownWorkload(flags: Flags, named: Plan['workloads'] | undefined): PlanInput['workloads'] {
  const files = (flag: string): string[] => (flags[flag] as string[] | undefined) ?? [];
  const hasSetup = ['setup', 'setupSqlite', 'setupPostgres'].some((flag) => flags[flag]);
  if (!flags.script && !hasSetup && !flags.check) return named;
  if (named && named.length > 1)
    throw new InputError(
      '--script, --setup and --check change one workload, and several are named. Name one, or none.',
    );
  const base = named && findWorkload(named[0]!, builtInWorkloads());
  if (!base && !flags.script)
    throw new InputError('A set-up or a check needs a script to go with it. Add --script FILE.');

  const scripts = files('script').map((argument) => {
    const [, path = argument, weight = '1'] = (existsSync(argument) ? null : /^(.+)@([^@/\\]*)$/.exec(argument)) ?? [];
    if (!/^\d{1,9}$/.test(weight))
      throw new InputError(`"${weight}" is not a weight. Write ${path}@3, with a whole number.`);
    return { name: basename(path), weight: Number(weight), sql: readText(path, 2 * MAX_SCRIPT_CHARACTERS) };
  });
  const setupFor = (flag: string): string =>
    [...files(flag), ...files('setup')].map((path) => readText(path, 2 * MAX_SETUP_CHARACTERS)).join('\n;\n');
  const [sqlite, postgres] = [setupFor('setupSqlite'), setupFor('setupPostgres')];
  const own = scripts.length > 0 && {
    name: scripts
      .map(({ name }) => name.replace(/\.\w+$/, ''))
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

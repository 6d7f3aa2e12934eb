import { isDefault, planFileText } from './text.ts';
import { atItsEffort, type Plan } from './plan.ts';
import { withoutPasswords } from './without-passwords.ts';
import { machineFlagsOf } from './machines.ts';
import { clientsText, durationText } from '../base/typed-values.ts';
import { hasOwnSql } from './reach.ts';
import { modeOf } from '../modes/index.ts';

/** The plan's fields that are one flag with one value. */
export const SIMPLE_FLAGS = {
  name: '--name',
  effort: '--effort',
  budgetMs: '--budget',
  durationMs: '--duration',
  ops: '--ops',
  sustainMs: '--sustain',
  warmupMs: '--warmup',
  repeats: '--repeats',
  rate: '--rate',
  traffic: '--traffic',
  arrivals: '--arrivals',
  concurrency: '--concurrency',
  batch: '--batch',
  profile: '--profile',
  durability: '--durability',
  driver: '--driver',
  latencyMs: '--latency',
  cores: '--cores',
  threads: '--threads',
  retries: '--retries',
  timeoutMs: '--timeout',
  seed: '--seed',
  p99Ms: '--p99',
  targetRate: '--target-rate',
  monthlyPrice: '--price',
  dir: '--dir',
  keep: '--keep',
} as const satisfies Partial<Record<keyof Plan, string>>;

export const QUEUE_FLAGS = {
  batchSize: '--queue-batch',
  flushMs: '--queue-flush',
  capacity: '--queue-capacity',
  writers: '--queue-writers',
  readPool: '--queue-read-pool',
  pipeline: '--queue-pipeline',
} as const satisfies Record<keyof Plan['queue'], string>;

export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

function flagsOf(plan: Plan): string[] {
  const pair = (flag: string, key: string, value: unknown): string[] => [
    flag,
    key.endsWith('Ms') ? durationText(value as number) : String(value),
  ];
  const assignments = (flag: string, values: Record<string, string>): string[] =>
    Object.entries(values).flatMap(([name, value]) => [flag, `${name}=${value}`]);
  return [
    ...['--workload', (plan.workloads as string[]).join(',')],
    ...plan.databases.flatMap((target) => ['--db', target]),
    ...(isDefault('accesses', plan.accesses) ? [] : ['--access', plan.accesses.join(',')]),
    ...['--clients', clientsText(plan.clients)],
    ...plan.vary.flatMap(({ name, values }) => ['--vary', `${name}=${values.join(',')}`]),
    ...assignments('--set', plan.settings),
    ...assignments('-D', plan.variables),
    ...(Object.entries(SIMPLE_FLAGS) as [keyof Plan, string][]).flatMap(([key, flag]) =>
      isDefault(key, plan[key]) || (key === 'budgetMs' && !modeOf(plan).budgetMs) ? [] : pair(flag, key, plan[key]),
    ),
    ...(isDefault('queue', plan.queue)
      ? []
      : Object.entries(plan.queue).flatMap(([key, value]) =>
          value ? pair(QUEUE_FLAGS[key as keyof Plan['queue']], key, value) : [],
        )),
    ...modeOf(plan).flags,
    ...(plan.prepare ? [] : ['--no-prepare']),
    ...(plan.watch === false ? ['--no-watch'] : []),
    ...(plan.inPlace ? ['--in-place'] : []),
    ...(plan.readOnly ? ['--read-only'] : []),
    ...(plan.http ? ['--http', ...(plan.http === true ? [] : [plan.http])] : []),
    ...machineFlagsOf(plan).flat(),
  ];
}

/** The POSIX shell command that runs this plan. A plan that flags cannot say is given on standard input. */
export function commandFor(typed: Plan): string {
  const { plan } = withoutPasswords(atItsEffort(typed));
  const verb = modeOf(plan).command;
  const fitsFlags = !plan.alongside?.length && !hasOwnSql(plan);
  if (fitsFlags) return ['kilohertz', verb, ...flagsOf(plan)].map(shellWord).join(' ');
  // What a file alone may not ask for.
  const agreed = [
    ...(plan.inPlace ? ['--in-place'] : []),
    ...machineFlagsOf(plan).flat(),
    ...(plan.rehearsal?.command ? ['--command', plan.rehearsal.command] : []),
  ];
  return `${['kilohertz', verb, '-', ...agreed].map(shellWord).join(' ')} <<'PLAN'\n${planFileText(plan)}PLAN`;
}

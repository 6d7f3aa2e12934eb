// The settings that tuning tries, as data. Those that only put work off, such as a longer wait between checkpoints,
// are left out: a short window would never pay for it.
import type { Dialect } from '../databases/index.ts';
import type { Facts } from '../run/run.ts';
import type { Bottleneck } from '../why/shares.ts';

export interface Advice {
  name: string;
  value: string;
  reason: string;
  cost: string;
  /** It goes first when one of these is the bottleneck. */
  helps: Bottleneck[];
  /** Only a server of our own can be restarted with it. */
  needsRestart?: true;
  /** Whether it could matter, given what is in force and how the statements run. */
  applies(facts: Facts): boolean;
}

const MIB = 2 ** 20;
const UNIT_BYTES: Record<string, number> = { kB: 1024, MB: MIB, GB: 1024 * MIB, TB: MIB * MIB };

function bytesOf(setting = ''): number {
  const [, amount = '0', unit = ''] = /^(\d+)(\w*)$/.exec(setting) ?? [];
  return Number(amount) * (UNIT_BYTES[unit] ?? 1);
}

function sqliteCacheBytes({ settings }: Facts): number {
  const size = Number(settings.cache_size);
  return size < 0 ? -size * 1024 : size * Number(settings.page_size);
}

const writes = ({ statements }: Facts): boolean => statements.some((each) => each.writes);
const isPlanned = ({ statements }: Facts, step: RegExp): boolean =>
  statements.some(({ plan }) => plan?.some((line) => step.test(line)));

const SQLITE: Advice[] = [
  {
    name: 'cache_size',
    value: '-65536',
    reason: 'The data is larger than the cache, so pages are read again from the OS.',
    cost: 'Up to 64 MiB for each connection.',
    helps: ['io', 'cpu'],
    applies: (facts) => sqliteCacheBytes(facts) < Math.min(64 * MIB, facts.seededBytes ?? Infinity),
  },
  {
    name: 'mmap_size',
    value: '1073741824',
    reason: 'Mapped pages are read with no system call or copy, and connections share them.',
    cost: 'An I/O error ends the process, where it would have failed one statement.',
    helps: ['io', 'cpu'],
    applies: ({ settings, seededBytes = Infinity }) => Number(settings.mmap_size) < Math.min(1024 * MIB, seededBytes),
  },
  {
    name: 'temp_store',
    value: 'MEMORY',
    reason: 'A statement sorts or groups in a temporary table.',
    cost: 'A large sort takes memory in place of disk.',
    helps: ['io'],
    applies: (facts) => facts.settings.temp_store !== 'MEMORY' && isPlanned(facts, /TEMP B-TREE|MATERIALIZE|AUTOMATIC/),
  },
  {
    name: 'journal_mode',
    value: 'WAL',
    reason: 'Readers and the writer stop blocking each other, and a commit flushes once.',
    cost: 'Two more files beside the database, and no network file system.',
    helps: ['flush', 'lock'],
    applies: ({ settings }) => settings.journal_mode !== 'WAL',
  },
  {
    name: 'synchronous',
    value: 'NORMAL',
    reason: 'Commits stop waiting for the disk.',
    cost: 'A power cut can lose the latest commits. Outside WAL mode it can also damage the database.',
    helps: ['flush'],
    applies: (facts) => writes(facts) && ['FULL', 'EXTRA'].includes(facts.settings.synchronous!),
  },
];

const POSTGRES: Advice[] = [
  {
    name: 'shared_buffers',
    value: '1GB',
    reason: 'The data is larger than the cache, so pages are read again from the OS.',
    cost: '1 GiB of memory, and a restart.',
    helps: ['io', 'cpu'],
    needsRestart: true,
    applies: ({ settings, seededBytes = Infinity }) =>
      bytesOf(settings.shared_buffers) < Math.min(1024 * MIB, Math.max(16 * MIB, seededBytes)),
  },
  {
    name: 'work_mem',
    value: '64MB',
    reason: 'A statement sorts or hashes, which goes to disk when it does not fit.',
    cost: 'Up to 64 MiB for each sort or hash under way.',
    helps: ['io', 'cpu'],
    applies: (facts) => bytesOf(facts.settings.work_mem) < 64 * MIB && isPlanned(facts, /Sort|Hash|Bitmap|Materialize/),
  },
  {
    name: 'plan_cache_mode',
    value: 'force_custom_plan',
    reason: 'A prepared statement settles on a plan that is bad for some of its values.',
    cost: 'Every statement is planned on every call.',
    helps: ['cpu', 'io'],
    applies: ({ statements }) => statements.some(({ genericPlan }) => genericPlan),
  },
  {
    name: 'max_parallel_workers_per_gather',
    value: '0',
    reason: 'A statement starts parallel workers, which compete with the other clients for cores.',
    cost: 'A large query on an idle server takes longer.',
    helps: ['cpu'],
    applies: (facts) => isPlanned(facts, /Gather/),
  },
  {
    name: 'jit',
    value: 'off',
    reason: 'A statement is compiled on each call, which may take longer than running it.',
    cost: 'Long analytical queries may slow.',
    helps: ['cpu'],
    applies: (facts) => isPlanned(facts, /JIT/),
  },
  {
    name: 'random_page_cost',
    value: '1.1',
    reason: 'The planner takes a random read to be as slow as on a spinning disk, and may pass over an index.',
    cost: 'Worse plans if the data is on a spinning disk.',
    helps: ['cpu', 'io'],
    applies: (facts) => isPlanned(facts, /Seq Scan|Bitmap/),
  },
  {
    name: 'synchronous_commit',
    value: 'off',
    reason: 'Commits stop waiting for the disk.',
    cost: 'A crash can lose the commits of about the last 0.6 s. The database stays whole.',
    helps: ['flush'],
    applies: (facts) => writes(facts) && facts.durability !== 'relaxed' && facts.durability !== 'none',
  },
];

export const ADVICE: Record<Dialect, Advice[]> = { sqlite: SQLITE, postgres: POSTGRES };

// How the application uses SQLite: under which pragmas, and from how many processes. A plan starts from these.
import { ascending, maxBy } from '../../core/base/collections.ts';
import type { Settings } from '../../core/databases/database.ts';
import { normalPragmaValue } from '../../core/databases/pragmas.ts';
import { MAX_PROCESSES } from '../../core/plan/concurrency.ts';

/** Those that bear on speed or on locking. Others, such as query_only, suit only the connection that set them. */
const CARRIED = [
  'journal_mode',
  'synchronous',
  'busy_timeout',
  'foreign_keys',
  'cache_size',
  'mmap_size',
  'temp_store',
  'wal_autocheckpoint',
  'journal_size_limit',
  'secure_delete',
  'fullfsync',
];
const MOST_KEPT = 10_000;

type Id = string | number | undefined;

/** What one connection was, by the time that it closed. */
export interface Conduct {
  process: Id;
  thread: Id;
  pragmas: Settings;
  reads: number;
  writes: number;
}

export interface Habits {
  settings: Settings;
  /** As a plan has it. Undefined for one process. */
  concurrency?: string;
}

interface Span {
  firstMs: number;
  lastMs: number;
}

/** As SQLite does, a value that makes no sense is ignored. */
function carriedOf(pragmas: Settings): Settings {
  const pairs = CARRIED.flatMap((name): [string, string][] => {
    try {
      return name in pragmas ? [[name, normalPragmaValue(name, pragmas[name]!)]] : [];
    } catch {
      return [];
    }
  });
  return Object.fromEntries(pairs);
}

export function mostAtOnce(spans: readonly Span[]): number {
  const ends = ascending(spans.map(({ lastMs }) => lastMs));
  let [ended, most] = [0, 1];
  for (const [started, atMs] of ascending(spans.map(({ firstMs }) => firstMs)).entries()) {
    while ((ends[ended] ?? Infinity) < atMs) ended++;
    most = Math.max(most, started + 1 - ended);
  }
  return most;
}

export class HabitsSeen {
  private readonly uses = new Map<string, { pragmas: Settings; reads: number; writes: number }>();
  private readonly processes = new Map<Id, Span & { thread: Id; isThreaded: boolean }>();

  seeConnection({ pragmas: all, reads, writes }: Conduct): void {
    const pragmas = carriedOf(all);
    const key = JSON.stringify(pragmas);
    const known = this.uses.get(key) ?? { reads: 0, writes: 0 };
    if (key !== '{}' && reads + writes > 0 && this.uses.size < MOST_KEPT)
      this.uses.set(key, { pragmas, reads: known.reads + reads, writes: known.writes + writes });
  }

  seeWorker(process: Id, thread: Id, atMs: number | undefined, ms = 0): void {
    if (process === undefined || atMs === undefined) return;
    const known = this.processes.get(process);
    if (known) {
      known.lastMs = Math.max(known.lastMs, atMs + ms);
      known.isThreaded ||= thread !== known.thread;
    } else if (this.processes.size < MOST_KEPT)
      this.processes.set(process, { firstMs: atMs, lastMs: atMs + ms, thread, isThreaded: false });
  }

  /** Where connections differ, the writers' pragmas count, since most pragmas bear on writing. */
  get usual(): Habits {
    const uses = [...this.uses.values()];
    const { pragmas: settings = {} } = maxBy(uses, ({ reads, writes }) => writes + reads / (reads + 1)) ?? {};
    const processes = [...this.processes.values()];
    const count = Math.min(MAX_PROCESSES, mostAtOnce(processes));
    if (count === 1) return { settings };
    const isThreaded = processes.some((each) => each.isThreaded);
    return { settings, concurrency: isThreaded ? `processes:${count}` : 'processes' };
  }
}

/** Undefined if none are known. */
export function habitsText({ settings, concurrency }: Habits): string | undefined {
  const count = concurrency?.split(':')[1];
  const parts = [
    Object.entries(settings)
      .map(([name, value]) => `${name}=${value}`)
      .join(', '),
    concurrency && (count ? `clients shared among ${count} processes` : 'a process for each client'),
  ].filter(Boolean);
  return parts.length > 0 ? `The plan starts as the application ran: ${parts.join(', and ')}.` : undefined;
}

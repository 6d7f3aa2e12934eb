// What Linux says of a thread, a process or a disk. Anywhere else, or where it is closed to us, the answer is undefined.
import { existsSync, statSync } from 'node:fs';
import type { OwnWait } from '../../../core/why/wait-names.ts';
import { readIfThere } from '../../documents/files.ts';

/** By their numbers on x64 and on arm64. */
const SYSTEM_CALLS: [wait: OwnWait, x64: number[], arm64: number[]][] = [
  // fsync, fdatasync
  ['flush', [74, 75], [82, 83]],
  // read, pread
  ['read', [0, 17], [63, 67]],
  // write, pwrite, ftruncate, and opening, closing and removing a journal
  ['write', [1, 18, 77, 2, 257, 3, 87], [64, 68, 46, 56, 57, 35]],
  // nanosleep, clock_nanosleep
  ['busy', [35, 230], [101, 115]],
  // futex
  ['mutex', [202], [98]],
  ['page-fault', [-1], [-1]],
];

/** What a thread that is inside SQLite is doing, from the text of its `syscall` file. */
export function waitInSqlite(syscall: string | undefined, architecture: string = process.arch): OwnWait {
  if (syscall === 'running') return 'computing';
  const number = parseInt(syscall ?? '');
  return SYSTEM_CALLS.find(([, x64, arm64]) => ({ x64, arm64 })[architecture]?.includes(number))?.[0] ?? 'call';
}

export function coreTimesOf(procPath: string): { runMs: number; runnableMs: number } | undefined {
  const [runNs, runnableNs] = readIfThere(`${procPath}/schedstat`)?.split(' ').map(Number) ?? [];
  return runNs ? { runMs: runNs / 1e6, runnableMs: runnableNs! / 1e6 } : undefined;
}

/** Whether or not they reached the disk. */
export function bytesOf(procPath: string): { readBytes: number; writtenBytes: number } | undefined {
  const [, read, written] = /rchar: (\d+)\nwchar: (\d+)/.exec(readIfThere(`${procPath}/io`) ?? '') ?? [];
  return read ? { readBytes: Number(read), writtenBytes: Number(written) } : undefined;
}

const FLUSHES_FIELD = 15;

/** Every program's flushes of the disk under a file. A disk with no cache to flush, or a virtual one, counts none. */
export function diskFlushesUnder(file: string): number | undefined {
  const { dev = 0 } = statSync(file, { throwIfNoEntry: false }) ?? {};
  const device = `/sys/dev/block/${(dev >> 8) & 0xfff}:${(dev & 0xff) | ((dev >>> 12) & 0xfff00)}`;
  const fields = readIfThere(`${device}${existsSync(`${device}/partition`) ? '/..' : ''}/stat`)?.split(/\s+/);
  return Number(fields?.[FLUSHES_FIELD]) || undefined;
}

/** What each running total has grown by. */
export function growthOf<T extends Record<string, number>>(before: T | undefined, after: T | undefined): T | undefined {
  if (!before || !after) return undefined;
  return Object.fromEntries(Object.entries(after).map(([name, total]) => [name, total - before[name]!])) as T;
}

// The processes that the bench started, and holding them still or to some cores.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { readIfThere } from '../../engine/documents/files.ts';

export function descendantsOf(pid: number): number[] {
  const threads = readIfThere(`/proc/${pid}/comm`) ? readdirSync(`/proc/${pid}/task`) : [];
  return threads
    .flatMap((thread) => readIfThere(`/proc/${pid}/task/${thread}/children`)?.match(/\d+/g) ?? [])
    .flatMap((child) => [Number(child), ...descendantsOf(Number(child))]);
}

export const isPostgres = (pid: number): boolean => readIfThere(`/proc/${pid}/comm`) === 'postgres';

export function signalAll(pids: readonly number[], signal: 'SIGSTOP' | 'SIGCONT'): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // An autovacuum worker may have ended since it was listed.
    }
  }
}

/** Whatever they start afterwards is held too. */
export function holdTo(cores: readonly number[], pids: readonly number[]): void {
  for (const pid of pids) spawnSync('taskset', ['--all-tasks', '--pid', '--cpu-list', cores.join(), String(pid)]);
}

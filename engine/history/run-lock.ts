import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { tryLock, type FileLock } from '../os/file-lock.ts';
import { makeWritableFolder } from '../documents/files.ts';
import { homePath } from '../paths.ts';

const RETRY_MS = 250;
/** Long enough to outlast another process that is only looking. */
const PROBE_ALLOWANCE_MS = 100;

export const ANOTHER_RUN = 'Another Kilohertz run is measuring, and two at once would spoil each other.';

/** The same for two processes that would take the same lock. */
export const runLockName = (): string => `${hostname()}:${homePath()}`;

/** Runs `action` while no run is measuring, or returns false. */
export function whileNoRunIsLive(action: () => void): boolean {
  const lock = tryLock(homePath('run.lock'));
  try {
    if (lock) action();
    return lock !== undefined;
  } finally {
    lock?.release();
  }
}

/** `onWait` is called once if another run holds the lock. It may throw, to give up. */
export async function takeRunLock(signal: AbortSignal, onWait: () => void): Promise<FileLock> {
  makeWritableFolder(homePath());
  let lock = tryLock(homePath('run.lock'), PROBE_ALLOWANCE_MS);
  if (!lock) onWait();
  while (!lock) {
    await delay(RETRY_MS, undefined, { signal });
    lock = tryLock(homePath('run.lock'));
  }
  return lock;
}

import { Worker } from 'node:worker_threads';
import { Peer, type Message } from '../../core/base/peer.ts';
import type { FromThread, Requests } from '../../workers/messages.ts';
import { atMost } from '../os/waiting.ts';
import { bundlePath } from '../paths.ts';

// Left alone, each of 64 threads would grow a young generation several times this size, a step every few minutes.
const YOUNG_GENERATION_MB = 12;

// Only by a URI can SQLite attach a file read-only. better-sqlite3 reads this once, when any thread first opens one.
process.env.SQLITE_USE_URI = '1';

export class Thread extends Peer<Requests> {
  readonly worker: Worker;
  /** Hears how far the job that is under way has got. */
  onProgress: ((share: number) => void) | undefined;

  constructor() {
    const worker = new Worker(bundlePath('worker.js'), {
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
      // Node calls vm.measureMemory experimental, and would say so once for each thread.
      execArgv: ['--disable-warning=ExperimentalWarning'],
    });
    const ours: FromThread = { progress: (share) => this.onProgress?.(share) };
    super((message) => {
      if (this.isWaiting) worker.ref();
      worker.postMessage(message);
    }, ours);
    const crashed = (reason: string): void =>
      this.end(new Error(`A worker thread crashed (${reason}). Run again, or with fewer clients if it recurs.`));
    this.worker = worker.on('message', (message: Message) => {
      this.receive(message);
      // An idle thread must not keep the command line from exiting.
      if (!this.isWaiting) worker.unref();
    });
    worker.on('error', (error: Error) => crashed(error.message));
    worker.on('exit', (code) => crashed(`exit code ${code}`));
  }

  /** It has not crashed, and is not still stuck in something that was given up on. */
  get isFree(): boolean {
    return !this.ended && !this.isWaiting;
  }
}

// Threads outlive samples and runs: their compiled code stays warm, and ending many of them has crashed Electron.
const pool: Thread[] = [];

/** Whoever takes them has them until its last call is answered. */
export function takeThreads(count: number, first = 0): Thread[] {
  for (let index = first; index < first + count; index++) {
    if (pool[index]?.isFree) continue;
    pool[index]?.call('exit').catch(() => {});
    pool[index] = new Thread();
  }
  return pool.slice(first, first + count);
}

export async function endThreads(): Promise<void> {
  const threads = pool.splice(0);
  const ended = threads
    .filter(({ isFree }) => isFree)
    .map((thread) => {
      thread.call('exit').then(
        () => thread.worker.ref(),
        () => {},
      );
      return new Promise((resolve) => thread.worker.once('exit', resolve));
    });
  await atMost(2000, Promise.all(ended));
  // One that is stuck, as on a server that never answers, must not keep the process from exiting.
  for (const { worker } of threads) worker.unref();
}

import { sum } from '../../core/base/collections.ts';
import { databaseOf } from '../../core/databases/index.ts';
import { formatMs } from '../../core/base/format.ts';
import {
  CLOSING,
  createControl,
  endCell,
  lineOf,
  nextDueCell,
  OPS_CLAIMED,
  opsDoneIndex,
  PULSE,
  wakeThread,
  STOP,
} from '../../core/contracts/shared-memory.ts';
import type { SeriesSpec, Requests, Assignment, ThreadResult, Window } from '../../workers/messages.ts';
import { atMost, unlessAborted } from '../os/waiting.ts';
import { takeThreads, type Thread } from './threads.ts';
import { concurrencyKind } from '../../core/plan/concurrency.ts';
import { addStepCounts, RING_BYTES, StepRing } from '../../core/run/step-counts.ts';
import { clockMs } from '../../core/base/clock.ts';
import type { Reading } from './reading.ts';
import { ClientWatcher } from '../probes/why/client-watcher.ts';

const POLLS_PER_TIMEOUT = 10;
const LONGEST_POLL_MS = 1000;
const STOPPED_CLOSE_MS = 600;
const CLOSE_MS = 60_000;
/** A thread that blocks looks at its messages twice in this time, unless it is stuck in a statement. */
const PEEK_MS = 100;

export type JobName =
  | 'setUp'
  | 'outline'
  | 'dryRun'
  | 'examineScripts'
  | 'inspect'
  | 'listTables'
  | 'countRows'
  | 'tryOnce'
  | 'tryTogether';

/** The threads of one sample, and the memory that they share. */
export class ThreadGroup {
  private readonly spec: SeriesSpec;
  private readonly threads: Thread[];
  private readonly control = createControl();
  private readonly words = new Int32Array(this.control);
  private readonly stopper = new AbortController();
  private readonly signal: AbortSignal;
  private current: { window: Window; rings: StepRing[]; stepsRead: number } | undefined;
  private watcher: ClientWatcher | undefined;
  private readonly peeked = new Map<Thread, ThreadResult | undefined>();
  private readonly peeking = new Set<Thread>();

  constructor(spec: SeriesSpec, threads: number, signal: AbortSignal, firstThread = 0) {
    this.spec = spec;
    this.threads = takeThreads(threads, firstThread);
    this.signal = signal;
  }

  /** Runs one job outside any window. Jobs that run at once need a `lane` each. */
  static async runJob<Name extends JobName>(
    name: Name,
    spec: SeriesSpec,
    signal: AbortSignal,
    report?: (share: number) => void,
    lane = 0,
  ): Promise<Awaited<ReturnType<Requests[Name]>>> {
    const threadGroup = new ThreadGroup(spec, 1, signal, lane);
    const parameters = [{ spec, thread: 0, control: threadGroup.control }] as Parameters<Requests[Name]>;
    threadGroup.threads[0]!.onProgress = report;
    try {
      return await threadGroup.supervise(() => threadGroup.threads[0]!.call(name, ...parameters), 0);
    } finally {
      await threadGroup.close();
    }
  }

  /** Connects and prepares. Returns the port of the assignment that listens, if one does. */
  async open(assignments: readonly Assignment[]): Promise<number | undefined> {
    const { spec, control } = this;
    const ports = await this.onAll((each, thread) =>
      each.call('prepare', { spec, assignment: assignments[thread]!, thread, control }),
    );
    if (spec.isWatched) {
      const watched = await this.onAll((thread, index) => thread.call('watch', index === 0));
      this.watcher = new ClientWatcher(spec.series, assignments, watched, this.words);
    }
    return ports.at(-1);
  }

  async go(window: Window): Promise<ThreadResult[]> {
    this.words[OPS_CLAIMED] = this.words[CLOSING] = 0;
    nextDueCell(this.control)[0] = 0n;
    endCell(this.control)[0] = 0;
    const counters = new Float64Array(this.control);
    this.threads.forEach((_, thread) => (counters[opsDoneIndex(thread)] = 0));
    const { startMs, stepMs } = window;
    const shared = stepMs && new SharedArrayBuffer(this.threads.length * RING_BYTES);
    const memories = shared
      ? this.threads.map((_, index) => new Uint8Array(shared, index * RING_BYTES, RING_BYTES))
      : [];
    this.current = { window, rings: memories.map((memory) => new StepRing(memory, startMs, stepMs!)), stepsRead: 0 };
    this.peeked.clear();
    const stopWatching = this.watcher?.start(window);
    const results = await this.onAll((thread, index) =>
      thread.call('go', { ...window, stepMemory: memories[index] }),
    ).finally(stopWatching);
    const seen = this.watcher?.take();
    return results.map((result, index) => ({ ...result, seen: seen?.[index] }));
  }

  /** Gives an open window its end. */
  endAt(endMs: number): void {
    endCell(this.control)[0] = this.current!.window.endMs = endMs;
  }

  /** Takes the window's next `steps`, which must have ended. It wakes no thread. */
  read(steps: number): Reading {
    const current = this.current!;
    const { window, rings, stepsRead } = current;
    const counters = new Float64Array(this.control);
    current.stepsRead += steps;
    return {
      opsDone: sum(this.threads.map((_, thread) => counters[opsDoneIndex(thread)]!)),
      backlog: this.backlog({ ...window, endMs: Math.min(window.endMs, clockMs()) }),
      seen: (steps > 0 && this.watcher?.take().flatMap((seen) => seen ?? [])) || [],
      steps: Array.from({ length: steps }, (_, step) =>
        addStepCounts(rings.map((ring) => ring.take(stepsRead + step))),
      ),
    };
  }

  /** What each thread has counted so far, or for one that is stuck, when it last answered. */
  async peek(): Promise<ThreadResult[]> {
    const { peeked, peeking } = this;
    const ask = async (thread: Thread): Promise<void> => {
      peeking.add(thread);
      peeked.set(thread, await thread.call('peek'));
      peeking.delete(thread);
    };
    await atMost(PEEK_MS, Promise.all(this.threads.filter((thread) => !peeking.has(thread)).map(ask)));
    return this.threads.flatMap((thread) => peeked.get(thread) ?? []);
  }

  /** A count after a window ends the sample, so the threads that have no part in it close meanwhile. */
  async countWrites(): Promise<number> {
    const counting = this.supervise(() => this.threads[0]!.call('countWrites'), 0, 'The check');
    for (const thread of this.current ? this.threads.slice(1) : []) thread.call('close').catch(() => {});
    return counting;
  }

  /** How many operations of a fixed rate fell due inside the window and were never begun. */
  backlog({ rate, ops, warmupStartMs, startMs, endMs }: Window): number {
    if (rate === undefined || ops !== undefined) return 0;
    const nextDueMs = Math.max(startMs, warmupStartMs + Number(Atomics.load(nextDueCell(this.control), 0)) / 1e6);
    return Math.max(0, Math.ceil(((endMs - nextDueMs) * rate) / 1000));
  }

  /** Tells an HTTP server that no more requests will come. */
  endLoad(): void {
    this.raise(CLOSING);
  }

  async close(): Promise<void> {
    const wasStopped = Atomics.load(this.words, STOP) === 1;
    this.raise(STOP);
    await atMost(
      wasStopped ? STOPPED_CLOSE_MS : CLOSE_MS,
      Promise.allSettled(this.threads.map((thread) => thread.call('close'))),
    );
    if (wasStopped) await atMost(STOPPED_CLOSE_MS / 2, this.allFree());
  }

  private async allFree(): Promise<void> {
    for (let tries = 0; tries < 50 && !this.threads.every(({ isFree }) => isFree); tries++)
      await new Promise((resolve) => setTimeout(resolve, 10));
  }

  private raise(flag: number): void {
    Atomics.store(this.words, flag, 1);
    this.threads.forEach((_, thread) => wakeThread(this.words, thread));
  }

  private onAll<T>(call: (thread: Thread, index: number) => Promise<T>): Promise<T[]> {
    const { series, endpoint } = this.spec;
    const hasRivals = this.threads.length > 1 || concurrencyKind(series) === 'processes';
    const busyMs = hasRivals ? databaseOf(series).longestBlockMs(endpoint.settings) : 0;
    return this.supervise(() => Promise.all(this.threads.map(call)), busyMs);
  }

  /** Stops every thread when one fails, the run is stopped, or a blocking statement outlasts the timeout. */
  private async supervise<T>(
    work: () => Promise<T>,
    allowanceMs: number,
    what = `A ${databaseOf(this.spec.series).name} statement`,
  ): Promise<T> {
    const { timeoutMs } = this.spec;
    const pollMs = Math.min(LONGEST_POLL_MS, Math.max(100, timeoutMs / POLLS_PER_TIMEOUT));
    const seen = this.threads.map(() => ({ pulse: 0, polls: 0 }));
    // Counted in polls, so that time for which the whole process was paused does not count against a statement.
    const watch = setInterval(() => {
      seen.forEach((last, thread) => {
        const pulse = Atomics.load(this.words, lineOf(thread) + PULSE);
        last.polls = pulse === last.pulse && pulse % 2 !== 0 ? last.polls + 1 : 0;
        last.pulse = pulse;
        if (last.polls * pollMs < timeoutMs + allowanceMs) return;
        this.stopper.abort(
          new Error(
            `${what} ran past the statement timeout of ${formatMs(timeoutMs)}. Make it faster, or raise the timeout.`,
          ),
        );
      });
    }, pollMs);
    try {
      this.signal.throwIfAborted();
      return await unlessAborted(unlessAborted(work(), this.stopper.signal), this.signal);
    } catch (error) {
      this.raise(STOP);
      throw error;
    } finally {
      clearInterval(watch);
    }
  }
}

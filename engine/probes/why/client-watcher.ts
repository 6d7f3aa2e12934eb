// Runs in each process that has clients, on whatever machine, and wakes none of their threads.
import { clockMs } from '../../../core/base/clock.ts';
import {
  ACTIVITY_WAITS,
  activityOf,
  RUNNING,
  CALL_COUNT,
  CALLED,
  CLIENT_COUNT,
  IDLE,
  wordOf,
} from '../../../core/contracts/activity.ts';
import { lineOf, PULSE } from '../../../core/contracts/shared-memory.ts';
import { databaseOf } from '../../../core/databases/index.ts';
import { processCount } from '../../../core/plan/concurrency.ts';
import type { Series } from '../../../core/run/run.ts';
import type { ThreadSeen } from '../../../core/why/attribute.ts';
import { ownWait, type OwnWait } from '../../../core/why/wait-names.ts';
import type { Assignment, WatchedThread } from '../../../workers/messages.ts';
import { bytesOf, coreTimesOf, growthOf, waitInSqlite } from './linux.ts';
import { gapMsIn, keepLooking, Looks, type Interval } from './looks.ts';
import { poolSizeOf } from '../../../core/plan/access.ts';
import { writesOnOwnThread } from '../../../core/plan/placement.ts';
import { FlushQuestion } from './flush-question.ts';
import { readIfThere } from '../../documents/files.ts';

/** Asking the OS about more at each look would slow the clients, so SQLite's threads take turns. */
const MOST_THREADS_IN_LOOK = 8;
const LONGEST_GAP_MS = 300;
/** Clients that are mostly idle are seldom caught at work, and leave room for looking more often. */
const MOST_HASTE = 8;

/**
 * A call into SQLite holds its thread, so neighbours queue for the thread and never reach the pool or the lock. This is
 * how many of them it would have let in.
 */
function mostAdmitted(series: Series, assignment: Assignment): number {
  if (assignment.kind !== 'clients' || !databaseOf(series).isEmbedded || series.queue) return Infinity;
  if (poolSizeOf(series.access)) return assignment.share.connections;
  const hasLock = series.access === 'rwlock' || writesOnOwnThread(series);
  return hasLock && series.facts?.statements.every(({ writes }) => writes) ? 1 : Infinity;
}

class ThreadWatcher {
  private readonly thread: WatchedThread;
  private readonly role: ThreadSeen['role'];
  private readonly series: Series;
  private readonly pulse: Int32Array;
  private readonly mostAdmitted: number;
  private readonly question: FlushQuestion;
  /** The statements that any thread was seen to flush in. */
  private readonly flushing: Set<number>;
  private looks = new Looks();
  private last!: ReturnType<ThreadWatcher['read']>;

  constructor(thread: WatchedThread, assignment: Assignment, series: Series, pulse: Int32Array, flushing: Set<number>) {
    this.question = new FlushQuestion(thread);
    this.flushing = flushing;
    this.thread = thread;
    this.role = assignment.kind !== 'writer' ? assignment.kind : series.queue ? 'queue-writers' : 'single-writer';
    this.mostAdmitted = mostAdmitted(series, assignment);
    this.series = series;
    this.pulse = pulse;
  }

  begin(): void {
    this.looks = new Looks();
    this.question.withdraw();
    this.last = this.read();
  }

  /** Returns whether any of its clients was at work. */
  look(): boolean {
    const { looks, series } = this;
    this.hearAnswer();
    const activities = this.thread.activities.slice(0, wordOf(this.thread.activities[CLIENT_COUNT]!));
    // Clients that wait for their thread are waiting for whatever it is.
    const inCall = this.waitInCall();
    const clientsBy = new Map<number, number>();
    for (let word = wordOf(0), running = 0; word < activities.length; word += 2) {
      const isKeptOut = activities[word] === RUNNING && ++running > this.mostAdmitted;
      const activity = isKeptOut ? activityOf('turn') : activities[word]!;
      const statement = ACTIVITY_WAITS[activity] ? activities[word + 1]! : inCall ? activities[CALLED]! : -1;
      const key = (statement + 1) * ACTIVITY_WAITS.length + activity;
      if (activity !== IDLE) clientsBy.set(key, (clientsBy.get(key) ?? 0) + 1);
    }
    for (const [key, clients] of clientsBy) {
      const name = ACTIVITY_WAITS[key % ACTIVITY_WAITS.length] ?? inCall ?? 'script';
      const statement = Math.floor(key / ACTIVITY_WAITS.length) - 1;
      this.count(name, clients, statement);
      if (name === 'flush' && statement >= 0) this.flushing.add(statement);
      if (name === 'computing' && series.facts?.durability === 'full')
        this.question.ask(activities[CALL_COUNT]!, clients, statement);
    }
    looks.count++;
    return clientsBy.size > 0;
  }

  take(endMs: number): ThreadSeen | undefined {
    const { looks, last, role, thread } = this;
    if (looks.count === 0) return undefined;
    this.hearAnswer();
    this.begin();
    const watchedMs = Math.min(endMs, this.last.atMs) - last.atMs;
    return {
      role,
      watchedMs,
      sightings: looks.sightings,
      waits: looks.waitsOver(watchedMs),
      clients: thread.activities[CLIENT_COUNT]!,
      calls: (this.last.calls - last.calls) >>> 0,
      emptyCallMs: thread.emptyCallMs,
      coreTimes: growthOf(last.coreTimes, this.last.coreTimes),
      bytes: growthOf(last.bytes, this.last.bytes),
    };
  }

  private waitInCall(): OwnWait | undefined {
    const pulse = Atomics.load(this.pulse, 0);
    if (pulse % 2 === 0) return undefined;
    const { procPath } = this.thread;
    const wait = waitInSqlite(procPath && readIfThere(`${procPath}/syscall`));
    // A call that has ended meanwhile was running, whatever the thread has gone on to.
    return wait !== 'call' && Atomics.load(this.pulse, 0) !== pulse ? 'computing' : wait;
  }

  private count(name: OwnWait, clients: number, statement: number): void {
    // A batch's BEGIN and COMMIT are none of the scripts' own.
    this.looks.add(ownWait(name, clients, this.series.facts?.statements[statement] && statement));
  }

  /** A statement that was never seen asleep in a flush may have had nothing to write. */
  private hearAnswer(): void {
    const { clients = 0, statement = -1 } = this.question.takeAnswer() ?? {};
    if (!this.flushing.has(statement)) return;
    this.count('computing', -clients, statement);
    this.count('flush', clients, statement);
  }

  private read(): { atMs: number; calls: number } & Pick<ThreadSeen, 'coreTimes' | 'bytes'> {
    const { procPath, activities } = this.thread;
    const hasFiles = databaseOf(this.series).isEmbedded && this.role !== 'load' && this.role !== 'listener';
    return {
      atMs: clockMs(),
      calls: activities[CALL_COUNT]!,
      coreTimes: procPath ? coreTimesOf(procPath) : undefined,
      bytes: procPath && hasFiles ? bytesOf(procPath) : undefined,
    };
  }
}

/** Watches one process's threads through a window. */
export class ClientWatcher {
  private readonly threads: ThreadWatcher[];
  private readonly threadsInLook: number;
  private readonly processes: number;
  private endMs = 0;

  constructor(series: Series, assignments: readonly Assignment[], threads: WatchedThread[], words: Int32Array) {
    const flushing = new Set<number>();
    this.threads = assignments.map((assignment, index) => {
      const thread = { ...threads[index]!, emptyCallMs: threads[0]!.emptyCallMs };
      return new ThreadWatcher(thread, assignment, series, words.subarray(lineOf(index) + PULSE), flushing);
    });
    this.threadsInLook = Math.min(threads.length, databaseOf(series).isEmbedded ? MOST_THREADS_IN_LOOK : Infinity);
    const [first] = assignments;
    this.processes = first?.kind === 'clients' ? processCount(series, first.clients) : 1;
  }

  /** Returns how to stop. */
  start(window: Interval): () => void {
    const { threads } = this;
    this.endMs = window.endMs;
    // Processes share the looks out, so that many cost no more than one.
    const gapMs = Math.min(gapMsIn(window) * this.processes, LONGEST_GAP_MS, (window.endMs - window.startMs) / 3);
    let [next, looks, fruitfulLooks] = [0, 1, 1];
    return keepLooking(window, {
      begin: () => threads.forEach((thread) => thread.begin()),
      gapMs: () => gapMs * Math.max(1 / MOST_HASTE, fruitfulLooks / looks),
      look: () => {
        const atWork = Array.from({ length: this.threadsInLook }, () => threads[next++ % threads.length]!.look());
        looks++;
        if (atWork.includes(true)) fruitfulLooks++;
      },
    });
  }

  /** For each thread, what was seen since this was last called. One that has not been looked at since keeps its time. */
  take(): (ThreadSeen | undefined)[] {
    return this.threads.map((thread) => thread.take(this.endMs));
  }
}

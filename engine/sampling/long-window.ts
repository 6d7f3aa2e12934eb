// Follows a long window a step at a time without breaking it, and hands over what has been measured as it goes.
import { setTimeout as delay } from 'node:timers/promises';
import { clockMs } from '../../core/base/clock.ts';
import { sum } from '../../core/base/collections.ts';
import { formatClock } from '../../core/base/format.ts';
import type { Span } from '../../core/plan/span.ts';
import { CourseLog, type Goal } from '../../core/run/course-log.ts';
import type { Course } from '../../core/run/course.ts';
import type { Series } from '../../core/run/run.ts';
import { addStepCounts, RING_STEPS, type StepCounts } from '../../core/run/step-counts.ts';
import { msByShare } from '../../core/run/waits.ts';
import type { ThreadSeen } from '../../core/why/attribute.ts';
import type { Window } from '../../workers/messages.ts';
import { atMost } from '../os/waiting.ts';
import { cpuProbe } from '../probes/cpu-probe.ts';
import { pauseProbe } from '../probes/pause.ts';
import type { Metrics, Watched } from '../probes/probe.ts';
import type { ClientGroup, Outcome } from './client-group.ts';
import { StorageLog } from './storage-log.ts';
import { tally, type Tally } from './tally.ts';

const LONGEST_SHORT_WINDOW_MS = 5000;
const STEP_MS = 1000;
/** What happens beside an open window may be over within a second. */
const OPEN_STEP_MS = 200;
const FEWEST_STEPS = 10;
const OPS_FOR_P99 = 100;
const FLUSHES_PER_STEP = 5;
/** For a thread that has read the clock to file its operation, and for another machine's window to catch up. */
const GRACE_MS = 100;
/** Saving writes to a disk and repaints a window, so it grows rarer as a second comes to matter less. */
const SAVES_PER_ELAPSED = 3;
const LONGEST_UNSAVED_MS = 5000;
const MOST_UNSAVED_STEPS = 5;
const SALVAGE_MS = 600;

/** Undefined for a window too short to follow. A step is long enough to have a p99, and steps fill the window exactly. */
export function stepMsFor(
  { windowMs, ops }: Span,
  { queue }: Series,
  rate = Infinity,
  isSustained = false,
): number | undefined {
  if (windowMs <= LONGEST_SHORT_WINDOW_MS && !isSustained) return undefined;
  if (windowMs === Infinity) return ops === undefined ? OPEN_STEP_MS : STEP_MS;
  const wantedMs = Math.max(STEP_MS, (OPS_FOR_P99 * 1000) / rate, FLUSHES_PER_STEP * (queue?.flushMs ?? 0));
  return windowMs / Math.max(FEWEST_STEPS, Math.round(windowMs / Math.min(wantedMs, 60_000)));
}

/** What a sample is made of, for a whole window or for part of one. */
export interface Measured {
  fields: Tally;
  outcome: Outcome;
  metrics: Metrics;
}

/** Where the clients' time went since it was last read. */
export const seenIn = ({ clients, server }: Outcome): ThreadSeen[] =>
  [...clients, ...server].flatMap(({ seen }) => seen ?? []);

interface Followed {
  group: ClientGroup;
  window: Window;
  watched: Watched;
  goal: Goal;
  /** A pause ends it, where any other window is taken again. */
  isSustained: boolean;
  keep: (part: Measured) => Promise<void>;
}

export class LongWindow {
  private readonly followed: Followed;
  private readonly stepMs: number;
  private readonly log: CourseLog;
  private readonly storage: StorageLog;
  private readonly stopper = new AbortController();
  /** With no end, it can be read again and again. */
  private readonly readCpu: () => Metrics | Promise<Metrics>;
  private stopPauseProbe: () => Metrics | Promise<Metrics>;
  private wasPaused = false;
  private backlog = 0;
  private keptMs = 0;
  private keeping: Promise<void> | undefined;

  constructor(followed: Followed) {
    const { window, watched, goal } = (this.followed = followed);
    this.stepMs = window.stepMs!;
    this.log = new CourseLog(this.stepMs, goal);
    this.storage = new StorageLog(watched);
    this.readCpu = cpuProbe({ ...watched, endMs: Infinity });
    this.stopPauseProbe = pauseProbe(watched);
  }

  /** Follows until `work`, which is the window, is over. If that fails or is stopped, every step that had ended is kept. */
  async during(work: Promise<Outcome>): Promise<Course | undefined> {
    const failure = Promise.withResolvers<never>();
    const following = this.follow(failure.reject).catch(failure.reject);
    try {
      const outcome = await Promise.race([work, failure.promise]);
      this.stopper.abort();
      await Promise.race([failure.promise, following.then(() => this.keeping)]);
      return await this.finish(outcome);
    } catch (error) {
      this.stopper.abort();
      await atMost(SALVAGE_MS, this.salvage(following));
      throw error;
    } finally {
      this.storage.close();
      await Promise.all([this.stopPauseProbe(), this.readCpu()]);
    }
  }

  private get loggedMs(): number {
    return this.log.steps * this.stepMs;
  }

  /** A fixed count may turn out to be short. */
  private isLong(elapsedMs: number): boolean {
    return elapsedMs > (this.followed.window.ops === undefined ? 0 : LONGEST_SHORT_WINDOW_MS);
  }

  /** The last step is left for `finish`. */
  private stepsEndedBy(nowMs: number): number {
    const { startMs, endMs } = this.followed.watched;
    return Math.floor((Math.min(nowMs, endMs - this.stepMs / 2) - startMs) / this.stepMs);
  }

  private async follow(fail: (error: unknown) => void): Promise<void> {
    const { signal } = this.stopper;
    const { startMs } = this.followed.watched;
    const longestUnsavedMs = Math.min(LONGEST_UNSAVED_MS, MOST_UNSAVED_STEPS * this.stepMs);
    const waitUntil = (ms: number): Promise<void> =>
      delay(Math.max(1, ms - clockMs()), undefined, { signal }).catch(() => {});
    // Once to connect, and again so that what the warm-up caused is not counted.
    for (const atMs of this.isLong(1) ? [0, startMs] : []) await waitUntil(atMs).then(() => this.storage.next());
    while (!this.wasPaused && this.log.steps < this.stepsEndedBy(this.followed.watched.endMs)) {
      await waitUntil(startMs + this.loggedMs + this.stepMs + GRACE_MS);
      if (signal.aborted) return;
      await this.advance(this.stepsEndedBy(clockMs() - GRACE_MS / 2));
      const isDue = this.loggedMs - this.keptMs >= Math.min(longestUnsavedMs, this.loggedMs / SAVES_PER_ELAPSED);
      // Not waited for: steps must be read on time, however slow the disk or the link is.
      if (isDue && !this.keeping) this.keeping = this.keep().then(() => (this.keeping = undefined), fail);
    }
  }

  /** Logs the steps before `until`. With `lastMs` the window is over, and the last of them ends there. */
  private async advance(until: number, lastMs?: number, lastSeen: ThreadSeen[] = []): Promise<void> {
    const { log, stepMs } = this;
    const count = until - log.steps;
    if (count <= 0 || !(await this.isUnbroken(count))) return;
    // A thread that was held up may have filed an operation under a step that had been read. At the end, all is taken.
    const { steps, backlog, seen } = await this.followed.group.read(lastMs === undefined ? count : RING_STEPS);
    const counts: StepCounts[] = [...steps.slice(0, count - 1), addStepCounts(steps.slice(count - 1))];
    const { waits, sightings } = this.followed.watched.why?.step([...seen, ...lastSeen]) ?? {};
    const spent = waits && { sharesMs: msByShare(waits), sightings };
    const storage = this.isLong(until * stepMs) ? await this.storage.next() : {};
    this.backlog = backlog;
    for (const each of counts) {
      const fromMs = this.loggedMs;
      const isLast = each === counts.at(-1);
      const toMs = (isLast && lastMs) || fromMs + stepMs;
      log.add({ ...each, fromMs, toMs, backlog: isLast ? backlog : 0, ...(isLast && { ...storage, ...spent }) });
    }
  }

  /** What follows a pause is not logged, since its steps would pass for the database's worst. */
  private async isUnbroken(unreadSteps: number): Promise<boolean> {
    if (this.wasPaused) return false;
    const { watched, isSustained } = this.followed;
    const stop = this.stopPauseProbe;
    this.stopPauseProbe = pauseProbe(watched);
    this.wasPaused = (await stop()).pauseMs !== undefined || unreadSteps >= RING_STEPS;
    if (this.wasPaused && isSustained)
      throw new Error(
        `The machine slept or Kilohertz was paused at ${formatClock(this.loggedMs)}, which broke the window. Keep it awake, then resume the run.`,
      );
    return !this.wasPaused;
  }

  private async finish(outcome: Outcome): Promise<Course | undefined> {
    const lastMs = tally(outcome, this.followed.window).seconds * 1000;
    if (!this.isLong(lastMs)) return undefined;
    // A count may end just inside a step. Where it still can, that sliver joins the step before.
    const steps = lastMs / this.stepMs - 1e-6;
    await this.advance(
      Math.min(Math.ceil(steps), Math.max(this.log.steps + 1, Math.round(steps))),
      lastMs,
      seenIn(outcome),
    );
    return this.wasPaused ? undefined : this.course;
  }

  private async salvage(following: Promise<void>): Promise<void> {
    const ended = this.stepsEndedBy(clockMs());
    await following;
    // What broke the window may break this too, and the steps before it are still good.
    await this.advance(ended).catch(() => {});
    await this.keeping;
    await this.keep();
  }

  private get course(): Course {
    return { ...this.log.course, freeBytes: this.storage.freeBytes };
  }

  private async keep(): Promise<void> {
    const { loggedMs, backlog } = this;
    if (loggedMs === this.keptMs || !this.isLong(loggedMs)) return;
    const { group, window, watched, keep } = this.followed;
    const { course } = this;
    const { latency } = this.log;
    const outcome = { ...(await group.peek()), backlog };
    const seen = tally(outcome, window);
    // The threads have gone on since the step ended. Whatever is set against time or latency comes from the steps.
    const fields: Tally = {
      ...seen,
      seconds: loggedMs / 1000,
      ops: sum(course.stretches.map(({ ops }) => ops)),
      latency,
      service: undefined,
      timeline: outcome.clients.length > 0 ? seen.timeline : { stepMs: loggedMs, ops: [] },
      queue: seen.queue && { ...seen.queue, accepted: latency.count },
      bytes: seen.bytes && (seen.bytes * latency.count) / (seen.latency.count || 1),
      course,
      partial: true,
    };
    const wal = watched.checkout.wal?.();
    const metrics = { ...(await this.readCpu()), walBytes: wal?.bytes, walExpectedBytes: wal?.expectedBytes };
    await keep({ fields, outcome, metrics });
    this.keptMs = loggedMs;
  }
}

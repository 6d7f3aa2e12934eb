import { readlinkSync } from 'node:fs';
import { clockMs } from '../../core/base/clock.ts';
import { ascending } from '../../core/base/collections.ts';
import type { WatchedThread } from '../messages.ts';
import { activities } from '../runtime/activity.ts';
import type { ThreadWork } from './work.ts';

const FEWEST_TIMINGS = 3;
const MOST_TIMINGS = 16;
const TIMING_MS = 150;

/** The second lowest, since a busy machine adds to most of them, and may hide the wait of one. */
async function emptyCallMsOf(timeOne: () => number | Promise<number>): Promise<number> {
  const times: number[] = [];
  const deadlineMs = clockMs() + TIMING_MS;
  while (times.length < (clockMs() < deadlineMs ? MOST_TIMINGS : FEWEST_TIMINGS)) times.push(await timeOne());
  return ascending(times)[1]!;
}

export async function watchedThread(work: ThreadWork, timesCalls: boolean): Promise<WatchedThread> {
  return {
    activities,
    procPath: process.platform === 'linux' ? `/proc/${readlinkSync('/proc/thread-self')}` : undefined,
    emptyCallMs: timesCalls && work.timeEmptyCall ? await emptyCallMsOf(() => work.timeEmptyCall!()) : 0,
  };
}

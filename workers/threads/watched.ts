import { readlinkSync } from 'node:fs';
import { clockMs } from '../../core/base/clock.ts';
import { ascending } from '../../core/base/collections.ts';
import type { Connection } from '../drivers/connection.ts';
import { undelayed } from '../drivers/delayed.ts';
import type { WatchedThread } from '../messages.ts';
import { activities } from '../runtime/activity.ts';

const MOST_TIMINGS = 12;
const TIMING_MS = 20;

/** A low one of several, since a busy machine only ever adds to them. */
async function emptyCallMsOf(connection: Connection): Promise<number> {
  const times: number[] = [];
  const deadlineMs = clockMs() + TIMING_MS;
  while (times.length < MOST_TIMINGS && (times.length < 2 || clockMs() < deadlineMs))
    times.push(await connection.timeEmptyCall!());
  return ascending(times)[Math.floor(times.length / 4)]!;
}

export async function watchedThread(connection: Connection | undefined): Promise<WatchedThread> {
  return {
    activities,
    procPath: process.platform === 'linux' ? `/proc/${readlinkSync('/proc/thread-self')}` : undefined,
    emptyCallMs: connection ? await emptyCallMsOf(undelayed(connection)) : 0,
  };
}

import { clockMs } from '../../core/base/clock.ts';
import { formatMs } from '../../core/base/format.ts';

const NAP_MS = 0.1;
const NAPS = 4;
/** Linux and macOS wake a thread within a fraction of this. Windows takes 15.6 ms, unless a program asked for less. */
const COARSE_TICK_MS = 4;

function timeNapMs(): number {
  const startMs = clockMs();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, NAP_MS);
  return clockMs() - startMs;
}

/** The shortest sleep that the system grants. The first nap starts in the middle of a tick, so it is left out. */
export const measureTickMs = (nap = timeNapMs): number => Math.min(...Array.from({ length: NAPS + 1 }, nap).slice(1));

/** For a run whose clients sleep until an operation is due, and count its latency from then. */
export const tickNotices = (tickMs: number): string[] =>
  tickMs < COARSE_TICK_MS
    ? []
    : [
        `This machine's timer ticks every ${formatMs(tickMs)}, so operations start in bursts, and up to that much of each latency is the timer's. Go by the service time, or measure on Linux or macOS.`,
      ];

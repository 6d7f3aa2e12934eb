import { performance } from 'node:perf_hooks';

/** How long this thread waits during a round trip, which leaves out its own work at either end. */
export async function idleMsDuring(trip: () => Promise<unknown>): Promise<number> {
  const before = performance.eventLoopUtilization();
  await trip();
  return performance.eventLoopUtilization(before).idle;
}

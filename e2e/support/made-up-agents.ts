// Agents that load nothing. They answer as real ones do, on clocks of their own.
import { setTimeout as delay } from 'node:timers/promises';
import { clockMs } from '../../core/base/clock.ts';
import { histogramOf } from './made-up.ts';

export const resultOf = (latency, fields = {}) => ({
  timeline: { stepMs: 1000, ops: [latency.count] },
  latency,
  allOps: latency.count,
  untimedOps: 0,
  errors: {},
  errorMessages: {},
  scriptErrors: [{}],
  retries: 0,
  unfinished: 0,
  cutOff: histogramOf(),
  opsByClient: [latency.count],
  scripts: [{ count: latency.count, totalMs: latency.sumMs, maxMs: latency.maxMs, errors: 0 }],
  statements: [],
  withRows: [],
  rowCounts: [],
  lastMs: 0,
  acknowledgedWrites: 0,
  uncertainWrites: 0,
  sequenceEnd: 0,
  bytes: 0,
  ...fields,
});

/** Each of its windows takes as long as it is, and gives `results`. */
export function madeUpAgent(skewMs, results) {
  const clock = () => clockMs() + skewMs;
  let originMs = 0;
  const report = () => ({ results, backlog: 0, originMs, cpu: { clients: 0.1, machine: 0.1, available: 2 } });
  const step = { ops: results[0].latency.count, errors: 0, latency: results[0].latency };
  return {
    clock,
    open: () => ({ threads: results.length, leadMs: 3, roundTripMs: 0.2 }),
    async run({ endMs }) {
      originMs = clock();
      await delay(Math.max(0, endMs - originMs));
      return report();
    },
    read: (steps) => ({ opsDone: 1, backlog: 0, steps: Array(steps).fill(step), seen: [] }),
    peek: report,
    countWrites: () => 0,
    close() {},
  };
}

import { CourseLog } from '../../core/run/course-log.ts';
import { histogramOf, sampleOf } from './made-up.ts';

const USUAL = histogramOf([1, 1000]);

function logOf(seconds, stepAt = (_step) => ({}), goal = {}) {
  const log = new CourseLog(1000, goal);
  for (let step = 0; step < seconds; step++) {
    const { ops = 1000, ms = 1, ...fields } = stepAt(step);
    const latency = ops === 1000 && ms === 1 ? USUAL : histogramOf([ms, ops]);
    log.add({ fromMs: step * 1000, toMs: (step + 1) * 1000, ops, errors: 0, backlog: 0, latency, ...fields });
  }
  return log;
}

/** Steps of a second, each with 1,000 operations of 1 ms unless `stepAt` says otherwise. */
export const courseOf = (...parameters) => logOf(...parameters).course;

export function sustainedOf(seconds, stepAt, { goal = {}, freeBytes, ...fields } = {}) {
  const { course, latency } = logOf(seconds, stepAt, goal);
  const totals = { seconds, ops: latency.count, latency, rate: goal.rate };
  return sampleOf({ ...totals, purpose: 'sustained', course: { ...course, freeBytes }, ...fields });
}

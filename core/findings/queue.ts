import { formatMs } from '../base/format.ts';
import type { Series } from '../run/run.ts';
import type { Sample } from '../run/sample.ts';
import { writes } from './conditions.ts';
import { perPoint } from './rule.ts';
import { remoteUrlOf } from '../databases/target.ts';

const COMMITTED_SHARE = 0.75;
/** Of the window: room for one stall near its end. */
const DRAIN_SLACK = 0.1;

/** Operations that went through the queue, which in a mix are only some of them. */
export function queueTraffic({ queue, ops }: Sample): { queued: number; committed: number } {
  if (!queue) return { queued: 0, committed: 0 };
  const committed = queue.committed ?? ops;
  return { committed, queued: Math.max(0, committed + queue.accepted - ops) };
}

/** How long a writer that keeps up can take over a batch: the time until the next is due. */
function batchEveryMs(sample: Sample, { flushMs, batchSize }: NonNullable<Series['queue']>): number {
  return Math.min(flushMs, (batchSize * sample.seconds * 1000) / queueTraffic(sample).queued);
}

const drainsLate = ({ queue, seconds }: Sample, allowedMs: number): boolean =>
  queue!.drainMs > allowedMs + DRAIN_SLACK * seconds * 1000;

/** Far more went in than came out, and not just because the last batch was not yet due. */
export function queueIsFilling(sample: Sample, { queue }: Series): boolean {
  if (!queue || !sample.queue) return false;
  const { queued, committed } = queueTraffic(sample);
  return committed < queued * COMMITTED_SHARE && drainsLate(sample, batchEveryMs(sample, queue));
}

/** At a fixed rate, writers that keep up never have more than a batch each left to do. */
export function queueFellBehind(sample: Sample, series: Series): boolean {
  const { queue } = series;
  if (!queue || !sample.queue) return false;
  return queueIsFilling(sample, series) || drainsLate(sample, batchEveryMs(sample, queue) * queue.writers);
}

export const uncommitted = perPoint(
  'uncommitted',
  {
    nextStep: 'The database may commit far fewer. Run with --http and no URL on that machine, which counts commits.',
    inWindow:
      'The database may commit far fewer. Run on that machine with Behind HTTP and no Remote server, which counts commits.',
  },
  ({ series, samples }) =>
    remoteUrlOf(series) !== undefined &&
    series.access === 'write-behind' &&
    writes(series) && {
      severity: 0,
      evidence: `The remote server queues its writes, so kHz is what it accepted in ${formatMs(samples[0]!.seconds * 1000)}`,
    },
);

import { ascending, maxBy } from '../base/collections.ts';
import { formatCount, formatKhz, formatMs, formatShare, formatShort, plural } from '../base/format.ts';
import { khzOf } from '../run/sample.ts';
import { FEWEST_OPS_FOR_THIRDS, thirdsOf } from '../run/timeline.ts';
import { median } from '../base/statistics.ts';
import { coresTakenByOthers } from './limits.ts';
import { queueIsFilling } from './queue.ts';
import { withLockAdvice, perPoint } from './rule.ts';
import { besideAccess, moreRepeats, longerWarmup } from './offers.ts';

const DRIFT_RATIO = 1.3;
const LONE_DRIFT_RATIO = 1.6;
const NOISY_SPREAD = 0.25;

export const drift = perPoint(
  'drift',
  {
    nextStep:
      'The figure depends on the length of the window. Lengthen the warm-up, or use a workload whose data stays the same size.',
    offer: longerWarmup,
  },
  (point) => {
    const queued = median(point.samples.map(({ queue, ops }) => (queue?.accepted ?? 0) - ops));
    // A queue that keeps up holds a batch or two. One that is filling lets reads run at a pace that cannot last.
    const isFilling = point.samples.every((sample) => queueIsFilling(sample, point.series));
    if (isFilling || queued > 2 * (point.series.queue?.batchSize ?? Infinity)) {
      return {
        severity: 100 + queued,
        evidence: `The queue grew by ${plural(Math.round(queued), 'write')} in the window, so clients ran faster than they can once it is full`,
      };
    }
    if (point.rate !== undefined || point.ops / point.samples.length < FEWEST_OPS_FOR_THIRDS) return false;
    const thirds = point.samples.map(thirdsOf);
    const [first, middle, last] = [0, 1, 2].map((part) => median(thirds.map((each) => each[part]!))) as [
      number,
      number,
      number,
    ];
    const ratio = Math.max(first, last) / Math.max(1, Math.min(first, last));
    // A stall or a noisy moment is not a trend: the middle must lie between the ends, and the repeats must agree.
    const isTrend = Math.abs(middle - (first + last) / 2) <= Math.abs(first - last) * 0.4;
    const agree = thirds.filter(([a, , c]) => c > a === last > first).length >= thirds.length * 0.8;
    const evidence = `Throughput ${last < first ? 'fell' : 'rose'} by ${formatShare(Math.abs(last - first) / Math.max(1, first))} from the first third of the window to the last`;
    return (
      ratio >= (thirds.length < 3 ? LONE_DRIFT_RATIO : DRIFT_RATIO) && isTrend && agree && { severity: ratio, evidence }
    );
  },
);

export const noisy = perPoint(
  'noisy',
  { nextStep: 'Close other programs, or use more repeats and longer windows.', offer: moreRepeats },
  (point) => {
    const { samples, khz, cpu } = point;
    const others = coresTakenByOthers(point);
    if (others > 0) {
      return {
        severity: 10 + others,
        evidence: `Other programs used ${formatShort(others)} of ${plural(cpu.available, 'core')}`,
      };
    }
    // One stray repeat at each end does not move a median, so it is no cause for alarm.
    const rates = ascending(samples.map(khzOf));
    const middle = rates.length >= 5 ? rates.slice(1, -1) : rates;
    const spread = khz > 0 ? (middle.at(-1)! - middle[0]!) / khz : 0;
    return (
      spread >= NOISY_SPREAD && {
        severity: spread,
        evidence: `The repeats ranged from ${formatKhz(rates[0]!)} to ${formatKhz(rates.at(-1)!)}`,
      }
    );
  },
);

export const starved = withLockAdvice((lockWouldHelp) =>
  perPoint(
    'starved',
    {
      nextStep: `Percentiles count only finished operations, so they hide this wait. ${lockWouldHelp ? 'Use a fair access: rwlock, single-writer or a pool.' : 'Use fewer processes, or send all writes to one of them.'}`,
      offer: lockWouldHelp ? besideAccess('rwlock') : undefined,
    },
    ({ samples, clients }) => {
      const count = Math.floor(median(samples.map(({ starvedClients }) => starvedClients)));
      return (
        count > 0 && {
          severity: count,
          evidence: `${formatCount(count)} of ${clients} clients finished under a tenth of an even share of the operations`,
        }
      );
    },
  ),
);

export const interrupted = perPoint(
  'interrupted',
  'Those samples were thrown away and taken again. Keep the machine awake during a run.',
  ({ samples }) => {
    const longestMs = maxBy(
      samples.flatMap(({ pausesMs }) => pausesMs ?? []),
      (ms) => ms,
    );
    return (
      longestMs !== undefined && {
        severity: longestMs,
        evidence: `The machine slept or Kilohertz was paused for about ${formatMs(longestMs)} inside a window`,
      }
    );
  },
);

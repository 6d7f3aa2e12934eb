import { formatMs, plural } from '../format.ts';
import type { Sample } from '../sample.ts';
import { median } from '../statistics.ts';
import { perPoint } from './rule.ts';

/** With fewer, one burst more or less inside the window moves kHz by over a tenth. */
const FEWEST_BURSTS = 10;

/** Operations end in bursts when they are slow, or commit together. Each step of the timeline holds one at most. */
const burstsIn = ({ timeline }: Sample): number => timeline.ops.filter((ops) => ops > 0).length;

export const shortWindow = perPoint(
  'short-window',
  'One burst more or less would change kHz by over a tenth. Lengthen the window (--duration), or use smaller batches.',
  ({ samples, series, rate, ops, errors }, { plan }) => {
    const commitsTogether = series.queue !== undefined || (series.batch ?? 1) > 1;
    // A fixed count has no edge to fall either side of, and a fixed rate sets the pace itself.
    if (plan.ops !== undefined || (rate !== undefined && !commitsTogether) || errors > ops) return false;
    const bursts = Math.round(median(samples.map(burstsIn)));
    const window = `a window of ${formatMs(samples[0]!.seconds * 1000)}`;
    return (
      bursts < FEWEST_BURSTS && {
        severity: -bursts,
        evidence: bursts
          ? `Operations ended in only ${plural(bursts, 'burst')} in ${window}`
          : `No operation ended in ${window}`,
      }
    );
  },
);

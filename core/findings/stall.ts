import { maxBy } from '../base/collections.ts';
import { formatClock, formatMs, plural } from '../base/format.ts';
import { groupIntoPoints } from '../run/points.ts';
import { stallsOf } from '../run/stalls.ts';
import { perPoint, type Rule } from './rule.ts';
import { modeOf } from '../modes/index.ts';

const inLongWindows = perPoint(
  'stall',
  'Averages and percentiles can hide it. See what happened then in the chart over time: a checkpoint, a vacuum, a lock or another program.',
  ({ samples }) => {
    const stalls = samples.flatMap(stallsOf);
    const longest = maxBy(stalls, ({ lengthMs }) => lengthMs);
    if (!longest) return false;
    const others = stalls.length > 1 ? `, the longest of ${plural(stalls.length, 'stall')}` : '';
    return {
      severity: longest.lengthMs,
      evidence: `Operations were held up for ${formatMs(longest.lengthMs)} at ${formatClock(longest.atMs)}${others}`,
    };
  },
);

/** A capacity search's sustained windows are not among its points. */
export const stall: Rule = (points, run) =>
  inLongWindows(
    modeOf(run.plan).findsRate
      ? groupIntoPoints(
          run,
          run.samples.filter(({ purpose }) => purpose === 'sustained'),
        )
      : points,
    run,
  );

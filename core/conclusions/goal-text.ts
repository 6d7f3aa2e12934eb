// A run against the user's goal, and what a capacity search found.
import { formatCount, formatFigure, formatKhz, formatLarge, formatMs, plural } from '../base/format.ts';
import { seriesById, type Run } from '../run/run.ts';
import { goalConclusions, SECONDS_PER_DAY, type GoalConclusion, type Standing } from './goal.ts';
import { matchupsOf } from './matchups.ts';
import { clientsOf, p99Of, paceOf, pointFigures, willItLast } from './point-text.ts';
import { kind, type Statement } from './statement.ts';

const twoDigits = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 2 });

const withinGoal = ({ plan: { p99Ms } }: Run): string =>
  p99Ms === undefined ? '' : ` with p99 under ${formatMs(p99Ms)}`;

const standingText = (standing: Standing, rate: number, targetRate: number): string =>
  ({
    met: `meets the goal with ${formatFigure(rate / targetRate)}× the target rate:`,
    held: 'meets the goal with headroom not measured:',
    'too close': 'is too close to the target to call:',
    missed: `misses the target of ${formatKhz(targetRate / 1000)}:`,
    'not tried': `was not tried at the target of ${formatKhz(targetRate / 1000)}:`,
  })[standing];

function goalText(it: GoalConclusion, run: Run): Statement | Statement[] {
  const { p99Ms, targetRate, rate: fixedRate } = run.plan;
  // A price alone asks nothing, and series at one fixed rate differ most in their latency.
  const isAsked = (p99Ms ?? targetRate) !== undefined && (fixedRate === undefined || matchupsOf(run).length === 0);
  const place = isAsked ? 'leads' : 'under';
  switch (it.kind) {
    case 'goal': {
      const { point, rate, standing, cost } = it;
      const verb = standing ? standingText(standing, rate, targetRate!) : 'carries';
      const text = `${point.series.label} ${verb} ${formatKhz(rate / 1000)} at ${clientsOf(point)}${withinGoal(run)}${point.samples[0]!.sustained ? ', over the window as a whole' : ''}.`;
      const statement: Statement = { place, text, figures: pointFigures(point, p99Ms !== undefined), points: [point] };
      if (!cost) return statement;
      const price = `Fully used at ${paceOf(point)}, ${point.series.label} costs $${twoDigits.format(cost.perMillionOps)} per million operations, or $${twoDigits.format(cost.monthlyPerOpsPerSecond)} a month per op/s.`;
      return [statement, { place: 'under', text: price }];
    }
    case 'fell behind': {
      const { point } = it;
      const text = `${point.series.label} misses the goal: it did not keep up with ${formatKhz(point.rate! / 1000)}.`;
      return { place, text, figures: pointFigures(point) };
    }
    case 'nothing sound': {
      const text = `${it.point.series.label} misses the goal: no point was free of errors${withinGoal(run)}.`;
      return { place, text, figures: pointFigures(it.point, p99Ms !== undefined) };
    }
    case 'flat-out latency':
      return {
        place: 'qualifies',
        text: 'Flat-out latency understates what callers arriving on their own schedule would see. Confirm with a capacity search.',
      };
  }
}

const carried = (it: GoalConclusion): number => (it.kind === 'goal' ? it.rate : 0);

export const goals = kind(
  (run, points) => goalConclusions(run, points).sort((a, b) => carried(b) - carried(a)),
  goalText,
);

export const capacities = kind(
  (run, points) => {
    const found = run.capacities
      .map((each) => ({ ...each, point: points.find(({ series }) => series.id === each.series) }))
      .sort((a, b) => (b.rate ?? 0) - (a.rate ?? 0));
    return found.length > 0 ? [found] : [];
  },
  (found, run): Statement[] => {
    const held = found.flatMap(({ rate, point }) => (rate !== null && point ? { rate, point } : []));
    const missed = found
      .filter(({ rate, point }) => rate === null || !point)
      .map((it): Statement => ({
        place: 'leads',
        text: `${seriesById(run, it.series).label} did not hold p99 under ${formatMs(run.plan.p99Ms!)} without errors at any rate tried, with ${clientsOf(it)}.`,
      }));
    const [best, next] = held;
    if (!best) return missed;
    const others = next && held.length === 2 ? `, and ${next.point.series.label} ${formatCount(next.rate)}` : '';
    const figures = held.map(({ rate, point }) => ({
      value: formatKhz(rate / 1000),
      label: point.series.label,
      detail: `p99 ${p99Of(point)}, ${clientsOf(point)}`,
    }));
    const details = held.map(({ rate, point }, rank): Statement => ({
      place: rank > 0 && !others ? 'under' : 'qualifies',
      text: `${point.series.label} takes ${formatCount(rate)} operations a second (${formatLarge(rate * SECONDS_PER_DAY)} a day, at ${paceOf(point)})${withinGoal(run)}, using ${clientsOf(point)}; p99 was ${p99Of(point)} over ${plural(point.samples.length, 'repeat')}.`,
      points: [point],
      offer: willItLast(run, point),
    }));
    const text = `${best.point.series.label} takes ${formatCount(best.rate)} operations a second${withinGoal(run)}${others}.`;
    return [{ place: 'leads', text, figures, points: held.map(({ point }) => point) }, ...missed, ...details];
  },
);

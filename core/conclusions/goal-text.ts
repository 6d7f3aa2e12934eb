// A run against the user's goal, and what a capacity search found.
import { groupsOf, maxBy } from '../base/collections.ts';
import { formatCount, formatFigure, formatKhz, formatLarge, formatMs, plural } from '../base/format.ts';
import { seriesById, type Run } from '../run/run.ts';
import { goalConclusions, meetsGoal, SECONDS_PER_DAY, type GoalConclusion, type Standing } from './goal.ts';
import { headroomsOf } from './headroom.ts';
import { plannedContrastsOf } from './planned-contrasts.ts';
import { clientsOf, p99Of, paceOf, pointFigures, willItLast } from './point-text.ts';
import { kind, type Statement } from './statement.ts';
import { unequalFlushing } from './winners.ts';
import { groupIntoPoints, latencyMs, type Point } from '../run/points.ts';
import { khzOf, type Sample } from '../run/sample.ts';
import { isAdaptive } from '../plan/load.ts';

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

function goalText(it: GoalConclusion, run: Run, isMetByAny: boolean): Statement | Statement[] {
  const { p99Ms, targetRate, rate: fixedRate } = run.plan;
  // A price alone asks nothing, and series at one fixed rate differ most in their latency, unless all fail.
  const isAsked =
    (p99Ms ?? targetRate) !== undefined &&
    (fixedRate === undefined || plannedContrastsOf(run).length === 0 || !isMetByAny);
  const place = isAsked ? 'leads' : 'under';
  switch (it.kind) {
    case 'goal': {
      const { point, rate, standing, cost } = it;
      const verb = standing ? standingText(standing, rate, targetRate!) : 'carries';
      const text = `${point.series.label} ${verb} ${formatKhz(rate / 1000)} at ${clientsOf(point)}${withinGoal(run)}${point.samples[0]!.purpose === 'sustained' ? ', over the window as a whole' : ''}.`;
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
      const { series, errors, p99WithCutOffMs, latency } = it.point;
      const lowestMs = Math.max(latencyMs(latency, 'p99') ?? 0, p99WithCutOffMs ?? 0);
      const text =
        errors === 0 && p99Ms !== undefined && lowestMs > p99Ms
          ? `${series.label} misses the goal of p99 under ${formatMs(p99Ms)}: its best is ${formatMs(lowestMs)}, at ${clientsOf(it.point)}.`
          : `${series.label} misses the goal: no point was free of errors${withinGoal(run)}.`;
      return { place, text, figures: pointFigures(it.point, p99Ms !== undefined) };
    }
    case 'flat-out latency':
      return {
        place: 'qualifies',
        text: 'Flat-out latency understates what callers arriving on their own schedule would see. Confirm with a capacity search.',
      };
  }
}

/** What it carries, or else how near it came. */
function meritOf(it: GoalConclusion): number {
  if (it.kind === 'goal') return it.rate;
  return -(('point' in it ? it.point.p99WithCutOffMs : null) ?? Number.MAX_VALUE);
}

export const goals = kind(
  (run, points) => [goalConclusions(run, points).sort((a, b) => meritOf(b) - meritOf(a))],
  (all, run) => all.flatMap((it) => goalText(it, run, all[0]!.kind === 'goal')),
);

/** A search that backs off leaves less room than this above its answer. One that the budget cut short leaves more. */
const ROUGH_SEARCH = 1.2;

/** The tries at the lowest rate above a capacity that did not hold. */
function nextUp({ rate, point: { series } }: { rate: number; point: Point }, run: Run): Sample[] {
  const above = run.samples.filter(
    (each) => each.series === series.id && each.purpose !== 'sustained' && each.rate! > rate,
  );
  const failed = groupsOf(above, (each) => each.rate).filter((tries) => !meetsGoal(run, tries));
  return maxBy(failed, ([first]) => -first.rate!) ?? [];
}

function roughness(held: { rate: number; point: Point }, run: Run): Statement[] {
  const [rate, { series }] = [held.rate, held.point];
  const peak = Math.max(...run.samples.filter((each) => each.series === series.id).map((each) => khzOf(each) * 1000));
  const next = Math.min(peak, nextUp(held, run)[0]?.rate ?? Infinity);
  if (!isAdaptive(run.plan) || next < rate * ROUGH_SEARCH) return [];
  const text = `${series.label} may take more: no rate between ${formatCount(rate)} and ${formatCount(next)} was confirmed. A longer budget narrows that.`;
  return [{ place: 'under', text }];
}

/** A headroom says what gives way itself. */
function limitedByErrors(held: { rate: number; point: Point }, run: Run): Statement[] {
  const [next] = groupIntoPoints(run, nextUp(held, run));
  const code = next && maxBy(Object.entries(next.errorsByCode), ([, count]) => count)?.[0];
  if (!code || headroomsOf(run).length > 0) return [];
  const text = `Errors set the limit of ${next.series.label}: at ${formatCount(next.rate!)} a second, operations fail with ${code}.`;
  return [{ place: 'under', text }];
}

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
    return [
      {
        place: headroomsOf(run).length > 0 ? 'qualifies' : 'leads',
        text,
        figures,
        points: held.map(({ point }) => point),
      },
      ...missed,
      ...held.flatMap((each) => [...limitedByErrors(each, run), ...roughness(each, run)]),
      ...details,
      ...unequalFlushing(plannedContrastsOf(run)),
    ];
  },
);

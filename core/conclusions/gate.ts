import type { Point } from '../run/points.ts';
import { failedShareOf, isInterleaved, type Change, type Comparison, type Row, type Side } from './compare.ts';
import { hasOneLoad } from './verdicts.ts';
import { byValue, compareSamples, type Testing } from './changes.ts';
import { movesIn, type Move } from '../queries/moved.ts';

/** Failures for each success must grow this many times over, and their share by this much, to be many more. */
const MORE_FAILURES = { odds: 1.5, clearShare: 0.001, unclearShare: 0.01 };

/** One query must take this many times as long, to fail a run whose total is steady. */
const MUCH_SLOWER = 2;

export type Gate =
  | { outcome: 'passed' }
  | { outcome: 'regressed'; rows: Row[]; failing: Row[]; queries: Move[]; allowedPercent: number }
  | { outcome: 'undecided'; reason: 'different loads' | 'nothing in common' | 'single trial' | 'too few repeats' }
  | { outcome: 'undecided'; reason: 'unfinished'; side: Side }
  | { outcome: 'undecided'; reason: 'not ruled out'; points: Point[]; allowedPercent: number }
  | { outcome: 'undecided'; reason: 'more failures'; rows: Row[] }
  | { outcome: 'undecided'; reason: 'no operations' | 'missing points'; side: Side; points: Point[] };

function failsMore({ before, after }: Row, leastRise: number): boolean {
  const [from, to] = [failedShareOf(before!.samples), failedShareOf(after!.samples)];
  return to - from >= leastRise && to * (1 - from) > MORE_FAILURES.odds * from * (1 - to);
}

const byFailures = byValue((sample) => failedShareOf([sample]), 'lower is better');

const clearlyFailsMore = (row: Row, { alpha, test }: Comparison): boolean =>
  failsMore(row, MORE_FAILURES.clearShare) &&
  compareSamples(row.before!.samples, row.after!.samples, byFailures, { alpha, test }).p <= alpha;

/** Auto effort may leave a point with one sample, so it passes only where its interval shows that nothing was lost. */
function rulesOutSlowdown({ changes }: Row, metric: Testing['metric'], allowedPercent: number): boolean {
  const { lowPercent, highPercent, verdict } = changes[metric] ?? changes.khz!;
  const worstPercent = metric === 'khz' ? -(lowPercent ?? -Infinity) : (highPercent ?? Infinity);
  return verdict === 'faster' || worstPercent <= allowedPercent;
}

/** Auto effort adds levels by what it finds, so another run need not have them. */
const isPlanned = ({ sides }: Comparison, { clients }: Row): boolean =>
  sides.some(({ run }) => run.plan.clients.includes(clients));

/** The baseline's points that a side has nothing to set against. */
function missingFrom(comparison: Comparison, side: number): Point[] {
  const { rows, sides } = comparison;
  // A script of the user's may be renamed or rewritten, but one built-in workload never stands for another.
  const isOtherWork = ({ pair }: Row): boolean =>
    !isInterleaved(comparison) &&
    pair.series.workloadName !== pair.baseline?.workloadName &&
    sides[0]!.run.plan.workloads.includes(pair.baseline?.workloadName ?? '');
  const keyOf = ({ series, clients }: Point): string => `${series.id} ${clients}`;
  const met = rows.flatMap((row) => (row.pair.side === side && row.after && !isOtherWork(row) && row.before) || []);
  const missing = new Map(rows.flatMap(({ before }) => (before ? [[keyOf(before), before]] : [])));
  for (const point of met) missing.delete(keyOf(point));
  return [...missing.values()];
}

/** What keeps a side from passing though nothing in it clearly regressed. */
function gapIn(comparison: Comparison, index: number): Gate | undefined {
  const { rows, sides } = comparison;
  const side = sides[index]!;
  // A baseline that stopped early still serves, if it reached every point that there is to judge.
  if (side.run.status !== 'done' && (index > 0 || rows.some(({ before }) => !before)))
    return { outcome: 'undecided', reason: 'unfinished', side };
  const points = index > 0 ? missingFrom(comparison, index) : [];
  return points.length > 0 ? { outcome: 'undecided', reason: 'missing points', side, points } : undefined;
}

function idleIn({ rows, sides }: Comparison, index: number): Gate | undefined {
  const own = rows.flatMap(({ pair, before, after }) => (index === 0 ? before : pair.side === index && after) || []);
  const points = own.filter(({ ops }) => ops === 0);
  return points.length > 0 ? { outcome: 'undecided', reason: 'no operations', side: sides[index]!, points } : undefined;
}

/** For CI. At a fixed rate throughput cannot show a slowdown, so p99 is judged too. Failures are in neither. */
export function regressionGate(whole: Comparison, allowedPercent: number): Gate {
  const comparison = { ...whole, rows: whole.rows.filter((row) => whole.test === 'ranks' || isPlanned(whole, row)) };
  const { sides, metric, test } = comparison;
  if (!hasOneLoad(comparison)) return { outcome: 'undecided', reason: 'different loads' };
  const matched = comparison.rows.filter(({ changes }) => changes.khz);
  if (matched.length === 0) return { outcome: 'undecided', reason: 'nothing in common' };

  const isItself = ({ pair, before, after }: Row): boolean =>
    sides[pair.side]!.run.id === sides[0]!.run.id && JSON.stringify(before!.samples) === JSON.stringify(after!.samples);
  const judged = matched.filter((row) => !isItself(row));
  const isRegression = (change: Change | undefined): boolean =>
    change?.verdict === 'slower' && Math.abs(change.percent ?? Infinity) > allowedPercent;
  const rows = judged.filter(
    ({ before, changes }) => isRegression(changes.khz) || (before!.rate !== undefined && isRegression(changes.p99)),
  );
  const failing = judged.filter((row) => clearlyFailsMore(row, comparison));
  const queries = movesIn({ ...comparison, rows: judged }).filter(
    ({ isClear, ratio }) => isClear && ratio >= Math.max(MUCH_SLOWER, 1 + allowedPercent / 100),
  );
  if (rows.length + failing.length + queries.length > 0)
    return { outcome: 'regressed', rows, failing, queries, allowedPercent };

  const idle = sides.map((_, index) => idleIn(comparison, index)).find(Boolean);
  if (idle) return idle;
  const doubtful = judged.filter((row) => failsMore(row, MORE_FAILURES.unclearShare));
  if (doubtful.length > 0) return { outcome: 'undecided', reason: 'more failures', rows: doubtful };
  if (judged.some(({ changes }) => (changes[metric] ?? changes.khz!).verdict === 'too few repeats'))
    return { outcome: 'undecided', reason: comparison.isSearch ? 'single trial' : 'too few repeats' };
  const gap = sides.map((_, index) => gapIn(comparison, index)).find(Boolean);
  const open = judged.filter((row) => test !== 'ranks' && !rulesOutSlowdown(row, metric, allowedPercent));
  if (gap || open.length === 0) return gap ?? { outcome: 'passed' };
  return { outcome: 'undecided', reason: 'not ruled out', points: open.map(({ after }) => after!), allowedPercent };
}

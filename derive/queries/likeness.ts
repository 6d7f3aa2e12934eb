// Derive checks itself: each statement's rows and share of the time, beside the application's for the same occurrences.
import { ascending, groupsOf, mean, sum, unique } from '../../core/base/collections.ts';
import { median } from '../../core/base/statistics.ts';
import { costOf, type Coverage, type Unlike } from '../../core/plan/coverage.ts';
import type { Source } from '../sources/source.ts';
import { deletesOnce, hasLimit, isCount, joinsIn } from './conditions.ts';
import type { Step } from './kinds.ts';
import type { Outcome } from './outcome.ts';
import { rowsAmongOthersOf, rowsAtFirst, rowsLater, rowsScannedBy, type Tried } from './rows-found.ts';

const ROWS_RATIO = 1.5;
/** A call. A difference of less is one lookup that finds its row or does not. */
const ROWS_APART = 1;
/** So many rows that are only counted or scanned are taken for one. A small count also changes from moment to moment. */
const COUNTED_APART = 50;
/** Once the scripts have run together. The application's own tables grow too, so a read is allowed more. */
const LATER = { readRatio: 4, write: { ratio: 2.5, rows: 0.5 } };
/** A mean of many calls shows a smaller difference. */
const AMONG_OTHERS = { ratio: ROWS_RATIO, rows: 0.3 };
/** Where rows are known to pile up, little growth counts, since a run is far longer than this trial. */
const PILE_GROWTH = 1.1;
/** A call costs as much as this many rows. The growing reads of three applications showed 7, 14 and 23. */
const ROWS_OF_A_CALL = 10;
/** Times are of two machines, or of a busy one, so only a gross difference counts. */
const TIME_RATIO = 8;
const FEWEST_TO_TELL_SPEED = 3;
const SHARES_APART = 0.1;
/** A call, under which a statement mostly meets none. */
const FEWEST_ROWS = 0.2;
const MOSTLY_FOUND = 0.5;

interface Compared extends Tried {
  applicationMs: number;
  workloadMs: number;
}

const isApart = (a: number, b: number, ratio: number): boolean => Math.max(a, b) > ratio * Math.min(a, b);

const rowsDiffer = (found: Unlike['rows'], { ratio, rows }: { ratio: number; rows: number }): boolean =>
  !!found && isApart(found.application, found.workload, ratio) && Math.abs(found.application - found.workload) >= rows;

/** `asOne` of its rows cost as much as one that is returned. */
const slowingBy = (found: Unlike['rows'], asOne: number): number =>
  found ? Math.max(1, (ROWS_OF_A_CALL + found.workload / asOne) / (ROWS_OF_A_CALL + found.application / asOne)) : 1;

const mostlyMisses = (found: Unlike['rows']): boolean =>
  !!found && found.application >= MOSTLY_FOUND && 3 * found.workload <= Math.min(1, found.application);

/** Where a transaction's only write changes nothing, its COMMIT has nothing to flush either. */
function idleCommitMs({ outcome: { kind }, step }: Compared, rows: Unlike['rows']): number {
  const isOnlyWrite = kind.steps.every((each) => each.shape.isWrite === (each === step));
  const commit = kind.steps.find(({ shape }) => shape.role === 'end');
  return (isOnlyWrite && commit && mostlyMisses(rows) && kind.transaction.costs.get(commit.shape)?.ms) || 0;
}

function comparedIn(outcome: Outcome, emptyCallMs: number): Compared[] {
  const { transaction, occurrences, steps } = outcome.kind;
  // A write that waits for a job may not have been reached in the first trial.
  return unique([...outcome.calls.map(({ step }) => step), ...outcome.rowsAmongOthers.keys()]).map((step) => {
    const calls = outcome.calls.filter((call) => call.step === step);
    const { ms = 0, statements = 1 } = transaction.costs.get(step.shape) ?? {};
    const applicationMs = ms / steps.filter(({ shape }) => shape === step.shape).length;
    const ratios = groupsOf(calls, ({ occurrence }) => occurrence).map((passes) => {
      const logged = occurrences[passes[0].occurrence ?? -1]?.sent[step.place] ?? [];
      const theirsMs = mean(logged.map((sent) => sent.ms ?? NaN)) || ms / statements;
      const oursMs = ascending(passes.map((call) => call.ms));
      // Drawn values are one group, with no median to hide a call in which the machine was busy.
      if (logged.length === 0 && oursMs.length > 1) oursMs.pop();
      // A call's own cost is in neither, and keeps the noise of the smallest times out of their ratio.
      return Math.max(emptyCallMs, mean(oursMs)) / (theirsMs + emptyCallMs);
    });
    // A write's time in the application is mostly its wait for others.
    const ratio = step.query?.verb === 'select' && !/ for /i.test(step.query.sql) ? median(ratios) : 1;
    return { outcome, step, calls, applicationMs, workloadMs: applicationMs * ratio };
  });
}

/** What most reads have in common is the speed of the machine, or its load while the log was written. */
function speedOf(all: readonly Compared[]): number {
  const reads = all.filter(({ applicationMs, workloadMs }) => applicationMs > 0 && workloadMs !== applicationMs);
  if (reads.length < FEWEST_TO_TELL_SPEED) return 1;
  return median(reads.map(({ applicationMs, workloadMs }) => applicationMs / workloadMs));
}

export interface Yardsticks {
  source: Source;
  /** All of the application's. */
  wholeMs: number;
  /** Whether the application's times are its own, and were not taken on the scratch copy. */
  hasDurations: boolean;
  emptyCallMs: number;
  shown: (step: Step) => string;
}

export async function likenessOf(
  outcomes: readonly Outcome[],
  yardsticks: Yardsticks,
): Promise<Pick<Coverage, 'unlike' | 'compared' | 'inVain'>> {
  const { source, wholeMs, hasDurations, emptyCallMs, shown } = yardsticks;
  const all = outcomes.flatMap((outcome) => comparedIn(outcome, emptyCallMs));
  const speed = speedOf(all);
  const oursMs = ({ applicationMs, workloadMs }: Compared): number => (hasDurations ? workloadMs : applicationMs);
  // What is not compared, such as a COMMIT, is taken to cost what it did.
  const ourWholeMs = wholeMs + sum(all.map((each) => oursMs(each) - each.applicationMs));
  all.sort((a, b) => Math.max(b.applicationMs, oursMs(b)) - Math.max(a.applicationMs, oursMs(a)));
  const [firsts, laters] = await Promise.all([rowsAtFirst(all, source), rowsLater(all)]);
  const unlike: Unlike[] = [];
  const inVain = new Set<string>();
  const piledOn = new Set(outcomes.flatMap(({ script }) => script.piledOn));
  const growing = new Set(outcomes.flatMap(({ script }) => script.growing));
  let compared = 0;
  for (const [at, each] of all.entries()) {
    const { query } = each.step;
    const { hasAddedRows, idle, outgrown } = each.outcome.script;
    const isWrite = query?.verb !== 'select';
    const first = firsts[at];
    const apart = isCount(query) ? COUNTED_APART : ROWS_APART;
    const among = rowsAmongOthersOf(each);
    const isOffAmong = rowsDiffer(among, hasAddedRows ? LATER.write : AMONG_OTHERS);
    // Alone, a write gets none of the rows that other scripts hand on to it.
    const later =
      isOffAmong || (among && hasAddedRows) ? among : first && { ...first, workload: laters[at] ?? first.workload };
    const meetsPile =
      !isWrite &&
      ((outgrown.has(query) && !hasLimit(query)) ||
        query.tree.uses.some(({ relation }) => growing.has(relation)) ||
        [...query.mentions.filter(({ role }) => role === 'equal'), ...joinsIn(query).flat()].some(
          ({ column }) => column && piledOn.has(column),
        ));
    const pilesUp =
      meetsPile && !!first && !!later && later.workload > PILE_GROWTH * Math.max(first.workload, first.application);
    const driftsOff =
      isOffAmong || pilesUp || rowsDiffer(later, isWrite ? LATER.write : { ratio: LATER.readRatio, rows: apart });
    // At first, the rows that a script adds come on top of those that were there.
    const startsOff =
      !(isWrite && hasAddedRows) &&
      (rowsDiffer(first, { ratio: ROWS_RATIO, rows: apart }) ||
        (!isCount(query) && mostlyMisses(first) && mostlyMisses(later)));
    const scanned = rowsScannedBy(each);
    const outgrows = !driftsOff && slowingBy(scanned, COUNTED_APART) > ROWS_RATIO;
    const rows = driftsOff ? later : outgrows ? scanned : (first ?? among);
    const time = { application: each.applicationMs / wholeMs || 0, workload: oursMs(each) / ourWholeMs || 0 };
    if (rows && rows.application < FEWEST_ROWS && !isCount(query)) inVain.add(each.outcome.name);
    if (rows) compared += time.application;
    const growth = driftsOff && !isWrite ? slowingBy(later, apart) : outgrows ? slowingBy(scanned, COUNTED_APART) : 1;
    time.workload = (growth * time.workload) / (1 + (growth - 1) * time.workload);
    const timesDiffer =
      [1, speed].every((factor) => isApart(each.applicationMs, factor * oursMs(each), TIME_RATIO)) &&
      isApart(time.application, time.workload, ROWS_RATIO) &&
      Math.abs(time.application - time.workload) > SHARES_APART &&
      time.workload > time.application === oursMs(each) > each.applicationMs;
    const isIdle = !!query && (deletesOnce(query) || (query === idle && each.outcome.runsOn.includes('sqlite')));
    const changed = isIdle ? { application: rows?.application ?? 1, workload: 0 } : rows;
    time.application += idleCommitMs(each, changed) / wholeMs || 0;
    if (startsOff || driftsOff || outgrows || timesDiffer || isIdle)
      unlike.push({ statement: shown(each.step), script: each.outcome.name, time, rows: changed });
  }
  return { unlike: unlike.sort((a, b) => costOf(b) - costOf(a)), compared: Math.min(1, compared), inVain: [...inVain] };
}

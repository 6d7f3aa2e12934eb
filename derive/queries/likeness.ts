// Derive checks itself: each statement's rows and share of the time, beside the application's for the same occurrences.
import { ascending, groupsOf, mean, sum, unique } from '../../core/base/collections.ts';
import { isApart, median } from '../../core/base/statistics.ts';
import { costOf, type Coverage, type Unlike } from '../../core/plan/coverage.ts';
import type { Relation } from '../catalog.ts';
import type { Source } from '../sources/source.ts';
import type { Step } from './kinds.ts';
import type { Outcome } from './outcome.ts';
import { rowsAtFirst, rowsLater, type Tried } from './rows-found.ts';
import { heapsOf, mostlyMisses, ROWS_RATIO, verdictOnRows } from './rows-verdict.ts';

/** Times are of two machines, or of a busy one, so only a gross difference counts. */
const TIME_RATIO = 8;
const FEWEST_TO_TELL_SPEED = 3;
const SHARES_APART = 0.1;

interface Compared extends Tried {
  applicationMs: number;
  workloadMs: number;
}

/** Where a transaction's only write changes nothing, its COMMIT has nothing to flush either. */
function idleCommitMs({ outcome: { kind }, step }: Compared, rows: Unlike['rows']): number {
  const isOnlyWrite = kind.steps.every((each) => each.shape.isWrite === (each === step));
  const commit = kind.steps.find(({ shape }) => shape.role === 'end');
  return (isOnlyWrite && commit && mostlyMisses(rows) && kind.transaction.costs.get(commit.shape)?.ms) || 0;
}

/** Into that table, or else into any. */
function msOfAnInsert(table: Relation, outcomes: readonly Outcome[]): number {
  const all = outcomes.flatMap(({ kind }) =>
    kind.steps.flatMap(({ query, shape }) => {
      const cost = query?.verb === 'insert' && kind.transaction.costs.get(shape);
      return cost ? { ...cost, isOwn: query.tree.target?.relation === table } : [];
    }),
  );
  const costs = all.some(({ isOwn }) => isOwn) ? all.filter(({ isOwn }) => isOwn) : all;
  return sum(costs.map(({ ms }) => ms)) / sum(costs.map(({ statements }) => statements)) || 0;
}

/** What the application never sent. Each is taken to cost what its own does. */
function addedWorkOf({ kind, script, name }: Outcome, outcomes: readonly Outcome[], wholeMs: number): Unlike[] {
  const { costs, count } = kind.transaction;
  const commit = kind.steps.find(({ shape }) => shape.role === 'end');
  return Object.entries({
    'The COMMIT of rows that are added first': script.addedCommits * ((commit && costs.get(commit.shape)?.ms) ?? 0),
    'The INSERT of rows that are added first': count * sum(script.extraInserts.map((it) => msOfAnInsert(it, outcomes))),
  }).flatMap(([statement, ms]) =>
    ms > 0 ? { statement, script: name, time: { application: 0, workload: ms / (wholeMs + ms) } } : [],
  );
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
  const unlike = outcomes.flatMap((outcome) => addedWorkOf(outcome, outcomes, wholeMs));
  const inVain = new Set<string>();
  const heaps = heapsOf(outcomes);
  let compared = 0;
  for (const [at, each] of all.entries()) {
    const { rows, isUnlike, isCompared, isInVain, slowing } = verdictOnRows(each, firsts[at], laters[at], heaps);
    const ourShare = oursMs(each) / ourWholeMs || 0;
    const time = {
      application: each.applicationMs / wholeMs || 0,
      workload: (slowing * ourShare) / (1 + (slowing - 1) * ourShare),
    };
    if (isInVain) inVain.add(each.outcome.name);
    if (isCompared) compared += time.application;
    const timesDiffer =
      [1, speed].every((factor) => isApart(each.applicationMs, factor * oursMs(each), TIME_RATIO)) &&
      isApart(time.application, time.workload, ROWS_RATIO) &&
      Math.abs(time.application - time.workload) > SHARES_APART &&
      time.workload > time.application === oursMs(each) > each.applicationMs;
    time.application += idleCommitMs(each, rows) / wholeMs || 0;
    if (isUnlike || timesDiffer) unlike.push({ statement: shown(each.step), script: each.outcome.name, time, rows });
  }
  return { unlike: unlike.sort((a, b) => costOf(b) - costOf(a)), compared: Math.min(1, compared), inVain: [...inVain] };
}

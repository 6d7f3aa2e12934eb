// Findings: the rules that doubt a number or explain it.
// Each reads only what a run stores, and gives its evidence and a next step.
import { ascending, unique } from '../base/collections.ts';
import { formatClientRanges } from '../base/format.ts';
import { findingCodesAt, pointsOf, type Point } from '../run/points.ts';
import { reportedSeries, FINDING_CODES, seriesById, type Finding, type FindingCode, type Run } from '../run/run.ts';
import { memoryDisk, settingIgnored, unequalDurability } from './conditions.ts';
import { oneStatement } from './deciding-statement.ts';
import { emptyReads } from './empty-reads.ts';
import { errors, noOperations } from './errors.ts';
import { clientBound, cpuBound } from './limits.ts';
import { genericPlan } from './plans.ts';
import { uncommitted } from './queue.ts';
import { rateMissed } from './rate.ts';
import { noRows } from './rows.ts';
import type { AdvisedFinding, Rule } from './rule.ts';
import { shortWindow } from './short-window.ts';
import { stall } from './stall.ts';
import { drift, interrupted, noisy, starved } from './steadiness.ts';
import { walGrowth } from './wal.ts';
import type { Note } from '../report/note.ts';
import { experimentOf, type Plan } from '../plan/plan.ts';

const RULES: Record<FindingCode, Rule> = {
  'client-bound': clientBound,
  'cpu-bound': cpuBound,
  drift,
  'empty-reads': emptyReads,
  errors,
  'generic-plan': genericPlan,
  interrupted,
  'memory-disk': memoryDisk,
  'no-operations': noOperations,
  'no-rows': noRows,
  noisy,
  'one-statement': oneStatement,
  'rate-missed': rateMissed,
  'setting-ignored': settingIgnored,
  'short-window': shortWindow,
  stall,
  starved,
  uncommitted,
  'unequal-durability': unequalDurability,
  'wal-growth': walGrowth,
};

const EXPLAINING: FindingCode[] = ['cpu-bound', 'interrupted', 'one-statement', 'setting-ignored'];
const MOST_PLACES_NAMED = 4;

/** Some findings explain a number that is right; the others cast doubt on it. */
export const castsDoubt = (code: FindingCode): boolean => !EXPLAINING.includes(code);

export const doubtsAbout = (run: Run, points: readonly Point[]): FindingCode[] =>
  unique(points.flatMap((point) => findingCodesAt(run, point))).filter(castsDoubt);

const applyRules = (run: Run, points: Point[]): AdvisedFinding[] =>
  FINDING_CODES.flatMap((code) => RULES[code](points, run));

/** As they are stored. */
export function findingsOf(run: Run, points = pointsOf(run)): Finding[] {
  return applyRules(run, points).map(({ code, where, evidence, nextStep }) => ({ code, where, evidence, nextStep }));
}

/** Offers are never stored, so an old run has them, and an import cannot forge one. */
export function findingNotes(run: Run): Note[] {
  const advised = run.findings.length > 0 ? applyRules(run, pointsOf(run)) : [];
  const keyOf = ({ code, where }: Finding): string => JSON.stringify([code, where]);
  return run.findings.map((finding) => {
    const index = advised.findIndex((each) => keyOf(each) === keyOf(finding));
    const [advice] = index < 0 ? [] : advised.splice(index, 1);
    const offer = advice?.offer?.(run.plan);
    // A change to an experiment would reach only the first of several that are interleaved.
    const reachesAll = !run.plan.alongside || Object.keys(experimentOf({ ...offer?.changes } as Plan)).length === 0;
    return {
      gravity: castsDoubt(finding.code) ? 'doubts' : 'informs',
      code: finding.code,
      where: describeWhere(finding, run),
      text: finding.evidence,
      next: { text: finding.nextStep, inWindow: advice && (advice.inWindow ?? advice.nextStep) },
      offer: reachesAll ? offer : undefined,
    };
  });
}

export function describeWhere(finding: Finding, run: Run): string {
  const levels = ascending(unique(run.samples.map(({ clients }) => clients)));
  const places = finding.where.map(({ series, clients }) => ({
    label: seriesById(run, series).label,
    range: formatClientRanges(clients, levels),
  }));
  if (
    places.length === reportedSeries(run).length &&
    places.length > 1 &&
    unique(places.map(({ range }) => range)).length === 1
  )
    return `Every series, ${places[0]!.range}`;
  const named = places.slice(0, MOST_PLACES_NAMED).map(({ label, range }) => `${label}, ${range}`);
  return named.join('; ') + (places.length > named.length ? `; and ${places.length - named.length} more series` : '');
}

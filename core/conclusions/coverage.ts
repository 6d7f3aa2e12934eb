// A derived workload speaks for its application only if it holds nearly all of that application's work. Otherwise the
// answer names no winner, and says what is missing.
import { unique } from '../base/collections.ts';
import {
  coverageWith,
  formatCovered,
  matchOf,
  missingLines,
  sharesText,
  shortfallOf,
  unlikeLines,
  type Coverage,
} from '../plan/coverage.ts';
import { NO_QUERIES, omissionText, omissionsIn } from '../plan/omission.ts';
import type { Workload } from '../plan/workload.ts';
import type { Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import type { Figure, Statement } from './statement.ts';

const MOST_MISSING_NAMED = 3;

/** Version 0.1 stored no coverage. These are its omissions of statements, whose cost it did not know. */
const STORED_WITHOUT_COVERAGE =
  /of the application's statements are in no script$|^Nothing in .* took under|does not say which session sent what|damaged lines?, which went unread$/;

interface Shortfall {
  /** To follow a colon. */
  reason: string;
  figures: Figure[];
  /** What overturns any answer, and then what is missing. */
  causes: string[];
  missing: string[];
}

const coverageOf = ({ coverage, scripts }: Workload): Coverage | undefined =>
  coverage && coverageWith(coverage, scripts);

function shortfallIn(workload: Workload): Shortfall | undefined {
  const coverage = coverageOf(workload);
  if (!coverage) {
    const omission = workload.omissions?.find(({ what }) => STORED_WITHOUT_COVERAGE.test(what));
    const cause =
      'What is missing could be most of the work, and this plan does not say how long it took. Derive it again to find out.';
    return (
      omission && { reason: omission.what.replace(/^Nothing/, 'nothing'), figures: [], causes: [cause], missing: [] }
    );
  }
  const reason = shortfallOf(coverage);
  if (!reason) return undefined;
  const { time, writes, statements, gaps } = coverage;
  const figures = [
    {
      value: formatCovered(time),
      label: 'Database time covered',
      detail: coverage.timedBy === 'log' ? 'by the log' : 'as timed on a copy',
    },
    { value: formatCovered(writes), label: 'Writes covered' },
    coverage.unlike?.length
      ? { value: formatCovered(matchOf(coverage)), label: 'Match' }
      : { value: formatCovered(statements), label: 'Statements covered' },
  ];
  return {
    reason,
    // A share of a partial log is no share of the application.
    figures: gaps.length > 0 ? [] : figures,
    causes: gaps.map((gap, at) =>
      at === 0 && reason === shortfallOf({ ...coverage, time: 1, writes: 1, unlike: [] })
        ? gap.effect
        : omissionText(gap),
    ),
    missing: [
      ...missingLines(coverage)
        .slice(0, MOST_MISSING_NAMED)
        .map((line) => `Missing is ${line}`),
      ...unlikeLines(coverage)
        .slice(0, MOST_MISSING_NAMED)
        .map((line) => `Unlike the application is ${line}`),
    ],
  };
}

/** Why a run has no verdicts. Undefined if it may have them. */
export const whyNoVerdict = ({ workloads }: Pick<Run, 'workloads'>): string | undefined =>
  workloads.map(shortfallIn).find(Boolean)?.reason;

function caveatsOf(workload: Workload): Statement[] {
  const coverage = coverageOf(workload);
  if (!coverage) {
    const text =
      "The scripts are stand-ins, so this is about the schema and the data, and not the application's queries.";
    return workload.omissions?.some(({ what }) => what === NO_QUERIES) ? [{ place: 'overturns', text }] : [];
  }
  const [costliest] = missingLines(coverage);
  const [worst] = unlikeLines(coverage);
  const parts = [
    coverage.compared && `The workload's match is ${formatCovered(matchOf(coverage))}.`,
    costliest &&
      `${coverage.compared ? 'It' : 'The workload'} covers ${sharesText(coverage)}. Missing first is ${costliest}`,
    worst && `Most unlike the application is ${worst}`,
  ].filter(Boolean);
  return parts.length > 0 ? [{ place: 'under', text: parts.join(' ') }] : [];
}

/** `statements` as they are, with a word on what is missing, or else what is said in their place. */
export function withCoverage(
  statements: readonly Statement[],
  workloads: readonly Workload[],
  points: readonly Point[],
): Statement[] {
  if (points.length === 0) return [...statements];
  const shortfall = workloads.map(shortfallIn).find(Boolean);
  if (!shortfall) {
    const caveats = workloads.flatMap(caveatsOf);
    const isOnBoth = unique(points.map(({ series }) => series.database)).length > 1;
    const oneSided = omissionsIn(isOnBoth ? workloads : []).flatMap((each): Statement | [] =>
      each.isOneSided ? { place: 'overturns', text: omissionText(each) } : [],
    );
    return [
      ...statements,
      ...oneSided,
      ...caveats.filter(({ text }, at) => caveats.findIndex((each) => each.text === text) === at),
    ];
  }
  const { reason, figures, causes, missing } = shortfall;
  const none = unique(points.map(({ series }) => series)).length > 1 ? 'No winner' : 'No answer for the application';
  return [
    { place: 'leads', text: `${none}: ${reason}.`, figures, points: [...points] },
    ...causes.map((text): Statement => ({ place: 'overturns', text })),
    ...missing.map((line): Statement => ({ place: 'under', text: line, explains: true })),
    { place: 'qualifies', text: 'The rates and latencies are those of the scripts alone, and not of the application.' },
  ];
}

// The report of one run. To add a section, write a function that returns it, and list it in SECTIONS.
import { maxBy } from '../base/collections.ts';
import { formatDate, formatLength, plural } from '../base/format.ts';
import { longPointsAt } from '../chart/course-chart.ts';
import { chartKindsOf, runChart } from '../chart/run-charts.ts';
import { agentBlocks } from '../conclusions/agents.ts';
import { askedComparison } from '../conclusions/contrasts.ts';
import { answerOf } from '../conclusions/index.ts';
import type { Answer } from '../conclusions/statement.ts';
import { ownCostTables } from '../conclusions/variant-effects.ts';
import { list, paragraph, table, type Block } from '../export/blocks.ts';
import { courseSections } from '../export/course-table.ts';
import { changesTable, pointColumns, pointsTable } from '../export/tables.ts';
import { whyBlocks } from '../export/why-tables.ts';
import { modeOf } from '../modes/index.ts';
import { viewOf } from '../modes/views.ts';
import { canMeasureMore } from '../plan/load.ts';
import { movedSection } from '../queries/moved-section.ts';
import { queriesSection, scriptsSection } from '../queries/sections.ts';
import { databaseVersionsOf, describeMachine } from '../run/describe.ts';
import { pointsBySeries, pointsOf, type Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { isWhole } from '../run/sample.ts';
import { testText } from './changes.ts';
import { commandBlocks, conditionsText, methodBlocks, settingsSection } from './conditions.ts';
import { findingsSection, omissionsSection } from './notes.ts';
import { hasBlocks, leading, type Report, type Section } from './report.ts';

/** Past this, the first screen has only each curve's first, fastest and last point. */
const MOST_BRIEF_POINTS = 24;
const MOST_BRIEF_VERDICTS = 8;

function savedText({ samples }: Run): string {
  const [whole, last] = [samples.filter(isWhole).length, samples.at(-1)];
  const part =
    last?.partial && `the first ${formatLength(last.seconds * 1000)} of ${whole > 0 ? 'another' : 'a window'} kept`;
  return [(whole > 0 || !part) && `${plural(whole, 'sample')} finished`, part].filter(Boolean).join(' and ');
}

function statusText(run: Run): string | undefined {
  if (run.status === 'done') return undefined;
  const state = {
    running: 'is still running',
    stopped: 'was stopped',
    interrupted: 'was interrupted',
    failed: 'failed',
  }[run.status];
  return `This run ${state}, with ${savedText(run)}.${run.message ? ` ${run.message}` : ''}`;
}

function chartBlocks(run: Run, points: readonly Point[], from: number, to?: number): Block[] {
  const isOverTime = viewOf(run).overTime?.(run).isEmpty === false;
  if (points.length === 0 && !isOverTime) return [];
  return chartKindsOf(run)
    .filter((kind) => kind !== 'load' && (kind !== 'timeline' || isOverTime || longPointsAt(run).length > 0))
    .slice(from, to)
    .map((kind) => ({ kind: 'chart', chart: runChart(run, { kind }) }));
}

function pointsSection(run: Run, points: readonly Point[]): Section[] {
  if (points.length === 0) return [];
  const columns = pointColumns(run, points);
  const landmarks = pointsBySeries(points).flatMap((curve) =>
    curve.filter((point) => [curve[0], maxBy(curve, ({ khz }) => khz), curve.at(-1)].includes(point)),
  );
  const shown = points.length > MOST_BRIEF_POINTS ? landmarks : points;
  const cut = shown.length < points.length ? ` Of ${points.length} points, these are the first, fastest and last.` : '';
  const essentials = columns.filter(({ essential }) => essential);
  return [
    {
      id: 'points',
      title: 'Points',
      caption: conditionsText(run),
      blocks: [table(pointsTable(columns, points))],
      brief: [table(pointsTable(essentials, shown)), paragraph(conditionsText(run) + cut)],
    },
  ];
}

/** The verdicts that the answer rests on, or those on the other of throughput and p99. */
function verdictsSection(run: Run, points: readonly Point[], isLeading: boolean): Section[] {
  const comparison = askedComparison(run, points);
  if (comparison.rows.length === 0 || modeOf(run.plan).makesChanges) return [];
  if (!isLeading) {
    const [metric, name] = comparison.metric === 'khz' ? (['p99', 'p99'] as const) : (['khz', 'throughput'] as const);
    return [{ title: `Verdicts on ${name}`, blocks: [table(changesTable(comparison, metric))] }];
  }
  const blocks = [table(changesTable(comparison, comparison.metric))];
  // At Auto effort, the verdicts are what the run is waiting for.
  const isAwaited =
    canMeasureMore(run.plan) && (run.status === 'running' || comparison.rows.length <= MOST_BRIEF_VERDICTS);
  return [{ title: 'Verdicts', caption: testText(comparison), blocks, brief: isAwaited ? blocks : undefined }];
}

interface Part {
  of(run: Run, points: readonly Point[], answer: Answer): Section | Section[];
  /** The window has it elsewhere: as a tab of the chart, in a point's dialog, or as a control. */
  isElsewhereInWindow?: true;
}

const apart = (of: Part['of']): Part => ({ of, isElsewhereInWindow: true });

/** In the order in which they are read. */
const SECTIONS: Part[] = [
  apart(({ notes }) => leading('Notes', notes ? [paragraph(notes)] : [])),
  apart((run, points) => ({ title: 'Chart', blocks: chartBlocks(run, points, 0, 1) })),
  { of: (run, points) => viewOf(run).sections?.(run, points) ?? [] },
  { of: (run) => ownCostTables(run).map((each) => leading(each.title, [table(each.table)])) },
  { of: pointsSection },
  apart(courseSections),
  { of: (run, points) => (modeOf(run.plan).makesChanges ? [] : movedSection(askedComparison(run, points))) },
  apart(queriesSection),
  { of: (run, _, answer) => findingsSection(run, answer) },
  { of: (run) => omissionsSection([run]) },
  { of: (run, points) => verdictsSection(run, points, true) },
  apart((run, points) => verdictsSection(run, points, false)),
  apart((run, points) => ({ title: 'More charts', blocks: chartBlocks(run, points, 1) })),
  { of: scriptsSection },
  { of: (run) => ({ title: 'Agents', blocks: agentBlocks(run) }) },
  apart((run) => ({ title: 'Where the time goes', blocks: whyBlocks(run, 3) })),
  { of: ({ plan }) => leading('Published elsewhere, on other hardware', list(plan.published ?? [])) },
  { of: settingsSection },
  apart((run) => ({ title: 'Command to repeat it', blocks: commandBlocks(run) })),
  apart((run) => ({ title: 'Method', blocks: methodBlocks([run]) })),
];

export function runReport(run: Run, { isForWindow = false } = {}): Report {
  const points = pointsOf(run);
  const answer = answerOf(run);
  const versions = databaseVersionsOf(run).map((fact) => fact.join(' '));
  return {
    title: run.name,
    byline: `${[`Run ${run.id}, ${formatDate(run.startedAt)}`, describeMachine(run.machine), ...versions].join('; ')}.`,
    status: statusText(run),
    answer,
    sections: SECTIONS.filter(({ isElsewhereInWindow }) => !(isForWindow && isElsewhereInWindow))
      .flatMap(({ of }) => of(run, points, answer))
      .filter(hasBlocks),
  };
}

// The report of a comparison. Each run's own report has what only that run can tell.
import { comparisonChart } from '../chart/comparison-charts.ts';
import { METRICS, type Comparison, type Metric } from '../conclusions/compare.ts';
import { differencesOf } from '../conclusions/differences.ts';
import { comparisonAnswer } from '../conclusions/index.ts';
import { sqlChangesOf } from '../conclusions/sql-changes.ts';
import { heading, paragraph, table, type Block } from '../export/blocks.ts';
import { changesTable, plainTable } from '../export/tables.ts';
import { movedSection } from '../queries/moved-section.ts';
import { testText } from './changes.ts';
import { methodBlocks } from './conditions.ts';
import { omissionsSection } from './notes.ts';
import { answerBlocks, hasBlocks, leading, sectionBlocks, type Report, type Section } from './report.ts';
import { runReport } from './run-report.ts';
import type { Run } from '../run/run.ts';

/** A longer diff waits behind the first screen. */
const MOST_BRIEF_LINES = 24;
/** The comparison has these already, for all its runs together. */
const SHARED_SECTIONS = ['Method', 'Not carried over', 'Queries that moved'];

function differencesSection({ sides }: Comparison): Section {
  const rows = differencesOf(sides).map(({ group, name, values }) => [group, name, ...values]);
  const blocks = [table(plainTable(['Part', 'Item', ...sides.map(({ name }) => name)], rows))];
  if (rows.length === 0) return { title: 'What differs', blocks: [paragraph('Nothing that Kilohertz records.')] };
  return { title: 'What differs', blocks, brief: rows.length <= MOST_BRIEF_LINES / 2 ? blocks : undefined };
}

function sqlSection(comparison: Comparison): Section {
  const changes = sqlChangesOf(comparison);
  const blocks = changes.flatMap(({ title, lines }): Block[] => [paragraph(title), { kind: 'diff', lines }]);
  const isShort = changes.flatMap(({ lines }) => lines).length <= MOST_BRIEF_LINES;
  return { title: 'Changed SQL', blocks, brief: isShort ? blocks : undefined };
}

const otherMetrics = (comparison: Comparison, shown: Metric): Block[] =>
  METRICS.filter((metric) => metric !== shown).flatMap((metric) => [
    heading(3, metric === 'khz' ? 'Throughput' : `${metric} latency`),
    table(changesTable(comparison, metric)),
  ]);

function runSection(run: Run): Section {
  const report = runReport(run);
  const own = report.sections.filter(({ title }) => !SHARED_SECTIONS.includes(title)).flatMap(sectionBlocks);
  const lowered = own.map((block) => (block.kind === 'heading' ? { ...block, level: block.level + 1 } : block));
  return { title: `Run ${run.id}: ${run.name}`, caption: report.byline, blocks: [...answerBlocks(report), ...lowered] };
}

export function comparisonReport(comparison: Comparison, { isForWindow = false } = {}): Report {
  const { sides } = comparison;
  const runs = [...new Map(sides.map(({ run }) => [run.id, run])).values()];
  const answer = comparisonAnswer(comparison);
  const { metric } = answer;
  // The window has these as tabs, and as runs of their own.
  const apart = (sections: () => Section[]): Section[] => (isForWindow ? [] : sections());
  const chartOf = (kind: 'overlay' | 'ratio'): Block => ({
    kind: 'chart',
    chart: comparisonChart(comparison, { kind, statistic: metric === 'khz' ? undefined : metric }),
  });
  const sections: Section[] = [
    ...apart(() => [{ title: 'Charts', blocks: [chartOf('overlay'), chartOf('ratio')] }]),
    { id: 'changes', ...leading('Changes', [table(changesTable(comparison, metric))], testText(comparison)) },
    movedSection(comparison),
    differencesSection(comparison),
    sqlSection(comparison),
    omissionsSection(runs),
    ...apart(() => [
      { title: 'Changes in the other metrics', blocks: otherMetrics(comparison, metric) },
      ...runs.map(runSection),
      { title: 'Method', blocks: methodBlocks(runs) },
    ]),
  ];
  return { title: `Comparison with ${sides[0]!.name}`, answer, sections: sections.filter(hasBlocks) };
}

// Runs and comparisons as files: CSV, JSON, Markdown, HTML and SVG.
// The user's text stays text in each, and no CSV column is ever moved, renamed or removed.
import { COMPARISON_CHARTS, comparisonChart } from '../chart/comparison-charts.ts';
import { chartKindsOf, runChart } from '../chart/run-charts.ts';
import type { Chart, ChartOptions } from '../chart/spec.ts';
import { chartSvg } from '../chart/svg.ts';
import { THEMES } from '../chart/theme.ts';
import { compare, sidesOfRuns, sidesWithin, type Comparison, type Pairings } from '../conclusions/compare.ts';
import { answerOf, comparisonAnswer } from '../conclusions/index.ts';
import { oneOf } from '../base/errors.ts';
import { viewOf } from '../modes/views.ts';
import { runFileText } from '../run/file.ts';
import type { Run } from '../run/run.ts';
import { comparisonCsv, csv, pointsCsv, samplesCsv } from './csv.ts';
import { toHtml } from './html.ts';
import { toMarkdown } from './markdown.ts';
import { comparisonReport } from '../report/comparison-report.ts';
import { foldedReport, wholeReport } from '../report/report.ts';
import { runReport } from '../report/run-report.ts';
import { queriesCsv } from './queries-csv.ts';
import { stretchesCsv } from './stretches-csv.ts';
import { levelsOf } from '../run/points.ts';

export const EXPORT_FORMATS = {
  png: { extension: 'png', name: 'Chart as PNG' },
  svg: { extension: 'svg', name: 'Chart as SVG' },
  html: { extension: 'html', name: 'HTML report' },
  markdown: { extension: 'md', name: 'Markdown report' },
  csv: { extension: 'csv', name: 'CSV of the points' },
  samples: { extension: 'csv', name: 'CSV of the raw samples' },
  stretches: { extension: 'csv', name: 'CSV of the stretches over time' },
  queries: { extension: 'csv', name: 'CSV of the queries' },
  changes: { extension: 'csv', name: 'CSV of the changes' },
  json: { extension: 'json', name: 'JSON, to import' },
} as const;
export type ExportFormat = keyof typeof EXPORT_FORMATS;

/** How runs are set against each other. With one run, its series are. */
export interface Comparing {
  baseline: number;
  pairings: Pairings;
}

export interface ExportOptions {
  comparing?: Comparing;
  chart?: ChartOptions;
  theme?: keyof typeof THEMES;
}

export function comparisonOf(
  runs: readonly Run[],
  { baseline, pairings }: Comparing = { baseline: 0, pairings: {} },
): Comparison {
  const sides = runs.length === 1 ? sidesWithin(runs[0]!) : sidesOfRuns(runs);
  return compare([...sides.slice(baseline, baseline + 1), ...sides.filter((_, index) => index !== baseline)], pairings);
}

function chartOf(runs: readonly Run[], comparison: Comparison | undefined, options: ChartOptions = {}): Chart {
  const kinds = comparison ? COMPARISON_CHARTS : chartKindsOf(runs[0]!);
  const kind = oneOf(comparison ? 'chart of a comparison' : 'chart of this run', options.kind ?? kinds[0]!, kinds);
  if (!comparison && options.clients !== undefined)
    oneOf('client count', String(options.clients), levelsOf(runs[0]!).map(String));
  const chart = comparison
    ? comparisonChart(comparison, { ...options, kind })
    : runChart(runs[0]!, { ...options, kind });
  const { headline } = comparison ? comparisonAnswer(comparison) : answerOf(runs[0]!);
  return { ...chart, conclusion: headline || undefined };
}

/** Any export but PNG, which is drawn from the SVG. */
export function exportText(
  runs: readonly Run[],
  format: Exclude<ExportFormat, 'png'>,
  { comparing, chart, theme = 'light' }: ExportOptions = {},
): string {
  const { csvRows } = viewOf(runs[0]!);
  const hasOwnCsv = csvRows && runs.every((run) => viewOf(run).csvRows === csvRows);
  if (format === 'csv') return hasOwnCsv ? csv(csvRows(runs)) : pointsCsv(runs);
  if (format === 'samples') return samplesCsv(runs);
  if (format === 'stretches') return stretchesCsv(runs);
  if (format === 'queries') return queriesCsv(runs);
  if (format === 'json')
    return runs.length === 1 ? runFileText(runs[0]!) : `{"runs":[${runs.map(runFileText).join(',')}]}\n`;
  const compares =
    comparing || runs.length > 1 || format === 'changes' || COMPARISON_CHARTS.includes(chart?.kind ?? 'throughput');
  const comparison = compares ? comparisonOf(runs, comparing) : undefined;
  if (format === 'changes') return comparisonCsv(comparison!);
  if (format === 'svg') return chartSvg(chartOf(runs, comparison, chart), THEMES[theme]);
  const report = comparison ? comparisonReport(comparison) : runReport(runs[0]!);
  if (format === 'html') return toHtml(wholeReport(report), THEMES[theme]);
  return toMarkdown((comparison ?? runs[0]!.plan.rehearsal) ? foldedReport(report) : wholeReport(report));
}

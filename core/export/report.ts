import { answerOf, comparisonAnswer } from '../conclusions/index.ts';
import { comparisonChart } from '../chart/comparison-charts.ts';
import { chartKindsOf, runChart } from '../chart/run-charts.ts';
import { groupsOf, maxBy, unique } from '../base/collections.ts';
import { commandFor } from '../plan/command.ts';
import { METRICS, type Comparison } from '../conclusions/compare.ts';
import { databaseOf } from '../databases/index.ts';
import { environmentOf, loadFactsOf, seriesFactsOf, type Fact } from '../run/describe.ts';
import { differencesOf } from '../conclusions/differences.ts';
import { describeWhere } from '../findings/index.ts';
import { formatLength, formatDate, plural } from '../base/format.ts';
import { latencyKind, pointsBySeries, pointsOf } from '../run/points.ts';
import { reportedSeries, type Run } from '../run/run.ts';
import { answerBlocks, qualificationBlocks, verdictBlocks } from './answer-blocks.ts';
import { heading, list, paragraph, section, table, type Block } from './blocks.ts';
import { breakdownTable, changesTable, plainTable, pointColumns, pointsTable, type Table } from './tables.ts';
import { isWhole } from '../run/sample.ts';
import { courseBlocks } from './course-table.ts';
import { tuningBlocks } from '../tuning/text.ts';
import { ownCostTables } from '../conclusions/variant-effects.ts';
import { longPointsAt } from '../chart/course-chart.ts';
import { agentBlocks } from '../conclusions/agents.ts';
import { whyBlocks } from './why-tables.ts';
import { omissionLines } from '../plan/omission.ts';
import { sqlChangesOf } from '../conclusions/sql-changes.ts';
import { testingWithin } from '../conclusions/planned-contrasts.ts';
import { withheldIn } from '../sharing/withheld.ts';

const WITHOUT_DATA =
  'Rows and values are left out of this report. The command needs the files that it names, unchanged.';

const factsTable = (facts: Fact[]): Block => table(plainTable(['Item', 'Value'], facts));

function savedText({ samples }: Run): string {
  const [whole, last] = [samples.filter(isWhole).length, samples.at(-1)];
  const part =
    last?.partial && `the first ${formatLength(last.seconds * 1000)} of ${whole > 0 ? 'another' : 'a window'} kept`;
  return [(whole > 0 || !part) && `${plural(whole, 'sample')} finished`, part].filter(Boolean).join(' and ');
}

export function statusText(run: Run): string | undefined {
  if (run.status === 'done') return undefined;
  const state = {
    running: 'is still running',
    stopped: 'was stopped',
    interrupted: 'was interrupted',
    failed: 'failed',
  }[run.status];
  return `This run ${state}, with ${savedText(run)}.${run.message ? ` ${run.message}` : ''}`;
}

export function findingLines(run: Run): string[] {
  return run.findings.map(
    (finding) => `${finding.code} (${describeWhere(finding, run)}): ${finding.evidence} ${finding.nextStep}`,
  );
}

/** What a tuning or a change to the schema came to. */
export const effectBlocks = (run: Run, level: number): Block[] => [
  ...tuningBlocks(run, level),
  ...ownCostTables(run).flatMap((each) => section(level, each.title, [table(each.table)])),
];

export function breakdownBlocks(run: Run, level: number): Block[] {
  return pointsBySeries(pointsOf(run)).flatMap((curve) => {
    const peak = maxBy(curve, ({ khz }) => khz)!;
    const breakdown = breakdownTable(run, peak);
    return breakdown.rows.length > 2
      ? [heading(level, `${peak.series.label}, at ${plural(peak.clients, 'client')}`), table(breakdown)]
      : [];
  });
}

/** One row for each thing that is set, with the series that share a value named together. */
export function settingsTable(run: Run): Table {
  const entries = reportedSeries(run).flatMap((series) =>
    [...seriesFactsOf(series), ...Object.entries(series.facts?.settings ?? {})].map(([name, value]) => ({
      name,
      value,
      series,
    })),
  );
  const rows = groupsOf(entries, ({ name }) => name).flatMap((named) =>
    groupsOf(named, ({ value }) => value).map((group) => {
      const holders = group.map(({ series }) => series);
      const ofOneDatabase = reportedSeries(run).filter(({ database }) => database === holders[0]!.database);
      const isAll = (candidates: readonly unknown[]): boolean =>
        candidates.length === holders.length && holders.every((each) => candidates.includes(each));
      const who = isAll(reportedSeries(run))
        ? 'all'
        : isAll(ofOneDatabase)
          ? `all on ${databaseOf(holders[0]!).name}`
          : holders.map(({ label }) => label).join('; ');
      return [group[0].name, group[0].value, who];
    }),
  );
  return plainTable(['Setting in force', 'Value', 'Series'], rows);
}

function methodOf(runs: readonly Run[]): Block[] {
  const unchecked = unique(
    runs.flatMap((run) =>
      pointsOf(run)
        .filter(({ samples }) => samples.some(({ checkedWrites }) => checkedWrites === undefined))
        .map(({ series }) => series.workloadName),
    ),
  );
  return list([
    'Unless it ran in place or against a remote server, each sample started from the same freshly seeded database. Clients connected and prepared their statements before the clock started.',
    'kHz is the operations that succeeded inside the window, in thousands a second. Failures are counted apart. Every row was fetched and decoded.',
    'Repeats were interleaved. A point is their median, with a 95 % interval from six repeats and their range below that.',
    `Latency is what a client waited, ${unique(runs.map(latencyKind)).join(' or ')}, including any wait for a lock, connection or thread. Percentiles are within 1 %.`,
    `${unchecked.length > 0 ? `The writes of ${unchecked.join(', ')} were not checked against the rows in the database. ` : ''}Where a workload has a check, the rows had to equal the writes acknowledged after each sample.`,
  ]);
}

const TESTS: Record<Comparison['test'], string> = {
  ranks: 'a ratio of medians over the repeats, judged by an exact two-sided Mann-Whitney test',
  rounds:
    'a geometric mean over pairs of samples in a random order, judged by a t-test that is valid whenever it stops',
  'in order': 'a geometric mean over samples paired in order, judged by a t-test that is valid whenever it stops',
};
const testText = ({ test }: Pick<Comparison, 'test'>): Block =>
  paragraph(`Each change is ${TESTS[test]}. One error budget of 5 % is divided among all the points and metrics.`);

function changeBlocks(comparison: Comparison, level: number): Block[] {
  return [
    testText(comparison),
    ...METRICS.flatMap((metric) => [
      heading(level, metric === 'khz' ? 'Throughput' : `${metric} latency`),
      table(changesTable(comparison, metric)),
    ]),
  ];
}

function runBlocks(run: Run, level: number, changes: Block[] = []): Block[] {
  const points = pointsOf(run);
  const answer = answerOf(run);
  const summary = [
    ...[statusText(run) ?? []].flat().map(paragraph),
    ...answerBlocks(answer),
    ...[run.notices, run.notes || []].flat().map(paragraph),
    ...qualificationBlocks(answer),
  ];
  const kinds = chartKindsOf(run).filter(
    (kind) => kind !== 'load' && (kind !== 'timeline' || longPointsAt(run).length > 0),
  );
  const charts =
    points.length > 0 ? kinds.map((kind): Block => ({ kind: 'chart', chart: runChart(run, { kind }) })) : [];
  return [
    paragraph(`Run ${run.id}, started ${formatDate(run.startedAt)}.`),
    ...section(level, 'Summary', summary),
    ...charts.slice(0, 1),
    ...effectBlocks(run, level),
    ...section(level, 'Findings', list(findingLines(run))),
    ...section(level, 'Not carried over', list(omissionLines(run.workloads))),
    ...section(
      level,
      'Results',
      points.length > 0 ? [...charts.slice(1), table(pointsTable(pointColumns(run, points), points))] : [],
    ),
    ...courseBlocks(run, level + 1),
    ...section(level + 1, 'Agents', agentBlocks(run)),
    ...section(level, 'Changes in percent', changes),
    ...section(level, 'Where the time goes', whyBlocks(run, level + 1)),
    ...section(level, 'Time by statement', breakdownBlocks(run, level + 1)),
    ...section(level, 'Published elsewhere, on other hardware', list(run.plan.published ?? [])),
    ...section(level, 'Environment', [factsTable(environmentOf(run))]),
    ...section(level, 'Settings', [factsTable(loadFactsOf(run)), table(settingsTable(run))]),
    ...section(level, 'Command to repeat it', [
      ...(withheldIn(run.plan).length > 0 ? [paragraph(WITHOUT_DATA)] : []),
      { kind: 'code', text: commandFor(run.plan) },
    ]),
  ];
}

export function runReport(run: Run): Block[] {
  const tables = verdictBlocks(run, pointsOf(run), true);
  const changes = tables.length > 0 ? [testText(testingWithin(run, 'answer')), ...tables] : [];
  return [heading(1, run.name), ...runBlocks(run, 2, changes), ...section(2, 'Method', methodOf([run]))];
}

export function differencesTable({ sides }: Comparison): Table {
  return plainTable(
    ['Part', 'Item', ...sides.map(({ name }) => name)],
    differencesOf(sides).map(({ group, name, values }) => [group, name, ...values]),
  );
}

export const sqlChangeBlocks = (comparison: Comparison): Block[] =>
  section(
    2,
    'Changed SQL',
    sqlChangesOf(comparison).flatMap(({ title, lines }): Block[] => [paragraph(title), { kind: 'diff', lines }]),
  );

export function comparisonReport(comparison: Comparison): Block[] {
  const { sides } = comparison;
  const runs = [...new Map(sides.map(({ run }) => [run.id, run])).values()];
  const differences = differencesTable(comparison);
  const answer = comparisonAnswer(comparison);
  return [
    heading(1, `Comparison with ${sides[0]!.name}`),
    ...section(2, 'Summary', [...answerBlocks(answer), ...qualificationBlocks(answer)]),
    ...(['overlay', 'ratio'] as const).map((kind): Block => ({
      kind: 'chart',
      chart: comparisonChart(comparison, { kind, statistic: answer.metric === 'khz' ? undefined : answer.metric }),
    })),
    ...section(2, 'What differs', [
      differences.rows.length > 0 ? table(differences) : paragraph('Nothing that Kilohertz records.'),
    ]),
    ...sqlChangeBlocks(comparison),
    ...section(2, 'Changes in percent', changeBlocks(comparison, 3)),
    ...runs.flatMap((run) => [heading(2, run.name), ...runBlocks(run, 3)]),
    ...section(2, 'Method', methodOf(runs)),
  ];
}

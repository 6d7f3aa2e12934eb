import { answerOf, comparisonAnswer } from '../core/conclusions/index.ts';
import { unique, groupsOf } from '../core/base/collections.ts';
import { METRICS, type Comparison } from '../core/conclusions/compare.ts';
import { databaseVersionsOf, describeMachine, durabilityText } from '../core/run/describe.ts';
import { heading, list, paragraph, section, table } from '../core/export/blocks.ts';
import {
  effectBlocks,
  breakdownBlocks,
  differencesTable,
  findingLines,
  sqlChangeBlocks,
  statusText,
} from '../core/export/report.ts';
import { changesTable, pointColumns, pointsTable } from '../core/export/tables.ts';
import { formatMs } from '../core/base/format.ts';
import { latencyKind, pointsOf } from '../core/run/points.ts';
import { reportedSeries, type Run, type Series } from '../core/run/run.ts';
import { median } from '../core/base/statistics.ts';
import { targetKind, targetName } from '../core/databases/target.ts';
import { answerBlocks, qualificationBlocks, verdictBlocks } from '../core/export/answer-blocks.ts';
import { blocksText } from './layout.ts';
import { courseBlocks } from '../core/export/course-table.ts';
import { agentBlocks } from '../core/conclusions/agents.ts';
import { confirmingBlocks } from './confirming.ts';
import { explanationsOf } from '../core/conclusions/bottlenecks.ts';
import { omissionLines } from '../core/plan/omission.ts';
import { canMeasureMore } from '../core/plan/load.ts';
import { modeOf } from '../core/modes/index.ts';

/** Series that differ only in workload or access each measure the same round trip, so it is given once. */
function conditionsOf(run: Run): string[] {
  const placeOf = ({ side, target, variant }: Series): string =>
    [side && `${side} ·`, targetName(target), variant].filter(Boolean).join(' ');
  const alike = groupsOf(reportedSeries(run), (series) =>
    [placeOf(series), durabilityText(series), series.latencyMs].join(),
  );
  return alike.flatMap((group) => {
    const [series] = group;
    const roundTripsMs = group.flatMap(({ facts }) => facts?.roundTripMs ?? []);
    const isFar = series.latencyMs > 0 || targetKind(series.target) !== 'local';
    const roundTrip = isFar && roundTripsMs.length > 0 && `round trip ${formatMs(median(roundTripsMs))}`;
    const parts = [durabilityText(series), roundTrip].filter(Boolean).join(', ');
    return parts ? `${placeOf(series)}: ${parts}` : [];
  });
}

/** A series' label says it where it varies. */
const concurrencyOf = ({ plan }: Run): string[] => (plan.concurrency ? [`Clients ran as ${plan.concurrency}`] : []);

export function runText(run: Run, name?: string): string {
  const points = pointsOf(run);
  const answer = answerOf(run);
  const isOwnSql = run.plan.workloads.some((workload) => typeof workload !== 'string');
  return blocksText([
    heading(1, `${run.name} (run ${run.id})`),
    paragraph(
      `${[describeMachine(run.machine), ...databaseVersionsOf(run).map((fact) => fact.join(' '))].join('; ')}.`,
    ),
    ...[statusText(run) ?? []].flat().map(paragraph),
    ...answerBlocks(answer),
    ...[run.notices, run.notes || []].flat().map(paragraph),
    ...effectBlocks(run, 2),
    ...(points.length > 0
      ? [
          table(
            pointsTable(
              pointColumns(run, points).filter(({ essential }) => essential),
              points,
            ),
          ),
          paragraph([`Latency is ${latencyKind(run)}`, ...concurrencyOf(run), ...conditionsOf(run)].join('. ') + '.'),
        ]
      : []),
    ...(canMeasureMore(run.plan) ? verdictBlocks(run, points, false) : []),
    ...qualificationBlocks(answer),
    ...courseBlocks(run, 3),
    ...section(3, 'Agents', agentBlocks(run)),
    ...(isOwnSql ? breakdownBlocks(run, 3) : []),
    ...confirmingBlocks(run, modeOf(run.plan).makesChanges ? [] : explanationsOf(run, points), name),
    ...section(2, 'Findings', list(findingLines(run))),
    ...section(2, 'Not carried over', list(omissionLines(run.workloads))),
    ...section(2, 'Published elsewhere, on other hardware', list(run.plan.published ?? [])),
  ]);
}

export function comparisonText(comparison: Comparison): string {
  const differences = differencesTable(comparison);
  const answer = comparisonAnswer(comparison);
  return blocksText([
    ...answerBlocks(answer),
    ...qualificationBlocks(answer),
    ...section(2, 'What differs', differences.rows.length > 0 ? [table(differences)] : []),
    ...sqlChangeBlocks(comparison),
    ...unique([answer.metric, ...METRICS]).map((metric) => table(changesTable(comparison, metric))),
    ...section(2, 'Not carried over', list(omissionLines(comparison.sides.flatMap(({ run }) => run.workloads)))),
  ]);
}

// The queries and scripts of a run, as sections of its report.
import { sum, unique } from '../base/collections.ts';
import { formatCount, formatFigure, formatShare, formatShort, NO_VALUE, plural } from '../base/format.ts';
import { oneLine } from '../base/text.ts';
import { heading, table, type Block } from '../export/blocks.ts';
import { plainTable, type Table } from '../export/tables.ts';
import type { Section } from '../report/report.ts';
import type { Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { addTimings } from '../run/sample.ts';
import { costsIn, pointsForQueries, sideBySide, type QueryCost, type QueryRow } from './queries.ts';
import { abridged } from './shape.ts';

const MOST_IN_BRIEF = 5;
const MOST_IN_REPORT = 15;
/** More series than this do not fit side by side, so each has a table of its own. */
const MOST_SIDE_BY_SIDE = 3;
const LINE_WIDTH = 110;

export type QueryColumn = [title: string, text: (cost: QueryCost) => string];

const shareText = ({ share }: QueryCost): string => (share > 0 && share < 0.005 ? '< 1 %' : formatShare(share));

export const QUERY_COLUMNS: QueryColumn[] = [
  ['Time', shareText],
  ['Calls', ({ calls }) => formatCount(calls)],
  ['Mean ms', ({ meanMs }) => formatFigure(meanMs)],
  ['p99 ms', ({ p99Ms }) => formatFigure(p99Ms)],
  ['Rows', ({ rows }) => (rows === undefined ? NO_VALUE : formatShort(rows))],
];

export function atText(points: readonly Point[]): string {
  const levels = unique(points.map(({ clients }) => clients));
  return levels.length === 1 ? `at ${plural(levels[0]!, 'client')}` : "at each series' most clients";
}

export const queriesCaption = (points: readonly Point[]): string =>
  `By their share of the time in SQL, ${atText(points)}. Rows are those that a call returned or changed.`;

/** `numbers` are the rows' ranks, by which `show --query` finds them. */
function queriesTable(rows: readonly QueryRow[], points: readonly Point[], at: number[], most: number): Table {
  const shown = [...rows.entries()].filter(([, row]) => at.some((column) => row[column])).slice(0, most);
  const cells = (row: QueryRow): string[] =>
    at.flatMap((column) => QUERY_COLUMNS.map(([, text]) => (row[column] ? text(row[column]) : NO_VALUE)));
  const titles = at.flatMap((column) =>
    QUERY_COLUMNS.map(([title], index) =>
      index === 0 && at.length > 1 ? `${points[column]!.series.label}: time` : title,
    ),
  );
  return plainTable(
    ['#', 'Query', ...titles],
    shown.map(([rank, row]) => [String(rank + 1), abridged(costsIn(row)[0]!.text, 100), ...cells(row)]),
    2,
  );
}

/** A terminal's line has room for a share and a mean from each series. */
function briefTable(rows: readonly QueryRow[], points: readonly Point[]): Table {
  const titles =
    points.length > 1 ? points.map(({ series }) => oneLine(series.label, 28)) : QUERY_COLUMNS.map(([title]) => title);
  const cells = (row: QueryRow): string[] =>
    points.length > 1
      ? row.map((cost) => (cost ? `${shareText(cost)}, ${formatFigure(cost.meanMs)} ms` : NO_VALUE))
      : QUERY_COLUMNS.map(([, text]) => text(row[0]!));
  const shown = rows.slice(0, MOST_IN_BRIEF);
  const widths = titles.map((title, at) => Math.max(title.length, ...shown.map((row) => cells(row)[at]!.length)) + 2);
  const room = Math.max(40, LINE_WIDTH - 3 - sum(widths));
  return plainTable(
    ['#', `Costliest of ${rows.length} queries, ${atText(points)}`, ...titles],
    shown.map((row, rank) => [String(rank + 1), abridged(costsIn(row)[0]!.text, room), ...cells(row)]),
    2,
  );
}

export function queriesSection(run: Run, all: readonly Point[]): Section[] {
  const points = pointsForQueries(all);
  const rows = sideBySide(run, points);
  if (rows.length === 0) return [];
  const columns = [...points.keys()];
  const blocks =
    points.length <= MOST_SIDE_BY_SIDE
      ? [table(queriesTable(rows, points, columns, MOST_IN_REPORT))]
      : columns.flatMap((at) => [
          heading(3, points[at]!.series.label),
          table(queriesTable(rows, points, [at], MOST_IN_BRIEF)),
        ]);
  // Where each series has one query, its points have said it all.
  const hasChoice = columns.some((at) => rows.filter((row) => row[at]).length > 1);
  const first = rows.map((row) => row.slice(0, MOST_SIDE_BY_SIDE)).filter((row) => row.some(Boolean));
  const brief = hasChoice ? [table(briefTable(first, points.slice(0, MOST_SIDE_BY_SIDE)))] : undefined;
  const cut = rows.length > MOST_IN_REPORT ? ` These are the costliest of ${rows.length}.` : '';
  return [{ id: 'queries', title: 'Queries', caption: queriesCaption(points) + cut, blocks, brief }];
}

function scriptBlocks(run: Run, { series, samples, clients }: Point): Block[] {
  const timings = addTimings(samples.map(({ scripts }) => scripts));
  const allMs = sum(timings.map(({ totalMs }) => totalMs));
  const ran = run.workloads[series.workload]!.scripts.flatMap(({ name }, at) =>
    timings[at] && timings[at].count + timings[at].errors > 0 ? { name, ...timings[at] } : [],
  );
  if (ran.length < 2) return [];
  const rows = ran
    .sort((a, b) => b.totalMs - a.totalMs)
    .slice(0, MOST_IN_REPORT)
    .map(({ name, count, totalMs, maxMs, errors }) => [
      ...[name, formatShare(totalMs / (allMs || 1)), formatCount(count)],
      ...[formatFigure(totalMs / count), formatFigure(maxMs), formatCount(errors)],
    ]);
  const cut = ran.length > rows.length ? `: the costliest of ${ran.length}` : '';
  return [
    heading(3, `${series.label}, at ${plural(clients, 'client')}${cut}`),
    table(plainTable(['Script', 'Time', 'Count', 'Mean ms', 'Max ms', 'Errors'], rows, 1)),
  ];
}

export const scriptsSection = (run: Run, points: readonly Point[]): Section => ({
  title: 'Scripts',
  blocks: pointsForQueries(points).flatMap((point) => scriptBlocks(run, point)),
});

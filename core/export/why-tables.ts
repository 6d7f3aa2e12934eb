import { groupsOf, sum } from '../base/collections.ts';
import { formatBytes, formatFigure, formatMs, formatShare, formatShort, NO_VALUE, plural } from '../base/format.ts';
import { abridged } from '../queries/shape.ts';
import { databaseOf } from '../databases/index.ts';
import { pointsBySeries, pointsOf, type Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { SHARES, totalMsOf } from '../run/waits.ts';
import { costsOf } from '../why/costs.ts';
import { largestOf, whyOf, type Why } from '../why/shares.ts';
import { SHARE_WORDS, waitLabel } from '../why/wait-names.ts';
import { heading, paragraph, table, type Block } from './blocks.ts';
import { plainTable, type Table } from './tables.ts';

/** A smaller part of the time is not worth a row. */
const LEAST_FRACTION = 0.005;
const MOST_STATEMENTS_IN_REPORT = 3;

export function whyUnseen(run: Run, { samples }: Point): string {
  if (run.plan.watch === false) return 'Watching was switched off for this run.';
  if (samples.every(({ waits }) => !waits)) return 'This run was stored without its waits.';
  return 'The clients were too seldom seen at work to say where their time went. Use a longer window or a higher rate.';
}

function sharesTable(points: readonly Point[]): Table {
  const rows = points.flatMap(({ series, clients, samples }) => {
    const why = whyOf(samples);
    return why ? [[series.label, String(clients), ...SHARES.map((share) => formatShare(why.shares[share]))]] : [];
  });
  return plainTable(['Series', 'Clients', ...SHARES.map((share) => SHARE_WORDS[share].label)], rows, 1);
}

/** A row for each wait, with the statement that had most of it. */
export function waitsTable({ series, ops }: Point, { waits }: Why): Table {
  const rows = groupsOf(waits, ({ name }) => name)
    .map((same) => ({ ...same[0], ms: totalMsOf(same), fraction: sum(same.map(({ fraction }) => fraction)) }))
    .filter(({ fraction }) => fraction >= LEAST_FRACTION)
    .sort((a, b) => b.ms - a.ms)
    .map(({ name, share, statement = -1, fraction, ms }) => {
      const { line, text } = series.facts?.statements[statement] ?? {};
      const place = text === undefined ? NO_VALUE : `line ${line}: ${abridged(text, 40)}`;
      return [waitLabel(name), SHARE_WORDS[share].label, place, formatShare(fraction), formatFigure(ms / ops)];
    });
  return plainTable(['Wait', 'Share', 'Longest in', 'Time', 'ms/op'], rows, 3);
}

/** Those that were counted, as a name and a value with its unit. */
export function costFacts(point: Point): [name: string, value: string][] {
  const costs = costsOf(point);
  const isInClients = databaseOf(point.series).isEmbedded && !point.series.http;
  const count = (value: number): string => formatShort(Number(value.toFixed(3)));
  const bytes = (value: number): string => formatBytes(Math.round(value));
  const all: [string, number | undefined, (value: number) => string][] = [
    ['WAL flushes', costs.flushes, count],
    ['Flushes of the disk', costs.diskFlushes, count],
    ['WAL written', costs.walBytes, bytes],
    ['Journal and data written', costs.writtenBytes, bytes],
    ['Cache misses', costs.cacheMisses, count],
    ['Server CPU', costs.databaseCpuMs, formatMs],
    ['HTTP server CPU', costs.httpCpuMs, formatMs],
    [isInClients ? 'CPU' : 'Client CPU', costs.clientCpuMs, formatMs],
  ];
  return all.flatMap(([name, value, format]) => (value === undefined ? [] : [[name, format(value)]]));
}

export interface PlannedStatement {
  /** Its script and line, and how much of the time it took. */
  title: string;
  text: string;
  plan: string[];
}

function timeText({ fraction, shares }: Why['statements'][number]): string {
  const largest = largestOf(shares);
  return `${formatShare(fraction)} of the time (${largest} ${formatShare(shares[largest])})`;
}

/** Those with a plan, the longest first. */
export function plannedStatements(run: Run, { series, samples }: Point): PlannedStatement[] {
  const timed = whyOf(samples)?.statements ?? [];
  return (series.facts?.statements ?? [])
    .map((statement, index) => ({ ...statement, took: timed.find((each) => each.index === index) }))
    .sort((a, b) => (b.took?.fraction ?? 0) - (a.took?.fraction ?? 0))
    .flatMap(({ script, line, text, plan, genericPlan, took }) => {
      if (!plan) return [];
      const place = `${run.workloads[series.workload]!.scripts[script]?.name}, line ${line}`;
      const generic = genericPlan ? [`Once prepared, it settles on: ${genericPlan.generic}`] : [];
      return { title: took ? `${place}: ${timeText(took)}` : place, text, plan: [...plan, ...generic] };
    });
}

/** All that is known of one point. */
export function pointWhyBlocks(run: Run, point: Point, mostStatements = Infinity): Block[] {
  const why = whyOf(point.samples);
  const costs = costFacts(point);
  return [
    why ? table(waitsTable(point, why)) : paragraph(whyUnseen(run, point)),
    ...(costs.length > 0 ? [table(plainTable(['For each operation', 'Cost'], costs, 1))] : []),
    ...plannedStatements(run, point)
      .slice(0, mostStatements)
      .flatMap(({ title, text, plan }): Block[] => [
        paragraph(title),
        { kind: 'code', language: 'text', text: [abridged(text, 200), ...plan.map((line) => `  ${line}`)].join('\n') },
      ]),
  ];
}

export const pointTitle = ({ series, clients }: Point): string => `${series.label}, at ${plural(clients, 'client')}`;

export function sharesBlocks(points: readonly Point[]): Block[] {
  const shares = sharesTable(points);
  return shares.rows.length > 0 ? [table(shares)] : [];
}

/** For a report: every point's shares, and the last point of each curve in full. */
export function whyBlocks(run: Run, level: number): Block[] {
  const points = pointsOf(run);
  const lasts = pointsBySeries(points).map((curve) => curve.at(-1)!);
  return [
    ...sharesBlocks(points),
    ...lasts
      .filter(({ samples }) => whyOf(samples))
      .flatMap((point) => [
        heading(level, pointTitle(point)),
        ...pointWhyBlocks(run, point, MOST_STATEMENTS_IN_REPORT),
      ]),
  ];
}

import { unique } from '../base/collections.ts';
import { DATABASES } from '../databases/index.ts';
import { DURABILITY_NAMES } from '../databases/durability.ts';
import { formatTimeSpan, formatLength, formatBytes, formatCount, formatMs, plural } from '../base/format.ts';
import { budgetMsOf, isAdaptive, repeatsOf, spanOf } from '../plan/load.ts';
import type { Plan } from '../plan/plan.ts';
import type { Machine, Run, Series } from './run.ts';
import { targetName } from '../databases/target.ts';
import { clientsText } from '../base/typed-values.ts';
import { oneLine } from '../base/text.ts';
import { parseHost } from '../plan/machines.ts';
import { modeOf } from '../modes/index.ts';

export type Fact = [name: string, value: string];

function stated(facts: [string, string | number | false | undefined][]): Fact[] {
  return facts.flatMap(([name, value]): Fact[] => (value ? [[name, String(value)]] : []));
}

export function describeMachine({ cpu, cores, memoryBytes, os, disk }: Machine): string {
  return `${cpu}, ${plural(cores, 'core')}, ${formatBytes(memoryBytes)}, ${os}, ${disk.fileSystem}`;
}

export function databaseVersionsOf(run: Run): Fact[] {
  const versions = run.series.flatMap(({ database, facts }) =>
    facts?.version ? [[DATABASES[database].name, facts.version] as Fact] : [],
  );
  return [...new Map(versions.map((fact) => [fact.join(), fact])).values()];
}

export function subjectOf(series: readonly Series[]): string {
  const listed = (name: (each: Series) => string): string => unique(series.map(name)).join(', ');
  return `${listed((each) => each.workloadName)} on ${listed((each) => targetName(each.target))}`;
}

export function environmentOf(run: Run): Fact[] {
  const { cpu, cores, memoryBytes, os, disk } = run.machine;
  return [
    ...stated([
      ['Host', run.plan.on && parseHost(run.plan.on[0]!).name],
      ['Load from', run.plan.loadFrom?.join(', ')],
    ]),
    ['CPU', `${cpu}, ${plural(cores, 'core')}`],
    ['Memory', formatBytes(memoryBytes)],
    ['OS', os],
    ['Disk', `${disk.device}, ${disk.fileSystem}`],
    ...databaseVersionsOf(run),
    ...Object.entries(run.versions),
  ];
}

export function loadText(plan: Plan): string {
  const [{ rate, arrivals }, { findsRate }] = [plan, modeOf(plan)];
  if (!findsRate && rate === undefined) return 'flat out';
  return `${findsRate ? 'capacity search' : `${rate!.toLocaleString('en-US')} a second`}, ${arrivals} arrivals`;
}

export function loadFactsOf({ plan, series }: Run): Fact[] {
  const { warmupMs, windowMs, ops } = spanOf(plan);
  const { sustainMs, findsRate, loadFacts } = modeOf(plan);
  return (
    loadFacts ??
    stated([
      ['Clients', clientsText(plan.clients, ', ')],
      [
        'Window',
        (sustainMs === undefined || findsRate) && (ops === undefined ? formatMs(windowMs) : plural(ops, 'operation')),
      ],
      ['Sustained for', sustainMs !== undefined && formatLength(sustainMs)],
      ['Warm-up', formatMs(warmupMs)],
      ['Repeats', isAdaptive(plan) ? `as needed, within ${formatTimeSpan(budgetMsOf(plan, series))}` : repeatsOf(plan)],
      ['Load', loadText(plan)],
    ])
  );
}

export function durabilityText({ facts }: Series): string {
  return facts?.durability ? DURABILITY_NAMES[facts.durability] : '';
}

export const MEASURED_ROUND_TRIP = 'Round trip measured';

export function seriesFactsOf(series: Series): Fact[] {
  const { queue, facts } = series;
  return stated([
    ['Workload', series.workloadName],
    ['Database', targetName(series.target) + (series.inPlace ? ', in place' : '')],
    ['After the set-up', series.change && oneLine(series.change, 200)],
    ['Access', series.access],
    ['Concurrency', series.concurrency !== 'threads' && series.concurrency],
    ['Durability', durabilityText(series)],
    ['Driver', `${series.driver}, ${series.prepare ? 'prepared' : 'not prepared'}`],
    ['Batch', series.batch],
    [
      'Queue',
      queue &&
        `batches of ${queue.batchSize} every ${formatMs(queue.flushMs)}, room for ${formatCount(queue.capacity)}, ${plural(queue.writers, 'writer')}${queue.readPool ? `, reads through pool:${queue.readPool}` : ''}${queue.pipeline === 'on' ? ', pipelined' : ''}`,
    ],
    ['HTTP', series.http === true ? 'local server' : series.http],
    ['Added latency', series.latencyMs > 0 && formatMs(series.latencyMs)],
    [MEASURED_ROUND_TRIP, facts?.roundTripMs !== undefined && formatMs(facts.roundTripMs)],
    ['Cores', series.cores],
    ['Thread cap', series.threads],
    ['Retries', series.retries],
    ['Read-only', series.readOnly && 'yes'],
    ...Object.entries(series.variables).map(([name, value]): Fact => [`:${name}`, value]),
  ]);
}

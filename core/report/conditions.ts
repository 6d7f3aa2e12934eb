// The sections that say how a run was made.
import { groupsOf, unique } from '../base/collections.ts';
import { formatMs, plural } from '../base/format.ts';
import { median } from '../base/statistics.ts';
import { databaseOf } from '../databases/index.ts';
import { targetKind, targetName } from '../databases/target.ts';
import { list, paragraph, table, type Block } from '../export/blocks.ts';
import { plainTable, type Table } from '../export/tables.ts';
import { commandFor } from '../plan/command.ts';
import { durabilityText, environmentOf, loadFactsOf, seriesFactsOf } from '../run/describe.ts';
import { latencyKind, pointsOf } from '../run/points.ts';
import { reportedSeries, type Run, type Series } from '../run/run.ts';
import { withheldIn } from '../sharing/withheld.ts';
import type { Section } from './report.ts';

const WITHOUT_DATA =
  'Rows and values are left out of this report. The command needs the files that it names, unchanged.';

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

/** What the points' figures mean. A series' label has its concurrency where that varies. */
export const conditionsText = (run: Run): string =>
  [
    `Latency is ${latencyKind(run)}`,
    run.plan.concurrency && `Clients ran as ${run.plan.concurrency}`,
    ...conditionsOf(run),
  ]
    .filter(Boolean)
    .join('. ') + '.';

/** One row for each thing that is set, with the series that share a value named together. */
function settingsTable(run: Run): Table {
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

export function settingsSection(run: Run): Section {
  const facts = [['Run', run.id], ...environmentOf(run), ...loadFactsOf(run)];
  return {
    title: 'Machine and settings in force',
    blocks: [table(plainTable(['Item', 'Value'], facts)), table(settingsTable(run))],
  };
}

export const commandBlocks = ({ plan }: Run): Block[] => [
  ...(withheldIn(plan).length > 0 ? [paragraph(WITHOUT_DATA)] : []),
  { kind: 'code', text: commandFor(plan) },
];

export function methodBlocks(runs: readonly Run[]): Block[] {
  const unchecked = unique(
    runs.flatMap((run) =>
      pointsOf(run)
        .filter(({ samples }) => samples.some(({ checkedWrites }) => checkedWrites === undefined))
        .map(({ series }) => series.workloadName),
    ),
  );
  const carried = runs.flatMap(({ samples }) => samples).filter(({ carriedOn }) => carriedOn).length;
  const settled = runs.flatMap(({ samples }) => samples).filter(({ metrics }) => metrics?.settlingMs).length;
  return list([
    `Unless it ran in place or against a remote server, each sample started from the same freshly seeded database${carried > 0 ? `, but for ${carried} that carried on with an earlier one's, whose writes their scripts could not feel` : ''}. Clients connected and prepared their statements before the clock started.${settled > 0 ? ` The warm-up of ${plural(settled, 'sample')} went on until the server had settled.` : ''}`,
    'kHz is the operations that succeeded inside the window, in thousands a second. Failures are counted apart. Every row was fetched and decoded.',
    'Repeats were interleaved. A point is their median, with a 95 % interval from six repeats and their range below that.',
    `Latency is what a client waited, ${unique(runs.map(latencyKind)).join(' or ')}, including any wait for a lock, connection or thread. Percentiles are within 1 %.`,
    `${unchecked.length > 0 ? `The writes of ${unchecked.join(', ')} were not checked against the rows in the database. ` : ''}Where a workload has a check, the rows had to equal the writes acknowledged after each sample.`,
  ]);
}

import { extname } from 'node:path';
import { answerOf } from '../core/answer.ts';
import { unique } from '../core/collections.ts';
import type { Comparison } from '../core/compare.ts';
import { databaseVersionsOf, describeMachine, durabilityText } from '../core/describe.ts';
import { cautionsOf, summaryOf } from '../core/differences.ts';
import { InputError, oneOf } from '../core/errors.ts';
import { EXPORT_FORMATS, exportText, type ExportFormat, type ExportOptions } from '../core/export/index.ts';
import {
  breakdownBlocks,
  differencesTable,
  findingLines,
  heading,
  list,
  paragraph,
  section,
  statusText,
  table,
} from '../core/export/report.ts';
import { changesTable, pointColumns, pointsTable } from '../core/export/tables.ts';
import { formatMs } from '../core/format.ts';
import { METRICS } from '../core/compare.ts';
import { latencyKind, pointsOf } from '../core/points.ts';
import type { Run } from '../core/run.ts';
import { targetName } from '../core/target.ts';
import { exportContents } from '../engine/export.ts';
import { checkDestination, writeAtomically } from '../engine/files.ts';
import { blocksText, say } from './terminal.ts';

export const FILE_FORMATS = Object.keys(EXPORT_FORMATS) as ExportFormat[];

export interface Destination<Format extends string> {
  format: Format;
  out: string | undefined;
}

/** Checked before any work is done. With no --format, the file's extension decides. */
export function destinationOf<Format extends string>(
  flags: { format?: unknown; out?: unknown },
  formats: readonly Format[],
  fallback: Format | undefined,
): Destination<Format> {
  const out = flags.out === '-' ? undefined : (flags.out as string | undefined);
  const extension = extname(out ?? '')
    .slice(1)
    .toLowerCase();
  const named =
    (flags.format as string | undefined) ??
    formats.find((each) => each === extension || (each === 'markdown' && extension === 'md')) ??
    fallback;
  if (!named) throw new InputError(`Choose a --format: ${formats.join(', ')}.`);
  const format = oneOf('format', named === 'md' ? 'markdown' : named, formats);
  if (out !== undefined) checkDestination(out);
  else if (format === 'png' && process.stdout.isTTY)
    throw new InputError('A PNG cannot go to a terminal. Add --out FILE.png.');
  return { format, out };
}

export function deliver(contents: string | Buffer, out: string | undefined): void {
  if (out === undefined) return void process.stdout.write(contents);
  writeAtomically(out, contents);
  say(`Wrote ${out}`);
}

export async function deliverExport(
  runs: readonly Run[],
  { format, out }: Destination<ExportFormat>,
  options?: ExportOptions,
): Promise<void> {
  // Standard output is for programs, which a byte-order mark would trip.
  deliver(
    out === undefined && format !== 'png'
      ? exportText(runs, format, options)
      : await exportContents(runs, format, options),
    out,
  );
}

export function runText(run: Run): string {
  const points = pointsOf(run);
  const conditions = unique(
    run.series.flatMap((series) => {
      const roundTrip =
        series.facts?.roundTripMs !== undefined &&
        (series.latencyMs > 0 || series.target !== 'postgres') &&
        `round trip ${formatMs(series.facts.roundTripMs)}`;
      const parts = [durabilityText(series), roundTrip].filter(Boolean).join(', ');
      return parts ? `${[targetName(series.target), series.variant].filter(Boolean).join(' ')}: ${parts}` : [];
    }),
  );
  const isOwnSql = run.plan.workloads.some((workload) => typeof workload !== 'string');
  return blocksText([
    heading(1, `${run.name} (run ${run.id})`),
    paragraph(
      `${[describeMachine(run.machine), ...databaseVersionsOf(run).map((fact) => fact.join(' '))].join('; ')}.`,
    ),
    ...[statusText(run) ?? [], answerOf(run), run.notices, run.notes || []].flat().map(paragraph),
    ...(points.length > 0
      ? [
          table(
            pointsTable(
              pointColumns(run, points).filter(({ essential }) => essential),
              points,
            ),
          ),
          paragraph([`Latency is ${latencyKind(run)}`, ...conditions].join('. ') + '.'),
        ]
      : []),
    ...(isOwnSql ? breakdownBlocks(run, 3) : []),
    ...section(2, 'Findings', list(findingLines(run))),
    ...section(2, 'Published elsewhere, on other hardware', list(run.plan.published ?? [])),
  ]);
}

export function comparisonText(comparison: Comparison): string {
  const differences = differencesTable(comparison);
  return blocksText([
    ...[...summaryOf(comparison), ...cautionsOf(comparison)].map(paragraph),
    ...section(2, 'What differs', differences.rows.length > 0 ? [table(differences)] : []),
    ...METRICS.map((metric) => table(changesTable(comparison, metric))),
  ]);
}

import { extname } from 'node:path';
import { InputError, oneOf } from '../core/base/errors.ts';
import { printable } from '../core/base/text.ts';
import { type Block } from '../core/export/blocks.ts';
import { EXPORT_FORMATS, exportText, type ExportFormat, type ExportOptions } from '../core/export/index.ts';
import type { Run } from '../core/run/run.ts';
import { checkDestination, exportContents, writeAtomically, type Shared } from '../engine/index.ts';
import { blocksText } from './layout.ts';
import { say } from './terminal.ts';
import type { Plan } from '../core/plan/plan.ts';
import { planFileText } from '../core/plan/text.ts';
import { withheldIn } from '../core/sharing/withheld.ts';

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
  // A file too, which may be /dev/tty, or be printed later.
  const safe = typeof contents === 'string' ? printable(contents) : contents;
  if (out === undefined) return void process.stdout.write(safe);
  // Again, since a command may have read more files since it first asked.
  checkDestination(out);
  writeAtomically(out, safe);
  say(`Wrote ${out}`);
}

export function deliverPlan(plan: Shared<Plan>, out: string | undefined): void {
  deliver(planFileText(plan), out);
  if (withheldIn(plan).length > 0)
    say('The plan names its data by file, size and hash. --with-data puts the data in it.');
}

export async function deliverExport(
  runs: readonly Shared<Run>[],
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

/** For a command whose result is a table for people, or JSON for programs. */
export function deliverListing(flags: { format?: unknown }, value: unknown, blocks: Block[]): void {
  deliver(
    destinationOf(flags, ['table', 'json'], 'table').format === 'json'
      ? `${JSON.stringify(value)}\n`
      : blocksText(blocks),
    undefined,
  );
}

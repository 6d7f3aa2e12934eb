import type { Command } from 'commander';
import { InputError } from '../../core/base/errors.ts';
import { queryBlocks } from '../../core/queries/detail.ts';
import { pointsForQueries, sideBySide } from '../../core/queries/queries.ts';
import { pointsOf } from '../../core/run/points.ts';
import type { Run } from '../../core/run/run.ts';
import { blocksText } from '../layout.ts';
import { addFormatFlags, exportOptionsOf } from '../export-flags.ts';
import { addCommand, RUN_HELP } from '../help.ts';
import { deliver, deliverExport, destinationOf, FILE_FORMATS } from '../output.ts';
import type { Flags } from '../plan-flags.ts';
import { runsToExport, runsToShow } from '../stored.ts';
import { FULL_FLAG, runText } from '../report-text.ts';

function queryText(run: Run, rank: string): string {
  const rows = sideBySide(run, pointsForQueries(pointsOf(run)));
  const row = rows[Number(rank) - 1];
  if (!row)
    throw new InputError(`This run has ${rows.length} queries. Give --query a rank from its report, such as 1.`);
  return blocksText(queryBlocks(row));
}

export function addShowingCommands(program: Command): void {
  addFormatFlags(
    addCommand(program, 'show', 'print a saved run', 'show last', 'show server.json --format csv').argument(
      '<run>',
      RUN_HELP,
    ),
    ['table', ...FILE_FORMATS],
  )
    .option(...FULL_FLAG)
    .option('--query <rank>', 'print the query of this rank, with its whole SQL and its plans')
    .action(async (name: string, flags: Flags) => {
      const { format, out } = destinationOf(flags, ['table', ...FILE_FORMATS], 'table');
      if (flags.query)
        deliver(
          runsToShow(name, flags)
            .map((run) => queryText(run, flags.query as string))
            .join('\n'),
          out,
        );
      else if (format === 'table')
        deliver(
          runsToShow(name, flags)
            .map((run) => runText(run, flags.full === true, name))
            .join('\n'),
          out,
        );
      else await deliverExport(runsToExport(name, flags), { format, out }, exportOptionsOf(flags));
    });

  const exportExamples = [
    'export last --out report.html',
    'export last --chart latency --theme dark --out p99.png',
    'export r1a2b3 r4c5d6 --chart ratio --out ratio.svg',
  ];
  addFormatFlags(
    addCommand(program, 'export', 'write a run, or a comparison of several, as a file', ...exportExamples).argument(
      '<runs...>',
      RUN_HELP,
    ),
    FILE_FORMATS,
  ).action((names: string[], flags: Flags) =>
    deliverExport(
      names.flatMap((name) => runsToExport(name, flags)),
      destinationOf(flags, FILE_FORMATS, undefined),
      exportOptionsOf(flags),
    ),
  );
}

import type { Command } from 'commander';
import { addFormatFlags, exportOptionsOf } from '../export-flags.ts';
import { addCommand, RUN_HELP } from '../help.ts';
import { deliver, deliverExport, destinationOf, FILE_FORMATS } from '../output.ts';
import type { Flags } from '../plan-flags.ts';
import { runsToExport, runsToShow } from '../stored.ts';
import { FULL_FLAG, runText } from '../report-text.ts';

export function addShowingCommands(program: Command): void {
  addFormatFlags(
    addCommand(program, 'show', 'print a saved run', 'show last', 'show server.json --format csv').argument(
      '<run>',
      RUN_HELP,
    ),
    ['table', ...FILE_FORMATS],
  )
    .option(...FULL_FLAG)
    .action(async (name: string, flags: Flags) => {
      const { format, out } = destinationOf(flags, ['table', ...FILE_FORMATS], 'table');
      if (format === 'table')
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

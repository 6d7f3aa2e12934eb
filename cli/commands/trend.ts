import type { Command } from 'commander';
import { unique } from '../../core/base/collections.ts';
import { InputError, suggest } from '../../core/base/errors.ts';
import { chartSvg } from '../../core/chart/svg.ts';
import { THEMES } from '../../core/chart/theme.ts';
import { table } from '../../core/export/blocks.ts';
import { csv } from '../../core/export/csv.ts';
import { trendChart, trendOf, trendRows, trendTable } from '../../core/run/trend.ts';
import { Library, svgToPng } from '../../engine/index.ts';
import { addCommand } from '../help.ts';
import { blocksText } from '../layout.ts';
import { deliver, destinationOf } from '../output.ts';
import { history, idsNamed } from '../stored.ts';

const FORMATS = ['table', 'csv', 'svg', 'png'] as const;

export function addTrendCommand(program: Command): void {
  addCommand(
    program,
    'trend',
    "show an application's runs over time",
    'trend shop',
    'trend shop --pin last --out trend.png',
  )
    .argument('<application>', 'the name of your workload')
    .option('--pin <run>', 'make this run the baseline from now on')
    .option('--format <format>', FORMATS.join(', '))
    .option('--out <file>', 'write it here, not to standard output')
    .action(async (application: string, flags: { pin?: string; format?: string; out?: string }) => {
      const { format, out } = destinationOf(flags, FORMATS, 'table');
      const [list, library] = [history.listDigested(), new Library(history.database)];
      const pinned = flags.pin === undefined ? library.baselines()[application] : idsNamed(flags.pin)[0];
      const points = trendOf(list, application, pinned);
      if (points.length === 0) {
        const known = unique(list.flatMap(({ digest }) => (digest?.peaks.length ? (digest.application ?? []) : [])));
        throw new InputError(
          `No finished run has measured how much "${application}" can do. ${suggest(application, known)}`,
        );
      }
      if (flags.pin !== undefined && !points.some(({ run }) => run.id === pinned))
        throw new InputError(`Run ${pinned} is not in the trend of ${application}. Pin one that is.`);
      if (pinned && flags.pin !== undefined) library.pinBaseline(application, pinned);
      if (format === 'table') return deliver(blocksText([table(trendTable(points))]), out);
      if (format === 'csv') return deliver(csv(trendRows(points)), out);
      const svg = chartSvg(trendChart(application, points), THEMES.light);
      deliver(format === 'png' ? await svgToPng(svg) : svg, out);
    });
}

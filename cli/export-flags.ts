import type { Command } from 'commander';
import { CHART_KINDS, CHART_STATISTICS } from '../core/chart/spec.ts';
import { oneOf } from '../core/base/errors.ts';
import type { ExportOptions } from '../core/export/index.ts';
import { parseNumber } from '../core/base/typed-values.ts';
import type { Flags } from './plan-flags.ts';
import { WITH_DATA_FLAG } from './stored.ts';

export function addFormatFlags(command: Command, formats: readonly string[]): Command {
  return command
    .option('--format <format>', formats.join(', '))
    .option('--out <file>', 'write here, not to standard output')
    .option(...WITH_DATA_FLAG)
    .option('--chart <kind>', CHART_KINDS.join(', '))
    .option('--statistic <name>', `the latency to chart: ${CHART_STATISTICS.join(', ')}; or khz, in a comparison`)
    .option('--at <clients>', 'the client count, for a chart of one')
    .option('--bars', 'draw bars, not lines')
    .option('--scale <scale>', 'linear or log')
    .option('--theme <theme>', 'light or dark');
}

export function exportOptionsOf(flags: Flags): ExportOptions {
  const chosen = <T extends string>(flag: string, choices: readonly T[]): T | undefined =>
    flags[flag] === undefined ? undefined : oneOf(flag, flags[flag] as string, choices);
  const scale = chosen('scale', ['linear', 'log']);
  const statistic = chosen('statistic', [...CHART_STATISTICS, 'khz']);
  const clients = flags.at === undefined ? undefined : parseNumber(flags.at as string);
  return {
    theme: chosen('theme', ['light', 'dark']),
    chart: {
      kind: chosen('chart', CHART_KINDS),
      ...(statistic === 'khz' ? { throughput: true } : { statistic }),
      clients,
      bars: flags.bars as boolean | undefined,
      log: scale && scale === 'log',
    },
  };
}

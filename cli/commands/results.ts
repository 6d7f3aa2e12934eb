import type { Command } from 'commander';
import { CHART_KINDS, CHART_STATISTICS } from '../../core/chart/spec.ts';
import { regressionGate } from '../../core/compare.ts';
import { cautionsOf, differencesOf, interleavedPlan } from '../../core/differences.ts';
import { InputError, oneOf } from '../../core/errors.ts';
import { comparisonRecords } from '../../core/export/csv.ts';
import { comparisonOf, type ExportOptions } from '../../core/export/index.ts';
import { plainTable } from '../../core/export/tables.ts';
import { formatDate, plural } from '../../core/format.ts';
import { planFileText } from '../../core/plan-text.ts';
import { oneLine } from '../../core/text.ts';
import { parseNumber } from '../../core/typed-values.ts';
import { readRunFile } from '../../engine/export.ts';
import { EXIT } from '../exit.ts';
import { comparisonText, deliver, deliverExport, destinationOf, FILE_FORMATS, runText } from '../output.ts';
import type { Flags } from '../plan-flags.ts';
import { history, runsNamed } from '../stored.ts';
import { say, tableText } from '../terminal.ts';

const RUN_HELP = 'an id or its beginning, "last", or an exported .json';

function addFormatFlags(command: Command, formats: readonly string[]): Command {
  return command
    .option('--format <format>', formats.join(', '))
    .option('--out <file>', 'write here, not to standard output')
    .option('--chart <kind>', CHART_KINDS.join(', '))
    .option('--statistic <name>', `the latency to chart: ${CHART_STATISTICS.join(', ')}`)
    .option('--at <clients>', 'the client count, for a chart of one')
    .option('--bars', 'draw bars, not lines')
    .option('--scale <scale>', 'linear or log')
    .option('--theme <theme>', 'light or dark');
}

function exportOptionsOf(flags: Flags): ExportOptions {
  const chosen = <T extends string>(flag: string, choices: readonly T[]): T | undefined =>
    flags[flag] === undefined ? undefined : oneOf(flag, flags[flag] as string, choices);
  const scale = chosen('scale', ['linear', 'log']);
  const clients = flags.at === undefined ? undefined : parseNumber(flags.at as string);
  return {
    theme: chosen('theme', ['light', 'dark']),
    chart: {
      kind: chosen('chart', CHART_KINDS),
      statistic: chosen('statistic', CHART_STATISTICS),
      clients,
      bars: flags.bars as boolean | undefined,
      log: scale && scale === 'log',
    },
  };
}

async function compareRuns(names: string[], flags: Flags): Promise<void> {
  const { format, out } = destinationOf(
    flags,
    ['table', 'csv', 'json', 'ndjson', 'markdown', 'html', 'svg', 'png', 'plan'],
    'table',
  );
  const allowedPercent =
    flags.failOnRegression === undefined
      ? undefined
      : parseNumber((flags.failOnRegression as string).replace(/\s*%$/, ''));
  if (allowedPercent !== undefined && allowedPercent < 0)
    throw new InputError('--fail-on-regression takes a percentage from 0 up, such as 5.');
  const runs = names.flatMap(runsNamed);
  const comparison = comparisonOf(runs);
  const changes = comparisonRecords(comparison);
  if (format === 'table') deliver(comparisonText(comparison), out);
  else if (format === 'plan') deliver(planFileText(interleavedPlan(comparison)), out);
  else if (format === 'json')
    deliver(
      `${JSON.stringify({ cautions: cautionsOf(comparison), differences: differencesOf(comparison.sides), changes })}\n`,
      out,
    );
  else if (format === 'ndjson') deliver(changes.map((change) => `${JSON.stringify(change)}\n`).join(''), out);
  else
    await deliverExport(
      runs,
      { format: format === 'csv' ? 'changes' : format, out },
      { ...exportOptionsOf(flags), comparing: { baseline: 0, pairings: {} } },
    );

  const gate = allowedPercent === undefined ? undefined : regressionGate(comparison, allowedPercent);
  if (gate?.outcome === 'regressed') {
    say(
      `Clearly slower by more than ${allowedPercent} %: ${gate.rows.map(({ pair, clients }) => `${oneLine(pair.series.label)} at ${plural(clients, 'client')}`).join('; ')}.`,
    );
    process.exitCode = EXIT.failed;
  } else if (gate?.outcome === 'undecided') {
    const hasPairs = comparison.rows.some(({ changes: each }) => each.khz);
    say(
      hasPairs
        ? `Too few repeats to tell. Run both with --repeats ${comparison.repeatsNeeded}.`
        : 'These runs have no point in common, so there is nothing to judge.',
    );
    process.exitCode = EXIT.badInput;
  }
}

function listRuns(search: string | undefined, flags: Flags): void {
  const words = (search ?? '').toLowerCase();
  const runs = history.list().filter((run) => Object.values(run).join(' ').toLowerCase().includes(words));
  if (destinationOf(flags, ['table', 'json'], 'table').format === 'json')
    return deliver(`${JSON.stringify(runs)}\n`, undefined);
  if (runs.length === 0) return say(search ? 'No run matches.' : 'No runs yet. Start with "kilohertz run tour".');
  const rows = runs.map(({ id, startedAt, status, name, subject }) => [
    id,
    formatDate(startedAt),
    status,
    name,
    subject,
  ]);
  deliver(`${tableText(plainTable(['Run', 'Started', 'Status', 'Name', 'Measured'], rows))}\n`, undefined);
}

export function addResultCommands(program: Command): void {
  const command = (name: string, description: string, ...examples: string[]): Command =>
    program
      .command(name)
      .description(description)
      .addHelpText('after', `\nExamples:\n${examples.map((example) => `  kilohertz ${example}`).join('\n')}`);

  command('list', 'list saved runs, newest first', 'list', 'list write-post --format json')
    .argument('[search]')
    .option('--format <format>', 'table or json')
    .action(listRuns);

  addFormatFlags(
    command('show', 'print a saved run', 'show last', 'show server.json --format csv').argument('<run>', RUN_HELP),
    ['table', ...FILE_FORMATS],
  ).action(async (name: string, flags: Flags) => {
    const { format, out } = destinationOf(flags, ['table', ...FILE_FORMATS], 'table');
    if (format === 'table') deliver(runsNamed(name).map(runText).join('\n'), out);
    else await deliverExport(runsNamed(name), { format, out }, exportOptionsOf(flags));
  });

  const compareExamples = [
    'compare r1a2b3 last',
    'compare main.json branch.json --fail-on-regression 5',
    'compare r1a2b3 r4c5d6 --format plan | kilohertz run -    # both again, interleaved',
  ];
  addFormatFlags(
    command('compare', 'compare runs with the first, or the series of one run', ...compareExamples).argument(
      '<runs...>',
      RUN_HELP,
    ),
    ['table, csv, json, ndjson, markdown, html, svg, png, plan'],
  )
    .option(
      '--fail-on-regression <percent>',
      'exit 1 on a clear slowdown of more than this, and 2 when the repeats are too few to tell',
    )
    .action(compareRuns);

  const exportExamples = [
    'export last --out report.html',
    'export last --chart latency --theme dark --out p99.png',
    'export r1a2b3 r4c5d6 --chart ratio --out ratio.svg',
  ];
  addFormatFlags(
    command('export', 'write a run, or a comparison of several, as a file', ...exportExamples).argument(
      '<runs...>',
      RUN_HELP,
    ),
    FILE_FORMATS,
  ).action((names: string[], flags: Flags) =>
    deliverExport(names.flatMap(runsNamed), destinationOf(flags, FILE_FORMATS, undefined), exportOptionsOf(flags)),
  );

  command('import', 'add exported runs to the history, and print their ids', 'import server.json')
    .argument('<files...>')
    .action((files: string[]) => {
      for (const run of files.flatMap(readRunFile)) {
        say(`${history.import(run) ? 'Imported' : 'Already in the history:'} ${oneLine(run.name)}`);
        deliver(`${run.id}\n`, undefined);
      }
    });

  command('annotate', "change a run's name or notes", 'annotate last --name "After the index" --notes "Same laptop"')
    .argument('<run>')
    .option('--name <text>')
    .option('--notes <text>')
    .action((name: string, flags: { name?: string; notes?: string }) =>
      history.annotate(runsNamed(name)[0]!.id, flags),
    );

  command('delete', 'remove runs from the history', 'delete r1a2b3')
    .argument('<runs...>', RUN_HELP)
    .action((names: string[]) => {
      for (const { id } of names.flatMap(runsNamed)) {
        history.delete(id);
        say(`Deleted. Undo within 30 days with "kilohertz restore ${id}".`);
      }
    });

  command('restore', 'undo a delete', 'restore r1a2b3')
    .argument('<run>')
    .action((id: string) => history.restore(id));
}

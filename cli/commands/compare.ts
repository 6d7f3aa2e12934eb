import type { Command } from 'commander';
import { differencesOf } from '../../core/conclusions/differences.ts';
import { InputError } from '../../core/base/errors.ts';
import { comparisonRecords } from '../../core/export/csv.ts';
import { comparisonOf } from '../../core/export/index.ts';
import { regressionGate } from '../../core/conclusions/gate.ts';
import { interleavedPlan } from '../../core/plan/interleave.ts';
import { parseNumber } from '../../core/base/typed-values.ts';
import { comparisonNotes } from '../../core/conclusions/verdicts.ts';
import { gateText } from '../../core/conclusions/comparison-text.ts';
import { EXIT } from '../exit.ts';
import { addFormatFlags, exportOptionsOf } from '../export-flags.ts';
import { addCommand, RUN_HELP } from '../help.ts';
import { deliver, deliverExport, deliverPlan, destinationOf } from '../output.ts';
import type { Flags } from '../plan-flags.ts';
import { runsToExport, sharingOf } from '../stored.ts';
import { comparisonText, FULL_FLAG } from '../report-text.ts';
import { say } from '../terminal.ts';
import { sqlChangesOf } from '../../core/conclusions/sql-changes.ts';
import { comparisonAnswer } from '../../core/conclusions/index.ts';
import { answerRecord } from '../../core/conclusions/statement.ts';

async function compareRuns(names: string[], flags: Flags): Promise<void> {
  const { format, out } = destinationOf(
    flags,
    ['table', 'csv', 'queries', 'json', 'ndjson', 'markdown', 'html', 'svg', 'png', 'plan'],
    'table',
  );
  const allowedPercent =
    flags.failOnRegression === undefined
      ? undefined
      : parseNumber((flags.failOnRegression as string).replace(/\s*%$/, ''));
  if (allowedPercent !== undefined && allowedPercent < 0)
    throw new InputError('--fail-on-regression takes a percentage from 0 up, such as 5.');
  const runs = names.flatMap((name) => runsToExport(name, flags));
  const comparison = comparisonOf(runs);
  const changes = comparisonRecords(comparison);
  if (format === 'table') deliver(comparisonText(comparison, flags.full === true, names), out);
  else if (format === 'plan') deliverPlan(sharingOf(flags).plan(interleavedPlan(comparison)), out);
  else if (format === 'json') {
    const sql = sqlChangesOf(comparison);
    const whole = {
      cautions: comparisonNotes(comparison).map(({ text }) => text),
      differences: differencesOf(comparison.sides),
      ...(sql.length > 0 && { sql }),
      changes,
      answer: answerRecord(comparisonAnswer(comparison)),
    };
    deliver(`${JSON.stringify(whole)}\n`, out);
  } else if (format === 'ndjson') deliver(changes.map((change) => `${JSON.stringify(change)}\n`).join(''), out);
  else
    await deliverExport(
      runs,
      { format: format === 'csv' ? 'changes' : format, out },
      { ...exportOptionsOf(flags), comparing: { baseline: 0, pairings: {} } },
    );

  const gate = allowedPercent === undefined ? undefined : regressionGate(comparison, allowedPercent);
  // A damaged run has failed the command already, and here 1 would say that it regressed.
  if (gate && process.exitCode) process.exitCode = EXIT.badInput;
  if (!gate || gate.outcome === 'passed') return;
  say(gateText(gate, comparison));
  process.exitCode = gate.outcome === 'regressed' ? EXIT.failed : EXIT.badInput;
}

export function addCompareCommand(program: Command): void {
  const compareExamples = [
    'compare r1a2b3 last',
    'compare main.json branch.json --fail-on-regression 5',
    'compare r1a2b3 r4c5d6 --format plan | kilohertz run -    # both again, interleaved',
  ];
  addFormatFlags(
    addCommand(
      program,
      'compare',
      'compare runs with the first, or the series of one run',
      ...compareExamples,
    ).argument('<runs...>', RUN_HELP),
    ['table, csv, queries, json, ndjson, markdown, html, svg, png, plan'],
  )
    .option(...FULL_FLAG)
    .option(
      '--fail-on-regression <percent>',
      'exit 1 on a clear slowdown of more than this or clearly more failures, and 2 when these runs cannot tell',
    )
    .action(compareRuns);
}

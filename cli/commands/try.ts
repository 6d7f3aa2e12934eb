import type { Command } from 'commander';
import { heading, list, paragraph, table, type Block } from '../../core/export/blocks.ts';
import { differenceBlocks, verdictOn } from '../../core/export/difference.ts';
import { plainTable } from '../../core/export/tables.ts';
import { formatMs, plural } from '../../core/base/format.ts';
import type { Trial, TriedStatement } from '../../core/run/trial.ts';
import { EXIT } from '../exit.ts';
import { interruptibly } from '../interruption.ts';
import { deliverListing } from '../output.ts';
import { addPlanFlags, type Flags } from '../plan-flags.ts';
import { planFrom } from '../plan-from-flags.ts';
import { allPresets, postgresBinOf } from '../stored.ts';
import { say } from '../terminal.ts';
import { engine, userOf } from '../user.ts';

function trialBlocks(database: string, tried: TriedStatement): Block[] {
  const outcome = tried.error ? `Failed: ${tried.error}` : `${plural(tried.rowCount, 'row')} in ${formatMs(tried.ms)}`;
  const parameters = tried.parameters.map(([name, value]) => `:${name} = ${value}`);
  const sent = tried.pastedText ? [`Sent as: ${tried.pastedText}`] : [];
  const unshown = tried.rowCount - tried.rows.length;
  return [
    heading(2, `${database}, ${tried.script} line ${tried.line}: ${tried.text}`),
    ...list([...parameters, ...sent, outcome, ...tried.plan.map((line) => `Plan: ${line}`), ...tried.hints]),
    ...(tried.rows.length > 0 ? [table(plainTable(tried.columns, tried.rows))] : []),
    ...(tried.rows.length > 0 && unshown > 0 ? [paragraph(`And ${plural(unshown, 'more row')}.`)] : []),
  ];
}

function verdictBlocks(trials: readonly Trial[]): Block[] {
  const verdict = verdictOn(trials);
  if (!verdict) return [];
  return [
    ...verdict.differences.flatMap((each) => [heading(2, `${each.script} differs`), ...differenceBlocks(each)]),
    paragraph(verdict.text),
  ];
}

export function addTryCommand(program: Command): void {
  addPlanFlags(
    program
      .command('try')
      .description("run one operation, and show each statement's values, rows, time and plan")
      .argument('[plan]'),
  )
    .option('--format <format>', 'table or json')
    .addHelpText('after', '\nExamples:\n  kilohertz try --setup schema.sql --script read.sql --db sqlite --db postgres')
    .action((source: string | undefined, flags: Flags) =>
      interruptibly(async (signal) => {
        const { plan, isForeign } = planFrom(source, flags, allPresets());
        const trials = await engine.perform(
          'tryOnce',
          { plan, postgresBin: postgresBinOf(flags) },
          userOf(flags, signal, isForeign),
        );
        say('');
        trials[0]!.notices?.forEach(say);
        deliverListing(flags, trials, [
          ...trials.flatMap(({ database, statements }) => statements.flatMap((tried) => trialBlocks(database, tried))),
          ...verdictBlocks(trials),
        ]);
        if (trials.some(({ statements }) => statements.some(({ error }) => error))) process.exitCode = EXIT.failed;
      }),
    );
}

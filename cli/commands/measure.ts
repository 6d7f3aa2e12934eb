import type { Command } from 'commander';
import { InputError } from '../../core/base/errors.ts';
import { expandPlan } from '../../core/plan/series.ts';
import { builtInWorkloads, HOST } from '../../engine/index.ts';
import { deliver, deliverPlan, destinationOf } from '../output.ts';
import { addPlanFlags, gather, TRUST_FLAG, type Flags } from '../plan-flags.ts';
import { leadWith } from '../help.ts';
import { planFrom } from '../plan-from-flags.ts';
import { allPresets, runToRepeat, sharingOf } from '../stored.ts';
import { isAdaptive } from '../../core/plan/load.ts';
import { parsePlan } from '../../core/plan/plan.ts';
import { manifestsText } from '../../core/plan/job-manifest.ts';
import { addOutputFlags, measure } from '../measuring.ts';

const SAVE_TUNED_FLAG = ['--save-tuned <file>', 'also write a plan with the changes made'] as const;

/** What each command adds to its plan. */
const MEANINGS = { run: {}, capacity: { capacity: true }, tune: { tune: {} }, rehearse: { rehearsal: {} } };

const USUAL_FLAGS = ['--workload', '--db', '--script', '--setup', '--durability', '--clients', '--format', '--out'];
const OWN_USUAL_FLAGS = {
  run: ['--vary', '--effort', '--duration', '--rate'],
  capacity: ['--vary', '--effort', '--p99', '--target-rate'],
  tune: ['--variant', '--budget', '--rate'],
  rehearse: ['--traffic', '--rate'],
};

function addPlanCommand(program: Command, name: keyof typeof MEANINGS, description: string, examples: string): Command {
  const command = addOutputFlags(
    addPlanFlags(
      program
        .command(name)
        .description(description)
        .argument('[plan]', 'a preset, a plan file, or - for standard input'),
    ),
  );
  return leadWith(command, [...USUAL_FLAGS, ...OWN_USUAL_FLAGS[name]])
    .option('--save-plan <file>', 'write the plan as a file, and run nothing')
    .option('--print-manifests', 'print the Kubernetes Job of --load-from, and run nothing')
    .addHelpText('after', examples)
    .action(async (source: string | undefined, flags: Flags) => {
      const { plan, isForeign } = planFrom(source, flags, allPresets(), MEANINGS[name]);
      if (!flags.savePlan && !flags.printManifests) return measure({ plan }, flags, isForeign);
      const { series } = expandPlan(plan, builtInWorkloads(), HOST);
      if (flags.printManifests) return deliver(manifestsText(plan, series), undefined);
      deliverPlan(sharingOf(flags).plan(plan), destinationOf({ out: flags.savePlan }, ['json'], 'json').out);
    });
}

export function addMeasuringCommands(program: Command): void {
  addPlanCommand(
    program,
    'run',
    'run a preset, a plan file, or what the flags describe',
    `
Examples:
  kilohertz run tour
  kilohertz run --workload write-post --db sqlite --db postgres --durability full --clients 1..64
  kilohertz run --workload tpcb-like --db postgres --clients 8 --sustain 10m
  kilohertz run --workload insert-user --vary synchronous=OFF,NORMAL,FULL --format csv
  kilohertz run --setup schema.sql --script read.sql@9 --script write.sql --db sqlite --db postgres`,
  );
  addPlanCommand(
    program,
    'capacity',
    'find the highest rate that keeps p99 within a goal',
    `
Examples:
  kilohertz capacity --workload record-usage --db sqlite --db postgres --clients 8 --p99 20ms
  kilohertz capacity plan.json --p99 5ms --target-rate 2000 --price 40`,
  );
  addPlanCommand(
    program,
    'tune',
    'find the settings and indexes that help, and prove that they do',
    `
It tunes one database at the last of the client counts, for the rate, or with --rate for p99.
--vary and --variant add candidates of your own.

Examples:
  kilohertz tune --setup schema.sql --script read.sql@9 --script write.sql --clients 8 --budget 3m
  kilohertz tune app/plan.json --db postgres --rate 500 --skip shared_buffers --save-tuned tuned.json`,
  )
    .optionsGroup('Tuning:')
    .option('--skip <candidate>', 'never try this setting, kind or candidate (repeatable)', gather)
    .option('--pin <candidate>', 'keep this one, whatever the search says (repeatable)', gather)
    .option(...SAVE_TUNED_FLAG);
  addPlanCommand(
    program,
    'rehearse',
    'make a change under traffic, on a scratch database, and see what it stalls',
    `
Traffic runs at --traffic or --rate, or else at the log's rate, or at a fifth of what the database carries.
--duration is the time measured before the change and after it, and --budget the most that the change may take.

Examples:
  kilohertz rehearse migration
  kilohertz rehearse shop/plan.json --db postgres --migration 0042_index.sql --fail-on-stall 500ms
  kilohertz rehearse shop/plan.json --db postgres --command 'DATABASE_URL=$KILOHERTZ_DB python manage.py migrate'`,
  )
    .optionsGroup('The change:')
    .option('--migration <file>', 'SQL, run as psql or sqlite3 would run it')
    .option('--command <text>', 'a program that makes the change, and names $KILOHERTZ_DB or $DATABASE_URL')
    .option('--behind <duration>', 'start it behind a transaction that stays open this long')
    .option('--safer', 'also rehearse a safer way, where one is known')
    .option('--fail-on-stall <duration>', 'exit with 1 if an operation waits longer or fails, or the change does');
  addOutputFlags(
    program
      .command('resume')
      .description('carry on with a run that did not finish, or measure more of one at auto effort')
      .argument('<run>')
      .option('--in-place', 'agree again, if the run was in place')
      .option('--budget <duration>', 'at auto effort, the most time to measure for now (as much again)')
      .option(...SAVE_TUNED_FLAG)
      .option(...TRUST_FLAG),
  )
    .option('--postgres-bin <folder>', "where PostgreSQL's programs are")
    .addHelpText(
      'after',
      '\nExamples:\n  kilohertz resume last\n  kilohertz resume last --budget 2m\n  PGPASSWORD=… kilohertz resume r1a2b3c4d5',
    )
    .action((name: string, flags: Flags) => {
      const run = runToRepeat(name);
      if (flags.budget && !isAdaptive(run.plan))
        throw new InputError(`--budget is for a run at auto effort, and run ${run.id} was not one. Leave it out.`);
      if (flags.saveTuned && !run.plan.tune)
        throw new InputError(`--save-tuned is for a tuning, and run ${run.id} was not one. Leave it out.`);
      const plan = flags.budget ? parsePlan({ ...run.plan, budgetMs: flags.budget }) : run.plan;
      return measure({ plan, stored: run }, flags);
    });
}

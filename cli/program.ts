import { Command, CommanderError } from 'commander';
import { InputError, messageOf } from '../core/base/errors.ts';
import { VERSION } from '../engine/index.ts';
import { addCompareCommand } from './commands/compare.ts';
import { addDeriveCommand } from './commands/derive.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addHistoryCommands } from './commands/history.ts';
import { addMeasuringCommands } from './commands/measure.ts';
import { addPgbenchCommand } from './commands/pgbench.ts';
import { addPresetsCommand } from './commands/presets.ts';
import { addRecordCommand } from './commands/record.ts';
import { addSeedsCommand } from './commands/seeds.ts';
import { addServeCommand } from './commands/serve.ts';
import { addShowingCommands } from './commands/show.ts';
import { addTrendCommand } from './commands/trend.ts';
import { addTryCommand } from './commands/try.ts';
import { EXIT } from './exit.ts';
import { openApp, whyNoWindow } from './open-app.ts';
import { history } from './stored.ts';
import { say } from './terminal.ts';
import { addWhyCommand } from './commands/why.ts';
import { addWorkloadsCommand } from './commands/workloads.ts';

const HELP = `
With no command, the app opens.

Examples:
  kilohertz run tour
  kilohertz run --workload write-post --access direct,rwlock --clients 1..256
  kilohertz export last --out report.html

Exit codes: 0 done, 1 failed or regressed, 2 bad input, 130 interrupted.
KILOHERTZ_HOME moves the history.`;

async function dispatch(words: string[]): Promise<void> {
  const program = new Command('kilohertz')
    .description('Benchmark SQLite and PostgreSQL as parallelism grows.')
    .version(VERSION)
    .exitOverride()
    .configureOutput({ outputError: (text) => say(text.trimEnd()) })
    .addHelpText('after', HELP);
  addMeasuringCommands(program);
  addShowingCommands(program);
  addWhyCommand(program);
  addCompareCommand(program);
  addTrendCommand(program);
  addHistoryCommands(program);
  addPresetsCommand(program);
  addWorkloadsCommand(program);
  addRecordCommand(program);
  addDeriveCommand(program);
  addTryCommand(program);
  addServeCommand(program);
  addPgbenchCommand(program);
  addDoctorCommand(program);
  addSeedsCommand(program);

  if (words.length > 0) return void (await program.parseAsync(words, { from: 'user' }));
  const obstacle = whyNoWindow();
  if (!obstacle) return void (process.exitCode = await openApp(say));
  say(`${obstacle}, so the window cannot open. Running the tour here instead; "kilohertz --help" shows the rest.`);
  await program.parseAsync(['run', 'tour'], { from: 'user' });
}

/** Runs what the process's arguments ask for, and sets its exit code. */
export async function runCommand(): Promise<void> {
  try {
    await dispatch(process.argv.slice(2));
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.badInput;
    else {
      say(`error: ${messageOf(error)}`);
      process.exitCode = error instanceof InputError ? EXIT.badInput : EXIT.failed;
    }
  }
  history.close();
}

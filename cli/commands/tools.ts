import type { Command } from 'commander';
import { InputError } from '../../core/errors.ts';
import { heading, list, paragraph, table, type Block } from '../../core/export/report.ts';
import { plainTable } from '../../core/export/tables.ts';
import { formatKhz, formatMs, formatShort, plural } from '../../core/format.ts';
import { median } from '../../core/statistics.ts';
import type { TriedStatement } from '../../core/trial.ts';
import { parseClients } from '../../core/typed-values.ts';
import { builtInWorkloads } from '../../engine/catalog.ts';
import { diagnose } from '../../engine/doctor.ts';
import { tryOnceSafely } from '../../engine/isolated.ts';
import { checkAgainstPgbench, USER_CHECK } from '../../engine/pgbench.ts';
import { ANOTHER_RUN, takeRunLock } from '../../engine/run-lock.ts';
import { servePlan } from '../../engine/serve.ts';
import { EXIT } from '../exit.ts';
import { deliver, destinationOf } from '../output.ts';
import { addPlanFlags, planFrom, type Flags } from '../plan-flags.ts';
import { allPresets, history, postgresBinOf, runsNamed } from '../stored.ts';
import { blocksText, interruption, say, showProgress } from '../terminal.ts';

const DEFAULT_HANDLERS = '64';

function print(flags: Flags, value: unknown, blocks: Block[]): void {
  deliver(
    destinationOf(flags, ['table', 'json'], 'table').format === 'json'
      ? `${JSON.stringify(value)}\n`
      : blocksText(blocks),
    undefined,
  );
}

/** Runs `action`, and turns whatever it throws after Ctrl-C into the exit code for that. */
async function interruptibly(action: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const signal = interruption();
  try {
    await action(signal);
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  if (signal.aborted) process.exitCode = EXIT.interrupted;
}

function trialBlocks(database: string, tried: TriedStatement): Block[] {
  const outcome = tried.error ? `Failed: ${tried.error}` : `${plural(tried.rowCount, 'row')} in ${formatMs(tried.ms)}`;
  const parameters = tried.parameters.map(([name, value]) => `:${name} = ${value}`);
  return [
    heading(2, `${database}, ${tried.script} line ${tried.line}: ${tried.text}`),
    ...list([...parameters, outcome, ...tried.plan.map((line) => `Plan: ${line}`), ...tried.hints]),
  ];
}

export function addToolCommands(program: Command): void {
  program
    .command('presets')
    .description('list the presets and the built-in workloads')
    .option('--format <format>', 'table or json')
    .addHelpText('after', '\nExamples:\n  kilohertz presets\n  kilohertz run lock --effort quick')
    .action((flags: Flags) => {
      const presets = allPresets();
      const workloads = Object.values(builtInWorkloads()).map(({ name, description, variables }) => [
        name,
        Object.keys(variables).join(', '),
        description,
      ]);
      print(flags, presets, [
        table(
          plainTable(
            ['Preset', 'Question'],
            presets.map(({ id, plan }) => [id, plan.name]),
          ),
        ),
        table(plainTable(['Workload', 'Variables', 'One operation'], workloads)),
      ]);
    });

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
        const request = { plan: planFrom(source, flags, allPresets()), postgresBin: postgresBinOf(flags) };
        const trials = await tryOnceSafely(request, signal, (event) =>
          event.type === 'progress' ? showProgress(event) : undefined,
        );
        say('');
        print(
          flags,
          trials,
          trials.flatMap(({ database, statements }) => statements.flatMap((tried) => trialBlocks(database, tried))),
        );
        if (trials.some(({ statements }) => statements.some(({ error }) => error))) process.exitCode = EXIT.failed;
      }),
    );

  addPlanFlags(
    program
      .command('serve')
      .description('run the HTTP server alone, to load it from another machine')
      .argument('[plan]'),
  )
    .optionsGroup('Server:')
    .option('--port <n>', 'the port, or 0 for any free one', '8080')
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .addHelpText(
      'after',
      '\n--clients is how many requests are handled at once (64).\n\nExamples:\n  kilohertz serve --workload get-thing --db postgres --access pool:4 --host 0.0.0.0\n  kilohertz run --workload get-thing --http http://server:8080 --clients 100    # elsewhere',
    )
    .action((source: string | undefined, flags: Flags) =>
      interruptibly((signal) => {
        const port = /^\d{1,5}$/.test(flags.port as string) ? Number(flags.port) : Infinity;
        if (port > 65535) throw new InputError(`${flags.port as string} is not a port. Give a number from 0 to 65535.`);
        const defaults = (source ?? flags.script) ? {} : { workload: ['get-thing'] };
        const plan = planFrom(source, { clients: DEFAULT_HANDLERS, ...defaults, ...flags }, allPresets());
        const onListening = (url: string, routes: string[]): void => {
          say(`Listening on ${url} for ${routes.join(', ')}. Ctrl-C stops it.`);
          deliver(`${url}\n`, undefined);
        };
        history.close();
        return servePlan(
          { plan, postgresBin: postgresBinOf(flags) },
          {
            address: flags.host as string,
            port,
            report: (activity) => showProgress({ activity, share: 0 }),
            onListening,
          },
          signal,
        );
      }),
    );

  program
    .command('pgbench')
    .description("check a run's PostgreSQL series against pgbench")
    .argument('<run>')
    .option('--clients <n>', 'the point to check (the first)')
    .option('--postgres-bin <folder>', "where PostgreSQL's programs are")
    .addHelpText('after', '\nExamples:\n  kilohertz pgbench last --clients 8')
    .action((name: string, flags: Flags) =>
      interruptibly(async (signal) => {
        const run = runsNamed(name)[0]!;
        const [clients] = parseClients((flags.clients as string | undefined) ?? run.plan.clients);
        const all = run.series.filter(({ database }) => database === 'postgres');
        if (all.length === 0)
          throw new InputError('That run has no PostgreSQL series, and pgbench measures nothing else.');
        const lock = await takeRunLock(signal, () => say(`${ANOTHER_RUN} Waiting for it to finish.`));
        for (const series of all) {
          const check = await checkAgainstPgbench(
            { run, series, clients: clients!, ...USER_CHECK, postgresBin: postgresBinOf(flags) },
            signal,
          );
          const [ours, theirs] = [median(check.kilohertzKhz), median(check.pgbenchKhz)];
          deliver(
            blocksText([
              paragraph(
                `${series.label}, ${plural(clients!, 'client')}: Kilohertz ${formatKhz(ours)}, pgbench ${formatKhz(theirs)}, ratio ${formatShort(ours / theirs)}.`,
              ),
            ]),
            undefined,
          );
        }
        lock.release();
      }),
    );

  program
    .command('doctor')
    .description('describe this machine, and what it means for results')
    .option('--dir <folder>', 'the folder whose disk to test')
    .option('--postgres-bin <folder>', "where PostgreSQL's programs are")
    .option('--format <format>', 'table or json')
    .addHelpText('after', '\nExamples:\n  kilohertz doctor\n  kilohertz doctor --dir /srv/data')
    .action(async (flags: Flags) => {
      const diagnoses = await diagnose(flags.dir as string | undefined, postgresBinOf(flags));
      print(
        flags,
        diagnoses,
        list(diagnoses.map(({ name, value, meaning, ok }) => `${ok ? '' : '(!) '}${name}: ${value}. ${meaning}`)),
      );
    });
}

import type { Command } from 'commander';
import { InputError } from '../../core/base/errors.ts';
import { paragraph } from '../../core/export/blocks.ts';
import { formatKhz, formatShort, plural } from '../../core/base/format.ts';
import { median } from '../../core/base/statistics.ts';
import { parseClients } from '../../core/base/typed-values.ts';
import { parsePlan } from '../../core/plan/plan.ts';
import { interruptibly } from '../interruption.ts';
import { blocksText } from '../layout.ts';
import { deliver } from '../output.ts';
import { TRUST_FLAG, type Flags } from '../plan-flags.ts';
import { postgresBinOf, runToRepeat } from '../stored.ts';
import { say } from '../terminal.ts';
import { engine, userOf } from '../user.ts';

export function addPgbenchCommand(program: Command): void {
  program
    .command('pgbench')
    .description("check a run's PostgreSQL series against pgbench")
    .argument('<run>')
    .option('--clients <n>', 'the point to check (the first)')
    .option('--repeats <n>', 'how many times each is run, for 2 s (3)')
    .option('--postgres-bin <folder>', "where PostgreSQL's programs are")
    .option(...TRUST_FLAG)
    .addHelpText('after', '\nExamples:\n  kilohertz pgbench last --clients 8')
    .action((name: string, flags: Flags) =>
      interruptibly(async (signal) => {
        const run = runToRepeat(name);
        const [clients] = parseClients((flags.clients as string | undefined) ?? run.plan.clients);
        const rounds = flags.repeats === undefined ? undefined : parsePlan({ repeats: flags.repeats }).repeats;
        const all = run.series.filter(({ database }) => database === 'postgres');
        if (all.length === 0)
          throw new InputError('That run has no PostgreSQL series, and pgbench measures nothing else.');
        for (const series of all) {
          const request = {
            plan: run.plan,
            stored: run,
            series: series.id,
            clients: clients!,
            rounds,
            postgresBin: postgresBinOf(flags),
          };
          const check = await engine.perform('checkPgbench', request, userOf(flags, signal));
          say('');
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
      }),
    );
}

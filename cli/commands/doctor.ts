import type { Command } from 'commander';
import { validate } from '../../core/base/validate.ts';
import { ENGINE_REQUESTS } from '../../core/contracts/engine.ts';
import { list } from '../../core/export/blocks.ts';
import { interruptibly } from '../interruption.ts';
import { deliverListing } from '../output.ts';
import { SSH_CONFIG_FLAG, type Flags } from '../plan-flags.ts';
import { postgresBinOf } from '../stored.ts';
import { engine, userOf } from '../user.ts';

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('describe this machine, and what it means for results')
    .option('--dir <folder>', 'the folder whose disk to test')
    .option('--postgres-bin <folder>', "where PostgreSQL's programs are")
    .option('--on <ssh://host>', 'describe that machine instead')
    .option(...SSH_CONFIG_FLAG)
    .option('--format <format>', 'table or json')
    .addHelpText(
      'after',
      '\nExamples:\n  kilohertz doctor\n  kilohertz doctor --dir /srv/data\n  kilohertz doctor --on ssh://db1',
    )
    .action((flags: Flags) =>
      interruptibly(async (signal) => {
        const { dir, on, sshConfig } = flags;
        const request = validate(ENGINE_REQUESTS.doctor, { dir, on, sshConfig, postgresBin: postgresBinOf(flags) });
        const diagnoses = await engine.perform('doctor', request, userOf(flags, signal));
        deliverListing(
          flags,
          diagnoses,
          list(diagnoses.map(({ name, value, meaning, ok }) => `${ok ? '' : '(!) '}${name}: ${value}. ${meaning}`)),
        );
      }),
    );
}

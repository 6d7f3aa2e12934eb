import type { Command } from 'commander';
import { formatBytes } from '../../core/base/format.ts';
import { table } from '../../core/export/blocks.ts';
import { plainTable } from '../../core/export/tables.ts';
import { listKeptSeeds } from '../../engine/index.ts';
import { deliverListing } from '../output.ts';
import type { Flags } from '../plan-flags.ts';
import { say } from '../terminal.ts';
import { engine } from '../user.ts';

export function addSeedsCommand(program: Command): void {
  const seeds = program
    .command('seeds')
    .description('list and clear the seeded databases that are kept between runs')
    .addHelpText(
      'after',
      '\nKILOHERTZ_KEEP_GB limits the disk that they take, and 0 keeps none.\n\nExamples:\n  kilohertz seeds\n  kilohertz seeds clear',
    );
  seeds
    .command('list', { isDefault: true })
    .description('list them, the latest first')
    .option('--format <format>', 'table or json')
    .action((flags: Flags) => {
      const kept = listKeptSeeds();
      const rows = kept.map((each) => [
        each.workloads.join(', '),
        each.database,
        formatBytes(each.bytes),
        each.usedAt.slice(0, 10),
      ]);
      deliverListing(flags, kept, [table(plainTable(['Workload', 'Database', 'Size', 'Last used'], rows))]);
    });
  seeds
    .command('clear')
    .description('remove them all')
    .action(async () => {
      await engine.clearSeeds();
      say('Cleared. The next run loads its data again.');
    });
}

import type { Command } from 'commander';
import { table } from '../../core/export/blocks.ts';
import { plainTable } from '../../core/export/tables.ts';
import { builtInWorkloads } from '../../engine/index.ts';
import { deliverListing } from '../output.ts';
import type { Flags } from '../plan-flags.ts';
import { allPresets, sharingOf, WITH_DATA_FLAG } from '../stored.ts';

export function addPresetsCommand(program: Command): void {
  program
    .command('presets')
    .description('list the presets and the built-in workloads')
    .option('--format <format>', 'table or json')
    .option(...WITH_DATA_FLAG)
    .addHelpText('after', '\nExamples:\n  kilohertz presets\n  kilohertz run lock --effort quick')
    .action((flags: Flags) => {
      const presets = allPresets().map(({ id, plan }) => ({ id, plan: sharingOf(flags).plan(plan) }));
      const workloads = Object.values(builtInWorkloads()).map(({ name, description, variables }) => [
        name,
        Object.keys(variables).join(', '),
        description,
      ]);
      deliverListing(flags, presets, [
        table(
          plainTable(
            ['Preset', 'Question'],
            presets.map(({ id, plan }) => [id, plan.name]),
          ),
        ),
        table(plainTable(['Workload', 'Variables', 'One operation'], workloads)),
      ]);
    });
}

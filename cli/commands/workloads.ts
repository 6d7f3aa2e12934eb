import type { Command } from 'commander';
import { InputError, suggest } from '../../core/base/errors.ts';
import { table } from '../../core/export/blocks.ts';
import { plainTable } from '../../core/export/tables.ts';
import { findWorkload } from '../../core/plan/series.ts';
import { builtInWorkloads, Library } from '../../engine/index.ts';
import { deliverListing } from '../output.ts';
import { addPlanFlags, type Flags } from '../plan-flags.ts';
import { planFrom } from '../plan-from-flags.ts';
import { allPresets, history, keptWorkloads, sharingOf, WITH_DATA_FLAG } from '../stored.ts';
import { say } from '../terminal.ts';

const EXAMPLES = `
Examples:
  kilohertz workloads save shop --setup dump.sql.gz --script read.sql@9 --script write.sql
  kilohertz workloads save shop shop/plan.json
  kilohertz run durability --workload shop`;

function save(name: string, source: string | undefined, flags: Flags): void {
  const { plan, isForeign } = planFrom(source, flags, allPresets());
  if (isForeign && !flags.trust)
    throw new InputError(`${source} is a run that names a server or files of its own. Read it, then add --trust.`);
  const isChosen = source !== undefined || flags.workload || typeof plan.workloads[0] !== 'string';
  if (!isChosen || plan.workloads.length > 1)
    throw new InputError('Give one workload to save: a plan that has one, or --setup and --script.');
  const workload = findWorkload(plan.workloads[0]!, builtInWorkloads());
  const replaces = keptWorkloads().some((each) => each.name === name);
  new Library(history.database).saveWorkload({ ...workload, name });
  say(`${replaces ? 'Replaced' : 'Saved'} the workload "${name}". Use it with --workload.`);
}

function remove(name: string): void {
  const names = keptWorkloads().map((each) => each.name);
  if (!names.includes(name)) throw new InputError(`No workload is saved as "${name}". ${suggest(name, names)}`.trim());
  new Library(history.database).deleteWorkload(name);
  say(`Deleted the workload "${name}". Runs and plans keep their own copies.`);
}

export function addWorkloadsCommand(program: Command): void {
  const workloads = program
    .command('workloads')
    .description('list, save and delete your own workloads')
    .addHelpText('after', EXAMPLES);
  workloads
    .command('list', { isDefault: true })
    .description('list them')
    .option('--format <format>', 'table or json')
    .option(...WITH_DATA_FLAG)
    .action((flags: Flags) => {
      const kept = keptWorkloads().map((workload) => sharingOf(flags).workload(workload));
      const rows = kept.map(({ name, scripts }) => [name, scripts.map((script) => script.name).join(', ')]);
      deliverListing(flags, kept, [table(plainTable(['Workload', 'Scripts'], rows))]);
    });
  addPlanFlags(
    workloads
      .command('save')
      .description("keep a plan's workload, or what the flags describe")
      .arguments('<name> [plan]'),
  ).action(save);
  workloads.command('delete').description('forget one').argument('<name>').action(remove);
}

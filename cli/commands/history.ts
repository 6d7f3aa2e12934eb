import type { Command } from 'commander';
import { plainTable } from '../../core/export/tables.ts';
import { formatDate } from '../../core/base/format.ts';
import { oneLine } from '../../core/base/text.ts';
import { readRunFile, withDataRestored } from '../../engine/index.ts';
import { addCommand, RUN_HELP } from '../help.ts';
import { tableText } from '../layout.ts';
import { deliver, destinationOf } from '../output.ts';
import type { Flags } from '../plan-flags.ts';
import { history, idsNamed } from '../stored.ts';
import { say } from '../terminal.ts';
import { missingDataText } from '../../core/sharing/withheld.ts';

function listRuns(search: string | undefined, flags: Flags): void {
  const words = (search ?? '').toLowerCase();
  const runs = history.list().filter((run) => Object.values(run).join(' ').toLowerCase().includes(words));
  if (destinationOf(flags, ['table', 'json'], 'table').format === 'json')
    return deliver(`${JSON.stringify(runs)}\n`, undefined);
  if (runs.length === 0) return say(search ? 'No run matches.' : 'No runs yet. Start with "kilohertz run tour".');
  const rows = runs.map(({ id, startedAt, status, name, subject }) => [
    id,
    formatDate(startedAt),
    status,
    name,
    subject,
  ]);
  deliver(`${tableText(plainTable(['Run', 'Started', 'Status', 'Name', 'Measured'], rows))}\n`, undefined);
}

export function addHistoryCommands(program: Command): void {
  addCommand(program, 'list', 'list saved runs, newest first', 'list', 'list write-post --format json')
    .argument('[search]')
    .option('--format <format>', 'table or json')
    .action(listRuns);

  addCommand(program, 'import', 'add exported runs to the history, and print their ids', 'import server.json')
    .argument('<files...>')
    .action((files: string[]) => {
      const read = files.flatMap((file) => readRunFile(file).map((run) => withDataRestored(run, history, file)));
      for (const run of read) {
        const { id, isNew } = history.import(run);
        say(`${isNew ? 'Imported' : 'Already in the history:'} ${oneLine(run.name)}`);
        if (id !== run.id) say(`It has an id of its own, because run ${run.id} here holds other samples.`);
        const missing = missingDataText(run.plan);
        if (missing) say(`It can be read and compared, but not run. ${missing}`);
        deliver(`${id}\n`, undefined);
      }
    });

  addCommand(
    program,
    'annotate',
    "change a run's name or notes",
    'annotate last --name "After the index" --notes "Same laptop"',
  )
    .argument('<run>')
    .option('--name <text>')
    .option('--notes <text>')
    .action((name: string, flags: { name?: string; notes?: string }) => history.annotate(idsNamed(name)[0]!, flags));

  addCommand(program, 'delete', 'remove runs from the history', 'delete r1a2b3')
    .argument('<runs...>', RUN_HELP)
    .action((names: string[]) => {
      for (const id of names.flatMap(idsNamed)) {
        history.delete(id);
        say(`Deleted. Undo within 30 days with "kilohertz restore ${id}".`);
      }
    });

  addCommand(program, 'restore', 'undo a delete', 'restore r1a2b3')
    .argument('<run>')
    .action((id: string) => history.restore(id));
}

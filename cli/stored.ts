import { existsSync } from 'node:fs';
import { InputError } from '../core/base/errors.ts';
import type { Preset } from '../core/contracts/ipc.ts';
import type { Run } from '../core/run/run.ts';
import { builtInPresets, History, homePath, Library, readRunFile } from '../engine/index.ts';
import { EXIT } from './exit.ts';
import { say } from './terminal.ts';
import type { Workload } from '../core/plan/workload.ts';

export const history = new History(say);

/** Without creating a history just to find it empty. */
function fromLibrary<T>(read: (library: Library) => T): T | undefined {
  return existsSync(homePath('history.db')) ? read(new Library(history.database)) : undefined;
}

export const allPresets = (): Preset[] => [...builtInPresets(), ...(fromLibrary((library) => library.presets()) ?? [])];

export const keptWorkloads = (): Workload[] => fromLibrary((library) => library.workloads()) ?? [];

/** The flag, or else the folder chosen in the app. */
export const postgresBinOf = (flags: { postgresBin?: unknown }): string | undefined =>
  (flags.postgresBin ?? fromLibrary((library) => library.preference('postgresBin'))) as string | undefined;

const isFile = (name: string): boolean => /[./\\]/.test(name) || name === '-';

function savedId(name: string): string {
  if (name !== 'last') return history.resolve(name);
  const [latest] = history.list();
  if (!latest) throw new InputError('The history is empty. Start with "kilohertz run tour".');
  return latest.id;
}

/** RUN is an id, `last`, or the path of an exported file, which may hold several. */
export const runsNamed = (name: string): Run[] => (isFile(name) ? readRunFile(name) : [history.load(savedId(name))]);

/** Whether the run came from a file, now or when it was imported. */
export const isForeign = (name: string): boolean => isFile(name) || history.wasImported(savedId(name));

/** Without reading the runs, which may be damaged. */
export const idsNamed = (name: string): string[] =>
  isFile(name) ? readRunFile(name).map(({ id }) => id) : [savedId(name)];

/** For output that a program may take for whole. What is left of a damaged run is given, and the command fails. */
export function runsToExport(name: string): Run[] {
  if (isFile(name)) return readRunFile(name);
  const { run, loss } = history.inspect(savedId(name));
  if (loss) {
    say(`error: ${loss} Only the rest are used. Import an export of it, or resume it.`);
    process.exitCode = EXIT.failed;
  }
  return [run];
}

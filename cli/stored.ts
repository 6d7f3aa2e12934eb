import { InputError } from '../core/base/errors.ts';
import type { Preset } from '../core/contracts/ipc.ts';
import type { Run } from '../core/run/run.ts';
import {
  builtInPresets,
  History,
  Library,
  readRunFile,
  Sharing,
  withDataRestored,
  type Shared,
} from '../engine/index.ts';
import { EXIT } from './exit.ts';
import { say } from './terminal.ts';
import type { Workload } from '../core/plan/workload.ts';

export const history = new History(say);

/** Without creating a history just to find it empty. */
function fromLibrary<T>(read: (library: Library) => T): T | undefined {
  return history.database.exists ? read(new Library(history.database)) : undefined;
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

/** To measure with: it has the data that its export left out, where that can be found. */
export const runToRepeat = (name: string): Run =>
  withDataRestored(runsNamed(name)[0]!, history, isFile(name) ? name : undefined);

export const WITH_DATA_FLAG = [
  '--with-data',
  'include your rows and their values, which are otherwise left out',
] as const;

export const sharingOf = (flags: { withData?: unknown }): Sharing => new Sharing(history, flags.withData === true);

export function runsToShow(name: string, flags: { withData?: unknown }): Shared<Run>[] {
  return runsNamed(name).map((run) => sharingOf(flags).run(run));
}

/** Whether the run came from a file, now or when it was imported. */
export const isForeign = (name: string): boolean => isFile(name) || history.wasImported(savedId(name));

/** Without reading the runs, which may be damaged. */
export const idsNamed = (name: string): string[] =>
  isFile(name) ? readRunFile(name).map(({ id }) => id) : [savedId(name)];

/** For output that a program may take for whole. What is left of a damaged run is given, and the command fails. */
export function runsToExport(name: string, flags: { withData?: unknown }): Shared<Run>[] {
  if (isFile(name)) return runsToShow(name, flags);
  const { run, loss } = history.inspect(savedId(name));
  if (loss) {
    say(`error: ${loss} Only the rest are used. Import an export of it, or resume it.`);
    process.exitCode = EXIT.failed;
  }
  return [sharingOf(flags).run(run)];
}

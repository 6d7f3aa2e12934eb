import { basename, dirname, join } from 'node:path';
import electron, { clipboard, dialog, nativeImage, type BrowserWindow, type OpenDialogOptions } from 'electron';
import { EXPORT_FORMATS } from '../core/export/index.ts';
import { planFileText } from '../core/plan/text.ts';
import { parseRunFile } from '../core/run/file.ts';
import { MAX_SCRIPT_CHARACTERS } from '../core/script/program.ts';
import { decodeText } from '../core/base/decode.ts';
import {
  checkDestination,
  exportContents,
  noteInput,
  Sharing,
  withDataRestored,
  type History,
  type Library,
  readPlanFile,
  readRunFile,
  readSetup,
  readText,
  writeAtomically,
} from '../engine/index.ts';
import type { Handlers } from './gateway.ts';
import { commandFor } from '../core/plan/command.ts';
import { withheldIn } from '../core/sharing/withheld.ts';

type FileHandlers = Pick<
  Handlers,
  | 'importRuns'
  | 'exportRuns'
  | 'savePlanFile'
  | 'openPlanFile'
  | 'openSqlFile'
  | 'choosePath'
  | 'copyText'
  | 'copyCommand'
>;

const only = (name: string, ...extensions: string[]): OpenDialogOptions['filters'] => [
  { name, extensions },
  { name: 'All files', extensions: ['*'] },
];
const fileNameFor = (title: string): string =>
  title
    .toLowerCase()
    .replace(/[^\p{L}\d]+/gu, '-')
    .replace(/^-|-$/g, '')
    .slice(0, 60) || 'kilohertz';

/** Everything that touches the user's files. Paths come from native dialogs, never from the window. */
export function fileHandlers(window: BrowserWindow, history: History, library: Library): FileHandlers {
  // From Electron 43, a dialog that is given no folder opens in Downloads every time.
  const lastFolder = (): string | undefined => library.preference('lastFolder') as string | undefined;
  const rememberFolderOf = (path: string): void => library.setPreference('lastFolder', dirname(path));

  async function choose(options: OpenDialogOptions): Promise<string[]> {
    const { filePaths } = await dialog.showOpenDialog(window, {
      properties: ['openFile'],
      defaultPath: lastFolder(),
      ...options,
    });
    filePaths.forEach(noteInput);
    if (filePaths[0]) rememberFolderOf(filePaths[0]);
    return filePaths;
  }

  async function save(
    title: string,
    name: string,
    extension: string,
    contents: string | Buffer,
  ): Promise<string | undefined> {
    const { canceled, filePath } = await dialog.showSaveDialog(window, {
      defaultPath: join(lastFolder() ?? '', `${fileNameFor(title)}.${extension}`),
      filters: only(name, extension),
    });
    if (canceled || !filePath) return undefined;
    checkDestination(filePath);
    writeAtomically(filePath, contents);
    rememberFolderOf(filePath);
    return filePath;
  }

  return {
    async importRuns(dropped) {
      const runs = dropped
        ? parseRunFile(decodeText(dropped.bytes, dropped.name), dropped.name)
        : (
            await choose({ filters: only('Kilohertz runs', 'json'), properties: ['openFile', 'multiSelections'] })
          ).flatMap((file) => readRunFile(file).map((run) => withDataRestored(run, history, file)));
      return runs.map((run) => history.import(run));
    },

    async exportRuns({ ids, format, toClipboard, withData, ...options }) {
      const runs = ids.map((id) => new Sharing(history, withData).run(history.load(id)));
      const contents = await exportContents(runs, format, options);
      const { name, extension } = EXPORT_FORMATS[format];
      if (!toClipboard) return save(options.comparing ? 'comparison' : runs[0]!.name, name, extension, contents);
      await copy(contents);
      return 'the clipboard';
    },

    async savePlanFile({ plan, withData }) {
      const shared = new Sharing(history, withData).plan(plan);
      const path = await save(plan.name || 'plan', 'Kilohertz plan', 'json', planFileText(shared));
      return path === undefined ? undefined : { path, lacksData: withheldIn(shared).length > 0 };
    },

    async copyCommand({ plan, withData }) {
      const shared = new Sharing(history, withData).plan(plan);
      await copy(commandFor(shared));
      return { lacksData: withheldIn(shared).length > 0 };
    },

    async openPlanFile() {
      const [path] = await choose({ filters: only('Kilohertz plans', 'json', 'jsonc') });
      return path === undefined ? undefined : withDataRestored(readPlanFile(path).plan, history, path);
    },

    async openSqlFile(kind) {
      const isSetup = kind === 'setup';
      const filters = isSetup
        ? only('SQL and dumps', 'sql', 'gz', 'dump', 'backup', 'tar')
        : only('SQL', 'sql', 'pgbench');
      const [file] = await choose({ filters });
      if (file === undefined) return undefined;
      return {
        name: basename(file),
        text: isSetup ? readSetup([{ file }]) : readText(file, 2 * MAX_SCRIPT_CHARACTERS),
      };
    },

    choosePath: async (kind) =>
      (
        await choose(
          kind === 'folder'
            ? { properties: ['openDirectory', 'createDirectory'] }
            : { filters: kind === 'file' ? [] : only('SQLite databases', 'db', 'sqlite', 'sqlite3') },
        )
      )[0],
    copyText: copy,
  };
}

async function copy(contents: string | Buffer): Promise<void> {
  if (typeof contents === 'string') return clipboard.writeText(contents);
  // Electron 41 has only the older call, and current versions only the newer.
  const older = clipboard as { writeImage?(image: Electron.NativeImage): void };
  if (older.writeImage) return older.writeImage(nativeImage.createFromBuffer(contents));
  await clipboard.write([
    new electron.ClipboardItem({ 'image/png': new Blob([new Uint8Array(contents)], { type: 'image/png' }) }),
  ]);
}

import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

// Both this source file and the bundles made from it are one folder below the package's root.
export const PACKAGE_ROOT = join(import.meta.dirname, '..');

export const bundlePath = (name: string): string => join(PACKAGE_ROOT, 'dist', name);

/** Where the history lives. */
export function homePath(...parts: string[]): string {
  const { KILOHERTZ_HOME, APPDATA, XDG_DATA_HOME } = process.env;
  if (KILOHERTZ_HOME) return resolve(KILOHERTZ_HOME, ...parts);
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'Kilohertz', ...parts);
  if (process.platform === 'win32')
    return join(APPDATA || join(homedir(), 'AppData', 'Roaming'), 'Kilohertz', ...parts);
  return join(XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'kilohertz', ...parts);
}

/** A path as a user types it, where no shell has expanded `~`. */
export const userPath = (path: string): string => resolve(path.replace(/^~(?=$|[/\\])/, homedir()));

/** Makes `process.execPath` behave as Node, even when it is Electron. */
export const nodeEnvironment = (): NodeJS.ProcessEnv => ({ ...process.env, ELECTRON_RUN_AS_NODE: '1' });

// The files that this process has been given, so that no output replaces one, and an export can name where data is.
import { hash } from 'node:crypto';
import { fstatSync, realpathSync, statSync, type BigIntStats } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { parseServerUrl, targetKind } from '../../core/databases/target.ts';
import { referencedFiles } from '../../core/plan/files.ts';
import { experimentsOf, type Plan } from '../../core/plan/plan.ts';
import { partsIn, withheldIn } from '../../core/sharing/withheld.ts';
import { homePath, userPath } from '../paths.ts';

const SQLITE_SIDES = ['', '-wal', '-shm', '-journal'];
const LOGIN_FILES = ['passfile', 'sslrootcert', 'sslcert', 'sslkey', 'sslcrl'];

const inputs = new Set<string>();
/** The file that each text was read from, by its hash. */
const origins = new Map<string, string>();

/** A plan keeps its SQL with plain line ends, however the file had them. */
export const plainText = (text: string): string => text.replaceAll('\r\n', '\n');
export const hashOf = (text: string): string => hash('sha256', plainText(text));

function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** With its links followed, even if it does not exist yet. */
const realPath = (path: string): string =>
  attempt(() => realpathSync.native(path)) ??
  join(attempt(() => realpathSync.native(dirname(path))) ?? resolve(dirname(path)), basename(path));

const statsOf = (path: string): BigIntStats | undefined =>
  attempt(() => (path === '-' ? fstatSync(0, { bigint: true }) : statSync(path, { bigint: true })));

export const noteInput = (path: string): void => void inputs.add(path === '-' ? path : realPath(path));

const sidesOf = (database: string): string[] => SQLITE_SIDES.map((suffix) => realPath(database) + suffix);
export const noteDatabase = (path: string): void => sidesOf(path).forEach(noteInput);

/** What a plan names and has not read yet. */
export function notePlan(plan: Plan): void {
  for (const { file } of [...referencedFiles(plan), ...withheldIn(plan)]) noteInput(file);
  if (plan.sshConfig) noteInput(userPath(plan.sshConfig));
  for (const target of experimentsOf(plan).flatMap(({ databases }) => databases)) {
    if (targetKind(target) === 'file') noteDatabase(userPath(target));
    const parameters = targetKind(target) === 'server' ? parseServerUrl(target) : {};
    for (const name of LOGIN_FILES) if (parameters[name]) noteInput(userPath(parameters[name]));
  }
}

/** Under any name. A device, such as a terminal, may be both read and written. */
export function isInput(path: string): boolean {
  const [real, stats] = [realPath(path), statsOf(path)];
  if (stats && !stats.isFile()) return false;
  const ours = [...sidesOf(homePath('history.db')), realPath(homePath('sealed-passwords.json'))];
  return [...inputs, ...ours].some((input) => {
    const other = statsOf(input);
    return input === real || (stats && other?.ino === stats.ino && other.dev === stats.dev);
  });
}

/** `path` is the file that gives the text when it is read again. */
export function noteOrigin(text: string, path: string): void {
  if (path === '-' || !statsOf(path)?.isFile()) return;
  for (const part of partsIn(text)) origins.set(hashOf(part), resolve(path));
}

export const originOf = (sha256: string): string | undefined => origins.get(sha256);

// Reads and writes the user's files. A read is bounded, a write is atomic, and a failure names the path and the fix.
import {
  accessSync,
  closeSync,
  constants,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  readSync,
  rmdirSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { codeOf, InputError, messageOf } from '../../core/base/errors.ts';
import { formatBytes } from '../../core/base/format.ts';
import { decodeText } from '../../core/base/decode.ts';
import { recoderOf } from '../../core/script/dump-encoding.ts';
import { FORMAT_BYTES, formatOf } from '../../core/script/dump-format.ts';
import { isInput, noteInput, noteOrigin } from './inputs.ts';

const REASONS: Record<string, string> = {
  ENOENT: 'it does not exist',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EISDIR: 'it is a folder',
  ENOTDIR: 'part of that path is a file',
  EEXIST: 'a file is in the way',
  EROFS: 'the file system is read-only',
  ENOSPC: 'the disk is full',
};
const CHUNK_BYTES = 1024 * 1024;

export const reasonOf = (error: unknown): string => REASONS[codeOf(error) ?? ''] ?? messageOf(error);

export function readIfThere(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch {
    return undefined;
  }
}

/** Reads in chunks, so that the limit also holds for a pipe. `-` is standard input. */
export function readText(path: string, maxBytes: number): string {
  const name = path === '-' ? 'Standard input' : path;
  noteInput(path);
  const chunks: Buffer[] = [];
  let descriptor = 0;
  let bytes = 0;
  try {
    if (path !== '-') {
      descriptor = openSync(path, 'r');
      if (statSync(path).size > maxBytes) bytes = Infinity;
    }
    for (let length = 1; length > 0 && bytes <= maxBytes; bytes += length) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      length = readSync(descriptor, chunk);
      chunks.push(Buffer.from(chunk.subarray(0, length)));
    }
  } catch (error) {
    throw new InputError(`Cannot read ${name}: ${reasonOf(error)}. Check the path.`);
  } finally {
    if (descriptor > 0) closeSync(descriptor);
  }
  if (bytes > maxBytes) throw new InputError(`${name} is too large: the limit is ${formatBytes(maxBytes)}.`);
  const text = decodeText(recoderOf(name)(Buffer.concat(chunks)), name);
  noteOrigin(text, path);
  return text;
}

const isSpecial = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() === false;

/** The first bytes of a file, or none if it cannot be read. */
export function readStart(path: string, bytes: number): Buffer {
  const start = Buffer.alloc(bytes);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, 'r');
    return start.subarray(0, readSync(descriptor, start));
  } catch {
    return Buffer.alloc(0);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

const isOfDatabase = (path: string): boolean =>
  [path, path.replace(/-(wal|shm|journal)$/, '')].some((file) => formatOf(readStart(file, FORMAT_BYTES)) === 'sqlite');

/** A result may replace an earlier result, but never an input, a database or SQL, which a slip of the tab key could name. */
export function checkDestination(path: string): void {
  try {
    if (isInput(path)) throw new Error('that would replace a file that Kilohertz reads');
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing?.isDirectory()) throw Object.assign(new Error(), { code: 'EISDIR' });
    if (existing) accessSync(path, constants.W_OK);
    if (existing?.isFile() && (/\.sql$/i.test(path) || isOfDatabase(path)))
      throw new Error('that would replace a database or a script');
    if (!isSpecial(path)) checkWritable(dirname(path));
  } catch (error) {
    const reason = codeOf(error) === 'ENOENT' ? 'its folder does not exist or takes no files' : reasonOf(error);
    throw new InputError(`Cannot write ${path}: ${reason}. Choose another place.`);
  }
}

/** By really writing, since root passes every permission check even where nothing can be created. */
function checkWritable(folder: string): void {
  rmdirSync(mkdtempSync(join(folder, '.kilohertz-check-')));
}

/** Creates a folder and its parents. Node's own recursive mkdir never returns for some paths under /proc. */
export function makeFolder(path: string): void {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  makeFolder(dirname(path));
  try {
    mkdirSync(path);
  } catch (error) {
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw error;
  }
}

export function makeWritableFolder(path: string, field?: string): void {
  try {
    makeFolder(path);
    checkWritable(path);
  } catch (error) {
    throw new InputError(
      `Cannot write in the folder ${path}: ${codeOf(error) === 'ENOENT' ? 'it takes no files' : reasonOf(error)}. Choose another folder.`,
      field,
    );
  }
}

export function writeAtomically(path: string, contents: string | Buffer): void {
  try {
    // A device or a pipe, such as /dev/stdout, must not be replaced.
    if (isSpecial(path)) writeFileSync(path, contents);
    else writeFileAtomic.sync(path, contents);
  } catch (error) {
    throw new Error(`Cannot write ${path}: ${reasonOf(error)}. Choose another place.`, { cause: error });
  }
}

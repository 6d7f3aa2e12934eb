// Reads the files that a plan or a flag names: small ones into the plan's text, and the others only for their hashes.
import { createHash } from 'node:crypto';
import { createReadStream, existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { InputError } from '../../core/base/errors.ts';
import { referencedFiles, repointFiles } from '../../core/plan/files.ts';
import { filesIn, loadLine, partsOf, referenceIn, type FileReference } from '../../core/script/load-line.ts';
import type { Plan } from '../../core/plan/plan.ts';
import { mapSql, type Sql, type Workload } from '../../core/plan/workload.ts';
import { FORMAT_BYTES, formatOf } from '../../core/script/dump-format.ts';
import { MAX_SCRIPT_CHARACTERS, MAX_SETUP_CHARACTERS } from '../../core/script/program.ts';
import { joinSetupFiles } from '../../core/script/setup-files.ts';
import { readStart, readText, reasonOf } from './files.ts';
import { includesIn } from '../../core/script/includes.ts';
import { keptHashOf } from '../stores/kept-seeds.ts';
import { noteInput, noteOrigin } from './inputs.ts';

/** Room for the lines that join a part to the others. */
const MARKER_BYTES = 1024;
const MOST_LOGGED_BYTES = 64 * 2 ** 20;
const CHUNK_BYTES = 1024 * 1024;

const placed = (folder: string, file: string): string => resolve(folder, file.replace(/^~(?=[/\\])/, homedir()));

/** A pipe can be read only once, and only the whole text of a UTF-16 file can be decoded. */
function isStreamed(path: string, roomBytes: number): boolean {
  const stats = path === '-' ? undefined : statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return false;
  const format = formatOf(readStart(path, FORMAT_BYTES));
  if (format === 'sqlite')
    throw new InputError(`${path} is a SQLite database, not SQL. Measure a copy of it with --db ${path}.`);
  return format === 'text' ? stats.size > roomBytes : format !== 'utf-16';
}

export const isArchive = (path: string): boolean => formatOf(readStart(path, FORMAT_BYTES)) === 'archive';

/** Files and texts as one set-up, with the files that those files include. */
export function readSetup(parts: readonly (string | FileReference)[], folder = '.'): string {
  const texts: { name: string; text: string }[] = [];
  let roomBytes = MAX_SETUP_CHARACTERS;
  const add = (name: string, text: string): void => {
    texts.push({ name, text });
    roomBytes -= text.length + MARKER_BYTES;
  };
  function addFile(reference: FileReference, includers: readonly string[]): void {
    const { file } = reference;
    const name = basename(file);
    noteInput(file);
    if (reference.sha256 || isStreamed(file, roomBytes - MARKER_BYTES))
      return add(name, loadLine({ ...reference, file: resolve(file) }));
    const text = readText(file, 2 * MAX_SETUP_CHARACTERS);
    // Blank lines in place of what came before keep each line's number.
    let [start, padding] = [0, ''];
    for (const include of includesIn(text)) {
      add(name, padding + text.slice(start, include.start));
      [start, padding] = [include.end, '\n'.repeat(include.line - 1)];
      const beside = placed(dirname(file), include.file);
      const path = existsSync(beside) ? beside : placed('.', include.file);
      const refuse = (reason: string): never => {
        throw new InputError({ source: file, line: include.line, reason }, 'workloads');
      };
      if (!existsSync(path)) refuse(`there is no ${include.file} beside it, or in the current folder.`);
      if (includers.includes(path)) refuse(`${include.file} would include itself without end.`);
      if (!include.copy) addFile({ file: path }, [...includers, path]);
      else if (isStreamed(path, roomBytes))
        refuse(
          `${include.file} is compressed, or too large to copy from. Put its rows in a set-up file, between "${include.copy}" and "\\.".`,
        );
      else {
        const rows = readText(path, 2 * MAX_SETUP_CHARACTERS).replace(/(?<=[^\n])$/, '\n');
        add(`${basename(path)}, counting its COPY`, `${include.copy}\n${rows}\\.`);
      }
    }
    add(name, padding + text.slice(start));
  }
  for (const part of parts) {
    if (typeof part === 'string') add("the plan's own SQL", part);
    else {
      const [file, first] = [folder === '.' ? part.file : placed(folder, part.file), texts.length];
      addFile({ ...part, file }, []);
      for (const { text } of texts.slice(first)) noteOrigin(text, file);
    }
  }
  return joinSetupFiles(texts);
}

/** A set-up that Kilohertz has joined and saved must come back as it was, or a comparison would show it as changed. */
const isAlreadyRead = (text: string): boolean =>
  text.startsWith('-- From ') && filesIn(text).every(({ file }) => isAbsolute(file));

/** SQL that is always kept as text, with the files that it names read from `folder`. */
export const readSql = (sql: Sql, folder: string): Sql =>
  mapSql(sql, (text) =>
    partsOf(text)
      .map((part) => (typeof part === 'string' ? part : readText(placed(folder, part.file), 2 * MAX_SCRIPT_CHARACTERS)))
      .join('\n'),
  );

function readLogged(text: string, folder: string): string {
  const reference = referenceIn(text);
  if (!reference) return text;
  const file = placed(folder, reference.file);
  const values = readText(file, MOST_LOGGED_BYTES);
  noteOrigin(values, file);
  return values;
}

export function withFilesRead(workload: Workload, folder: string): Workload {
  return {
    ...workload,
    setup: mapSql(workload.setup, (text) => (isAlreadyRead(text) ? text : readSetup(partsOf(text), resolve(folder)))),
    scripts: workload.scripts.map((script) => ({
      ...script,
      sql: readSql(script.sql, folder),
      ...(script.logged && { logged: mapSql(script.logged, (text) => readLogged(text, folder)) }),
    })),
    ...(workload.check && { check: readSql(workload.check, folder) }),
  };
}

/** A file's identity and the time of its last change. */
export function stampOf(file: string): string {
  const { ino, size, ctimeMs } = statSync(file);
  return [file, ino, size, ctimeMs].join();
}

/** By stamp, so that asking again before each seeding costs nothing. */
const hashes = new Map<string, string>();

/** The reference with the size and hash of its file, which must be those that it already has. */
export async function pinFile(reference: FileReference, signal: AbortSignal): Promise<Required<FileReference>> {
  const { file } = reference;
  const another = 'run the plan anew with --setup FILE, or load the file again in the workload';
  const changed = new InputError(
    `${file} has changed since it was measured, so results would not be comparable. Put the earlier file back, or ${another}.`,
    'workloads',
  );
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new Error('it is not a regular file');
    if (reference.sha256 && stats.size !== reference.bytes) throw changed;
    const key = stampOf(file);
    const known = hashes.get(key) ?? keptHashOf(key);
    if (known) hashes.set(key, known);
    else {
      const hash = createHash('sha256');
      await pipeline(createReadStream(file, { highWaterMark: CHUNK_BYTES }), hash, { signal });
      hashes.set(key, hash.digest('hex'));
    }
    const sha256 = hashes.get(key)!;
    if (reference.sha256 && sha256 !== reference.sha256) throw changed;
    return { file, bytes: stats.size, sha256 };
  } catch (error) {
    if (error === changed || signal.aborted) throw error;
    throw new InputError(
      `Cannot read the set-up ${file}: ${reasonOf(error)}. If it has moved, put it or a link to it back there, or ${another}.`,
      'workloads',
    );
  }
}

export async function pinFiles(plan: Plan, signal: AbortSignal): Promise<Plan> {
  const pinned = new Map<string, FileReference>();
  for (const reference of referencedFiles(plan)) pinned.set(reference.file, await pinFile(reference, signal));
  return repointFiles(plan, ({ file }) => pinned.get(file)!);
}

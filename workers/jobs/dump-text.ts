import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { basename } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { text as readAll } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { decodeText } from '../../core/base/decode.ts';
import { InputError, messageOf } from '../../core/base/errors.ts';
import { recoderOf } from '../../core/script/dump-encoding.ts';
import { FORMAT_BYTES, formatOf } from '../../core/script/dump-format.ts';
import { countLines, MAX_PIECE_CHARACTERS } from '../../core/script/dump-pieces.ts';

const BLOCK_BYTES = 256 * 1024;
const LINE_FEED = Buffer.from('\n');

type Bytes = AsyncIterable<Buffer>;

/** With no database named, pg_restore connects to none, and prints the archive's SQL. */
async function* restored(archive: Bytes, pgRestore: string | undefined): Bytes {
  if (!pgRestore) throw new Error("it is an archive, and PostgreSQL's pg_restore is not installed");
  const child = spawn(pgRestore, ['--file=-'], { env: { ...process.env, LC_ALL: 'C' } });
  const ending = Promise.all([readAll(child.stderr), once(child, 'close')]);
  ending.catch(() => {});
  // If it stops reading, its own complaint says why.
  pipeline(Readable.from(archive, { objectMode: false }), child.stdin, () => {});
  try {
    yield* child.stdout;
    const [complaint] = await ending;
    const fix = /unsupported version/.test(complaint) ? '. It needs a pg_restore as new as its pg_dump' : '';
    if (child.exitCode !== 0) throw new Error(complaint.trim().split('\n')[0] + fix);
  } finally {
    child.kill();
  }
}

/** The file's SQL as bytes. `onRead` hears what share of the file has been read, and may throw to stop. */
async function* bytesOf(file: string, pgRestore: string | undefined, onRead: (share: number) => void): Bytes {
  const handle = await open(file);
  try {
    const { size } = await handle.stat();
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(FORMAT_BYTES), 0, FORMAT_BYTES, 0);
    const format = formatOf(buffer.subarray(0, bytesRead));
    const stream = handle.createReadStream({ start: 0, highWaterMark: BLOCK_BYTES, autoClose: false });
    let bytes: Bytes = stream;
    if (format === 'gzip') bytes = pipeline(stream, createGunzip({ chunkSize: BLOCK_BYTES }), () => {});
    if (format === 'archive') bytes = restored(stream, pgRestore);
    for await (const chunk of bytes) {
      onRead(stream.bytesRead / size);
      yield chunk;
    }
  } finally {
    await handle.close();
  }
}

/** A plain, compressed or archived dump as text, in blocks of whole lines. */
export async function* dumpText(
  file: string,
  pgRestore: string | undefined,
  onRead: (share: number) => void,
): AsyncGenerator<string> {
  const name = basename(file);
  const recode = recoderOf(name);
  let line = 1;
  const decode = (parts: Buffer[]): string => {
    // A byte-order mark is one only at the start of the file.
    const skipped = line === 1 ? 0 : 1;
    try {
      const text = decodeText(recode(Buffer.concat(skipped ? [LINE_FEED, ...parts] : parts)), name).slice(skipped);
      line += countLines(text);
      return text;
    } catch (error) {
      if (!(error instanceof InputError && error.mistake)) throw error;
      throw new InputError({ ...error.mistake, line: error.mistake.line + line - 1 - skipped }, 'workloads');
    }
  };
  let unended: Buffer[] = [];
  let unendedBytes = 0;
  try {
    for await (const chunk of bytesOf(file, pgRestore, onRead)) {
      const end = chunk.lastIndexOf(LINE_FEED) + 1;
      if (end > 0) {
        yield decode([...unended, chunk.subarray(0, end)]);
        [unended, unendedBytes] = [[], 0];
      }
      unended.push(chunk.subarray(end));
      unendedBytes += chunk.length - end;
      if (unendedBytes > MAX_PIECE_CHARACTERS) throw new Error(`line ${line} is over 128 MiB long`);
    }
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(
      `Cannot read ${file}: ${messageOf(error)}. Check the file, or dump it again as plain SQL.`,
      'workloads',
    );
  }
  if (unendedBytes > 0) yield decode([...unended, LINE_FEED]);
}

import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { InputError } from '../../core/base/errors.ts';
import { formatOf } from '../../core/script/dump-format.ts';
import { readStart, reasonOf } from '../../engine/documents/files.ts';
import type { Chunks } from './forms/entry.ts';

/** A file's text, unzipped. Bytes that are not text come as U+FFFD, since one session's must not cost the whole log. */
export async function* chunksOf(path: string, signal: AbortSignal, report: (bytes: number) => void): Chunks {
  const isZipped = formatOf(readStart(path, 2)) === 'gzip';
  const file = createReadStream(path, { signal });
  const bytes: Readable = isZipped ? pipeline(file, createGunzip(), () => {}) : file;
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  try {
    for await (const chunk of bytes as AsyncIterable<Buffer>) {
      report(file.bytesRead);
      decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8');
      yield decoder.decode(chunk, { stream: true });
    }
  } catch (error) {
    signal.throwIfAborted();
    throw new InputError(
      `Cannot read ${path}: ${reasonOf(error)}. Check the path, and that the file is whole.`,
      'logs',
    );
  }
}

// A sample changes little of a large database. Writing back only that is quicker than a new copy, and spares the disk.
import { chownSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { open, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { FilePart } from '../../workers/messages.ts';
import { HOST } from '../os/machine.ts';
import { takeThreads } from '../sampling/threads.ts';

/** What a thread compares before it asks for more, and so before it hears of Stop. */
const PART_BYTES = 2 ** 24;
const MOST_THREADS = 8;
const FLUSHES_AT_ONCE = 8;

type Pair = Pick<FilePart, 'original' | 'copy'>;

/** First makes sure that the copy exists, with the original's owner and no more than its length. */
function partsOf({ original, copy }: Pair): FilePart[] {
  writeFileSync(copy, '', { flag: 'a', mode: 0o600 });
  const [{ size, uid, gid }, had] = [statSync(original), statSync(copy)];
  // Under root, the server has an account of its own.
  if (had.uid !== uid && process.getuid?.() === 0) chownSync(copy, uid, gid);
  if (had.size > size) truncateSync(copy, size);
  return Array.from({ length: Math.ceil(size / PART_BYTES) }, (_, at) => ({
    original,
    copy,
    startByte: at * PART_BYTES,
    endByte: Math.min(size, (at + 1) * PART_BYTES),
  }));
}

/** Makes each copy the same as its original, and flushes it. Returns the bytes that it wrote. */
export async function restoreFiles(pairs: readonly Pair[], signal: AbortSignal): Promise<number> {
  const parts = pairs.flatMap(partsOf).values();
  let writtenBytes = 0;
  const outcomes = await Promise.allSettled(
    takeThreads(Math.min(MOST_THREADS, HOST.cores)).map(async (thread) => {
      for (const part of parts) {
        signal.throwIfAborted();
        const bytes = await thread.call('restorePart', part);
        writtenBytes += bytes;
      }
    }),
  );
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  const unflushed = pairs.values();
  const flushSome = async (): Promise<void> => {
    for (const { copy } of unflushed) {
      await using handle = await open(copy, 'r+');
      await handle.sync();
    }
  };
  await Promise.all(Array.from({ length: FLUSHES_AT_ONCE }, flushSome));
  return writtenBytes;
}

/** For folders that hold only files. */
export async function restoreFolder(original: string, copy: string, signal: AbortSignal): Promise<void> {
  const names = new Set(await readdir(original));
  for (const name of await readdir(copy)) if (!names.has(name)) await rm(join(copy, name));
  await restoreFiles(
    [...names].map((name) => ({ original: join(original, name), copy: join(copy, name) })),
    signal,
  );
}

// A sample changes little of a large database. Writing back only that is quicker than a new copy, and spares the disk.
import { constants, fstatSync, readSync, writeSync } from 'node:fs';
import { open, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';

/** Small, and read on this thread, so that both are still in the core's cache when they are compared. */
const CHUNK_BYTES = 2 ** 17;
const BLOCK_BYTES = 4096;
const BYTES_BETWEEN_TURNS = 2 ** 22;
const FILES_AT_ONCE = 8;

const [wantedChunk, foundChunk] = [Buffer.allocUnsafe(CHUNK_BYTES), Buffer.allocUnsafe(CHUNK_BYTES)];

const readAt = (descriptor: number, into: Buffer, position: number): Buffer =>
  into.subarray(0, readSync(descriptor, into, 0, into.length, position));

/** The stretches of `wanted` that `found` does not have, in whole blocks. */
function* differences(wanted: Buffer, found: Buffer): Generator<[start: number, end: number]> {
  const differsAt = (at: number): boolean => {
    const end = Math.min(wanted.length, at + BLOCK_BYTES);
    return end > found.length || wanted.compare(found, at, end, at, end) !== 0;
  };
  for (let start = 0; start < wanted.length; start += BLOCK_BYTES) {
    let end = start;
    while (end < wanted.length && differsAt(end)) end = Math.min(wanted.length, end + BLOCK_BYTES);
    if (end > start) yield [start, end];
    start = end;
  }
}

/** Makes `copy` the same as `original`, and flushes it. Returns the bytes that it wrote. */
export async function restoreFile(original: string, copy: string, signal: AbortSignal): Promise<number> {
  await using from = await open(original, 'r');
  await using to = await open(copy, constants.O_RDWR | constants.O_CREAT, 0o600);
  const [{ size, uid, gid }, had] = [fstatSync(from.fd), fstatSync(to.fd)];
  // Under root, the server has an account of its own.
  if (had.uid !== uid && process.getuid?.() === 0) await to.chown(uid, gid);
  let writtenBytes = 0;
  for (let position = 0; position < size;) {
    const [wanted, found] = [readAt(from.fd, wantedChunk, position), readAt(to.fd, foundChunk, position)];
    if (wanted.length === 0) throw new Error(`${original} shrank while it was being copied.`);
    for (const [start, end] of wanted.equals(found) ? [] : differences(wanted, found)) {
      for (let at = start; at < end;) at += writeSync(to.fd, wanted, at, end - at, position + at);
      writtenBytes += end - start;
    }
    position += wanted.length;
    if (position % BYTES_BETWEEN_TURNS === 0) await nextTurn(undefined, { signal });
  }
  if (had.size > size) await to.truncate(size);
  await to.sync();
  return writtenBytes;
}

/** For folders that hold only files. */
export async function restoreFolder(original: string, copy: string, signal: AbortSignal): Promise<void> {
  const names = new Set(await readdir(original));
  for (const name of await readdir(copy)) if (!names.has(name)) await rm(join(copy, name));
  const left = names.values();
  const restoreSome = async (): Promise<void> => {
    for (const name of left) await restoreFile(join(original, name), join(copy, name), signal);
  };
  await Promise.all(Array.from({ length: FILES_AT_ONCE }, restoreSome));
}

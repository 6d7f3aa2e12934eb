import { closeSync, openSync, readSync, writeSync } from 'node:fs';
import type { FilePart } from '../messages.ts';

/** Small, so that both are still in the core's cache when they are compared. */
const CHUNK_BYTES = 2 ** 17;
const BLOCK_BYTES = 4096;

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

/** Writes what differs from the original into a stretch of its copy. Returns the bytes that it wrote. */
export function restorePart({ original, copy, startByte, endByte }: FilePart): number {
  using opened = new DisposableStack();
  const [from, to] = [opened.adopt(openSync(original, 'r'), closeSync), opened.adopt(openSync(copy, 'r+'), closeSync)];
  let writtenBytes = 0;
  for (let position = startByte; position < endByte;) {
    const [wanted, found] = [readAt(from, wantedChunk, position), readAt(to, foundChunk, position)];
    if (wanted.length === 0) throw new Error(`${original} shrank while it was being copied.`);
    for (const [start, end] of wanted.equals(found) ? [] : differences(wanted, found)) {
      for (let at = start; at < end;) at += writeSync(to, wanted, at, end - at, position + at);
      writtenBytes += end - start;
    }
    position += wanted.length;
  }
  return writtenBytes;
}

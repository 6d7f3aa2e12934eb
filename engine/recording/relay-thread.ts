// The proxy's side of its relay thread, which passes plain connections on while this thread decodes.
import { once } from 'node:events';
import { closeSync, writeSync } from 'node:fs';
import type { Socket } from 'node:net';
import { Worker } from 'node:worker_threads';
import { clockMs } from '../../core/base/clock.ts';
import { PASSAGE, type FromRelay, type ToRelay } from '../../core/contracts/relay.ts';
import { bundlePath } from '../paths.ts';
import { nowMs } from './format.ts';

/** A client and its server. */
export interface Pair {
  sockets: [Socket, Socket];
  /** Told of what each has sent. The bytes are only lent. */
  readers: [Reader, Reader];
}

export type Reader = (bytes: Buffer, atMs: number) => void;

type Handled = Socket & {
  _handle: { fd: number; reading: boolean; readStop(): void };
  _readableState: { ended: boolean };
};

const ONE = new BigUint64Array([1n]);
/** Node would close one whose end it has seen, and the descriptor's number could then be anything's. */
const isIdleAndPlain = (socket: Socket): boolean =>
  !('encrypted' in socket) &&
  socket.readyState === 'open' &&
  socket.writableLength === 0 &&
  !(socket as Handled)._readableState.ended;

export class RelayThread {
  private readonly worker: Worker;
  private readonly wakeDescriptor: number;
  private readonly exited: Promise<void>;
  private readonly pairs = new Map<number, Pair>();
  private readonly clockOffsetMs = nowMs() - clockMs();
  private links = 0;
  private isOpen = true;

  /** Undefined where there are only Node's streams. `fail` is told why the recording cannot go on. */
  static async start(fail: (reason: string) => void): Promise<RelayThread | undefined> {
    if (process.platform !== 'linux') return undefined;
    const unreadBytes = new Int32Array(new SharedArrayBuffer(4));
    const worker = new Worker(bundlePath('relay.js'), { workerData: unreadBytes, trackUnmanagedFds: false });
    const [{ wakeDescriptor }] = (await once(worker, 'message')) as [{ wakeDescriptor?: number }];
    return wakeDescriptor === undefined ? undefined : new RelayThread(worker, wakeDescriptor, unreadBytes, fail);
  }

  private constructor(worker: Worker, wakeDescriptor: number, unreadBytes: Int32Array, fail: (reason: string) => void) {
    this.worker = worker;
    this.wakeDescriptor = wakeDescriptor;
    worker.on('error', ({ message }: Error) => fail(`its relay failed, and connections were lost (${message})`));
    worker.on('message', (message: FromRelay) => {
      if (message === 'overrun') fail('it came too fast');
      else if ('passages' in message) {
        const { buffer, byteLength } = message.passages;
        this.read(Buffer.from(buffer));
        // Only after a turn of the event loop, or a stream of batches would keep the file from being written.
        setImmediate(() => (Atomics.sub(unreadBytes, 0, byteLength), Atomics.notify(unreadBytes, 0)));
      }
    });
    this.exited = new Promise<void>((resolve) =>
      worker.on('exit', () => {
        this.isOpen = false;
        for (const link of this.pairs.keys()) this.end(link);
        closeSync(wakeDescriptor);
        resolve();
      }),
    );
  }

  /** Returns false for a pair that must be left to Node. Its sockets must not be destroyed until `close` is done. */
  take(pair: Pair): boolean {
    const { sockets, readers } = pair;
    if (!this.isOpen || !sockets.every(isIdleAndPlain)) return false;
    const handOver = (side: 0 | 1): { descriptor: number; unsent: Uint8Array } => {
      const socket = sockets[side] as Handled;
      const unsent = (socket.read() as Buffer | null) ?? Buffer.alloc(0);
      // Pausing a socket stops only its events, and Node would go on reading. While it thinks so, it won't start again.
      socket._handle.readStop();
      socket._handle.reading = true;
      if (unsent.length > 0) readers[side](unsent, nowMs());
      return { descriptor: socket._handle.fd, unsent: new Uint8Array(unsent) };
    };
    const [client, server] = [handOver(0), handOver(1)];
    const link = this.links++;
    this.pairs.set(link, pair);
    this.tell({ link, descriptors: [client.descriptor, server.descriptor], unsent: [client.unsent, server.unsent] });
    return true;
  }

  stopCopying(): void {
    this.tell('stop-copying');
  }

  /** Ends its connections, once all that it has passed on has been read. */
  close(): Promise<void> {
    this.tell('end');
    this.isOpen = false;
    return this.exited;
  }

  private tell(message: ToRelay): void {
    if (!this.isOpen) return;
    this.worker.postMessage(message);
    writeSync(this.wakeDescriptor, ONE);
  }

  private read(passages: Buffer): void {
    for (let at = 0; at < passages.length;) {
      const side = passages.readInt32LE(at + PASSAGE.side);
      const length = passages.readInt32LE(at + PASSAGE.length);
      const atMs = passages.readDoubleLE(at + PASSAGE.atMs) + this.clockOffsetMs;
      const bytes = passages.subarray((at += PASSAGE.bytes), (at += length));
      if (length === 0) this.end(side >> 1);
      else this.pairs.get(side >> 1)!.readers[side & 1]!(bytes, atMs);
    }
  }

  private end(link: number): void {
    for (const socket of this.pairs.get(link)!.sockets) socket.destroy();
    this.pairs.delete(link);
  }
}

// The least that a client of PostgreSQL can do for `select 1`: it decodes nothing, and keeps no histogram.
import { parentPort } from 'node:worker_threads';
import pg from 'pg';
import { clockMs } from '../core/base/clock.ts';
import type { PostgresLogin } from '../core/databases/postgres-client.ts';
import { systemCalls } from '../workers/runtime/system-calls.ts';

export interface SocketJob {
  login: PostgresLogin;
  clients: number;
  /** How many operations a client may do while its replies are there at once. With 1, all take fair turns. */
  turn: number;
  startMs: number;
  endMs: number;
}

const READABLE = 1;
const DONT_BLOCK_MS = 20;

function message(type: string, body: Buffer): Buffer {
  const head = Buffer.from(`${type}\0\0\0\0`);
  head.writeInt32BE(body.length + 4, 1);
  return Buffer.concat([head, body]);
}

const REQUEST = Buffer.concat([
  message('B', Buffer.from('\0one\0\0\0\0\0\0\0')),
  message('E', Buffer.alloc(5)),
  message('S', Buffer.alloc(0)),
]);

async function connected({ host, port, user, password, database }: PostgresLogin): Promise<pg.Client> {
  const client = new pg.Client({ host, port, user, password, database, statement_timeout: 30_000 });
  await client.on('error', () => {}).connect();
  await client.query({ name: 'one', text: 'SELECT 1' });
  return client;
}

async function operationsIn({ login, clients, turn, startMs, endMs }: SocketJob): Promise<number> {
  const calls = systemCalls()!;
  const connections = await Promise.all(Array.from({ length: clients }, () => connected(login)));
  const streams = connections.map(({ connection }) => connection.stream);
  const descriptors = streams.map((stream) => (stream as unknown as { _handle: { fd: number } })._handle.fd);
  const entries = Int32Array.from(descriptors.flatMap((descriptor) => [descriptor, READABLE]));
  const reply = Buffer.alloc(4096);
  const read = (descriptor: number): boolean => calls.read(descriptor, reply, reply.length) > 0;
  let operations = 0;
  for (let ready = descriptors; clockMs() < endMs;) {
    for (const descriptor of ready) {
      let left = turn;
      do {
        if (clockMs() >= startMs) operations++;
        calls.write(descriptor, REQUEST, REQUEST.length);
      } while (--left > 0 && read(descriptor));
    }
    calls.poll(entries, clients, DONT_BLOCK_MS);
    ready = descriptors.filter((descriptor, at) => entries[2 * at + 1] !== READABLE && read(descriptor));
  }
  for (const stream of streams) stream.destroy();
  return operations;
}

parentPort!.on('message', (job: SocketJob) => void operationsIn(job).then((count) => parentPort!.postMessage(count)));

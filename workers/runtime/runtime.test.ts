import * as fc from 'fast-check';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { expect, test, vi } from 'vitest';
import { Random } from '../../core/script/random.ts';
import { Real } from '../../core/script/value.ts';
import { createControl, createPipe, wakeThread, STOP } from '../../core/contracts/shared-memory.ts';
import { ReadWriteLock } from '../access/rwlock.ts';
import { Channel, REQUEST } from './channel.ts';
import { readResponse } from '../http/response.ts';
import { Scheduler } from './scheduler.ts';
import { Timers } from './timers.ts';

test('timers come out in order', async () => {
  await fc.assert(
    fc.property(fc.array(fc.nat(50), { size: 'medium' }), (dues) => {
      const timers = new Timers();
      for (const due of dues) timers.add(due, due);
      expect(dues.map(() => timers.takeNext())).toEqual(dues.toSorted((a, b) => a - b));
    }),
    { seed: 7 },
  );
});

test('a channel carries every kind of value, in order, larger than its ring', () => {
  const [control, up, down] = [createControl(), createPipe(), createPipe()];
  const sender = new Channel(new Scheduler(control, 0, true), { peer: 1, outgoing: up, incoming: down });
  const receiver = new Channel(new Scheduler(control, 1, true), { peer: 0, outgoing: down, incoming: up });
  const sent = Array.from({ length: 40 }, (_, index) => [
    null,
    true,
    -index,
    2n ** 62n,
    new Real(0.5),
    'é😀'.repeat(index ** 3 * 2),
  ]);
  const received = [];
  receiver.receiver = (_kind, client, _subject, values) => (received[client] = values);
  sent.forEach((values, index) => sender.send(REQUEST, index, 0, values));
  for (let turn = 0; turn < 100; turn++) [receiver, sender].forEach((channel) => channel.run());
  expect(received).toEqual(sent);
});

test('under any schedule the lock excludes, serves writers in order, and strands nobody', async () => {
  await fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(8), fc.boolean()), { maxLength: 200, size: 'max' }), (moves) => {
      const control = createControl();
      const woken = new Set();
      const locks = [0, 1, 2].map(
        (thread) =>
          new ReadWriteLock(
            { words: new Int32Array(control), thread, listen() {}, wakeThread: (other) => woken.add(other) },
            3,
          ),
      );
      const writersWaiting = [];
      const clients = Array.from({ length: 9 }, (_, id) => ({
        lock: locks[id % 3],
        state: 'idle',
        resume() {
          expect(clients.filter((other) => other.state === 'inside' && (other.writes || this.writes))).toEqual([]);
          if (this.writes) expect(writersWaiting.shift()).toBe(this);
          this.state = 'inside';
        },
      }));
      const answerBell = (thread) => woken.delete(thread) && locks[thread].run();
      const leave = (client) => {
        client.state = 'idle';
        client.lock.release(client);
      };
      for (const [id, writes] of moves) {
        const client = clients[id];
        if (client.state === 'inside') leave(client);
        else if (client.state === 'waiting') answerBell(id % 3);
        else {
          Object.assign(client, { writes, state: 'waiting' });
          if (writes) writersWaiting.push(client);
          if (client.lock.acquire(client, writes)) client.resume();
        }
      }
      for (let round = 0; round < 30; round++) {
        [0, 1, 2].forEach(answerBell);
        clients.filter(({ state }) => state === 'inside').forEach(leave);
      }
      expect(clients.filter(({ state }) => state !== 'idle')).toEqual([]);
    }),
    { seed: 8, numRuns: 300 },
  );
});

test.each(['Content-Length: 5\r\n\r\nhello', 'transfer-encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n'])(
  'a reply is whole only at its last byte (%#)',
  (rest) => {
    const bytes = Buffer.from(`HTTP/1.1 503 Busy\r\n${rest}`);
    const response = {};
    for (let end = 1; end < bytes.length; end++) expect(readResponse(bytes, 0, end, response)).toBe(false);
    expect(readResponse(bytes, 0, bytes.length, response)).toBe(true);
    expect(response).toMatchObject({ status: 503, end: bytes.length, closes: false });
  },
);

test('a wait on sockets that finds nothing is taken off the time until the next timer', async () => {
  const scheduler = new Scheduler(createControl(), 0, false);
  const silence = new Int32Array(new SharedArrayBuffer(4));
  scheduler.expectSockets(1, { readReplies: (mostMs) => (Atomics.wait(silence, 0, 0, Math.min(20, mostMs)), false) });
  const timeouts = vi.spyOn(globalThis, 'setTimeout');
  let isDone = false;
  scheduler.at(scheduler.tick() + 1000, { run: () => void (isDone = true) });
  await scheduler.runUntil(() => isDone);
  const [[, firstMs]] = timeouts.mock.calls;
  timeouts.mockRestore();
  expect(firstMs).toBeLessThan(980);
});

test('a thread that is rung at any moment of falling asleep still wakes', async () => {
  const control = createControl();
  const words = new Int32Array(control);
  const sleeper = new Worker(
    `const { parentPort, workerData: { control, url } } = require('node:worker_threads');
    setInterval(() => {}, 1000);
    import(url).then(({ Scheduler }) => {
      parentPort.postMessage('ready');
      new Scheduler(control, 0, false).runUntil(() => false).catch(() => parentPort.postMessage('stopped'));
    });`,
    { eval: true, workerData: { control, url: new URL('scheduler.ts', import.meta.url).href } },
  );
  await once(sleeper, 'message');
  const random = new Random(9);
  for (let rings = 0; rings < 4e6; rings++) {
    wakeThread(words, 0);
    for (let pause = random.uint32() % 64; pause > 0; pause--) Atomics.load(words, STOP);
  }
  Atomics.store(words, STOP, 1);
  wakeThread(words, 0);
  const answer = once(sleeper, 'message', { signal: AbortSignal.timeout(10_000) });
  expect(await answer.finally(() => sleeper.terminate())).toEqual(['stopped']);
});

test('a running writer keeps the lock for its turn, and gives it up at the bound, to a reader, or on resting', () => {
  const words = new Int32Array(createControl());
  const threads = [0, 1].map((thread) => ({ words, thread, nowMs: 0, listen() {}, wakeThread() {} }));
  const locks = threads.map((scheduler) => new ReadWriteLock(scheduler, 2));
  const entered = [];
  const [a, b, reader] = ['a', 'b', 'reader'].map((name) => ({ resume: () => entered.push(name) }));
  const again = (at, session, nowMs) => {
    threads[at].nowMs = nowMs;
    locks[at].release(session);
    locks[1 - at].run();
    return locks[at].acquire(session, true);
  };
  expect([locks[0].acquire(a, true), locks[1].acquire(b, true)]).toEqual([true, false]);
  expect([again(0, a, 0.5), again(0, a, 0.99), entered]).toEqual([true, true, []]);
  expect([again(0, a, 1), entered]).toEqual([false, ['b']]);

  locks[1].release(b);
  threads[1].beforeResting();
  locks[0].run();
  expect(entered).toEqual(['b', 'a']);

  expect([locks[1].acquire(b, true), locks[1].acquire(reader, false), again(0, a, 1.1)]).toEqual([false, false, false]);
  expect(entered).toEqual(['b', 'a', 'reader']);
});

import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { sum } from '../../core/base/collections.ts';
import { place, shareOut } from '../../core/plan/placement.ts';
import { runOf } from '../../e2e/support/made-up.ts';
import { Pacer } from '../../workers/clients/pacer.ts';
import { shareOfWindow } from './process-group.ts';

const window = { warmupStartMs: 10, startMs: 10, endMs: Infinity, poisson: false };

function dueTimesOf(share) {
  const job = { control: new SharedArrayBuffer(1024), assignment: {}, spec: { seeding: { seed: 1, stream: [] } } };
  const pacer = new Pacer(job as never, share);
  return Array.from({ length: share.ops }, () => Math.round(pacer.takeDueMs(0) * 100) / 100);
}

test('the processes of an even rate together make exactly the schedule of one, whatever their shares', () =>
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 400 }), fc.integer({ min: 1, max: 64 }), fc.nat(100), (ops, count, more) => {
      const clientsOfEach = shareOut(count + more, count + more, count).map(({ clients }) => clients);
      const due = clientsOfEach.flatMap((_, index) =>
        dueTimesOf(shareOfWindow({ ...window, ops, rate: 1000 }, index, clientsOfEach)),
      );
      expect(due.sort((a, b) => a - b)).toEqual(Array.from({ length: ops }, (_, op) => 10 + op));
    }),
    { seed: 3 },
  ));

test('every client has one place, however the clients are shared out', () => {
  const concurrencies = ['threads', 'tasks', 'processes', 'processes:3'];
  const { series } = runOf({
    plan: { accesses: 'direct,rwlock,single-writer,pool:3', vary: [{ name: 'concurrency', values: concurrencies }] },
  });
  fc.assert(
    fc.property(fc.constantFrom(...series), fc.integer({ min: 1, max: 600 }), (each, clients) => {
      const { clientThreads } = place(each, clients, 4);
      const counts = clientThreads.map((share) => share.clients);
      expect(clientThreads.map(({ firstClient }) => firstClient)).toEqual(
        counts.map((_, at) => sum(counts.slice(0, at))),
      );
      expect([sum(counts), counts.includes(0)]).toEqual([clients, false]);
    }),
    { seed: 4 },
  );
});

test('a process with more clients gets more of the work', () => {
  const shares = [0, 1].map((index) => shareOfWindow({ ...window, ops: 61, rate: 240 }, index, [1, 2]));
  expect(shares).toMatchObject([
    { ops: 21, rate: 80 },
    { ops: 40, rate: 160 },
  ]);
});

test('tasks that only read never wait for the lock, so it does not cost them threads', () => {
  const threadsOf = (...writes) => {
    const facts = () => ({ statements: writes.map((each) => ({ script: 0, line: 1, text: '', writes: each })) });
    return place(runOf({ plan: { accesses: 'rwlock', concurrency: 'tasks' }, facts }).series[0], 16, 4).clientThreads
      .length;
  };
  expect([threadsOf(false), threadsOf(false, true), threadsOf(true)]).toEqual([16, 4, 1]);
});

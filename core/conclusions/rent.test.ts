import { expect, test } from 'vitest';
import { repeatsOf, runOf } from '../../e2e/support/made-up.ts';
import { interleavedPlan } from '../plan/interleave.ts';
import { compare, sidesOfRuns } from './compare.ts';
import { rentStatements } from './rent.ts';

function rent(machines, plan = {}, repeats = 7) {
  const runs = Object.entries(machines).map(([host, [monthlyPrice, ops]]) =>
    runOf({ id: host, plan: { ...plan, on: `ssh://${host}`, monthlyPrice }, samples: repeatsOf(repeats, { ops }) }),
  );
  return rentStatements(compare(sidesOfRuns(runs))).map(({ text }) => text);
}
const MACHINES = { small: [10, 1000], large: [80, 4000] };

test('with no target, the most operations for a dollar wins', () => {
  expect(rent(MACHINES)).toEqual([
    'small does the most for the money.',
    'small carries 1.00 kHz with SQLite for $10 a month, or $0.00385 a million operations at the pace of a 1 s burst. large carries 4.00 kHz with SQLite for $80 a month, or $0.00771 a million operations at the pace of a 1 s burst.',
  ]);
});

test('with a target, the cheapest that carries it wins', () => {
  expect(rent(MACHINES, { targetRate: 2000 })[0]).toBe('large is the cheapest that was seen to carry 2.00 kHz.');
  expect(rent(MACHINES, { targetRate: 9000 })[0]).toBe('No machine was seen to carry 9.00 kHz.');
});

test('no winner is named from one repeat or from repeats that overlap, and nothing without every price', () => {
  expect(rent(MACHINES, {}, 1)[0]).toBe('These repeats cannot tell small from large for the money.');
  expect(rent({ a: [10, 1000], b: [10, 1001] })[0]).toMatch(/cannot tell/);
  expect(rent({ a: [10, 1000], b: [undefined, 2000] })).toEqual([]);
});

test('runs on two hosts are never run again as one, which would put both on the first', () => {
  const both = (...hosts) => compare(sidesOfRuns(hosts.map((on, id) => runOf({ id: `r${id}`, plan: { on } }))));
  expect(() => interleavedPlan(both('ssh://a', 'ssh://b'))).toThrow(/different hosts/);
  expect(interleavedPlan(both('ssh://a', 'ssh://a?price=5')).on).toEqual(['ssh://a']);
});

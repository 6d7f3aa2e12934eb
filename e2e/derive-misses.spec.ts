// A read by key finds its row as often as the application's did, though scripts insert and delete rows meanwhile.
import { expect } from '@playwright/test';
import { deriveAndRun, expectWholeMatchOnBoth, planIn } from './support/derive-and-run.ts';
import { test } from './support/postgres.ts';

const READ = 'SELECT body FROM cache WHERE name = ?';
const INSERT = 'INSERT INTO cache VALUES (?, ?)';
const UPSERT = `${INSERT} ON CONFLICT (name) DO UPDATE SET body = excluded.body`;
const OLD = Array.from({ length: 300 }, (_, at) => `old-${at}`);
const read = (name, rows) => [READ, [name], rows];

async function foundBy(box, step, { isRecorded = false, isDataLater = true } = {}) {
  const traffic = Array.from({ length: 100 }, (_, at) => step(at)).flat();
  const written = traffic.filter(([sql]) => isDataLater && sql.startsWith('INSERT')).map(([, [name]]) => name);
  const dump = `CREATE TABLE cache (name text PRIMARY KEY, body text);
    INSERT INTO cache VALUES ${[...new Set([...OLD, ...written])].map((name) => `('${name}', 'body')`)};`;
  const statements = isRecorded ? traffic : traffic.map(([sql, values]) => [sql, values]);
  const [rows] = (await deriveAndRun(box, 'sqlite', dump, statements))('SELECT body');
  const { omissions = [] } = planIn(box).workloads[0];
  await expectWholeMatchOnBoth(box);
  return { rows, doubts: omissions.map(({ what }) => what).filter((what) => what.startsWith('The data lacks')) };
}

const filledOnMiss = (write) => (n) => [read(`new-${n}`, 0), [write, [`new-${n}`, `b${n}`], 1], read(`new-${n}`, 1)];
const mostlyAbsent = (n) => [
  [INSERT, [`new-${n}`, `b${n}`], 1],
  read(OLD[n], 1),
  ...[1, 2, 3].map((each) => read(`none-${n}-${each}`, 0)),
];

for (const [name, write] of Object.entries({ 'an INSERT': INSERT, 'an upsert': UPSERT }))
  for (const isRecorded of [true, false])
    test(`a cache that ${name} fills is missed as often, from a ${isRecorded ? 'recording' : 'log'}`, async ({
      box,
    }) => {
      expect((await foundBy(box, filledOnMiss(write), { isRecorded })).rows).toBeCloseTo(0.5, 1);
    });

test('keys that data from after the log lacks were misses', async ({ box }) => {
  expect(await foundBy(box, mostlyAbsent)).toEqual({ rows: expect.closeTo(0.25, 1), doubts: [] });
});

test('keys that older data lacks may have been made since, and the report says so', async ({ box }) => {
  expect(await foundBy(box, mostlyAbsent, { isDataLater: false })).toEqual({
    rows: 1,
    doubts: ['The data lacks 75 % of the keys that a read asks cache for'],
  });
});

test('a session that is saved after every read was there', async ({ box }) => {
  const visit = (n) => [read(OLD[n % 60], 1), [UPSERT, [OLD[n % 60], `b${n}`], 1]];
  expect((await foundBy(box, visit)).rows).toBe(1);
});

const FORMS = {
  'a second test': ['text', 'SELECT body FROM items WHERE name = ? AND shop > 0'],
  'a join': ['text', 'SELECT body FROM items JOIN shops ON shops.id = shop WHERE name = ?'],
  'a key of bytes': ['blob', 'SELECT body FROM items WHERE name = ?'],
  'an UPDATE': ['text', 'UPDATE items SET body = body + 1 WHERE name = ?'],
};
for (const [form, [type, sql]] of Object.entries(FORMS))
  for (const isRecorded of form === 'an UPDATE' ? [true] : [true, false])
    test(`misses are kept with ${form}, from a ${isRecorded ? 'recording' : 'log'}`, async ({ box }) => {
      const hexOf = (n) => (0xabc000 + n).toString(16);
      const keyOf = (n) => (type === 'blob' ? { hex: hexOf(n) } : hexOf(n));
      const traffic = Array.from({ length: 100 }, (_, n) => [
        [sql, [keyOf(n)], 0],
        ['INSERT INTO items VALUES (?, 1, 0)', [keyOf(n)], 1],
        [sql, [keyOf(n)], 1],
      ]).flat();
      const rows = Array.from({ length: 100 }, (_, n) => `(${type === 'blob' ? 'x' : ''}'${hexOf(n)}', 1, 0)`);
      const dump = `CREATE TABLE shops (id int PRIMARY KEY); INSERT INTO shops VALUES (1);
        CREATE TABLE items (name ${type} PRIMARY KEY, shop int, body int); INSERT INTO items VALUES ${rows};`;
      const statements = isRecorded ? traffic : traffic.map(([text, values]) => [text, values]);
      expect((await deriveAndRun(box, 'sqlite', dump, statements))('WHERE name')).toEqual([expect.closeTo(0.5, 1)]);
      await expectWholeMatchOnBoth(box);
    });

test('a DELETE that finds its row at times is like the application in both of its scripts', async ({ box }) => {
  const forget = (name, rows) => ['DELETE FROM cache WHERE name = ?', [name], rows];
  const step = (n) => [[INSERT, [`new-${n}`, 'b'], 1], read(OLD[n], 1), forget(`new-${n}`, 1), forget(`none-${n}`, 0)];
  expect((await foundBy(box, step, { isRecorded: true, isDataLater: false })).rows).toBe(1);
});

for (const isRecorded of [true, false])
  test(`a list of keys finds as many rows, from a ${isRecorded ? 'recording' : 'log'}`, async ({ box }) => {
    const step = (n) => {
      const names = [0, 1, 2, 3].map((at) => (at < n % 3 ? OLD[3 * n + at] : `new-${n}-${at}`));
      const filled = names.slice(n % 3).map((name) => [INSERT, [name, `b${n}`], 1]);
      return [['SELECT body FROM cache WHERE name IN (?, ?, ?, ?)', names.toReversed(), n % 3], ...filled];
    };
    expect((await foundBy(box, step, { isRecorded })).rows).toBeCloseTo(1, 0.5);
  });

test('a DELETE with another test is no sign that a later read missed', async ({ box }) => {
  const step = (n) => [['DELETE FROM cache WHERE name = ? AND body IS NULL', [OLD[n]], 0], read(OLD[n], 1)];
  expect((await foundBy(box, step)).rows).toBe(1);
});

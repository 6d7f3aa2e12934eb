// One upsert both makes and renews a table's rows, and DELETEs end them.
import { readdirSync } from 'node:fs';
import { expect } from '@playwright/test';
import Sqlite from 'better-sqlite3';
import { deriveAndRun, each, planIn } from './support/derive-and-run.ts';
import { test } from './support/postgres.ts';
import { forty, recordingOf } from './support/recordings.ts';
import { counted, parseCsv } from './support/sandbox.ts';

test.use({ isWarm: true });

const STEPS = 120;
const PASSES = 10;
const OLD = 600;
const SAVE = 'INSERT INTO sessions VALUES ($1, $2, $3) ON CONFLICT (sid) DO UPDATE SET body = $2, expires = $3';
const READ = 'SELECT body FROM sessions WHERE sid = $1';
const save = (sid, n) => [SAVE, [sid, `body${n}`, 1_900_000_000 + n], 1];
const visit = (sid, n) => [[READ, [sid], 1], save(sid, n)];
const near = (value, slack) => ({ asymmetricMatch: (found) => Math.abs(found - value) <= slack });

/** The data is from after the traffic, and nothing in it shows which rows are the newest. */
async function afterTenPasses(box, step, { hasCounts = true } = {}) {
  const traffic = Array.from({ length: STEPS }, (_, at) => step(at + 1)).flat();
  const sids = new Set(Array.from({ length: OLD }, (_, at) => `old-${at + 1}`));
  for (const [sql, values] of traffic) {
    if (sql.startsWith('INSERT')) for (const sid of values.filter((it) => /^(old|new)-/.test(it))) sids.add(sid);
    if (sql.startsWith('DELETE')) sids.delete(values[0]);
  }
  const dump = `SET search_path = public; CREATE TABLE sessions (sid text PRIMARY KEY, body text, expires bigint);
    INSERT INTO sessions VALUES ${[...sids].sort().map((sid) => `('${sid}', 'body', 1900000000)`)};`;
  const statements = hasCounts ? traffic : traffic.map(([sql, values]) => [sql, values]);
  const log = box.write('r', recordingOf(statements).replaceAll('"ms":1,', ''));
  await box.ok(['derive', box.write('d.sql', dump), '--log', log, '--out', 'out']);
  expect(planIn(box).workloads[0].coverage).toMatchObject({ missing: [], unlike: [] });
  const load = ['--db', 'sqlite', '--clients', '1', '--durability', 'none', ...counted(PASSES * traffic.length)];
  expect(await box.points(['out/plan.json', ...load, '--seed', '1', '--keep', 'kept'])).toMatchObject([{ errors: 0 }]);
  const kept = new Sqlite(box.path(`kept/${readdirSync(box.path('kept')).find((name) => name.endsWith('.db'))}`));
  const rows = kept.prepare('SELECT count(*) FROM sessions').pluck().get();
  kept.close();
  const queries = parseCsv(await box.ok(['show', 'last', '--format', 'queries', '--with-data']));
  const others = queries.filter(({ query }) => query.startsWith('INSERT') && !query.includes('DO UPDATE'));
  return {
    gainedAStep: (rows - sids.size) / (PASSES * STEPS),
    deleted: queries.filter(({ query }) => query.startsWith('DELETE')).map(({ rows }) => rows),
    addedAStep: others.reduce((all, { calls }) => all + calls, 0) / (PASSES * STEPS),
  };
}

const logout = (sid) => ['DELETE FROM sessions WHERE sid = $1', [sid], 1];
const visits = (n) => [save(`new-${n}`, n), ...visit(`new-${n}`, n), ...visit(`old-${300 + (n % 50)}`, n)];

for (const hasCounts of [true, false])
  for (const every of [1, 3])
    test(`a logout takes one session in ${every}, ${hasCounts ? 'with' : 'without'} counts`, async ({ box }) => {
      const step = (n) => [...visits(n), ...(n % every ? [] : [logout(`old-${n}`)])];
      expect(await afterTenPasses(box, step, { hasCounts })).toEqual({
        gainedAStep: near(1 - 1 / every, 0.08),
        deleted: [1],
        addedAStep: near(0, 0.03),
      });
    });

test('a sweep takes as many sessions as it did', async ({ box }) => {
  const sweep = (n) => ['DELETE FROM sessions WHERE expires < $1', [1_800_000_000 + n], 5];
  const step = (n) => [...visits(n), ...(n % 10 ? [] : [sweep(n)])];
  expect(await afterTenPasses(box, step)).toEqual({
    gainedAStep: near(0.5, 0.08),
    deleted: [near(5, 0.8)],
    addedAStep: 0,
  });
});

test('a batch makes up the keys that stayed', async ({ box }) => {
  const batch = 'INSERT INTO sessions (sid) VALUES ($1), ($2) ON CONFLICT (sid) DO UPDATE SET body = NULL';
  const step = (n) => [
    [READ, [`new-${n}`], 0],
    [batch, [`new-${n}`, `old-${300 + (n % 5)}`], 2],
    ...(n % 4 ? [] : [logout(`old-${n}`)]),
  ];
  expect(await afterTenPasses(box, step)).toMatchObject({ gainedAStep: near(0.75, 0.08), deleted: [1] });
});

test('times that are sent as seconds keep their place among lookalike rows', async ({ box }) => {
  const now = Math.floor(Date.now() / 1000);
  const dump = `CREATE TABLE sessions (sid text PRIMARY KEY, expire timestamptz);
    INSERT INTO sessions SELECT 's' || n, to_timestamp(${now} + 600 * (n - 300)) FROM generate_series(1, 400) n;`;
  const count = (n) => [['SELECT sid FROM sessions WHERE expire >= to_timestamp($1)', [now + n], 100]];
  const rowsOf = await deriveAndRun(box, 'postgres', dump, each(count), '--data', 'lookalike');
  expect(rowsOf('FROM sessions')).toEqual([near(100, 15)]);
});

test('a logout takes a session whether or not it was renewed', async ({ box }) => {
  const renew = (n) => ['UPDATE sessions SET expires = $2 WHERE sid = $1', [`new-${n}`, 1_900_000_000 + n], 1];
  const step = (n) => [
    ['INSERT INTO sessions VALUES ($1, $2, $3)', [`new-${n}`, 'body', 1_900_000_000], 1],
    ['SELECT 1 FROM sessions WHERE expires < $1 LIMIT 1', [1_800_000_000 + n], 0],
    ...(n % 2 ? [renew(n), renew(n)] : []),
    logout(`new-${n}`),
  ];
  expect(await afterTenPasses(box, step)).toMatchObject({ gainedAStep: near(0, 0.03), deleted: [1] });
});

test('a read misses the keys that it missed, in a table whose rows come and go', async ({ box }) => {
  const dump = `CREATE TABLE sessions (sid text PRIMARY KEY, body text, expires bigint);
    INSERT INTO sessions (sid) VALUES ${forty((n) => `'old-${n}'`)};`;
  const step = (n) => [[READ, [n % 2 ? `old-${n}` : `unknown-${n}`], n % 2], save(`new-${n}`, n), logout(`new-${n}`)];
  const rowsOf = await deriveAndRun(box, 'postgres', dump, each(step), '--data', 'copy');
  expect(rowsOf('SELECT body FROM sessions WHERE')).toEqual([near(0.5, 0.08)]);
});

for (const [condition, values] of [
  ['day = to_timestamp($1)::date', []],
  ['at::date = to_timestamp($1)::date', []],
  ['CASE WHEN $2 THEN id < $1 END', ['true']],
])
  test(`${condition} finds its rows on SQLite too`, async ({ box }) => {
    const dump = `CREATE TABLE hits (id serial PRIMARY KEY, day date, at timestamptz);
      INSERT INTO hits (day, at) VALUES ${forty(() => "'2023-11-14', '2023-11-14 09:00+00'")};`;
    const read = (n) => [[`SELECT id FROM hits WHERE ${condition}`, [1_699_960_000 + n, ...values], 40]];
    const log = box.write('r', recordingOf(each(read)));
    await box.ok(['derive', box.write('d.sql', dump), '--log', log, '--data', 'copy', '--out', 'out']);
    expect(planIn(box).workloads[0].coverage).toMatchObject({ missing: [], unlike: [] });
  });

test('a DELETE names the state that an UPDATE gave its row', async ({ box }) => {
  const step = (n) => [
    ['INSERT INTO sessions VALUES ($1, $2, $3)', [`new-${n}`, 'draft', 1_900_000_000], 1],
    ["SELECT 1 FROM sessions WHERE body = 'lost' LIMIT 1", [], 0],
    ...(n % 2 ? [['UPDATE sessions SET body = $2 WHERE sid = $1', [`new-${n}`, 'public'], 1]] : []),
    ['DELETE FROM sessions WHERE sid = $1 AND body = $2', [`new-${n}`, n % 2 ? 'public' : 'draft'], 1],
  ];
  expect(await afterTenPasses(box, step)).toMatchObject({ gainedAStep: near(0, 0.03), deleted: [1] });
});

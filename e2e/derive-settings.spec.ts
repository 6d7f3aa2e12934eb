import { expect } from '@playwright/test';
import { deriveAndRun, each, planIn } from './support/derive-and-run.ts';
import { forty, recordingOf } from './support/recordings.ts';
import { test } from './support/postgres.ts';

test.use({ isWarm: true });

const DUMP = `CREATE TABLE posts (id int PRIMARY KEY, views int NOT NULL);
INSERT INTO posts VALUES ${forty((n) => `${n}, 0`)};`;
const read = (n) => ['SELECT views FROM posts WHERE id = $1', [n], 1];
const write = (n) => ['UPDATE posts SET views = views + 1 WHERE id = $1', [n], 1];
/** It finds its row only under that setting. */
const readUnder = (name, value, n) => [
  `SELECT id FROM posts WHERE id = $1 AND current_setting('${name}') = '${value}'`,
  [n],
  1,
];

async function deriveForBoth(box, dump, traffic) {
  const log = box.write('r', recordingOf(traffic));
  await box.ok(['derive', box.write('d.sql', `SET search_path = public;${dump}`), '--log', log, '--out', 'out']);
  const plan = planIn(box);
  expect(plan.workloads[0].coverage.missing).toEqual([]);
  return plan;
}

test("a session's settings hold for its statements, the usual ones through the plan", async ({ box }) => {
  const traffic = [
    ['SET jit TO false'],
    ["SELECT set_config('work_mem', '65536', false)"],
    ['SET hnsw.ef_search = 100'],
    ['SET enable_time_travel = on'],
    ...each((n) => [
      read(n),
      write(n),
      readUnder('work_mem', '64MB', n),
      ['SET enable_seqscan = off'],
      readUnder('enable_seqscan', 'off', n),
      ['RESET enable_seqscan'],
      ['BEGIN'],
      ['SET LOCAL jit = DEFAULT'],
      readUnder('jit', 'on', n),
      ['SET LOCAL jit = off'],
      [...readUnder('jit', 'off', n)].with(0, `${readUnder('jit', 'off', n)[0]} LIMIT 1`),
      ['COMMIT'],
    ]),
  ];
  const rowsOf = await deriveAndRun(box, 'postgres', DUMP, traffic);
  const { workloads, durability } = planIn(box);
  expect(workloads[0].settings).toEqual({ timezone: 'UTC', jit: 'off', work_mem: '64MB', 'hnsw.ef_search': '100' });
  expect(workloads[0].omissions.map(({ what }) => what)).toContain(
    'Settings that the scratch server refuses: enable_time_travel',
  );
  expect(durability).toBe('full');
  expect(new Set(rowsOf('current_setting'))).toEqual(new Set([1]));
});

test('an application whose writes are not flushed is measured so, on both databases', async ({ box }) => {
  const traffic = each((n) => [
    read(n),
    read(n),
    ['BEGIN'],
    ['SET LOCAL synchronous_commit TO OFF'],
    write(n),
    ['COMMIT'],
  ]);
  expect((await deriveForBoth(box, DUMP, traffic)).durability).toBe('relaxed');
});

test('a few transactions that are not flushed stay so, and a comparison is told', async ({ box }) => {
  const traffic = each((n) => [
    ...Array(4).fill(write(n)),
    ['BEGIN'],
    ['UPDATE posts SET views = views + 2 WHERE id = $1', [n], 1],
    ['SET LOCAL synchronous_commit = off'],
    ['COMMIT'],
  ]);
  const { durability, workloads } = await deriveForBoth(box, DUMP, traffic);
  expect(durability).toBe('full');
  const [usual, rare] = workloads[0].scripts.map(({ sql }) => box.read(`out/${sql.postgres.file}`));
  expect(usual).not.toContain('SET LOCAL');
  expect(rare).toContain("SET LOCAL synchronous_commit = 'off';\nCOMMIT;");
  expect(workloads[0].omissions.filter(({ isOneSided }) => isOneSided)).toHaveLength(1);
});

for (const [database, deferrable, defer, mark] of [
  ['postgres', 'DEFERRABLE', 'SET CONSTRAINTS ALL DEFERRED', (n) => `$${n}`],
  ['sqlite', '', 'PRAGMA defer_foreign_keys = ON', () => '?'],
])
  test(`a transaction that defers its constraints does so again, on ${database}`, async ({ box }) => {
    const dump = `${DUMP} CREATE TABLE pins (id int PRIMARY KEY, post int REFERENCES posts ${deferrable});
      INSERT INTO pins VALUES ${forty((n) => `${n}, ${n}`)};`;
    const traffic = each((n) => [
      ['BEGIN'],
      [defer],
      [`UPDATE pins SET post = -post WHERE id = ${mark(1)}`, [n], 1],
      [`UPDATE pins SET post = abs(post) WHERE id = ${mark(1)}`, [n], 1],
      ['COMMIT'],
    ]);
    expect((await deriveAndRun(box, database, dump, traffic))('UPDATE pins')).toEqual([1, 1]);
  });

test("a setting of the server is found behind that of derive's own role, or is listed", async ({ box, server }) => {
  await server.sql("ALTER SYSTEM SET work_mem = '11MB'");
  await server.sql(`SELECT pg_reload_conf(); CREATE ROLE app; ALTER ROLE CURRENT_USER SET work_mem = '2MB';
    CREATE ROLE reader LOGIN PASSWORD 'reads' IN ROLE pg_read_all_data; ALTER ROLE reader SET work_mem = '2MB'`);
  const [header, ...lines] = recordingOf(each((n) => [['SELECT * FROM posts LIMIT $1', [n], 1]])).split('\n');
  const log = box.write('r', [header, '{"type":"open","connection":1,"user":"app"}', ...lines].join('\n'));
  await box.ok(['derive', server.url, '--log', log, '--db', 'postgres', '--out', 'out']);
  expect(planIn(box).workloads[0].settings.work_mem).toBe('11MB');
  const asReader = server.url.replace(/\/\/.*@/, '//reader:reads@');
  await box.ok(['derive', asReader, '--log', log, '--db', 'postgres', '--out', 'other']);
  expect(['out', 'other'].map((out) => /may not read.*work_mem/.test(box.read(`${out}/plan.json`)))).toEqual([
    false,
    true,
  ]);
});

test("a live server's settings are those of the application's role, whoever derives", async ({ box, server }) => {
  await server.sql(`CREATE ROLE app; ALTER ROLE app SET synchronous_commit = off; ALTER ROLE app SET work_mem = '9MB';
    ALTER ROLE CURRENT_USER SET enable_sort = off; ALTER DATABASE postgres SET work_mem = '7MB';
    ALTER DATABASE postgres SET random_page_cost = 1.5;
    ALTER DATABASE postgres SET default_transaction_isolation = serializable`);
  const traffic = each((n) => [
    ['RESET ALL'],
    ['BEGIN'],
    ['UPDATE posts SET title = $1', [`Title ${n}`], 1],
    ['COMMIT'],
  ]);
  const [header, ...lines] = recordingOf(traffic).split('\n');
  const log = box.write('r', [header, '{"type":"open","connection":1,"user":"app"}', ...lines].join('\n'));
  await box.ok(['derive', server.url, '--log', log, '--db', 'postgres', '--out', 'out']);
  const { workloads, durability } = planIn(box);
  expect(workloads[0].settings).toEqual({
    timezone: 'UTC',
    synchronous_commit: 'off',
    work_mem: '9MB',
    random_page_cost: '1.5',
  });
  expect(durability).toBe('relaxed');
  expect(box.read(`out/${workloads[0].scripts[0].sql.postgres.file}`)).toContain('BEGIN ISOLATION LEVEL SERIALIZABLE');
  const unnamed = [
    'derive',
    server.url,
    '--log',
    box.write('u', recordingOf(traffic)),
    '--db',
    'postgres',
    '--out',
    'u2',
  ];
  await box.ok(unnamed);
  expect(['out', 'u2'].map((out) => box.read(`${out}/plan.json`).includes('names no role'))).toEqual([false, true]);
});

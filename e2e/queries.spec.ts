import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { test } from './support/postgres.ts';
import { counted, ROOT } from './support/sandbox.ts';

test.use({ isWarm: true });

const fixture = (...parts) => join(ROOT, 'e2e/fixtures', ...parts);
const BOTH = ['--db', 'sqlite', '--db', 'postgres'];

const coverageIn = (report) => Number(/covers? ([\d.]+) % of/.exec(report)[1]);
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
const scriptsOf = (box) => JSON.parse(box.read('out/plan.json')).workloads[0].scripts;

/** The plan as it was written, at two levels, with enough operations for every script to be judged. */
async function expectCleanCurve(box, operations) {
  const points = await box.points(['out/plan.json', '--clients', '1,4', ...counted(operations)]);
  expect(points.map(({ database, clients }) => `${database} ${clients}`).sort()).toEqual([
    'postgres 1',
    'postgres 4',
    'sqlite 1',
    'sqlite 4',
  ]);
  for (const point of points) {
    expect(point).toMatchObject({ errors: 0, ops: operations });
    expect(point.findings).not.toContain('no-rows');
  }
}

for (const [app, log] of Object.entries({ rails: 'log', django: 'csv', prisma: 'json' })) {
  const source = ['--log', fixture('apps', app, `postgresql.${log}.gz`), '--out', 'out'];
  const dump = (box, ...files) =>
    box.write('dump.sql', files.map((file) => readFileSync(fixture('apps', app, file), 'utf8')).join(''));

  test(`${app}: a schema and a log become a curve, and none of the user's values reach the folder @slow`, async ({
    box,
  }) => {
    await box.ok(['derive', dump(box, 'schema.sql'), ...source, '--rows', '1000']);
    expect(coverageIn(box.read('out/report.md'))).toBeGreaterThanOrEqual(95);
    for (const file of filesIn(box.path('out')).filter((name) => /\.(sql|json|md)$/.test(name)))
      expect(readFileSync(file, 'utf8'), file).not.toMatch(/secret|192\.0\.2\.\d\d|2024-08-/i);
    await expectCleanCurve(box, 2000);
  });

  test(`${app}: so do its own rows, with their gaps, UUIDs and text keys @slow`, async ({ box }) => {
    await box.ok(['derive', dump(box, 'schema.sql', 'rows.sql'), ...source, '--data', 'copy']);
    expect(coverageIn(box.read('out/report.md'))).toBeGreaterThanOrEqual(95);
    await expectCleanCurve(box, 2000);
  });
}

for (const [dialect, title] of [
  ['postgres', "PostgreSQL's queries are rewritten for SQLite"],
  ['sqlite', "SQLite's queries are rewritten for PostgreSQL"],
]) {
  test(`${title}, and those that fail or differ are not measured`, async ({ box }) => {
    const file = fixture('queries', `${dialect}.sql`);
    await box.ok(['derive', fixture('queries', `${dialect}-schema.sql`), '--queries', file, '--out', 'out']);
    const names = [...readFileSync(file, 'utf8').matchAll(/^-- name: (.*)/gm)].map(([, name]) => name).sort();
    const unproven = names.filter((name) => name.startsWith('not-'));
    expect(
      scriptsOf(box)
        .flatMap(({ name, sql }) => (sql.sqlite && sql.postgres ? name : []))
        .sort(),
      box.read('out/report.md'),
    ).toEqual(names.filter((name) => !unproven.includes(name)));
    expect(scriptsOf(box).filter(({ sql }) => sql[dialect])).toHaveLength(names.length);
    expect(readdirSync(box.path('out/unproven')).sort()).toEqual(
      unproven.flatMap((name) => [`${name}.postgres.sql`, `${name}.sqlite.sql`]),
    );
    expect(box.read('out/report.md')).toContain(`unproven/${unproven[0]}`);
    expect(box.read('out/plan.json')).toContain(unproven[0]);
    await expectCleanCurve(box, 1600);
  });
}

test('a live server needs no log: pg_stat_statements gives the weights, as does its export @slow', async ({
  box,
  server,
}) => {
  const never = new AbortController().signal;
  await server.local.stopCleanly(never);
  await server.local.start({ shared_preload_libraries: 'pg_stat_statements' }, never);
  const { port } = server.local.login;
  const tool = (name, ...words) => server.tool(name, '-p', String(port), ...words);
  tool('pgbench', '-i', '-q');
  await server.sql('CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset()');
  tool('pgbench', '-n', '-t', '40');
  tool('pgbench', '-n', '-S', '-t', '200');
  box.write('counted.csv', tool('psql', '--csv', '-c', 'SELECT * FROM pg_stat_statements'));
  const url = server.url.replace(/:\d+\//, `:${port}/`);

  for (const [out, flags] of [
    ['exported', ['--log', 'counted.csv']],
    ['out', []],
  ]) {
    await box.ok(['derive', url, ...flags, '--rows', '2000', '--out', out]);
    const { scripts } = JSON.parse(box.read(`${out}/plan.json`)).workloads[0];
    expect(Object.fromEntries(scripts.map(({ name, weight }) => [name, weight]))).toMatchObject({
      'select-pgbench-accounts': 240,
      'update-pgbench-accounts': 40,
      'insert-pgbench-history': 40,
    });
  }
  expect(box.read('out/plan.json')).toContain('no values and no transactions');
  await expectCleanCurve(box, 1000);
});

test('queries that cannot be used are refused by file and line, and leave no folder', async ({ box }) => {
  box.write('schema.sql', 'CREATE TABLE pets (id serial PRIMARY KEY);');
  box.write('queries.sql', '\n\nSELECT * FROM pet WHERE id = $1;');
  const { code, stderr } = await box.cli(['derive', 'schema.sql', '--queries', 'queries.sql', '--out', 'out']);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/queries\.sql, line 3: .*no table pet\b/)]);
  expect(readdirSync(box.path()).filter((name) => name.includes('out'))).toEqual([]);
});

const SETUP = `CREATE TABLE t (id bigint PRIMARY KEY, code text, hits int, name text);
\\repeat 50
\\set code uuid()
INSERT INTO t VALUES (:row * 7, :code, 0, CASE WHEN :row = 1 THEN 'Ann' ELSE 'ann' END);
\\endrepeat`;

test('\\draw finds rows that exist, however the clients are run', async ({ box }) => {
  const script =
    'SELECT id, code FROM t \\draw t_ skew=0.8\nUPDATE t SET hits = hits + 1 WHERE id = :t_id AND code = :t_code;';
  // The check fails the run unless every operation changed a row.
  const workload = [
    '--setup',
    box.write('setup.sql', SETUP),
    '--script',
    box.write('hit.sql', script),
    '--check',
    'SELECT sum(hits) FROM t',
  ];
  const points = [
    ...(await box.points([
      ...workload,
      ...BOTH,
      '--clients',
      '2',
      '--vary',
      'concurrency=threads,tasks,processes',
      ...counted(60),
    ])),
    ...(await box.points([...workload, '--db', 'sqlite', '--clients', '2', '--http', ...counted(60)])),
  ];
  expect(points.map(({ ops, errors, findings }) => [ops, errors, /no-rows|lost/.test(findings)])).toEqual(
    Array(7).fill([60, 0, false]),
  );

  box.write('none.sql', '\nSELECT id FROM t WHERE id < 0 \\draw\nSELECT :id;');
  const { code, stderr } = await box.cli(['try', '--setup', 'setup.sql', '--script', 'none.sql', '--db', 'sqlite']);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/line 2: \\draw found no rows on SQLite/)]);
});

test('try holds the two databases against each other', async ({ box }) => {
  const scripts = {
    same: 'SELECT id FROM t \\draw\nSELECT id, id > 20 AS big, id / 4.0 AS part, current_timestamp FROM t WHERE id = :id;',
    ties: 'UPDATE t SET hits = 0 WHERE id < 20;\nSELECT id FROM t ORDER BY hits LIMIT 3;',
    cased: "SELECT name FROM t WHERE name LIKE 'A%' AND id < 20;",
  };
  const flags = Object.entries(scripts).flatMap(([name, sql]) => ['--script', box.write(`${name}.sql`, sql)]);
  const words = ['try', '--setup', box.write('setup.sql', SETUP), ...flags, ...BOTH];
  const [, { differences }] = JSON.parse(await box.ok([...words, '--format', 'json']));
  expect(differences).toMatchObject([
    {
      script: 'cased.sql',
      sides: [
        { database: 'SQLite', outcome: '2 rows', rows: ['ann'] },
        { database: 'PostgreSQL', outcome: '1 row', rows: [] },
      ],
    },
  ]);
  expect(await box.ok(words)).toMatch(/result +2 rows +1 row\n[^]*The databases differ in 1 script/);
});

test('Try once shows a difference side by side', async ({ ui }) => {
  const { page, button, field } = ui;
  await button('New workload').click();
  await page.getByRole('radio', { name: 'read' }).check();
  await field('SQL').fill("SELECT 'Ann' LIKE 'a%' AS found, 'Ann' AS name;");
  await button('Try once').click();
  const comparison = field('Result of trying once');
  await expect(comparison).toContainText(/differ in 1 script.*only here1, Ann0, Ann/s, { timeout: 60_000 });
  expect(await ui.seriousAccessibilityProblems()).toEqual([]);
  await field('SQL').fill("SELECT lower('Ann') LIKE 'a%' AS found;");
  await button('Try once').click();
  await expect(comparison).toContainText(/gave the same rows/, { timeout: 60_000 });
});

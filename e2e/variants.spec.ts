import { expect } from './support/app.ts';
import { test } from './support/postgres.ts';
import { counted, parseCsv } from './support/sandbox.ts';

test.use({ isWarm: true });

const SETUP = `CREATE TABLE orders (id bigint PRIMARY KEY, customer int);
\\repeat 2000
\\set id sequence()
INSERT INTO orders VALUES (:id, :id);
\\endrepeat`;

function ownWorkload(box) {
  return [
    ['--setup', box.write('setup.sql', SETUP)],
    ['--script', box.write('read.sql', '\\set c random(1, 2000)\nSELECT id FROM orders WHERE customer = :c')],
    ['--script', box.write('write.sql', '\\set id sequence()\nINSERT INTO orders VALUES (:id, 0)')],
    ['--check', 'SELECT count(*) FROM orders'],
    ['--clients', '2', ...counted(40)],
  ].flat();
}

test('a variant is a series with its SQL applied, and each script is measured alone @versions @slow', async ({
  box,
  server,
}) => {
  // Its row takes a key from sequence(), which neither the set-up nor the scripts may also take.
  const sql =
    'CREATE INDEX by_customer ON orders (customer);\n\\set id sequence()\nINSERT INTO orders VALUES (:id, 0);';
  const databases = ['sqlite', 'postgres', server.url].flatMap((each) => ['--db', each]);
  const run = await box.run([...ownWorkload(box), ...databases, '--variant', `with-index=${box.write('i.sql', sql)}`]);
  expect(run.series.map(({ variant }) => variant)).toEqual(
    Array(3).fill(['variant=baseline', 'variant=with-index']).flat(),
  );
  for (const id of [0, 2, 4])
    expect(run.series[id + 1].facts.seededBytes).toBeGreaterThan(run.series[id].facts.seededBytes);
  expect(run.samples.filter(({ errors }) => Object.keys(errors).length > 0)).toEqual([]);
  const alone = run.samples.filter(({ script }) => script !== undefined);
  expect(alone).toHaveLength(12);
  for (const { script, scripts, clients, probe } of alone)
    expect([clients, probe, scripts[1 - script].count]).toEqual([1, true, 0]);

  expect(await box.ok(['show', 'last'])).toMatch(
    /read\.sql.*write\.sql.*file\s+\d+\s%\s+larger|write\.sql.*read\.sql/s,
  );
  expect(parseCsv(await box.ok(['export', 'last', '--format', 'csv']))).toHaveLength(6);
});

test('a mistake in a variant names it and its line, and one is never applied in place', async ({ box, server }) => {
  const variant = ['--variant', `bad=${box.write('bad.sql', '-- Why not\nCREATE INDEX i ON nowhere (a);')}`];
  expect(await box.cli(['run', ...ownWorkload(box), ...variant])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/variant bad, line 2.*nowhere/s),
  });
  const breaking = `slim=${box.write('slim.sql', 'ALTER TABLE orders DROP COLUMN customer;')}`;
  expect((await box.cli(['run', ...ownWorkload(box), '--variant', breaking])).stderr).toMatch(
    /read\.sql, line 2.*customer.*variant\s+slim/s,
  );
  expect(await box.cli(['run', '--workload', 'select-1', '--db', server.url, '--in-place', ...variant])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/never runs on existing\s+tables/),
  });
});

test('try shows each variant beside the baseline', async ({ box }) => {
  const words = ['--setup', box.write('t.sql', 'CREATE TABLE t (n int)'), '--variant'];
  words.push(
    `filled=${box.write('v.sql', 'INSERT INTO t VALUES (7)')}`,
    '--script',
    box.write('s.sql', 'SELECT n FROM t'),
  );
  const trials = JSON.parse(await box.ok(['try', ...words, '--format', 'json']));
  expect(trials.map(({ database, statements }) => [database, statements[0].rows])).toEqual([
    ['SQLite', []],
    ['SQLite with filled', [['7']]],
  ]);
});

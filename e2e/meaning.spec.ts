// A script means what it means to pgbench in its default mode, and a run says what became of its statements.
import Database from 'better-sqlite3';
import * as fc from 'fast-check';
import { builtInWorkloads } from '../engine/documents/catalog.ts';
import { expect } from './support/app.ts';
import { test } from './support/postgres.ts';
import { BRIEF, counted } from './support/sandbox.ts';

test.use({ isWarm: true });

const ONE = ['--clients', '1'];
const defining = (variables) => Object.entries(variables).flatMap(([name, value]) => ['-D', `${name}=${value}`]);

/** What each variable is in turn, so that a statement meets values of several types and widths. */
const ROUNDS = {
  a: ['10', '3000000000', '2.5', '-7', 'NULL', '2147483648'],
  b: ['9', '4', '4.0', '1e15', '70000', '0.00001'],
  from: ['2', '1', '3', '2', '1', '4'],
  len: ['3', '40', '1', '2', '5', '3'],
  yes: ['true', 'false', 'true', 'NULL', 'false', 'true'],
};
const GIVEN = { price: '1.50', code: '007', col: 'cents', ids: '1,200', sum: '1 + 2', quoted: "'it''s'" };

const { any: expressions } = fc.letrec((tie) => {
  const from = (...templates) =>
    fc.oneof(
      ...templates.map((template) => {
        const [first, ...rest] = template.split(/<(\w+)>/);
        const parts = rest.map((part, at) => (at % 2 === 0 ? tie(part) : fc.constant(part)));
        return fc.tuple(...parts).map((filled) => first + filled.join(''));
      }),
    );
  const nested = (leaves, ...templates) =>
    fc.oneof({ maxDepth: 3, depthIdentifier: 'all', depthSize: 'max' }, from(...leaves.split(' ')), from(...templates));
  return {
    number: nested(
      ':a :b :a :b :from :len :price :code :total :third :copy cents shelf 2',
      ...['+', '*', '/', '%', '-'].map((operator) => `(<number> ${operator} <number>)`),
      ...['greatest', 'least', 'coalesce', 'nullif'].map((name) => `${name}(<number>, <number>)`),
      'abs(<number>)',
      'round(<number>)',
      'CASE WHEN <truth> THEN <number> ELSE <number> END',
      '(SELECT sum(n) FROM (VALUES (<number>), (<number>)) v (n))',
    ),
    truth: nested(
      ':yes true',
      '(<number> > <number>)',
      '(<number> IN (<number>, <number>))',
      '(<any> IS NULL)',
      '(<truth> OR <truth>)',
    ),
    text: from(
      "substring('abcdefgh'::text, :from, :len)",
      "('n' || <number>)",
      'concat(<number>, <truth>)',
      'to_json(<number>)',
      'ARRAY[<number>, <number>]',
      "('[5, 6, 7]'::jsonb -> :from)",
      '(<number>)::text',
    ),
    any: fc.oneof(tie('number'), tie('truth'), tie('text')),
  };
});

const CHOSEN = [
  ':a > :b',
  'greatest(:a, :b)',
  'cents * :a',
  'shelf < :b',
  ':col',
  'cents IN (:ids)',
  'cents IN (:list)',
  ':sum * 3',
  'upper(:quoted)',
  'upper(:literal)',
  "'a'::text IN (:literal)",
  ':third::float8 = 1 / 3::float8',
  ':a IS NULL',
  '(SELECT w FROM (SELECT * FROM (VALUES (1, 3, 2, 3), (2, 1, 3, 2), (3, 2, 1, 1)) v (w, x, y, z) ORDER BY w > 0, :from LIMIT 1) s)',
  "date '2030-01-01' + :len",
];

test('on one PostgreSQL server', async ({ box, server }) => {
  await test.step('generated expressions have the values and types that they have under pgbench', async () => {
    await server.sql(`CREATE TABLE part (cents integer, shelf smallint); INSERT INTO part VALUES (200, 1);
    CREATE TABLE seen (round int, expression text, value text, type text);
    CREATE FUNCTION is_valid(queries text[]) RETURNS boolean LANGUAGE plpgsql AS $$ DECLARE query text; BEGIN
      FOREACH query IN ARRAY queries LOOP EXECUTE query; END LOOP; RETURN true; EXCEPTION WHEN others THEN RETURN false; END $$`);
    // pgbench gives up at its first error, so expressions that overflow or mix types are left out.
    const candidates = [...new Set(await fc.sample(expressions, { seed: 16, numRuns: 400 }))];
    const queriesFor = (expression) =>
      ROUNDS.a.map((_, round) => {
        const known = { ...GIVEN, total: '300.50', third: '0.3333333333333333', copy: '300.5' };
        const filled = expression.replace(
          /(?<!:):(\w+)/g,
          (_, name) => known[name] ?? ROUNDS[name][round].replace(/\.0$/, ''),
        );
        return `$q$SELECT ${filled} FROM part$q$`;
      });
    const verdicts = await server.sql(
      `SELECT is_valid(queries) FROM (VALUES ${candidates.map((each) => `(ARRAY[${queriesFor(each)}])`)}) v (queries)`,
    );
    const chosen = [...CHOSEN, ...candidates.filter((_, at) => verdicts[at].is_valid)];
    expect(chosen.length).toBeGreaterThan(150);
    const script = box.write(
      'typed.sql',
      `\\set i :i + 1
${Object.entries(ROUNDS)
  .map(
    ([name, values]) =>
      `\\set ${name} CASE ${values.map((value, at) => `WHEN :i = ${at + 1} THEN ${value}`).join(' ')} END`,
  )
  .join('\n')}
BEGIN;
DECLARE once CURSOR FOR SELECT 300.50 AS total, 1 / 3::float8 AS third, '1,200' AS list, quote_literal('a') AS literal;
FETCH once \\gset
\\set copy :total
${chosen.map((each, at) => `INSERT INTO seen SELECT :i, ${at}, x::text, pg_typeof(x) FROM (SELECT ${each} FROM part) t (x);`).join('\n')}
COMMIT;`,
    );
    const given = defining({ ...GIVEN, i: 0 });
    const takeRows = async () =>
      (await server.sql('WITH gone AS (DELETE FROM seen RETURNING *) SELECT * FROM gone ORDER BY 1, 2')).map(
        ({ round, expression, value, type }) => `${chosen[expression]} in round ${round}: ${value}, ${type}`,
      );
    server.tool('pgbench', '-n', '-t', '6', '-f', script, ...given);
    const expected = await takeRows();
    expect(expected).toHaveLength(6 * chosen.length);
    for (const flags of [[], ['--driver', 'stock'], ['--no-prepare']]) {
      const run = await box.run([
        '--script',
        script,
        ...given,
        '--db',
        server.url,
        '--in-place',
        ...ONE,
        ...counted(6),
        '--warmup',
        '0ms',
        ...flags,
      ]);
      expect(await takeRows()).toEqual(expected);
      const generated = run.series[0].facts.statements.slice(3 + CHOSEN.length);
      if (flags.length === 0) expect(generated.filter(({ prepared }) => !prepared)).toEqual([]);
    }
  });

  await test.step('-D holds SQL or text on both databases, and text that pgbench would refuse still works', async () => {
    const setup = `CREATE TABLE part (id integer PRIMARY KEY, cents integer, label text, day text);
    INSERT INTO part VALUES (1, 200, 'two words', '2030-01-31'), (2, 300, '7', '007'), (3, 400, '@bob', 'x')`;
    const given = {
      col: 'cents',
      ids: '1,2',
      way: 'DESC',
      words: 'two words',
      day: '2030-01-31',
      code: '007',
      who: '@bob',
      half: '0.50',
    };
    const cases = {
      'SELECT max(:col) FROM part': '400',
      'SELECT count(*) FROM part WHERE id IN (:ids)': '2',
      'SELECT id FROM part ORDER BY id :way': '3',
      'SELECT :col FROM part WHERE label = :words': '200',
      'SELECT id FROM part WHERE day = :day': '1',
      'SELECT id FROM part WHERE day = :code': '2',
      'SELECT id FROM part WHERE label = :who': '3',
      'SELECT count(*) FROM part WHERE id + 0 > :half': '3',
      'SELECT id FROM part WHERE label = :seven AND :ten > :seven': '2',
      'SELECT count(*) FROM part WHERE :name IS NOT NULL AND label <> :name': '3',
    };
    const script = `\\set seven 7\n\\set ten 10\n\\set name 'cents'\n${Object.keys(cases).join(';\n')}`;
    const words = [
      'try',
      '--setup',
      box.write('t.sql', setup),
      '--script',
      box.write('s.sql', script),
      ...defining(given),
    ];
    const trials = JSON.parse(await box.ok([...words, '--db', 'sqlite', '--db', server.url, '--format', 'json']));
    expect(
      trials.map(({ statements }) => Object.fromEntries(statements.map(({ text, rows }) => [text, rows[0]?.[0]]))),
    ).toEqual([cases, cases]);
    expect(await box.ok(words)).toMatch(/max\(cents\)\s[^]*?\b400\b/);
  });

  await test.step('a generic plan is shown and flagged, and a query that hangs fails the run', async () => {
    await server.sql(`CREATE TABLE task AS SELECT n AS id, CASE WHEN n > 29990 THEN 7 ELSE n % 2 END AS state FROM generate_series(1, 30000) n;
    CREATE INDEX ON task (state); ANALYZE task`);
    const inPlace = (name, text) => ['--db', server.url, '--in-place', '--script', box.write(name, text)];
    const query = 'SELECT id FROM task WHERE state = :s LIMIT 1';
    const rare = ['try', ...inPlace('rare.sql', `\\set s 7\n${query}`), '--format', 'json'];
    const tried = async (...flags) => JSON.parse(await box.ok([...rare, ...flags]))[0].statements[0];
    expect((await tried('--no-prepare')).plan.join()).toContain('Index Scan');
    expect(await tried()).toMatchObject({
      plan: expect.arrayContaining([expect.stringContaining('Seq Scan on task')]),
      hints: expect.arrayContaining([expect.stringMatching(/generic plan.*Index Scan/)]),
    });

    const mix = `\\set s choice(0, 1, 0, 1, 0, 1, 0, 1, 0, 7)\n${query}`;
    const copy =
      'CREATE TABLE task AS SELECT n AS id, CASE WHEN n > 29990 THEN 7 ELSE n % 2 END AS state FROM generate_series(1, 30000) n; CREATE INDEX ON task (state)';
    const run = await box.run([
      ...['--db', server.url, '--setup', box.write('task.sql', copy), '--script', box.write('mix.sql', mix)],
      '--with-data',
      ...['--vary', 'plan_cache_mode=auto,force_custom_plan', '--seed', '1', ...ONE, ...counted(50)],
    ]);
    expect(run.findings.filter(({ code }) => code === 'generic-plan')).toMatchObject([
      { where: [{ series: 0 }], evidence: expect.stringMatching(/Seq Scan on task.*for 7.*Index Scan.*pages read/) },
    ]);

    const hung = await box.cli([
      'run',
      ...inPlace('hang.sql', 'SELECT pg_sleep(100)'),
      '--timeout',
      '400ms',
      ...ONE,
      ...BRIEF,
    ]);
    expect(hung).toMatchObject({ code: 1, stdout: expect.stringContaining('57014') });
  });

  await test.step("in place, pgbench's workloads take their scale from the tables", async () => {
    server.tool('pgbench', '--initialize', '--init-steps=dt');
    const words = ['run', '--workload', 'simple-update', '--db', server.url, '--in-place', ...ONE, ...counted(20)];
    expect(await box.cli(words)).toMatchObject({ code: 2, stderr: expect.stringContaining('give -D scale') });
    await server.sql('INSERT INTO pgbench_branches SELECT generate_series(1, 50)');
    const highest = async () => (await server.sql('SELECT max(bid) FROM pgbench_history'))[0].max;
    await box.ok([...words, '-D', 'scale=1']);
    expect(await highest()).toBe(1);
    expect((await box.run(words.slice(1))).series[0].variables).toEqual({ scale: '50' });
    expect(await highest()).toBeGreaterThan(10);
  });
});

test('on SQLite, a run fails if its check never returns', async ({ box }) => {
  const endless = 'WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT count(*) FROM c';
  const running = (text, ...flags) =>
    box.start(['run', '--script', box.write('s.sql', text), ...ONE, ...BRIEF, ...flags]).ended;
  expect(await running('SELECT 1', '--check', endless, '--timeout', '300ms')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('The check ran past the statement timeout of 300 ms'),
  });
});

test('no built-in workload has a finding about its SQL, or runs unprepared', async ({ box }) => {
  const workloads = Object.values(builtInWorkloads()).filter(({ scripts }) => scripts.length > 0);
  const sizes = workloads
    .flatMap(({ variables }) => Object.entries(variables))
    .filter(([, each]) => each.whole && each.default > 1000);
  const run = await box.run([
    ...workloads.flatMap(({ name }) => ['--workload', name]),
    ...defining(Object.fromEntries(sizes.map(([name]) => [name, 1000]))),
    ...['--db', 'sqlite', '--db', 'postgres', '--durability', 'none', '--warmup', '0ms', ...ONE, ...counted(120)],
  ]);
  expect(run.samples.map(({ ops }) => ops)).toEqual(Array(2 * workloads.length).fill(120));
  expect(run.findings.filter(({ code }) => /errors|no-rows|no-operations|generic-plan/.test(code))).toEqual([]);
  expect(run.series.flatMap(({ facts }) => facts.statements).filter(({ prepared }) => !prepared)).toEqual([]);
});

test('on SQLite, a run names the script that fails and the writes that find nothing', async ({ box }) => {
  const setup = 'CREATE TABLE note (id integer PRIMARY KEY CHECK (id > 0)); INSERT INTO note VALUES (1), (2)';
  const { findings, series, notices } = await box.run([
    ...['--setup', box.write('t.sql', setup), '--set', 'journal_mode=OFF', '--warmup', '0ms', ...ONE, ...counted(600)],
    ...['--script', `${box.write('drop.sql', 'WITH one AS (SELECT 1 AS id) DELETE FROM note WHERE id IN one')}@5`],
    ...['--script', box.write('bad.sql', 'INSERT INTO note VALUES (0)')],
  ]);
  expect(findings.filter(({ code }) => /errors|no-rows|setting-ignored/.test(code))).toMatchObject([
    { evidence: expect.stringMatching(/\(100 % of bad/) },
    { evidence: expect.stringMatching(/In drop.* changed a row in only 0\.\d+ % of its calls/) },
  ]);
  expect(series[0].facts.settings.journal_mode).toBe('OFF');
  expect(notices.join()).toContain('cache_size=-2000');
});

test('on SQLite, a double-quoted string in a trigger or view is named as the cause', async ({ box }) => {
  const file = new Database(box.path('old.db')).unsafeMode(true);
  file.exec(`CREATE TABLE t (n); CREATE TABLE log (what); CREATE VIEW v AS SELECT 'seen' AS what;
    CREATE TRIGGER g AFTER INSERT ON t BEGIN INSERT INTO log VALUES ('added'); END;
    PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, '''', '"')`);
  file.close();
  for (const sql of ['INSERT INTO t VALUES (1)', 'SELECT * FROM v']) {
    expect(await box.cli(['try', '--db', 'old.db', '--script', box.write('s.sql', sql)])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/better-sqlite3.*single quotes.*trigger or view/),
    });
  }
});

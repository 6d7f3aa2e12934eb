// Data that is kept between runs, and carried on with between samples. Each set-up here makes over 128 MB.
import { readdirSync, rmSync, statSync, truncateSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from './support/app.ts';
import { counted, until } from './support/sandbox.ts';
import { WarmCommandLine } from './support/warm.ts';

const BALLAST = {
  sqlite: `CREATE TABLE ballast AS WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 140)
    SELECT zeroblob(1000000) AS bytes FROM n;`,
  postgres: `CREATE TABLE ballast (filler char(1000)) WITH (fillfactor = 10);
    INSERT INTO ballast SELECT '' FROM generate_series(1, 17000);`,
};
/** `made` tells one seeding from another. */
const TABLES = `CREATE TABLE made AS SELECT CAST(random() AS text) AS mark; CREATE TABLE events (id integer PRIMARY KEY);
  CREATE TABLE jobs (id integer PRIMARY KEY, taken int);
  WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200) INSERT INTO jobs SELECT i, 0 FROM n;`;
const THRICE = ['--clients', '1', '--rate', '400', '--duration', '400ms', '--warmup', '0ms', '--repeats', '3'];

for (const database of ['sqlite', 'postgres']) {
  const using = (box, script, more = '') => [
    ...['--db', database, '--script', box.write('script.sql', script)],
    ...['--setup', box.write('setup.sql.gz', gzipSync(`${BALLAST[database]}${TABLES}${more}`))],
  ];
  const seeds = async (box) => JSON.parse(await box.ok(['seeds', '--format', 'json']));

  test(`${database}: a large seeding serves later runs as it was made, until its file goes @slow`, async ({ box }) => {
    const script = 'SELECT mark, (SELECT count(*) FROM events) FROM made; INSERT INTO events VALUES (1)';
    const seen = async (more?, env?) =>
      JSON.parse(await box.ok(['try', ...using(box, script, more), '--format', 'json'], { env }))[0].statements[0].rows;
    const first = await seen();
    expect(first).toEqual([[expect.any(String), '0']]);
    expect(await seeds(box)).toMatchObject([{ database: expect.stringMatching(new RegExp(database, 'i')) }]);
    const [entry] = readdirSync(box.path('home', 'seeds'));
    expect(statSync(box.path('home', 'seeds', entry)).mode & 0o077).toBe(0);
    expect([await seen(), await seen()]).toEqual([first, first]);
    // Its engine is not killed for being slow to stop, which on a busy machine costs the real one its seed.
    const patient = new WarmCommandLine();
    const stopped = patient.run(['run', ...using(box, script)], box.path(), box.env);
    await until(() =>
      box.leftovers().some((name) => readdirSync(box.path('tmp', name)).some((it) => /^(postgres|sample)/.test(it))),
    );
    patient.child.kill('SIGINT');
    expect((await stopped.finally(() => patient.end())).code).toBe(130);
    expect(await seen()).toEqual(first);
    const data = box.path('home', 'seeds', entry, 'data');
    truncateSync(database === 'sqlite' ? data : `${data}/global/pg_control`, 4096);
    const afterDamage = await seen();
    expect(afterDamage).not.toEqual(first);
    expect(await seen('SELECT 1;')).not.toEqual(afterDamage);
    rmSync(box.path('setup.sql.gz'));
    await box.ok(['doctor']);
    expect([readdirSync(box.path('home', 'seeds')), box.leftovers()]).toEqual([[], []]);
  });

  test(`${database}: a reset undoes all that a sample did, also between variants @slow @versions`, async ({ box }) => {
    const unlogged = database === 'postgres' ? 'UNLOGGED' : '';
    const more = `CREATE ${unlogged} TABLE cache AS SELECT * FROM jobs; CREATE TABLE doomed (id int);`;
    // Each line fails if an earlier sample's is still in effect.
    const script = `SELECT 1 AS fresh FROM jobs WHERE id = 7 AND taken = 0 \\gset
      SELECT 1 AS fresh FROM cache WHERE id = 7 \\gset
      UPDATE jobs SET taken = 1; DELETE FROM cache; INSERT INTO events SELECT id FROM jobs;
      CREATE INDEX taken_jobs ON jobs (taken); DROP TABLE doomed;`;
    const variant = box.write('variant.sql', 'CREATE INDEX cached ON cache (id)');
    const load = ['--variant', `indexed=${variant}`, '--clients', '1', ...counted(1), '--repeats', '3'];
    const { samples } = await box.run([...using(box, script, more), ...load]);
    expect(samples.map(({ ops, errors }) => [ops, errors])).toEqual(Array(6).fill([1, {}]));
    expect(box.leftovers()).toEqual([]);
  });

  test(`${database}: samples carry on only with data that they cannot tell from fresh @slow`, async ({ box }) => {
    const carried = async (script, load = THRICE, more = '') => {
      const { samples } = await box.run([
        ...using(box, script, more),
        '--check',
        'SELECT count(*) FROM events',
        ...load,
      ]);
      expect(samples.flatMap(({ errors }) => Object.keys(errors))).toEqual([]);
      return samples.map(({ carriedOn }) => carriedOn === true);
    };
    const insert = '\\set id sequence()\nINSERT INTO events VALUES (:id);';
    expect(await carried(insert)).toEqual([false, true, true]);
    expect(await carried(insert, ['--clients', '1', ...counted(5), '--repeats', '2'])).toEqual([false, false]);
    expect(await carried(`${insert}\nSELECT count(*) FROM events`)).toEqual([false, false, false]);
    const trigger = {
      sqlite: 'CREATE TRIGGER noted AFTER INSERT ON events BEGIN UPDATE jobs SET taken = 1; END',
      postgres: `CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE jobs SET taken = 1; RETURN NEW; END';
        CREATE TRIGGER noted AFTER INSERT ON events EXECUTE FUNCTION note()`,
    };
    expect(await carried(insert, THRICE, trigger[database])).toEqual([false, false, false]);
    await box.ok(['seeds', 'clear']);
    expect(await seeds(box)).toEqual([]);
  });
}

test('a server is not kept once a script that only seemed to read has changed its data @slow', async ({ box }) => {
  const writes = 'CREATE FUNCTION f() RETURNS void LANGUAGE sql AS $$ UPDATE jobs SET taken = 1 $$';
  const words = ['--db', 'postgres', '--setup', box.write('setup.sql', `${BALLAST.postgres}${TABLES}${writes}`)];
  await box.ok(['run', ...words, '--script', box.write('f.sql', 'SELECT f()'), '--clients', '1', ...counted(1)]);
  const script = box.write('taken.sql', 'SELECT sum(taken) FROM jobs');
  const [trial] = JSON.parse(await box.ok(['try', ...words, '--script', script, '--format', 'json']));
  expect(trial.statements[0].rows).toEqual([['0']]);
});

test('the first run of a derived folder takes the rows that derive loaded, as a set-up leaves them @slow', async ({
  box,
}) => {
  const dump = `SET search_path = public; CREATE SCHEMA books; CREATE TABLE books.empty (id integer PRIMARY KEY);
    CREATE TABLE notes (id serial PRIMARY KEY, body text);
    INSERT INTO notes (body) SELECT repeat('x', 1500) FROM generate_series(1, 45000);`;
  const queries = box.write('q.sql', "INSERT INTO notes (body) VALUES ('new'); SELECT body FROM notes WHERE id = $1");
  await box.ok(['derive', box.write('dump.sql', dump), '--queries', queries, '--data', 'copy', '--out', 'out']);
  expect(JSON.parse(await box.ok(['seeds', '--format', 'json']))).toHaveLength(2);

  const plan = JSON.parse(box.read('out/plan.json'));
  const sql = {
    sqlite: `SELECT count(*), max(id) FROM notes; PRAGMA journal_mode; PRAGMA page_count; PRAGMA freelist_count;
      SELECT group_concat(sql) FROM sqlite_schema`,
    postgres: `SELECT count(*), max(id), current_setting('search_path'), (SELECT last_value FROM notes_id_seq) FROM notes;
      SELECT relname, relpages, reltuples, relallvisible, relowner::regrole FROM pg_class WHERE relname ~ '^(notes|empty)' ORDER BY 1`,
  };
  plan.workloads[0].scripts = [{ name: 'look', sql }];
  box.write('out/look.json', JSON.stringify(plan));
  async function look() {
    const { stdout, stderr } = await box.cli(['try', 'out/look.json', '--format', 'json']);
    const rows = JSON.parse(stdout).flatMap(({ statements }) => statements.map(({ rows }) => rows));
    return { rows, seedings: stderr.match(/^Seeding out$/gm)?.length ?? 0 };
  }
  const kept = await look();
  await box.ok(['seeds', 'clear']);
  const fresh = await look();
  expect([kept.seedings, fresh.seedings > 0, kept.rows[0]]).toEqual([0, true, [['45000', '45000']]]);
  expect(kept.rows).toEqual(fresh.rows);
});

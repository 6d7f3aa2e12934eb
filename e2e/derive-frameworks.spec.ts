// What job queues, trackers and ORMs send, reduced to a few statements each.
import { expect } from '@playwright/test';
import { deriveAndRun, each, planIn } from './support/derive-and-run.ts';
import { test } from './support/postgres.ts';
import { forty, recordingOf } from './support/recordings.ts';

test.use({ isWarm: true });

const uuid = (n) => `${String(n).padStart(8, '0')}-0000-4000-8000-00000000abcd`;

test('a workload flushes its commits as its source does', async ({ box, server }) => {
  const durabilityOf = async (source, out) => {
    await box.ok(['derive', source, '--db', 'postgres', '--out', out]);
    const { durability, workloads } = JSON.parse(box.read(`${out}/plan.json`));
    return [durability, workloads[0].origin.durability];
  };
  expect(await durabilityOf(server.url, 'usual')).toEqual(['full', 'full']);
  await server.sql('ALTER DATABASE postgres SET synchronous_commit = off');
  expect(await durabilityOf(server.url, 'relaxed')).toEqual(['relaxed', 'relaxed']);
});

test('a queue that a function fills is not stocked, and a sweep that found nothing takes nothing', async ({ box }) => {
  const claim = `DELETE FROM jobs WHERE id IN (SELECT id FROM jobs WHERE task IN (1, 2) AND ($1::int[] IS NULL OR task = ANY($1))
    ORDER BY id LIMIT 1)`;
  const sweep = `DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE ended < $1 AND ($2::int[] IS NULL OR id = ANY($2)) LIMIT 100)`;
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE jobs (id serial PRIMARY KEY, task int NOT NULL);
     CREATE TABLE runs (id serial PRIMARY KEY, ended date NOT NULL);
     INSERT INTO runs (ended) VALUES ${forty(() => "'2020-06-01'")};
     CREATE FUNCTION add_job(task int) RETURNS int LANGUAGE sql AS 'INSERT INTO public.jobs (task) VALUES (task) RETURNING id';`,
    each((n) => [
      ['SELECT add_job($1)', [String(1 + (n % 2))], 1],
      [claim, [null], 1],
      [claim, [null], 0],
      ...(n % 20 ? [] : [[sweep, [`2020-01-${n / 2}`, null], 0]]),
      ...(n % 4 ? [] : [['SELECT * FROM runs', [], 40]]),
    ]),
  );
  expect(rowsOf('INSERT INTO')).toEqual([]);
  expect(rowsOf('DELETE FROM jobs')).toEqual([expect.closeTo(0.5, 1)]);
  expect([...rowsOf('DELETE FROM runs'), ...rowsOf('SELECT * FROM runs')]).toEqual([0, 40]);
});

test('values that come in arrays or through a subquery still find their rows in a lookalike', async ({ box }) => {
  const finish = `WITH done AS (UPDATE jobs SET state = given.state::stage FROM (SELECT unnest($1::uuid[]) AS id, unnest($2::text[]) AS state) given
    WHERE jobs.id = given.id AND jobs.state = 'running' RETURNING jobs.id) SELECT id FROM done`;
  const add = `INSERT INTO notes (queue, words) SELECT q.name, to_tsvector($2) FROM (SELECT $1 AS name) j JOIN queues q ON j.name = q.name`;
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TYPE stage AS ENUM ('running', 'finished');
     CREATE TABLE jobs (id uuid PRIMARY KEY, state stage NOT NULL); INSERT INTO jobs VALUES ${forty((n) => `'${uuid(n)}', 'finished'`)};
     CREATE TABLE queues (name text PRIMARY KEY); INSERT INTO queues VALUES ('invoices'), ('previews');
     CREATE TABLE notes (queue text REFERENCES queues, words tsvector);`,
    each((n) => [
      [finish, [`{${uuid(n)},${uuid(41 - n)}}`, '{finished,finished}'], 2],
      [add, [n % 2 ? 'invoices' : 'previews', `quarterly ledger number${n}`], 1],
    ]),
    ...['--data', 'lookalike'],
  );
  expect([...rowsOf('UPDATE jobs'), ...rowsOf('INSERT INTO notes')]).toEqual([2, 1]);
  expect(rowsOf('to_tsvector(:sent_')).toEqual([1]);
  const logged = planIn(box).workloads[0].scripts.map(({ logged }) => box.read(`out/${logged.postgres.file}`));
  expect(logged.join()).not.toMatch(/invoices|quarterly|00000000abcd/);
});

test('a write that only counts its rows, one that must be newer, and a poll by time repeat', async ({ box }) => {
  const at = (n) => `2020-01-01 00:00:${String(n + 10)}`;
  const gone = 'WITH gone AS (DELETE FROM jobs WHERE id = $1 RETURNING *) SELECT count(*) FROM gone';
  const position = `INSERT INTO positions VALUES ('events', $1) ON CONFLICT (stream) DO UPDATE SET seen = excluded.seen
    WHERE positions.seen < excluded.seen`;
  const rowsOf = await deriveAndRun(
    box,
    'postgres',
    `CREATE TABLE jobs (id serial PRIMARY KEY, size int); INSERT INTO jobs (size) VALUES ${forty((n) => n)};
     CREATE TABLE positions (stream text PRIMARY KEY, seen int); INSERT INTO positions VALUES ('events', 140);
     CREATE TABLE events (at timestamp, size int); INSERT INTO events VALUES ${forty((n) => `'${at(n)}', 0`)};`,
    each((n) => [
      ['BEGIN', [], 0],
      [gone, [String(100 + n)], 1, [['1']]],
      ['COMMIT', [], 0],
      [position, [String(100 + n)], 1],
      ['INSERT INTO events VALUES (now(), $1)', [String(n)], 1],
      ['SELECT size FROM events WHERE at > $1 ORDER BY at LIMIT 100', [at(n - 1)], 1],
    ]),
  );
  expect([...rowsOf('DELETE FROM jobs'), ...rowsOf('INTO positions')]).toEqual([1, 1]);
  expect(rowsOf('FROM events')).toEqual([expect.closeTo(1, 1)]);
  expect(planIn(box).workloads[0].coverage.unlike.filter(({ statement }) => /DELETE/.test(statement))).toEqual([]);
});

test('a guard that protects a check stays, and so does a quoted column that a trigger uses as text', async ({
  box,
}) => {
  const rowsOf = await deriveAndRun(
    box,
    'sqlite',
    `CREATE TABLE shows (id INTEGER PRIMARY KEY, taken int, state text, CHECK (taken <= 5));
     INSERT INTO shows VALUES ${forty((n) => [n, 0, "'open'"])};
     CREATE TABLE notes (what text); CREATE VIEW opened AS SELECT id FROM shows WHERE "state" = 'open';
     CREATE TRIGGER noting AFTER DELETE ON notes BEGIN INSERT INTO notes VALUES ("state"); END;`,
    each((n) => [
      ['UPDATE shows SET taken = taken + 1 WHERE id = ? AND taken < 5', [n], 1],
      ['SELECT id FROM opened', [], 40],
    ]),
  );
  expect([...rowsOf('FROM opened'), ...rowsOf('OR true')]).toEqual([40]);
});

test('a window of recent rows is not taken for a poll', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    'sqlite',
    `CREATE TABLE hits (at int); INSERT INTO hits VALUES ${forty((n) => 1000 + n)};`,
    each((n) => [
      ['INSERT INTO hits VALUES (?)', [n], 1],
      ['SELECT at FROM hits WHERE at > ?', [900 + n], 40],
    ]),
  );
  expect(rowsOf('FROM hits')).toEqual([40]);
});

test('a queue in a column of BLOB keeps its numbers, and its trigger with text in double quotes', async ({ box }) => {
  const rowsOf = await deriveAndRun(
    box,
    'sqlite',
    `CREATE TABLE totals (name text, total int); INSERT INTO totals VALUES ('count', 0);
     CREATE TABLE cache (key BLOB UNIQUE); INSERT INTO cache VALUES ${forty((n) => 500 + n)};
     CREATE TRIGGER counting AFTER INSERT ON cache BEGIN UPDATE totals SET total = total + 1 WHERE name = "count"; END;`,
    each((n) => [
      ['INSERT INTO cache VALUES (?)', [600 + n], 1],
      ['SELECT key FROM cache WHERE ? < key AND key < ? ORDER BY key DESC LIMIT 1', [0, 99999], 1],
    ]),
  );
  expect(rowsOf('FROM cache')).toEqual([1]);
  expect(planIn(box).workloads[0].omissions).toEqual([]);
  expect(box.read('out/indexes.sqlite.sql')).toContain("name = 'count'");
});

test('a claim that never finds a job counts against the match, with its commit', async ({ box }) => {
  const traffic = each((n) => [
    ['INSERT INTO jobs (ready) VALUES (?)', [0], 1],
    ['BEGIN IMMEDIATE', [], 0],
    ['SELECT id FROM jobs WHERE ready > 0 ORDER BY id LIMIT 1', [], 1],
    ['DELETE FROM jobs WHERE id = ?', [n], 1],
    ['COMMIT', [], 0],
  ]);
  const dump = box.write(
    'd.sql',
    'CREATE TABLE jobs (id INTEGER PRIMARY KEY, ready int); INSERT INTO jobs VALUES (99, 0);',
  );
  await box.ok([
    'derive',
    dump,
    '--log',
    box.write('r', recordingOf(traffic, 'sqlite')),
    '--db',
    'sqlite',
    '--out',
    'out',
  ]);
  const { unlike } = planIn(box).workloads[0].coverage;
  expect(unlike.filter(({ statement }) => statement.startsWith('DELETE'))).toMatchObject([
    { rows: { application: 1, workload: 0 }, time: { application: expect.closeTo(2 / 5) } },
  ]);
});

test('a poll, a store of results, named attributes and a row that is found and touched do as they did', async ({
  box,
}) => {
  const inOne = (...statements) => [['BEGIN IMMEDIATE', [], 0], ...statements, ['COMMIT', [], 0]];
  const rowsOf = await deriveAndRun(
    box,
    'sqlite',
    `CREATE TABLE events (id INTEGER PRIMARY KEY, size int); INSERT INTO events VALUES ${forty((n) => [n, n])};
     CREATE TABLE results (key text PRIMARY KEY); INSERT INTO results VALUES ${forty((n) => `'earlier-${n}'`)};
     CREATE TABLE issues (id INTEGER PRIMARY KEY, seen int); INSERT INTO issues VALUES ${forty((n) => [n, 0])};
     CREATE TABLE tags (issue int REFERENCES issues, name text, PRIMARY KEY (issue, name));
     INSERT INTO tags SELECT id, 'owner' FROM issues;
     CREATE TABLE stars (issue_id int, fan int, UNIQUE (issue_id, fan)); INSERT INTO stars VALUES (1, 1);
     CREATE TABLE alerts (id INTEGER PRIMARY KEY, fan int, seen int); INSERT INTO alerts VALUES ${forty((n) => [n, 500 + n, 0])};`,
    each((n) => [
      ['INSERT INTO events (size) VALUES (?)', [700 + n], 1],
      ['SELECT * FROM events WHERE id > ? ORDER BY id', [n - 1], 1],
      ['INSERT OR REPLACE INTO results VALUES (?)', [`result-${n}`], 1],
      ['DELETE FROM results WHERE key = ?', [`result-${n}`], 1],
      ['INSERT INTO tags VALUES (?, ?)', [n, n % 2 ? 'size' : 'colour'], 1],
      ['SELECT * FROM tags WHERE issue = ?', [n], 2],
      ...inOne(
        ['INSERT INTO stars VALUES (?, ?)', [n, 2], 1],
        ['UPDATE issues SET seen = ? WHERE id = ?', [900 + n, n], 1],
      ),
      ...inOne(
        ['SELECT id, seen FROM alerts WHERE fan = ? LIMIT 1', [500 + n], 1],
        ['UPDATE alerts SET seen = ? WHERE id = ?', [900 + n, n], 1],
      ),
      ...(n % 4 ? [] : [['SELECT * FROM results', [], 40]]),
    ]),
  );
  expect(rowsOf('FROM events')).toEqual([expect.closeTo(1, 1)]);
  expect(rowsOf('SELECT * FROM results')[0]).toBeLessThan(50);
  expect(rowsOf('FROM tags')[0]).toBeLessThanOrEqual(2);
  expect([...rowsOf('INTO tags'), ...rowsOf('UPDATE issues'), ...rowsOf('UPDATE alerts')]).toEqual([1, 1, 1]);
  expect(rowsOf('INSERT INTO alerts')).toEqual([]);
});

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { test } from './support/postgres.ts';
import { counted, descendantsOf, until } from './support/sandbox.ts';

test.use({ isWarm: true });

const SCHEMA = `CREATE TABLE docs (id int PRIMARY KEY, body text NOT NULL);
INSERT INTO docs SELECT n, 'text ' || n FROM generate_series(1, 50) n;
CREATE SCHEMA acme;
CREATE TABLE acme.docs AS TABLE docs;`;
const workloadIn = (box) => JSON.parse(box.read('out/plan.json')).workloads[0];

test("a server's own log is read whole behind a prefix, and a costly statement that is missing leaves no winner @versions", async ({
  box,
  server,
}) => {
  const never = new AbortController().signal;
  await server.sql(SCHEMA);
  await server.sql('CREATE DATABASE staging');
  await server.local.stopCleanly(never);
  const logging = { logging_collector: 'on', log_filename: 'pg.log', log_line_prefix: '%m [%p] %q%u@%d ' };
  await server.local.start({ ...logging, log_min_messages: 'warning', log_min_duration_statement: '0' }, never);
  const { port } = server.local.login;
  const send = (database, ...messages) =>
    server.tool('psql', '-p', String(port), database, ...messages.flatMap((each) => ['-c', each]));
  send('staging', SCHEMA, 'DELETE FROM docs');
  send(
    'postgres',
    "INSERT INTO docs VALUES (1, 'again')",
    'SELECT pg_sleep(2) FROM docs WHERE id = 1',
    'SET search_path = acme',
    ...[1, 2].map(
      (id) => `SELECT body FROM docs WHERE id = ${id}; UPDATE docs SET body = 'v${id}'\n\nWHERE id = ${id};`,
    ),
  );
  const logged = () => readFileSync(join(server.local.dataFolder, 'log/pg.log'), 'utf8');
  await until(() => logged().includes("'v2'"));
  box.write('compose.log', logged().replace(/^(?=.)/gm, 'db-1  | '));

  const url = server.url.replace(/:\d+\//, `:${port}/`);
  const said = await box.ok(['derive', url, '--log', 'compose.log', '--out', 'out']);
  expect(said).toMatch(/will name no winner[^]*pg_sleep[^]*They failed/);
  const shared = workloadIn(box).scripts.filter(({ sql }) => sql.sqlite);
  expect(shared).toMatchObject([{ weight: 2 }]);
  expect(box.read(`out/${shared[0].sql.postgres.file}`)).toMatch(
    /BEGIN;\n(\\protocol simple\n)?SELECT body FROM "?acme"?\.docs .*\n-- It gives body a new value.*\nUPDATE "?acme"?\.docs SET .* WHERE id = .*\nCOMMIT;/,
  );
  const answer = await box.ok(['run', 'out/plan.json', '--clients', '2', ...counted(20)]);
  expect(answer).toMatch(/No winner: only [^]*depends on BEGIN IMMEDIATE[^]*Missing is [^]*pg_sleep/);
});

test("a SQLite application's plain BEGIN fails as locked, and its cure can be tried", async ({ box }) => {
  box.write(
    'schema.sql',
    'PRAGMA foreign_keys = ON;\nCREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT NOT NULL);',
  );
  box.write(
    'q.sql',
    'BEGIN;\nSELECT body FROM notes WHERE id = :id;\nUPDATE notes SET body = ? WHERE id = :id;\nCOMMIT;',
  );
  await box.ok(['derive', 'schema.sql', '--queries', 'q.sql', '--rows', '50', '--out', 'out']);
  // With a pause after the read, the clients overlap on any machine.
  const file = `out/${workloadIn(box).scripts[0].sql.sqlite.file}`;
  box.write(file, box.read(file).replace('\nUPDATE', '\n\\sleep 5 ms\nUPDATE'));
  const flags = ['out/plan.json', '--db', 'sqlite', '--clients', '4', ...counted(40)];
  expect(await box.ok(['run', ...flags])).toMatch(/--vary\s+begin=deferred,immediate/);
  const points = await box.points([...flags, '--vary', 'begin=deferred,immediate']);
  expect(points.map(({ errors }) => errors > 0)).toEqual([true, false]);
});

test('derive fails and writes nothing if its scratch server dies', async ({ box }) => {
  box.write('schema.sql', SCHEMA);
  box.write('q.sql', Array.from({ length: 100 }, (_, n) => `SELECT body AS b${n} FROM docs WHERE id = $1;`).join('\n'));
  const running = box.start(['derive', 'schema.sql', '--queries', 'q.sql', '--out', 'out']);
  await running.says(/Writing the scripts/);
  const postmaster = descendantsOf(running.child.pid).find(({ command }) => /postgres\W.*-D/.test(command));
  process.kill(postmaster.pid, 'SIGQUIT');
  const { code, stderr } = await running.ended;
  expect([code, stderr]).toEqual([1, expect.stringContaining('The scratch PostgreSQL server stopped')]);
  expect(existsSync(box.path('out'))).toBe(false);
});

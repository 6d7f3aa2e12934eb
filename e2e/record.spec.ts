import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from './support/app.ts';
import { test } from './support/postgres.ts';
import { counted, parseNdjson, ROOT } from './support/sandbox.ts';

const statementsIn = (box, file) => parseNdjson(box.read(file)).filter(({ type }) => type === 'statement');
const moduleAt = (name) => JSON.stringify(join(ROOT, 'node_modules', name));
const nodeProgram = (open) => `const db = ${open};
  db.exec('CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT UNIQUE)');
  for (const name of ['a', 'é', 'a']) try { db.prepare('INSERT INTO t (name) VALUES (?)').run(name); } catch {}
  console.log(String(db.prepare('SELECT name FROM t WHERE id > ?').all(0).length));
  process.exit(7);`;

const PROGRAMS = {
  'better-sqlite3': [process.execPath, '-e', nodeProgram(`require(${moduleAt('better-sqlite3')})('app.db')`)],
  'node:sqlite': [process.execPath, '-e', nodeProgram("new (require('node:sqlite').DatabaseSync)('app.db')")],
  Python: [
    'python3',
    '-c',
    `import sqlite3, sys
db = sqlite3.connect('app.db', isolation_level=None)
db.execute('CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT UNIQUE)')
for name in ['a', 'é', 'a']:
    try: db.execute('INSERT INTO t (name) VALUES (?)', [name])
    except sqlite3.Error: pass
print(len(db.execute('SELECT name FROM t WHERE id > ?', [0]).fetchall()))
sys.exit(7)`,
  ],
  Ruby: [
    'ruby',
    '-e',
    `require 'sqlite3'
db = SQLite3::Database.new('app.db')
db.execute('CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT UNIQUE)')
['a', "\\u00e9", 'a'].each { |name| db.execute('INSERT INTO t (name) VALUES (?)', [name]) rescue nil }
puts db.execute('SELECT name FROM t WHERE id > ?', [0]).length
exit 7`,
  ],
};

for (const [driver, command] of Object.entries(PROGRAMS))
  test(`${driver} is heard with its values, rows and errors, and behaves as it did`, async ({ box }) => {
    const ended = await box.cli(['record', '--out', 'r', '--', ...command]);
    expect(ended).toMatchObject({
      code: 7,
      stdout: '2\n',
      stderr: expect.stringMatching(/kilohertz derive .*app\.db/),
    });
    expect(statSync(box.path('r')).mode & 0o777).toBe(0o600);
    expect(statementsIn(box, 'r').slice(1)).toMatchObject([
      { values: ['a'], rows: 1, rowid: 1 },
      { values: ['é'], rows: 1, rowid: 2 },
      { values: ['a'], error: { message: expect.stringContaining('UNIQUE') } },
      { sql: 'SELECT name FROM t WHERE id > ?', values: [0], rows: 2 },
    ]);
  });

test('a recording replaces no file, and a full disk stops only the recording', async ({ box }) => {
  const command = ['--', ...PROGRAMS['node:sqlite']];
  expect((await box.cli(['record', '--out', box.write('r', 'mine'), ...command])).code).toBe(2);
  expect(box.read('r')).toBe('mine');
  expect(await box.cli(['record', '--out', '/dev/full', ...command])).toMatchObject({
    code: 7,
    stdout: '2\n',
    stderr: expect.stringMatching(/full|space/),
  });
});

test('silence names the drivers that can be heard', async ({ box }) => {
  expect((await box.cli(['record', '--out', 'r', '--', 'true'])).stderr).toMatch(/better-sqlite3.*Python.*Ruby/s);
});

test('the proxy hears each protocol over TLS, and no password', async ({ box, server }) => {
  const program = `const client = new (require(${moduleAt('pg')}).Client)(process.env.DATABASE_URL);
    client.connect().then(async () => {
      await client.query('SELECT 1; SELECT * FROM posts, generate_series(1, 3)');
      await client.query('SELECT $1::bytea', [Buffer.from([0, 255])]);
      for (const n of [1, 2]) await client.query({ name: 'n', text: 'SELECT generate_series(1, $1::int)', values: [n] });
      await client.query('SELECT 1 / 0').catch(() => {});
      console.log((await client.query('SELECT ssl::text FROM pg_stat_ssl WHERE pid = pg_backend_pid()')).rows[0].ssl);
      await client.end();
    });`;
  const url = `${server.url}?sslmode=require`;
  const ended = await box.cli(['record', '--out', 'r', '--db', url, '--', process.execPath, '-e', program]);
  expect(ended).toMatchObject({ code: 0, stdout: 'true\n' });
  expect(ended.stderr + box.read('r')).not.toContain(server.password);
  expect(statementsIn(box, 'r').slice(-5, -1)).toMatchObject([
    { protocol: 'extended', values: ['\\x00ff'] },
    { protocol: 'prepared', rows: 1 },
    { protocol: 'prepared', rows: 2 },
    { protocol: 'simple', error: { code: '22012' } },
  ]);
});

test('a derived workload replays values together, feeds a queue, and finds what the application found', async ({
  box,
}) => {
  const open = `const db = require(${moduleAt('better-sqlite3')})('app.db');`;
  const install = `${open} db.exec(\`
    CREATE TABLE events (id INTEGER PRIMARY KEY, tenant INTEGER NOT NULL, day INTEGER NOT NULL);
    CREATE INDEX by_day ON events (tenant, day);
    CREATE TABLE jobs (id INTEGER PRIMARY KEY, payload TEXT NOT NULL);
    WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 2999)
      INSERT INTO events SELECT i, i / 300, i FROM n;\`)`;
  // A tenant's days are its own, so values that were drawn apart would mostly find nothing.
  const traffic = `${open} for (let i = 0; i < 100; i++) {
    const [tenant, day] = [i % 10, (i % 10) * 300 + i];
    db.prepare('SELECT id FROM events WHERE tenant = ? AND day >= ? AND day < ?').all(tenant, day, day + 50);
    db.prepare('INSERT INTO jobs (payload) VALUES (?)').run('job ' + i);
    db.transaction(() => {
      const { id } = db.prepare('SELECT id FROM jobs ORDER BY id LIMIT 1').get();
      db.prepare('DELETE FROM jobs WHERE id = ?').run(id);
    }).immediate();
  }`;
  await box.ok(['-e', install], { command: [process.execPath] });
  await box.ok(['record', '--out', 'r', '--', process.execPath, '-e', traffic]);
  // A last line that was cut off.
  box.write('cut', `${box.read('r')}{"type":"statem`);
  for (const data of ['copy', 'lookalike']) {
    const noPostgres = { env: { KILOHERTZ_POSTGRES_BIN: 'none' } };
    await box.ok(['derive', 'app.db', '--log', 'cut', '--db', 'sqlite', '--data', data, '--out', data], noPostgres);
    const [point] = await box.points([`${data}/plan.json`, '--clients', '1', ...counted(600)]);
    expect([point.errors, point.findings.includes('no-rows')]).toEqual([0, false]);
    const queries = await box.ok(['show', 'last', '--format', 'queries']);
    expect(queries).toMatch(/FROM events.*,50\r?$/m);
    expect(queries).toMatch(/DELETE FROM jobs.*,1\r?$/m);
  }
});

test("a role's password, and a named value that was never sent, are not recorded", async ({ box }) => {
  const program = `const db = require(${moduleAt('better-sqlite3')})('app.db');
    db.prepare('SELECT :name').get({ name: 'a', unused: 'CNRY' });
    try { db.exec("ALTER ROLE bob PASSWORD 'CNRY'"); } catch {}`;
  await box.ok(['record', '--out', 'r', '--', process.execPath, '-e', program]);
  expect(statementsIn(box, 'r')).toMatchObject([{ values: { name: 'a' } }, { sql: 'ALTER ROLE bob …' }]);
  expect(box.read('r')).not.toContain('CNRY');
});

import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Keeper } from '../privacy/keeper.ts';
import { ledgerColumnsOf } from '../privacy/ledgers.ts';
import { sqliteSource } from '../sources/sqlite.ts';
import { setupFiles, SqliteTarget } from '../target.ts';
import { loadRows } from './index.ts';
import { Ladder } from './masks/ladder.ts';
import { prefixMask } from './masks/prefixes.ts';
import { Tokens } from './masks/tokens.ts';
import { sizeOf } from './size.ts';

const SEEDED = { seed: 17, numRuns: 200 };
const DAY_MS = 864e5;
const ago = (days) => new Date(Date.now() - days * DAY_MS).toISOString();

const SHOP = `
  CREATE TABLE n AS WITH RECURSIVE up (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM up WHERE i < 600) SELECT i FROM up;
  CREATE TABLE teams (id INTEGER PRIMARY KEY, code TEXT NOT NULL UNIQUE);
  CREATE TABLE posts (id INTEGER PRIMARY KEY, team_id INTEGER NOT NULL REFERENCES teams, parent_id INTEGER REFERENCES posts,
    path TEXT NOT NULL UNIQUE, email TEXT, city TEXT, country TEXT, body TEXT, doc JSON, price NUMERIC(9, 2), phone INTEGER,
    stars INTEGER CHECK (stars BETWEEN 1 AND 5), made_at DATETIME, seen_at INTEGER, born DATE, api_token TEXT, note TEXT);
  CREATE TABLE lines (shop INTEGER, sale INTEGER, line INTEGER, post_id INTEGER, PRIMARY KEY (shop, sale, line));
  CREATE TABLE schema_migrations (version TEXT PRIMARY KEY);
  INSERT INTO schema_migrations VALUES ('20240501120000'), ('20240602090000');
  INSERT INTO teams SELECT 97351000 + 7 * i, 'kanarycode' || i FROM n WHERE i <= 40;
  INSERT INTO posts SELECT i, 97351000 + 7 * iif(i <= 400, 3, 1 + i % 40), nullif(i / 10, 0),
    'kanary' || char(65 + i % 6) || printf('%04d', i), 'Kanary' || i || '@mail.invalid', 'kanarycity' || (i % 30), 'land' || (i % 3),
    'kanaryprose ' || iif(i % 10 = 0, 'kanaryrare, ', '') || 'and so on, for a while: ' || iif(i % 50 = 0, 'unKanaryrarest', i),
    json_object('theme', 'kanarytheme' || (i % 4), 'size', 173510 + i, 'kanarykey' || i, 1), 17351 + i / 4.0, 4157351000 + i * i,
    1 + i % 5, strftime('%Y-%m-%dT%H:%M:%fZ', 'now', -(i * i) || ' minutes', '+30 seconds'), (unixepoch() - i * 3600 + 1800) * 1000,
    date('1987-03-04', i || ' days'), 'kanarytoken' || i, 'kanarynote' FROM n;
  INSERT INTO lines SELECT 1 + i % 2, 1 + i / 20, i % 20, i FROM n WHERE i % 20 < 3 + i / 50;
  DROP TABLE n;`;

/** A query, and for each of its values how it meets which column. */
const ASKED = [
  ['posts WHERE team_id = ?', ['97351021', 'equal', 'team_id']],
  ['posts WHERE team_id = ?', ['97351028', 'equal', 'team_id']],
  ['posts WHERE parent_id = ?', ['7', 'equal', 'parent_id']],
  ['posts JOIN teams ON teams.id = team_id WHERE code = ?', ['kanarycode3', 'equal', 'code']],
  ['posts WHERE lower(email) = lower(?)', ['kanary7@mail.invalid', 'equal', 'email']],
  ['posts WHERE city = ? AND country = ?', ['kanarycity4', 'equal', 'city'], ['land1', 'equal', 'country']],
  ['posts WHERE path BETWEEN ? AND ?', ['kanaryB0000', 'bound', 'path'], ['kanaryB9999', 'bound', 'path']],
  ['posts WHERE path > ? AND path LIKE ?', ['kanaryC0302', 'bound', 'path'], ['kanaryC%', 'pattern', 'path']],
  ['posts WHERE body LIKE ?', ['%kanaryrare%', 'pattern', 'body']],
  ['posts WHERE body LIKE ?', ['%kanaryrarest', 'pattern', 'body']],
  ["posts WHERE doc ->> 'theme' = ?", ['kanarytheme2', 'member', 'doc']],
  ["posts WHERE doc ->> 'size' > 0 + ?", ['174000', 'bound', 'doc']],
  ['posts WHERE price >= ? AND stars = ?', ['17400.1', 'bound', 'price'], ['3', 'equal', 'stars']],
  ['posts WHERE phone = ?', ['4157351049', 'equal', 'phone']],
  ['posts WHERE made_at > ?', [ago(3.3), 'bound', 'made_at']],
  ['posts WHERE born = ?', ['1987-04-04', 'equal', 'born']],
  ['posts WHERE api_token = ?', ['kanarytoken5', 'equal', 'api_token']],
  ["posts WHERE seen_at > unixepoch('now', '-1 day') * 1000"],
  [
    'lines JOIN posts ON posts.id = post_id WHERE shop = ? AND sale = ?',
    ['2', 'equal', 'shop'],
    ['29', 'equal', 'sale'],
  ],
];
const MISSED = [
  ['posts WHERE id = ?', ['7351', 'equal', 'id']],
  ['posts WHERE email = ?', ['kanary@nowhere.invalid', 'equal', 'email']],
  ['posts WHERE path LIKE ?', ['kanaryZ%', 'pattern', 'path']],
  ['posts WHERE body LIKE ?', ['%kanarynever%', 'pattern', 'body']],
  ['posts WHERE phone = ?', ['4157351002', 'equal', 'phone']],
];

async function derived(request) {
  const real = new Sqlite(':memory:').defaultSafeIntegers().exec(SHOP);
  const source = sqliteSource(real);
  const { catalog } = source;
  const profiles = new Map();
  for (const table of catalog.tables) profiles.set(table, await source.profile(table));
  const size = sizeOf(request, catalog.tables, false);
  const folder = mkdtempSync(join(tmpdir(), 'likeness-'));
  const sqlite = new Sqlite(':memory:').defaultSafeIntegers();
  const target = new SqliteTarget(sqlite, catalog, source.schema, folder);
  const sighted = [...ASKED, ...MISSED].map(([sql, ...values]) => ({
    sql: `SELECT note FROM ${sql}`,
    values: values.map(([text]) => text),
  }));
  const keeper = size.data === 'copy' ? undefined : new Keeper(catalog, profiles);
  const job = { source, databases: { sqlite }, size, keeper, sighted, constants: [], report() {} };
  const { disguise, losses } = await loadRows(job, [target]);
  target.writeSchema();
  const setup = setupFiles('sqlite').map((name) => readFileSync(join(folder, name), 'utf8'));
  rmSync(folder, { recursive: true });
  const columns = catalog.tables.flatMap((table) => table.columns);
  const columnNamed = (name) => columns.findLast((column) => column.name === name);
  const disguised = ([text, as, name]) => disguise.value(text, { as, column: columnNamed(name) });
  const count = (database, sql, values) => Number(database.prepare(`SELECT count(*) FROM ${sql}`).pluck().get(values));
  return {
    real,
    sqlite,
    setup,
    losses,
    disguise,
    disguised,
    columns,
    realRows: ([sql, ...values]) =>
      count(
        real,
        sql,
        values.map(([text]) => text),
      ),
    madeRows: ([sql, ...values], database = sqlite) => count(database, sql, values.map(disguised)),
  };
}

test('a disguised value finds in lookalike rows what the logged one found in the real ones', async () => {
  const { realRows, madeRows, losses } = await derived({ data: 'lookalike' });
  const named = (rowsOf) => [...ASKED, ...MISSED].map((query) => `${query.flat(2).join(' ')}: ${rowsOf(query)}`);
  expect(named(madeRows)).toEqual(named(realRows));
  expect(ASKED.filter((query) => realRows(query) === 0)).toEqual([]);
  expect(losses.filter(({ kind }) => kind === 'Rows')).toEqual([]);
});

test('no row and no disguised value holds a canary, however it is met', async () => {
  const { setup, disguise, columns, real, sqlite } = await derived({ data: 'lookalike' });
  const texts = [
    'kanary',
    'a kanary@mail.invalid',
    '%kanary_%',
    '173519',
    '-17351.5',
    '7351-03-04',
    '1987-04-04 07:35:17.7351',
  ];
  texts.push(
    '{"kanary": ["kanary", 173519]}',
    '{kanary,173519}',
    '$.kanary',
    "'kanary':* & kanaryrare",
    '\\x7351',
    'kanaryC0302',
  );
  const meetings = [
    ...['equal', 'bound', 'pattern', 'written', 'element', 'member'].flatMap((as) =>
      columns.map((column) => ({ as, column })),
    ),
    ...['key', 'amount', 'unknown'].map((as) => ({ as })),
  ];
  const shown = meetings.flatMap((meeting) =>
    texts.map((text) => `${meeting.as} ${meeting.column?.name} ${disguise.value(text, meeting)}`),
  );
  // A made-up time may have any four digits.
  const found = [...setup, ...shown].flatMap(
    (text) => text.replace(/\b1\d{12}\b/g, '').match(/.{0,40}(anary|7351).{0,20}/gi) ?? [],
  );
  expect(found).toEqual([]);
  for (const name of ['born', 'made_at', 'seen_at']) {
    const [before, after] = [real, sqlite].map((database) =>
      database.prepare(`SELECT ${name} FROM posts`).pluck().all(),
    );
    expect(before.filter((value, at) => value === after[at]).length, name).toBeLessThan(before.length / 10);
  }
});

test.each([3, 0.5])('at a scale of %d, logged keys still find rows, and ranges their share', async (scale) => {
  const { realRows, madeRows, sqlite, losses } = await derived({ scale });
  expect(ASKED.filter(([sql]) => !/ AND .* = /.test(sql)).filter((query) => madeRows(query) === 0)).toEqual([]);
  for (const query of ASKED.filter(([sql]) => /BETWEEN|made_at/.test(sql)))
    expect(madeRows(query) / realRows(query) / scale, query[0]).toBeCloseTo(1, 0);
  expect([
    madeRows(['posts']),
    sqlite.pragma('foreign_key_check'),
    losses.filter(({ kind }) => kind === 'Rows'),
  ]).toEqual([600 * scale, [], []]);
  expect(sqlite.prepare('SELECT * FROM schema_migrations').pluck().all()).toEqual(['20240501120000', '20240602090000']);
});

test.each(['lookalike', 'copy'])('the last day of a %s has as many rows a month later', async (data) => {
  const { setup, realRows, madeRows } = await derived({ data });
  const later = (sql) => sql.replace(/unixepoch\('now'/g, "$&, '+30 days'");
  const database = new Sqlite(':memory:').exec(later(setup.join('')));
  const [lastDay] = ASKED.find(([sql]) => sql.includes('now'));
  expect([realRows([lastDay]), madeRows([later(lastDay)], database)]).toEqual([24, 24]);
  // The log's own bounds stay, and so must the times that they meet.
  const logged = ASKED.find(([sql]) => sql.includes('made_at'));
  expect(madeRows(logged, database)).toBe(realRows(logged));
});

test('a range or a prefix of texts selects the same ones', () => {
  const text = fc.string({ unit: fc.constantFrom(...'0aZ_/é'), maxLength: 5 });
  fc.assert(
    fc.property(fc.uniqueArray(text), text, (values, sought) => {
      const mask = prefixMask(values, false, new Tokens(), String);
      const [bound, prefix] = [mask.bound(sought), mask.pattern(`${sought}%`).slice(0, -1)];
      const tests = (value, by, start) => [value < by, value > by, value.startsWith(start), value.length];
      expect(values.map((value) => tests(mask.of(value), bound, prefix))).toEqual(
        values.map((value) => tests(value, sought, sought)),
      );
    }),
    SEEDED,
  );
});

test('a number compares with the rows as it did, and an anchor stands for itself', () => {
  const number = fc.integer({ min: -60, max: 60 });
  fc.assert(
    fc.property(fc.array(number), fc.array(number, { maxLength: 2 }), number, (values, anchors, sought) => {
      const ladder = new Ladder({ values: values.map(String), digits: 0, anchors, keptUpTo: 9, isOrdered: true });
      const made = (value) => Number(ladder.of(String(value)));
      expect(values.map((value) => Math.sign(made(value) - made(sought)))).toEqual(
        values.map((value) => Math.sign(value - sought)),
      );
      expect(anchors.map(made)).toEqual(anchors);
    }),
    SEEDED,
  );
});

test.each([
  ['django_migrations', 'id app name applied', 'id app name applied'],
  ['_prisma_migrations', 'id checksum migration_name logs', 'id checksum migration_name'],
  ['migrations', 'id timestamp name', 'id timestamp name'],
  ['migrations', 'id name email', ''],
  ['user_migrations', 'id name', ''],
])('of %s (%s), the ledger is %j', (name, columns, kept) => {
  const table = { name, columns: columns.split(' ').map((each) => ({ name: each })) };
  expect(
    ledgerColumnsOf(table)
      .map((column) => column.name)
      .join(' '),
  ).toBe(kept);
});

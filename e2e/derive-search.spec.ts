// SQLite's full-text tables, with rows of their own or as the index of another table.
import { expect } from '@playwright/test';
import { deriveAndRun, each, planIn } from './support/derive-and-run.ts';
import { test } from './support/postgres.ts';
import { recordingOf } from './support/recordings.ts';

const TOPICS = ['walrus', 'quokka', 'ibex', 'tapir'];
const rows = Array.from(
  { length: 200 },
  (_, at) => `(${3 * at + 1}, 'Note ${at} on a ${TOPICS[at % 4]}', 'It met a ${TOPICS[(at + 1) % 4]} on day ${at}')`,
);
const DUMP = `CREATE TABLE notes (id integer PRIMARY KEY, short_title text, body text); INSERT INTO notes VALUES ${rows};
  CREATE VIRTUAL TABLE own USING fts5(short_title, body); INSERT INTO own (rowid, short_title, body) SELECT * FROM notes;
  CREATE VIRTUAL TABLE outer_index USING fts5(short_title, body, content='notes', content_rowid='id');
  INSERT INTO outer_index (outer_index) VALUES ('rebuild');`;

for (const data of ['copy', 'lookalike'])
  test(`a search finds the rows that it did, in a ${data}`, async ({ box }) => {
    const search = (table, tested = table) =>
      `SELECT notes.id FROM ${table} JOIN notes ON notes.id = ${table}.rowid WHERE ${tested} MATCH ?`;
    const rowsOf = await deriveAndRun(
      box,
      'sqlite',
      DUMP,
      each((n) => [
        [search('own'), [`{short_title body} : ("${TOPICS[n % 4]}")`], 100],
        [search('own', 'own.body'), [TOPICS[n % 4]], 50],
        [search('outer_index'), [`short_title: ${TOPICS[n % 4]} OR short_title: ${TOPICS[(n + 1) % 4]}`], 100],
      ]),
      '--data',
      data,
    );
    expect(['own MATCH', 'own.body MATCH', 'outer_index MATCH'].flatMap(rowsOf)).toEqual([100, 50, 100]);
    expect(planIn(box).workloads[0].coverage.unlike).toEqual([]);
    expect(box.read('out/data.sqlite.sql').includes('quokka')).toBe(data === 'copy');
  });

const transaction = (...statements) => [['BEGIN', [], 0], ...statements, ['COMMIT', [], 0]];

test('writes to a full-text table repeat, also by docid, and a new row is indexed under its own id', async ({
  box,
}) => {
  const rowsOf = await deriveAndRun(
    box,
    'sqlite',
    `${DUMP} CREATE VIRTUAL TABLE older USING fts4(body); INSERT INTO older (docid, body) SELECT id, body FROM notes;`,
    each((n) => [
      ['UPDATE own SET body = ? WHERE rowid = ?', [`Changed ${n}`, 3 * n + 1], 1],
      ['INSERT INTO older (docid, body) VALUES (?, ?)', [1000 + n, `New ${n}`], 1],
      ...transaction(
        ['INSERT INTO notes (short_title, body) VALUES (?, ?)', [`Title ${n}`, `Body ${n}`], 1],
        [
          'INSERT INTO outer_index (rowid, short_title, body) VALUES (?, ?, ?)',
          [600 + n, `Title ${n}`, `Body ${n}`],
          1,
        ],
      ),
    ]),
  );
  expect(['UPDATE own', 'INTO older', 'INTO outer_index'].flatMap(rowsOf)).toEqual([1, 1, 1]);
  expect(box.read('out/scripts/insert-notes.sqlite.sql')).toMatch(/INTO outer_index .* VALUES \(:made_notes_id,/);
});

test("a 'delete' command is left out, since a second would corrupt the index", async ({ box }) => {
  const traffic = each((n) => [
    ["INSERT INTO outer_index (outer_index, rowid, short_title, body) VALUES ('delete', ?, ?, ?)", [n, 'a', 'b'], 1],
    ['SELECT body FROM notes WHERE id = ?', [3 * n + 1], 1],
  ]);
  const log = box.write('r', recordingOf(traffic, 'sqlite'));
  await box.ok(['derive', box.write('d.sql', DUMP), '--log', log, '--db', 'sqlite', '--out', 'out']);
  expect(planIn(box).workloads[0].coverage.missing).toMatchObject([
    { reason: expect.stringContaining('full-text index') },
  ]);
});

const ANIMALS = ['walrus', 'wallaby', 'wasp', 'llama', 'asp', 'spider', 'ruff', 'quokka'];
const NAMES = Array.from({ length: 400 }, (_, at) => [ANIMALS[at % 8], ANIMALS[Math.floor(at / 50)]]);
const NAMED = NAMES.map((words, at) => `(${at + 1}, '${words.join(' ')}')`);
const TYPED = ANIMALS.flatMap((word) => [...word].map((_, at) => word.slice(0, at + 1)));
const startingWith = (start) => NAMES.filter((words) => words.some((word) => word.startsWith(start))).length;

for (const [database, dump, search, mark] of [
  [
    'sqlite',
    `CREATE VIRTUAL TABLE pets USING fts5(name); INSERT INTO pets (rowid, name) VALUES ${NAMED};`,
    'SELECT rowid FROM pets WHERE pets MATCH ?',
    '*',
  ],
  [
    'postgres',
    `CREATE TABLE pets (id int PRIMARY KEY, name tsvector); INSERT INTO pets VALUES ${NAMED};`,
    "SELECT id FROM pets WHERE name @@ to_tsquery('simple', $1)",
    ':*',
  ],
])
  for (const scale of [1, 3])
    test(`a search as you type finds its rows in a lookalike, on ${database} at a scale of ${scale}`, async ({
      box,
    }) => {
      const traffic = TYPED.map((start) => [search, [start + mark], startingWith(start)]);
      const flags = ['--data', 'lookalike', '--scale', String(scale)];
      const [found] = (await deriveAndRun(box, database, dump, traffic, ...flags))('FROM pets');
      const expected = (scale * traffic.reduce((total, [, , count]) => total + count, 0)) / traffic.length;
      expect(found / expected).toBeCloseTo(1, 1);
    });

test('a prefix that is sought with GLOB finds its rows in a lookalike', async ({ box }) => {
  const dump = `CREATE TABLE pets (id INTEGER PRIMARY KEY, name text); INSERT INTO pets VALUES ${NAMED};`;
  const traffic = each((n) => [['SELECT id FROM pets WHERE name GLOB ?', [`${['qu', 'sp', 'ru'][n % 3]}*`], 50]]);
  expect((await deriveAndRun(box, 'sqlite', dump, traffic, '--data', 'lookalike'))('GLOB')).toEqual([50]);
});

test('so does one that is sought with starts_with()', async ({ box }) => {
  const dump = `CREATE TABLE pets (id int PRIMARY KEY, name text); INSERT INTO pets VALUES ${NAMED};`;
  const traffic = each((n) => [['SELECT id FROM pets WHERE starts_with(name, $1)', [['qu', 'sp', 'ru'][n % 3]], 50]]);
  expect((await deriveAndRun(box, 'postgres', dump, traffic, '--data', 'lookalike'))('starts_with')).toEqual([50]);
});

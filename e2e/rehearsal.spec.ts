import { expect, test } from './support/app.ts';

test.use({ isWarm: true });

const SETUP = `CREATE TABLE orders (id int PRIMARY KEY, note text);
\\repeat 500
INSERT INTO orders VALUES (:row, 'new');
\\endrepeat`;

const rehearse = (box, database, ...words) =>
  box.cli([
    ['rehearse', '--db', database, '--setup', box.write('setup.sql', SETUP)],
    ['--script', box.write('write.sql', "\\set id random(1, 500)\nUPDATE orders SET note = 'x' WHERE id = :id")],
    ['--script', box.write('read.sql', '\\set id random(1, 500)\nSELECT note FROM orders WHERE id = :id')],
    ['--clients', '2', '--rate', '50', '--duration', '500ms', '--format', 'json', ...words],
  ]);
const rehearsalIn = ({ stdout }) => JSON.parse(stdout).rehearsals[0];

test('a lock is put down to its step, and reads wait behind the writes for a connection', async ({ box }) => {
  const sql = 'BEGIN;\nLOCK orders IN SHARE MODE;\nSELECT pg_sleep(2);\nCOMMIT;';
  const ended = await rehearse(box, 'postgres', '--migration', box.write('m.sql', sql), '--fail-on-stall', '1s');
  expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining('held up') });
  const { steps, failedOps, isStall } = rehearsalIn(ended);
  const step = steps.find((each) => each.sql.includes('pg_sleep'));
  expect([failedOps, isStall, step.locks[0]]).toMatchObject([0, true, { table: 'orders', blocks: 'writes' }]);
  expect(Object.fromEntries(step.held.map(({ script, cause }) => [script, cause]))).toEqual({
    'write.sql': 'lock',
    'read.sql': 'connection',
  });
});

for (const database of ['sqlite', 'postgres'])
  test(`on ${database}, a failed step and what the change broke are named, and nothing is left`, async ({ box }) => {
    const sql = 'ALTER TABLE orders DROP COLUMN note;\n\nALTER TABLE nowhere ADD n int;\nSELECT 1;';
    const ended = await rehearse(box, database, '--migration', box.write('m.sql', sql), '--fail-on-stall', '1m');
    const { steps, failures } = rehearsalIn(ended);
    expect(ended.code).toBe(1);
    expect(steps).toMatchObject([{ line: 1 }, { line: 3, error: { message: expect.stringContaining('nowhere') } }]);
    expect(failures).toMatchObject([{ message: expect.stringContaining('column'), afterwards: true }]);
    expect(box.leftovers()).toEqual([]);
  });

test('a command must name the scratch database and use it, and its statements are the steps', async ({ box }) => {
  expect((await rehearse(box, 'sqlite', '--command', 'touch ran')).code).toBe(2);
  expect(() => box.read('ran')).toThrow();
  const idle = await rehearse(box, 'sqlite', '--command', 'echo "$KILOHERTZ_DB"', '--fail-on-stall', '1m');
  expect([idle.code, rehearsalIn(idle).touched]).toEqual([1, false]);
  box.write(
    'm.py',
    "import sqlite3, sys\nsqlite3.connect(sys.argv[1]).executescript('PRAGMA foreign_keys = OFF; CREATE INDEX i ON orders (note)')",
  );
  const used = await rehearse(box, 'sqlite', '--command', 'python3 m.py "$KILOHERTZ_DB"');
  expect(rehearsalIn(used)).toMatchObject({
    touched: true,
    steps: [{ sql: expect.stringContaining('CREATE INDEX'), locks: [{ mode: 'Write' }] }],
  });
});

test('behind a long transaction an instant change stalls, and the safer way ends the same @slow', async ({ box }) => {
  const migration = box.write('m.sql', 'ALTER TABLE orders ADD cents int;');
  const ended = await rehearse(box, 'postgres', '--migration', migration, '--behind', '3s', '--safer');
  expect(JSON.parse(ended.stdout).rehearsals).toMatchObject([
    { isStall: true, saferSql: expect.stringContaining('lock_timeout'), steps: [{ blockedClients: true }] },
    { failedOps: 0, saferThan: { differences: [] } },
  ]);
  expect(await box.ok(['show', 'last', '--format', 'markdown'])).toContain('lock_timeout');
});

// That real samples carry what the rules need. The rules themselves are tested in core/findings/, and the findings that
// depend on a machine's speed are provoked in bench/accuracy/.
import { readFileSync } from 'node:fs';
import { expect, test } from './support/app.ts';
import { BRIEF, counted, parseCsv, until } from './support/sandbox.ts';

test.use({ isWarm: true });

const ONE = ['--clients', '1'];
const own = (box, script, setup = 'CREATE TABLE t (n int)') => [
  ...['--script', box.write('script.sql', script)],
  ...['--setup', box.write('setup.sql', setup)],
];

for (const [code, evidence, nextStep, words] of [
  [
    'no-rows',
    /"UPDATE t .*" never changed a row/,
    /seed data/,
    (box) => [...own(box, 'UPDATE t SET n = 2 WHERE n = 1'), ...ONE, ...counted(50)],
  ],
  [
    'errors',
    /failed with SQLITE_BUSY(_SNAPSHOT)?: database is locked/,
    /BEGIN IMMEDIATE/,
    (box) => [
      ...own(box, 'BEGIN; SELECT count(*) FROM t;\n\\sleep 50 ms\nINSERT INTO t VALUES (1); COMMIT;'),
      ...['--clients', '2', '--threads', '1', ...counted(2)],
    ],
  ],
  [
    'short-window',
    /400 clients finished only 100 operations|ended in only \d bursts?/,
    /Lengthen/,
    (box) => [...own(box, '\\sleep 20 ms'), '--clients', '400', '--threads', '2', ...counted(100)],
  ],
  [
    'short-window',
    /The queue committed nothing in a window of 1 s/,
    /smaller batches/,
    (box) => [
      // Flat out, the client works until the window closes, so the queue cannot begin to drain inside it.
      ...own(box, 'INSERT INTO t VALUES (1);\n\\sleep 10 ms'),
      ...['--access', 'write-behind', '--queue-flush', '60s', '--queue-batch', '5000'],
      ...[...ONE, ...BRIEF, '--duration', '1s'],
    ],
  ],
  [
    'memory-disk',
    /on tmpfs/,
    /--dir/,
    () => ['--workload', 'insert-user', '--dir', '/dev/shm', ...ONE, ...counted(10)],
  ],
  [
    'unequal-durability',
    /synchronous=NORMAL.*synchronous_commit=on/,
    /--durability/,
    () => ['--workload', 'insert-user', '--db', 'sqlite', '--db', 'postgres', ...ONE, ...counted(10)],
  ],
  [
    'setting-ignored',
    /mmap_size=30000000000 was asked for, but \d+ was in force/,
    /a value that the database accepts/,
    () => ['--workload', 'read-post', '--set', 'mmap_size=30000000000', ...ONE, ...counted(10)],
  ],
  [
    'rate-missed',
    /1.00 kHz was asked for.* still waiting/,
    /Lower the rate/,
    (box) => [...own(box, '\\sleep 5 ms'), '--rate', '1000', ...ONE, ...BRIEF],
  ],
]) {
  test(`${code} is found once, and says ${evidence}`, async ({ box }) => {
    const ended = await box.cli(['run', ...words(box), '--format', 'json']);
    const { findings } = JSON.parse(ended.stdout);
    expect(ended.code).toBe(0);
    const found = findings.filter((finding) => finding.code === code);
    expect(found).toMatchObject([
      { evidence: expect.stringMatching(evidence), nextStep: expect.stringMatching(nextStep) },
    ]);
    expect((await box.ok(['show', 'last'])).replace(/\s+/g, ' ')).toContain(found[0].evidence);
  });
}

test('an operation that outlasts the window is kept as cut off', async ({ box }) => {
  const words = [...own(box, '\\sleep 3 s'), '--clients', '2', ...BRIEF, '--duration', '1s', '--format', 'json'];
  const { code, stdout } = await box.cli(['run', ...words]);
  expect([code, JSON.parse(stdout).samples]).toMatchObject([1, [{ ops: 0, unfinished: 2, cutOff: { count: 2 } }]]);
  expect(parseCsv(await box.ok(['show', 'last', '--format', 'csv']))[0].findings).toContain('short-window');
});

test('interrupted is found after a pause, and that sample is taken again', async ({ box }) => {
  const words = ['--workload', 'select-1', '--rate', '100', ...ONE, ...BRIEF, '--duration', '2s', '--format', 'json'];
  const running = box.startOnTerminal(['run', ...words]);
  await running.measures('1 client');
  running.child.kill('SIGSTOP');
  await until(() => /^State:\s+T/m.test(readFileSync(`/proc/${running.child.pid}/status`, 'utf8')));
  running.child.kill('SIGCONT');
  const { findings, samples } = JSON.parse((await running.ended).stdout);
  expect(findings.map(({ code }) => code)).toContain('interrupted');
  expect(samples).toMatchObject([{ pausesMs: [expect.any(Number)] }]);
});

test("uncommitted is found where a remote server's queue hides what it commits", async ({ box }) => {
  const workload = ['--workload', 'insert-user'];
  const server = box.start(['serve', ...workload, '--access', 'write-behind', ...ONE, '--port', '0']);
  const url = (await until(() => server.stdout)).trim();
  const [point] = await box.points([...workload, '--http', url, ...ONE, ...counted(10)]);
  expect(point.findings).toContain('uncommitted');
});

test('keys that only PostgreSQL fills in cast doubt on SQLite, whatever the driver', async ({ box }) => {
  const setup = 'CREATE TABLE t (id serial PRIMARY KEY, n int); INSERT INTO t (n) VALUES (0)';
  const script = 'SELECT n FROM t WHERE id = 1; DELETE FROM t WHERE n < 0; SELECT 1 FROM t WHERE n < 0';
  const both = ['--db', 'sqlite', '--db', 'postgres', '--vary', 'driver=tuned,stock', '--clients', '1'];
  const { findings, series } = await box.run([...own(box, script, setup), ...both, ...counted(60)]);
  const found = findings.filter(({ code }) => code === 'no-rows');
  expect(found.map(({ evidence, where }) => [evidence, where.map((each) => series[each.series].database)])).toEqual([
    [expect.stringMatching(/id = 1" never returned a row, though on PostgreSQL it did/), ['sqlite', 'sqlite']],
    [expect.stringMatching(/DELETE.* never changed a row\.$/), ['sqlite', 'sqlite', 'postgres', 'postgres']],
  ]);
});

// Counts, rows and states, which hold on a machine of any speed. What depends on speed is in bench/accuracy/.
import { globSync, readdirSync, readFileSync } from 'node:fs';
import Database from 'better-sqlite3';
import { expect, expectBetween, test } from './support/app.ts';
import { counted, descendantsOf, parseCsv, parseNdjson } from './support/sandbox.ts';

test.use({ isWarm: true });

const BOTH = ['--db', 'sqlite', '--db', 'postgres'];

function inKept(box, sql) {
  return readdirSync(box.path('kept'))
    .filter((name) => name.endsWith('.db'))
    .map((name) => {
      const database = new Database(box.path('kept', name));
      const value = database.prepare(sql).pluck().get();
      database.close();
      return value;
    });
}

test('an operation is timed whole, by either driver', async ({ box }) => {
  const points = await box.points([
    ...['--script', box.write('sleep.sql', 'SELECT pg_sleep(0.05)'), '--db', 'postgres', '--clients', '1,4'],
    ...['--threads', '1', '--vary', 'driver=tuned,stock', ...counted(4)],
  ]);
  expect(points).toHaveLength(4);
  for (const { ops, clients, seconds, khz, min_ms } of points) {
    expect(ops).toBe(4);
    expect(min_ms).toBeGreaterThanOrEqual(50);
    expect(seconds).toBeGreaterThanOrEqual((4 * 0.05) / clients);
    expect(khz * seconds * 1000).toBeCloseTo(4, 2);
  }
});

test('a pool and a lock admit one client at a time, and the wait is latency but not service', async ({ box }) => {
  const points = await box.points([
    ...['--script', box.write('hold.sql', 'BEGIN; INSERT INTO t VALUES (1);\n\\sleep 20 ms\nCOMMIT;')],
    ...['--setup', box.write('setup.sql', 'CREATE TABLE t (n int)'), ...BOTH, '--durability', 'none'],
    ...['--access', 'pool:1,rwlock,single-writer', '--clients', '4', '--threads', '2', ...counted(8)],
  ]);
  expect(points).toHaveLength(6);
  for (const point of points) {
    expect(point).toMatchObject({ ops: 8, errors: 0 });
    expect(point.seconds).toBeGreaterThanOrEqual(8 * 0.0199);
    expect(point.service_p50_ms).toBeGreaterThanOrEqual(19.9);
    expect(point.wait_mean_ms).toBeGreaterThan(0);
  }
});

test('the lock excludes: read-modify-write loses no update and meets no busy database', async ({ box }) => {
  const script = box.write(
    'add.sql',
    'BEGIN;\nSELECT n FROM counter \\gset\n\\set next :n + 1\nUPDATE counter SET n = :next;\nCOMMIT;',
  );
  const words = [
    '--script',
    script,
    '--setup',
    box.write('setup.sql', 'CREATE TABLE counter (n int); INSERT INTO counter VALUES (0)'),
    '--check',
    'SELECT n FROM counter',
    '--clients',
    '24',
    '--threads',
    '4',
    '--durability',
    'none',
    '--ops',
    '1500',
    '--repeats',
    '1',
  ];
  expect(
    await box.points([...words, ...BOTH, '--set', 'busy_timeout=0', '--access', 'rwlock,single-writer']),
  ).toMatchObject(Array(4).fill({ ops: 1500, errors: 0, checked: 'true' }));
  // Without it updates are lost, and the check must throw the sample away.
  const unlocked = await box.cli(['run', ...words, '--db', 'postgres', '--format', 'json']);
  expect([unlocked.code, JSON.parse(unlocked.stdout).samples]).toEqual([1, []]);
  expect(unlocked.stderr).toMatch(/1,500 writes were acknowledged, but the workload's check found/);
});

for (const [workloads, accesses] of [
  [
    'select-1,read-post,write-post,read-and-comment,read-and-comment-steady,insert-user,record-usage,get-thing,create-thing,select-only',
    'direct,rwlock,single-writer,pool:2,write-behind',
  ],
  ['tpcb-like,simple-update', 'direct,rwlock,single-writer,pool:2'],
]) {
  for (const database of ['sqlite', 'postgres']) {
    test(`rows equal acknowledged writes on ${database}: ${workloads.slice(0, 23)}… under every access`, async ({
      box,
    }) => {
      const { samples, series } = await box.run([
        '--workload',
        workloads,
        '--db',
        database,
        '--access',
        accesses,
        '--clients',
        '5',
        '--threads',
        '3',
        '--ops',
        '150',
        '--repeats',
        '1',
      ]);
      expect(samples).toHaveLength(workloads.split(',').length * accesses.split(',').length);
      for (const { series: id, ops, errors, checkedWrites } of samples) {
        const name = series[id].workloadName;
        expect({ name, ops, errors }).toEqual({ name, ops: 150, errors: {} });
        if (name.startsWith('read-and')) expectBetween(checkedWrites, 1, 45);
        else expect(checkedWrites).toBe(name === 'select-1' ? undefined : /^(read|get|select)/.test(name) ? 0 : 150);
      }
    });
  }
}

test('a fixed count is exact in the kept files, with a partial batch, a queue or HTTP', async ({ box }) => {
  const words = ['--workload', 'insert-user', '--clients', '3', '--ops', '1003', '--repeats', '1', '--keep', 'kept'];
  for (const [count, ...more] of [
    [4, '--batch', '100', '--access', 'direct,rwlock,single-writer,pool:2'],
    [1, '--access', 'write-behind', '--queue-capacity', '20', '--queue-writers', '2'],
    [3, '--http', '--access', 'direct,single-writer,write-behind'],
  ]) {
    expect(await box.points([...words, ...more])).toMatchObject(Array(count).fill({ ops: 1003, errors: 0 }));
  }
  expect(inKept(box, 'SELECT count(*) FROM users WHERE length(id) = 16')).toEqual(Array(8).fill(1003));
  expect(await box.points([...words, '--warmup', '100ms'])).toMatchObject([{ ops: 1003 }]);
});

test('a full queue pushes back, and loses nothing', async ({ box }) => {
  const [full] = await box.points([
    ...['--workload', 'insert-user', '--access', 'write-behind', '--clients', '4', '--db', 'postgres'],
    ...['--latency', '2ms', '--queue-capacity', '30', '--queue-batch', '10', ...counted(200)],
  ]);
  expect(full).toMatchObject({ queue_max_depth: 30, ops: 200, checked: 'true' });
  expect(full.round_trip_ms).toBeGreaterThanOrEqual(2);
});

test('1,024 clients work on both databases', async ({ box }) => {
  const points = await box.points([
    '--workload',
    'write-post',
    ...BOTH,
    '--access',
    'rwlock',
    '--clients',
    '1024',
    '--ops',
    '3000',
    '--repeats',
    '1',
  ]);
  expect(points).toMatchObject([
    { threads: 64, ops: 3000, errors: 0 },
    { ops: 3000, errors: 0 },
  ]);
});

test('SQLite clients that share a thread wait out a busy database, until the timeout', async ({ box }) => {
  const words = [
    '--script',
    box.write('hold.sql', 'BEGIN IMMEDIATE;\n\\sleep 30 ms\nCOMMIT;'),
    '--clients',
    '3',
    '--threads',
    '1',
    '--ops',
    '9',
    '--repeats',
    '1',
  ];
  const [patient, hasty] = await box.points([...words, '--vary', 'busy_timeout=5000,2']);
  expect(patient).toMatchObject({ ops: 9, errors: 0 });
  expect(patient.findings).not.toContain('setting-ignored');
  expect(hasty.error_codes).toMatch(/^SQLITE_BUSY:\d$/);
  expect(await box.ok(['run', ...words, '--set', 'busy_timeout=0'])).toMatch(/With\s+busy_timeout=0,/);
});

test('every error is counted, and is no operation', async ({ box }) => {
  const overflows = 'SELECT abs(CASE WHEN :n % 1000 = 0 THEN -9223372036854775808 ELSE 1 END)';
  const script = box.write('seldom.sql', `\\set n :n + 1\nSELECT 1;\n${overflows};`);
  const words = ['--script', script, '-D', 'n=0', '--access', 'direct,rwlock', '--clients', '1', ...counted(20_000)];
  expect(await box.points(words)).toMatchObject(Array(2).fill({ ops: 19_980, errors: 20 }));
});

test('at a fixed rate, every arrival is either finished or left waiting', async ({ box }) => {
  const words = ['--script', box.write('slow.sql', '\\sleep 10 ms'), '--clients', '1', '--rate', '400'];
  const [point] = await box.points([...words, '--warmup', '0ms', '--duration', '500ms', '--repeats', '1']);
  expectBetween(point.ops + point.unfinished, 198, 203);
  expect(point.ops).toBeLessThanOrEqual(50);
});

test('a capacity search keeps its tries apart from its result, and fails when no rate holds', async ({ box }) => {
  const script = box.write('slow.sql', '\\sleep 10 ms');
  const words = ['capacity', '--script', script, '--clients', '2', '--duration', '300ms', '--warmup', '0ms'];
  const events = parseNdjson(await box.ok([...words, '--p99', '10s', '--repeats', '2', '--format', 'ndjson']));
  const [{ capacity }, ...others] = events.filter(({ type }) => type === 'capacity');
  expect([others, capacity]).toEqual([[], { series: 0, clients: 2, rate: expect.any(Number) }]);
  expect(events.filter(({ sample }) => sample?.probe).length).toBeGreaterThan(1);
  expect(parseCsv(await box.ok(['show', 'last', '--format', 'csv']))).toMatchObject([
    { rate: capacity.rate, repeats: 2 },
  ]);
  expect(await box.cli([...words, '--p99', '1ms', '--duration', '100ms'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('at no rate tried'),
  });
});

test('one core confines the clients and the server', async ({ box }) => {
  const words = ['--workload', 'read-post', '--db', 'postgres', '--clients', '8', '--cores', '1', '--rate', '10'];
  const running = box.startOnTerminal(['run', ...words, '--warmup', '0ms', '--duration', '10min']);
  await running.measures('8 clients');
  const { pid } = running.child;
  const backends = descendantsOf(pid).filter(({ command }) => /^postgres: kilohertz /.test(command));
  expect(backends.length).toBeGreaterThanOrEqual(8);
  const cores = [{ pid }, ...backends].flatMap((each) =>
    globSync(`/proc/${each.pid}/task/*/status`).map((file) => /Cpus_allowed_list:\s*(.*)/.exec(readFileSync(file))[1]),
  );
  expect([...new Set(cores)]).toEqual([expect.stringMatching(/^\d+$/)]);
  running.child.kill('SIGINT');
  await running.ended;
});

test('repeats interleave the series, and unprepared and stock paths work', async ({ box }) => {
  const { samples } = await box.run([
    '--workload',
    'read-post',
    ...BOTH,
    '--no-prepare',
    '--driver',
    'stock',
    '--clients',
    '1,2',
    ...counted(20),
    '--repeats',
    '2',
  ]);
  expect(samples.map(({ repeat, clients, series }) => `${repeat}${clients}${series}`).join(' ')).toBe(
    '010 011 020 021 111 110 121 120',
  );
  expect(samples.map(({ ops }) => ops)).toEqual(Array(8).fill(20));
});

// Operations whose true duration is known, against the figures reported for them.
import { setTimeout as delay } from 'node:timers/promises';
import { expect, expectBetween } from '../../e2e/support/app.ts';
import { test } from '../../e2e/support/postgres.ts';
import { BRIEF, parseCsv } from '../../e2e/support/sandbox.ts';

const BOTH = ['--db', 'sqlite', '--db', 'postgres'];
const once = (duration) => ['--duration', duration, '--repeats', '1'];

test('an operation of known duration gives the expected kHz and percentiles', async ({ box }) => {
  const script = box.write('sleep.sql', 'SELECT pg_sleep(0.05)');
  const points = await box.points([
    '--script',
    script,
    '--db',
    'postgres',
    '--clients',
    '1,8',
    '--threads',
    '1',
    '--vary',
    'driver=tuned,stock',
    ...once('1500ms'),
  ]);
  expect(points).toHaveLength(4);
  for (const point of points) {
    expectBetween(point.khz / point.clients, 0.017, 0.0207);
    expectBetween(point.min_ms, 50, 55);
    expectBetween(point.p50_ms, 50, 57);
    // Every client is always in one operation, so the latencies must add up to the window.
    expectBetween((point.mean_ms * point.ops) / point.clients / 1500, 0.93, 1.07);
  }
});

test('a pause lasts as long on either database, and a slow rate adds no wait', async ({ box }) => {
  for (const ms of [5, 25, 100]) {
    const script = box.write('pause.sql', `\\sleep ${ms} ms\nSELECT 1`);
    for (const point of await box.points(['--script', script, ...BOTH, '--clients', '1', ...once('1s')]))
      expectBetween(point.p50_ms, ms, ms + 2);
  }
  const slowly = ['--rate', '30', '--arrivals', 'even', '--clients', '1', ...once('2s')];
  for (const point of await box.points(['--script', box.write('one.sql', 'SELECT 1'), ...BOTH, ...slowly]))
    expectBetween(point.p50_ms, 0, 2);
});

test('a pool and a lock make clients wait, and the wait is latency but not service', async ({ box }) => {
  const script = box.write('hold.sql', 'BEGIN; INSERT INTO t VALUES (1);\n\\sleep 20 ms\nCOMMIT;');
  const setup = box.write('setup.sql', 'CREATE TABLE t (n int)');
  const points = await box.points([
    '--script',
    script,
    '--setup',
    setup,
    ...BOTH,
    '--durability',
    'none',
    '--access',
    'pool:1,rwlock,single-writer',
    '--clients',
    '4',
    '--threads',
    '2',
    ...once('1s'),
  ]);
  expect(points).toHaveLength(6);
  for (const point of points) {
    expectBetween(point.khz, 0.036, 0.051);
    expectBetween(point.p50_ms, 79, 105);
    expectBetween(point.service_p50_ms, 19.9, 28);
  }
});

test('a full queue pushes back, and the headline is what was committed', async ({ box }) => {
  const words = [
    '--workload',
    'insert-user',
    '--access',
    'write-behind',
    '--clients',
    '4',
    '--warmup',
    '0ms',
    ...once('400ms'),
  ];
  const [full] = await box.points([
    ...words,
    '--db',
    'postgres',
    '--latency',
    '2ms',
    '--queue-capacity',
    '300',
    '--queue-batch',
    '50',
  ]);
  expect(full).toMatchObject({ queue_max_depth: 300, findings: expect.stringContaining('drift') });
  expectBetween(full.khz, 0.1, 0.5);
  expectBetween((full.accepted_khz - full.khz) * 400, 249, 301);
  expectBetween(full.round_trip_ms, 2, 5);
});

test('a queue behind a stalled writer is never shown as empty', async ({ box }) => {
  const slow = 'WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 300000)';
  const { samples } = await box.run([
    ...['--setup', box.write('t.sql', 'CREATE TABLE t (n int)'), '--clients', '1', ...once('300ms')],
    ...['--script', box.write('s.sql', `${slow} INSERT INTO t SELECT max(n) FROM c`)],
    ...['--access', 'write-behind', '--queue-batch', '1', '--queue-capacity', '5'],
  ]);
  expect(samples[0].queue.depths).toHaveLength(30);
  expectBetween(Math.min(...samples[0].queue.depths), 4, 5);
});

test('a rare stall shows in the maximum, though most operations go untimed', async ({ box }) => {
  const slow =
    'WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 1500000) SELECT count(*) FROM c';
  const script = box.write(
    'stall.sql',
    `\\set count :count + 1\n\\if :count = 100000\n${slow};\n\\else\nSELECT 1;\n\\endif`,
  );
  const [point] = await box.points([
    '--script',
    script,
    '-D',
    'count=0',
    '--clients',
    '1',
    '--warmup',
    '0ms',
    ...once('1500ms'),
  ]);
  expect(point.timed_share).toBeLessThan(0.5);
  expect(point.max_ms).toBeGreaterThan(50);
  expect(point.p99_ms).toBeLessThan(1);
  // One client is always in one operation, so the latencies must add up to the window.
  expectBetween((point.mean_ms * point.ops) / 1500, 0.97, 1.03);
});

test('stalls that come often keep their share, though the other operations are very fast', async ({ box }) => {
  const slow = 'WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 4000) SELECT count(*) FROM c';
  const script = box.write('skew.sql', `\\if random(1, 1000) <= 12\n${slow};\n\\else\nSELECT 1;\n\\endif`);
  const [point] = await box.points(['--script', script, '--seed', '1', '--clients', '1', ...once('3s')]);
  // The slow 1.2 % take nearly all the time.
  expect(point.p99_ms).toBeGreaterThan(point.mean_ms * 30);
});

test('every error is counted, though most operations go untimed', async ({ box }) => {
  const overflows = 'SELECT abs(CASE WHEN :n % 1000 = 0 THEN -9223372036854775808 ELSE 1 END)';
  const script = box.write('seldom.sql', `\\set n :n + 1\nSELECT 1;\n${overflows};`);
  const words = ['--script', script, '-D', 'n=0', '--access', 'direct,rwlock', '--clients', '1', '--warmup', '0ms'];
  const points = await box.points([...words, ...once('700ms')]);
  expect(points).toHaveLength(2);
  for (const { ops, errors, timed_share } of points) {
    expect(timed_share).toBeLessThan(0.8);
    // The stretch that the window's end cuts is not counted, and may hold one more.
    expectBetween(errors - Math.floor((ops + errors) / 1000), 0, 1);
    expect(errors).toBeGreaterThan(10);
  }
});

test('untimed operations bind each new value, and spread a list', async ({ box }) => {
  const sql = '\\replay ids\nSELECT column1 FROM (VALUES (1), (2), (3)) WHERE column1 IN (:ids);';
  const scripts = [{ name: 'some', sql, logged: '[1]\n[9]\n[[1, 2, 3]]\n[[2, 3]]\n' }];
  const plan = box.write('p.json', JSON.stringify({ version: 1, workloads: [{ name: 'lists', scripts }] }));
  const [point] = await box.points([plan, '--clients', '1', ...once('700ms')]);
  expect(point.errors).toBe(0);
  expect(point.timed_share).toBeLessThan(0.8);
  const [{ rows }] = parseCsv(await box.ok(['show', 'last', '--format', 'queries']));
  expectBetween(rows, 1.45, 1.55);
});

test('at a fixed rate, pausing the server for 1 s of 5 puts p95 near 750 ms', async ({ box, server }) => {
  const running = box.start([
    'run',
    '--script',
    box.write('marked.sql', 'SELECT 4242'),
    '--db',
    server.url,
    '--clients',
    '1',
    '--rate',
    '200',
    '--warmup',
    '0ms',
    ...once('5s'),
  ]);
  await running.says(/left/);
  const [pid] = await server.backendsRunning('SELECT 4242');
  await delay(1500);
  process.kill(pid, 'SIGSTOP');
  await delay(1000);
  process.kill(pid, 'SIGCONT');
  await running.ended;
  const [point] = await box.ok(['show', 'last', '--format', 'csv']).then(parseCsv);
  expectBetween(point.p95_ms, 700, 850);
  expect(point.service_p99_ms).toBeLessThan(50);
  expectBetween(point.ops, 990, 1000);
  expect(point.findings).not.toMatch(/rate-missed|interrupted/);
});

test("an overload is reported, and the warm-up's backlog stays out", async ({ box }) => {
  const [point] = await box.points([
    '--script',
    box.write('slow.sql', '\\sleep 10 ms'),
    '--clients',
    '1',
    '--rate',
    '400',
    '--warmup',
    '2s',
    ...once('500ms'),
  ]);
  expect(point.max_ms).toBeLessThan(500);
  expectBetween(point.ops + point.unfinished, 198, 203);
  expect(point.findings).toContain('rate-missed');
  const [random] = await box.points([
    '--workload',
    'select-1',
    '--clients',
    '4',
    '--rate',
    '2000',
    '--arrivals',
    'poisson',
    ...once('1s'),
  ]);
  expectBetween(random.ops, 1800, 2200);
});

test('capacity finds the rate that a known service time allows', async ({ box }) => {
  const words = [
    'capacity',
    '--script',
    box.write('slow.sql', '\\sleep 10 ms'),
    '--clients',
    '2',
    '--duration',
    '500ms',
    '--warmup',
    '0ms',
    '--format',
    'csv',
  ];
  const [point, ...others] = parseCsv(await box.ok([...words, '--p99', '40ms', '--repeats', '2']));
  expect([others, point.repeats]).toEqual([[], 2]);
  expectBetween(point.rate, 140, 210);
  expect(point.p99_ms).toBeLessThanOrEqual(40);
  expect(await box.cli([...words, '--p99', '1ms', '--duration', '100ms'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('at no rate tried'),
  });
});

test('one core confines the clients and the server', async ({ box }) => {
  const [point] = await box.points([
    '--workload',
    'read-post',
    '--db',
    'postgres',
    '--clients',
    '8',
    '--cores',
    '1',
    ...once('700ms'),
  ]);
  expectBetween(point.cpu_clients + point.cpu_database, 0.6, 1.06);
  expect(point.threads).toBe(1);
});

test('the regression gate gives 1, 2 or 0, and an interleaved plan runs', async ({ box }) => {
  const script = box.write('nap.sql', '\\sleep :nap ms');
  for (const [file, nap, repeats, clients] of [
    ['fast.json', 2, 4, '1'],
    ['slow.json', 8, 4, '1,2'],
    ['few.json', 8, 1, '1'],
  ]) {
    await box.ok([
      'run',
      '--script',
      script,
      '-D',
      `nap=${nap}`,
      '--clients',
      clients,
      ...BRIEF,
      '--repeats',
      String(repeats),
      '--out',
      file,
    ]);
  }
  const gate = async (a, b, percent) =>
    (await box.cli(['compare', `${a}.json`, `${b}.json`, '--fail-on-regression', percent])).code;
  expect([
    await gate('fast', 'slow', '5'),
    await gate('fast', 'slow', '95'),
    await gate('slow', 'fast', '5'),
    await gate('fast', 'few', '5'),
    await gate('fast', 'fast', '0'),
  ]).toEqual([1, 0, 0, 2, 0]);
  expect(await box.ok(['compare', 'fast.json', 'slow.json'])).toMatch(
    /mood[^]*:nap +2 +8[^]*−7\d\.\d %.*slower\n.*not in the baseline/,
  );
  await box.ok(['compare', 'fast.json', 'slow.json', '--format', 'plan', '--out', 'both.json']);
  await box.ok(['run', 'both.json']);
  expect(parseCsv(await box.ok(['compare', 'last', '--format', 'csv']))[0]).toMatchObject({
    metric: 'khz',
    verdict: 'slower',
  });
});

import { sum } from '../core/base/collections.ts';
import { expect, expectBetween } from './support/app.ts';
import { test } from './support/postgres.ts';
import { parseCsv, parseNdjson, until } from './support/sandbox.ts';

test.use({ isWarm: true });

const LOAD = ['--workload', 'insert-user', '--clients', '2', '--warmup', '0ms'];
const total = ({ course }, field) => sum(course.stretches.map((stretch) => stretch[field] ?? 0));
const lastRun = async (box) => JSON.parse(await box.ok(['show', 'last', '--format', 'json']));

/** Returns once `seconds` of a window have been saved, with the events so far. */
async function after(seconds, running) {
  const events = () => parseNdjson(`${running.stdout.slice(0, running.stdout.lastIndexOf('\n') + 1) || '{}'}`);
  return until(
    () => events().findLast(({ type, sample }) => type === 'part' && sample.seconds >= seconds)?.sample,
    60_000,
  );
}

function expectAddsUp(sample) {
  expect(sample.ops).toBeGreaterThan(0);
  expect(total(sample, 'ops')).toBe(sample.ops);
  expect(sample.course.stretches.at(-1).toMs).toBeCloseTo(sample.seconds * 1000);
}

for (const [name, words] of Object.entries({
  'threads, tasks and processes': ['--vary', 'concurrency=threads,tasks,processes'],
  'a queue behind HTTP, which counts in another process': [
    '--http',
    '--access',
    'write-behind',
    '--queue-flush',
    '20ms',
  ],
}))
  test(`the stretches add up to the window, with ${name}`, async ({ box }) => {
    const { samples } = await box.run([...LOAD, ...words, '--sustain', '1s']);
    expect(samples.length).toBe(words[0] === '--vary' ? 3 : 1);
    for (const sample of samples) {
      expectAddsUp(sample);
      expect(sample).toMatchObject({ sustained: true, seconds: 1, checkedWrites: expect.any(Number) });
      expect(sample.partial).toBeUndefined();
      expect(sample.course.laggiest.latency.maxMs).toBeLessThanOrEqual(sample.latency.maxMs);
    }
    const rows = parseCsv(await box.ok(['export', 'last', '--format', 'stretches']));
    expect(rows).toHaveLength(samples.length * 10);
    expect(sum(rows.map(({ ops }) => ops))).toBe(sum(samples.map(({ ops }) => ops)));
  });

test('Stop keeps what a long window measured, and resuming keeps that too', async ({ box }) => {
  const running = box.start([
    'run',
    ...LOAD,
    '--concurrency',
    'processes',
    '--rate',
    '200',
    '--duration',
    '1h',
    '--format',
    'ndjson',
  ]);
  await after(2, running);
  process.kill(-running.child.pid, 'SIGINT');
  const { code, stderr } = await running.ended;
  expect(code).toBe(130);
  expect(stderr).toMatch(/0:00–0:0\d {2}[\d.]+ op\/s, (worst )?p99 [^]*Stopped\. Saved the first \d+ s of a window/);
  const [part, ...others] = (await lastRun(box)).samples;
  expect([part.partial, others]).toEqual([true, []]);
  expectAddsUp(part);
  expect(part.ops).toBeLessThanOrEqual(part.seconds * 200 + 2);
  expect(box.leftovers()).toEqual([]);

  const resumed = box.start(['resume', 'last', '--format', 'ndjson']);
  await after(1, resumed);
  process.kill(-resumed.child.pid, 'SIGINT');
  await resumed.ended;
  expect((await lastRun(box)).samples).toMatchObject([part, { partial: true, repeat: 0 }]);
});

test('a kill keeps what had been saved, with its verdict', async ({ box }) => {
  const running = box.start([
    'run',
    ...LOAD,
    '--rate',
    '200',
    '--p99',
    '0.001ms',
    '--sustain',
    '1h',
    '--format',
    'ndjson',
  ]);
  const told = await after(2, running);
  process.kill(-running.child.pid, 'SIGKILL');
  await running.ended;
  const { status, samples } = await lastRun(box);
  expect([status, samples.length]).toEqual(['interrupted', 1]);
  expect(samples[0].course.stretches.slice(0, 2)).toEqual(told.course.stretches.slice(0, 2));
  expectAddsUp(samples[0]);
  expect((await box.ok(['show', 'last'])).replace(/\s+/g, ' ')).toMatch(
    /interrupted, with the first \d+ s of a window kept.*The goal was first broken at 0:0\d.*Worst op\/s/,
  );
});

test('a pause ends a sustained run, and is not blamed on the database @slow', async ({ box }) => {
  const running = box.start(['run', ...LOAD, '--rate', '200', '--sustain', '1h', '--format', 'ndjson']);
  await after(1, running);
  process.kill(-running.child.pid, 'SIGSTOP');
  await new Promise((resolve) => setTimeout(resolve, 2500));
  process.kill(-running.child.pid, 'SIGCONT');
  expect(await running.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('which broke the window') });
  expect((await lastRun(box)).samples[0].course.slowest.ops).toBeGreaterThan(0);
});

test('a window that the rows contradict leaves no part behind @slow', async ({ box }) => {
  const sql = [
    '--setup',
    box.write('s.sql', 'CREATE TABLE t (n int);'),
    '--script',
    box.write('w.sql', 'INSERT INTO t VALUES (1);'),
  ];
  const { code, stdout, stderr } = await box.cli([
    'run',
    ...sql,
    '--warmup',
    '0ms',
    '--check',
    'SELECT 0',
    '--clients',
    '1',
    '--sustain',
    '2s',
    '--format',
    'ndjson',
  ]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('thrown away')]);
  expect(parseNdjson(stdout).some(({ type, sample }) => type === 'part' && sample)).toBe(true);
  expect((await lastRun(box)).samples).toEqual([]);
});

test("SQLite's growth and checkpoints are those of its files @slow", async ({ box }) => {
  const setup = box.write('s.sql', 'CREATE TABLE t (b blob);');
  const script = box.write('w.sql', 'INSERT INTO t VALUES (zeroblob(40000));');
  const [sample] = (
    await box.run(['--setup', setup, '--script', script, '--clients', '1', '--rate', '200', '--sustain', '4s'])
  ).samples;
  // An insert puts 11 or 12 pages in the WAL, which is checkpointed at 1,000.
  expectBetween(total(sample, 'checkpoints'), (sample.ops * 11) / 1020 - 3, (sample.ops * 13) / 1000 + 1);
  const last = sample.course.stretches.findLast(({ databaseBytes }) => databaseBytes);
  expectBetween(last.databaseBytes / (sample.ops * 40_000), 0.6, 1.2);
  expectBetween(last.walBytes, 4e6, 4.3e6);
  expect(await box.ok(['show', 'last'])).toMatch(/would\s+fill\s+the/);
});

for (const isSuperuser of [true, false])
  test(`a server's checkpoints and vacuums are marked, for ${isSuperuser ? 'a superuser in place' : 'a plain role in a scratch schema'} @versions @slow`, async ({
    box,
    server,
  }) => {
    await server.sql(`CREATE ROLE plain LOGIN PASSWORD 'secret'; GRANT CREATE ON DATABASE postgres TO plain;
      CREATE TABLE hits (n int) WITH (autovacuum_enabled = false)`);
    const url = isSuperuser ? server.url : server.url.replace(/\/\/.*@/, '//plain:secret@');
    const script = box.write('w.sql', 'INSERT INTO hits SELECT generate_series(1, 100);');
    const place = isSuperuser
      ? ['--in-place']
      : ['--setup', box.write('s.sql', 'CREATE TABLE hits (n int) WITH (autovacuum_enabled = false);')];
    const words = ['--db', url, ...place, '--script', script, '--clients', '1', '--rate', '100', '--sustain', '1h'];
    const running = box.start(['run', ...words, '--format', 'ndjson']);
    const before = await after(2, running);
    expect([total(before, 'checkpoints'), total(before, 'vacuums')]).toEqual([0, 0]);
    await server.sql('CHECKPOINT');
    await server.sql(isSuperuser ? 'VACUUM hits' : 'VACUUM');
    const { course } = await until(async () => {
      const part = await after(0, running);
      return total(part, 'checkpoints') === 1 && total(part, 'vacuums') === 1 && part;
    });
    const sized = course.stretches.filter(({ databaseBytes }) => databaseBytes);
    expect(sized.at(-1).databaseBytes).toBeGreaterThan(sized[0].databaseBytes);
    // An empty database is over 7 MB, and none of that is a scratch schema's.
    expect(sized[0].databaseBytes > 7e6).toBe(isSuperuser);
    expect([sized[0].walBytes > 0, course.freeBytes]).toEqual([isSuperuser, undefined]);
    process.kill(-running.child.pid, 'SIGINT');
    expect((await running.ended).code).toBe(130);
  });

test('a capacity is sustained at the rate found @slow', async ({ box }) => {
  const words = [
    ...LOAD,
    '--p99',
    '5s',
    '--duration',
    '200ms',
    '--repeats',
    '1',
    '--sustain',
    '1s',
    '--format',
    'json',
  ];
  const { samples, capacities } = JSON.parse(await box.ok(['capacity', ...words]));
  expect(samples.filter(({ sustained }) => sustained)).toMatchObject([{ ...capacities[0], seconds: 1 }]);
});

test('in the window, a point is sustained alone, drawn as it goes, and kept on Stop', async ({ ui }) => {
  const { page, button, rows } = ui;
  await ui.preset('Does a lock help SQLite?');
  await ui.set({ Clients: '2', Window: '400ms', Repeats: '1', 'Fixed rate (op/s)': '200' });
  await button('Run').click();
  await ui.finished();
  const label = await rows.last().getByRole('button').innerText();
  await rows.last().click();
  await page.getByRole('dialog').getByRole('button', { name: 'Will it last?' }).click();
  await expect(page.locator('.results[data-status=running] .chart')).toContainText(
    /Throughput.*p99 latency.*Database/s,
    { timeout: 60_000 },
  );
  await button('Stop').click();
  await ui.finished('stopped');
  await expect(page.getByRole('status').filter({ hasText: /the first \d+ s of a window kept/ })).toBeVisible();
  await expect(page.getByRole('region', { name: 'Answer' })).toContainText(/200 op\/s.*Worst 1 s/s);
  await page.locator('.panels svg').hover({ position: { x: 100, y: 60 } });
  await expect(page.locator('.tip')).toContainText(/0:\d\d–0:\d\d.*op\/s/);
  await expect(rows).toHaveCount(1);
  await expect(rows.first()).toContainText(label.split(' · ').at(-1));
  await expect(ui.field('Sustain for')).toHaveValue('600s');
  expect(await ui.seriousAccessibilityProblems()).toEqual([]);
});

// Each cause here is a sleep with others queued behind it, which no load on the machine can outweigh.
import { whyOf } from '../core/why/shares.ts';
import { expect } from './support/app.ts';
import { counted, parseCsv } from './support/sandbox.ts';
import { test } from './support/shop.ts';

test.use({ isWarm: true });

const SETUP = 'CREATE TABLE accounts (id integer PRIMARY KEY, n integer); INSERT INTO accounts VALUES (1, 0);';
const holding = (update) => `BEGIN;\n${update};\n\\sleep 25 ms\nCOMMIT;`;
const HOT_ROW = holding('UPDATE accounts SET n = n + 1 WHERE id = 1');
const HOT_ROW_WITH_TEXT = HOT_ROW.replace('id = 1', "id = 1 AND n::text <> 'o''hara'");
const QUEUED = ['--clients', '8', '--warmup', '0ms', ...counted(24)];

const own = (box, script = HOT_ROW) => [
  '--setup',
  box.write('setup.sql', SETUP),
  '--script',
  box.write('hot.sql', script),
];
const longestWaits = ({ samples }) =>
  samples.map(({ waits: [{ share, name, statement }] }) => `${share} ${name} ${statement}`);

test("SQLite's writers are seen waiting in the database or the application, wherever they run", async ({ box }) => {
  const [accesses, elsewhere, unwatched] = [
    await box.run([...own(box), ...QUEUED, '--access', 'direct,rwlock,single-writer,pool:1']),
    await box.run([...own(box), ...QUEUED, '--http', '--vary', 'concurrency=tasks,processes:2', '--threads', '2']),
    await box.points([...own(box), ...counted(2), '--clients', '1', '--no-watch']),
  ];
  expect(longestWaits(accesses).sort()).toEqual(['access turn 0', 'access turn 0', 'access writer 0', 'lock busy 1']);
  expect(longestWaits(elsewhere)).toEqual(['lock busy 1', 'lock busy 1']);
  expect(unwatched).toMatchObject([{ ops: 2, bottleneck: '', share_cpu: '', share_unknown: '' }]);
  for (const { metrics } of accesses.samples) expect(metrics.writtenBytesPerOp).toBeGreaterThan(3000);
});

test('clients that queue for the thread of a pooled SQLite connection are waiting for the pool', async ({ box }) => {
  const counting =
    'WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000) SELECT count(*) FROM n';
  expect(longestWaits(await box.run([...own(box, counting), ...QUEUED, '--access', 'pool:1']))).toEqual([
    'access turn 0',
  ]);
});

test('a role with no privilege sees its locked row, its costs and its plan @versions', async ({ box, shop }) => {
  const run = await box.run([
    ...own(box, HOT_ROW_WITH_TEXT),
    ...QUEUED,
    '--db',
    shop.asOwner,
    '--vary',
    'concurrency=threads,processes:2',
  ]);
  const { version, statements } = run.series[0].facts;
  for (const sample of run.samples) {
    expect(whyOf([sample])).toMatchObject({ bottleneck: 'lock', statements: { 0: { index: 1 } } });
    expect(sample.waits[0].name).toMatch(/^Lock:(tuple|transactionid)$/);
    expect(sample.metrics.walBytesPerOp).toBeGreaterThan(50);
    expect(sample.metrics.cacheMissesPerOp).toBeGreaterThanOrEqual(0);
    // The row lets one commit through at a time, so each has a flush of its own. Version 13 counts none.
    expect(sample.metrics.flushesPerOp >= 1).toBe(parseInt(version) >= 14);
  }
  expect(statements[1].plan.join('\n')).toMatch(/^Update on accounts[^]*<> '…'::text/);
  expect(await box.ok(['why', 'last', '--series', '2'])).toMatch(
    /locked row, in UPDATE accounts[^]*WAL written[^]*Update on/,
  );
});

test("behind a pooler, the waits are ours and not the application's @versions @slow", async ({ box, shop }) => {
  const pooler = await shop.pooler({ mode: 'transaction', size: 12 });
  const endTraffic = pooler.traffic(2);
  const script = box.write('s.sql', holding('SELECT pg_advisory_xact_lock(19)'));
  const { samples } = await box.run(['--script', script, '--db', pooler.url, '--in-place', ...QUEUED]);
  await endTraffic();
  expect(longestWaits({ samples })).toEqual(['lock Lock:advisory 1']);
  expect(samples[0].waits.map(({ name }) => name)).not.toContain('Timeout:PgSleep');
  expect(samples[0].metrics.flushesPerOp).toBeUndefined();
});

test('added latency is named at a fixed rate, and the command that is printed confirms it', async ({ box }) => {
  const words = ['--workload', 'select-1', '--db', 'postgres', '--latency', '100ms', '--rate', '50', ...counted(16)];
  const text = await box.ok(['run', ...words, '--clients', '4', '--warmup', '0ms']);
  expect(text).toMatch(/network \d+ %/);
  const [, command] = /kilohertz (why .* --confirm) {2}# Compare without the latency/.exec(text);
  const [far, near] = parseCsv(await box.ok([...command.split(' '), '--format', 'csv']));
  expect([far, near]).toMatchObject([
    { variant: 'latency=100ms', clients: 4, rate: '', bottleneck: 'network' },
    { variant: 'latency=0ms', ops: 16 },
  ]);
  expect(await box.cli(['why', 'last', '--confirm'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--series'),
  });
  expect((await box.cli(['why', 'last', '--series', '3'])).stderr).toMatch(
    /no series 3\. Choose from 1 \(.*latency=100ms\), 2/,
  );
});

test('the window says why, opens a point onto its waits, and confirms in one click @slow', async ({ ui, box }) => {
  const { page, button } = ui;
  await box.ok(['run', ...own(box), ...QUEUED, '--access', 'pool:1', '--name', 'Small pool']);
  await page.getByRole('list', { name: 'Saved runs' }).getByText('Small pool').click();
  await expect(page.getByRole('region', { name: 'Answer' })).toContainText('waiting for a connection from the pool');
  await page.getByRole('radio', { name: 'Why' }).check();
  await expect(page.getByRole('figure', { name: /where the time goes/ })).toContainText('Access');
  await ui.rows.first().getByRole('button').click();
  const dialog = page.getByRole('dialog');
  await expect(dialog.getByRole('group', { name: 'Waits' })).toContainText(
    "Waiting for the application's lock or pool",
  );
  await expect(dialog).toContainText('SEARCH accounts USING INTEGER PRIMARY KEY');
  expect(await ui.seriousAccessibilityProblems()).toEqual([]);
  await page.keyboard.press('Escape');
  await button('Compare with a pool of 8').click();
  await expect(ui.rows).toHaveText([/pool=1.*access/, /pool=8.*lock/], { timeout: 60_000 });
});

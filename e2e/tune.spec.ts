import { expect, launch } from './support/app.ts';
import { test } from './support/postgres.ts';
import { counted, until } from './support/sandbox.ts';

test.use({ isWarm: true });

const SETUP = `CREATE TABLE orders (id integer PRIMARY KEY, customer int, created int);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000)
INSERT INTO orders SELECT i, i % 20000, i FROM n;`;
const READ = '\\set c random(0, 19999)\nSELECT id FROM orders WHERE customer = :c ORDER BY created DESC LIMIT 3';
const INDEX = 'CREATE INDEX orders_customer_created_tuned ON orders (customer, created);';
const own = (box) => ['--setup', box.write('setup.sql', SETUP), '--script', box.write('read.sql', READ)];

// The index is worth a hundredfold or more, which no load on the machine hides.
for (const database of ['sqlite', 'a server'])
  test(`tune finds a missing index on ${database}, and resumes after Stop @slow`, async ({ box, server }) => {
    const target = database === 'sqlite' ? database : server.url;
    const words = ['--db', target, '--clients', '1', '--duration', '200ms', '--skip', 'pragma', '--skip', 'setting'];
    const first = box.start(['tune', ...own(box), ...words, '--format', 'ndjson']);
    await until(() => first.stdout.includes('"racing"'), 60_000);
    first.child.kill('SIGINT');
    expect((await first.ended).code).toBe(130);

    const { tuning, samples } = JSON.parse(await box.ok(['resume', 'last', '--format', 'json'], { env: server.env }));
    expect(tuning.changes).toMatchObject([{ kind: 'index', sql: INDEX }]);
    expect([tuning.gain_low > 1, tuning.gain_low < tuning.gain, tuning.gain < tuning.gain_high]).not.toContain(false);
    expect(samples.filter(({ probe }) => !probe)).toHaveLength(2 * tuning.confirmingPairs);
    expect(await box.ok(['export', 'last', '--format', 'md'])).toContain(INDEX);
  });

test('tune refuses what it cannot start from, and says why', async ({ box }) => {
  for (const [words, reason] of [
    [['--db', 'sqlite', '--db', 'postgres'], /one workload, database and access/],
    [['--db', 'postgres://127.0.0.1:1/x', '--in-place'], /never runs in place/],
    [['--skip', 'cache_sise'], /Did you mean "cache_size"/],
    [['--vary', 'batch=1,10'], /batch is neither/],
  ]) {
    const { code, stderr } = await box.cli(['tune', '--workload', 'write-post', ...words]);
    expect([code, stderr.replace(/\s+/g, ' ')]).toEqual([2, expect.stringMatching(reason)]);
  }
});

test('in the window, a change is tried, and a point is made faster and saved as a plan @slow', async ({ box }) => {
  const write = ['--script', box.write('write.sql', 'UPDATE orders SET created = created + 1 WHERE id = 1')];
  await box.ok(['run', ...own(box), ...write, '--clients', '1', '--name', 'Orders', ...counted(20)]);
  const ui = await launch(box.env);
  const { page, button } = ui;
  await button(/Orders/)
    .first()
    .click();
  await button('Try a change').click();
  await ui.field('Name').fill('with-index');
  await page.getByLabel('SQL of the change').fill('CREATE INDEX i ON orders (customer)');
  await button('Run with and without it').click();
  await expect(page.getByRole('group', { name: /with-index: each script alone/ }).locator('tbody tr')).toHaveCount(2);
  await ui.finished();

  await ui.rows.first().click();
  await page.getByRole('dialog').getByRole('button', { name: 'Make it faster' }).click();
  await expect(page.locator('tr[data-status=racing]').first()).toBeVisible();
  await ui.finished('done', 170_000);
  await expect(page.locator('.tuning pre')).toContainText(INDEX);
  await ui.answerDialogs(box.path('tuned.json'));
  await button('Save as plan…').click();
  await expect(page.getByText(/^Saved /)).toBeVisible();
  expect(await ui.seriousAccessibilityProblems()).toEqual([]);
  await ui.app.close();
  expect(ui.errors).toEqual([]);
  expect(await box.ok(['try', 'tuned.json'])).toContain('orders_customer_created_tuned');
});

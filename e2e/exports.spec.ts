import { cpSync, renameSync } from 'node:fs';
import Database from 'better-sqlite3';
import { expect, test } from './support/app.ts';
import { counted } from './support/sandbox.ts';

const BRIEFLY = ['--db', 'sqlite', '--clients', '1', ...counted(20)];
const elsewhere = (box) => ({ env: { KILOHERTZ_HOME: box.path('other home') } });

test('a derived copy leaves in no export, and its run repeats wherever its files are', async ({ box }) => {
  new Database(box.path('app.db'))
    .exec(
      `CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT NOT NULL);
      WITH RECURSIVE s(g) AS (SELECT 1 UNION ALL SELECT g + 1 FROM s WHERE g < 50) INSERT INTO users SELECT g, 'CNRY' || g FROM s`,
    )
    .close();
  box.write('queries.sql', "SELECT id FROM users WHERE email = ?;\nSELECT email FROM users WHERE email > 'CNRY3';");
  await box.ok(['derive', 'app.db', '--queries', 'queries.sql', '--out', 'app']);
  expect(await box.ok(['run', 'app/plan.json', ...BRIEFLY, '--format', 'ndjson'])).not.toContain('CNRY');
  await box.ok(['workloads', 'save', 'app', 'app/plan.json']);
  for (const words of [
    ['export', 'last', '--format', 'html'],
    ['show', 'last'],
    ['why', 'last'],
    ['compare', 'last', 'last', '--format', 'plan'],
    ['workloads', 'list', '--format', 'json'],
    ['run', '--workload', 'app', '--save-plan', '-'],
  ])
    expect(await box.ok(words), words.join(' ')).not.toContain('CNRY');
  await box.ok(['export', 'last', '--out', 'run.json']);
  await box.ok(['export', 'last', '--with-data', '--out', 'whole.json']);
  expect(box.read('run.json')).not.toContain('CNRY');
  expect(box.read('whole.json')).toContain('CNRY50');

  renameSync(box.path('app'), box.path('away'));
  const refused = await box.cli(['run', 'run.json'], elsewhere(box));
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringMatching(/data\.sqlite\.sql \(.*SHA-256/) });
  expect((await box.cli(['import', 'run.json'], elsewhere(box))).stderr).toContain('compared, but not run');
  renameSync(box.path('away'), box.path('app'));
  const again = await box.run(['run.json', '--with-data'], elsewhere(box));
  expect(again.workloads).toEqual(JSON.parse(box.read('whole.json')).workloads);
});

test('an output that is an input is refused before anything runs', async ({ box }) => {
  const plan = box.write('p.json', '{"workloads": ["select-1"]}');
  cpSync('e2e/fixtures/run-with-rows.json', box.path('run.json'));
  for (const words of [
    ['run', plan, '--out', `./${plan}`],
    ['run', plan, '--save-plan', plan],
    ['run', '--script', box.write('a.txt', 'SELECT 1'), '--out', 'a.txt'],
    ['export', 'run.json', '--out', 'run.json'],
    ['compare', 'run.json', '--out', 'run.json'],
  ]) {
    const { code, stderr } = await box.cli(words);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/^error: Cannot write .* Kilohertz reads/)]);
  }
  expect(box.read(plan)).toBe('{"workloads": ["select-1"]}');
  expect(box.read('run.json')).toContain('CNRY');
});

test('a pasted password is in no message', async ({ box }) => {
  const pasted = 'export DATABASE_URL="postgresql+psycopg2://app:CNRY CNRY@127.0.0.1:1/shop"';
  for (const words of [['derive', pasted, '--out', 'app'], ['run', pasted], ['run', '--db', pasted], [pasted]]) {
    const { code, stdout, stderr } = await box.cli(words);
    expect(code).toBeGreaterThan(0);
    expect(stdout + stderr).toContain('127.0.0.1');
    expect(stdout + stderr).not.toContain('CNRY');
  }
});

test('the window exports data only when asked, and never over an input', { lock: 'clipboard' }, async ({ box, ui }) => {
  const menu = (id) => ui.app.evaluate(({ Menu }, id) => Menu.getApplicationMenu().getMenuItemById(id).click(), id);
  const clipboard = () => ui.app.evaluate(({ clipboard }) => clipboard.readText());
  cpSync('e2e/fixtures/run-with-rows.json', box.path('run.json'));
  await ui.answerDialogs(box.path('run.json'));
  await menu('import');
  await ui.choose('Export', 'JSON, to import…');
  await expect(ui.page.getByText('that would replace a file that Kilohertz reads')).toBeVisible();

  await ui.choose('Export', 'Copy Markdown report');
  await expect.poll(clipboard).toContain('\\withheld');
  expect(await clipboard()).not.toContain('CNRY');
  await ui.button('Export').click();
  await ui.field('Include my data').check();
  await ui.button('Copy Markdown report').click();
  await expect.poll(clipboard).toContain('CNRY');

  await menu('open-plan');
  await expect(ui.page.getByText('read+fail').first()).toBeVisible();
  await expect(async () => {
    await menu('copy-command');
    expect(await clipboard()).toMatch(/^kilohertz run - .*withheld/s);
  }).toPass();
  expect(await clipboard()).not.toContain('CNRY');
  await menu('copy-command-with-data');
  await expect.poll(clipboard).toContain('CNRY');
});

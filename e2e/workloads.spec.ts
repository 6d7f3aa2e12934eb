import { existsSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from './support/app.ts';
import { counted } from './support/sandbox.ts';

test.use({ isWarm: true });

const SETUP = 'CREATE TABLE t (id integer PRIMARY KEY);\nINSERT INTO t VALUES (1);\n';

test("a saved workload answers a preset's question, and a comparison shows how its SQL changed", async ({ box }) => {
  const save = (sql) =>
    box.ok([
      'workloads',
      'save',
      'shop',
      '--setup',
      box.write('setup.sql', SETUP),
      '--script',
      box.write('read.sql', sql),
    ]);
  const run = () => box.run(['tuning', '--workload', 'shop', '--db', 'sqlite', '--clients', '1', ...counted(5)]);
  await save('SELECT 1;\nSELECT id FROM t;\n');
  const before = await run();
  expect(before).toMatchObject({ name: 'shop: Does tuning matter?', series: [{ workloadName: 'shop' }, {}] });
  expect(before.plan.variables).toEqual({});
  await save('SELECT 1;\nSELECT id FROM t WHERE id < 2;\n');
  const after = await run();
  expect(await box.ok(['workloads'])).toMatch(/^shop +read.sql$/m);

  const diff = '@@ -1,2 +1,2 @@\n SELECT 1;\n-SELECT id FROM t;\n+SELECT id FROM t WHERE id < 2;\n';
  const compare = (...words) => box.ok(['compare', before.id, after.id, ...words]);
  expect(await compare('--full')).toContain(`the script of shop, on SQLite\n\n${diff}`);
  expect(await compare('--format', 'markdown')).toContain(`\`\`\`diff\n${diff}`);
  expect(await compare('--format', 'html')).toContain('<span class="added">+SELECT id FROM t WHERE id &#60; 2;</span>');
  expect((await box.cli(['workloads', 'save', 'read-post', '--workload', 'shop'])).stderr).toMatch(/built-in/);
  await box.ok(['workloads', 'delete', 'shop']);
  expect((await box.cli(['run', '--workload', 'shop'])).stderr).toMatch(/Unknown workload "shop"/);
});

test('a trial names every mistake on every database, and knows the variables that are varied', async ({ box }) => {
  const scripts = {
    'a.sql': 'SELECT one FROM t;\nSELECT :n;\nSELECT\n  two FROM t;',
    'b.sql': 'INSERT INTO t VALUES (1);',
    'c.sql': 'SELECT total(id) FROM t;',
  };
  const words = Object.entries(scripts).flatMap(([name, sql]) => ['--script', box.write(name, sql)]);
  const { code, stderr } = await box.cli([
    'try',
    '--setup',
    box.write('setup.sql', SETUP),
    ...words,
    '--vary',
    'n=1,2',
    '--db',
    'sqlite',
    '--db',
    'postgres',
  ]);
  expect([code, stderr.match(/\w\.sql, line \d: \w+/g)]).toEqual([
    2,
    [
      ...['a.sql, line 1: SQLite', 'a.sql, line 3: SQLite', 'b.sql, line 1: SQLITE_CONSTRAINT_PRIMARYKEY'],
      ...[
        'a.sql, line 1: PostgreSQL',
        'a.sql, line 3: PostgreSQL',
        'c.sql, line 1: PostgreSQL',
        'b.sql, line 1: 23505',
      ],
    ],
  ]);
});

test('in the window, a workload is mended, kept, and asked a preset under the same name @slow', async ({ ui, box }) => {
  const { page, button, field } = ui;
  await button('New workload').click();
  await field('Workload name').fill('shop');
  await ui.answerDialogs(box.path(box.write('dump.sql.gz', gzipSync(SETUP))));
  await button('Load a file…').click();
  await expect(field('SQL')).toContainText('\\load');
  await page.getByRole('radio', { name: 'read' }).check();
  await field('SQL').fill('SELECT one FROM t;\nSELECT two FROM t;');
  await button('Add script').click();
  await field('SQL').fill('\\set n randon(1, 2)');
  await button('Try once').click();
  const problems = field('Problems').getByRole('listitem');
  await expect(problems).toHaveCount(5, { timeout: 60_000 });
  await button('read, line 2').first().click();
  await expect(page.locator('.cm-lintRange-error')).toHaveCount(2);
  expect(await ui.seriousAccessibilityProblems()).toEqual([]);
  await field('SQL').fill('SELECT id FROM t;');
  await expect(problems).toHaveText([/script-2, line 1/]);
  await page.getByRole('radio', { name: 'script-2' }).check();
  await button('Remove').click();
  await button('Use this workload').click();

  await button('Start').click();
  await field('Workload for the presets').selectOption('shop');
  await ui.preset('Which access suits a mix of reads and writes?');
  const heading = page.getByRole('heading', { name: 'shop: Which access suits a mix of reads and writes?' });
  await expect(field('Series').getByRole('listitem')).toHaveCount(3);
  await button('Edit SQL').click();
  await field('SQL').fill('SELECT id + 1 FROM t;');
  await button('Use this workload').click();
  await expect(heading).toBeVisible();
  expect(await box.ok(['try', '--workload', 'shop'])).toContain('SELECT id + 1 FROM t');
  await button('Start').click();
  await button('shop').click();
  await ui.choose('More', 'Delete this workload');
  await button('Undo').click();
  await expect(button('shop')).toBeVisible();
});

test('"Start from my database" goes from a dump and pasted queries to a run @slow', async ({ ui, box }) => {
  const { page, button, field } = ui;
  const dump = `CREATE TABLE public.items (id integer PRIMARY KEY, name text, tags text[]);
CREATE INDEX tagged ON public.items USING gin (tags);
COPY public.items FROM stdin;\n1\tpear\t{a}\n2\tplum\t{b}\n\\.\n`;
  await button('Start from my database').click();
  await field('Source').fill(box.path('absent.sql'));
  await field('New folder to write').fill(box.path('shop'));
  await field('Queries').fill(
    'SELECT name FROM items WHERE id = $1;\nSELECT md5(name), pg_typeof(id) FROM items WHERE id = $1;',
  );
  await button('Make the workload').click();
  await expect(page.getByRole('dialog')).toContainText('There is no file at');
  await ui.answerDialogs(box.path(box.write('shop.sql', dump)));
  await button('Choose a file…').click();
  await expect(field('Source')).toHaveValue(/shop.sql$/);
  await button('Make the workload').click();
  await button('Stop').click();
  await expect(page.getByRole('dialog').getByRole('status')).toHaveText('Stopped.');
  expect(existsSync(box.path('shop'))).toBe(false);
  expect(await ui.seriousAccessibilityProblems()).toEqual([]);

  await button('Make the workload').click();
  await expect(page.getByRole('dialog')).toContainText(/Not carried over.*tagged/, { timeout: 90_000 });
  expect(await ui.seriousAccessibilityProblems()).toEqual([]);
  await expect(field('SQL for SQLite')).toContainText('md5');
  await field('SQL for SQLite').fill('SELECT max(id) FROM items;');
  await field('SQL for PostgreSQL').fill('SELECT min(id) FROM items;');
  await button('Try on both').click();
  await expect(field('What was derived').getByRole('status')).toContainText('differs', { timeout: 60_000 });
  await expect(button('Add to the workload')).toBeDisabled();
  await field('SQL for SQLite').fill('SELECT min(id) FROM items;');
  await button('Try on both').click();
  await button('Add to the workload').click({ timeout: 60_000 });
  await expect(field('SQL for SQLite')).toBeHidden();
  expect(JSON.parse(await box.ok(['workloads', '--format', 'json']))[0].scripts).toHaveLength(2);
  await button('Ask it a question').click();
  await button('Make a plan').click();
  await field('Effort').selectOption('Quick');
  await ui.set({ Clients: '1', Operations: '20', Repeats: '1' });
  await button('Run').click();
  await ui.finished();
  await expect(ui.rows).toHaveCount(2);
});

test('the window shows changed SQL as a diff @slow', async ({ ui, box }) => {
  for (const sql of ['SELECT 0;\nSELECT 1;', 'SELECT 0;\nSELECT 2;'])
    await box.run(['--script', box.write('read.sql', sql), '--clients', '1', ...counted(5)]);
  await ui.page.reload();
  const ticks = ui.field('Saved runs').getByRole('checkbox');
  for (const index of [0, 1]) await ticks.nth(index).check();
  await ui.button(/^Compare( 2)?$/).click();
  await expect(ui.page.locator('.sql-diff :is(.removed, .added)')).toHaveText(['-SELECT 1;', '+SELECT 2;']);
});

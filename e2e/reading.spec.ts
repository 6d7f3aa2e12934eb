// How stored runs read in the window. Little here measures, so it is quick.
import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { expect, launch, test as base } from './support/app.ts';
import { counted } from './support/sandbox.ts';

const test = base.extend({
  ui: async ({ box }, use) => {
    mkdirSync(box.path('home'), { recursive: true });
    copyFileSync('e2e/fixtures/0.1.0/history.db', box.path('home', 'history.db'));
    const ui = await launch(box.env);
    await ui.resize(1280, 720);
    await use({ ...ui, open: (name) => ui.button(new RegExp(`^${name} .*\\d{4}-`)).click() });
    await ui.app.close();
    expect(ui.errors).toEqual([]);
  },
});
test.use({ isWarm: true });

test('the answer and the whole chart are above the fold, with Advanced open too, and a row opens its point', async ({
  ui,
}) => {
  const { page, button, field, rows } = ui;
  expect(await ui.seriousAccessibilityProblems()).toEqual([]);
  const saved = page.getByRole('list', { name: 'Saved runs' }).locator('li:not(.group)');
  await field('Filter runs').selectOption('PostgreSQL');
  await expect(saved).toHaveText([/^sweep/]);
  await field('Filter runs').selectOption('SQLite');
  await expect(saved).toHaveCount(10);

  for (const name of ['rate', 'capacity', 'interrupted', 'sweep']) {
    await ui.open(name);
    await expect(field('Name of this run')).toHaveValue(name);
    await expect(field('Answer')).toBeInViewport({ ratio: 1 });
    await expect(page.getByRole('figure')).toBeInViewport({ ratio: 1 });
    await expect(page.locator('.results')).not.toContainText(/\b0\.\d+ kHz|--[a-z]+/);
  }
  await button('Advanced').click();
  await expect(page.getByRole('figure')).toBeInViewport({ ratio: 1 });

  await rows.last().getByRole('cell').nth(3).click();
  const point = page.getByRole('dialog', { name: 'PostgreSQL, 4 clients' });
  await expect(point.locator('tr.script')).toHaveText([/^write-post/]);
  await expect(point.locator('tr.statement').first()).toContainText('INSERT');
});

test('a finding names controls once opened, and its button runs the changed plan', async ({ ui, box }) => {
  await ui.open('sweep');
  const step = ui.page.getByText('Choose Match durability under Advanced');
  await ui.button('1 doubt ↓').click();
  await expect(step).toBeHidden();
  await ui.page.keyboard.press('Enter');
  await expect(step).toBeVisible();
  await ui.field('Findings').getByRole('button', { name: 'Run with every commit flushed' }).click();
  await ui.finished('running');
  await ui.button('Stop').click();
  await expect(ui.button('Run again')).toBeVisible();
  const { plan } = JSON.parse(await box.ok(['show', 'last', '--format', 'json']));
  expect(plan).toMatchObject({ name: 'sweep', durability: 'full', clients: [1, 4] });
});

test('several things are varied at once', async ({ ui }) => {
  await ui.open('rate');
  await expect(ui.field('Clients')).toHaveValue('2');
  await ui.set({ Vary: 'synchronous', Values: 'OFF, FULL', 'Also vary': 'batch', 'Its values': '1, 10, 100' });
  await ui.button('Start').click();
  await ui.set({ Clients: '1' });
  await expect(ui.field('Series').getByRole('listitem')).toHaveCount(6);
  await expect(ui.field('Series')).toContainText('synchronous=FULL batch=100');
});

test('built-in settings are all in force, and a built-in workload has no notice', async ({ box }) => {
  const { series, notices } = await box.run([
    '--workload',
    'insert-user',
    '--vary',
    'profile=default,tuned',
    '--clients',
    '1',
    ...counted(5),
  ]);
  expect([series.map(({ facts }) => facts.ignored), notices]).toEqual([[[], []], []]);
});

test('a PNG draws x64 as typed, and not with a times sign', async ({ box }) => {
  const run = JSON.parse(readFileSync('e2e/fixtures/0.1.0/rate.json', 'utf8'));
  const draw = async (os) => {
    box.write('run.json', JSON.stringify({ ...run, machine: { ...run.machine, os } }));
    await box.ok(['export', 'run.json', '--out', `${os}.png`]);
    return readFileSync(box.path(`${os}.png`));
  };
  expect((await draw('6 x64')).equals(await draw('6 ×64'))).toBe(false);
});

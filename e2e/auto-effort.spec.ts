// Auto effort on a real database. A sleep makes one series slower than the other on a machine of any speed.
import { writeFileSync } from 'node:fs';
import { expect, test } from './support/app.ts';

test.use({ isWarm: true });

const PLAN = {
  workloads: [{ name: 'nap', scripts: [{ name: 'nap', sql: 'SELECT 1;\n\\sleep :pause us' }] }],
  vary: [{ name: 'pause', values: [4000, 40_000] }],
  clients: 1,
  durationMs: 200,
  warmupMs: 0,
  effort: 'auto',
};

function planIn(box) {
  const path = box.path('plan.json');
  writeFileSync(path, JSON.stringify(PLAN));
  return path;
}

test('a verdict is told as it is reached, reaches every output, and can be measured further', async ({ box }) => {
  const { stdout, stderr } = await box.cli(['run', planIn(box), '--format', 'ndjson']);
  const events = String(stdout).trim().split('\n').map(JSON.parse);
  expect(events.find(({ type }) => type === 'verdict')).toMatchObject({ baseline: 0, series: 1, verdict: 'slower' });
  expect(stderr).toMatch(/pause=4000 is [\d.,]+× as fast as pause=40000 at 1 client[^]*Saved as run/);

  const run = JSON.parse(await box.ok(['show', 'last', '--format', 'json']));
  const [{ ratio, low, high }] = run.verdicts;
  expect([low < ratio, ratio < high, high < 1]).toEqual([true, true, true]);
  expect(await box.ok(['show', 'last', '--format', 'markdown'])).toMatch(
    /\*\*pause=4000 is .*as fast as[^]*\| slower \|/,
  );
  expect((await box.cli(['compare', 'last', '--fail-on-regression', '5'])).code).toBe(1);

  const more = JSON.parse(await box.ok(['resume', 'last', '--budget', '20s', '--format', 'json']));
  expect(more).toMatchObject({ id: run.id, status: 'done', plan: run.plan });
  expect(more.samples.length).toBeGreaterThan(run.samples.length);
  expect(more.samples.slice(0, run.samples.length)).toEqual(run.samples);
});

test('a budget is refused where something else fixes the time', async ({ box }) => {
  for (const flags of [
    ['--effort', 'quick'],
    ['--repeats', '3'],
  ])
    expect(await box.cli(['run', '--budget', '5s', ...flags])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--budget needs --effort auto'),
    });
});

test('the window starts presets at Auto effort, lists verdicts, and measures more', async ({ ui, box }) => {
  const { page, button } = ui;
  await ui.preset('What does durability cost?');
  await expect(ui.field('Effort')).toHaveValue('auto');
  await box.ok(['run', planIn(box)]);
  const countOf = async () => JSON.parse(await box.ok(['show', 'last', '--format', 'json'])).samples.length;
  const before = await countOf();
  await page
    .getByRole('button', { name: /^nap on SQLite/ })
    .first()
    .click();
  await expect(page.getByRole('group', { name: 'Verdicts' })).toContainText('slower');
  await button('Measure more').click();
  await expect.poll(countOf, { timeout: 30_000 }).toBeGreaterThan(before);
  await ui.finished();
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, launch, test } from './support/app.ts';
import { repeatsOf, runOf } from './support/made-up.ts';
import { ROOT } from './support/sandbox.ts';

/** A history of three runs: r1 is whole, r2 has one bad sample, and r3 has none left. */
async function damagedHistory(box) {
  const runs = ['r1', 'r2', 'r3'].map((id) => runOf({ id, name: `Run ${id}`, samples: repeatsOf(4) }));
  await box.ok(['import', box.write('runs.json', JSON.stringify({ runs }))]);
  new Database(box.path('home', 'history.db'))
    .exec("UPDATE samples SET body = '{' WHERE run_id = 'r3' OR run_id = 'r2' AND position = 0")
    .close();
}

test('a damaged run is shown with a notice, fails to export, and can be deleted', async ({ box }) => {
  await damagedHistory(box);
  expect(await box.ok(['show', 'r2'])).toContain('cost run r2 1 of its 4 samples');
  const exported = await box.cli(['export', 'r2', '--format', 'json']);
  expect([exported.code, JSON.parse(exported.stdout).status]).toEqual([1, 'interrupted']);
  expect(await box.cli(['export', 'r3', '--format', 'json'])).toMatchObject({ code: 1, stdout: '' });
  await box.ok(['delete', 'r2', 'r3']);
});

test('the window says what damage cost, and deletes a run that it cannot show', async ({ box }) => {
  await damagedHistory(box);
  // The index of the samples, which nothing reads until a run is opened.
  box.write('home/history.db', readFileSync(box.path('home', 'history.db')).fill(0, 6 * 4096, 7 * 4096));
  const { app, page, button, errors } = await launch(box.env);
  const saved = page.getByRole('list', { name: 'Saved runs' });
  try {
    await saved.getByRole('button', { name: /Run r2/ }).click();
    await expect(page.getByText('cost run r2 1 of its 4 samples')).toBeVisible();
    await expect(page.getByText(/lists 3 runs.*set aside/)).toBeVisible();
    await saved.getByRole('button', { name: /Run r3/ }).click();
    await expect(page.getByRole('alert')).toContainText('none of its samples can be read');
    await button('Delete').click();
    await expect(saved.getByRole('checkbox')).toHaveCount(2);
    expect(errors).toEqual([]);
  } finally {
    await app.close();
  }
});

test('a history on a full or read-only disk can be read, and says why it cannot be changed', async ({ box }) => {
  box.write('run.json', JSON.stringify(runOf({ id: 'r1' })));
  // A mount namespace of its own, so that the small disk vanishes with the test.
  const script = `k() { "${process.execPath}" "${join(ROOT, 'dist/cli.js')}" "$@"; }
    mkdir home; mount -t tmpfs -o size=1m none home; k import run.json
    cat /dev/zero >home/filler; k show last --format csv; k delete r1; rm home/filler
    mount -o remount,ro,bind home; k show last --format csv; k delete r1`;
  const { stdout, stderr } = await box.cli([], {
    command: ['unshare', '--map-root-user', '--mount', 'bash', '-c', script],
  });
  expect(stdout.match(/^r1,SQLite/gm)).toHaveLength(2);
  expect(stderr).toMatch(
    /history\.db could not be written.*Free some space[^]*history\.db could not be written.*read-only/,
  );
});

test('no control character in a run reaches the terminal, and JSON keeps its meaning', async ({ box }) => {
  const name = 'a\x1b]0;title\x07\x9b2J\rb';
  const run = runOf({ name, notices: [name], plan: { name } });
  const file = box.write('run.json', JSON.stringify(run));
  const formats = ['json', 'csv', 'markdown'].map((format) => ['show', file, '--format', format]);
  const results = await Promise.all([...formats, ['show', name]].map((words) => box.cli(words)));
  for (const { stdout, stderr } of results) {
    expect(stdout + stderr).toContain('title');
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u);
  }
  expect(JSON.parse(results[0].stdout).name).toBe(name);
});

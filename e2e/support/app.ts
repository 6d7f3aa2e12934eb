import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { _electron, expect, test as base } from '@playwright/test';
import { electronPath } from '../../cli/electron-binary.ts';
import { ROOT, sandbox } from './sandbox.ts';
import { WarmCommandLine } from './warm.ts';

export async function launch(env, executablePath?) {
  const flags = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  const app = await _electron.launch({
    executablePath: executablePath ?? electronPath(console.error),
    args: executablePath ? flags : [...flags, ROOT],
    env: { ...process.env, ...env },
    colorScheme: null,
  });
  const page = await app.firstWindow();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  await page.getByRole('heading', { name: 'Kilohertz', exact: true }).waitFor();
  const button = (name) => page.getByRole('button', { name, exact: typeof name === 'string' });
  const field = (name) => page.getByLabel(name, { exact: true });

  return {
    app,
    page,
    errors,
    button,
    field,
    rows: page.getByRole('table', { name: 'Points' }).locator('tbody tr'),
    finished: (status = 'done', timeout = 120_000) =>
      expect(page.locator(`.results[data-status=${status}]`)).toBeVisible({ timeout }),
    async set(values) {
      if ((await button('Advanced').getAttribute('aria-expanded')) === 'false') await button('Advanced').click();
      for (const [name, value] of Object.entries(values)) await field(name).fill(value);
    },
    async choose(menu, item) {
      await button(menu).click();
      if (menu === 'Export' && !(await button(item).isVisible())) await page.getByText('Other formats').click();
      await button(item).click();
    },
    async preset(title) {
      await button('More presets').click();
      await button(title).click();
    },
    async chart(tab, view) {
      await page.getByRole('radio', { name: tab, exact: true }).check();
      if (view) await field('View').selectOption(view);
    },
    // Native dialogs cannot be clicked, so only their answer is supplied.
    answerDialogs: (path) =>
      app.evaluate(({ dialog }, path) => {
        dialog.showSaveDialog = async () => ({ canceled: false, filePath: path });
        dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [path] });
      }, path),
    resize: (width, height) =>
      app.evaluate(({ BrowserWindow }, size) => BrowserWindow.getAllWindows()[0].setSize(...size), [width, height]),
    async seriousAccessibilityProblems() {
      await page.evaluate(readFileSync(join(ROOT, 'node_modules/axe-core/axe.min.js'), 'utf8'));
      const { violations } = await page.evaluate(() => globalThis.axe.run());
      return violations
        .filter(({ impact }) => ['serious', 'critical'].includes(impact))
        .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)}`);
    },
  };
}

export const test = base.extend({
  /** For tests of rules. SQL that never returns needs `box.start`, which always runs the built program. */
  isWarm: [false, { option: true }],
  warm: [
    // eslint-disable-next-line no-empty-pattern
    async ({}, use) => {
      const warm = new WarmCommandLine();
      await use(warm);
      warm.end();
    },
    { scope: 'worker' },
  ],
  box: async ({ isWarm, warm }, use) => {
    const box = sandbox(isWarm ? warm : undefined);
    await use(box);
    await box.remove();
  },
  ui: async ({ box }, use) => {
    const ui = await launch(box.env);
    await use(ui);
    await ui.app.close().catch(() => {});
    expect(ui.errors).toEqual([]);
  },
});

export function expectBetween(value, low, high) {
  expect(value).toBeGreaterThanOrEqual(low);
  expect(value).toBeLessThanOrEqual(high);
}

export { expect };

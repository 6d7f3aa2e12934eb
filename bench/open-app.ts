import { _electron, type ElectronApplication, type Page } from '@playwright/test';
import { electronPath } from '../cli/electron-binary.ts';
import { sandboxFlags } from '../cli/open-app.ts';
import { PACKAGE_ROOT } from '../engine/paths.ts';

export interface OpenApp {
  app: ElectronApplication;
  page: Page;
  click(name: string): Promise<void>;
  fill(values: Record<string, string>): Promise<void>;
}

export async function openApp(): Promise<OpenApp> {
  const app = await _electron.launch({
    executablePath: electronPath(console.error),
    args: [...sandboxFlags(), PACKAGE_ROOT],
  });
  const page = await app.firstWindow();
  const click = (name: string): Promise<void> => page.getByRole('button', { name, exact: true }).click();
  async function fill(values: Record<string, string>): Promise<void> {
    await click('Advanced');
    for (const [label, value] of Object.entries(values)) await page.getByLabel(label, { exact: true }).fill(value);
    await click('Advanced');
  }
  return { app, page, click, fill };
}

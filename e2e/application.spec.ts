import Database from 'better-sqlite3';
import { expect, test } from './support/app.ts';

test.use({ isWarm: true });

const PROGRAM = `import sqlite3
db = sqlite3.connect('shop.db')
for n in range(200): db.execute('SELECT id FROM orders WHERE customer = ?', [n]).fetchall()`;

test('in the window, an application is recorded, derived and asked what is slow', async ({ ui, box }) => {
  const { page, button, field } = ui;
  new Database(box.path('shop.db'))
    .exec(
      `CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER NOT NULL);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600) INSERT INTO orders SELECT i, i % 200 FROM n`,
    )
    .close();
  await button('Start from my database').click();
  await button('Record my application…').click();
  await field('Command that starts it').fill(`python3 ${box.write('shop.py', PROGRAM)}`);
  await field('In the folder').fill(box.path());
  await button('Start recording').click();
  await expect(button(/^Remove the log/)).toBeVisible();
  await field('New folder to write').fill(box.path('shop'));
  await field('For').selectOption('sqlite');
  await button('Make the workload').dblclick();
  await button('Ask it a question').click();
  await expect(page.locator('.application')).toContainText(/100 %\s*Match/);
  expect(await ui.seriousAccessibilityProblems()).toEqual([]);

  await button('What is slow?').click();
  await ui.finished();
  await page.getByRole('table', { name: 'Queries' }).locator('tbody tr').first().click();
  await expect(page.getByRole('dialog')).toContainText('SCAN orders');
  await button('Close').click();
  await button('All questions').click();
  await expect(page.getByRole('list', { name: 'Questions' }).locator('.entry')).toHaveCount(1);
  expect(await box.ok(['trend', 'shop'])).toContain('baseline');
});

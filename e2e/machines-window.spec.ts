import { expect, launch } from './support/app.ts';
import { test as base } from './support/machines.ts';

const test = base.extend({
  ui: async ({ box, net }, use) => {
    const ui = await launch({ ...box.env, PATH: `${net.sshFolder()}:${process.env.PATH}` });
    await use(ui);
    await ui.app.close();
    expect(ui.errors).toEqual([]);
  },
});

test('the window runs on two hosts, compares their prices, and takes load from one @slow', async ({ box, net, ui }) => {
  const [small, large] = [await net.host('small'), await net.host('large')];
  const { page, button, field, set, finished, seriousAccessibilityProblems } = ui;
  const plan = { name: 'Writes', workloads: ['write-post'], clients: [2], rate: 50, durationMs: 1000, repeats: 1 };
  async function add(host, price) {
    await field('Machine').click();
    await button('Another machine, or a cluster…').click();
    await field('Address').fill(host.name);
    await field('Its price a month ($)').fill(price);
    await field('ssh config file').fill(net.sshConfig);
  }

  await ui.answerDialogs(box.path(box.write('plan.json', JSON.stringify(plan))));
  await ui.choose('Plan', 'Open a plan file…');
  await add(small, '10');
  await button('Test it').click();
  await expect(page.getByRole('dialog')).toContainText(small.path('tmp'), { timeout: 90_000 });
  expect(await seriousAccessibilityProblems()).toEqual([]);
  await button('Run on it').click();
  await add(large, '80');
  await button('Run on it').click();
  await button('Run').click();
  await expect(page.getByRole('dialog')).toContainText('It runs on ssh://small?price=10, ssh://large?price=80');
  await button('Run it').click();
  await expect(page.getByText('small does the most for the money')).toBeVisible({ timeout: 120_000 });
  await expect(button(/again, interleaved/)).toHaveCount(0);

  await field('Machine').click();
  await page.getByRole('group', { name: 'Run on' }).getByLabel('large').uncheck();
  await page.getByRole('group', { name: 'Load from' }).getByLabel('large').check();
  await expect(page.getByRole('alert')).toContainText('A SQLite file can be opened only on its own machine');
  await page.keyboard.press('Escape');
  await set({});
  await field('Behind HTTP').check();
  await button('Run').click();
  await finished();
  await expect(page.getByRole('group', { name: 'Agents' })).toContainText('ssh://large');
});

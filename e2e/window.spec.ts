import { expect, test } from './support/app.ts';
import { counted } from './support/sandbox.ts';

test.use({ isWarm: true });

/** Presses Tab until `target` has the focus, which must then be plain to see. */
async function tabTo(page, target) {
  await expect(target).toBeEnabled();
  for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
    expect(presses, `Tab never reached ${target}`).toBeLessThan(150);
    await page.keyboard.press('Tab');
  }
  const hasRing = (element) =>
    [element, element.parentElement].some((each) => getComputedStyle(each).outlineStyle !== 'none');
  expect(await target.evaluate(hasRing)).toBe(true);
}

test('a plan is edited, saved, run, read, exported and compared by keyboard alone', async ({ ui, box }) => {
  const { page, button, field } = ui;
  const press = async (target, key = 'Enter') => {
    await tabTo(page, target);
    await page.keyboard.press(key);
  };
  const type = async (target, text) => {
    await press(target, 'Control+a');
    await page.keyboard.type(text);
  };
  await press(button('More presets'));
  await press(button('Does a lock help SQLite?'));
  await press(button('Workload'));
  await press(page.getByRole('checkbox', { name: 'write-post' }), 'Space');
  await page.keyboard.press('Escape');
  await expect(button('Workload')).toBeFocused();
  await type(field('Clients'), '1, 2');
  await press(field('Effort'), 'q');
  await press(button('Advanced'));
  await type(field('Window'), '100ms');
  await press(button('Advanced'));
  await press(button('Plan'));
  await press(button('Save as preset…'));
  await type(field('Preset name'), 'Typed\n');
  await expect(page.getByRole('heading', { name: 'Typed' })).toBeVisible();
  await expect(button('Plan')).toBeFocused();

  await page.keyboard.press('Control+Enter');
  await ui.finished();
  await expect(ui.rows).toHaveCount(4);
  await press(page.getByRole('radio', { name: 'Throughput' }), 'ArrowRight');
  await expect(page.getByRole('figure', { name: /p99 latency/ })).toBeVisible();
  await press(button('p99 ms'));
  const first = ui.rows.first().getByRole('button');
  await press(first);
  await expect(page.getByRole('dialog')).toContainText('Share of SQL time');
  await page.keyboard.press('Escape');
  await expect(first).toBeFocused();
  await ui.answerDialogs(box.path('chart.svg'));
  await press(button('Export'));
  await press(page.getByText('Other formats'));
  await press(button('Chart as SVG…'));
  await expect(page.getByText(/^Saved to/)).toBeVisible();
  expect(box.read('chart.svg')).toContain('p99 latency (ms)');
  await press(button('More'));
  await press(button('Compare series'));
  await expect(field('Changes')).toContainText('rwlock');

  await press(button('New workload'));
  await expect(field('SQL')).toBeVisible();
  // The editor must let Tab out again.
  await press(button('Use this workload'));
  await expect(page.getByRole('heading', { name: 'my-workload' })).toBeVisible();
});

/** Text that spills out of its box, or that the edge of a chart cuts. */
function spills() {
  const boxes = document.querySelectorAll('html, .content, .plan-bar, .sidebar, .field > label, .answer, .findings li');
  const cut = [...document.querySelectorAll('.panels svg text')].filter((text) => {
    const [inner, outer] = [text, text.ownerSVGElement].map((each) => each.getBoundingClientRect());
    return inner.width > 0 && (inner.left < outer.left - 1 || inner.right > outer.right + 1);
  });
  return [...[...boxes].filter((each) => each.scrollWidth > each.clientWidth + 1), ...cut].map((each) =>
    each.textContent.slice(0, 60),
  );
}

test('twelve series with long names fit the smallest window and full HD, and a mistake moves nothing', async ({
  ui,
  box,
}) => {
  const { page, button, field } = ui;
  const long = 'orders_archive_partitioned_by_customer_and_month_with_their_line_items';
  const script = box.write(`${long}.sql`, `SELECT :${long}`);
  const twelve = ['--vary', `${long}=1,2,3,4,5,6`, '--access', 'direct,rwlock', '--clients', '1,4', '--threads', '2'];
  await box.ok(['run', '--script', script, ...twelve, ...counted(200), '--name', `${long} ${long}`]);
  await button(/^orders.*\d{4}-/).click();
  for (const [size, colorScheme] of [
    [[1024, 680], 'light'],
    [[1920, 1080], 'dark'],
  ]) {
    await ui.resize(...size);
    await page.emulateMedia({ colorScheme });
    for (const names of [['Latency', 'Percentiles'], ['Why', 'CPU'], ['Throughput']]) {
      await ui.chart(...names);
      await expect(page.locator('.point').first()).toBeAttached();
      await expect.poll(() => page.evaluate(spills)).toEqual([]);
    }
    await expect(page.getByText('Parallelism (clients)')).toBeInViewport();
    await expect(page.locator('figcaption')).toHaveCSS('font-variant-ligatures', 'no-contextual');
    expect(await ui.seriousAccessibilityProblems()).toEqual([]);

    const before = await page.locator('.content').boundingBox();
    await field('Clients').fill('0');
    await expect(field('Clients')).toHaveAccessibleDescription(/from 1 to 4096/);
    expect(await page.locator('.content').boundingBox()).toEqual(before);
    await field('Clients').fill('1');

    await ui.choose('More', 'Compare series');
    await expect(field('Changes')).toBeAttached();
    await expect.poll(() => page.evaluate(spills)).toEqual([]);
    await button('Back to the run').click();
  }
});

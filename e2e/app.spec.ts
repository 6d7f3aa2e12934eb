import { readFileSync } from 'node:fs';
import Database from 'better-sqlite3';
import { expect, launch } from './support/app.ts';
import { test } from './support/postgres.ts';
import { counted, descendantsOf, parseCsv, stillAlive, until } from './support/sandbox.ts';

test.use({ isWarm: true });

// There is one clipboard to a display.
const CLIPBOARD = { lock: 'clipboard' };
const SHORT = { Window: '100ms', 'Warm-up': '0ms' };

test('one click runs the tour, plotting as it goes, and a point is checked against pgbench @slow', async ({ ui }) => {
  const { page, button } = ui;
  await button('Run preset: Where do I start?').click();
  await expect(page.locator('.point').first()).toBeVisible();
  expect(await page.locator('.point').count()).toBeLessThan(20);
  await expect(page.getByText(/ left$/)).toBeVisible();
  await ui.finished();
  await button('read-post · PostgreSQL').first().click();
  await button('Check against pgbench').click();
  await expect(page.getByRole('dialog')).toContainText(/Kilohertz [\d.]+ (kHz|op\/s), pgbench [\d.]+/, {
    timeout: 60_000,
  });
});

test('the tour, cut short, draws both databases on every chart', async ({ ui, box }) => {
  const { page, button, rows } = ui;
  await button('Where do I start?').click();
  await ui.field('Effort').selectOption('Quick');
  await ui.set({ Clients: '1, 2, 4', ...SHORT });
  await button('Run').click();
  await ui.finished();
  await expect(page.locator('.point')).toHaveCount(12);
  await expect(page.getByRole('region', { name: 'Answer' })).toContainText(/SQLite.* kHz/);
  await button('kHz').click();
  const best = Math.max(...parseCsv(await box.ok(['show', 'last', '--format', 'csv'])).map(({ khz }) => khz));
  expect(Number((await rows.first().locator('td').nth(2).innerText()).replace(',', ''))).toBe(
    Number(best.toPrecision(3)),
  );
  for (const names of [
    ['Latency'],
    ['Latency', 'Latency by load'],
    ['Latency', 'Percentiles'],
    ['Over time'],
    ['Why', 'CPU'],
  ]) {
    await ui.chart(...names);
    await expect(page.locator('.point').first()).toBeAttached();
  }
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    expect(await ui.seriousAccessibilityProblems()).toEqual([]);
  }
  expect(box.leftovers()).toEqual([]);
});

test('a run survives a reload and a crash of the window; Stop keeps its points; Resume ends it', async ({
  ui,
  box,
}) => {
  const { page, button, rows } = ui;
  await ui.field('Effort').selectOption('Quick');
  await ui.set({ Clients: '1, 2', Window: '700ms' });
  await page.keyboard.press('Control+Enter');
  await expect(rows.first()).toBeVisible();
  await page.reload();
  await ui.finished('running');
  await button('Stop').click();
  await ui.finished('stopped');
  expect(await rows.count()).toBeGreaterThan(0);
  expect(await rows.count()).toBeLessThan(8);
  await button('Resume').click();
  await ui.finished('running');
  await ui.app.evaluate(({ BrowserWindow }) =>
    process.kill(BrowserWindow.getAllWindows()[0].webContents.getOSProcessId(), 'SIGKILL'),
  );
  await until(async () => JSON.parse(await box.ok(['list', '--format', 'json']))[0].status === 'done', 60_000);
  const text = () =>
    ui.app.evaluate(({ BrowserWindow }) =>
      BrowserWindow.getAllWindows()[0].webContents.executeJavaScript('document.body.innerText'),
    );
  await expect.poll(text).toContain('The window crashed');
});

test('mistakes show beside their field, and nothing starts', async ({ ui, box }) => {
  for (const [label, typed, message] of [
    ['Clients', '0', /from 1 to 4096/],
    ['Pragmas and server settings', 'synchronous=ful', /Did you mean "FULL"/],
    ['Window', 'soon', /not a duration/],
  ]) {
    await ui.set({ [label]: typed });
    await expect(ui.field(label)).toHaveAccessibleDescription(message);
    await expect(ui.button('Run')).toBeDisabled();
    await ui.set({ [label]: label === 'Clients' ? '1' : '' });
  }
  await ui.set({ 'Scratch folder': box.path(box.write('file', ''), 'below') });
  await ui.button('Run').click();
  await expect(ui.field('Scratch folder')).toHaveAccessibleDescription(/Cannot write in the folder/);
  await expect(ui.page.getByRole('list', { name: 'Saved runs' })).toContainText('Every run is saved here');
});

test('the window is sandboxed, stays put, and cannot send the main process nonsense', async ({ ui }) => {
  const { page } = ui;
  expect(await page.evaluate(() => [typeof require, typeof process])).toEqual(['undefined', 'undefined']);
  expect(
    await ui.app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].webContents.getLastWebPreferences()),
  ).toMatchObject({ sandbox: true, contextIsolation: true });
  await expect(page.addScriptTag({ content: 'window.injected = 1' })).rejects.toThrow(/Content Security Policy/);
  expect(await page.evaluate(() => window.kilohertz.start({ plan: { clients: [-1] } }))).toMatchObject({
    problem: { message: expect.stringContaining('Clients') },
  });
  expect(await page.evaluate(() => window.open('app://kilohertz/other.html'))).toBeNull();
  const wasPrevented = await ui.app.evaluate(
    ({ BrowserWindow }) =>
      new Promise((resolve) => {
        const { webContents } = BrowserWindow.getAllWindows()[0];
        webContents.once('will-navigate', (event) => resolve(event.defaultPrevented));
        void webContents.executeJavaScript("location.href = 'app://kilohertz/other.html'");
      }),
  );
  expect(wasPrevented).toBe(true);
  expect(await page.evaluate(() => location.href)).toBe('app://kilohertz/index.html');
});

test(
  "the command line's runs are named, searched, compared, exported, deleted and imported by clicking",
  CLIPBOARD,
  async ({ ui, box }) => {
    const { page, button, field } = ui;
    const script = box.write('nap.sql', '\\sleep :nap ms');
    for (const [name, nap] of [
      ['Before', 2],
      ['After', 8],
    ])
      await box.ok([
        'run',
        '--script',
        script,
        '-D',
        `nap=${nap}`,
        '--clients',
        '1',
        ...counted(5),
        '--repeats',
        '4',
        '--name',
        name,
      ]);
    // Which is faster must not be left to the machine.
    const history = new Database(box.path('home', 'history.db'));
    history.exec(`UPDATE samples SET body = json_set(body, '$.seconds',
    position + (SELECT iif(name = 'Before', 10, 40) FROM runs WHERE id = run_id))`);
    history.close();
    const runs = page.getByRole('list', { name: 'Saved runs' }).locator('li:not(.group)');
    await button(/^After .*\d{4}-/).click();
    await field('Name of this run').fill('After <i>é</i>');
    await field('Notes').fill('the slow one');
    await field('Search runs').fill('slow');
    await expect(runs).toHaveText([/After <i>é<\/i>/]);
    await field('Search runs').fill('');

    const exported = async (item, file) => {
      await ui.answerDialogs(box.path(file));
      await ui.choose('Export', item);
      await expect(page.getByText(`Saved to ${box.path(file)}`)).toBeVisible();
      return box.read(file);
    };
    expect(JSON.parse(await exported('JSON, to import…', 'run.json')).notes).toBe('the slow one');
    expect(parseCsv(await exported('CSV of the raw samples…', 'raw.csv'))).toHaveLength(4);
    expect(await exported('SVG in dark…', 'dark.svg')).toMatch(/#16181d[^]*Parallelism \(clients\)/);
    await exported('Chart as PNG…', 'chart.png');
    expect(readFileSync(box.path('chart.png')).readUInt32BE(16)).toBe(1920);
    await ui.choose('Export', 'Copy chart');
    await expect(page.getByText('Copied to the clipboard')).toBeVisible();
    expect(
      await ui.app.evaluate(({ clipboard }) =>
        clipboard.has ? clipboard.has('image/png') : clipboard.availableFormats().includes('image/png'),
      ),
    ).toBe(true);

    for (const name of ['Before', 'After <i>é</i>']) await field(`Compare ${name}`).check();
    await button('Compare 2').click();
    await expect(field('Changes')).toContainText('slower');
    await expect(field('What differs')).toContainText(':nap28');
    expect(await ui.seriousAccessibilityProblems()).toEqual([]);
    await field('Baseline').selectOption({ index: 1 });
    await expect(field('Changes')).toContainText('faster');
    expect(await exported('Markdown report…', 'report.md')).toMatch(
      /# Comparison with After &lt;i&gt;[^]*\| faster \|/,
    );
    expect(await exported('HTML report…', 'report.html')).toMatch(/<svg[^]*× baseline/);
    await page.getByLabel(/, against$/).selectOption('Nothing');
    await expect(field('Changes')).toContainText('only in the baseline');
    await button('Run both again, interleaved').click();
    await expect(runs.first()).toContainText('Interleaved');
    await expect(button('Run')).toBeVisible();

    await button(/^After .*\d{4}-/).click();
    await expect(field('Name of this run')).toHaveValue(/^After/);
    await ui.choose('More', 'Delete');
    await expect(runs).toHaveCount(2);
    await button('Undo').click();
    await expect(runs).toHaveCount(3);
    await button(/^After .*\d{4}-/).click();
    await ui.choose('More', 'Delete');
    // Under its own id, the deleted run would come back as the user's own.
    box.write('run.json', JSON.stringify({ ...JSON.parse(box.read('run.json')), id: 'elsewhere' }));
    const dataTransfer = await page.evaluateHandle((text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], 'run.json'));
      return transfer;
    }, box.read('run.json'));
    await page.locator('.window').dispatchEvent('drop', { dataTransfer });
    await expect(page.getByText('Imported 1 run.')).toBeVisible();
    await ui.answerDialogs(box.path('run.json'));
    await button('Import').click();
    await expect(page.getByText('already in the history')).toBeVisible();
    await button('Run again').click();
    await expect(page.getByRole('dialog', { name: 'Read this plan before it runs' })).toContainText('\\sleep :nap ms');
    await button('Cancel').click();
    await expect(runs).toHaveCount(3);
  },
);

test('a workload is written, tried, run, queued and kept as a preset', async ({ ui, box }) => {
  const { page, button, field } = ui;
  await button('New workload').click();
  await page.getByRole('radio', { name: 'read' }).check();
  await field('SQL').fill('SELECT 1;\n\\set n randon(1, 2)');
  await expect(page.locator('.cm-lintRange-error')).toHaveText('\\set n randon(1, 2)');
  await field('SQL').fill('\\set n random(7, 7)\nSELECT id FROM items WHERE length(name) = :n;\nSELECT 1;');
  await button('Try once').click();
  const trial = field('Result of trying once');
  await expect(trial).toContainText(/SQLite.*:n = 7.*Full scan of items.*no rows.*PostgreSQL.*Seq Scan/);
  expect(await ui.seriousAccessibilityProblems()).toEqual([]);
  await button('Use this workload').click();
  await field('Effort').selectOption('Quick');
  await ui.set({ Clients: '1', ...SHORT });
  await ui.choose('Plan', 'Save as preset…');
  await field('Preset name').fill('Mine');
  await button('Save').click();
  await expect(page.getByRole('heading', { name: 'Mine' })).toBeVisible();
  await button('Start').click();
  await button('Run preset: Mine').click();
  await button('Queue').click();
  await expect(page.getByText('2 runs finished.')).toBeVisible({ timeout: 60_000 });
  await ui.chart('Queries');
  await expect(page.getByRole('table', { name: 'Queries' })).toContainText('SELECT id FROM items');
  await ui.answerDialogs(box.path('mine.json'));
  await ui.choose('Plan', 'Save as file…');
  await expect(page.getByText(/^Saved .*mine.json/)).toBeVisible();
  expect(await box.points(['mine.json'])).toMatchObject([{ database: 'sqlite' }, { database: 'postgres' }]);
});

test(
  "the user's server is tested and used; its password is asked for again, and size and plan are remembered",
  CLIPBOARD,
  async ({ box, server }) => {
    let ui = await launch(box.env);
    await ui.choose('Database', 'Your PostgreSQL server…');
    await ui.field('URL').fill(server.bareUrl);
    await ui.field('Password').fill('wrong');
    await ui.button('Test connection').click();
    await expect(ui.field('Password')).toHaveAccessibleDescription(/rejected the password/);
    await ui.field('Password').fill(server.password);
    await ui.button('Test connection').click();
    await expect(ui.page.getByRole('dialog')).toContainText(/Connected to PostgreSQL .* with TLS/);
    await ui.button('Use this server').click();
    await ui.field('Effort').selectOption('Quick');
    await ui.set({ Clients: '3', ...SHORT });
    await ui.button('Run').click();
    await ui.finished();
    await ui.choose('Plan', 'Copy as command');
    await expect(ui.page.getByText('Copied the command.')).toBeVisible();
    expect(await ui.app.evaluate(({ clipboard }) => clipboard.readText())).toContain(
      `--db ${server.bareUrl} --clients 3`,
    );
    await ui.resize(1111, 777);
    await ui.app.close();
    expect((await box.cli(['-rlF', server.password, 'home'], { command: ['grep'] })).code).toBe(1);

    ui = await launch(box.env);
    expect(await ui.app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].getSize())).toEqual([
      1111, 777,
    ]);
    await expect(ui.field('Clients')).toHaveValue('3');
    await ui.set({ Window: '30s' });
    await ui.page.getByRole('checkbox', { name: 'In place' }).check();
    await ui.button('Run').click();
    await expect(ui.page.getByRole('dialog')).toContainText(
      `127.0.0.1:${server.local.login.port}/postgres), on its existing tables`,
    );
    await expect(ui.button('Run read-only')).toBeVisible();
    await ui.button('Cancel').click();
    await ui.page.getByRole('checkbox', { name: 'In place' }).uncheck();
    await ui.button('Run').click();
    await ui.field('Password').fill(server.password);
    await ui.button('Use and run').click();
    await ui.finished('running');
    // Quitting in the middle of a run must leave nothing either.
    const children = descendantsOf(ui.app.process().pid);
    expect(children).not.toEqual([]);
    await ui.app.close();
    await until(() => stillAlive(children).length === 0);
    expect([await server.scratch(), box.leftovers()]).toEqual([[], []]);
  },
);

test('with no PostgreSQL the app says how to install it, and so does its doctor', async ({ box }) => {
  const ui = await launch({ ...box.env, KILOHERTZ_POSTGRES_BIN: 'none' });
  await expect(ui.page.getByText(/only SQLite will run. Install it with/)).toBeVisible();
  await ui.button('This machine').click();
  await expect(ui.page.getByRole('dialog')).toContainText(/Flush latency.*not installed/);
  await ui.app.close();
});

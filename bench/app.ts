import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { _electron, type ElectronApplication, type Page } from '@playwright/test';
import { electronPath } from '../cli/electron-binary.ts';
import { sandboxFlags } from '../cli/open-app.ts';
import { clockMs } from '../core/clock.ts';
import { mean } from '../core/collections.ts';
import type { Run } from '../core/run.ts';
import { khzOf } from '../core/sample.ts';
import { History } from '../engine/history/history.ts';
import { bundlePath, nodeEnvironment, PACKAGE_ROOT } from '../engine/paths.ts';
import { alternate, report, ROUNDS, runHere } from './harness.ts';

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

const meanKhz = ({ samples }: Run): number => mean(samples.map(khzOf));

/** Both sides use Electron's runtime, so that the ratio is the cost of the window and not of another V8 build. */
export async function appAgainstCommandLine(): Promise<void> {
  const { app, page, click, fill } = await openApp();
  const history = new History(console.error);
  await click('Does a lock help SQLite?');
  for (const [picker, name] of [
    ['Workload', 'write-post'],
    ['Access', 'rwlock'],
  ] as const) {
    await click(picker);
    await page.getByRole('checkbox', { name, exact: true }).uncheck();
    await page.keyboard.press('Escape');
  }
  await fill({ Clients: '2', Repeats: '3' });
  const inApp = async (): Promise<number> => {
    const before = history.list().length;
    await click('Run');
    // Watched through the history, because Playwright's own polling would load the window.
    while (history.list().length === before || history.list()[0]!.status === 'running')
      await new Promise((resolve) => setTimeout(resolve, 500));
    return meanKhz(history.load(history.list()[0]!.id));
  };
  const words = [
    bundlePath('cli.js'),
    'run',
    '--workload',
    'read-post',
    '--clients',
    '2',
    '--repeats',
    '3',
    '--format',
    'json',
  ];
  const inTerminal = async (): Promise<number> =>
    meanKhz(
      JSON.parse(
        (await promisify(execFile)(electronPath(console.error), words, { env: nodeEnvironment() })).stdout,
      ) as Run,
    );
  await alternate('read-post at 2, app / command line', 0.95, inApp, inTerminal);
  history.close();
  await app.close();
}

export async function largeHistory(): Promise<void> {
  const small = await runHere({
    workloads: ['read-post'],
    accesses: 'direct,rwlock,pool:2',
    clients: 4,
    durationMs: 200,
    repeats: 1,
  });
  const clients = Array.from({ length: 11 }, (_, power) => 2 ** power);
  // The size of a full Standard sweep of three series, built from real samples.
  const samples = clients.flatMap((each) =>
    small.samples.flatMap((sample) => Array.from({ length: 7 }, (_, repeat) => ({ ...sample, clients: each, repeat }))),
  );
  const history = new History(console.error);
  const saveAll = (): void => {
    for (let index = 0; index < 1000; index++) {
      const isLarge = index >= 1000 - ROUNDS;
      history.save({
        ...small,
        id: `bench${index}`,
        name: `Saved ${index}`,
        startedAt: new Date(Date.now() + index * 1000).toISOString(),
        ...(isLarge && { samples, plan: { ...small.plan, clients } }),
      });
    }
  };
  history.database.use((database) => database.transaction(saveAll)());
  history.close();

  const { app, page } = await openApp();
  await page.getByText('Saved 999').waitFor();
  const times: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    const startMs = clockMs();
    await page.evaluate('window.kilohertz.listRuns().then(({ value }) => value.length)');
    times[0].push(clockMs() - startMs);
    const untilPainted = (name: string): Promise<number> =>
      new Promise((resolve) => {
        const clickedMs = performance.now();
        const look = (): unknown =>
          document.querySelector<HTMLInputElement>('input.title')?.value === name && document.querySelector('.point')
            ? resolve(performance.now() - clickedMs)
            : requestAnimationFrame(look);
        document.querySelector<HTMLElement>(`button[title^="${name}"]`)!.click();
        look();
      });
    times[1].push(await page.evaluate(untilPainted, `Saved ${999 - round}`));
  }
  report('list of 1,000 runs (ms)', times[0], { atMost: 300 });
  report('opening a run of 231 samples, to its chart (ms)', times[1], { atMost: 300 });
  await app.close();
}

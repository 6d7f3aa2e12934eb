import { cpSync, existsSync, globSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { electronPath } from '../cli/electron-binary.ts';
import { serverAccount } from '../engine/postgres/account.ts';
import { expect, launch, test } from './support/app.ts';
import { counted, parseCsv, ROOT, until } from './support/sandbox.ts';

const BOTH = [
  'run',
  '--workload',
  'write-post',
  '--db',
  'sqlite',
  '--db',
  'postgres',
  '--clients',
  '2',
  ...counted(20),
  '--format',
  'csv',
];
// As a user's shell has it: the machine's own Node first, and nothing from the npm that is running these tests.
const PATH = process.env.PATH.split(':')
  .filter((folder) => !folder.includes('node_modules'))
  .join(':');
const userEnv = {
  ...Object.fromEntries(
    Object.keys(process.env)
      .filter((name) => /^npm_(?!config_(registry|cafile))/.test(name))
      .map((name) => [name, undefined]),
  ),
  PATH,
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
};

test.setTimeout(600_000);

for (const [source, isGlobal] of [
  ['a tarball', true],
  ['a git URL', true],
  ['a git URL', false],
]) {
  test(`installed ${isGlobal ? 'globally' : 'in a project'} from ${source}, it runs and opens from a path with spaces @slow`, async ({
    box,
  }) => {
    const shell = (words, cwd = box.path()) =>
      box.ok(words.slice(1), { command: words.slice(0, 1), cwd, env: userEnv });
    let spec = `git+file://${ROOT}`;
    if (source === 'a tarball') {
      await shell(['npm', 'pack', '--pack-destination', box.path()], ROOT);
      spec = box.path(globSync('*.tgz', { cwd: box.path() })[0]);
    }

    await shell(['npm', 'install', ...(isGlobal ? ['--global'] : []), '--prefix', box.path('my tools'), spec]);
    const command = [box.path('my tools', isGlobal ? 'bin' : 'node_modules/.bin', 'kilohertz')];
    mkdirSync(box.path('theirs'), { mode: 0o777 });
    await shell(['chmod', '777', 'theirs']);
    const ordinary = {
      ...serverAccount(),
      env: {
        ...userEnv,
        HOME: box.path('theirs'),
        KILOHERTZ_HOME: box.path('theirs', 'home'),
        TMPDIR: box.path('theirs'),
        DISPLAY: '',
      },
    };
    for (const account of [{ env: { ...userEnv, DISPLAY: '' } }, ordinary]) {
      expect(parseCsv(await box.ok(BOTH, { command, ...account })).map(({ database, ops }) => [database, ops])).toEqual(
        [
          ['sqlite', 20],
          ['postgres', 20],
        ],
      );
    }

    cpSync(dirname(electronPath(console.error)), box.path('electron'), { recursive: true });
    await shell(['cp', process.env.XAUTHORITY, 'xauthority']);
    await shell(['chmod', '-R', 'a+rX', 'electron', 'xauthority']);
    const display = {
      DISPLAY: process.env.DISPLAY,
      XAUTHORITY: box.path('xauthority'),
      ELECTRON_OVERRIDE_DIST_PATH: box.path('electron'),
    };
    for (const account of [{ env: userEnv }, ordinary]) {
      const app = box.start([], { command, ...account, env: { ...account.env, ...display } });
      // A window that has loaded remembers its plan.
      const log = join(account.env.KILOHERTZ_HOME ?? box.env.KILOHERTZ_HOME, 'history.db-wal');
      await until(
        () => app.child.exitCode !== null || (existsSync(log) && readFileSync(log).includes('lastPlan')),
        90_000,
      );
      expect({ exitCode: app.child.exitCode, said: app.stderr }).toMatchObject({ exitCode: null });
      app.child.kill('SIGTERM');
      await app.ended;
    }
  });
}

test(
  'the packaged app runs a preset on both databases, behind HTTP, and draws a PNG',
  { lock: 'clipboard' },
  async ({ box }) => {
    await box.ok(['run', 'package', '--', '--dir'], {
      command: ['npm'],
      cwd: ROOT,
      env: { ...userEnv, TMPDIR: undefined },
    });
    // Away from the checkout, so that nothing can be borrowed from its node_modules.
    cpSync(
      join(ROOT, 'release', globSync('linux*-unpacked', { cwd: join(ROOT, 'release') })[0]),
      box.path('packaged'),
      {
        recursive: true,
      },
    );
    const ui = await launch(box.env, box.path('packaged', 'kilohertz'));
    expect(await ui.app.evaluate(({ app }) => [app.isPackaged, app.getName()])).toEqual([true, 'Kilohertz']);
    await ui.preset('One connection or a pool?');
    await ui.set({ Window: '100ms', 'Warm-up': '0ms', Repeats: '1' });
    await ui.button('Run').click();
    await ui.finished();
    await expect(ui.rows).toHaveCount(8);
    await ui.choose('Export', 'Copy chart');
    await expect(ui.page.getByText('Copied to the clipboard')).toBeVisible();
    await ui.app.close();
  },
);

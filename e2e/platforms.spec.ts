// What is written for Windows and for later Electrons, as far as it can be run here.
import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { Admin } from '../engine/postgres/admin.ts';
import { freePort, LocalServer } from '../engine/postgres/local-server.ts';
import { findPrograms } from '../engine/postgres/programs.ts';
import { expect, launch, test } from './support/app.ts';
import { stillAlive } from './support/sandbox.ts';

const never = new AbortController().signal;

test('a server started through pg_ctl takes its settings as text, leaves a taken port, restarts, and ends with its input', async ({
  box,
}) => {
  const server = new LocalServer(findPrograms(), box.path('server'), true);
  await server.create(never);
  await expect(server.start({ shared_buffers: 'lots' }, never)).rejects.toThrow(/invalid value for .*shared_buffers/);
  const taken = createServer().listen(0, '127.0.0.1');
  await once(taken, 'listening');
  const ports = [taken.address().port];
  await server.start({ work_mem: '7MB' }, never, async () => ports.pop() ?? freePort());
  expect(server.login.port).not.toBe(taken.address().port);
  taken.close();
  await server.stopCleanly(never);
  const name = `it's "%PATH%" & \\ $HOME`;
  await server.start({ cluster_name: name }, never);
  const { pid } = server;
  const admin = await Admin.connect([server.login], never);
  const rows = await admin.query("SELECT current_setting('cluster_name') AS name, current_setting('work_mem') AS mem");
  admin.close();
  await server.destroy();
  expect(rows).toEqual([{ name, mem: '4MB' }]);
  expect([stillAlive([{ pid }]), existsSync(server.dataFolder)]).toEqual([[], false]);
});

test('a dialog opens in the folder last used, after a restart too', async ({ box, ui }) => {
  mkdirSync(box.path('plans'));
  await ui.answerDialogs(box.path('plans', 'mine.json'));
  await ui.choose('Plan', /^Save.* file/);
  await expect.poll(() => existsSync(box.path('plans', 'mine.json'))).toBe(true);
  await ui.app.close();

  const again = await launch(box.env);
  await again.app.evaluate(({ dialog }) => {
    globalThis.opened = [];
    dialog.showOpenDialog = dialog.showSaveDialog = async (_, { defaultPath }) => {
      globalThis.opened.push(defaultPath);
      return { canceled: true, filePaths: [] };
    };
  });
  await again.choose('Plan', /^Open a plan/);
  await again.choose('Plan', /^Save.* file/);
  await expect
    .poll(() => again.app.evaluate(() => globalThis.opened))
    .toEqual([box.path('plans'), expect.stringContaining(`${box.path('plans')}/`)]);
  await again.app.close();
});

test('with asynchronous safeStorage, a password is sealed, but never under the key that everyone knows', async ({
  box,
  ui,
}) => {
  async function saveWith(mark) {
    await ui.app.evaluate(({ safeStorage }, mark) => {
      safeStorage.getSelectedStorageBackend = () => 'gnome_libsecret';
      safeStorage.isAsyncEncryptionAvailable = async () => true;
      safeStorage.encryptStringAsync = async (text) => Buffer.from(`${mark}${text.length}`);
    }, mark);
    await ui.choose('Database', 'Your PostgreSQL server…');
    await ui.field('URL').fill(`postgres://me:secret@127.0.0.1/${mark}`);
    await ui.button('Use this server').click();
    await expect(ui.page.getByRole('dialog')).toBeHidden();
  }
  await saveWith('v10');
  await saveWith('v11');
  expect(JSON.parse(box.read('home/sealed-passwords.json'))).toEqual({ 'postgres://me@127.0.0.1/v11': btoa('v116') });
});

import { cpSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'electron-builder';
import { execFileSync } from 'node:child_process';
import { electronPath } from '../cli/electron-binary.ts';
import { manifestIn, runtimeDependencies, withDependencies } from './manifests.ts';
import { ROOT } from './tools.ts';

const RELEASE = join(ROOT, 'release');
const STAGE = join(RELEASE, 'stage');
const SHIPPED = ['dist', 'sql', 'presets', 'hooks', 'LICENSE', 'NOTICES.md'];
/** Sources and other platforms' binaries, which better-sqlite3 ships. Linux's are kept to send to hosts. */
const UNUSED = new RegExp(
  `better-sqlite3[/\\\\](deps|src|prebuilds[/\\\\](?!linux|${process.platform}-${process.arch}))`,
);

/** electron-builder refuses a project that depends on electron, as ours must, so it is given a copy that does not. */
function stageApp(): void {
  rmSync(STAGE, { recursive: true, force: true });
  for (const path of SHIPPED) cpSync(join(ROOT, path), join(STAGE, path), { recursive: true });
  const manifest = { ...manifestIn(ROOT), author: 'The Kilohertz authors', desktopName: 'kilohertz.desktop' };
  const dropped = ['dependencies', 'devDependencies', 'optionalDependencies', 'scripts', 'bin', 'files'];
  writeFileSync(
    join(STAGE, 'package.json'),
    JSON.stringify(Object.fromEntries(Object.entries(manifest).filter(([key]) => !dropped.includes(key)))),
  );
}

function copyModules(appFolder: string): void {
  for (const folder of withDependencies(runtimeDependencies()))
    cpSync(join(ROOT, folder), join(appFolder, folder), { recursive: true, filter: (path) => !UNUSED.test(path) });
}

/** `--dir` leaves the unpacked app and makes no archive or installer. */
export async function packageApp(words: string[]): Promise<void> {
  const electron = electronPath(console.error);
  const electronVersion = execFileSync(electron, ['-p', 'process.versions.electron'], {
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
    encoding: 'utf8',
  }).trim();
  const target = <T>(usual: T): T | 'dir' => (words.includes('--dir') ? 'dir' : usual);
  stageApp();
  await build({
    projectDir: STAGE,
    publish: 'never',
    config: {
      appId: 'app.kilohertz',
      electronVersion,
      electronDist: process.platform === 'darwin' ? join(electron, '../../../..') : dirname(electron),
      directories: { output: RELEASE },
      icon: join(ROOT, 'src/public/icon.png'),
      // Worker threads, child processes and native modules all load from plain files.
      asar: false,
      // Returning false says that the modules are ours to copy.
      beforeBuild: () => Promise.resolve(false),
      afterPack: ({ appOutDir, packager }) => copyModules(join(packager.getResourcesDir(appOutDir), 'app')),
      linux: { target: target('dir'), category: 'Development', executableName: 'kilohertz' },
      mac: { target: target('dmg' as const), category: 'public.app-category.developer-tools' },
      win: { target: target('nsis') },
    },
  });
  // electron-builder's own archiver is a download, and every Linux has tar.
  if (process.platform !== 'linux' || words.includes('--dir')) return;
  const unpacked = [`linux-${process.arch}-unpacked`, 'linux-unpacked'].find((name) =>
    existsSync(join(RELEASE, name)),
  )!;
  const name = `kilohertz-${manifestIn(ROOT).version}-linux-${process.arch}`;
  execFileSync('tar', ['-czf', `${name}.tar.gz`, `--transform=s/^${unpacked}/${name}/`, unpacked], { cwd: RELEASE });
  console.error(`Wrote release/${name}.tar.gz`);
}

// What another machine needs to be this Kilohertz: its bundles, workloads and libraries, and Node if it has none.
import { createHash } from 'node:crypto';
import { existsSync, globSync, readFileSync, realpathSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { bundlePath, PACKAGE_ROOT } from '../paths.ts';

const OWN_FILES = ['package.json', 'dist/*.{js,sha256}', 'sql/**/*.*', 'presets/*.json'];
const LIBRARY_FILES = '**/*.{js,cjs,mjs,json,wasm}';

/** Run by `node -e` with a folder to fill and the name that it then takes. Another agent may have got there first. */
export const UNPACK = `const [, part, whole] = process.argv;
  for (const [name, bytes] of JSON.parse(zlib.gunzipSync(fs.readFileSync(0)))) {
    fs.mkdirSync(path.dirname(path.join(part, name)), { recursive: true });
    fs.writeFileSync(path.join(part, name), bytes, "base64");
  }
  try { fs.renameSync(part, whole); } catch (error) { if (!fs.existsSync(whole)) throw error; }`.replace(/\n\s*/g, ' ');

const readJson = <T>(path: string): T => JSON.parse(readFileSync(path, 'utf8')) as T;

function findPackage(name: string, from: string): string | undefined {
  const folders = createRequire(join(from, 'package.json')).resolve.paths(name) ?? [];
  const found = folders.map((folder) => join(folder, name)).find(existsSync);
  return found && realpathSync(found);
}

/** The folder of each library here, by its path there. Only a second version of one is nested. */
function libraries(): Map<string, string> {
  const folders = new Map<string, string>();
  function add(names: string[], from: string, parent: string): void {
    for (const name of names.filter((each) => !each.startsWith('@types/'))) {
      const folder = findPackage(name, from);
      const top = `node_modules/${name}`;
      if (folder && folders.get(top) !== folder) folders.set(folders.has(top) ? `${parent}/${top}` : top, folder);
    }
  }
  add(readJson(bundlePath('libraries.json')), PACKAGE_ROOT, '');
  for (const [path, folder] of folders) {
    const { dependencies, optionalDependencies } = readJson<Record<string, object>>(join(folder, 'package.json'));
    add(Object.keys({ ...dependencies, ...optionalDependencies }), folder, path);
  }
  return folders;
}

/** The same for every build of the same sources. */
export const buildStamp = (): string => readFileSync(bundlePath('sources.sha256'), 'utf8');

/** Sent to many machines, and packed once. */
const once = <T>(make: (platform: string) => T): ((platform: string) => T) => {
  const made = new Map<string, T>();
  return (platform) => made.get(platform) ?? made.set(platform, make(platform)).get(platform)!;
};

/** `platform` is as in linux-x64. A copy's name changes with anything in it. */
export const copyName = once((platform) => {
  const hash = createHash('sha256');
  const manifests = [...libraries().values()].map((folder) => join(folder, 'package.json'));
  const ownFiles = globSync(OWN_FILES, { cwd: PACKAGE_ROOT }).map((file) => join(PACKAGE_ROOT, file));
  for (const file of [...ownFiles.sort(), ...manifests]) hash.update(readFileSync(file));
  return `agent-${hash.digest('hex').slice(0, 16)}-${platform}`;
});

export const canRunOn = (platform: string): boolean =>
  existsSync(join(findPackage('better-sqlite3', PACKAGE_ROOT)!, 'prebuilds', `${platform}.node`));

export const packedCopy = once(async (platform) => {
  const nativeFiles = `prebuilds/{${platform},${platform.replace('-', 'musl-')}}.node`;
  const filesIn = (path: string, folder: string, patterns: string[]): [string, string][] =>
    globSync(patterns, { cwd: folder, exclude: ['node_modules/**'], withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .map((file) => [path + file.slice(folder.length).replaceAll('\\', '/'), readFileSync(file, 'base64')]);
  const files = [
    ...filesIn('.', PACKAGE_ROOT, OWN_FILES),
    ...[...libraries()].flatMap(([path, folder]) =>
      filesIn(path, folder, [LIBRARY_FILES, nativeFiles, '*/koffi.node']),
    ),
  ];
  return promisify(gzip)(JSON.stringify(files));
});

/** Undefined when we have no Node for that platform. */
export const packedNode = once(async (platform) => {
  const folder = findPackage(`node-${platform.replace('darwin-arm64', 'bin-$&')}`, PACKAGE_ROOT);
  const isLikeOurs = platform === `${process.platform}-${process.arch}` && !process.versions.electron;
  const program = folder ? join(folder, 'bin', 'node') : isLikeOurs && process.execPath;
  return program ? promisify(gzip)(await readFile(program), { level: 1 }) : undefined;
});

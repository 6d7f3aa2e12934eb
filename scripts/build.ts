import { createHash } from 'node:crypto';
import { existsSync, globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './tools.ts';

const DIST = join(ROOT, 'dist');
const STAMP = join(DIST, 'sources.sha256');
const SOURCES = [
  '{core,workers,engine,derive,record,cli,electron,src}/**/*.{ts,tsx,css,html,png}',
  'scripts/build.ts',
  'vite.config.ts',
  'package-lock.json',
];

const NODE_ENTRIES = {
  cli: 'cli/main.ts',
  main: 'electron/main.ts',
  agent: 'engine/agents/agent-main.ts',
  derive: 'derive/main.ts',
  remote: 'engine/agents/remote-main.ts',
  // One program under two names, so that a list of processes says what each is for.
  'http-server': 'engine/sampling/client-process-main.ts',
  clients: 'engine/sampling/client-process-main.ts',
  guardian: 'engine/postgres/guardian-main.ts',
};

/**
 * These load binaries or files of their own. The other libraries are bundled with all that they need, since finding and
 * linking their many small modules took longer than the rest of the start.
 */
const UNBUNDLED_LIBRARIES = [
  '@resvg/resvg-js',
  'better-sqlite3',
  'electron',
  'jsonc-parser',
  'koffi',
  'libpg-query',
  'pg',
  'pg-copy-streams',
  'sqlite3-parser',
  'systeminformation',
  'write-file-atomic',
];

function hashOfSources(): string {
  const hash = createHash('sha256');
  for (const file of globSync(SOURCES, { cwd: ROOT }).sort())
    if (!file.includes('.test.')) hash.update(file).update(readFileSync(join(ROOT, file)));
  return hash.digest('hex');
}

async function bundle(input: Record<string, string>, format: 'es' | 'cjs'): Promise<void> {
  const { build } = await import('vite');
  const output = {
    format,
    entryFileNames: format === 'es' ? '[name].js' : '[name].cjs',
    chunkFileNames: `${Object.keys(input)[0]}-[name]-[hash].js`,
  };
  await build({
    configFile: false,
    root: ROOT,
    logLevel: 'error',
    publicDir: false,
    ssr: { noExternal: true, external: UNBUNDLED_LIBRARIES },
    build: { ssr: true, target: 'node24', outDir: DIST, emptyOutDir: false, rolldownOptions: { input, output } },
  });
}

export async function buildIfStale(): Promise<void> {
  const hash = hashOfSources();
  if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === hash) return;
  console.error('Building.');
  rmSync(DIST, { recursive: true, force: true });
  mkdirSync(DIST);
  await bundle(NODE_ENTRIES, 'es');
  // Apart, so that a thread shares no chunk with the engine and never loads what only the engine needs.
  await bundle({ worker: 'workers/worker.ts', relay: 'workers/relay/main.ts' }, 'es');
  // A sandboxed preload cannot be a module.
  await bundle({ preload: 'electron/preload.ts' }, 'cjs');
  await (await import('vite')).build({ configFile: join(ROOT, 'vite.config.ts'), logLevel: 'error' });
  for (const [weight, name] of [
    ['400Regular', 'regular'],
    ['600SemiBold', 'semibold'],
  ]) {
    const font = join(ROOT, 'node_modules/@expo-google-fonts/inter', weight!, `Inter_${weight}.ttf`);
    // Inter's `calt` feature draws x64 with a times sign. resvg cannot switch it off, but skips a tag that it does not know.
    writeFileSync(join(DIST, `inter-${name}.ttf`), readFileSync(font, 'latin1').replace('calt', 'calu'), 'latin1');
  }
  // For the copy that another machine is sent, which draws nothing.
  const libraries = UNBUNDLED_LIBRARIES.filter((name) => !/^(@resvg\/|electron$)/.test(name));
  writeFileSync(join(DIST, 'libraries.json'), JSON.stringify(libraries));
  writeFileSync(STAMP, hash);
}

import { join } from 'node:path';
import { buildIfStale } from './build.ts';
import { ROOT, runTool } from './tools.ts';

const [task, ...words] = process.argv.slice(2);

async function commandLine(): Promise<void> {
  // npm runs scripts in the checkout, but paths on the command line are relative to where the user is.
  process.chdir(process.env.INIT_CWD ?? '.');
  process.argv.splice(2, 1);
  await import(new URL('../dist/cli.js', import.meta.url).href);
}

function check(): void {
  const results = [
    runTool('tsc', []),
    runTool('eslint', ['.']),
    runTool('eslint', ['--config', 'eslint.layers.config.js', '.']),
    runTool('prettier', ['--check', '--log-level=warn', '.']),
  ];
  process.exitCode = results.every(Boolean) ? 0 : 1;
}

const TASKS: Record<string, () => unknown> = {
  build: () => {},
  prepare: () => {},
  start: async () => {
    (await import('./prerequisites.ts')).bringWindowLibraries(words);
    await commandLine();
  },
  cli: commandLine,
  check,
  test: async () => (await import('./test.ts')).test(words),
  'test:slow': async () => (await import('./test.ts')).testSlow(words),
  'test:versions': async () => (await import('./test-versions.ts')).testVersions(words),
  bench: async () => (await import('./display.ts')).underDisplay(join(ROOT, 'bench', 'main.ts'), words),
  package: async () => (await import('./package.ts')).packageApp(words),
  generate: async () => (await import('./generate.ts')).generate(),
};

if (task !== 'check') await buildIfStale();
await TASKS[task!]!();

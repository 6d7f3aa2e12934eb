import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

export const ROOT = join(import.meta.dirname, '..');
export const UNIT_TESTS = '{core,workers,engine,derive,record,cli,electron,src,scripts}/**/*.test.ts';

const ENTRY_FILES = {
  tsc: 'typescript/bin/tsc',
  eslint: 'eslint/bin/eslint.js',
  prettier: 'prettier/bin/prettier.cjs',
  vitest: 'vitest/vitest.mjs',
  playwright: '@playwright/test/cli.js',
};

/** Under this Node, which may be newer than the one on the PATH. Returns whether it succeeded. */
export function runNode(words: string[], env: NodeJS.ProcessEnv = {}): boolean {
  return (
    spawnSync(process.execPath, words, {
      cwd: ROOT,
      stdio: 'inherit',
      env: { ...process.env, KILOHERTZ_LAUNCHER_PID: undefined, ...env },
    }).status === 0
  );
}

export function runTool(name: keyof typeof ENTRY_FILES, words: string[], env?: NodeJS.ProcessEnv): boolean {
  return runNode([join(ROOT, 'node_modules', ENTRY_FILES[name]), ...words], env);
}

import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { underDisplay } from './display.ts';
import { bringPrerequisites } from './prerequisites.ts';
import { ROOT, runTool } from './tools.ts';

const RESULTS = join(ROOT, 'test-results');

function readReport<T>(name: string): T | undefined {
  return existsSync(join(RESULTS, name)) ? (JSON.parse(readFileSync(join(RESULTS, name), 'utf8')) as T) : undefined;
}

/** `words` are filters on the names of test files. A skipped test counts as failed, and so does a runner that dies. */
export function test(words: string[]): void {
  const programs = { openssl: 'openssl', git: 'git' };
  bringPrerequisites(programs);
  rmSync(RESULTS, { recursive: true, force: true });
  mkdirSync(RESULTS);
  const filtered = (flag: string): string[] => (words.length > 0 ? [flag, ...words] : []);
  const unitOk = runTool('vitest', [
    'run',
    '--reporter=default',
    '--reporter=json',
    `--outputFile=${join(RESULTS, 'vitest.json')}`,
    ...filtered('--passWithNoTests'),
  ]);
  const appOk = underDisplay(
    join(ROOT, 'node_modules/@playwright/test/cli.js'),
    ['test', ...filtered('--pass-with-no-tests')],
    programs,
  );

  const unit = readReport<{ numTotalTests: number; numPassedTests: number }>('vitest.json') ?? {
    numTotalTests: 0,
    numPassedTests: 0,
  };
  const {
    expected = 0,
    unexpected = 0,
    flaky = 0,
    skipped = 0,
  } = readReport<{ stats: Record<string, number> }>('playwright.json')?.stats ?? {};
  const failed =
    Math.max(unit.numTotalTests - unit.numPassedTests, Number(!unitOk)) +
    Math.max(unexpected + flaky + skipped, Number(!appOk));
  console.log(`\n${unit.numPassedTests + expected} passed, ${failed} failed`);
  process.exitCode = failed > 0 ? 1 : 0;
}

import { existsSync, globSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { bringKubernetes } from './conda.ts';
import { underDisplay } from './display.ts';
import { bringPrerequisites } from './prerequisites.ts';
import { ROOT, runTool, UNIT_TESTS } from './tools.ts';

const RESULTS = join(ROOT, 'test-results');
/** What the end-to-end tests run, and the Debian package of each. */
const TEST_PROGRAMS = {
  openssl: 'openssl',
  git: 'git',
  python3: 'python3',
  // A machine may have Ruby without the gem.
  'ruby -rsqlite3 -enil': 'ruby-sqlite3',
  ps: 'procps',
  pgbouncer: 'pgbouncer',
  'dbus-send': 'dbus',
  'gnome-keyring-daemon': 'gnome-keyring',
};
/** For e2e/support/network.ts. */
export const NETWORK_PROGRAMS = {
  ssh: 'openssh-client',
  sshd: 'openssh-server',
  ip: 'iproute2',
  nsenter: 'util-linux',
};

interface Tally {
  passed: number;
  failed: number;
}

function readReport<T>(name: string): T | undefined {
  return existsSync(join(RESULTS, name)) ? (JSON.parse(readFileSync(join(RESULTS, name), 'utf8')) as T) : undefined;
}

function unitTests(words: string[]): Tally {
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile=${join(RESULTS, 'vitest.json')}`];
  const ok = runTool('vitest', ['run', ...reporters, ...words]);
  const { numTotalTests = 0, numPassedTests = 0 } = readReport<Record<string, number>>('vitest.json') ?? {};
  return { passed: numPassedTests, failed: Math.max(numTotalTests - numPassedTests, Number(!ok)) };
}

export function endToEndTests(grep: string, words: string[]): Tally {
  // Playwright would match a word against the checkout's own path too, and then run everything.
  const files = words.map((word) => (word.startsWith('e2e/') ? word : `/e2e/[^/]*${word}`));
  rmSync(join(RESULTS, 'playwright.json'), { force: true });
  const ok = underDisplay(join(ROOT, 'node_modules/@playwright/test/cli.js'), ['test', grep, ...files], TEST_PROGRAMS);
  const { stats = {} } = readReport<{ stats: Record<string, number> }>('playwright.json') ?? {};
  const { expected = 0, unexpected = 0, flaky = 0, skipped = 0 } = stats;
  return { passed: expected, failed: Math.max(unexpected + flaky + skipped, Number(!ok)) };
}

export function report(tallies: Tally[]): void {
  const total = (kind: keyof Tally): number => tallies.reduce((count, tally) => count + tally[kind], 0);
  console.log(`\n${total('passed')} passed, ${total('failed')} failed`);
  process.exitCode = total('failed') > 0 ? 1 : 0;
}

/** Whether any of `files` is asked for. Playwright also takes FILE:LINE. */
const selects = (words: string[], files: string[]): boolean =>
  words.length === 0 || words.some((word) => files.some((file) => file.includes(word.replace(/:\d+$/, ''))));

/** `words` are filters on the paths of test files. A skipped test counts as failed, and so does a runner that dies. */
export function test(words: string[]): void {
  const unitFiles = globSync(UNIT_TESTS, { cwd: ROOT });
  const endToEndFiles = globSync('e2e/**/*.spec.ts', { cwd: ROOT });
  const stray = words.find((word) => !selects([word], [...unitFiles, ...endToEndFiles]));
  if (stray !== undefined) {
    console.error(`No test file has "${stray}" in its path. Give part of one, such as "golden" or "core/script".`);
    process.exit(2);
  }
  if (selects(words, endToEndFiles)) bringPrerequisites(TEST_PROGRAMS);
  rmSync(RESULTS, { recursive: true, force: true });
  mkdirSync(RESULTS);
  report([
    ...(selects(words, unitFiles) ? [unitTests(words)] : []),
    ...(selects(words, endToEndFiles) ? [endToEndTests('--grep-invert=@slow', words)] : []),
  ]);
}

export function testSlow(words: string[]): void {
  bringPrerequisites({ ...TEST_PROGRAMS, ...NETWORK_PROGRAMS });
  if (selects(words, ['e2e/kubernetes.spec.ts'])) process.env.KILOHERTZ_TEST_KUBERNETES = bringKubernetes();
  report([endToEndTests('--grep=@slow', words)]);
}

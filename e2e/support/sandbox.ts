import { execFileSync, spawn } from 'node:child_process';
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parse } from 'csv-parse/sync';
import { defaultScratchRoot } from '../../engine/os/scratch.ts';

export const ROOT = join(import.meta.dirname, '..', '..');
/** A window in which no operation ends fails the run, so it must outlast a busy machine's hiccups. */
export const BRIEF = ['--duration', '400ms', '--warmup', '0ms', '--repeats', '1'];
/** For a test that needs operations to have happened, which on a busy machine no window of time promises. */
export const counted = (ops) => ['--ops', String(ops), '--repeats', '1'];

export const parseNdjson = (text) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
export const parseCsv = (text) => parse(text, { columns: true, bom: true, cast: true });

export async function until(condition, timeoutMs = 30_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await delay(20)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Still false after ${timeoutMs} ms: ${condition}`);
}

function processes() {
  const lines = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,stat=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n');
  return lines
    .map((line) => /(\d+)\s+(\d+)\s+(\S+)\s+(.*)/.exec(line))
    .filter((match) => !match[3].startsWith('Z'))
    .map(([, pid, parent, , command]) => ({ pid: +pid, parent: +parent, command }));
}

/** Only ever a test's own processes: those below one that it started. */
export function descendantsOf(pid, all = processes()) {
  return all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...descendantsOf(child.pid, all)]);
}

export const stillAlive = (list) => processes().filter(({ pid }) => list.some((each) => each.pid === pid));

/**
 * A home, a scratch folder and a working folder for one test, and the command line run inside them. Given a
 * WarmCommandLine, that runs each command which needs no process of its own.
 */
export function sandbox(warm?) {
  const folder = mkdtempSync(join(defaultScratchRoot(), 'kh test é '));
  chmodSync(folder, 0o755);
  const path = (...parts) => join(folder, ...parts);
  mkdirSync(path('tmp'), { mode: 0o755 });
  const env = { KILOHERTZ_HOME: path('home'), TMPDIR: path('tmp') };
  const started = [];

  function start(words, { env: more, command = [process.execPath, join(ROOT, 'dist/cli.js')], ...options } = {}) {
    const child = spawn(command[0], [...command.slice(1), ...words.flat()], {
      cwd: folder,
      env: { ...process.env, ...env, ...more },
      detached: true,
      ...options,
    });
    const running = { child, stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (running.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (running.stderr += text));
    running.ended = new Promise((resolve) =>
      child.on('close', (code) => resolve({ code, stdout: running.stdout, stderr: running.stderr })),
    );
    running.says = (pattern) => until(() => pattern.test(running.stderr), 60_000);
    started.push(running);
    return running;
  }

  /** On a terminal the progress line gains a live rate once a window is open, and `measures` waits for that. */
  function startOnTerminal(words, options) {
    const running = start(words, { command: [process.execPath, join(ROOT, 'e2e/support/on-terminal.js')], ...options });
    running.measures = (clients) => running.says(new RegExp(`: ${clients}[^\\r]* (kHz|op/s)`));
    return running;
  }

  async function cli(words, { env: more, ...options } = {}) {
    if (!warm || Object.keys(options).length > 0) return start(words, { env: more, ...options }).ended;
    const { code, stdout, stderr } = await warm.run(words.flat().map(String), folder, { ...env, ...more });
    return { code, stdout: String(stdout), stderr: String(stderr) };
  }

  async function ok(words, options) {
    const { code, stdout, stderr } = await cli(words, options);
    if (code !== 0) throw new Error(`Exit ${code}: ${stderr}`);
    return stdout;
  }

  return {
    path,
    env,
    start,
    startOnTerminal,
    ok,
    cli,
    points: async (words, options) => parseCsv(await ok(['run', ...words, '--format', 'csv'], options)),
    run: async (words, options) => JSON.parse(await ok(['run', ...words, '--format', 'json'], options)),
    read: (name) => readFileSync(path(name), 'utf8'),
    write(name, contents) {
      writeFileSync(path(name), contents);
      return name;
    },
    leftovers: () => readdirSync(path('tmp')).filter((name) => name.startsWith('kilohertz-')),
    async remove() {
      if (warm?.isBusy) warm.end();
      for (const { child } of started)
        if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
      await Promise.all(started.map(({ ended }) => ended));
      rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}

// Plain JavaScript, because it runs on whatever Node the user has, before anything is installed or built.
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { constants } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

const OLDEST_MAJOR = 24;

/**
 * This Node if it is new enough, or else the one installed beside Kilohertz. better-sqlite3 crashes on Node 20.
 * @returns {string}
 */
export function suitableNode() {
  if (parseInt(process.versions.node) >= OLDEST_MAJOR) return process.execPath;
  const platform = process.platform === 'win32' ? 'win' : process.platform;
  const name = `node-${platform === 'darwin' && process.arch === 'arm64' ? 'bin-' : ''}${platform}-${process.arch}`;
  const folders = createRequire(import.meta.url).resolve.paths(name) ?? [];
  const node = folders
    .map((folder) => join(folder, name, 'bin', platform === 'win' ? 'node.exe' : 'node'))
    .find(existsSync);
  if (node) return node;
  console.error(
    `Kilohertz needs Node ${OLDEST_MAJOR}, and this is ${process.version}. Upgrade Node, or install Kilohertz again with its optional dependencies.`,
  );
  process.exit(1);
}

/**
 * On Windows the console tells the child itself, and a signal from us would end it before it could clean up.
 * @param {Pick<import('node:child_process').ChildProcess, 'kill'>} child
 * @param {Pick<NodeJS.Process, 'on' | 'platform'>} launcher
 * @returns {void}
 */
export function passSignalsOn(child, launcher) {
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP']))
    launcher.on(signal, () => launcher.platform === 'win32' || child.kill(signal));
}

/**
 * Carries on as `script` under a suitable Node. Where the OS allows, that replaces this process. Otherwise it is a
 * child that gets our signals and ends when we do.
 * @param {string} script
 * @param {string[]} words
 * @returns {void}
 */
export function continueAs(script, words) {
  const node = suitableNode();
  const env = {
    ...process.env,
    KILOHERTZ_USER_PATH: process.env.PATH,
    PATH: dirname(node) + delimiter + process.env.PATH,
  };
  if (process.execve && process.platform !== 'win32') process.execve(node, [node, script, ...words], env);
  const child = spawn(node, [script, ...words], {
    stdio: 'inherit',
    env: { ...env, KILOHERTZ_LAUNCHER_PID: String(process.pid) },
  });
  passSignalsOn(child, process);
  child.on('exit', (code, signal) => process.exit(code ?? 128 + (signal ? constants.signals[signal] : 0)));
}

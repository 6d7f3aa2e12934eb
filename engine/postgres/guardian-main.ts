// Stands between Kilohertz and its PostgreSQL server, in a process group of its own. However Kilohertz ends, even by
// kill -9 of its whole group, this process's standard input closes, and it takes the server down.
import { spawn, spawnSync } from 'node:child_process';
import { openSync, rmSync } from 'node:fs';

export interface Guarded {
  postgres: string;
  pgCtl: string;
  arguments: string[];
  dataFolder: string;
  logFile: string;
  account: { uid?: number; gid?: number };
}

const KILL_AFTER_MS = 2000;

const {
  postgres,
  pgCtl,
  arguments: serverArguments,
  dataFolder,
  logFile,
  account,
} = JSON.parse(process.argv[2]!) as Guarded;
const log = openSync(logFile, 'w');
const server = spawn(postgres, serverArguments, {
  ...account,
  cwd: dataFolder,
  stdio: ['ignore', log, log],
  windowsHide: true,
});
let isOrphaned = false;

function signal(name: 'INT' | 'QUIT'): void {
  if (process.platform === 'win32') return void spawnSync(pgCtl, ['kill', name, String(server.pid)]);
  server.kill(`SIG${name}`);
  server.kill('SIGCONT');
}

function stopNow(): void {
  isOrphaned = true;
  signal('QUIT');
  setTimeout(() => server.kill('SIGKILL'), KILL_AFTER_MS);
}

// Any input asks for a clean shutdown, which keeps the data for a restart.
process.stdin.on('data', () => signal('INT')).on('close', stopNow);
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, stopNow);
server.on('error', () => process.exit(1));
server.on('exit', () => {
  if (isOrphaned) rmSync(dataFolder, { recursive: true, force: true, maxRetries: 5 });
  process.exit();
});

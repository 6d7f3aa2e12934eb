// What recording costs the application: the proxy beside PgBouncer, and a hook in Wagtail's requests.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { defaultScratchRoot } from '../engine/os/scratch.ts';
import { serverAccount } from '../engine/postgres/account.ts';
import { freePort } from '../engine/postgres/local-server.ts';
import { findPrograms, programPath } from '../engine/postgres/programs.ts';
import { bringPrerequisites } from '../scripts/prerequisites.ts';
import { ROOT } from '../scripts/tools.ts';
import { fetchPrograms, PROGRAMS } from './fidelity/programs.ts';
import { Server } from './fidelity/server.ts';
import { alternate } from './harness.ts';

const PAIRS = 7;
const REQUESTS = 150;

async function run(folder: string, environment: object, [command = '', ...words]: string[]): Promise<string> {
  return (await promisify(execFile)(command, words, { cwd: folder, env: { ...process.env, ...environment } })).stdout;
}

function recorded(folder: string, flags: string[], command: string[]): string[] {
  rmSync(join(folder, 'recording'), { force: true });
  return [process.execPath, join(ROOT, 'dist', 'cli.js'), 'record', '--out', 'recording', ...flags, '--', ...command];
}

async function proxy(folder: string): Promise<void> {
  const server = await Server.start(join(folder, 'server'));
  const environment = server.environmentOf('postgres');
  const home = join(folder, 'pooler');
  mkdirSync(home);
  chmodSync(home, 0o777);
  const [port, ourPort] = [await freePort(), await freePort()];
  writeFileSync(join(home, 'users.txt'), `"${environment.PGUSER}" "${environment.PGPASSWORD}"\n`);
  writeFileSync(
    join(home, 'pooler.ini'),
    `[databases]\npostgres = host=127.0.0.1 port=${environment.PGPORT}\n[pgbouncer]\nlisten_addr = 127.0.0.1
listen_port = ${port}\nunix_socket_dir =\nauth_type = plain\nauth_file = users.txt\n`,
  );
  const pooler = spawn('pgbouncer', ['pooler.ini'], { ...serverAccount(), cwd: home, stdio: 'ignore' });
  // Both stay up throughout, as they would for an application.
  const [node = '', ...words] = recorded(folder, ['--db', server.url, '--listen', String(ourPort)], []);
  const recorder = spawn(node, words, { cwd: folder, stdio: ['ignore', 'ignore', 'pipe'] });
  try {
    await once(recorder.stderr.resume(), 'data');
    const pgbench = programPath(findPrograms()!, 'pgbench');
    await run(folder, environment, [pgbench, '-iq']);
    const khzIn = (output: string): number => Number(/tps = ([\d.]+)/.exec(output)?.[1]) / 1000;
    for (const clients of ['1', '8']) {
      const load = [pgbench, '-nS', '-M', 'extended', '-T', '2', '-c', clients];
      await alternate(
        `the proxy at ${clients} / PgBouncer`,
        0.83,
        () => run(folder, { ...environment, PGPORT: ourPort }, load).then(khzIn),
        () => run(folder, { ...environment, PGPORT: port }, load).then(khzIn),
        PAIRS,
      );
    }
  } finally {
    pooler.kill();
    recorder.kill();
    await once(recorder, 'exit');
    await server.stop();
  }
}

async function hook(folder: string): Promise<void> {
  const wagtail = PROGRAMS.find(({ name }) => name === 'Wagtail')!;
  const environment = { DATABASE_URL: `sqlite://${join(folder, 'application.db')}` };
  for (const command of wagtail.fill(folder)) await run(folder, environment, command);
  const visits = [...wagtail.drive(folder, 1, 0).slice(0, 2), String(REQUESTS), '1', '0'];
  const khzIn = (output: string): number => REQUESTS / Number(/seconds: ([\d.]+)/.exec(output)?.[1]) / 1000;
  await alternate(
    "Wagtail's requests, hooked / not",
    0.91,
    () => run(folder, environment, recorded(folder, [], visits)).then(khzIn),
    () => run(folder, environment, visits).then(khzIn),
    PAIRS,
  );
}

export async function record(): Promise<void> {
  bringPrerequisites({ pgbouncer: 'pgbouncer' });
  fetchPrograms();
  const folder = mkdtempSync(join(defaultScratchRoot(), 'kilohertz-record-'));
  // The server's account must get through it.
  chmodSync(folder, 0o711);
  try {
    await proxy(folder);
    await hook(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

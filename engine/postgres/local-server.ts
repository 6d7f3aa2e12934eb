import { spawn, type ChildProcess } from 'node:child_process';
import { createHash, createHmac, pbkdf2Sync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, mkdirSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Settings } from '../../core/databases/database.ts';
import { InputError, messageOf } from '../../core/base/errors.ts';
import type { PostgresLogin } from '../../core/databases/postgres-client.ts';
import { oneLine } from '../../core/base/text.ts';
import { unlessAborted } from '../os/waiting.ts';
import { readIfThere } from '../documents/files.ts';
import { bundlePath } from '../paths.ts';
import { serverAccount } from './account.ts';
import { giveFolder } from '../os/folders.ts';
import { makeBlankCluster, newPassword, SUPERUSER } from './blank-cluster.ts';
import { connectFirst } from './connect.ts';
import type { Guarded } from './guardian-main.ts';
import { programEnvironment, programPath, type Programs } from './programs.ts';

const MOST_PORTS_TRIED = 5;
const PORT_TAKEN = 'could not create any TCP/IP sockets';
const START_TIMEOUT_MS = 60_000;

/** These keep the server private and in its scratch folder. */
export const FIXED_SETTINGS = [
  'listen_addresses',
  'port',
  'unix_socket_directories',
  'data_directory',
  'config_file',
  'hba_file',
  'ident_file',
  'external_pid_file',
];

/** One round of hashing, so that a thousand clients connect quickly. Stretching adds nothing to 192 random bits. */
function scramSecret(password: string): string {
  const salt = randomBytes(16);
  const keyFor = (purpose: string): Buffer =>
    createHmac('sha256', pbkdf2Sync(password, salt, 1, 32, 'sha256'))
      .update(purpose)
      .digest();
  const storedKey = createHash('sha256').update(keyFor('Client Key')).digest('base64');
  return `SCRAM-SHA-256$1:${salt.toString('base64')}$${storedKey}:${keyFor('Server Key').toString('base64')}`;
}

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await new Promise((resolve) => probe.close(resolve));
  return port;
}

/** A throwaway PostgreSQL server on loopback. */
export class LocalServer {
  readonly login: PostgresLogin;
  readonly dataFolder: string;
  private readonly programs: Programs;
  private readonly folder: string;
  private readonly throughPgCtl: boolean;
  private readonly account = serverAccount();
  /** The blank cluster's, until the first start has replaced it. */
  private firstPassword: string | undefined;
  private running: { guardian: ChildProcess; exited: Promise<unknown> } | undefined;

  constructor(programs: Programs, folder: string, throughPgCtl = process.platform === 'win32') {
    this.programs = programs;
    this.throughPgCtl = throughPgCtl;
    this.folder = folder;
    this.dataFolder = join(folder, 'data');
    this.login = {
      host: '127.0.0.1',
      port: 0,
      user: SUPERUSER,
      password: newPassword(),
      database: 'postgres',
      options: '',
      applicationName: 'kilohertz',
      connectTimeoutMs: 30_000,
      tls: false,
    };
  }

  get pid(): number {
    return parseInt(readIfThere(join(this.dataFolder, 'postmaster.pid')) ?? '');
  }

  async create(signal: AbortSignal): Promise<void> {
    mkdirSync(this.folder, { mode: 0o700 });
    this.firstPassword = await makeBlankCluster(this.programs, this.dataFolder, signal);
  }

  /** In place of `create`, for the data of an earlier server, which `bring` puts at the path that it is given. */
  async adopt(password: string, bring: (dataFolder: string) => Promise<void>): Promise<void> {
    mkdirSync(this.folder, { mode: 0o700 });
    await bring(this.dataFolder);
    chmodSync(this.dataFolder, 0o700);
    giveFolder(this.folder, this.account);
    this.login.password = password;
  }

  /** A port that was free a moment ago may have gone to any other program's connection by the time it is bound. */
  async start(settings: Settings, signal: AbortSignal, findPort = freePort): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.startOn(await findPort(), settings, signal);
      } catch (error) {
        if (tries === MOST_PORTS_TRIED || !messageOf(error).includes(PORT_TAKEN)) throw error;
      }
    }
  }

  private async startOn(port: number, settings: Settings, signal: AbortSignal): Promise<void> {
    this.login.port = port;
    const all = { ...settings, listen_addresses: '127.0.0.1', port: `${this.login.port}`, unix_socket_directories: '' };
    const guarded: Guarded = {
      postgres: programPath(this.programs, 'postgres'),
      pgCtl: programPath(this.programs, 'pg_ctl'),
      throughPgCtl: this.throughPgCtl,
      settings: all,
      dataFolder: this.dataFolder,
      logFile: join(this.folder, 'log'),
      account: this.account,
    };
    const guardian = spawn(process.execPath, [bundlePath('guardian.js'), JSON.stringify(guarded)], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      // For the connections that the server itself makes: a dump's foreign table or dblink may lead to real tables.
      env: { ...programEnvironment(), PGOPTIONS: '-c default_transaction_read_only=on' },
      windowsHide: true,
    });
    guardian.stdin.on('error', () => {});
    this.running = { guardian, exited: once(guardian, 'exit').catch(() => {}) };

    for (
      let waitedMs = 0;
      !/^ready/m.test(readIfThere(join(this.dataFolder, 'postmaster.pid')) ?? '');
      waitedMs += 10
    ) {
      if (guardian.exitCode !== null || waitedMs > START_TIMEOUT_MS) {
        const log = readIfThere(guarded.logFile) ?? '';
        const said = [...log.matchAll(/(?:FATAL|DETAIL|HINT|LOG(?=: +invalid value)): +(.+)/g)]
          .map((match) => match[1]!.replace(/\.?$/, '.'))
          .join(' ');
        throw new InputError(
          `The local PostgreSQL server did not start. ${said || oneLine(log, 400) || 'It gave no reason.'}`,
          'settings',
        );
      }
      await delay(10, undefined, { signal });
    }
    if (this.firstPassword) await this.changePassword(this.firstPassword, signal);
    this.firstPassword = undefined;
  }

  /** initdb cannot be given the secret: that of PostgreSQL 13 reads only 99 characters of its password file. */
  private async changePassword(password: string, signal: AbortSignal): Promise<void> {
    // The settings under test must not refuse or hold up this write.
    const options = '-c default_transaction_read_only=off -c synchronous_commit=off -c statement_timeout=0';
    const { client } = await connectFirst([{ ...this.login, password, options }], signal);
    try {
      await unlessAborted(
        client.query(`ALTER ROLE ${SUPERUSER} PASSWORD '${scramSecret(this.login.password)}'`),
        signal,
      );
    } finally {
      await client.end();
    }
  }

  /** Keeps the data, for a start with other settings. */
  async stopCleanly(signal: AbortSignal): Promise<void> {
    this.running?.guardian.stdin!.write('\n');
    await unlessAborted(this.running?.exited ?? Promise.resolve(), signal);
  }

  async destroy(): Promise<void> {
    this.running?.guardian.stdin!.destroy();
    await this.running?.exited;
  }
}

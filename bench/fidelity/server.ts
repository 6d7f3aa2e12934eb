// The PostgreSQL server that a real program runs on, with the settings that a run's own server gets.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Admin } from '../../engine/postgres/admin.ts';
import { LocalServer } from '../../engine/postgres/local-server.ts';
import { findPrograms } from '../../engine/postgres/programs.ts';
import { processesCpuClock, processStat } from '../../engine/probes/cpu.ts';
import { SILENT } from '../harness.ts';
import { descendantsOf, holdTo } from './processes.ts';

const MS_PER_JIFFY = 10;
const REAPING_MS = 300;

export const SETTINGS = { synchronous_commit: 'off', shared_buffers: '512MB', max_wal_size: '8GB' };

export class Server {
  /** Where it is held to some. */
  cores: number[] | undefined;
  private readonly local: LocalServer;
  private logs = 0;

  private constructor(local: LocalServer) {
    this.local = local;
  }

  static async start(folder: string): Promise<Server> {
    const programs = findPrograms();
    if (!programs) throw new Error('PostgreSQL is not installed.');
    const local = new LocalServer(programs, folder);
    await local.create(SILENT.signal);
    await local.start(
      { ...SETTINGS, logging_collector: 'on', log_directory: '.', log_rotation_size: '0' },
      SILENT.signal,
    );
    const server = new Server(local);
    // Go's driver refuses the cheap secret that a run's own server keeps.
    await server.run(`ALTER ROLE ${local.login.user} PASSWORD '${local.login.password}'`);
    return server;
  }

  get url(): string {
    return this.environmentOf('postgres').DATABASE_URL;
  }

  environmentOf(database: string): Record<string, string> & { DATABASE_URL: string } {
    const { user, password = '', port } = this.local.login;
    return {
      DATABASE_URL: `postgres://${user}:${password}@127.0.0.1:${port}/${database}`,
      PGHOST: '127.0.0.1',
      PGPORT: String(port),
      PGUSER: user,
      PGPASSWORD: password,
      PGDATABASE: database,
    };
  }

  holdTo(cores: number[]): void {
    this.cores = cores;
    holdTo(cores, this.pids);
  }

  async run(...statements: string[]): Promise<void> {
    const admin = await Admin.connect([this.local.login], SILENT.signal);
    for (const sql of statements) await admin.query(sql);
    admin.close();
  }

  /** As a sample gets one. On a database that earlier rounds had grown, the program would do other work. */
  async freshCopy(): Promise<Record<string, string>> {
    await this.run(
      'DROP DATABASE IF EXISTS fresh WITH (FORCE)',
      'CREATE DATABASE fresh TEMPLATE postgres',
      'CHECKPOINT',
    );
    return this.environmentOf('fresh');
  }

  /** Of the backends that have ended, and of the processes that stay, such as the WAL's writer. A run counts both. */
  async cpuMs(): Promise<number> {
    await delay(REAPING_MS);
    const fields = processStat(this.local.pid) ?? [];
    return (Number(fields[13]) + Number(fields[14])) * MS_PER_JIFFY + (processesCpuClock(this.pids)?.() ?? 0);
  }

  get pids(): number[] {
    return [this.local.pid, ...descendantsOf(this.local.pid)];
  }

  /** Returns the file that has every statement of `action`. */
  async logging(action: () => Promise<unknown>): Promise<string> {
    const name = `${++this.logs}.log`;
    const set = async (file: string, leastMs: number): Promise<void> => {
      await this.run(
        `ALTER SYSTEM SET log_filename = '${file}'`,
        `ALTER SYSTEM SET log_min_duration_statement = ${leastMs}`,
        'SELECT pg_reload_conf()',
      );
      await delay(REAPING_MS);
    };
    await set(name, 0);
    await action();
    await set('rest.log', -1);
    return join(this.local.dataFolder, name);
  }

  stop(): Promise<void> {
    return this.local.destroy();
  }
}

// Tells what a source is, and opens it beside the scratch databases that the workload is made in.
import { constants, existsSync, statSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { unique } from '../../core/base/collections.ts';
import { InputError, messageOf } from '../../core/base/errors.ts';
import type { DeriveRequest } from '../../core/contracts/derive.ts';
import type { Caller } from '../../core/contracts/engine.ts';
import { DATABASES, DIALECTS, type Dialect } from '../../core/databases/index.ts';
import { clientConfig, type PostgresLogin } from '../../core/databases/postgres-client.ts';
import { splitPassword, targetKind } from '../../core/databases/target.ts';
import { parsePlan } from '../../core/plan/plan.ts';
import { readStart } from '../../engine/documents/files.ts';
import { connectFirst } from '../../engine/postgres/connect.ts';
import { loginsFor } from '../../engine/postgres/login.ts';
import { hangUp } from '../../engine/postgres/pooler.ts';
import { findPrograms, installAdvice } from '../../engine/postgres/programs.ts';
import { withPreparedPlan } from '../../engine/sampling/prepared-plan.ts';
import type { Resources } from '../../engine/sampling/resources.ts';
import type { Loss } from '../schema/losses.ts';
import type { Loaded } from '../scripts.ts';
import { loadSql, sqlAt, sqlIn, type SetupFiles } from './load.ts';
import { AS_TEXT, ReadingSession } from './postgres-session.ts';
import { postgresSource } from './postgres.ts';
import type { Source } from './source.ts';
import { sqliteSource } from './sqlite.ts';

export interface Opened {
  source: Source;
  /** In words, with no address or path. */
  description: string;
  /** The user's server, if that is the source. */
  server: ReadingSession | undefined;
  /** Empty, as yet. */
  databases: Loaded;
  /** What holds them. */
  resources: Resources;
}

const WAL_MARK = { offset: 18, value: 2 };

async function copySqlite(from: string, to: string): Promise<void> {
  // Nobody has this one open, and opening it even to read would leave -wal and -shm files beside it.
  if (readStart(from, WAL_MARK.offset + 1)[WAL_MARK.offset] === WAL_MARK.value && !existsSync(`${from}-wal`))
    return copyFile(from, to, constants.COPYFILE_FICLONE);
  const original = new Sqlite(from, { readonly: true });
  try {
    await original.backup(to, { progress: () => 2 ** 31 - 1 });
  } finally {
    original.close();
  }
}

const majorOf = async (client: pg.Client): Promise<number> =>
  parseInt((await client.query<{ server_version: string }>('SHOW server_version')).rows[0]!.server_version);

export async function withSource<T>(
  request: DeriveRequest & { setup?: SetupFiles },
  caller: Caller,
  use: (opened: Opened) => Promise<T>,
): Promise<T> {
  const { source: given, postgresBin } = request;
  const { signal } = caller;
  const isServer = targetKind(given) === 'server';
  const stats = isServer ? undefined : statSync(given, { throwIfNoEntry: false });
  if (!isServer && !stats?.isFile() && !stats?.isDirectory())
    throw new InputError(
      `There is no file at ${given}. Give a postgres:// URL, a SQLite file, a dump, a schema or a folder of migrations.`,
      'source',
    );
  const sql = request.setup ? sqlIn(request.setup) : isServer ? undefined : sqlAt(given);
  const dumped = sql?.dialect;
  const own = isServer ? 'postgres' : (dumped ?? 'sqlite');
  const dialects = unique([own, ...(request.databases ?? DIALECTS)]);
  if (dialects.includes('postgres') && !findPrograms(postgresBin))
    throw new InputError(
      `PostgreSQL is not installed, and a workload is proved on its databases. ${installAdvice()}${own === 'sqlite' ? ' Or derive it for SQLite alone.' : ''}`,
    );

  const closers: (() => unknown)[] = [];
  const closeAll = (): void => closers.splice(0).forEach((close) => close());
  const connect = async (login: PostgresLogin): Promise<pg.Client> => {
    const client = new pg.Client({ ...clientConfig(login), types: AS_TEXT }).on('error', () => {});
    await client.connect();
    closers.push(() => hangUp(client));
    return client;
  };
  const open = (file: string): Sqlite.Database => {
    const database = new Sqlite(file).defaultSafeIntegers();
    closers.push(() => database.close());
    return database;
  };
  const openServer = async (): Promise<ReadingSession> => {
    const { target, password = request.password } = splitPassword(given);
    const { client } = await connectFirst(await loginsFor(target, password), signal);
    closers.push(() => hangUp(client));
    return new ReadingSession(client, true, signal);
  };

  // A run's own machinery starts the local server.
  const setup = Object.fromEntries(dialects.map((dialect) => [dialect, '']));
  const workload = { name: 'a scratch database', setup, scripts: [{ name: 'none', sql: 'SELECT 1' }] };
  const plan = parsePlan({ workloads: [workload], databases: Object.keys(setup), clients: 1, durability: 'none' });
  try {
    const server = isServer ? await openServer() : undefined;
    return await withPreparedPlan({ plan, postgresBin }, caller, async (prepared) => {
      const { resources, data, series } = prepared;
      const losses: Loss[] = [];
      const addressOf = async (dialect: Dialect): Promise<unknown> => {
        const its = series.find(({ database }) => database === dialect)!;
        const { endpoint } = await data.checkOut(its, 'source');
        if (sql?.dialect === dialect) losses.push(...(await loadSql(sql, prepared, its, endpoint, caller)));
        return endpoint.address;
      };
      const folder = resources.context.scratchUnder(resources.context.scratchRoot).path;
      const openFile = async (): Promise<Source> => {
        const file = dumped ? ((await addressOf('sqlite')) as string) : join(folder, 'source.db');
        try {
          if (!dumped) await copySqlite(given, file);
          return sqliteSource(open(file));
        } catch (error) {
          throw new InputError(`Cannot read ${given}: ${messageOf(error)}. Give a sound SQLite database.`, 'source');
        }
      };
      const startPostgres = async (): Promise<Required<Loaded>['postgres'] & { local: pg.Client }> => {
        const first = (await addressOf('postgres')) as PostgresLogin;
        const local = await connect(first);
        await local.query('CREATE DATABASE workload');
        const login = {
          ...first,
          database: 'workload',
          options: '-c timezone=UTC -c synchronous_commit=off -c jit=off',
        };
        return { local, login, client: await connect(login) };
      };
      try {
        const postgres = dialects.includes('postgres') ? await startPostgres() : undefined;
        const databases = { dialects, postgres, sqlite: open(join(folder, 'workload.db')) };
        databases.sqlite.exec('PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY');
        const source = await (postgres && own === 'postgres'
          ? postgresSource(server ?? new ReadingSession(postgres.local, false, signal), await majorOf(postgres.local))
          : openFile());
        // A stand-in of ours is not one of the source's functions.
        const isOwn = ({ name }: Loss): boolean => !losses.some((each) => each.name === `${name}()`);
        source.schema.losses = [...losses, ...source.schema.losses.filter(isOwn)];
        // What migrations insert says nothing of how large the tables grow.
        if (sql?.isSchemaOnly && request.data !== 'copy') for (const table of source.catalog.tables) table.rows = 0;
        const description = `a ${DATABASES[source.catalog.dialect].name} ${isServer ? 'server' : (sql?.noun ?? 'file')}`;
        return await use({ source, description, server, databases, resources });
      } finally {
        closeAll();
      }
    });
  } finally {
    closeAll();
  }
}

// Tells what a source is, and opens it beside the scratch databases that the workload is made in.
import { constants, existsSync, statSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { constants as zlib, gunzipSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { InputError, messageOf } from '../../../core/base/errors.ts';
import type { DeriveRequest } from '../../../core/contracts/derive.ts';
import type { Caller } from '../../../core/contracts/engine.ts';
import { DATABASES, type Dialect } from '../../../core/databases/index.ts';
import { clientConfig, type PostgresLogin } from '../../../core/databases/postgres-client.ts';
import { splitPassword, targetKind } from '../../../core/databases/target.ts';
import { parsePlan } from '../../../core/plan/plan.ts';
import { formatOf } from '../../../core/script/dump-format.ts';
import { readStart } from '../../documents/files.ts';
import { readSetup } from '../../documents/named-files.ts';
import { connectFirst } from '../../postgres/connect.ts';
import { loginsFor } from '../../postgres/login.ts';
import { hangUp } from '../../postgres/pooler.ts';
import { findPrograms, installAdvice } from '../../postgres/programs.ts';
import { withPreparedPlan } from '../../sampling/prepared-plan.ts';
import type { Loaded } from '../scripts.ts';
import { AS_TEXT, ReadingSession } from './postgres-session.ts';
import { postgresSource } from './postgres.ts';
import type { Source } from './source.ts';
import { sqliteSource } from './sqlite.ts';
import { originLine } from '../../../core/script/setup-files.ts';

export interface Opened {
  source: Source;
  /** In words, with no address or path. */
  description: string;
  /** The user's server, if that is the source. */
  server: ReadingSession | undefined;
  /** Empty, as yet. */
  databases: Loaded;
}

const SNIFFED_BYTES = 1024 * 1024;
const WAL_MARK = { offset: 18, value: 2 };

/** What only one of the dialects has. The first of these in a file decides. */
const SURE_MARKS =
  /(?<sqlite>^pragma |\bautoincrement\b|\bwithout rowid\b|\bsqlite_|create (virtual table|table (if not exists )?[[`])|\) strict\b|\bcollate nocase\b)|^(set \w+ (=|to) |copy |\\\w)|::\w|\w"?\s+(big|small)?serial\b|\bas identity\b|\bnow\(\)|create (or replace )?(type|domain|extension|schema|sequence|function)\b|\badd (constraint|primary key|foreign key)\b/im;
/** What SQLite's users write, and PostgreSQL's hardly ever. */
const LIKELY_SQLITE =
  /\binteger( not null)? primary key\b|\w"?\s+(datetime|blob|nvarchar)\b|\b(strftime|unixepoch|datetime)\(/i;

export function dialectOfSql(text: string): Dialect {
  const sql = text.replace(/--.*|\/\*[^]*?\*\/|'[^']*'/g, ' ').replace(/[ \t]+/g, ' ');
  const sure = SURE_MARKS.exec(sql);
  return (sure ? sure.groups!.sqlite : LIKELY_SQLITE.test(sql)) ? 'sqlite' : 'postgres';
}

function dialectOfDump(start: Buffer): Dialect {
  const format = formatOf(start);
  if (format === 'archive') return 'postgres';
  if (format !== 'gzip') return dialectOfSql(start.toString().replaceAll('\0', ''));
  try {
    return dialectOfDump(gunzipSync(start.subarray(0, SNIFFED_BYTES / 16), { finishFlush: zlib.Z_SYNC_FLUSH }));
  } catch {
    // The loader will say what is wrong with it.
    return 'postgres';
  }
}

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
  request: DeriveRequest,
  caller: Caller,
  use: (opened: Opened) => Promise<T>,
): Promise<T> {
  const { source: given, postgresBin } = request;
  const { signal } = caller;
  const isServer = targetKind(given) === 'server';
  if (!isServer && !statSync(given, { throwIfNoEntry: false })?.isFile())
    throw new InputError(
      `There is no file at ${given}. Give a postgres:// URL, a SQLite file, a dump or a schema.`,
      'source',
    );
  if (!findPrograms(postgresBin))
    throw new InputError(`PostgreSQL is not installed, and a workload is proved on both databases. ${installAdvice()}`);
  const start = isServer ? undefined : readStart(given, SNIFFED_BYTES);
  const dumped = start && formatOf(start) !== 'sqlite' ? dialectOfDump(start) : undefined;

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

  // A run's own machinery starts the local server, and loads a dump as a set-up.
  const setup = {
    postgres: '',
    ...(dumped && { [dumped]: `${originLine(basename(given), 1)}\n${readSetup([{ file: given }])}` }),
  };
  const workload = { name: 'a scratch database', setup, scripts: [{ name: 'none', sql: 'SELECT 1' }] };
  const plan = parsePlan({ workloads: [workload], databases: Object.keys(setup), clients: 1, durability: 'none' });
  try {
    const server = isServer ? await openServer() : undefined;
    return await withPreparedPlan({ plan, postgresBin }, caller, async ({ resources, data, series }) => {
      const addressOf = async (dialect: Dialect): Promise<unknown> =>
        (
          await data.checkOut(
            series.find(({ database }) => database === dialect)!,
            'source',
          )
        ).endpoint.address;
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
      try {
        const login = (await addressOf('postgres')) as PostgresLogin;
        const local = await connect(login);
        await local.query('CREATE DATABASE workload');
        const postgresLogin = {
          ...login,
          database: 'workload',
          options: '-c timezone=UTC -c synchronous_commit=off -c jit=off',
        };
        const databases = {
          postgres: await connect(postgresLogin),
          postgresLogin,
          sqlite: open(join(folder, 'workload.db')),
        };
        databases.sqlite.exec('PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY');
        const session = dumped === 'postgres' ? new ReadingSession(local, false, signal) : server;
        const source = await (session ? postgresSource(session, await majorOf(local)) : openFile());
        const description = `a ${DATABASES[source.catalog.dialect].name} ${isServer ? 'server' : dumped ? 'dump or schema' : 'file'}`;
        return await use({ source, description, server, databases });
      } finally {
        closeAll();
      }
    });
  } finally {
    closeAll();
  }
}

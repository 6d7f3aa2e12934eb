// Reads what an application sent into one `Traffic`. A new source of traffic is one more reader, called from here.
import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { maxBy, unique } from '../../core/base/collections.ts';
import { InputError } from '../../core/base/errors.ts';
import { formatShare } from '../../core/base/format.ts';
import type { DeriveRequest } from '../../core/contracts/derive.ts';
import type { Settings } from '../../core/databases/database.ts';
import { readText } from '../../engine/documents/files.ts';
import type { Catalog } from '../catalog.ts';
import type { ReadingSession } from '../sources/postgres-session.ts';
import { settingsOfServer, type ServerSettings } from '../sources/postgres-settings.ts';
import { chunksOf } from './chunks.ts';
import { sniff } from './forms/index.ts';
import { readLog, type Databases } from './logs.ts';
import { readQueryFile } from './query-files.ts';
import { isRecording, readRecording } from './recordings/index.ts';
import { tableFinder } from './roles.ts';
import { isFollowed } from './settings.ts';
import { countedOn, isStatStatements, parseStatStatements, readCounted } from './stat-statements.ts';
import { Traffic } from './traffic.ts';

export interface Watcher {
  signal: AbortSignal;
  report: (activity: string) => void;
}

const MAX_FILE_BYTES = 64 * 2 ** 20;

/** Gives a function that keeps of a search path the schemas that have tables. Undefined is public alone, or none. */
export function pathNarrower({ tables, views }: Catalog): (path: readonly string[]) => string[] | undefined {
  const schemas = new Set([...tables, ...views].map(({ schema }) => schema));
  return (path) => {
    const useful = path.filter((name) => schemas.has(name));
    return useful.every((name) => name === 'public') ? undefined : unique(useful);
  };
}

/** Of several in a log: the one that the source is named after, or else the only one that uses its tables. */
export function chooseDatabase(logged: readonly Databases[], sourceName: string, isLive: boolean): string | undefined {
  const all = logged.flatMap((databases) => [...databases]).filter(([name]) => name);
  const names = unique(all.map(([name]) => name));
  if (names.length < 2) return undefined;
  const fitting = unique(all.filter(([, { fitting }]) => fitting > 0).map(([name]) => name));
  const words = (name: string): string => ` ${name.toLowerCase().replace(/[^\p{L}\d]+/gu, ' ')} `;
  const named = isLive
    ? names.filter((name) => name === sourceName)
    : fitting.filter((name) => words(sourceName).includes(words(name)));
  if (named.length > 0 || fitting.length < 2) return maxBy(named, ({ length }) => length) ?? fitting[0];
  throw new InputError(
    `The log has statements for the source's tables from ${fitting.length} databases: ${fitting.slice(0, 8).join(', ')}. To say which one counts, give its URL as the source, or name the dump after it, as ${fitting[0]}.sql.`,
    'logs',
  );
}

async function readGiven(
  { logs = [], queries = [], pastedQueries, databases }: DeriveRequest,
  catalog: Catalog,
  watcher: Watcher,
  { shared, byRole, login, hidden }: ServerSettings,
  database?: string,
  habitual?: ReadonlySet<string>,
): Promise<{ traffic: Traffic; logged: Databases[] }> {
  const traffic = new Traffic(tableFinder(catalog), databases?.join() === 'postgres', habitual);
  const logged: Databases[] = [];
  const { default_transaction_isolation = '' } = shared;
  const unknown = new Set<string>();
  const settingsOf = (role: string): Settings => {
    const own = byRole.get(role || login) ?? {};
    for (const name of hidden) if (isFollowed(name) && !(name in own)) unknown.add(name);
    return { default_transaction_isolation, ...own };
  };
  const readWhole = (text: string, source: string): void =>
    isStatStatements(text)
      ? readCounted(parseStatStatements(text, source), source, traffic)
      : readQueryFile(text, source, catalog.dialect, traffic);
  for (const path of logs) {
    const bytes = statSync(path, { throwIfNoEntry: false })?.size;
    const activity = `Reading ${basename(path)}`;
    const chunks = chunksOf(path, watcher.signal, (done) =>
      watcher.report(bytes ? `${activity}, ${formatShare(done / bytes)}` : activity),
    );
    const { start, whole } = await sniff(chunks);
    const reading = { traffic, database, narrow: pathNarrower(catalog), settingsOf };
    if (isRecording(start)) logged.push(await readRecording(path, whole, catalog.dialect, reading));
    else if (catalog.dialect !== 'postgres')
      throw new InputError(
        `${path} is not a recording, and SQLite has no log. Make one with kilohertz record, or give its statements with --queries.`,
        'logs',
      );
    else if (bytes && isStatStatements(start.slice(0, 4000))) readWhole(readText(path, MAX_FILE_BYTES), basename(path));
    else logged.push(await readLog(path, whole, traffic, reading));
  }
  for (const path of queries) readWhole(readText(path, MAX_FILE_BYTES), basename(path));
  if (pastedQueries?.trim()) readWhole(pastedQueries, 'The pasted queries');
  if (traffic.hasUnnamedRole && [...byRole.values()].flatMap(Object.keys).some(isFollowed))
    traffic.doubts.push({
      what: 'The log names no role, and roles on this server have settings of their own',
      effect: "Those of derive's own login are used. Put %u in log_line_prefix, or make a recording.",
    });
  if (unknown.size > 0)
    traffic.doubts.push({
      what: `Derive's own role has other settings than the application's, and may not read the server's: ${[...unknown].join(', ')}`,
      effect: "PostgreSQL's defaults are used. Derive as the application's role, or give them with --set.",
    });
  return { traffic, logged };
}

/** If none is given, a live `server`'s pg_stat_statements is read. */
export async function readTraffic(
  request: DeriveRequest,
  catalog: Catalog,
  watcher: Watcher,
  server?: ReadingSession,
): Promise<{ traffic: Traffic; isGiven: boolean; serverSettings: Settings }> {
  const settings = await settingsOfServer(server);
  const read = (database?: string, habitual?: ReadonlySet<string>): ReturnType<typeof readGiven> =>
    readGiven(request, catalog, watcher, settings, database, habitual);
  const { traffic, logged } = await read();
  // Without a log there are no sessions, which would bring their own role's.
  const serverSettings = { ...settings.shared, ...(logged.length === 0 && settings.byRole.get(settings.login)) };
  if (traffic.statements === 0 && logged.length === 0) {
    if (server) readCounted(await countedOn(server), 'pg_stat_statements', traffic);
    return { traffic, isGiven: false, serverSettings };
  }
  const name = server ? (await server.rows('SELECT current_database()'))[0]![0]! : basename(request.source);
  const database = chooseDatabase(logged, name, server !== undefined);
  // A second reading keeps memory flat, however many databases there are.
  const own = database ? (await read(database)).traffic : traffic;
  const { habitual } = own.introspection;
  return {
    traffic: habitual.size > 0 ? (await read(database, habitual)).traffic : own,
    isGiven: true,
    serverSettings,
  };
}

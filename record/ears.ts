// The two ways to hear an application: a proxy in front of PostgreSQL, and hooks in its SQLite drivers.
import { inField, InputError } from '../core/base/errors.ts';
import type { RecordRequest } from '../core/contracts/record.ts';
import type { Dialect } from '../core/databases/index.ts';
import { isConnection, parseTarget, splitPassword } from '../core/databases/target.ts';
import { connectFirst } from '../engine/postgres/connect.ts';
import { loginsFor, PRISMAS_PARAMETERS } from '../engine/postgres/login.ts';
import type { Listener } from '../engine/recording/format.ts';
import { HOOKED_DRIVERS, startHooks } from '../engine/recording/hooks.ts';
import { startProxy } from '../engine/recording/proxy.ts';

export interface Listening {
  environment: NodeJS.ProcessEnv;
  shownUrl?: string;
  stopListening(): unknown;
  close(graceMs: number): Promise<void>;
}

export interface Ear {
  dialect: Dialect;
  /** What to derive from, where that is known beforehand. */
  source?: string;
  whyUnheard: string;
  listen(listener: Listener): Promise<Listening>;
}

function hooks({ command, listen }: RecordRequest): Ear {
  if (listen !== undefined) throw new InputError('Only the proxy listens on a port. Add --db URL.', 'listen');
  if (!command?.length)
    throw new InputError(
      'For SQLite, give the command that starts the application, after --. For PostgreSQL, give --db URL.',
      'command',
    );
  return {
    dialect: 'sqlite',
    whyUnheard: `The SQLite drivers that can be heard are ${HOOKED_DRIVERS}, in a process that inherits the command's environment. For PostgreSQL, give its URL.`,
    listen: (listener) => Promise.resolve(startHooks(listener)),
  };
}

/** The application gets an ORM's own parameters back in its URL. The server must not. */
function splitParameters(url: string): { url: string; parameters: Record<string, string> } {
  const [, front = url, query = ''] = /^(.*?)\?([a-z_]+=.*)$/s.exec(url) ?? [];
  const { orms = [], servers = [] } = Object.groupBy(query.split('&').filter(Boolean), (pair) =>
    PRISMAS_PARAMETERS.test(pair.split('=')[0]!) ? 'orms' : 'servers',
  );
  return {
    url: servers.length > 0 ? `${front}?${servers.join('&')}` : front,
    parameters: Object.fromEntries(new URLSearchParams(orms.join('&'))),
  };
}

async function proxy(typed: string, { password, listen = '0' }: RecordRequest, signal: AbortSignal): Promise<Ear> {
  if (!isConnection(typed))
    throw new InputError(
      "The database to stand in front of is a PostgreSQL server's URL. For SQLite, give only the command: its file is found.",
      'databases',
    );
  const port = /^\d{1,5}$/.test(listen) ? Number(listen) : Infinity;
  if (port > 65535) throw new InputError(`${listen} is not a port. Give a number from 0 to 65535.`, 'listen');
  const { url, parameters } = splitParameters(inField('databases', () => parseTarget(typed)));
  // Now, so that a wrong URL is not reported by the application, in its own words.
  const { client, login } = await connectFirst(await loginsFor(url, password), signal);
  await client.end();
  return {
    dialect: 'postgres',
    source: splitPassword(url).target,
    whyUnheard:
      'The application must connect to the proxy, by DATABASE_URL or the PG… variables. If its settings name the server, give the proxy a fixed port and put that there.',
    listen: (listener) => startProxy([login], listener, { port, parameters }),
  };
}

export async function earFor(request: RecordRequest, signal: AbortSignal): Promise<Ear> {
  return request.url === undefined ? hooks(request) : proxy(request.url, request, signal);
}

// A proxy on loopback in front of PostgreSQL. It passes bytes on first and reads them afterwards, so that nothing
// which goes wrong in the reading reaches the application.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { codeOf, InputError, messageOf } from '../../core/base/errors.ts';
import { PARAMETER_VARIABLES } from '../../core/databases/libpq-parameters.ts';
import type { PostgresLogin } from '../../core/databases/postgres-client.ts';
import { atMost } from '../os/waiting.ts';
import { lendsIdentity, readStartup, relayLogin } from './admission.ts';
import { Conversation } from './conversation.ts';
import { nowMs, type Listener, type Opened } from './format.ts';
import { frame } from './frames.ts';
import { RelayThread, type Pair, type Reader } from './relay-thread.ts';
import { reachServer } from './upstream.ts';

const LOOPBACK = '127.0.0.1';
const LOGIN_TIMEOUT_MS = 60_000;

export interface Proxy {
  /** Without the user's password, so it may be shown. */
  shownUrl: string;
  /** To lay over a command's environment. What would lead it past the proxy is undefined. */
  environment: NodeJS.ProcessEnv;
  /** The connections go on, unheard. */
  stopListening(): void;
  /** Ends the connections too, once they have had `graceMs` to end by themselves. */
  close(graceMs?: number): Promise<void>;
}

export interface ProxyOptions {
  port?: number;
  /** For the query of the URL, such as an ORM's own. */
  parameters?: Record<string, string>;
}

function conversationOf(connection: number, parameters: Record<string, string>, listener: Listener): Conversation {
  const { user, database = user, application_name: driver, ...settings } = parameters;
  const opened: Opened = { type: 'open', connection, at: Math.round(nowMs()), driver, database, user };
  return new Conversation(opened, settings, listener);
}

function forward(from: Socket, to: Socket, read: Reader): void {
  from.on('data', (bytes: Buffer) => {
    const atMs = nowMs();
    if (!to.write(bytes)) from.pause();
    read(bytes, atMs);
  });
  to.on('drain', () => from.resume());
  from.resume();
}

function addressesOf(
  login: PostgresLogin,
  password: string,
  { port, parameters }: ProxyOptions,
): Pick<Proxy, 'shownUrl' | 'environment'> {
  const { user, database, options } = login;
  const encode = encodeURIComponent;
  const query = Object.entries({ ...parameters, ...(options && { options }), sslmode: 'disable' })
    .map(([name, value]) => `${encode(name)}=${encode(value)}`)
    .join('&');
  const urlWith = (secret: string): string =>
    `postgresql://${encode(user)}${secret && `:${encode(secret)}`}@${LOOPBACK}:${port}/${encode(database)}?${query}`;
  const cleared = [...Object.values(PARAMETER_VARIABLES), 'PGREQUIRESSL'].flatMap((name) =>
    name ? [[name, undefined]] : [],
  );
  return {
    shownUrl: urlWith(password === login.password ? '' : password),
    environment: {
      ...(Object.fromEntries(cleared) as NodeJS.ProcessEnv),
      DATABASE_URL: urlWith(password),
      PGHOST: LOOPBACK,
      PGPORT: String(port),
      PGUSER: user,
      PGPASSWORD: password || undefined,
      PGDATABASE: database,
      PGOPTIONS: options || undefined,
      PGSSLMODE: 'disable',
    },
  };
}

/** `logins` are the ways to reach the server, to be tried in turn. Each client logs in for itself. */
export async function startProxy(
  logins: readonly [PostgresLogin, ...PostgresLogin[]],
  listener: Listener,
  options: ProxyOptions = {},
): Promise<Proxy> {
  const password = logins[0].password || (logins.some(lendsIdentity) ? randomBytes(12).toString('hex') : '');
  const sockets = new Set<Socket>();
  let [connections, isListening] = [0, true];

  function keep(socket: Socket): void {
    sockets.add(socket);
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
  }

  function listen(read: () => void): void {
    try {
      if (isListening) read();
    } catch (error) {
      giveUp(messageOf(error));
    }
  }

  function stopListening(): void {
    isListening = false;
    relay?.stopCopying();
  }

  function giveUp(reason: string): void {
    stopListening();
    listener.hear({ type: 'stopped', reason: `The traffic could not be read: ${reason}.` });
  }

  // The relay tells of traffic in batches, and a listener that hears statements start acts on them while they run.
  const relay = listener.started ? undefined : await RelayThread.start(giveUp);

  async function admit(client: Socket): Promise<void> {
    const { packet, parameters } = await readStartup(client);
    const { server, login } = await reachServer(logins);
    keep(server);
    if (client.destroyed) return void server.destroy();
    client.on('close', (hadError) => (hadError ? server.destroy() : server.destroySoon()));
    server.write(packet);
    // The client takes the end of a cancel request's connection to mean that the server has acted on it.
    if (!parameters) return void server.on('close', () => client.destroy()).resume();
    if (!(await relayLogin(client, server, login, password))) return client.destroySoon();
    client.setTimeout(0);
    const conversation = conversationOf(++connections, parameters, listener);
    const readers: Pair['readers'] = [
      (bytes, atMs) => listen(() => conversation.fromClient(bytes, bytes.length, atMs)),
      (bytes, atMs) => listen(() => conversation.fromServer(bytes, bytes.length, atMs)),
    ];
    if (!relay?.take({ sockets: [client, server], readers })) {
      // A client that has said all still gets its answers, and the server all that was said.
      client.allowHalfOpen = true;
      client.on('end', () => server.end());
      forward(client, server, readers[0]);
      forward(server, client, readers[1]);
    }
    server.on('close', () => {
      client.destroySoon();
      listen(() => conversation.close(nowMs()));
    });
  }

  const door = createServer({ noDelay: true }, (client) => {
    keep(client);
    client.setTimeout(LOGIN_TIMEOUT_MS, () => client.destroy());
    admit(client).catch((error: unknown) => {
      client.write(
        frame('E', 'SFATAL\0VFATAL\0C08006\0', `MKilohertz's proxy cannot connect: ${messageOf(error)}\0\0`),
      );
      client.destroySoon();
    });
  });
  await once(door.listen({ port: options.port ?? 0, host: LOOPBACK, backlog: 4096 }), 'listening').catch(
    async (error: unknown) => {
      await relay?.close();
      const reason = codeOf(error) === 'EADDRINUSE' ? 'it is in use' : messageOf(error);
      throw new InputError(`Cannot listen on port ${options.port}: ${reason}. Choose another.`, 'listen');
    },
  );

  return {
    ...addressesOf(logins[0], password, { ...options, port: (door.address() as AddressInfo).port }),
    stopListening,
    async close(graceMs = 0) {
      door.close();
      const closed = (socket: Socket): Promise<unknown> => new Promise((resolve) => socket.on('close', resolve));
      await atMost(graceMs, Promise.all([...sockets].map(closed)));
      await relay?.close();
      await Promise.all([...sockets].map((socket) => closed(socket.destroy())));
    },
  };
}

// The proxy's connection to the server, encrypted as the user's URL asks.
import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectSecurely, type ConnectionOptions } from 'node:tls';
import { clientConfig, type PostgresLogin } from '../../core/databases/postgres-client.ts';
import { int32 } from './frames.ts';

export const TLS_REQUEST = 80877103;

/** Exactly so many bytes, from a socket that is not flowing. */
export async function readBytes(socket: Socket, count: number): Promise<Buffer> {
  for (;;) {
    const bytes = count === 0 ? Buffer.alloc(0) : (socket.read(count) as Buffer | null);
    if (bytes?.length === count) return bytes;
    if (bytes || socket.destroyed || socket.readableEnded) throw socket.errored ?? new Error('the connection closed');
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        socket.off('readable', wake).off('close', wake);
        resolve();
      };
      socket.on('readable', wake).on('close', wake);
    });
  }
}

async function reach(login: PostgresLogin): Promise<Socket> {
  const { host, port, tls, connectTimeoutMs, keepAlive } = login;
  const signal = AbortSignal.timeout(connectTimeoutMs);
  const plain = connect({
    ...(host.startsWith('/') ? { path: `${host}/.s.PGSQL.${port}` } : { host, port }),
    noDelay: true,
    keepAlive: keepAlive !== undefined,
    keepAliveInitialDelay: keepAlive?.idleMs,
  }).on('error', () => {});
  try {
    await once(plain, 'connect', { signal });
    if (!tls) return plain;
    if (!tls.isDirect) {
      plain.write(Buffer.concat([int32(8), int32(TLS_REQUEST)]));
      const [answer] = (await once(plain, 'data', { signal })) as [Buffer];
      if (String(answer) !== 'S') throw new Error('the server does not support SSL');
    }
    const secure = connectSecurely({
      ...(clientConfig(login).ssl as ConnectionOptions),
      socket: plain,
      servername: tls.sendsHostName && !isIP(tls.hostName) ? tls.hostName : undefined,
      ALPNProtocols: ['postgresql'],
    }).on('error', () => {});
    await once(secure, 'secureConnect', { signal });
    return secure;
  } catch (error) {
    plain.destroy();
    throw error;
  }
}

/** By the first of these ways that works. */
export async function reachServer(logins: readonly PostgresLogin[]): Promise<{ server: Socket; login: PostgresLogin }> {
  let firstError: unknown;
  for (const login of logins) {
    try {
      return { server: await reach(login), login };
    } catch (error) {
      firstError ??= error;
    }
  }
  throw firstError;
}

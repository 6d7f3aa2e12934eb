// The start of a connection through the proxy, up to the server's word that the login is good. None of it is recorded.
import { createHash, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';
import sasl from 'pg/lib/crypto/sasl.js';
import type { AuthMethod, PostgresLogin } from '../../core/databases/postgres-client.ts';
import { Fields, frame, int32 } from './frames.ts';
import { readBytes, TLS_REQUEST } from './upstream.ts';

const [CANCEL_REQUEST, GSS_REQUEST] = [80877102, 80877104];
const [OK, CLEARTEXT, SASL, SASL_FINAL] = [0, 3, 10, 12];
const METHODS: Record<number, AuthMethod> = {
  0: 'none',
  3: 'password',
  5: 'md5',
  7: 'gss',
  9: 'sspi',
  10: 'scram-sha-256',
};
const LONGEST_BYTES = 65_535;
const BOUND_SCRAM = 'SCRAM-SHA-256-PLUS';

async function readSized(socket: Socket): Promise<Buffer> {
  const size = (await readBytes(socket, 4)).readInt32BE() - 4;
  if (size < 0 || size > LONGEST_BYTES) throw new Error("that is not PostgreSQL's protocol");
  return readBytes(socket, size);
}

async function readMessage(socket: Socket): Promise<{ type: string; body: Buffer }> {
  return { type: String(await readBytes(socket, 1)), body: await readSized(socket) };
}

/** The client's first packet that is for the server. It has no parameters if it cancels a statement. */
export async function readStartup(client: Socket): Promise<{ packet: Buffer; parameters?: Record<string, string> }> {
  const body = await readSized(client);
  const fields = new Fields(body);
  const code = fields.int32();
  if (code === TLS_REQUEST || code === GSS_REQUEST) {
    client.write('N');
    return readStartup(client);
  }
  const packet = Buffer.concat([int32(body.length + 4), body]);
  if (code === CANCEL_REQUEST) return { packet };
  const parameters: Record<string, string> = {};
  for (let name; (name = fields.text());) parameters[name] = fields.text();
  return { packet, parameters };
}

/** Whether the server may take a connection for the user's own, only because the proxy made it. */
export const lendsIdentity = ({ host, tls }: PostgresLogin): boolean =>
  host.startsWith('/') || (tls !== false && tls.cert !== undefined);

async function demandPassword(client: Socket, password: string): Promise<void> {
  client.write(frame('R', int32(CLEARTEXT)));
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  if (!timingSafeEqual(digest(new Fields((await readMessage(client)).body).text()), digest(password)))
    throw new Error('the password is wrong');
}

/** A client cannot bind its proof to a TLS connection that is not its own, so the proxy gives the proof. */
async function proveOverTls(server: Socket, mechanisms: string[], password: string): Promise<void> {
  const challenge = async (): Promise<string> => {
    const { type, body } = await readMessage(server);
    if (type !== 'R') throw new Error('the server refused the login');
    return body.toString('utf8', 4);
  };
  const session = sasl.startSession(mechanisms, server, 0);
  server.write(frame('p', `${session.mechanism}\0`, int32(Buffer.byteLength(session.response)), session.response));
  await sasl.continueSession(session, password, await challenge(), server);
  server.write(frame('p', session.response));
  sasl.finalizeSession(session, await challenge());
}

/** Passes the login to and fro. False if the server refused it, which the client has then been told. */
export async function relayLogin(
  client: Socket,
  server: Socket,
  login: PostgresLogin,
  password: string,
): Promise<boolean> {
  for (let isFirst = true; ;) {
    const { type, body } = await readMessage(server);
    const fields = new Fields(body);
    const code = type === 'R' ? fields.int32() : undefined;
    const mechanisms: string[] = [];
    if (code === SASL) for (let name; (name = fields.text());) mechanisms.push(name);

    if (code !== undefined && isFirst) {
      isFirst = false;
      if (login.authMethods && !login.authMethods.some((method) => method === METHODS[code]))
        throw new Error('the server asked for a way of logging in that require_auth forbids');
      if (login.channelBinding === 'require') {
        if (!login.tls || !mechanisms.includes(BOUND_SCRAM))
          throw new Error('channel_binding=require needs SCRAM over TLS, which the server did not offer');
        await demandPassword(client, password);
        await proveOverTls(server, mechanisms, login.password);
        continue;
      }
      // Anybody on this machine can reach the proxy's port.
      if (code === OK && lendsIdentity(login)) await demandPassword(client, password);
    }
    const offer = mechanisms.filter((name) => name !== BOUND_SCRAM).map((name) => `${name}\0`);
    client.write(code === SASL ? frame('R', int32(SASL), ...offer, '\0') : frame(type, body));
    if (code === OK || type === 'E') return code === OK;
    if (code === undefined || code === SASL_FINAL) continue;
    const reply = await readMessage(client);
    server.write(frame(reply.type, reply.body));
  }
}

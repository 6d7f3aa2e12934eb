// Decides where and how to log in, as libpq 18 would. An option that protects a connection is honoured or refused.
import { existsSync } from 'node:fs';
import { isIP } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { inField, InputError, oneOf, suggest } from '../../core/base/errors.ts';
import {
  PARAMETER_NAMES,
  PARAMETER_VARIABLES,
  refuseOtherSecrets,
  type LibpqParameters,
  type ParameterName,
} from '../../core/databases/libpq-parameters.ts';
import { AUTH_METHODS, type AuthMethod, type PostgresLogin } from '../../core/databases/postgres-client.ts';
import { parseServerUrl } from '../../core/databases/target.ts';
import { passwordInFile, readService } from './libpq-files.ts';
import { tlsAttempts } from './tls.ts';

export const PRISMAS_PARAMETERS = /^(schema|pgbouncer|connection_limit|pool_timeout)$/;
const DEFAULT_CONNECT_TIMEOUT_S = 10;
const SERVER_KINDS = ['any', 'read-write', 'read-only', 'primary', 'standby', 'prefer-standby'] as const;

interface Server {
  /** What the user calls it, and where it is. They differ with hostaddr. */
  name: string;
  host: string;
  port: number;
}

/** The URL outranks the service, which outranks the environment. */
function parametersOf(url: string, password: string | undefined): LibpqParameters {
  const inUrl = parseServerUrl(url);
  const unknown = Object.keys(inUrl).find((name) => !PARAMETER_NAMES.includes(name));
  if (unknown) {
    const isPrismas = PRISMAS_PARAMETERS.test(unknown);
    const fix = isPrismas ? "It is Prisma's own: remove it." : suggest(unknown, PARAMETER_NAMES);
    throw new InputError(`Unknown connection parameter "${unknown}". ${fix}`);
  }
  const inEnvironment: LibpqParameters = Object.fromEntries(
    Object.entries(PARAMETER_VARIABLES).map(([name, variable]) => [
      name,
      (variable && process.env[variable]) || undefined,
    ]),
  );
  if (process.env.PGREQUIRESSL?.startsWith('1')) inEnvironment.sslmode ??= 'require';
  const service = inUrl.service ?? inEnvironment.service;
  return {
    ...inEnvironment,
    ...(service && readService(service)),
    ...(password !== undefined && { password }),
    ...inUrl,
  };
}

function refuseUnsupported(given: LibpqParameters, servers: Server[]): void {
  const refuse = (what: string, fix: string): never => {
    throw new InputError(`${what} is not supported. ${fix}`);
  };
  refuseOtherSecrets(given);
  if (oneOf('gssencmode', given.gssencmode ?? 'prefer', ['disable', 'prefer', 'require']) === 'require')
    refuse('gssencmode=require', 'Encrypt with sslmode=verify-full instead.');
  // libpq too applies it only to socket files.
  if (given.requirepeer && servers.some(({ host }) => host.startsWith('/')))
    refuse('requirepeer', 'Use require_auth=scram-sha-256, which also makes the server prove itself.');
  if (oneOf('min_protocol_version', given.min_protocol_version ?? '3.0', ['3.0', '3.2', 'latest']) !== '3.0')
    refuse('A min_protocol_version above 3.0', 'Leave it out.');
  if (!/^(|0|off|no|false)$/i.test(given.replication ?? '')) refuse('A replication connection', 'Leave it out.');
  if (given.sslkeylogfile) refuse('sslkeylogfile', 'Leave it out.');
}

function serversOf(given: LibpqParameters): Server[] {
  const listOf = (text: string | undefined): string[] => (text ? text.split(',') : []);
  const [names, addresses, ports] = [listOf(given.host), listOf(given.hostaddr), listOf(given.port)];
  const count = addresses.length || names.length || 1;
  if (![0, count].includes(names.length) || ![0, 1, count].includes(ports.length))
    throw new InputError('host, hostaddr and port list different numbers of servers. Give as many of each.');
  const servers = Array.from({ length: count }, (_, index) => {
    const typedPort = ports[index] ?? ports[0];
    const port = Number(typedPort || 5432);
    if (!Number.isInteger(port) || port < 1 || port > 65535)
      throw new InputError(`${typedPort} is not a port. Give a number from 1 to 65535.`);
    const address = addresses[index];
    if (address && !isIP(address)) throw new InputError(`hostaddr takes an IP address. Give "${address}" as host.`);
    const socketFolder = ['/var/run/postgresql', '/tmp'].find((folder) => existsSync(join(folder, `.s.PGSQL.${port}`)));
    const name = names[index] || address || socketFolder || 'localhost';
    return { name, host: address || name, port };
  });
  if (oneOf('load_balance_hosts', given.load_balance_hosts ?? 'disable', ['disable', 'random']) === 'disable')
    return servers;
  return Array.from({ length: count }, () => servers.splice(Math.floor(Math.random() * servers.length), 1)[0]!);
}

function authMethodsOf(requirement: string): AuthMethod[] {
  const entries = requirement.split(',');
  const forbids = requirement.startsWith('!');
  const listed = entries.map((entry) => oneOf('require_auth method', entry.replace(/^!/, ''), AUTH_METHODS));
  if (entries.some((entry) => entry.startsWith('!') !== forbids) || new Set(listed).size < listed.length)
    throw new InputError('In require_auth, name each method once, and put "!" before all of them or none.');
  return AUTH_METHODS.filter((method) => listed.includes(method) !== forbids);
}

function loginsOf(given: LibpqParameters): PostgresLogin[] {
  const numberOf = (name: ParameterName, otherwise = 0): number => {
    const value = Number(given[name] || otherwise);
    if (Number.isFinite(value)) return Math.max(0, value);
    throw new InputError(`${name} takes a number, not "${given[name]}".`);
  };
  const servers = serversOf(given);
  refuseUnsupported(given, servers);
  const user = given.user || userInfo().username;
  const common = {
    user,
    database: given.dbname || user,
    options: given.options ?? '',
    applicationName: 'kilohertz',
    connectTimeoutMs: (numberOf('connect_timeout') || DEFAULT_CONNECT_TIMEOUT_S) * 1000,
    authMethods: given.require_auth ? authMethodsOf(given.require_auth) : undefined,
    channelBinding: oneOf('channel_binding', given.channel_binding ?? 'prefer', ['disable', 'prefer', 'require']),
    keepAlive: numberOf('keepalives', 1)
      ? {
          idleMs: numberOf('keepalives_idle') * 1000,
          intervalMs: numberOf('keepalives_interval') * 1000,
          count: numberOf('keepalives_count'),
        }
      : undefined,
    timeZone: process.env.PGTZ?.replace(/^default$/i, '') || undefined,
  };
  const logins = servers.flatMap(({ name, host, port }) => {
    const password = given.password || passwordInFile(given.passfile || undefined, { ...common, host: name, port });
    const attempts = tlsAttempts(given, host.startsWith('/') ? undefined : name);
    return attempts.map((tls) => ({ ...common, host, port, password: password ?? '', tls }));
  });
  const wanted = oneOf('target_session_attrs', given.target_session_attrs ?? 'any', SERVER_KINDS);
  const ofKind = (serverKind: PostgresLogin['serverKind']): PostgresLogin[] =>
    logins.map((login) => ({ ...login, serverKind }));
  return wanted === 'any' ? logins : wanted === 'prefer-standby' ? [...ofKind('standby'), ...logins] : ofKind(wanted);
}

/** The ways to log in to `url`, in the order in which psql would try them. */
export async function loginsFor(url: string, password: string | undefined): Promise<PostgresLogin[]> {
  return inField('databases', () => loginsOf(parametersOf(url, password)));
}

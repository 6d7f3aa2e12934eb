import { DATABASES, DIALECTS, type Dialect } from './index.ts';
import { InputError, suggest } from '../base/errors.ts';
import { isKeywordString, modernPair, parseKeywords, refuseOtherSecrets } from './libpq-parameters.ts';
import { unwrapConnection } from './passwords.ts';

/** Where a series' database lives: a scratch file, a copy of the user's file, a throwaway server or the user's server. */
export type TargetKind = 'scratch' | 'file' | 'local' | 'server';

const SCHEME = /^(\w+):\/\//;

function dialectOfUrl(text: string): Dialect | undefined {
  const scheme = SCHEME.exec(text)?.[1]!.toLowerCase() ?? '';
  return DIALECTS.find((dialect) => DATABASES[dialect].urlSchemes.includes(scheme));
}

/** Of PostgreSQL. DROP DATABASE … WITH (FORCE) came with the oldest. */
export const MAJORS = { oldest: 13, newest: 18 };

/** Of a throwaway server that is given as postgres@17. */
export const majorOf = (target: string): number | undefined =>
  Number(/^postgres@(\d+)$/.exec(target)?.[1]) || undefined;

const dialectNamed = (text: string): Dialect | undefined =>
  majorOf(text) ? 'postgres' : DIALECTS.find((dialect) => dialect === text);

function withMajor(version: string): string {
  if (/^\d+$/.test(version) && +version >= MAJORS.oldest && +version <= MAJORS.newest) return `postgres@${+version}`;
  throw new InputError(
    `Give PostgreSQL's major version, from ${MAJORS.oldest} to ${MAJORS.newest}, as in postgres@17.`,
  );
}

/** Whether it is meant as a server, rightly written or not, rather than as a file. */
export const isConnection = (text: string): boolean => text.includes('://') || isKeywordString(unwrapConnection(text));

/** A "host=… port=…" string becomes a URL here, so that nothing else meets two spellings of a server. */
export function parseTarget(text: string): string {
  const trimmed = unwrapConnection(text);
  if (dialectOfUrl(trimmed)) return trimmed;
  if (isKeywordString(trimmed)) return serverUrl('postgres', parseKeywords(trimmed));
  const version = /^(?:postgres(?:ql)?|pg)@([\w.]*)$/i.exec(trimmed)?.[1];
  if (version !== undefined) return withMajor(version);
  // None of these is echoed, because it may hold a password.
  if (/:\/|password\s*=|:.*@/i.test(trimmed))
    throw new InputError('A server is given as postgres://user@host:5432/database, or as "host=… dbname=…".');
  const alias = DIALECTS.find((dialect) => [dialect, ...DATABASES[dialect].aliases].includes(trimmed.toLowerCase()));
  if (alias ?? /[./\\]/.test(trimmed)) return alias ?? trimmed;
  if (trimmed.includes(','))
    throw new InputError(`"${text}" is not one database. Give each by itself, as in --db sqlite --db postgres.`);
  throw new InputError(
    `Unknown database "${text}". ${suggest(text, DIALECTS)} A postgres:// URL or the path of a SQLite file works too.`,
  );
}

export function targetKind(target: string): TargetKind {
  const named = dialectNamed(target);
  if (named) return DATABASES[named].isEmbedded ? 'scratch' : 'local';
  return dialectOfUrl(target) ? 'server' : 'file';
}

/** A path is always a SQLite file. */
export const dialectOf = (target: string): Dialect => dialectNamed(target) ?? dialectOfUrl(target) ?? 'sqlite';

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/**
 * The parts of a connection URL, under libpq's names. Several hosts, and their ports, are joined by commas.
 * An unescaped @, / or # in the password is understood.
 */
export function parseServerUrl(url: string): Record<string, string> {
  const rest = url.replace(SCHEME, '');
  const queryAt = rest.search(/\?[a-z_]+=/);
  const beforeQuery = queryAt < 0 ? rest : rest.slice(0, queryAt);
  const at = beforeQuery.lastIndexOf('@');
  const [user = '', ...password] = beforeQuery.slice(0, Math.max(0, at)).split(':');
  const [, servers, dbname = ''] = /^([^/]*)(?:\/([^?]*)\??)?$/.exec(beforeQuery.slice(at + 1)) ?? [];
  const addresses = servers?.split(',').map((server) => /^(?:\[(.*)\]|([^:]*))(?::(\d*))?$/.exec(server));
  if (!addresses?.every((address) => address !== null))
    throw new InputError('That URL is not of the form postgres://user@host:5432/database.', 'databases');
  const named = Object.entries({
    user,
    password: password.join(':'),
    host: addresses.map((address) => address[1] ?? address[2]).join(),
    port: addresses.map((address) => address[3]).join(),
    dbname,
  }).filter(([, value]) => value);
  const query = (queryAt < 0 ? [] : rest.slice(queryAt + 1).split('&'))
    .filter(Boolean)
    .map((pair) => [pair.split('=')[0]!, pair.split('=').slice(1).join('=')]);
  return Object.fromEntries([...named, ...query].map(([name, value]) => modernPair([decode(name!), decode(value!)])));
}

/** The inverse of parseServerUrl. What the front of a URL cannot say, such as an empty value, goes in its query. */
function serverUrl(dialect: Dialect, parameters: Record<string, string>): string {
  const encode = encodeURIComponent;
  const rest = new Map(Object.entries(parameters));
  const take = (name: string, fits = /./): string => {
    const value = rest.get(name) ?? '';
    return fits.test(value) && rest.delete(name) ? value : '';
  };
  const [user, host, port] = [take('user'), take('host', /^([^,:]+|[\w.%:]+)$/), take('port', /^\d+$/)];
  const front = `${user && `${encode(user)}@`}${host.includes(':') ? `[${host.replace('%', '%25')}]` : encode(host)}${port && `:${port}`}/${encode(take('dbname'))}`;
  const query = [...rest].map(([name, value]) => `${encode(name)}=${encode(value).replaceAll('%2C', ',')}`).join('&');
  return `${dialect}://${front}${query && `?${query}`}`;
}

/** Takes the password out of a target, so that what remains can be stored and shown. */
export function splitPassword(target: string): { target: string; password: string | undefined } {
  if (targetKind(target) !== 'server') return { target, password: undefined };
  const { password, ...rest } = parseServerUrl(target);
  refuseOtherSecrets(rest);
  return { target: password === undefined ? target : serverUrl(dialectOf(target), rest), password };
}

export function targetName(target: string): string {
  const kind = targetKind(target);
  const { name } = DATABASES[dialectOf(target)];
  if (kind === 'scratch' || kind === 'local') return [name, majorOf(target) ?? []].flat().join(' ');
  if (kind === 'file') return `${name} (${target.split(/[/\\]/).at(-1)})`;
  const { host, service, port = '', dbname, label } = parseServerUrl(target);
  if (label) return label;
  const ports = port.split(',');
  const servers = (host || service || 'default host')
    .split(',')
    .map((each, index) => [each, ports[index] ?? ports[0]].filter(Boolean).join(':'));
  return `${name} (${servers.join()}${dbname ? `/${dbname}` : ''})`;
}

/** The URL of somebody else's `kilohertz serve`, where that is what is loaded. */
export const remoteUrlOf = ({ http }: { http: boolean | string }): string | undefined =>
  typeof http === 'string' ? http : undefined;

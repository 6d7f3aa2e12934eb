// The parameters of libpq 18, and its "host=… port=…" way of writing them.
import { InputError, suggest } from '../base/errors.ts';

/** Each parameter, with the environment variable that stands in for it. */
export const PARAMETER_VARIABLES = {
  host: 'PGHOST',
  hostaddr: 'PGHOSTADDR',
  port: 'PGPORT',
  dbname: 'PGDATABASE',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  passfile: 'PGPASSFILE',
  service: 'PGSERVICE',
  options: 'PGOPTIONS',
  connect_timeout: 'PGCONNECT_TIMEOUT',
  target_session_attrs: 'PGTARGETSESSIONATTRS',
  load_balance_hosts: 'PGLOADBALANCEHOSTS',
  keepalives: undefined,
  keepalives_idle: undefined,
  keepalives_interval: undefined,
  keepalives_count: undefined,
  require_auth: 'PGREQUIREAUTH',
  channel_binding: 'PGCHANNELBINDING',
  sslmode: 'PGSSLMODE',
  sslnegotiation: 'PGSSLNEGOTIATION',
  sslrootcert: 'PGSSLROOTCERT',
  sslcrl: 'PGSSLCRL',
  sslcrldir: 'PGSSLCRLDIR',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  sslcertmode: 'PGSSLCERTMODE',
  sslsni: 'PGSSLSNI',
  ssl_min_protocol_version: 'PGSSLMINPROTOCOLVERSION',
  ssl_max_protocol_version: 'PGSSLMAXPROTOCOLVERSION',

  // Refused, where they ask for what we cannot do.
  gssencmode: 'PGGSSENCMODE',
  requirepeer: 'PGREQUIREPEER',
  min_protocol_version: 'PGMINPROTOCOLVERSION',
  replication: undefined,
  sslkeylogfile: undefined,
  sslpassword: undefined,
  scram_client_key: undefined,
  scram_server_key: undefined,
  oauth_client_secret: undefined,

  // Without effect. None of them protects a connection that we would make.
  application_name: undefined,
  fallback_application_name: undefined,
  client_encoding: undefined,
  tcp_user_timeout: undefined,
  sslcompression: undefined,
  max_protocol_version: undefined,
  krbsrvname: undefined,
  gsslib: undefined,
  gssdelegation: undefined,
  oauth_issuer: undefined,
  oauth_client_id: undefined,
  oauth_scope: undefined,

  // Our own: what reports call the server.
  label: undefined,
};

export type ParameterName = keyof typeof PARAMETER_VARIABLES;
export type LibpqParameters = Partial<Record<ParameterName, string>>;
export const PARAMETER_NAMES = Object.keys(PARAMETER_VARIABLES);

const SECRET_FIXES: LibpqParameters = {
  sslpassword: 'Use a key file with no pass phrase.',
  scram_client_key: 'Give the password.',
  scram_server_key: 'Give the password.',
  oauth_client_secret: 'Log in with a password or a client certificate.',
};

/** Only the password is kept apart from a target, so a target with any other secret would be stored with it. */
export function refuseOtherSecrets(parameters: LibpqParameters): void {
  for (const [name, fix] of Object.entries(SECRET_FIXES))
    if (parameters[name as ParameterName]) throw new InputError(`${name} is not supported. ${fix}`, 'databases');
}

/** libpq reads two older spellings as sslmode. */
export function modernPair([name, value]: [string, string]): [string, string] {
  if (name === 'requiressl') return ['sslmode', value.startsWith('1') ? 'require' : 'prefer'];
  return name === 'ssl' && value === 'true' ? ['sslmode', 'require'] : [name, value];
}

/** A lone pair that ends like a SQLite file, such as user=7/app.db, is a path. */
export const isKeywordString = (text: string): boolean =>
  /^\w+\s*=/.test(text) &&
  new RegExp(`(^|\\s)(${PARAMETER_NAMES.join('|')})\\s*=`).test(text) &&
  !/^\S+\.(db|sqlite3?)$/i.test(text);

/** Complaints never quote the text, since any word of it may be part of a password. */
export function parseKeywords(text: string): Record<string, string> {
  const matches = [...text.matchAll(/(\w+)\s*=\s*(?:'((?:\\.|[^'\\])*)'|(?!')((?:\\.|[^\s\\])*))\s*/gsy)];
  if (matches.map(([whole]) => whole).join('') !== text)
    throw new InputError("A connection string is name=value pairs. Put a value with spaces in 'single quotes'.");
  return Object.fromEntries(
    matches.map(([, typedName, quoted, bare], index) => {
      const [name, value] = modernPair([typedName!, (quoted ?? bare!).replace(/\\(.)/gs, '$1')]);
      if (PARAMETER_NAMES.includes(name)) return [name, value];
      throw new InputError(
        `Parameter ${index + 1} of the connection string is unknown. ${suggest(name, PARAMETER_NAMES)}`,
      );
    }),
  );
}

// What to put in the place of a thing that PostgreSQL says does not exist.
import { quoteName, quoteText } from '../../../core/base/sql-quotes.ts';
import { functionStandIn } from '../../../core/databases/postgres-stand-ins.ts';
import type { Missing } from '../../messages.ts';
import { nameIn, tokensIn } from './mender.ts';

export type Remedy =
  /** Statements to run first. */
  | { before: string[]; missing?: Omit<Missing, 'reason'> }
  /** The statement, as this server would take it. */
  | { instead: string };

/** The extensions that come with PostgreSQL, by what they define. A dump of one schema leaves them out. */
const CONTRIB: [member: RegExp, extension: string][] = [
  [/^(citext|hstore|ltree|cube|unaccent|moddatetime)$/, '$1'],
  [/^(gin|gist)_trgm_ops$/, 'pg_trgm'],
  [/^uuid_(generate_v[1345](mc)?|nil)$/, 'uuid-ossp'],
  [/^(crypt|gen_salt|digest|hmac|gen_random_bytes)$/, 'pgcrypto'],
];
const EXTENSION_TYPES = /^(vector|halfvec|sparsevec|geometry|geography|citext|hstore|ltree)$/;

/** Of Supabase's schema, what applications build on. Every client is the same user. */
const HOSTED: Record<string, string[]> = {
  'auth.users': [
    `CREATE TABLE auth.users (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), email text, phone text, role text,
      raw_app_meta_data jsonb, raw_user_meta_data jsonb, email_confirmed_at timestamptz, last_sign_in_at timestamptz,
      created_at timestamptz, updated_at timestamptz)`,
  ],
  'auth.uid()': [
    'SELECT FROM auth.users LIMIT 0',
    'CREATE FUNCTION auth.uid() RETURNS uuid LANGUAGE sql STABLE AS $$ SELECT id FROM auth.users ORDER BY id LIMIT 1 $$',
  ],
  'auth.role()': ["CREATE FUNCTION auth.role() RETURNS text LANGUAGE sql STABLE AS $$ SELECT 'authenticated' $$"],
  'auth.email()': ["CREATE FUNCTION auth.email() RETURNS text LANGUAGE sql STABLE AS $$ SELECT 'a@example.test' $$"],
  'auth.jwt()': [
    `CREATE FUNCTION auth.jwt() RETURNS jsonb LANGUAGE sql STABLE AS $$ SELECT '{"role": "authenticated"}'::jsonb $$`,
  ],
};

const SEARCH_PATH = 'search_path = "$user", public, extensions';

const quoted = (name: string): string => name.split('.').map(quoteName).join('.');
const shown = (name: string): string => name.replace(/^(public|pg_catalog)\./, '');
const lastOf = (name: string): string => name.split('.').at(-1)!;

function fromContrib(name: string): Remedy[] {
  const found = CONTRIB.find(([member]) => member.test(lastOf(name)));
  if (!found) return [];
  const extension = quoteName(lastOf(name).replace(...found));
  const schema = name.includes('.') ? quoteName(name.split('.')[0]!) : 'public';
  return [{ before: [`CREATE EXTENSION IF NOT EXISTS ${extension} SCHEMA ${schema}`] }];
}

function schemaRemedy(name: string): Remedy {
  const create = `CREATE SCHEMA ${quoteName(name)}`;
  if (name !== 'extensions') return { before: [create], missing: { kind: 'Schema', name } };
  // Supabase keeps its extensions there, and has every session search it.
  const forLater = `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET ${SEARCH_PATH}', current_database()); END $$`;
  return { before: [create, `SET ${SEARCH_PATH}`, forLater] };
}

/** A bare name that no missing extension explains is more likely a slip of the finger. */
function typeRemedies(name: string, missing: readonly Missing[]): Remedy[] {
  const isExplained =
    name.includes('.') || EXTENSION_TYPES.test(name) || missing.some(({ kind }) => kind === 'Extension');
  const asText: Remedy = {
    before: [`CREATE DOMAIN ${quoted(name)} AS text`],
    missing: { kind: 'Type', name: shown(name) },
  };
  return [...fromContrib(name), ...(isExplained ? [asText] : [])];
}

function functionRemedies(name: string, parameters: string): Remedy[] {
  const call = `${name}(${parameters})`;
  const standIn = parameters === '' && functionStandIn(name.replace(/^pg_catalog\./, ''));
  const before = HOSTED[call] ?? (standIn ? [standIn] : undefined);
  const missing = { kind: HOSTED[call] ? 'Hosted object' : 'Built-in function', name: shown(call) } as const;
  return [...fromContrib(name), ...(before ? [{ before, missing }] : [])];
}

/** Without each run of tokens that starts where `lengthAt` gives one, counted without spaces. */
function without(
  sql: string,
  lengthAt: (words: string[], at: number) => [skipped: number, cut: number] | false,
): Remedy {
  const tokens = tokensIn(sql, 'postgres');
  const solid = tokens.filter(({ kind }) => kind !== 'space');
  const words = solid.map((token) => (token.kind === 'name' ? nameIn(token) : token.text).toLowerCase());
  const cut = new Set(
    solid.flatMap((_, at) => {
      const [skipped, length] = lengthAt(words, at) || [0, 0];
      return solid.slice(at + skipped, at + skipped + length);
    }),
  );
  return { instead: tokens.map((token) => (cut.has(token) ? ' ' : token.text)).join('') };
}

const withoutModifier = (sql: string, type: string): Remedy =>
  without(sql, (words, at) => words[at] === type && words[at + 1] === '(' && [1, words.indexOf(')', at) - at]);

const withoutTablespace = (sql: string, name: string): Remedy =>
  without(sql, (words, at) => {
    if (words[at] !== 'tablespace' || words[at + 1] !== name) return false;
    return words[at - 1] === 'index' && words[at - 2] === 'using' ? [-2, 4] : [0, 2];
  });

type Rule = [said: RegExp, remedies: (names: string[], sql: string, missing: readonly Missing[]) => Remedy[]];

// prettier-ignore
const RULES: Rule[] = [
  [/^schema "(.+)" does not exist/, ([name]) => [schemaRemedy(name!)]],
  // Grants are not loaded, so a role needs every right in order to go on making tables.
  [/^role "(.+)" does not exist/, ([name]) => [{ before: [`CREATE ROLE ${quoteName(name!)} SUPERUSER`] }]],
  [/^relation "(auth\.users)" does not exist/, ([name]) => [{ before: HOSTED[name!]!, missing: { kind: 'Hosted object', name: name! } }]],
  [/^type "?(.+?)(?:\[\])?"? does not exist/, ([name], _, missing) => typeRemedies(name!, missing)],
  [/^type modifier is not allowed for type "(.+?)(?:\[\])?"/, ([name], sql, missing) =>
    missing.some((each) => each.kind === 'Type' && each.name === shown(name!)) ? [withoutModifier(sql, lastOf(name!).toLowerCase())] : []],
  [/^function (\S+?)\((.*)\) does not exist/, ([name, parameters]) => functionRemedies(name!, parameters!)],
  [/^operator class "(.+?)" does not exist/, ([name]) => fromContrib(name!)],
  // The name of a locale may have a dot of its own.
  [/^collation "(?:(public|pg_catalog)\.)?(.+)" for encoding/, ([schema = 'public', name]) =>
    [{ before: [`CREATE COLLATION ${schema}.${quoteName(name!)} FROM "C"`], missing: { kind: 'Collation', name: name! } }]],
  [/^text search configuration "(.+)" does not exist/, ([name]) =>
    [{ before: [`CREATE TEXT SEARCH CONFIGURATION ${quoted(name!)} (COPY = simple)`], missing: { kind: 'Text search configuration', name: shown(name!) } }]],
  [/^tablespace "(.+)" does not exist/, ([name], sql) => [withoutTablespace(sql, name!.toLowerCase())]],
];

/** In the order in which to try them. */
export const remediesFor = (message: string, sql: string, missing: readonly Missing[]): Remedy[] =>
  RULES.flatMap(([said, remedies]) => {
    const names = said.exec(message)?.slice(1);
    return names ? remedies(names, sql, missing) : [];
  });

const KEYS_TO_STAND_IN = `pg_constraint k WHERE contype = 'f' AND confrelid = to_regclass(${quoteText('auth.users')})`;

/** The host's rows are not in the dump, so references to them wait for `FILL_STAND_IN`. */
export const SUSPEND_KEYS = `DO $$ DECLARE each record; BEGIN
  FOR each IN SELECT tgrelid::regclass AS child, tgname FROM pg_trigger, ${KEYS_TO_STAND_IN}
    AND tgconstraint = k.oid AND tgrelid = conrelid AND tgenabled = 'O'
  LOOP EXECUTE format('ALTER TABLE %s DISABLE TRIGGER %I', each.child, each.tgname); END LOOP;
END $$`;

/** Gives it a row for each that is referred to, without firing the application's triggers. */
export const FILL_STAND_IN = `DO $$ DECLARE each record; BEGIN
  SET LOCAL session_replication_role = replica;
  FOR each IN SELECT conrelid::regclass AS child, conname, attname, convalidated FROM pg_attribute, ${KEYS_TO_STAND_IN}
    AND attrelid = conrelid AND attnum = conkey[1] AND conparentid = 0
  LOOP
    EXECUTE format('INSERT INTO auth.users (id) SELECT DISTINCT %I FROM %s WHERE %1$I IS NOT NULL ON CONFLICT DO NOTHING',
      each.attname, each.child);
    IF NOT each.convalidated THEN EXECUTE format('ALTER TABLE %s VALIDATE CONSTRAINT %I', each.child, each.conname); END IF;
  END LOOP;
END $$`;

import pg from 'pg';
import { unique } from '../../../core/base/collections.ts';
import { InputError, messageOf } from '../../../core/base/errors.ts';
import type { PostgresLogin } from '../../../core/databases/postgres-client.ts';
import type { Endpoint } from '../../../workers/messages.ts';
import { Admin } from '../admin.ts';
import { cloneDatabase, COPY_TIMEOUT_MS } from '../clone.ts';
import { settingChangedBy } from './effects.ts';
import type { Footprint } from './footprint.ts';
import { hasUnreadSql } from './read-workload.ts';
import { rewording, type Analysis, type Sandbox, type Server } from './sandbox.ts';
import type { SqlNode } from './sql-reader.ts';

const { escapeIdentifier: quoteName, escapeLiteral: quoteText } = pg;

/** The user's encoding and collation decide how fast text sorts and compares. Their columns differ by version. */
async function optionsLikeCurrent(admin: Admin): Promise<string> {
  const [row] = await admin.query<{ fields: Record<string, string | null>; encoding: string; tablespace: string }>(
    `SELECT to_json(d) AS fields, pg_encoding_to_char(encoding) AS encoding, spcname AS tablespace
      FROM pg_database d JOIN pg_tablespace t ON t.oid = dattablespace WHERE datname = current_database()`,
  );
  const { fields, encoding, tablespace } = row!;
  const provider = { c: 'libc', i: 'icu', b: 'builtin' }[fields.datlocprovider ?? ''];
  const options = {
    ENCODING: encoding,
    LC_COLLATE: fields.datcollate,
    LC_CTYPE: fields.datctype,
    LOCALE_PROVIDER: provider,
    [`${provider}_LOCALE`]: fields.datlocale ?? fields.daticulocale,
    ICU_RULES: fields.daticurules,
    TABLESPACE: tablespace !== 'pg_default' && tablespace,
  };
  return Object.entries(options)
    .flatMap(([name, value]) => (value ? `${name} = ${quoteText(value)}` : []))
    .join(' ');
}

/** Gives it what the set-up takes for granted. Throws if the set-up could not install an extension that it needs. */
async function furnish(inside: Admin, { assumed, extensions }: Footprint, role?: string): Promise<void> {
  const install = (list: Footprint['extensions']): string[] =>
    list.flatMap(({ name, schema }) => [
      `CREATE SCHEMA IF NOT EXISTS ${quoteName(schema)}`,
      `CREATE EXTENSION IF NOT EXISTS ${quoteName(name)} SCHEMA ${quoteName(schema)} CASCADE`,
    ]);
  const statements = [
    ...['BEGIN', ...install(extensions), 'ROLLBACK'],
    ...install(extensions.filter(({ isCreated }) => !isCreated)),
    ...assumed.map((name) => `CREATE SCHEMA IF NOT EXISTS ${quoteName(name)}`),
  ];
  for (const sql of statements) await inside.query(sql, [], COPY_TIMEOUT_MS);
  if (!role) return;
  await inside.query(`GRANT ALL ON DATABASE ${inside.login.database} TO ${role}`);
  const schemas = unique([...assumed, ...extensions.filter(({ isCreated }) => !isCreated).map(({ schema }) => schema)]);
  for (const schema of schemas.filter((name) => name !== 'public'))
    await inside.query(`GRANT ALL ON SCHEMA ${quoteName(schema)} TO ${role}`);
}

/**
 * No parser can tell what SQL will be built as a script runs, and nobody watches while it is measured. So it runs as a
 * role that the server lets do nothing outside the scratch database.
 */
function roleFor({ admin, survey }: Server, workload: Analysis['workload']): string | undefined {
  const { setup, scripts, refuse } = workload;
  if (!hasUnreadSql(workload)) return undefined;
  if (!survey.powerlessRole) {
    const runsUnwatched = [
      ...setup.filter(({ nodes }) => !/^(Do|Select|Call)Stmt$/.test(nodes[0]?.kind ?? '')),
      ...scripts,
    ];
    refuse(
      runsUnwatched,
      ({ opaqueCode }) =>
        opaqueCode.length > 0 &&
        'this builds SQL as it runs, which a server before version 14 cannot keep inside a scratch database. Use the local server (--db postgres).',
    );
    return undefined;
  }
  const takesRightsBack = (node: SqlNode): boolean => {
    const { name, values = ['none'] } = settingChangedBy(node) ?? {};
    const isOwn = values.some((role) => role === 'none' || role === admin.login.user);
    return name === 'session_authorization' || (name === 'role' && isOwn);
  };
  refuse(
    scripts,
    ({ nodes }) =>
      nodes.some(takesRightsBack) &&
      "this takes back the login's rights, which SQL that is built as it runs must not have on your server. Remove it, or use the local server (--db postgres).",
  );
  return survey.powerlessRole;
}

/** A database of our own, where the SQL runs as it is written. Returns the reason instead, if there can be none. */
export async function openScratchDatabase(
  server: Server,
  { footprint, workload }: Analysis,
): Promise<Sandbox | string> {
  const { admin, space, survey, signal } = server;
  if (!survey.mayCreateDatabase) return `the role ${admin.login.user} may not create a database`;
  const name = space.newName();
  const buildsSql = hasUnreadSql(workload);
  const endpoint: Endpoint<PostgresLogin> = {
    address: { ...admin.login, database: name },
    // A role's own search path may name schemas that only the user's database has.
    settings: { ...survey.settings, search_path: '"$user", public' },
    pooler: admin.pooler,
    isolation: { mark: space.mark, buildsSql },
    role: roleFor(server, workload),
  };
  const markAsOurs = (database: string): Promise<unknown> =>
    admin.query(`COMMENT ON DATABASE ${database} IS ${quoteText(space.mark)}`);

  let obstacle = 'a scratch database could not be created';
  let inside: Admin | undefined;
  try {
    await admin.query(
      `CREATE DATABASE ${name} TEMPLATE template0 ${await optionsLikeCurrent(admin)}`,
      [],
      COPY_TIMEOUT_MS,
    );
    await markAsOurs(name);
    obstacle = `${admin.pooler ? 'the pooler' : 'the server'} lets Kilohertz into no other database`;
    inside = await Admin.connect([endpoint.address], signal);
    // A pooler can be set to send every name to one database.
    const [row] = await inside.query('SELECT current_database() AS name');
    if (row!.name !== name) throw new InputError(`it led to ${row!.name}`);
    obstacle = 'an extension that the SQL uses cannot be installed in a scratch database';
    await furnish(inside, footprint, endpoint.role);
  } catch (error) {
    if (!(error instanceof pg.DatabaseError || error instanceof InputError)) throw error;
    inside?.close();
    await space.drop(admin, name);
    return error instanceof pg.DatabaseError ? `${obstacle} (${messageOf(error)})` : obstacle;
  }
  inside.close();

  return {
    name,
    endpoint,
    notice: undefined,
    async fill({ fill }) {
      const advise = (reason: string): string =>
        `${reason} It ran in an empty scratch database, which has none of your schemas.`;
      Object.assign(endpoint.settings, await fill(endpoint).catch(rewording(advise)));
    },
    checkScripts(_, analysis) {
      // Another workload with the same set-up shares this database, and has scripts of its own.
      roleFor(server, analysis.workload);
      return Promise.resolve({ needsDryRun: buildsSql, isReadOnly: false });
    },
    async clone() {
      const copy = space.newName();
      await cloneDatabase(admin, name, copy);
      await markAsOurs(copy);
      return { name: copy, endpoint: { ...endpoint, address: { ...endpoint.address, database: copy } } };
    },
  };
}

// The settings with which a session starts on the user's server. Derive may log in as another role than the application.
import type { Settings } from '../../core/databases/database.ts';
import type { ReadingSession, TextRow } from './postgres-session.ts';

export interface ServerSettings {
  /** For every role, where they are not PostgreSQL's defaults. */
  shared: Settings;
  /** Of those that have any. */
  byRole: Map<string, Settings>;
  /** Derive's own role. */
  login: string;
  /** That role has values of its own for these, and may not read the server's. */
  hidden: string[];
}

/** Of the database, and then of each role, the narrowest last. */
const ALTERED = `SELECT coalesce(rolname, ''), split_part(setting, '=', 1), substr(setting, strpos(setting, '=') + 1)
  FROM pg_db_role_setting LEFT JOIN pg_roles ON pg_roles.oid = setrole, unnest(setconfig) AS setting
  WHERE setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database())) ORDER BY setdatabase`;

const MAY_READ_FILES = `SELECT has_table_privilege('pg_file_settings', 'SELECT')
  AND has_function_privilege('pg_show_all_file_settings()', 'EXECUTE')`;

/** Undefined if only a superuser may read them. */
async function inFilesOf(server: ReadingSession): Promise<TextRow[] | undefined> {
  const [[mayRead] = []] = await server.rows(MAY_READ_FILES);
  return mayRead === 't' ? server.rows('SELECT name, setting FROM pg_file_settings WHERE applied') : undefined;
}

export async function settingsOfServer(server: ReadingSession | undefined): Promise<ServerSettings> {
  const login = (await server?.rows('SELECT session_user'))?.[0]?.[0] ?? '';
  const altered = (await server?.rows(ALTERED)) ?? [];
  const changed = (await server?.rows('SELECT name, reset_val FROM pg_settings WHERE reset_val <> boot_val')) ?? [];
  const alteredFor = (role: unknown): Settings =>
    Object.fromEntries(altered.flatMap(([its, name, value]) => (its === role && name && value ? [[name, value]] : [])));
  const own = alteredFor(login);
  const covered = Object.keys(own).filter((name) => !(name in alteredFor('')));
  const inFiles = server && covered.length > 0 ? await inFilesOf(server) : [];
  const ofAll = [
    ...changed.filter(([name]) => !(name && name in own)),
    ...(inFiles?.filter(([name]) => covered.includes(name ?? '')) ?? []),
  ].flatMap(([name, value]) => (name && value ? [[name, value] as const] : []));
  const roles = altered.flatMap(([role]) => role || []);
  return {
    shared: { ...Object.fromEntries(ofAll), ...alteredFor('') },
    byRole: new Map(roles.map((role) => [role, alteredFor(role)])),
    login,
    hidden: inFiles ? [] : covered,
  };
}

// The settings with which a session starts on the user's server. Derive may log in as another role than the application.
import type { Settings } from '../../core/databases/database.ts';
import type { ReadingSession } from './postgres-session.ts';

export interface ServerSettings {
  /** For every role, where they are not PostgreSQL's defaults. */
  shared: Settings;
  /** Without a name, of derive's own. */
  ofRole: (name?: string) => Settings;
}

/** Of the database, and then of each role, the narrowest last. */
const ALTERED = `SELECT coalesce(rolname, ''), split_part(setting, '=', 1), substr(setting, strpos(setting, '=') + 1)
  FROM pg_db_role_setting LEFT JOIN pg_roles ON pg_roles.oid = setrole, unnest(setconfig) AS setting
  WHERE setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database())) ORDER BY setdatabase`;

export async function settingsOfServer(server: ReadingSession | undefined): Promise<ServerSettings> {
  const [[login] = []] = (await server?.rows('SELECT session_user')) ?? [];
  const altered = (await server?.rows(ALTERED)) ?? [];
  const changed = (await server?.rows('SELECT name, reset_val FROM pg_settings WHERE reset_val <> boot_val')) ?? [];
  const alteredFor = (role: unknown): Settings =>
    Object.fromEntries(altered.flatMap(([its, name, value]) => (its === role && name && value ? [[name, value]] : [])));
  const own = alteredFor(login);
  const ofAll = changed.flatMap(([name, value]) => (name && value && !(name in own) ? [[name, value] as const] : []));
  return {
    shared: { ...Object.fromEntries(ofAll), ...alteredFor('') },
    ofRole: (name) => (name ? alteredFor(name) : own),
  };
}

// Both databases are to flush as the source does, or a comparison would be of their defaults.
import type { Settings } from '../core/databases/database.ts';
import { DATABASES } from '../core/databases/index.ts';
import type { Plan } from '../core/plan/plan.ts';
import type { Opened } from './sources/open.ts';

const FLUSHES = "SELECT current_setting('fsync'), current_setting('synchronous_commit')";

/** `settings` are the application's, if its statements are known. */
export async function durabilityOf({ source, server }: Opened, settings?: Settings): Promise<Plan['durability']> {
  // A dump does not tell, and PostgreSQL's default is to flush.
  if (source.catalog.dialect === 'postgres') {
    const [[fsync, commit] = []] = (await server?.rows(FLUSHES)) ?? [];
    return [fsync, settings ? settings.synchronous_commit : commit].includes('off') ? 'relaxed' : 'full';
  }
  const { durability, defaultSettings } = DATABASES.sqlite;
  const level = durability({ ...defaultSettings, ...settings }, 'linux');
  // PostgreSQL flushes each commit by default, and a level would replace the application's pragma.
  return level === 'none' || level === 'relaxed' ? level : undefined;
}

// Both databases are to flush as the source does, or a comparison would be of their defaults.
import type { Settings } from '../core/databases/database.ts';
import { DATABASES } from '../core/databases/index.ts';
import type { Plan } from '../core/plan/plan.ts';
import type { Opened } from './sources/open.ts';

const FLUSHES = "SELECT current_setting('fsync')";

export async function durabilityOf({ source, server }: Opened, settings: Settings): Promise<Plan['durability']> {
  // A dump does not tell, and PostgreSQL's default is to flush.
  if (source.catalog.dialect === 'postgres')
    return settings.synchronous_commit === 'off' || (await server?.rows(FLUSHES))?.[0]?.[0] === 'off'
      ? 'relaxed'
      : 'full';
  const { durability, defaultSettings } = DATABASES.sqlite;
  const level = durability({ ...defaultSettings, ...settings }, 'linux');
  // PostgreSQL flushes each commit by default, and a level would replace the application's pragma.
  return level === 'none' || level === 'relaxed' ? level : undefined;
}

// Both databases are to flush as the source does, or a comparison would be of their defaults.
import type { Settings } from '../core/databases/database.ts';
import { DATABASES } from '../core/databases/index.ts';
import type { Plan } from '../core/plan/plan.ts';
import type { Opened } from './sources/open.ts';

const FLUSHES = "SELECT current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off'";

export async function durabilityOf({ source, server }: Opened, pragmas: Settings): Promise<Plan['durability']> {
  // A dump does not tell, and PostgreSQL's default is to flush.
  if (source.catalog.dialect === 'postgres')
    return (await server?.rows(FLUSHES))?.[0]?.[0] === 'f' ? 'relaxed' : 'full';
  const { durability, defaultSettings } = DATABASES.sqlite;
  const level = durability({ ...defaultSettings, ...pragmas }, 'linux');
  // PostgreSQL flushes each commit by default, and a level would replace the application's pragma.
  return level === 'none' || level === 'relaxed' ? level : undefined;
}

import type { Database } from './database.ts';
import { postgres } from './postgres.ts';
import { sqlite } from './sqlite.ts';

export const DIALECTS = ['sqlite', 'postgres'] as const;
export type Dialect = (typeof DIALECTS)[number];

export const DATABASES: Record<Dialect, Database> = { sqlite, postgres };

export const databaseOf = ({ database }: { database: Dialect }): Database => DATABASES[database];

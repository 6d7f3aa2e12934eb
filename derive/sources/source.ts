import type { Catalog, Column, Table } from '../catalog.ts';
import type { TableProfile } from '../data/profile.ts';
import type { Schema } from '../schema/definition.ts';
import type { SqliteValue } from '../values.ts';

/** In the order of the table's columns: as text from PostgreSQL, and as stored from SQLite. */
export type SourceRow = SqliteValue[];

/** The user's database, which is only ever read. */
export interface Source {
  catalog: Catalog;
  /** For a database of its own kind, with the losses that are known before anything is tried. */
  schema: Schema;
  /** Undefined where the rows may not be read. */
  profile(table: Table): Promise<TableProfile | undefined>;
  /** Some columns of about `share` of the rows, as PostgreSQL's text. It reads less where more would be a burden. */
  read(
    table: Table,
    columns: readonly Column[],
    share: number,
    take: (rows: (string | null)[][]) => void,
  ): Promise<'whole' | 'sample' | 'forbidden'>;
  /** Undefined if the query fails, writes, or would be a burden. */
  askNumber(query: string): Promise<number | undefined>;
  /** All that `action` reads is from one moment. */
  inSnapshot(action: () => Promise<void>): Promise<void>;
  /** Every table's rows, from one moment. */
  copy(take: (table: Table, rows: SourceRow[]) => Promise<void>): Promise<void>;
}

export const BATCH_ROWS = 2000;

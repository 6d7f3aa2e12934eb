// What derive knows of the user's database, whichever kind it is. It is read from the database's own catalog, never
// from SQL text, and holds none of the user's rows.
import type { Dialect } from '../core/databases/index.ts';

export { quoteName, quoteText } from '../core/base/sql-quotes.ts';

/**
 * What a column holds. A value travels as PostgreSQL's text for it, and SQLite stores it like this:
 *
 * | kind                   | on SQLite                                                       |
 * | integer, float         | INTEGER, REAL                                                   |
 * | decimal                | NUMERIC: an integer or a double                                 |
 * | boolean                | 0 or 1                                                          |
 * | timestamp, timestamptz | text in UTC with no offset: 2024-05-01 12:00:00, or …:00.123456 |
 * | array                  | a JSON array of its elements                                    |
 * | bytes                  | BLOB                                                            |
 * | the others             | PostgreSQL's text, as TEXT. An enum is `text` with `choices`    |
 */
export type Kind =
  | 'integer'
  | 'decimal'
  | 'float'
  | 'boolean'
  | 'text'
  | 'bytes'
  | 'uuid'
  | 'date'
  | 'time'
  | 'timestamp'
  | 'timestamptz'
  | 'interval'
  | 'json'
  | 'array'
  | 'other';

export interface ValueType {
  kind: Kind;
  /** PostgreSQL's name for it with domains resolved and no size: int4, varchar, jsonb, inet. */
  base: string;
  /** The most characters, or the most digits of a decimal. */
  length?: number;
  /** A decimal's digits after the point. */
  scale?: number;
  /** An enum's labels. */
  choices?: string[];
  /** What an array holds. */
  element?: ValueType;
}

export interface Column extends ValueType {
  /** The same on both databases. */
  name: string;
  /** As declared on each. */
  type: Record<Dialect, string>;
  isNullable: boolean;
  /** The database numbers new rows: a serial, an identity, or SQLite's rowid. `always` refuses a given value. */
  identity?: 'always' | 'default';
  /** Its rows are deleted and live on in these, so no number that they have had may be given again. */
  movedTo?: Relation[];
  /** This and every other expression is in the source's dialect. */
  default?: string;
  /** The expression of a generated column, which takes no value. */
  generated?: string;
  collation?: string;
}

export interface Index {
  name: string;
  /** `sql` is a quoted column or an expression. */
  keys: { column?: string; sql: string; isDescending: boolean; collation?: string }[];
  isUnique: boolean;
  where?: string;
  /** btree, hash, gin and so on, or `exclusion` for such a constraint. */
  method: string;
  /** NULLS NOT DISTINCT. */
  hasEqualNulls?: boolean;
}

export interface ForeignKey {
  name: string;
  columns: string[];
  /** The `id` of a table. */
  parent: string;
  parentColumns: string[];
  /** ON DELETE, ON UPDATE and DEFERRABLE, which both dialects spell alike. */
  actions: string;
  /** NOT ENFORCED: it says what the rows are like, and no database checks it. */
  isIdle?: boolean;
}

export interface Check {
  name: string;
  sql: string;
  columns: string[];
  /** Not a constraint, but that the row has a partition to go to. */
  isBounds?: boolean;
}

export interface Relation {
  /** Its name on SQLite, unquoted, and unique in the catalog: `name`, or `schema_name` where two schemas share one. */
  id: string;
  /** `public` for a SQLite source. */
  schema: string;
  name: string;
  /** As a statement names it on each database, quoted. */
  sql: Record<Dialect, string>;
  columns: Column[];
}

/** A partitioned table is one table here, and its partitions are not listed. */
export interface Table extends Relation {
  /** One of SQLite's, such as a full-text table. */
  isVirtual?: boolean;
  /** Empty if it has none. */
  primaryKey: string[];
  foreignKeys: ForeignKey[];
  /** With unique constraints, and without the primary key. */
  indexes: Index[];
  /** With those of its columns' domains, and the bounds of its partitions. */
  checks: Check[];
  /** Keys that no index declares, by which the application asks for rows, and which no two rows share. */
  keptKeys?: string[][];
  /** In the source, and then in the workload once the data is made. */
  rows: number;
}

export interface View extends Relation {
  query: string;
  isMaterialized: boolean;
  /** SQLite's full-text index of the table that `query` names. It has no rows of its own, and no form on PostgreSQL. */
  isSearchIndex?: boolean;
  indexes?: Index[];
}

export interface Catalog {
  /** The schemas in which a statement's session looked for a bare name, where the log tells. */
  searchPath?: readonly string[];
  /** The source's. */
  dialect: Dialect;
  tables: Table[];
  views: View[];
}

/** A value that a query looks for, so lookalike data must hold it. */
export interface Constant {
  /** The table's `id`. */
  table: string;
  column: string;
  /** As PostgreSQL's text: `t` for true, a whole document for JSON. */
  value: string;
}

/** Its new values are UUIDs of version 7, which go to the end of an index as serial numbers do. */
export const takesOrderedUuids = (column: Column): boolean => /uuid\w*7"?\(\)/i.test(column.default ?? '');

export const columnOf = (table: Relation, name: string): Column => table.columns.find((each) => each.name === name)!;

// Rows and logged values go through one disguise, so that what was equal, ordered, hot, recent or selective still is.
import type { Column, Relation } from '../catalog.ts';

/** How a logged value is used. */
export type Meeting =
  /** `bound` is an end of a range, `element` an item of an array, and `member` is compared with one of a document. */
  | { as: 'equal' | 'bound' | 'pattern' | 'written' | 'element' | 'member'; column: Column }
  /** A key or a path of JSON, a step or a threshold that meets no column, or anything else. */
  | { as: 'key' | 'amount' | 'unknown' };

export interface Disguise {
  /** What the folder holds in its place. */
  value(text: string, meeting: Meeting): string;
  /** Whether its rows are modelled on real ones, so that a logged value finds in them what it found in the source. */
  follows(table: Relation): boolean;
}

export const AS_IT_IS: Disguise = { value: (text) => text, follows: () => true };

/** A statement in the source's dialect, and the values that it was logged with. */
export interface Sighted {
  /** The constants that a script keeps, by the name of the column that each is compared with. */
  thresholds?: { column: string; value: string }[];
  /** Sets of columns that its transaction takes to hold the same things. */
  partners?: Column[][];
  /** Those in which it looks for exactly a logged value. */
  matched?: Column[];
  /** Those whose values it takes for keys of a document. */
  keyed?: Column[];
  /** Those in which an upsert may meet its row. */
  conflicting?: Column[];
  sql: string;
  values: readonly string[];
}

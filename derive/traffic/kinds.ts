// What a reader of traffic tells of each statement, and what that is boiled down to.
import type { Place } from '../../core/base/errors.ts';
import type { Settings } from '../../core/databases/database.ts';
import type { Protocol } from '../../core/script/statement.ts';
import type { Slot } from '../queries/shapes.ts';
import type { Costs } from './ledger.ts';
import type { Loop } from './loops.ts';
import type { Result, Sample } from './occurrences.ts';
import type { LogGaps } from './pauses.ts';
import type { Role } from './roles.ts';

/** What a log may know of a call, besides its text. */
export interface Observed {
  /** When it started. */
  atMs?: number;
  ms?: number;
  protocol?: Protocol;
  /** Returned or changed. */
  rows?: number;
  result?: Result;
  hasFailed?: boolean;
  /** Where it was seen, if not in a log. */
  seenBy?: 'hook' | 'proxy';
}

/** `ms` and `rows` are of all `count` together. */
export interface Sighting extends Observed {
  session: string;
  place: Place;
  count?: number;
  name?: string;
  isWritten?: boolean;
  searchPath?: readonly string[];
  settings?: Settings;
  /** It was not sent, and stands for what the server did unasked, as the BEGIN of a message of several statements. */
  isImplied?: boolean;
  /** Its session's last message was empty. */
  followsPing?: boolean;
}

export interface Shape {
  id: number;
  text: string;
  place: Place;
  /** From a file of queries, whose literals the user chose to give. */
  isWritten: boolean;
  sightings: number;
  first: Slot[];
  /** For each slot, whether any sighting differed from the first. */
  varies: boolean[];
  role: Role;
  isWrite: boolean;
  namesATable: boolean;
  /** How often it was seen to be sent in each way. */
  protocols: Record<Protocol, number>;
  /** The calls whose rows are known, and those rows. */
  counted: { calls: number; rows: number };
  /** Those that its session had set. Under others, the same text is another shape. */
  settings?: Settings;
  /** It is the query of a cursor, from which at most this many rows were asked. */
  cursor?: { options: string; mostRows: number };
}

/** A kind of operation: all from BEGIN to its end, or one statement alone. */
export interface Transaction {
  /** Its outline, which has each loop's body once. */
  shapes: Shape[];
  loops: Loop[];
  /** As a file of queries names it. */
  name: string | undefined;
  searchPath: readonly string[] | undefined;
  count: number;
  /** The share of them that came after a pool's empty test of its connection. */
  pingedShare: number;
  logGaps: LogGaps;
  statements: number;
  costs: Costs;
  sample: Sample;
}

/** As it was most often sent. Where nothing tells, it is prepared. */
export function protocolOf({ protocols: { simple, extended, prepared } }: Shape): Protocol {
  return prepared >= Math.max(simple, extended) ? 'prepared' : extended >= simple ? 'extended' : 'simple';
}

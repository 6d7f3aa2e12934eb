// What every form of log is read into.

/** One message of the server's. A field that the log does not give is empty. */
export interface Entry {
  session: string;
  database: string;
  user: string;
  severity: string;
  message: string;
  detail: string;
  /** Of an error: the statement that met it. */
  statement: string;
  line: number;
  /** When it was logged. A time zone's name is not read, so it may be off by whole hours. */
  atMs?: number;
  /** Some of it may be missing. */
  mayBeCut?: boolean;
}

/** Each line of a log is in one entry, or is passed over as one of these. An export's record counts as a line. */
export type Unread = 'blank' | 'foreign' | 'unplaced';

export interface Sink {
  /** `lines` is how many it was made of. */
  take(entry: Entry, lines: number): void;
  pass(why: Unread, line: number, text: string): void;
}

export type Chunks = AsyncIterable<string>;

export interface Form {
  /** From the start of the text. */
  fits(start: string): boolean;
  read(chunks: Chunks, sink: Sink): Promise<void>;
}

/** The most that is kept of a line or a message. A statement that reaches it is counted, and left out. */
export const LONGEST_ENTRY = 2 ** 20;

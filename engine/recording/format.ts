// The lines of a recording, as docs/recording.md gives them. The proxy and the hooks report in the same terms.
import { z } from 'zod';
import { DIALECTS } from '../../core/databases/index.ts';

export const RECORDING_VERSION = 1;

/** Of a result, in a transaction and outside one. The hooks have the same limits. */
export const KEPT_ROWS = { inTransaction: 20, alone: 1 };
export const LONGEST_CELL = 100;

const value = z.union([z.string(), z.number(), z.bigint(), z.boolean(), z.null(), z.object({ hex: z.string() })]);
const id = z.union([z.string(), z.number()]);

export const headerSchema = z.object({ type: z.literal('recording'), version: z.int(), database: z.enum(DIALECTS) });

const opened = z.object({
  type: z.literal('open'),
  connection: id,
  at: z.number().optional(),
  process: id.optional(),
  thread: id.optional(),
  driver: z.string().optional(),
  /** The path of SQLite's file, or the name of PostgreSQL's database. */
  database: z.string().optional(),
  user: z.string().optional(),
  backendPid: z.int().optional(),
});

/** SQLite's pragmas as a connection works under them, or what a PostgreSQL session asked for as it began. */
const settings = z.object({ type: z.literal('settings'), connection: id, settings: z.record(z.string(), id) });

const statement = z.object({
  type: z.literal('statement'),
  connection: id,
  backendPid: z.int().optional(),
  thread: id.optional(),
  /** When it started, in ms since 1970. */
  at: z.number().optional(),
  ms: z.number().nonnegative().optional(),
  sql: z.string(),
  values: z.union([z.array(value), z.record(z.string(), value)]).optional(),
  protocol: z.enum(['simple', 'extended', 'prepared']).optional(),
  rows: z.int().nonnegative().optional(),
  columns: z.array(z.string()).optional(),
  result: z.array(z.array(value)).optional(),
  /** The rowid that a SQLite INSERT made. */
  rowid: z.union([z.number(), z.bigint()]).optional(),
  error: z.object({ code: z.string().optional(), message: z.string() }).optional(),
  /** It was in one pipeline with the statement before it, and so in one transaction. */
  joined: z.boolean().optional(),
  /** Its text or values were too long to keep. */
  cut: z.boolean().optional(),
});

const closed = z.object({ type: z.literal('close'), connection: id, at: z.number().optional() });

/** The recording ended early, though the application went on. */
const stopped = z.object({ type: z.literal('stopped'), reason: z.string() });

export const lineSchema = z.discriminatedUnion('type', [opened, settings, statement, closed, stopped]);

export type Value = z.output<typeof value>;
export type Opened = z.output<typeof opened>;
export type Statement = z.output<typeof statement>;
export type Line = z.output<typeof lineSchema>;

/** A statement that the database is now working on. Its `Statement` follows. It is in no recording. */
export interface Started extends Pick<Statement, 'connection' | 'backendPid' | 'sql'> {
  type: 'start';
  at: number;
}

export interface Listener {
  /** If this throws, it is told `stopped`, and the application goes on unheard. `json` is the line as a hook wrote it. */
  hear(line: Line, json?: string): void;
  started?(start: Started): void;
}

const { timeOrigin } = performance;
export const nowMs = (): number => timeOrigin + performance.now();

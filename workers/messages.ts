import type { ThreadShare } from '../core/plan/placement.ts';
import type { ServerDescription } from '../core/contracts/route.ts';
import type { Facts, Series } from '../core/run/run.ts';
import type { StoredHistogram, Timing } from '../core/run/sample.ts';
import type { Hold } from '../core/run/holds.ts';
import type { PackedList } from '../core/script/draws.ts';
import type { Seeding } from '../core/script/scope.ts';
import type { Statement } from '../core/script/statement.ts';
import type { Steps } from '../core/run/timeline.ts';
import type { Repeated, TriedStatement } from '../core/run/trial.ts';
import type { ThreadSeen } from '../core/why/attribute.ts';
import type { Workload } from '../core/plan/workload.ts';
import type { StandIns } from '../core/script/stand-ins.ts';

export interface Endpoint<Address = unknown> {
  /** A file or a login, which only the database's own store and driver read. */
  address: Address;
  /** Those that a connection can set. */
  settings: Record<string, string>;
  pooler?: PoolerMode;
  /** The SQL runs as this role, which has no rights outside the scratch database. */
  role?: string;
  /** Set on the user's server, unless in place. */
  isolation?: Isolation;
  /** As it must be written there, where scratch schemas stand in for its own. */
  workload?: Workload;
}

export type PoolerMode = 'session' | 'transaction';

/** The scratch space that SQL must stay in on the user's server. */
export interface Isolation {
  /** The comment by which whatever is made there is found again and dropped. */
  mark: string;
  /** Some of the SQL is put together as it runs, where no parser can read it. */
  buildsSql: boolean;
  /** Absent in a scratch database. */
  schemas?: {
    /** What the names of ours begin with. */
    prefix: string;
    /** The user's own, which the SQL names on purpose, and may only read. */
    named: string[];
    /** Those that the database already has. */
    extensions: string[];
    standIns: StandIns;
  };
}

/** What the database said of one statement. */
export interface Inspected extends Partial<Pick<Statement, 'pastings' | 'likelyTypes' | 'needsType'>> {
  writes: boolean;
  pasted: boolean;
}

export interface Examination {
  inspected: Inspected[];
  lists: PackedList[];
}

export interface Inspection extends Examination {
  facts: Facts;
  /** Those read from the tables. */
  variables: Record<string, string>;
}

/** All that a thread needs to compile a series' scripts and connect. */
export interface SeriesSpec {
  /** For `countRows`. */
  table?: string;
  series: Series;
  workload: Workload;
  endpoint: Endpoint;
  inspected: Inspected[];
  /** The rows of the scripts' draws, once an inspection has read them. */
  lists?: PackedList[];
  /** The variables that an inspection is to read from the tables. */
  readsVariables?: string[];
  /** The program's path, for a set-up that loads an archive. */
  pgRestore?: string;
  /** The set-up is a source to derive from, which goes on without what the database lacks. */
  isSource?: boolean;
  /** Set for a sample whose clients are to be watched. */
  isWatched?: boolean;
  /** A trial's rows will be held against another database's. */
  isCompared?: boolean;
  /** A trial asks for no plans. */
  skipsPlans?: boolean;
  /** A trial leaves its connection to the next. */
  keepsConnection?: boolean;
  seeding: Seeding;
  timeoutMs: number;
}

/** One thread's end of a two-way link through shared memory. */
export interface Link {
  peer: number;
  outgoing: SharedArrayBuffer;
  incoming: SharedArrayBuffer;
}

export type Assignment =
  /** Runs clients, or with `listener` the handlers of HTTP requests. */
  | {
      kind: 'clients';
      share: ThreadShare;
      clients: number;
      threads: number;
      writer: Link | undefined;
      listener: Link | undefined;
    }
  /** Owns the single writer, or the write-behind queue and its writers. */
  | { kind: 'writer'; connections: number; clientThreads: Link[] }
  | {
      kind: 'listener';
      clientThreads: { link: Link; handlers: number }[];
      address: string;
      port: number;
      /** With other processes, among which the kernel deals the connections. */
      sharesPort?: boolean;
      /** What a connection must first show. A client has it as its URL's user name. */
      token?: string;
      description: ServerDescription;
    }
  | { kind: 'load'; share: ThreadShare; clients: number; urls: string[] };

export interface Job {
  spec: SeriesSpec;
  assignment: Assignment;
  thread: number;
  control: SharedArrayBuffer;
}

/** Moments on the shared clock. With `ops`, `endMs` is Infinity. So it is in an open window, until that is ended. */
export interface Window {
  warmupStartMs: number;
  startMs: number;
  endMs: number;
  ops: number | undefined;
  rate: number | undefined;
  poisson: boolean;
  /** What moves each even arrival, over and over, onto its turn among processes that have unequal shares. */
  shiftsMs?: number[];
  /** Set for a window that is to be read in steps of this length. */
  stepMs?: number;
  /** Where one thread counts those steps. Its own group adds this. */
  stepMemory?: Uint8Array;
}

export interface ThreadResult {
  timeline: Steps;
  latency: StoredHistogram;
  service: StoredHistogram | undefined;
  /** In the warm-up and the drain as well as the window. */
  allOps: number;
  untimedOps: number;
  errors: Record<string, number>;
  errorMessages: Record<string, string>;
  /** For each script, its failures by code. */
  scriptErrors: Record<string, number>[];
  retries: number;
  unfinished: number;
  cutOff: StoredHistogram;
  /** Of an open window. */
  holds?: Hold[];
  opsByClient: number[];
  scripts: Timing[];
  statements: Timing[];
  /** The statements that returned or changed a row on this thread. */
  withRows: number[];
  /** For each statement, the calls since the warm-up that met a row, and those that did not. */
  rowCounts: { withRows: number; empty: number; rows: number }[];
  /** When the last thing that this thread counted finished. */
  lastMs: number;
  /** How long after they were due its clients began. */
  lateMs?: number;
  /** These two cover the warm-up and the drain as well as the window. A request that got no reply is uncertain. */
  acknowledgedWrites: number;
  uncertainWrites: number;
  sequenceEnd: number;
  bytes: number;
  queue: { depths: Steps; drainMs: number } | undefined;
  /** Where its clients' time went, since the last reading in steps. Its group adds this. */
  seen?: ThreadSeen;
}

/** How another thread can see what this one is doing. */
export interface WatchedThread {
  activities: Int32Array;
  /** Its folder under /proc, on Linux. */
  procPath: string | undefined;
  emptyCallMs: number;
}

/** What a source needs and our database lacks, or what was left out for want of it. */
export interface Missing {
  // prettier-ignore
  kind: 'Extension' | 'Schema' | 'Hosted object' | 'Built-in function' | 'Text search configuration' | 'Type' | 'Collation'
    | 'Function' | 'Table' | 'Virtual table' | 'Foreign table' | 'View' | 'Index' | 'Trigger' | 'Rows' | 'Statement'
    | 'Default' | 'Generated column' | 'Storage option' | 'Primary key' | 'Uniqueness' | 'Exclusion' | 'Check' | 'Foreign key';
  name: string;
  reason: string;
}

export interface SetUp {
  /** What its rows depend on besides its text: the time, or a file or server that it read. */
  dependsOn: 'clock' | 'outside' | undefined;
  /** Whether the run's random seed went into them. */
  isRandom: boolean;
  missing: Missing[];
  /** The names of those that it mentions, in its files too. */
  variables: string[];
  /** The last value that sequence() gave. */
  sequenceEnd: number;
  /** What the set-up chose that the scripts must have too. */
  settings: Record<string, string>;
}

/** An index's expression stands among its columns as its text. Partial indexes are left out. */
export interface TableKeys {
  name: string;
  /** As the workload writes it. SQLite has none. */
  schema?: string;
  isPartitioned?: boolean;
  columns: string[];
  indexes: { columns: string[]; isUnique: boolean }[];
}

/** What became of a statement on a steered session. */
export interface Reply {
  rows: string[][];
  inTransaction: boolean;
  failure?: { code: string; message: string };
}

/** A stretch of a file, and the copy that is to be like it there. */
export interface FilePart {
  original: string;
  copy: string;
  startByte: number;
  endByte: number;
}

export interface Requests {
  openSession(job: Omit<Job, 'assignment'>): void;
  runInSession(sql: string, whose: 'ours' | 'users', copied?: string): Reply;
  copyFile(from: string, to: string): void;
  restorePart(part: FilePart): number;
  setUp(job: Omit<Job, 'assignment'>): SetUp;
  outline(job: Omit<Job, 'assignment'>): string;
  dryRun(job: Omit<Job, 'assignment'>): void;
  examineScripts(job: Omit<Job, 'assignment'>): Examination;
  inspect(job: Omit<Job, 'assignment'>): Inspection;
  listTables(job: Omit<Job, 'assignment'>): Promise<TableKeys[]>;
  countRows(job: Omit<Job, 'assignment'>): Promise<number>;
  tryTogether(job: Omit<Job, 'assignment'>): Repeated[];
  tryOnce(job: Omit<Job, 'assignment'>): TriedStatement[];
  /** Returns the port, when the assignment listens on one. */
  prepare(job: Job): number | undefined;
  /** Asked of a prepared thread. One of a process's threads `timesCalls` for them all. */
  watch(timesCalls: boolean): WatchedThread;
  go(window: Window): ThreadResult;
  /** What `go` has counted so far. */
  peek(): ThreadResult | undefined;
  /** Runs the workload's check on a prepared thread of clients. */
  countWrites(): number;
  close(): void;
  exit(): void;
}

export type FromThread = { progress(share: number): void };

import type { Passwords, Plan } from '../../core/plan/plan.ts';
import type { Settings } from '../../core/databases/database.ts';
import type { Workload } from '../../core/plan/workload.ts';
import type { Disk, Series } from '../../core/run/run.ts';
import type { Sample } from '../../core/run/sample.ts';
import type { Endpoint } from '../../workers/messages.ts';
import type { Admin } from '../postgres/admin.ts';
import type { Programs } from '../postgres/programs.ts';
import type { Scratch } from '../os/scratch.ts';
import type { SeedNotes } from './kept-seeds.ts';

/** Below this, resetting a database is too quick to be worth avoiding. */
export const FEWEST_REUSED_BYTES = 128 * 2 ** 20;

/** What a run offers its stores. */
export interface StoreContext {
  plan: Plan;
  passwords: Passwords;
  /** By the target of each local server. */
  programs: Map<string, Programs>;
  signal: AbortSignal;
  notices: string[];
  scratchRoot: string;
  /** The run's scratch folder under `root`, which the run watches and removes. */
  scratchUnder(root: string): Scratch;
  report(activity: string): void;
}

/** A series' wish for seeded data. Series with the same `key` share it. */
export interface Seed {
  key: string;
  /** All that its rows depend on, by which a later run may know them. */
  identity: string;
  series: Series;
  workload: Workload;
  /** The workload with the files that its set-up loads written out, less their rows. */
  outline(): Promise<Workload>;
  /** Runs the set-up. Returns the settings that it chose, which the scripts must have too. */
  fill(endpoint: Endpoint): Promise<Settings>;
  /** Of its seeding. Undefined if no later run may use that. */
  notes(): SeedNotes | undefined;
  /** Takes an earlier run's seeding for its own, unless that was made with other random numbers. */
  takeUp(notes: SeedNotes): boolean;
  /** A quicker way for a store that can copy: a copy of this other seed, and then what is left to run. */
  from?: { seed: Seed; fill: Seed['fill'] };
}

/** The database of one sample. */
export interface Checkout {
  endpoint: Endpoint;
  /** To its server, and free for probes while the sample lasts. */
  admin?: Admin;
  wal?(): Sample['wal'];
  /** Called as soon as nothing is being measured. */
  afterWindow?(): void;
  /** Called while the clients are still connected, and then once they are not. */
  beforeClose?(): Promise<void>;
  afterClose(isThrownAway?: boolean): Promise<void>;
  /** For a large copy, which a later sample may carry on with. `beforeClose` is then left out. */
  reuse?: {
    seededBytes: number;
    /** Writes out what the sample left, and returns the size of the database. */
    setAside(): Promise<number>;
    takeUp(seed: Seed): Promise<Checkout>;
  };
}

/** Where one target's databases come from and go to. */
export interface Store {
  /** Undefined for a server that is not ours. */
  readonly disk: Disk | undefined;
  readonly folder?: string;
  /** What a sample writes is never reset, and cannot be counted. */
  readonly keepsData?: boolean;
  /** Where there is no database to ask: the series with what is known to be in force. */
  describe?(series: Series, workload: Workload): Promise<Series>;
  /** `connections` is the most that any sample will open, and `seeds` are all but those of variants. */
  open(connections: number, seeds: readonly Seed[]): Promise<void>;
  /** Seeds, the first time that a key is seen. The endpoint is for looking at, not for writing to. */
  seeded(seed: Seed): Promise<Endpoint>;
  /** Takes a file or database of its own for `seed`'s, only to keep it for later runs. */
  adopt?(seed: Seed, name: string): Promise<void>;
  /** Before any of their SQL is sent, refuses scripts that might reach outside. A dry run has the server confirm it. */
  checkScripts?(seed: Seed): Promise<{ needsDryRun: boolean }>;
  /** A database in the seeded state, which the sample may change if it `writes`. A kept one is called `name`. */
  checkOut(seed: Seed, writes: boolean, name: string): Promise<Checkout>;
  /** Settles once what earlier samples left has been cleared away, which no window may overlap. */
  readonly tidied?: Promise<unknown>;
  /** The server's processes, where it is ours. */
  pids(): Promise<number[]>;
  close(): Promise<void>;
}

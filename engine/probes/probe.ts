import type { Series } from '../../core/run/run.ts';
import type { Checkout } from '../stores/store.ts';
import type { WhyProbe } from './why/index.ts';

export type Metrics = Record<string, number | undefined>;

/** What there is to watch. Moments are on this process's clock, and under a fixed count `endMs` is Infinity. */
export interface Watched {
  series: Series;
  startMs: number;
  endMs: number;
  checkout: Checkout;
  /** Where the database is, if it is ours. */
  folder: string | undefined;
  databasePids: readonly number[];
  /** Those in use; undefined where the OS does not name them. */
  cores: readonly number[] | undefined;
  /** Undefined when the plan has watching off. */
  why: WhyProbe | undefined;
}

/** Starts watching, and returns how to stop. That is called however the window ends. */
export type Probe = (watched: Watched) => () => Metrics | Promise<Metrics>;

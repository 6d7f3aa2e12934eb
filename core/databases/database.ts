import type { Durability } from '../durability.ts';

export type Settings = Record<string, string>;

/** All that planning, findings and reports know of a database. Its driver is in workers/, and its store in engine/. */
export interface Database {
  name: string;
  /** Other words that a user may type for it. */
  aliases: string[];
  /** It runs inside its caller, so a call blocks its thread and makes no round trip. */
  isEmbedded: boolean;
  /** The threads that clients get unless the plan says otherwise. Undefined for one a core. */
  mostThreads: number | undefined;
  /** `position` counts from 1. */
  placeholder(position: number): string;
  batchBegin: { sql: string; takesWriteLock: boolean };
  defaultSettings: Settings;
  ownsSetting(name: string): boolean;
  /** One spelling for each value. Throws an InputError for one that is known to be wrong. */
  normalValue(name: string, typed: string): string;
  /** The setting that most decides `durability`. */
  flushSetting: string;
  /** How commits reach the disk under these settings, where the database runs on `platform`. */
  durability(settings: Settings, platform: string): Durability;
  /** What one connection takes, on the machine that runs the database. */
  connection: { descriptors: number; memoryBytes: number };
  /** First guesses at the time that goes outside the windows. */
  guessStartUpMs(mostClients: number): number;
  guessBetweenSamplesMs(clients: number): number;
}

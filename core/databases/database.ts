import type { Durability } from './durability.ts';

export type Settings = Record<string, string>;

/** What the settings of a plan depend on. */
export interface Host {
  platform: string;
  cores: number;
  memoryBytes: number;
}

export interface Quote {
  kind: 'string' | 'name';
  opener: string;
  closer: string;
  backslashEscapes?: true;
}

/** Where its SQL departs from the standard's, as far as finding statements and variables goes. */
export interface Syntax {
  /** Tried before the standard's two. */
  quotes: Quote[];
  hasDollarQuotes: boolean;
  nestsComments: boolean;
  /** Matches the words of a dump's statement that a set-up must skip. */
  dumpNoise: RegExp;
}

/** All that planning, scripts, findings and reports know of a database. Its driver is in workers/, and its store in engine/. */
export interface Database {
  name: string;
  /** Other words that a user may type for it. */
  aliases: string[];
  /** What the URL of a server may start with. */
  urlSchemes: string[];
  /** It runs inside its caller, so a call blocks its thread and makes no round trip. */
  isEmbedded: boolean;
  /** The threads that clients get unless the plan says otherwise. Undefined for one a core. */
  mostThreads: number | undefined;
  syntax: Syntax;
  /** `position` counts from 1. */
  placeholder(position: number): string;
  batchBegin: { sql: string; takesWriteLock: boolean };
  /** What it calls a setting. */
  settingNoun: string;
  /** Empty where only a running server knows them. */
  settingNames: string[];
  ownsSetting(name: string): boolean;
  /** One spelling for each value. Throws an InputError for one that is known to be wrong. */
  normalValue(name: string, typed: string): string;
  /** Series that differ in such a setting cannot share seeded data. */
  isFixedBySeeding(name: string, value: string): boolean;
  /** For a FROM: a row for each trigger, view or function, which reads or writes what a script's text does not show. */
  hiddenCode: string;
  defaultSettings: Settings;
  tunedSettings(host: Host): Settings;
  durableSettings(level: Exclude<Durability, 'cached'>, host: Host, ownsServer: boolean): Settings;
  /** The setting that most decides `durability`. */
  flushSetting: string;
  /** How commits reach the disk under these settings, where the database runs on `platform`. */
  durability(settings: Settings, platform: string): Durability;
  /** What a run must say of a setting that nobody asked for, and that is not the database's usual one. */
  noticeOn?(asked: Settings, inForce: Settings): string | undefined;
  /** How long a call may block its thread while it waits for another connection. */
  longestBlockMs(settings: Settings): number;
  /** What one connection takes, on the machine that runs the database. */
  connection: { descriptors: number; memoryBytes: number };
  /** First guesses at the time that goes outside the windows. */
  guessStartUpMs(mostClients: number): number;
  guessBetweenSamplesMs(clients: number): number;
}

import type { Database, Settings } from './database.ts';
import { isPragma, normalPragmaValue, PRAGMAS } from './pragmas.ts';

const MOST_THREADS = 64;
const SYNCHRONOUS = { none: 'OFF', relaxed: 'NORMAL', full: 'FULL' };

export const sqlite: Database = {
  name: 'SQLite',
  aliases: ['sqlite3'],
  urlSchemes: [],
  isEmbedded: true,
  mostThreads: MOST_THREADS,
  syntax: {
    quotes: [
      { kind: 'name', opener: '`', closer: '`' },
      { kind: 'name', opener: '[', closer: ']' },
    ],
    hasDollarQuotes: false,
    nestsComments: false,
    // SQLite makes its own tables, and refuses to be told to.
    dumpNoise: /^create table (if not exists )?["']?sqlite_|^(delete from|insert into) ["']?sqlite_sequence/,
  },
  placeholder: () => '?',
  // A deferred transaction that upgrades to a write fails at once, whatever the timeout.
  batchBegin: { sql: 'BEGIN IMMEDIATE', takesWriteLock: true },

  settingNoun: 'pragma',
  settingNames: Object.keys(PRAGMAS),
  ownsSetting: isPragma,
  normalValue: normalPragmaValue,
  hiddenCode: "sqlite_schema WHERE type IN ('trigger', 'view')",
  isFixedBySeeding: (name, value) => PRAGMAS[name]?.ofFile === true || value === 'WAL',
  defaultSettings: { journal_mode: 'WAL', synchronous: 'NORMAL', foreign_keys: 'ON', busy_timeout: '10000' },
  // The gateway report's advice.
  // The usual advice is an mmap_size of 30 GB, which SQLite caps at this.
  tunedSettings: () => ({ cache_size: '10000', temp_store: 'MEMORY', mmap_size: '2147418112' }),

  durableSettings: (level, { platform }): Settings => ({
    synchronous: SYNCHRONOUS[level],
    // On macOS a plain fsync stops at the drive's cache.
    ...(level === 'full' && platform === 'darwin' && { fullfsync: 'ON' }),
  }),
  flushSetting: 'synchronous',
  durability(settings, platform) {
    if (settings.synchronous === 'OFF') return 'none';
    if (settings.synchronous === 'NORMAL' && settings.journal_mode === 'WAL') return 'relaxed';
    return platform === 'darwin' && settings.fullfsync !== 'ON' ? 'cached' : 'full';
  },

  noticeOn: (asked, inForce) =>
    asked.cache_size === undefined && inForce.cache_size === '-16000'
      ? "SQLite has better-sqlite3's 16 MB cache for each connection. For the usual 2 MB, set cache_size=-2000."
      : undefined,

  longestBlockMs: (settings) => Number(settings.busy_timeout ?? 0),
  // The database and its WAL are both held open.
  connection: { descriptors: 2, memoryBytes: 0.5 * 2 ** 20 },
  guessStartUpMs: (mostClients) => 100 * Math.min(MOST_THREADS, mostClients),
  guessBetweenSamplesMs: (clients) => 80 + clients / 2,
};

import type { Database } from './database.ts';
import { isPragma, normalPragmaValue } from './pragmas.ts';

const MOST_THREADS = 64;

export const sqlite: Database = {
  name: 'SQLite',
  aliases: ['sqlite3'],
  isEmbedded: true,
  mostThreads: MOST_THREADS,
  placeholder: () => '?',
  // A deferred transaction that upgrades to a write fails at once, whatever the timeout.
  batchBegin: { sql: 'BEGIN IMMEDIATE', takesWriteLock: true },
  defaultSettings: { journal_mode: 'WAL', synchronous: 'NORMAL', foreign_keys: 'ON', busy_timeout: '10000' },
  ownsSetting: isPragma,
  normalValue: normalPragmaValue,
  flushSetting: 'synchronous',

  durability(settings, platform) {
    if (settings.synchronous === 'OFF') return 'none';
    if (settings.synchronous === 'NORMAL' && settings.journal_mode === 'WAL') return 'relaxed';
    return platform === 'darwin' && settings.fullfsync !== 'ON' ? 'cached' : 'full';
  },

  // The database and its WAL are both held open.
  connection: { descriptors: 2, memoryBytes: 0.5 * 2 ** 20 },
  guessStartUpMs: (mostClients) => 100 * Math.min(MOST_THREADS, mostClients),
  guessBetweenSamplesMs: (clients) => 80 + clients / 2,
};

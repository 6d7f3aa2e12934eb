import type { Database } from './database.ts';
import { isPragma } from './pragmas.ts';

export const postgres: Database = {
  name: 'PostgreSQL',
  aliases: ['postgresql', 'pg'],
  isEmbedded: false,
  mostThreads: undefined,
  placeholder: (position) => `$${position}`,
  batchBegin: { sql: 'BEGIN', takesWriteLock: false },
  defaultSettings: {},
  // Only the server knows its settings, so names and values are checked against it before a run starts.
  ownsSetting: (name) => !isPragma(name),
  normalValue: (_, typed) => typed,
  flushSetting: 'synchronous_commit',

  durability(settings, platform) {
    if (settings.fsync === 'off') return 'none';
    if (settings.synchronous_commit === 'off') return 'relaxed';
    return platform === 'darwin' && settings.wal_sync_method !== 'fsync_writethrough' ? 'cached' : 'full';
  },

  connection: { descriptors: 1, memoryBytes: 2.5 * 2 ** 20 },
  guessStartUpMs: () => 2500,
  guessBetweenSamplesMs: (clients) => 200 + 3 * clients,
};

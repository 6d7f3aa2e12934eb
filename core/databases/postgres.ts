import type { Database, Host, Settings } from './database.ts';
import { isPragma } from './pragmas.ts';

// Owners and grants name roles of another server, and these settings would outlive the set-up or not exist here.
const DUMP_NOISE = [
  "^select pg_catalog \\. set_config \\( 'search_path'",
  '^set (\\w+_timeout|client_encoding|row_security|default_with_oids|session authorization)\\b',
  '^(grant|revoke|alter default privileges) ',
  '^alter .* owner to (\\S+|("[^"]*")+)$',
  // What pg_dump --statistics adds. The loaded rows are analysed anyway.
  '^select \\* from pg_catalog \\. pg_restore_\\w+_stats ',
  '^(drop|comment on) schema (if exists )?"?public"?( cascade| restrict| is .*)?$',
  '^comment on extension ',
];

/** Where the default wal_sync_method stops at the drive's cache, the methods that do not. */
const FLUSHING_METHODS: Record<string, string[]> = {
  darwin: ['fsync_writethrough'],
  win32: ['fsync', 'fsync_writethrough', 'fdatasync'],
};

/** The gateway report's advice, with its figures for 8 GB kept as shares of this machine's memory. */
function tunedSettings({ memoryBytes, platform }: Host): Settings {
  const share = (fraction: number, mostMb = Infinity): string =>
    `${Math.min(mostMb, Math.max(1, Math.round((memoryBytes * fraction) / 2 ** 20)))}MB`;
  return {
    shared_buffers: share(1 / 4),
    effective_cache_size: share(3 / 4),
    maintenance_work_mem: share(1 / 16, 2047),
    work_mem: share(1 / 2048),
    checkpoint_completion_target: '0.9',
    wal_buffers: '16MB',
    default_statistics_target: '100',
    random_page_cost: '1.1',
    min_wal_size: '1GB',
    max_wal_size: '4GB',
    // PostgreSQL refuses this where there is no posix_fadvise.
    ...(platform === 'linux' && { effective_io_concurrency: '200' }),
  };
}

export const postgres: Database = {
  name: 'PostgreSQL',
  aliases: ['postgresql', 'pg'],
  urlSchemes: ['postgres', 'postgresql'],
  isEmbedded: false,
  mostThreads: undefined,
  syntax: {
    quotes: ["e'", "E'"].map((opener) => ({ kind: 'string', opener, closer: "'", backslashEscapes: true })),
    hasDollarQuotes: true,
    nestsComments: true,
    dumpNoise: new RegExp(DUMP_NOISE.join('|')),
  },
  placeholder: (position) => `$${position}`,
  batchBegin: { sql: 'BEGIN', takesWriteLock: false },

  settingNoun: 'setting',
  // Only the server knows its settings, so names and values are checked against it before a run starts.
  settingNames: [],
  ownsSetting: (name) => !isPragma(name),
  normalValue: (_, typed) => typed,
  hiddenCode: `(SELECT oid FROM pg_trigger WHERE NOT tgisinternal UNION ALL SELECT oid FROM pg_rewrite
    UNION ALL SELECT oid FROM pg_proc WHERE prolang NOT IN (12, 13)) code
    WHERE oid >= 16384 AND oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')`,
  isFixedBySeeding: () => false,
  defaultSettings: {},
  tunedSettings,

  durableSettings(level, { platform }, ownsServer): Settings {
    if (level === 'none') return { synchronous_commit: 'off', fsync: 'off' };
    if (level === 'relaxed') return { synchronous_commit: 'off' };
    const method = ownsServer && FLUSHING_METHODS[platform]?.[0];
    return { synchronous_commit: 'on', ...(method && { wal_sync_method: method }) };
  },
  flushSetting: 'synchronous_commit',
  durability(settings, platform) {
    if (settings.fsync === 'off') return 'none';
    if (settings.synchronous_commit === 'off') return 'relaxed';
    return FLUSHING_METHODS[platform]?.includes(settings.wal_sync_method ?? '') === false ? 'cached' : 'full';
  },

  longestBlockMs: () => 0,
  connection: { descriptors: 1, memoryBytes: 2.5 * 2 ** 20 },
  guessStartUpMs: () => 2500,
  guessBetweenSamplesMs: (clients) => 200 + 3 * clients,
};

import type { Settings } from './databases/database.ts';
import { DATABASES, type Dialect } from './databases/index.ts';
import type { Experiment } from './plan.ts';

/** What the settings of a plan depend on. */
export interface Host {
  platform: string;
  cores: number;
  memoryBytes: number;
}

/** The gateway report's advice, with its figures for 8 GB kept as shares of this machine's memory. */
function tunedProfile({ memoryBytes, platform }: Host): Settings {
  const share = (fraction: number, mostMb = Infinity): string =>
    `${Math.min(mostMb, Math.max(1, Math.round((memoryBytes * fraction) / 2 ** 20)))}MB`;
  return {
    cache_size: '10000',
    temp_store: 'MEMORY',
    mmap_size: '30000000000',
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

function matchedDurability({ durability }: Experiment, { platform }: Host, ownsServer: boolean): Settings {
  if (durability === 'none') return { synchronous: 'OFF', synchronous_commit: 'off', fsync: 'off' };
  if (durability === 'relaxed') return { synchronous: 'NORMAL', synchronous_commit: 'off' };
  if (durability !== 'full') return {};
  // On macOS a plain fsync stops at the drive's cache.
  const realFlush: Settings =
    platform === 'darwin' ? { fullfsync: 'ON', ...(ownsServer && { wal_sync_method: 'fsync_writethrough' }) } : {};
  return { synchronous: 'FULL', synchronous_commit: 'on', ...realFlush };
}

/** The settings to ask of one database. Later layers win. */
export function settingsFor(
  dialect: Dialect,
  experiment: Experiment,
  ofWorkload: Settings,
  host: Host,
  ownsServer: boolean,
): Settings {
  const { defaultSettings, ownsSetting, normalValue } = DATABASES[dialect];
  const layers = [
    defaultSettings,
    ofWorkload,
    experiment.profile === 'tuned' ? tunedProfile(host) : {},
    matchedDurability(experiment, host, ownsServer),
    experiment.settings,
  ];
  const entries = layers
    .flatMap((layer) => Object.entries(layer))
    .map(([name, value]) => [name.toLowerCase(), value] as const)
    .filter(([name]) => ownsSetting(name));
  return Object.fromEntries(entries.map(([name, value]) => [name, normalValue(name, value)]));
}

import type { Dialect } from './script/scan.ts';
import type { Settings } from './settings.ts';

export const DURABILITY_LEVELS = ['none', 'relaxed', 'cached', 'full'] as const;
export type Durability = (typeof DURABILITY_LEVELS)[number];

export const DURABILITY_NAMES: Record<Durability, string> = {
  none: 'never flushes',
  relaxed: 'no flush on commit',
  cached: 'flushes to the drive cache',
  full: 'flushes each commit',
};

/** How commits reach the disk under these settings, on a database that runs on `platform`. */
export function durabilityOf(dialect: Dialect, settings: Settings, platform: string): Durability {
  if (dialect === 'sqlite') {
    if (settings.synchronous === 'OFF') return 'none';
    if (settings.synchronous === 'NORMAL' && settings.journal_mode === 'WAL') return 'relaxed';
    return platform === 'darwin' && settings.fullfsync !== 'ON' ? 'cached' : 'full';
  }
  if (settings.fsync === 'off') return 'none';
  if (settings.synchronous_commit === 'off') return 'relaxed';
  return platform === 'darwin' && settings.wal_sync_method !== 'fsync_writethrough' ? 'cached' : 'full';
}

import { expect, test } from 'vitest';
import { objectionTo } from './unadvisable.ts';

function verdictOn(change) {
  const [, name, value] = /^(\w+)=(.*)/.exec(change) ?? [];
  return objectionTo(name ? { kind: 'setting', setting: { name, value }, sql: '' } : { kind: 'sql', sql: change });
}

test.each([
  'autovacuum=off',
  'autovacuum_naptime=1h',
  'max_wal_size=16GB',
  'checkpoint_timeout=1h',
  'bgwriter_lru_maxpages=0',
  'wal_autocheckpoint=0',
  'ALTER TABLE t SET (autovacuum_enabled = false)',
  "ALTER SYSTEM SET max_wal_size = '9GB'",
])('%s puts work off', (change) => expect(verdictOn(change)).toMatch(/puts work off/));

test.each([
  'fsync=off',
  'synchronous_commit=off',
  'checkpoint_fullfsync=OFF',
  'default_transaction_isolation=read committed',
  'journal_mode=OFF',
  'PRAGMA journal_mode = memory',
  'ALTER TABLE t SET UNLOGGED',
  'ALTER TABLE t DROP CONSTRAINT t_user_fkey',
  'ALTER TABLE t DISABLE TRIGGER ALL',
])('%s gives up safety', (change) => expect(verdictOn(change)).toMatch(/guards your data|damage/));

test.each(['work_mem=64MB', 'journal_mode=WAL', 'cache_size=-65536', 'CREATE INDEX ON t (a)', 'DROP INDEX unused'])(
  '%s may be advised',
  (change) => expect(verdictOn(change)).toBeUndefined(),
);

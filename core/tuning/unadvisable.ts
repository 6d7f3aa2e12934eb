// Changes that win a short sample without being gains. They are measured apart, and never advised, whoever proposes them.
import type { Candidate } from './tuning.ts';

const anyOf = (names: string): RegExp => new RegExp(`^(${names.trim().split(/\s+/).join('|')})$`);

const KINDS = [
  {
    cost: 'It only puts work off, which a short sample never pays for.',
    settings: anyOf(String.raw`autovacuum\w* vacuum_\w+ track_counts checkpoint_(?!fullfsync)\w+ (max|min)_wal_size
      bgwriter_\w+ \w+_flush_after gin_pending_list_limit wal_autocheckpoint journal_size_limit auto_vacuum`),
    sql: /\b(autovacuum_\w+|fastupdate|gin_pending_list_limit)\b/i,
  },
  {
    cost: 'It gives up something that guards your data.',
    settings: anyOf(String.raw`synchronous\w* \w*fullfsync \w*foreign_keys ignore_\w+ read_uncommitted secure_delete
      cell_size_check writable_schema trusted_schema recursive_triggers fsync full_page_writes wal_sync_method wal_level
      wal_log_hints wal_writer_delay archive_\w+ data_sync_retry zero_damaged_pages \w*transaction_isolation
      session_replication_role row_security gin_fuzzy_search_limit ssl`),
    sql: /\b(unlogged|drop\s+(constraint|trigger|policy|not\s+null)|disable\s+(trigger|rule|row)|not\s+enforced)\b/i,
  },
];

const SETS = /\b(?:pragma\s+(?:\w+\.)?|alter\s+(?:system|(?:database|role|user)\s+\S+)\s+set\s+)"?(\w+)"?\W*(\w*)/gi;

/** What it would cost, if it is such a change. Where the database itself reports less durability, the caller asks it. */
export function objectionTo({ kind, setting, sql }: Candidate): string | undefined {
  const ownSql = kind === 'sql' ? sql : '';
  const sets = setting ? [setting] : [...ownSql.matchAll(SETS)].map(([, name = '', value = '']) => ({ name, value }));
  if (sets.some(({ name, value }) => /^journal_mode=(off|memory)$/i.test(`${name}=${value}`)))
    return 'A crash can damage the database.';
  return KINDS.find((each) => each.sql.test(ownSql) || sets.some(({ name }) => each.settings.test(name.toLowerCase())))
    ?.cost;
}

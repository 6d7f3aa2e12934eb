import { expect, test } from 'vitest';
import { lostSettingsNotices, schemaChangesFor } from './variants.ts';

const changesOf = (sql) => schemaChangesFor([{ name: 'mine', sql }], 'sqlite');

test.each(['PRAGMA cache_size = 10; pragma synchronous=OFF;', "-- More; memory\nSET work_mem = '64MB'"])(
  'a variant that would change nothing for the clients is refused: %s',
  (sql) => expect(() => changesOf(sql)).toThrow(/variant mine only has settings.*--vary/),
);

test.each([
  'PRAGMA optimize;',
  'PRAGMA page_size = 8192; VACUUM;',
  'SET search_path = next;',
  "SET maintenance_work_mem = '1GB'; CREATE INDEX ON t (a);",
  'UPDATE t\nSET a = 1;',
])('one that lasts is a series: %s', (sql) => expect(changesOf(sql)).toHaveLength(2));

test.each([
  [
    'sqlite',
    'PRAGMA main.cache_size(10); CREATE INDEX i ON t (a); pragma MMAP_SIZE=9',
    ['sets cache_size, mmap_size only'],
  ],
  ['postgres', "SET SESSION work_mem TO '1GB'; CREATE INDEX ON t (a);", ['sets work_mem only']],
  ['sqlite', 'PRAGMA page_size = 8192; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)', []],
  ['postgres', 'SET search_path = next; UPDATE t\nSET a = 1;', []],
])('a setting that ends with a variant is pointed out: %s, %s', (database, change, expected) =>
  expect(lostSettingsNotices({ database, change, varied: [{ name: 'variant', value: 'mine' }] })).toEqual(
    expected.map((text) => expect.stringContaining(`variant mine ${text}`)),
  ),
);

import { expect, test } from 'vitest';
import { schemaChangesFor } from './variants.ts';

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

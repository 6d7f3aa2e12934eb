import { expect, test } from 'vitest';
import { Dependence } from './dependence.ts';

const DATED = 'CREATE TABLE t (n int, at timestamptz DEFAULT now())';

test.each([
  [['CREATE TABLE t (n int)', 'INSERT INTO t VALUES (1)'], undefined],
  [
    [
      DATED,
      'COPY t (n, at) FROM stdin',
      "SELECT pg_catalog.setval('s', 1)",
      'ALTER TABLE t ADD CONSTRAINT c UNIQUE (n)',
    ],
    undefined,
  ],
  [[DATED, 'INSERT INTO t (n) VALUES (1)'], 'clock'],
  [["INSERT INTO t SELECT unixepoch('now') - n FROM u"], 'clock'],
  [["INSERT INTO t VALUES (strftime('%s'))"], 'clock'],
  [["INSERT INTO t VALUES (datetime('subsec'))"], 'clock'],
  [['CREATE TABLE t AS SELECT current_date'], 'clock'],
  [['ALTER TABLE t ADD at timestamp DEFAULT now()'], 'clock'],
  [["ATTACH 'real.db' AS real", 'UPDATE t SET at = now()'], 'outside'],
  [["COPY t FROM '/rows.csv'"], 'outside'],
  [["INSERT INTO t SELECT * FROM dblink('', '') AS r (n int)"], 'outside'],
])('%j depends on %s', (statements, expected) => {
  const dependence = new Dependence('');
  for (const sql of statements) dependence.see(sql);
  expect(dependence.value).toBe(expected);
});

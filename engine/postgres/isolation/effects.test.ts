import { expect, test } from 'vitest';
import { liftsReadOnly, stepsUnknownSequence, targetsOf, writes } from './effects.ts';
import { SqlReader } from './sql-reader.ts';

const reader = await SqlReader.create();
const nodesOf = (sql) => {
  const { nodes, syntaxError } = reader.read(sql);
  expect(syntaxError).toBeUndefined();
  return nodes;
};

test.for([
  ['SELECT * FROM a.t', []],
  ['COPY a.t TO STDOUT', []],
  ['INSERT INTO t SELECT * FROM a.u', ['t']],
  ['WITH gone AS (DELETE FROM a.t RETURNING 1) TABLE gone', ['a.t']],
  ['UPDATE a.t SET n = 1 FROM b.u', ['a.t']],
  ['MERGE INTO a.t USING u ON true WHEN MATCHED THEN DELETE', ['a.t']],
  ['SELECT 1 FROM a.t JOIN u USING (id) FOR UPDATE', ['a.t', 'u']],
  ['SELECT 1 INTO a.t FROM u', ['a.t']],
  ['CREATE TABLE t AS TABLE a.u', ['t']],
  ['CREATE TABLE t (n int REFERENCES a.u) INHERITS (a.v)', ['t', 'a.v', 'a.u']],
  ['CREATE INDEX ON a.t (n)', ['a.t']],
  ['ALTER TABLE a.t DROP COLUMN n', ['a.t']],
  ['DROP INDEX a.i, j', ['a.i', 'j']],
  ['TRUNCATE a.t, u', ['a.t', 'u']],
  ['LOCK a.t', ['a.t']],
  ['VACUUM FULL a.t', ['a.t']],
  ['ALTER SEQUENCE a.s RESTART', ['a.s']],
  [`SELECT nextval('A."S.x"'::regclass)`, ['a.S.x']],
  ["SELECT setval(pg_get_serial_sequence('a.t', 'id'), 1)", ['a.t']],
  ['EXPLAIN ANALYZE DELETE FROM a.t', ['a.t']],
  ['DO $$ BEGIN IF false THEN DELETE FROM a.t; END IF; END $$', ['a.t']],
])('%s changes %j', ([sql, names]) => {
  const nodes = nodesOf(sql);
  const targets = nodes.flatMap(targetsOf).map(({ schema, name }) => [schema, name].filter(Boolean).join('.'));
  expect([targets, nodes.some(writes)]).toEqual([names, names.length > 0]);
});

test.for([
  ["SELECT nextval('s')", false],
  ["SELECT nextval('a' || '.s')", true],
  ["SELECT nextval(lower('S'))", true],
  ['SELECT nextval(16400)', true],
  ['SELECT setval(name, 1) FROM t', true],
])('whether %s steps a sequence that its text does not name', ([sql, isUnknown]) =>
  expect(nodesOf(sql).some(stepsUnknownSequence)).toBe(isUnknown),
);

test.for([
  ['BEGIN', false],
  ['BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY', false],
  ['SET transaction_read_only = on', false],
  ["SET LOCAL work_mem = '1GB'", false],
  ["SELECT set_config('app.tenant', '7', true)", false],
  ['BEGIN READ WRITE', true],
  ['SET TRANSACTION READ WRITE', true],
  ['SET SESSION CHARACTERISTICS AS TRANSACTION READ WRITE', true],
  ['SET Default_Transaction_Read_Only = 0', true],
  ['RESET transaction_read_only', true],
  ['RESET ALL', true],
  ['DISCARD ALL', true],
  ["SELECT set_config('default_transaction_read_only', 'off', false)", true],
  ["SELECT set_config(name, 'off', false) FROM t", true],
  ["SELECT set_config(name, 'on', false) FROM t", false],
  ["UPDATE pg_settings SET setting = 'off'", true],
])('whether %s could make a session writable', ([sql, lifts]) => expect(nodesOf(sql).some(liftsReadOnly)).toBe(lifts));

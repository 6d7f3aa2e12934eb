import { expect, test } from 'vitest';
import { withoutPassword } from './passwords.ts';

const kept = (sql, values?) => withoutPassword({ type: 'statement', connection: 1, sql, values });

test.each([
  ["CREATE ROLE a LOGIN PASSWORD 'secret'", undefined],
  [`alter user"a;b"password'secret'`, undefined],
  ['ALTER ROLE a PASSWORD "secret"', undefined],
  [`alter /* c */ role-- rotate; soon\n a /* ${'x'.repeat(2000)} */ password 'secret'`, undefined],
  ["CREATE USER MAPPING FOR a SERVER s OPTIONS (user 'a', password 'secret')", undefined],
  ["CREATE SUBSCRIPTION s CONNECTION 'postgres://a:secret@b' PUBLICATION p", undefined],
  ["UPDATE pg_authid SET rolpassword = 'secret'", true],
  ["DO $$ DECLARE p text := 'secret'; BEGIN EXECUTE format('ALTER ROLE a PASSWORD %L', p); END $$", true],
  ["SELECT run(E'\\nalter role a\\npassword ''secret''')", true],
  ["ALTER ROLE a PASSWORD 'secret'; SELECT 99", true],
  ['SELECT run($1)', true, ["ALTER ROLE a PASSWORD 'secret'"]],
])('%s loses its password', (sql, cut, values?) => {
  expect([JSON.stringify(kept(sql, values)).includes('secret'), kept(sql, values).cut]).toEqual([false, cut]);
});

test.each([
  `INSERT INTO audit VALUES ${"('create user bob'),".repeat(30_000)} ('reset password')`,
  'SELECT password FROM users /* create user flow */',
  'CREATE TABLE users (password text)',
])('what only mentions users and passwords is left alone: %#', (sql) => expect(kept(sql)).toBeUndefined());

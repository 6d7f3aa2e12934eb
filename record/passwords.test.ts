import { expect, test } from 'vitest';
import { withoutPassword } from './passwords.ts';

const kept = (sql) => withoutPassword({ type: 'statement', connection: 1, sql, values: ['secret'] });

test.each([
  ["CREATE ROLE a LOGIN PASSWORD 'secret'", undefined],
  [`alter user"a"password'secret'`, undefined],
  ["CREATE USER MAPPING FOR a SERVER s OPTIONS (user 'a', password 'secret')", undefined],
  ["DO $$ BEGIN EXECUTE 'ALTER ROLE ' || name || ' PASSWORD ''secret'''; END $$", true],
  ["INSERT INTO audit VALUES ('create user bob'), ('password secret')", true],
])('%s loses its password', (sql, cut) => {
  expect([JSON.stringify(kept(sql)).includes('secret'), kept(sql).cut]).toEqual([false, cut]);
});

test('rows that only mention users and passwords are left alone', () => {
  expect(kept(`INSERT INTO audit VALUES ${"('create user'),".repeat(30_000)} ('reset password')`)).toBeUndefined();
});

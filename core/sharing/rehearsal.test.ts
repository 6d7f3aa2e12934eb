import { expect, test } from 'vitest';
import { commandWithoutValues, NAMES_ROWS } from './rehearsal.ts';

test.each([
  ["CREATE UNIQUE INDEX one ON users (email) WHERE email <> 'a@example.com'", true],
  ["ALTER TABLE t ALTER name TYPE text USING CASE WHEN email = 'a@example.com' THEN '' END", true],
  ["ALTER TABLE t ADD state text DEFAULT 'new'; CREATE INDEX ON t (state) WHERE id > 0", false],
])('%s names rows: %s', (sql, names) => {
  expect(NAMES_ROWS.test(sql)).toBe(names);
});

test("a command loses the values in its SQL, and keeps its shell's quotes", () => {
  const command = (value) =>
    `sh -c 'migrate $DATABASE_URL' --to='0042' && sqlite3 $KILOHERTZ_DB "DELETE FROM t WHERE a='${value}'"`;
  expect(commandWithoutValues(command('hush'))).toBe(command('…'));
});

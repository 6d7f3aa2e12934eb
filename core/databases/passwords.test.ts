import { posix } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parsePlan } from '../plan/plan.ts';
import { planFileText } from '../plan/text.ts';
import { hidePasswords, unwrapConnection, holdsPassword, withoutRolePasswords } from './passwords.ts';
import { isConnection, parseTarget, splitPassword } from './target.ts';

const passwords = fc
  .array(fc.constantFrom(...'aZ9@:/#$!&=+ é\'"'), { maxLength: 6 })
  .map((middle) => `CNRY${middle.join('')}CNRY`);
const wrappings = fc.constantFrom(
  (url) => url,
  (url) => ` ${url}\n`,
  (url) => `"${url}"`,
  (url) => `DATABASE_URL=${url}`,
  (url) => `DATABASE_URL = '${url}'`,
  (url) => `DATABASE_URL=${url} # staging`,
  (url) => `export DATABASE_URL="${url}";`,
  (url) => `database_url: ${url}`,
);
const pasted = (...schemes) =>
  fc
    .tuple(fc.constantFrom(...schemes), passwords, wrappings)
    .map(([scheme, password, wrap]) => ({ password, text: wrap(`${scheme}://app:${password}@db:5433/shop`) }));

test('a pasted connection means its URL, and a plan keeps all but the password', async () => {
  await fc.assert(
    fc.property(pasted('postgres', 'postgresql+psycopg2', 'postgresql+asyncpg'), ({ text, password }) => {
      expect(isConnection(text)).toBe(true);
      expect(splitPassword(parseTarget(text))).toEqual({ target: 'postgres://app@db:5433/shop', password });
      expect(planFileText(parsePlan({ databases: [text] }))).not.toContain('CNRY');
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('no password survives being echoed, as it was typed or as a path', async () => {
  await fc.assert(
    fc.property(pasted('postgres', 'postgresql+psycopg2', 'mysql+pymysql', 'jdbc:postgresql'), ({ text, password }) => {
      for (const echo of [text, posix.resolve('/work', text)]) {
        const shown = hidePasswords(`Cannot read ${echo}: it does not exist.`, password.includes(' ') ? [text] : []);
        expect(shown).toMatch(/app:\*\*\*@db:5433\/shop.*: it does not exist/s);
        expect(shown).not.toContain('CNRY');
      }
    }),
    { seed: 2, numRuns: 300 },
  );
});

test('a connection string may be pasted too', () => {
  expect(splitPassword(parseTarget('export DSN="host=db password=CNRY"')).password).toBe('CNRY');
  expect(hidePasswords('unknown: PGPASSWORD=CNRY psql')).toBe('unknown: PGPASSWORD=***');
});

test.each(['YEAR=2030/app.db', 'C:\\data\\a@b.db', 'ssh://me@host:22', 'read.sql@3'])('%s is left alone', (text) => {
  expect([unwrapConnection(text), hidePasswords(text, [text])]).toEqual([text, text]);
});

test.each([
  ['migrate --db $KILOHERTZ_DB --password hush', true],
  ['DB_PASS=hush MYSQL_PWD=hush migrate', true],
  ['PGPASSWORD="hush" psql', true],
  ['OTHER=postgres://app:hush@db/shop migrate', true],
  ['flyway -password=hush migrate', true],
  ['PGPASSWORD="$MINE" psql --no-password $DATABASE_URL', false],
  ['psql postgres://app:$MINE@db:5432/shop -c "ALTER TABLE users ADD password text"', false],
  [`psql $DATABASE_URL -c "create role a password 'hush'"`, true],
  ['sqlite3 $KILOHERTZ_DB "update users set password=NULL"', false],
  ['manage.py migrate tokens 0002_password --url http://localhost:80/x', false],
])('%s holds a password: %s', (command, holds) => {
  expect(holdsPassword(command)).toBe(holds);
});

test("a role loses its password, and a column's value stays", () => {
  const sql = (password) =>
    `CREATE ROLE a VALID UNTIL '2030-01-01' PASSWORD ${password}; alter user b password ${password}; UPDATE t SET password = 'x'`;
  expect(withoutRolePasswords(sql("'it''s'"))).toBe(sql("''"));
  expect(withoutRolePasswords(sql("''"))).toBe(sql("''"));
  expect(withoutRolePasswords("EXECUTE 'create role c encrypted password ''hush'''")).toBe(
    "EXECUTE 'create role c encrypted password '''''",
  );
});

import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { asSent, shownShape } from '../queries/shapes.ts';
import { chooseDatabase, pathNarrower } from './index.ts';
import { msIn, statementsIn } from './ledger.ts';
import { readLog } from './logs.ts';
import { tableFinder } from './roles.ts';
import { readCounted } from './stat-statements.ts';
import { Traffic } from './traffic.ts';

const tables = ['public', 'acme', 'Big'].map((schema) => ({ schema, name: 't' }));
const catalog = { tables: [...tables, { schema: 'public', name: 'pg_search_documents' }], views: [] };

async function* whole(text) {
  yield text;
}
/** A line is SQL, or else starts with its severity. It may start with its session and database, as "2 staging|". */
async function read(lines, database) {
  const log = lines.map((line) => {
    const [, pid = 1, name = 'shop', rest] = /^(?:(\d+)(?: (\w+))?\|)?([^]*)/.exec(line);
    const message = /^[A-Z]+: {2}/.test(rest) ? rest : `LOG:  statement: ${rest}`;
    return `2024-05-01 12:00:00.123 UTC [${pid}] app@${name} ${message}\n`;
  });
  const traffic = new Traffic(tableFinder(catalog));
  const databases = await readLog('a.log', whole(log.join('')), traffic, { database, narrow: pathNarrower(catalog) });
  return Object.assign(traffic, { databases });
}
const outline = ({ transactions }) =>
  transactions
    .map(
      ({ count, shapes, searchPath }) =>
        `${count}× ${shapes.map(({ text }) => shownShape(text)).join('; ')}${searchPath ? ` in ${searchPath}` : ''}`,
    )
    .sort();
const missed = ({ ledger }) => ledger.missing.map(({ reason, costs }) => `${statementsIn(costs)} ${reason}`);
const times = (count, lines) => Array.from({ length: count }, () => lines).flat();
const [READ, WRITE] = ['SELECT a FROM t', 'DELETE FROM t'];
const failing = (sql) => ['ERROR:  no', 'DETAIL:  Why.', 'HINT:  How.', `STATEMENT:  ${sql}`];
const took = (ms, text) => `LOG:  duration: ${ms} ms${text ? `  ${text}` : ''}`;
const SERIAL = 'BEGIN ISOLATION LEVEL SERIALIZABLE';

test.each([
  ['sessions interleave', ['BEGIN', `2|${READ}`, WRITE, 'COMMIT'], [`1× BEGIN; ${WRITE}; COMMIT`, `1× ${READ}`]],
  [
    'a name has a colon',
    [`LOG:  execute order:byId: ${READ}`, `LOG:  execute fetch from a:b/p: ${READ}`],
    [`1× ${READ}`],
  ],
  ['SQL prepares', ['EXECUTE q (2)', 'DETAIL:  prepare: PREPARE q (int) AS SELECT $1;'], ['1× SELECT ?']],
  ['a message is one transaction', [`${READ}; ${WRITE}`], [`1× BEGIN; ${READ}; ${WRITE}; COMMIT`]],
  ['unless one statement does all its work', [`SET a = 1; ${READ}`], [`1× ${READ}`]],
  [
    'a BEGIN takes in what came before it',
    [`${READ}; BEGIN`, WRITE, 'COMMIT'],
    [`1× BEGIN; ${READ}; ${WRITE}; COMMIT`],
  ],
  [
    'a transaction sets its level',
    ['BEGIN', 'SET TRANSACTION ISOLATION LEVEL SERIALIZABLE', READ, 'COMMIT'],
    [`1× ${SERIAL}; ${READ}; COMMIT`],
  ],
  [
    'so does a session',
    ["SET default_transaction_isolation TO 'serializable'", WRITE, READ, 'DISCARD ALL', WRITE],
    [`1× ${SERIAL}; ${WRITE}; COMMIT`, `1× ${WRITE}`, `1× ${READ}`],
  ],
  [
    'in either spelling',
    ['SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL SERIALIZABLE', 'BEGIN', READ, 'COMMIT'],
    [`1× ${SERIAL}; ${READ}; COMMIT`],
  ],
  [
    "a path is one session's",
    ['SET search_path TO ACME, public', READ, `2|${READ}`, 'RESET search_path', READ],
    [`1× ${READ} in acme,public`, `2× ${READ}`],
  ],
  [
    'a path is a value',
    ["SELECT set_config('search_path', '\"Big\"', false)", READ, "SET SCHEMA 'Big'", READ],
    [`2× ${READ} in Big`],
  ],
  [
    'a local path ends',
    ['BEGIN', 'SET LOCAL search_path = acme', READ, 'COMMIT', READ],
    [`1× BEGIN; ${READ}; COMMIT in acme`, `1× ${READ}`],
  ],
  ['a rollback undoes a path', ['BEGIN', 'SET search_path = acme', 'ROLLBACK', READ], [`1× ${READ}`]],
  [
    'a table is named like the catalog',
    ['SELECT a FROM "pg_search_documents"', 'SELECT a FROM pg_type'],
    ['1× SELECT a FROM "pg_search_documents"'],
  ],
])('%s', async (_, lines, kinds) => {
  const traffic = await read(lines);
  expect([outline(traffic), missed(traffic), traffic.gaps]).toEqual([kinds, [], []]);
});

test.each([
  ['a statement fails', [READ, WRITE, ...failing(WRITE)], [`1× ${READ}`], /^1 They failed/],
  ['only its error has it', [took(0.1, `statement: ${WRITE}`), ...failing(WRITE)], [`1× ${WRITE}`], /^1 They failed/],
  ['it never parsed', [READ, ...failing('SELEC')], [`1× ${READ}`], /^1 They failed/],
  ['its transaction fails too', ['BEGIN', READ, WRITE, ...failing(WRITE), 'COMMIT'], [], /^4 They failed/],
  ['COMMIT fails', ['BEGIN', WRITE, 'COMMIT', ...failing('COMMIT'), READ], [`1× ${READ}`], /^3 They failed/],
  [
    'the error is caught',
    ['BEGIN', 'SAVEPOINT a', WRITE, ...failing(WRITE), 'ROLLBACK TO a', READ, 'COMMIT'],
    [`1× BEGIN; SAVEPOINT step; ROLLBACK TO step; ${READ}; COMMIT`],
    /^1 They failed/,
  ],
  ['a byte is not UTF-8', ['BEGIN', "SELECT 'caf\ufffd'", WRITE, 'COMMIT'], [], /^4 .*not UTF-8.*iconv/],
  ['a line has lost its tab', [`${WRITE}\nWHERE a = 1`, READ], [`1× ${READ}`], /^1 They may be cut/],
  [
    'the log ends before a WHERE',
    [`${WRITE}\n\tWHERE a = 1`, WRITE],
    [`1× ${WRITE} WHERE a = ?`],
    /^1 They may be cut/,
  ],
])('what is not replayed is counted: %s', async (_, lines, kinds, reason) => {
  const traffic = await read(lines);
  expect([outline(traffic), missed(traffic)]).toEqual([kinds, [expect.stringMatching(reason)]]);
});

test.each([
  [
    'with each step',
    [took(1, `parse s: ${READ}`), took(2, `bind s: ${READ}`), took(4, `execute s: ${READ}`), took(9, 'plan:')],
  ],
  ['alone', [took(1), took(2), `LOG:  execute s: ${READ}`, took(4)]],
])('a statement has the time of its parse and bind, logged %s', async (_, lines) => {
  const traffic = await read(times(2, lines));
  expect([msIn(traffic.transactions[0].costs), traffic.untimed]).toEqual([14, 0]);
});

test('every statement is in a kind, missing or set aside, whatever the sessions do', () => {
  const sql = fc.constantFrom(
    'BEGIN',
    'COMMIT',
    'ROLLBACK',
    'SAVEPOINT a',
    'ROLLBACK TO a',
    READ,
    WRITE,
    'LOCK t',
    'VACUUM',
    'SET default_transaction_isolation = serializable',
  );
  const message = fc.tuple(fc.constantFrom(1, 2), fc.array(sql, { minLength: 1, maxLength: 3 }), fc.nat(5));
  return fc.assert(
    fc.asyncProperty(fc.array(message, { minLength: 1, maxLength: 25 }), async (messages) => {
      const { transactions, ledger, statements } = await read(
        messages.flatMap(([pid, parts, luck]) => {
          const text = `${parts.join('; ')};`;
          return [text, ...(luck === 0 ? failing(text) : [])].map((line) => `${pid}|${line}`);
        }),
      );
      const placed = [
        ...[...transactions, ...ledger.missing].map(({ costs }) => statementsIn(costs)),
        ...[...ledger.aside.values()].map((each) => each.statements),
      ];
      const sent = messages.flatMap(([, parts]) => parts).length;
      expect([statements, placed.reduce((a, b) => a + b)]).toEqual([sent, sent]);
    }),
    { seed: 17, numRuns: 200 },
  );
});

const bound = (value) => ['LOG:  execute s: SELECT $1', `DETAIL:  Parameters: $1 = '${value}'`];
test.each([
  [
    'slow statements',
    ['CREATE TABLE u (a int)', ...times(3, took(250, `statement: ${READ}`))],
    /only slow.*log_min_duration_statement = 0/,
  ],
  ['writes', times(5, WRITE), /only writes.*'mod'/],
  ['writes, and every duration', times(12, [WRITE, took(0.1), took(0.2)]), /durations without their statements/],
  ['a sample', times(4, ['BEGIN', READ]), /only a sample.*log_statement_sample_rate/],
  [
    'a sample of steps',
    times(4, [took(0.1, `bind s: ${READ}`), took(0.1, `bind s: ${READ}`), took(0.1, `execute s: ${READ}`)]),
    /only a sample/,
  ],
  ['no values', ['LOG:  execute s: SELECT $1'], /lacks the values.*log_error_verbosity/],
  ['short values', times(2, bound(`${'x'.repeat(64)}...`)), /cut short.*log_parameter_max_length/],
  ['dots of its own', [...times(2, bound('To be continued later...')), ...bound('x'.repeat(40))], /^$/],
  ['all statements, and the durations of slow ones', [READ, READ, took(250)], /^$/],
  [
    'all statements, and a duration for each step',
    times(12, [took(0.1), took(0.1), `LOG:  execute s: ${READ}`, took(0.1)]),
    /^$/,
  ],
  ['an application that only writes', times(5, took(0.1, `statement: ${WRITE}`)), /^$/],
  ['a pool that rolls back', ['BEGIN', READ, 'COMMIT', ...times(9, 'ROLLBACK')], /^$/],
])('a partial log is told from a whole one: %s', async (_, lines, gap) => {
  const { gaps } = await read(lines);
  expect(gaps.map(({ what, effect }) => `${what}. ${effect}`).join()).toMatch(gap);
});

test("only the source's database counts, and a doubt about which it is is refused", async () => {
  const lines = [READ, `2 shop_staging|${WRITE}`, '3 postgres|SELECT 1'];
  const { databases } = await read(lines);
  expect([
    chooseDatabase([databases], 'shop', true),
    chooseDatabase([databases], 'shop-2024.sql.gz', false),
    chooseDatabase([databases], 'shop_staging.dump', false),
    chooseDatabase([(await read([READ, lines[2]])).databases], 'db.sql', false),
  ]).toEqual(['shop', 'shop', 'shop_staging', 'shop']);
  expect(() => chooseDatabase([databases], 'db.sql', false)).toThrow(/2 databases: shop, shop_staging\. To say which/);
  expect(outline(await read(lines, 'shop'))).toEqual([`1× ${READ}`]);
});

test.each([
  ['2024-05-01 12:00:00 UTC [1] LOG:  checkpoint starting\n', /has no logged statements\. Set log_min/],
  ['2024-05-01 12:00:00 UTC [1] LOG:  AUDIT: SESSION,1,1,READ,SELECT,,,SELECT 1\n', /pgAudit/],
  ['2024-05-01 12:00:00 UTC [1] LOG:  Anweisung: SELECT 1\n', /not in English/],
  ['{"events": [{"body": "statement: SELECT 1"}]}\n', /is JSON of a form that Kilohertz does not read/],
  ['time,body\n1,statement: SELECT 1\n', /is CSV of a form/],
  ['  User Load (0.4ms)  SELECT "users".* FROM "users"\n', /an ORM's own log/],
  ['SELECT 1;\n', /plain SQL.*--queries/],
  ['PK\x03\x04\0\0', /is not text/],
])('a log with nothing to read says why: %j', (log, reason) =>
  expect(readLog('a.log', whole(log), new Traffic())).rejects.toThrow(reason),
);

test("pg_stat_statements gives neither the server's checks nor derive's queries, and names its unknowns", () => {
  const traffic = new Traffic();
  const rows = [
    'SELECT $2 FROM ONLY "public"."t" x WHERE "id" OPERATOR(pg_catalog.=) $1 FOR KEY SHARE OF x',
    'SELECT /* kilohertz derive */ count(*) FROM t',
    'SELECT a FROM t WHERE id IN ($1 /*, ... */) LIMIT $2',
  ];
  readCounted(
    rows.map((query) => ({ query, calls: 3, ms: 1 })),
    'counted.csv',
    traffic,
  );
  expect(outline(traffic)).toEqual(['3× SELECT a FROM t WHERE id IN (? ) LIMIT ?']);
  expect(traffic.gaps[0].what).toMatch(/the length of the list in 1 statement, or the LIMIT/);
});

test.each([
  ['an empty message', [';']],
  ['an empty bind, which has no execute', [took(0.01, 'parse <unnamed>: '), took(0.01, 'bind <unnamed>: ')]],
  ['a bound comment', [took(0.01, 'bind s1: -- ping')]],
  ['a comment before a SET', ['-- ping', "SET application_name = 'web'"]],
])("%s is a pool's test of its connection", async (_, ping) => {
  const traffic = await read(times(20, [...ping, 'BEGIN', WRITE, 'COMMIT', READ]));
  expect(traffic.transactions.map(({ pingedShare }) => pingedShare)).toEqual([1, 0]);
  expect(traffic.gaps).toEqual([]);
});

test.each([
  ['2024-05-01 12:00:00.123 UTC ', ['BEGIN', WRITE, 'COMMIT'], []],
  ['2024-05-01 12:00:00 UTC ', ['BEGIN', WRITE, 'COMMIT'], ["The log's times are in whole seconds"]],
  ['', ['BEGIN', WRITE, 'COMMIT'], ['The log has no times']],
  ['2024-05-01 12:00:00 UTC ', [READ], []],
])('a prefix of %j before %j has the doubts %j', async (time, statements, doubts) => {
  const traffic = new Traffic();
  await readLog('a.log', whole(statements.map((sql) => `${time}[1] LOG:  statement: ${sql}\n`).join('')), traffic);
  expect(traffic.doubts.map(({ what }) => what)).toEqual(doubts);
});

test.each([
  ['to_timestamp(1700000000.25)', "'2023-11-14 22:13:20.250+00'::timestamptz"],
  ["TO_TIMESTAMP('1700000000250'::bigint / 1000.0)", "'2023-11-14 22:13:20.250+00'::timestamptz"],
  ['to_timestamp(1700000000250 * 0.001)', "'2023-11-14 22:13:20.250+00'::timestamptz"],
  ['to_timestamp(1700000000 + 600)', "'2023-11-14 22:23:20.000+00'::timestamptz"],
  ["to_timestamp('1700000000250'::bigint / 1000)", "'2023-11-14 22:13:20.000+00'::timestamptz"],
  ["to_timestamp('1700000000250'::float8 / 1000)", "'2023-11-14 22:13:20.250+00'::timestamptz"],
  ['to_timestamp(NULL)', 'NULL::timestamptz'],
  ["to_timestamp('infinity')", "to_timestamp('infinity')"],
  ["to_timestamp('2024', 'YYYY')", "to_timestamp('2024', 'YYYY')"],
  ['own.to_timestamp(5)', 'own.to_timestamp(5)'],
])('%s is sent as %s', async (call, plain) => {
  const within = (value) => `SELECT 7 FROM t WHERE a < ${value} AND b = 8 AND c > ${value}`;
  const [{ text, first }] = (await read([within(call)])).transactions[0].shapes;
  expect(asSent(text, first)).toBe(within(plain));
});

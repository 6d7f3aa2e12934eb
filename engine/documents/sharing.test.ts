import { linkSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, beforeEach, expect, test, vi } from 'vitest';
import { EXPORT_FORMATS, exportText } from '../../core/export/index.ts';
import { commandFor } from '../../core/plan/command.ts';
import { parsePlan } from '../../core/plan/plan.ts';
import { expandPlan } from '../../core/plan/series.ts';
import { planFileText } from '../../core/plan/text.ts';
import { parseRunFile } from '../../core/run/file.ts';
import { runOf, sampleOf } from '../../e2e/support/made-up.ts';
import { History } from '../history/history.ts';
import { HOST } from '../os/machine.ts';
import { checkDestination } from './files.ts';
import { readSetup } from './named-files.ts';
import { readPlanFile } from './plan-file.ts';
import { readRunFile } from './run-file.ts';
import { Sharing, withDataRestored } from './sharing.ts';

const root = mkdtempSync(join(tmpdir(), 'sharing-'));
let folder, history;
beforeEach(() => {
  folder = mkdtempSync(join(root, 'test-'));
  vi.stubEnv('KILOHERTZ_HOME', join(folder, 'home'));
  history = new History(() => {});
  return () => history.close();
});
afterAll(() => rmSync(root, { recursive: true }));
const write = (name, text) => (writeFileSync(join(folder, name), text), join(folder, name));

const CANARY = /CNRY|777000/;
const FORMATS = Object.keys(EXPORT_FORMATS).filter((format) => format !== 'png');
const everyExport = (a, b) =>
  [
    ...FORMATS.flatMap((format) => [format === 'changes' ? '' : exportText([a], format), exportText([a, b], format)]),
    commandFor(a.plan),
    planFileText(a.plan),
  ].join('\n');

const quote = (text) => `'${text.replaceAll("'", "''")}'`;
const TABLE = 'CREATE TABLE t (a text, n int);\n';
const ROWS = [
  (value) => `INSERT INTO t VALUES (${quote(value)}, 1);`,
  () => 'insert into t (n) values (7770001), (7770002);',
  (value) => `COPY t (a) FROM stdin;\n${value}\n\\.\n`,
  (value) => `INSERT INTO t SELECT ${quote(value)}, 1 UNION ALL SELECT 'b', 2;`,
  (value) => `INSERT INTO t (a) SELECT * FROM unnest(ARRAY[${quote(value)}]);`,
  (value) => `INSERT INTO t SELECT a, g FROM (VALUES (${quote(value)})) v(a), generate_series(1, 9) g;`,
  (value) => `WITH v(a) AS (VALUES (${quote(value)})) INSERT INTO t (a) SELECT a FROM v;`,
  (value) => `CREATE TABLE u AS SELECT ${quote(value)} AS a;`,
  (value) => `UPDATE t SET a = ${quote(value)};`,
  () => 'UPDATE t SET n = 7770001 WHERE n = 1;',
  (value) => `SELECT add_user($q$${value}$q$);`,
  (value) => `DO $$ BEGIN INSERT INTO t VALUES (${quote(value)}); END $$;`,
  (value) => `BEGIN \\; INSERT INTO t VALUES (${quote(value)});`,
  (value) => `INSERT INTO t (a) SELECT * FROM pg_catalog.string_to_table(${quote(value)}, ',');`,
  () => "CREATE PROCEDURE seed() LANGUAGE sql AS $$ INSERT INTO t VALUES ('CNRY', 2) $$; CALL seed();",
  (value) => `/* INSERT INTO t VALUES (${quote(value)}); */`,
  (value) => `INSERT INTO t VALUES (${quote(value)}, 'never closed);`,
];
const SCRIPTS = [
  (value) => `SELECT n FROM t WHERE a = ${quote(value)} AND n > 7770003;`,
  (value) => `SELECT column1 FROM (VALUES (${quote(value)})) AS logged \\draw\nSELECT n FROM t WHERE a = :column1;`,
  () => "\\set a choice('CNRY', 'b')\nSELECT n FROM t WHERE a = :a; -- CNRY",
];
const MESSAGES = [
  (value) => `duplicate key value violates unique constraint "k" Key (email)=(${value}) already exists.`,
  (value) => `invalid input syntax for type integer: "${value}"\nCONTEXT: COPY t, line 1: ${value}`,
  (value) => `${value} has no credit`,
];
const values = fc
  .array(fc.constantFrom("'", '"', ';', ' ', 'é', ')', '--', '\n;\n-- From ', '\n'), { maxLength: 4 })
  .map((marks) => `CNRY${marks.join('CNRY')}CNRY`);

function runWith(value, { rows, script, message, place }, id) {
  const setup = {
    alone: TABLE + rows(value),
    joined: `-- From schema.sql\n${TABLE}\n;\n-- From rows.sql\n${rows(value)}`,
  }[place];
  const workload = { name: 'own', setup: setup ?? TABLE, scripts: [{ name: 'read', sql: script(value) }] };
  const statement = { script: 0, line: 1, text: SCRIPTS[0](value), writes: false, prepared: true };
  const plan = [`Seq Scan on t  (cost=0.00..1.00 rows=1 width=4)`, `  Filter: (n = 7770004 AND a = ${quote(value)})`];
  return runOf({
    id,
    status: 'failed',
    message: message(value),
    plan: {
      workloads: [workload],
      databases: ['postgres'],
      ...(place === 'variant' && { variants: [{ name: 'more', sql: ROWS[0](value) }] }),
    },
    facts: () => ({
      statements: [{ ...statement, plan, genericPlan: { generic: 'a', custom: 'b', values: [value] } }],
    }),
    samples: [
      sampleOf({
        errors: { 23505: 5 },
        errorMessages: { 23505: message(value) },
        statements: [{ count: 99, totalMs: 9, maxMs: 1, errors: 5 }],
      }),
    ],
  });
}

test('no canary reaches any export, wherever it is planted', { timeout: 60_000 }, async () => {
  const [script, message] = [fc.constantFrom(...SCRIPTS), fc.constantFrom(...MESSAGES)];
  const place = fc.constantFrom('alone', 'joined', 'variant');
  for (const rows of ROWS)
    await fc.assert(
      fc.property(values, fc.record({ script, message, place }), (value, ways) => {
        const runs = [value, `${value}2`].map((each, at) => runWith(each, { ...ways, rows }, `r${at}`));
        const before = JSON.stringify(runs);
        const [a, b] = runs.map((run) => new Sharing(history).run(run));
        expect(everyExport(a, b).match(/.{0,80}(CNRY|777000).{0,20}/)?.[0]).toBeUndefined();
        expect(new Sharing(history).run(a)).toEqual(a);
        expect(JSON.stringify(runs)).toBe(before);
        expect(exportText([new Sharing(history, true).run(runs[0])], 'json')).toMatch(CANARY);
      }),
      { seed: ROWS.indexOf(rows), numRuns: 5 },
    );
});

test('a run that version 0.1.0 stored is exported without its rows, and the history gives them back', () => {
  const [stored] = readRunFile('e2e/fixtures/run-with-rows.json');
  history.import(stored);
  const shared = new Sharing(history).run(history.load(stored.id));
  expect(everyExport(shared, shared)).not.toMatch(CANARY);
  // They are found again, by today's rules, one of which is newer than the run.
  expect(shared.findings.map(({ code }) => code)).toEqual([
    ...stored.findings.map(({ code }) => code),
    'one-statement',
  ]);
  const [exported] = parseRunFile(exportText([shared], 'json'), 'run.json');
  expect(withDataRestored(exported, history).plan).toEqual(stored.plan);
  history.import(exported);
  expect(history.load(stored.id)).toEqual(stored);
});

test('an import with data fills a run that came without', () => {
  const [stored] = readRunFile('e2e/fixtures/run-with-rows.json');
  history.import(new Sharing(history).run(stored));
  expect(history.import(stored).isNew).toBe(true);
  expect(history.load(stored.id)).toEqual(stored);
});

test('a plan finds its included files where they were or beside it, and names one that has changed', () => {
  mkdirSync(join(folder, 'app'));
  write('app/rows.csv', 'CNRY,1\r\n');
  write('app/more.sql', ROWS[0]('CNRY'));
  const file = write('app/all.sql', `${TABLE}\\copy t from 'rows.csv' csv\n\\i more.sql\n`);
  const plan = parsePlan({
    workloads: [{ name: 'own', setup: readSetup([{ file }]), scripts: [{ name: 'read', sql: 'SELECT 1' }] }],
  });
  const text = planFileText(new Sharing(history).plan(plan));
  expect(text).not.toMatch(CANARY);
  const reopened = (name) => withDataRestored(readPlanFile(write(name, text)).plan, history, join(folder, name));
  expect(reopened('plan.json')).toEqual(plan);
  renameSync(join(folder, 'app'), join(folder, 'moved'));
  expect(reopened('moved/plan.json')).toEqual(plan);
  write('moved/more.sql', ROWS[0]('other'));
  expect(() => expandPlan(reopened('moved/plan.json'), {}, HOST)).toThrow(/all\.sql \(.*SHA-256 .*--with-data/);
});

test('SQL that makes its rows up is exported whole', () => {
  const setup = `${TABLE}INSERT INTO t SELECT 'user' || g, g FROM generate_series(1, 99) g;`;
  const run = runOf({ plan: { workloads: [{ name: 'own', setup, scripts: [{ name: 'a', sql: SCRIPTS[0]('x') }] }] } });
  expect(new Sharing(history).run(run)).toEqual(run);
});

test('no output replaces an input, however it is named', () => {
  write('script.txt', 'SELECT 1');
  write('dump.gz', Buffer.from([0x1f, 0x8b]));
  const workloads = [
    { name: 'own', setup: { file: 'dump.gz' }, scripts: [{ name: 'a', sql: { file: 'script.txt' } }] },
  ];
  const plan = write('plan.json', JSON.stringify({ workloads, databases: ['./app.db'] }));
  readPlanFile(plan);
  history.list();
  symlinkSync(plan, join(folder, 'link.json'));
  linkSync(plan, join(folder, 'hard.json'));
  symlinkSync(folder, join(folder, 'here'));
  const inputs = 'plan.json link.json hard.json here/plan.json script.txt dump.gz here/app.db-wal home/history.db-wal';
  for (const name of inputs.split(' ')) expect(() => checkDestination(join(folder, name)), name).toThrow('reads');
  expect(() => checkDestination(write('earlier.json', '{}'))).not.toThrow();
});

import { mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, expect, test } from 'vitest';
import { referencedFiles, repointFiles } from '../../core/plan/files.ts';
import { reachOf } from '../../core/plan/reach.ts';
import { planFileText } from '../../core/plan/text.ts';
import { pinFiles } from './named-files.ts';
import { readPlanFile } from './plan-file.ts';
import { InputError } from '../../core/base/errors.ts';
import { compile } from '../../core/script/program.ts';
import { withSetupFile } from '../../core/script/setup-files.ts';

const folder = mkdtempSync(join(tmpdir(), 'kilohertz-files-'));
afterAll(() => rmSync(folder, { recursive: true }));
const { signal } = new AbortController();
const write = (name: string, contents: string | Buffer) => (
  writeFileSync(join(folder, name), contents),
  join(folder, name)
);
const planOf = (setup: unknown, sql: unknown = 'SELECT 1') =>
  readPlanFile(write('plan.json', JSON.stringify({ workloads: [{ name: 'w', setup, scripts: [{ name: 's', sql }] }] })))
    .plan;

test('small files beside a plan are read into its text', () => {
  write('schema.sql', 'CREATE TABLE a (n int)');
  write('read.sql', 'SELECT 2;\n');
  const plan = planOf(
    { sqlite: { file: 'schema.sql' }, postgres: [{ file: 'schema.sql' }, 'ANALYZE', 'a'] },
    { sqlite: { file: 'read.sql' }, postgres: '\nSELECT 3\n' },
  );
  expect(plan.workloads[0]).toMatchObject({
    setup: {
      sqlite: 'CREATE TABLE a (n int)',
      postgres: "-- From schema.sql\nCREATE TABLE a (n int)\n;\n-- From the plan's own SQL\nANALYZE\na",
    },
    scripts: [{ sql: { sqlite: 'SELECT 2;\n', postgres: '\nSELECT 3\n' } }],
  });
  expect(referencedFiles(plan)).toEqual([]);
  expect(() => planOf({ file: 'absent.sql' })).toThrow(/absent.sql: it does not exist/);
});

test('a compressed file stays a reference, which a run pins and a rerun checks', async () => {
  const file = write('a "dump".gz', gzipSync('SELECT 1'));
  const plan = planOf(['SELECT 0;', { file: 'a "dump".gz' }]);
  expect(referencedFiles(plan)).toEqual([{ file }]);
  expect(reachOf(plan)).toContain(`the file ${file}`);

  const pinned = await pinFiles(plan, signal);
  expect(referencedFiles(pinned)).toEqual([{ file, bytes: 28, sha256: expect.stringMatching(/^[\da-f]{64}$/) }]);
  expect(readPlanFile(write('saved.json', planFileText(pinned))).plan).toEqual(pinned);

  renameSync(file, `${file}.moved`);
  await expect(pinFiles(pinned, signal)).rejects.toThrow(/does not exist. If it has moved/);
  const moved = repointFiles(pinned, (each) => ({ ...each, file: `${file}.moved` }));
  expect(await pinFiles(moved, signal)).toEqual(moved);
  writeFileSync(file, gzipSync('SELECT 2'));
  await expect(pinFiles(pinned, signal)).rejects.toThrow(/has changed since/);
});

test('a set-up includes the files that its commands name, and none that only its rows do', () => {
  write('tables.sql', 'CREATE TABLE a (n int);');
  write('rows.csv', 'n\n1');
  write('all.sql', "\\ir tables.sql\n\\copy a (n) from 'rows.csv' csv header\nSELECT '\n\\i absent.sql\n';");
  const { setup } = planOf({ file: 'all.sql' }).workloads[0];
  const { statements, inputs } = compile([{ name: 's', text: setup }], {
    dialect: 'postgres',
    variables: {},
    isSetup: true,
  });
  expect(statements.map(({ text }) => text)).toEqual([
    'CREATE TABLE a (n int)',
    'COPY a (n) FROM stdin csv header',
    "SELECT '\n\\i absent.sql\n'",
  ]);
  expect([...inputs.values()]).toEqual(['n\n1\n']);
  const mistake = new InputError({ source: 's', line: statements[2].line, reason: 'No.' });
  expect(withSetupFile(mistake, { name: 's', text: setup }).message).toContain('line 3 of all.sql');
  write('loop.sql', '\n\\i loop.sql');
  expect(() => planOf({ file: 'loop.sql' })).toThrow(/loop.sql, line 2: .*without end/);
});

import { mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, expect, test } from 'vitest';
import { referencedFiles, repointFiles } from '../../core/plan/files.ts';
import { reachOf } from '../../core/plan/reach.ts';
import { planFileText } from '../../core/plan/text.ts';
import { pinFiles } from './named-files.ts';
import { parsePlanText, readPlanFile } from './plan-file.ts';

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
  expect(parsePlanText(planFileText(pinned), 'plan')).toEqual(pinned);

  renameSync(file, `${file}.moved`);
  await expect(pinFiles(pinned, signal)).rejects.toThrow(/does not exist. If it has moved/);
  const moved = repointFiles(pinned, (each) => ({ ...each, file: `${file}.moved` }));
  expect(await pinFiles(moved, signal)).toEqual(moved);
  writeFileSync(file, gzipSync('SELECT 2'));
  await expect(pinFiles(pinned, signal)).rejects.toThrow(/has changed since/);
});

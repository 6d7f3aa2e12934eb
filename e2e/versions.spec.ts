import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { expect, test } from './support/app.ts';
import { counted } from './support/sandbox.ts';

const RUN = ['run', '--workload', 'select-1', '--clients', '1', ...counted(20)];

test('a version is fetched only with consent, and a failed fetch leaves nothing', async ({ box }) => {
  mkdirSync(box.path('bin'));
  const fetcher =
    '#!/bin/sh\n[ "$1" = --version ] && exit\nmkdir -p "$5/bin"; printf %s "$5" > made; echo no network; exit 1';
  chmodSync(box.path(box.write('bin/micromamba', fetcher)), 0o755);
  const env = { PATH: `${box.path('bin')}:${process.env.PATH}`, CI: '', KILOHERTZ_POSTGRES_BIN: 'none' };
  const unasked = await box.cli([...RUN, '--db', 'postgres@14'], { env });
  expect([unasked.code, unasked.stderr.includes('--fetch'), existsSync(box.path('made'))]).toEqual([2, true, false]);
  const failed = await box.cli([...RUN, '--db', 'postgres@14', '--fetch'], { env });
  expect([failed.code, /no\s+network/.test(failed.stderr), existsSync(box.read('made'))]).toEqual([2, true, false]);
});

test('two versions are named by their numbers, and set up alike @slow', async ({ box }) => {
  const { series } = await box.run([...RUN.slice(1), '--db', 'postgres@13', '--db', 'postgres@18', '--fetch']);
  expect(series.map(({ label, facts }) => [label, parseInt(facts.version)])).toEqual([
    ['PostgreSQL 13', 13],
    ['PostgreSQL 18', 18],
  ]);
});

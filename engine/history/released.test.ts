// What version 0.1.0 wrote for each kind of run. The files are never made anew.
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { expandPlan } from '../../core/plan/series.ts';
import { runFileText } from '../../core/run/file.ts';
import { sandbox } from '../../e2e/support/sandbox.ts';
import { builtInWorkloads } from '../documents/catalog.ts';
import { exportContents } from '../documents/export.ts';
import { makeFolder } from '../documents/files.ts';
import { readPlanFile } from '../documents/plan-file.ts';
import { readRunFile } from '../documents/run-file.ts';
import { HOST } from '../os/machine.ts';
import { History } from './history.ts';
import { Library } from './library.ts';

const MODES = ['sweep', 'auto', 'capacity', 'tune', 'sustained'];
const fixture = (name) => join('e2e/fixtures/0.1.0-modes', name);
// Verdicts are worked out anew.
const stored = (name) =>
  JSON.parse(readFileSync(fixture(`${name}.json`), 'utf8'), (key, value) => (key === 'verdicts' ? undefined : value));

let box, history;
beforeEach(() => {
  box = sandbox();
  makeFolder(box.path('home'));
  vi.stubEnv('KILOHERTZ_HOME', box.path('home'));
  copyFileSync(fixture('history.db'), box.path('home', 'history.db'));
  history = new History(() => {});
});
afterEach(() => (history.close(), box.remove()));

test.for([...MODES, 'derived'])('the %s run comes out whole, from its file and from the history', async (name) => {
  for (const run of [readRunFile(fixture(`${name}.json`))[0], history.load(stored(name).id)]) {
    expect(JSON.parse(runFileText(run))).toMatchObject(stored(name));
    for (const format of ['markdown', 'html', 'csv'])
      expect(String(await exportContents([run] as never, format as never, {}))).toContain(run.id);
  }
});

test.for(MODES)('the %s plan means what it did', (name) => {
  expect(readPlanFile(fixture(`${name}.plan.json`)).plan).toMatchObject(stored(name).plan);
});

test('a derived folder gives the series and the SQL that it did', () => {
  const { series, workloads } = expandPlan(readPlanFile(fixture('notes/plan.json')).plan, builtInWorkloads(), HOST);
  expect(series.map(({ label }) => label)).toEqual(['SQLite', 'PostgreSQL']);
  expect(workloads).toMatchObject(stored('derived').workloads);
});

test.for([
  ['whole', false, false],
  ['damaged before', true, false],
  ['damaged after', false, true],
])('a workload that was a preference moves to its table, in a history that is %s', ([, before, after]) => {
  const file = box.path('home', 'history.db');
  const damage = () => writeFileSync(file, readFileSync(file).fill(0, 0, 4096));
  if (before) damage();
  const library = new Library(history.database);
  library.workloads();
  history.close();
  if (after) damage();
  expect(library.workloads()).toMatchObject(stored('derived').workloads);
  expect(history.database.rows('SELECT name FROM preferences')).toEqual([]);
});

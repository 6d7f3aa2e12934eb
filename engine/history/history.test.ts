import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { runFileText } from '../../core/run/file.ts';
import { sandbox } from '../../e2e/support/sandbox.ts';
import { checkConsent } from '../consent.ts';
import { makeFolder } from '../documents/files.ts';
import { readPlanFile } from '../documents/plan-file.ts';
import { readRunFile } from '../documents/run-file.ts';
import { History } from './history.ts';
import { Library } from './library.ts';

let box;
beforeEach(() => {
  box = sandbox();
  makeFolder(box.path('home'));
  vi.stubEnv('KILOHERTZ_HOME', box.path('home'));
});
afterEach(() => box.remove());

test('what version 1 stored opens whole: history, exported run and plan', () => {
  const exported = readFileSync('e2e/fixtures/run-v1.json', 'utf8');
  copyFileSync('e2e/fixtures/history-v1.db', box.path('home', 'history.db'));
  const history = new History(expect.unreachable);
  expect(JSON.parse(runFileText(history.load(history.list()[0].id)))).toMatchObject(JSON.parse(exported));
  expect(readRunFile('e2e/fixtures/run-v1.json')[0]).toMatchObject(JSON.parse(exported));
  expect(new Library(history.database).presets()[0].plan).toEqual(readPlanFile('e2e/fixtures/plan-v1.json').plan);
  expect(readPlanFile('e2e/fixtures/plan-v1.json').plan).toMatchObject({
    clients: [1, 2],
    accesses: ['pool:2', 'write-behind'],
    durationMs: 100,
  });
  history.close();
});

test('runs at Auto effort, sustained and tuned open whole, from their files and from a history', () => {
  copyFileSync('e2e/fixtures/schedules/history.db', box.path('home', 'history.db'));
  const history = new History(expect.unreachable);
  for (const name of ['auto', 'sustained', 'tuning']) {
    const file = `e2e/fixtures/schedules/${name}.json`;
    // Verdicts are worked out anew.
    const stored = JSON.parse(readFileSync(file, 'utf8'), (key, value) => (key === 'verdicts' ? undefined : value));
    expect(JSON.parse(runFileText(history.load(stored.id)))).toMatchObject(stored);
    expect(JSON.parse(runFileText(readRunFile(file)[0]))).toMatchObject(stored);
  }
  expect(new Library(history.database).workloads()).toMatchObject([{ name: 'notes', scripts: [{ weight: 9 }, {}] }]);
  history.close();
});

test("a file's candidates are never resumed as the user's own", () => {
  const [tuned] = readRunFile('e2e/fixtures/schedules/tuning.json');
  const samples = tuned.samples.filter(({ series }) => series === 0);
  const copy = { ...tuned, status: 'stopped' as const, series: tuned.series.slice(0, 1), samples };
  const own = { ...copy, samples: samples.slice(0, 1), tuning: undefined };
  expect(() => checkConsent(own.plan, own, true, { foreign: true })).not.toThrow();
  expect(() => checkConsent(copy.plan, copy, true, { foreign: true })).toThrow(/Run its plan again/);

  const history = new History(expect.unreachable);
  for (const [tuning, isForeign] of [
    [copy.tuning, false],
    [undefined, true],
  ] as const) {
    history.save({ ...own, tuning }, false);
    history.import(copy);
    expect(history.wasImported(own.id)).toBe(isForeign);
  }
  history.close();
});

test('a damaged history is set aside untouched, and a new one works', () => {
  writeFileSync(box.path('home', 'history.db'), 'not a database, but the only copy'.repeat(50));
  const notices = [];
  const history = new History((notice) => notices.push(notice));
  expect(history.import(readRunFile('e2e/fixtures/run-v1.json')[0]).isNew).toBe(true);
  const aside = readdirSync(box.path('home')).find((name) => name.includes('damaged'));
  expect(box.read(`home/${aside}`)).toBe('not a database, but the only copy'.repeat(50));
  expect(notices).toEqual([expect.stringContaining(aside)]);
  history.close();
});

test('a history from a newer version is left alone', () => {
  const history = new History(expect.unreachable);
  history.database.change('PRAGMA user_version = 999');
  history.close();
  expect(() => history.list()).toThrow(/newer Kilohertz/);
});

test('a run whose time another tool gave an offset is the same run', () => {
  const run = { ...readRunFile('e2e/fixtures/run-v1.json')[0], startedAt: '2026-03-01T12:00:00.250+05:30' };
  box.write('run.json', JSON.stringify(run));
  expect(readRunFile(box.path('run.json'))[0].startedAt).toBe('2026-03-01T06:30:00.250Z');
});

import { expect, test } from 'vitest';
import { repeatsOf, runOf } from '../../e2e/support/made-up.ts';
import { comparisonOf, exportText } from '../export/index.ts';
import { answerOf, comparisonAnswer } from './index.ts';
import { verdictRecords } from './verdict-records.ts';

const lost = (statement, time, more) => ({ statement, reason: 'Why', time, writes: 0, statements: 0.01, ...more });
const coverageOf = (more) => ({
  time: 1,
  writes: 1,
  statements: 1,
  timedBy: 'log',
  missing: [],
  gaps: [],
  needImmediate: [],
  ...more,
});
const SEARCH = coverageOf({
  time: 0.12,
  missing: [lost('SELECT b', 0.08), lost('SELECT a', 0.8, { script: 'search' })],
});
const script = (name, sql = 'SELECT 1') => ({ name, sql });

/** SQLite is five times as fast. */
const raceOf = (workload, plan = {}, ofSqlite = {}) =>
  runOf({
    plan: {
      databases: ['sqlite', 'postgres'],
      workloads: [{ name: 'app', scripts: [script('read')], ...workload }],
      ...plan,
    },
    samples: [...repeatsOf(9, { ops: 5000, clients: 4, ...ofSqlite }), ...repeatsOf(9, { series: 1, clients: 4 })],
  });
const omitting = (what) => ({ omissions: [{ what, effect: 'So.' }] });

test.each([
  ['all is covered', { coverage: coverageOf() }, /^SQLite is 5\.0× as fast/],
  ['90 % of the time is', { coverage: coverageOf({ time: 0.9, statements: 0.2 }) }, /^SQLite is 5\.0×/],
  [
    'just less is',
    { coverage: coverageOf({ time: 0.8999 }) },
    /^No winner: only 89\.9 % of the application's database time/,
  ],
  ['few writes are', { coverage: coverageOf({ writes: 0.38 }) }, /^No winner: only 38 % of the application's writes/],
  [
    'the log is partial',
    { coverage: coverageOf({ gaps: [{ what: 'a.log has only writes', effect: 'Set it.' }] }) },
    /^No winner: a\.log has only writes$/,
  ],
  [
    'the missing script was mended',
    { coverage: SEARCH, scripts: [script('read'), script('search')] },
    /^SQLite is 5\.0×/,
  ],
  [
    'version 0.1 left statements out',
    omitting("2 % of the application's statements are in no script"),
    /^No winner: 2 % of/,
  ],
  ['version 0.1 saw only slow ones', omitting('Nothing in a.log took under 250 ms'), /^No winner: nothing in a\.log/],
  ['only a trigger is missing', omitting('Trigger missing on SQLite: touch on users'), /^SQLite is 5\.0×/],
])('the headline where %s', (_, workload, headline) => expect(answerOf(raceOf(workload)).headline).toMatch(headline));

test('what is missing comes costliest first, and no export or verdict names a winner', () => {
  const run = raceOf({ coverage: SEARCH }, { effort: 'auto' });
  expect(answerOf(run).sentences.map(({ text }) => text)).toEqual([
    'Missing is 80 % of the time: SELECT a. Why (search).',
    'Missing is 8 % of the time: SELECT b. Why.',
  ]);
  expect(verdictRecords(raceOf({}, { effort: 'auto' }))).toMatchObject([{ verdict: 'slower' }]);
  expect(verdictRecords(run)).toMatchObject([{ verdict: 'undecided', ratio: null }]);
  for (const format of ['markdown', 'html', 'json']) {
    expect(exportText([run], format)).toContain('No winner: only 12 %');
    expect(exportText([run], format)).not.toMatch(/as fast as|[>|"] ?(faster|slower) ?[<|"]/);
  }
  expect(comparisonAnswer(comparisonOf([run, run])).headline).toMatch(/^No winner/);
});

const saving = (begin) => [script('save', `${begin};\nSELECT 1;\nDELETE FROM t;\nCOMMIT;`)];
const offerIn = (run) => answerOf(run).overturning.find(({ offer }) => offer)?.offer.changes.vary;

test('an answer that rests on BEGIN says so, and offers the other', () => {
  const ported = { scripts: saving('BEGIN IMMEDIATE'), coverage: coverageOf({ needImmediate: ['save'] }) };
  ported.scripts[0].sql = { sqlite: ported.scripts[0].sql, postgres: 'SELECT 1' };
  expect(offerIn(raceOf(ported))).toEqual([{ name: 'begin', values: ['immediate', 'deferred'] }]);
  const plain = { scripts: saving('BEGIN') };
  expect(offerIn(raceOf(plain))).toBeUndefined();
  expect(offerIn(raceOf(plain, {}, { errors: { SQLITE_BUSY: 9 } }))).toEqual([
    { name: 'begin', values: ['deferred', 'immediate'] },
  ]);
});

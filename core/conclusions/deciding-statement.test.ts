import { expect, test } from 'vitest';
import { repeatsOf, runOf } from '../../e2e/support/made-up.ts';
import { answerOf } from './index.ts';

const TEXTS = ['SELECT id FROM posts ORDER BY seen LIMIT 20', 'SELECT name FROM users WHERE id = 1'];

/** From each statement's time on SQLite and on PostgreSQL. */
function answerFor(times, scans = []) {
  const scripts = times[0].map((_, at) => ({ name: `s${at}`, sql: TEXTS[at] }));
  const samples = times.map((ofStatements, series) => {
    const ops = Math.round((1e5 * scripts.length) / ofStatements.reduce((a, b) => a + b));
    const count = ops / scripts.length;
    const statements = ofStatements.map((ms) => ({ count, totalMs: count * ms, maxMs: ms, errors: 0 }));
    return repeatsOf(6, { series, ops, statements });
  });
  const facts = ({ id }) => ({
    statements: scripts.map(({ sql: text }, script) => ({
      ...{ script, line: 1, text, writes: false, prepared: true },
      ...{ plan: ['A plan'], scans: id === 1 && script === 0 ? scans : [] },
    })),
  });
  const plan = { workloads: [{ name: 'mine', scripts }], databases: ['sqlite', 'postgres'], clients: 1 };
  return answerOf(runOf({ plan, samples, facts }));
}

test('the headline names the one statement that decides it, and the next line what the others do', () => {
  const { headline, sentences } = answerFor(
    [
      [1, 2],
      [29, 1],
    ],
    ['posts'],
  );
  expect(headline).toBe('SQLite is 10× as fast as PostgreSQL, because of one statement: SELECT … FROM posts');
  expect(sentences[0].text).toBe(
    `"${TEXTS[0]}" takes 29 ms on PostgreSQL, which scans posts for it, and 1 ms on SQLite. The other statements take 2.00× as long on SQLite.`,
  );
});

test('it names none where all are slower, and a lone statement only where its plans differ', () => {
  expect(
    answerFor([
      [1, 1],
      [14, 6],
    ]).headline,
  ).toBe('SQLite is 10× as fast as PostgreSQL');
  expect(answerFor([[1], [10]]).headline).toBe('SQLite is 10× as fast as PostgreSQL');
  expect(answerFor([[1], [10]], ['posts']).headline).toContain('because of one statement');
});

test("a built-in workload on the user's file says that it reads none of their tables", () => {
  const { overturning } = answerOf(runOf({ plan: { databases: ['/data/app.db'], clients: 1 } }));
  expect(overturning[0].text).toMatch(
    /^This measures the built-in write-post, .* copy of .*app\.db\), and none of your own/,
  );
  expect(answerOf(runOf()).overturning).toEqual([]);
});

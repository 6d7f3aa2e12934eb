import { expect, test } from 'vitest';
import { programFor } from './kept-programs.ts';

const specOf = ({ sql = 'BEGIN; UPDATE t SET n = :n; COMMIT;', logged = '', series = {}, ...rest } = {}) => ({
  series: { database: 'sqlite', variables: { n: '1' }, varied: [], ...series },
  workload: { scripts: [{ name: 'write', sql, logged }] },
  inspected: [],
  ...rest,
});

test('the next sample gets the same statements, with nothing counted', () => {
  const [statement] = programFor(specOf(), false).statements;
  Object.assign(statement, { callsWithRows: 3, emptyCalls: 2, rowsMet: 9 });
  expect(programFor(specOf(), false).statements[0]).toBe(statement);
  expect(statement).toMatchObject({ callsWithRows: 0, emptyCalls: 0, rowsMet: 0 });
});

test.each([
  [{ sql: 'SELECT 2' }, false],
  [{ logged: '[1]' }, false],
  [{ inspected: [{ writes: true }] }, false],
  [{ lists: [] }, false],
  [{ series: { database: 'postgres' } }, false],
  [{ series: { variables: { n: '2' } } }, false],
  [{ series: { varied: [{ name: 'begin', canonical: 'immediate' }] } }, false],
  [{}, true],
])('a sample that differs gets its own: %j, %j', (change, keepsAllRows) => {
  const [statement] = programFor(specOf(), false).statements;
  expect(programFor(specOf(change), keepsAllRows).statements[0]).not.toBe(statement);
  expect(programFor(specOf(), false).statements[0]).toBe(statement);
});

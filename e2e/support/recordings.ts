import { expect } from '@playwright/test';
import { counted, parseCsv } from './sandbox.ts';

/** A recording of one connection, from statements as `[sql, values, rows, result, at]`. */
export const recordingOf = (statements, database = 'postgres') =>
  [
    { type: 'recording', version: 1, database },
    ...statements.map(([sql, values, rows, result, at]) => ({
      type: 'statement',
      connection: 1,
      at,
      ms: 1,
      sql,
      values,
      rows,
      result,
    })),
  ]
    .map((line) => `${JSON.stringify(line)}\n`)
    .join('');

export const forty = (row) => Array.from({ length: 40 }, (_, n) => `(${row(n + 1)})`);

/** Each of the clients starts with no parent of its own. */
export async function queriesOfMany(box) {
  const many = ['--clients', '32', '--threads', '1', '--access', 'rwlock', ...counted(8000)];
  expect(await box.points(['out/plan.json', ...many])).toMatchObject([{ errors: 0 }]);
  const all = parseCsv(await box.ok(['show', 'last', '--format', 'queries']));
  return all.filter(({ query }) => /^(INSERT|SELECT|DELETE)/.test(query));
}

import { expect, test } from 'vitest';
import { compile } from '../script/program.ts';
import { joinSetupFiles, withSetupFile } from '../script/setup-files.ts';
import { errorOf, InputError, problemOf } from './errors.ts';

const sent = (error) => errorOf(JSON.parse(JSON.stringify(problemOf(error))));

test("a script's mistake keeps its place when it is sent, whatever the script is called", async () => {
  const source = { name: 'a, line 9: b', text: "SELECT 1;\nSELECT 'open" };
  const thrown = await Promise.try(() => compile([source], { dialect: 'sqlite', variables: {} })).catch(sent);
  expect(thrown).toBeInstanceOf(InputError);
  expect(thrown).toMatchObject({ field: 'workloads', mistake: { source: source.name, line: 2, column: 8 } });
  expect(thrown.message).toBe(`a, line 9: b, line 2, column 8: ${thrown.mistake.reason}`);
});

test("a failure that is not the user's does not become theirs", () => {
  const error = sent(new TypeError('broken'));
  expect([error instanceof InputError, error.message]).toEqual([false, 'broken']);
});

test('a mistake in a joined set-up is traced to its file, and no other error is', () => {
  const text = joinSetupFiles([
    { name: 'a.sql', text: 'one' },
    { name: 'b.sql', text: 'one\ntwo' },
  ]);
  const setup = { name: 'The set-up of x, line 2', text };
  const mistake = new InputError({ source: 'The set-up of x, line 2', line: 6, reason: 'No.' });
  expect(withSetupFile(mistake, setup).message).toBe('The set-up of x, line 2, line 6: No. That is line 2 of b.sql.');
  const other = new InputError('Cannot open x, line 2.');
  expect(withSetupFile(other, setup)).toBe(other);
});

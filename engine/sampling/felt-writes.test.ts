import { expect, test } from 'vitest';
import { effectOf } from './felt-writes.ts';

const BY_KEY = 'SELECT body, likes FROM notes WHERE id = :id';

test.each([
  ['INSERT INTO events VALUES (:id)', BY_KEY, 'unfelt'],
  ['UPDATE notes SET likes = likes + 1 WHERE id = :id', BY_KEY, 'unfelt'],
  ['BEGIN IMMEDIATE', BY_KEY, 'unfelt'],
  ['INSERT INTO "notes" (body) VALUES (:text)', BY_KEY, { grows: '"notes"' }],
  ['INSERT INTO notes (body) VALUES (:text)', 'SELECT count(*) FROM notes WHERE likes = 0', 'felt'],
  ['INSERT INTO notes VALUES (:id) ON CONFLICT DO NOTHING', 'SELECT 1', 'felt'],
  ['UPDATE notes SET body = :text, "hot"=1 WHERE id = :id', 'SELECT sum(id) FROM notes WHERE hot = 1', 'felt'],
  ['UPDATE jobs SET done = 1 WHERE id = (SELECT min(id) FROM jobs WHERE done = 0)', 'SELECT 1', 'felt'],
  ["UPDATE notes SET body = body || 'x' WHERE id = :id", BY_KEY, 'felt'],
  ['UPDATE notes SET likes = 0 WHERE id = :id', BY_KEY, 'felt'],
  ['UPDATE notes SET likes = likes + 1 WHERE id = :id', 'SELECT id FROM notes WHERE likes > 5', 'felt'],
  ['DELETE FROM notes WHERE id = :id', BY_KEY, 'felt'],
  ['WITH gone AS (DELETE FROM notes RETURNING 1) TABLE gone', BY_KEY, 'felt'],
])('%s, beside %s', (text, read, effect) => {
  const write = { text, writes: true };
  expect(effectOf(write, [write, { text: read, writes: false }])).toEqual(effect);
});

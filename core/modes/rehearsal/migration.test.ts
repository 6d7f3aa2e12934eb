import { expect, test } from 'vitest';
import { statementsOf } from './migration.ts';

test.each([
  ['ALTER TABLE repos OWNER TO app', true],
  ['ALTER FUNCTION f(int, text) OWNER TO app', true],
  ['GRANT SELECT ON repos TO app', true],
  ['ALTER TABLE repos RENAME COLUMN owner TO owner_name', false],
  ['ALTER TABLE repos RENAME owner TO owner_name', false],
  ['ALTER TABLE repos ALTER total TYPE bigint, OWNER TO app', false],
])('%s is skipped: %s', (sql, isSkipped) => {
  expect(statementsOf(`${sql};\nSELECT 1;`, 'postgres')[0].isSkipped).toBe(isSkipped);
});

test.each([
  ['GRANT SELECT ON repos TO app;', 'no statement'],
  ['-- migrate:up\n-- migrate:down\nDROP TABLE repos;', 'no statement'],
  ['BEGIN;\nDROP TABLE repos;', 'never ends'],
])('%j is refused', (text, reason) => {
  expect(() => statementsOf(text, 'postgres')).toThrow(reason);
});

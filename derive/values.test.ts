import { expect, test } from 'vitest';
import { inUtc } from './values.ts';

test.each([
  ['2027-01-02 14:18:33.682 +00:00', '2027-01-02 14:18:33.682'],
  ['2027-01-02 14:18:33.682123 -0130', '2027-01-02 15:48:33.682123'],
  ['2027-01-02T14:18:33.5+02', '2027-01-02 12:18:33.5'],
  ['2027-01-02 14:18:33 UTC', '2027-01-02 14:18:33'],
  ['2027-01-02', '2027-01-02 00:00:00'],
  ['2027-01-02 14:18:33.682 CET', '2027-01-02 14:18:33.682 CET'],
])('%s keeps its moment and its fraction', (written, expected) => {
  expect(inUtc({ kind: 'timestamptz', base: '' }, written)).toBe(expected);
});

import type { Comparison } from '../conclusions/compare.ts';

const TESTS: Record<Comparison['test'], string> = {
  ranks: 'a ratio of medians over the repeats, judged by an exact two-sided Mann-Whitney test',
  rounds:
    'a geometric mean over pairs of samples in a random order, judged by a t-test that is valid whenever it stops',
  'in order': 'a geometric mean over samples paired in order, judged by a t-test that is valid whenever it stops',
};

export const testText = ({ test }: Pick<Comparison, 'test'>): string =>
  `Each change is ${TESTS[test]}. One error budget of 5 % is divided among all the points and metrics.`;

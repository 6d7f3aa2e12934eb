import { describe, expect, test } from 'vitest';
import { Random } from '../script/random.ts';
import { inPairedOrder, pairedVerdict, pairsNeeded } from './paired.ts';

const ones = (count) => Array(count).fill(1);

test('the interval reaches as far as the mixture test allows, and excludes 1 exactly when p is under alpha', () => {
  // Log ratios with a mean of 1 and a standard error of 0.1.
  const after = [-2, -1, 0, 1, 2].map((step) => Math.exp(1 + step * Math.sqrt(0.02)));
  const { ratio, low, high, p } = pairedVerdict(ones(5), after, 0.05);
  expect(ratio).toBeCloseTo(Math.E);
  expect([Math.log(low), Math.log(high)]).toEqual([expect.closeTo(0.459, 2), expect.closeTo(1.541, 2)]);
  expect([1.01, 0.99].map((factor) => pairedVerdict(ones(5), after, p * factor).outcome)).toEqual([
    'faster',
    'undecided',
  ]);
  expect(pairedVerdict(ones(5), after, 0.05, false).outcome).toBe('slower');
});

test('too few pairs decide nothing, however they agree', () => {
  expect([0.05, 0.01, 0.001].map(pairsNeeded)).toEqual([3, 4, 5]);
  for (const count of [0, 1, 3])
    expect(pairedVerdict(ones(count), Array(count).fill(50), 0.01)).toMatchObject({
      outcome: 'undecided',
      high: Infinity,
    });
});

test('a certain gap of under 5 % is the same, and nothing against something is a gap', () => {
  expect(pairedVerdict(ones(9), Array(9).fill(1.02), 0.05).outcome).toBe('same');
  expect(pairedVerdict(ones(9), Array(9).fill(0), 0.05).outcome).toBe('slower');
});

/** Each gives the log of the machine's speed, sample after sample. */
const MACHINES = {
  'normal noise': (random) => () => 0.1 * random.normal(),
  "heavy tails (Cauchy's)": (random) => () => (0.02 * random.normal()) / random.normal(),
  'stalls, which only slow': (random) => () =>
    0.03 * random.normal() - (random.fraction() < 0.1 ? random.exponential() : 0),
  'a steady drift': (random) => (taken) => 0.02 * random.normal() - 0.05 * taken,
  'a random walk': (random) => {
    let level = 0;
    return () => (level += 0.1 * random.normal());
  },
};
const TRIALS = 600;
const LOOKS = 40;

/** The verdict after each pair, in the order that `goesFirst` gives. */
function looksAt(
  ratio,
  machine,
  seed,
  goesFirst = (pair) => inPairedOrder([{ id: 0 }, { id: 1 }], pair, seed)[0].id === 0,
) {
  const random = new Random(seed);
  const speed = MACHINES[machine](random);
  const [before, after] = [[], []];
  return Array.from({ length: LOOKS }, (_, pair) => {
    const speeds = [0, 1].map((turn) => Math.exp(Math.max(-6, Math.min(6, speed(2 * pair + turn)))));
    const [own, other] = goesFirst(pair) ? speeds : speeds.reverse();
    return pairedVerdict((before.push(own), before), (after.push(other * ratio), after), 0.05);
  });
}
const shareOf = (happens) => Array.from({ length: TRIALS }, (_, seed) => happens(seed)).filter(Boolean).length / TRIALS;
const isClear = ({ outcome }) => outcome === 'faster' || outcome === 'slower';

describe.each(Object.keys(MACHINES))('looked at after every pair, with %s', (machine) => {
  test('equals are ever called different in at most 5 % of trials', () =>
    expect(shareOf((seed) => looksAt(1, machine, seed).some(isClear))).toBeLessThanOrEqual(0.05));

  test('every interval holds the true ratio in at least 95 %, and a threefold gap is found in 95 %', () => {
    const trials = Array.from({ length: TRIALS }, (_, seed) => looksAt(3, machine, TRIALS + seed));
    expect(shareOf((seed) => trials[seed].every(({ low, high }) => low <= 3 && high >= 3))).toBeGreaterThanOrEqual(
      0.95,
    );
    expect(shareOf((seed) => trials[seed].some(isClear))).toBeGreaterThanOrEqual(0.95);
  });
});

test('in a fixed order, drift alone names a winner', () =>
  expect(shareOf((seed) => looksAt(1, 'a steady drift', seed, () => true).some(isClear))).toBeGreaterThan(0.5));

import { groupsOf, sum } from '../../core/base/collections.ts';
import { shareBelow } from '../../core/script/draws.ts';

const FEWEST_VALUES = 20;
const STEEPEST = 2;

/** The chance that two draws meet the same row. Far ranks are summed in stretches, over which the law is nearly flat. */
function collisionChance(size: number, skew: number): number {
  let chance = 0;
  for (let from = 0, to; from < size; from = to) {
    to = Math.min(size, Math.ceil(from * 1.05 + 0.5));
    chance += (shareBelow(to, size, skew) - shareBelow(from, size, skew)) ** 2 / (to - from);
  }
  return chance;
}

/**
 * The skew at which draws from `size` rows repeat a value as often as `seen` does. That is what decides contention
 * and caching. It is 0 unless the repeats are more than chance would give.
 */
export function skewOf(seen: readonly string[], size: number): number {
  const pairs = (seen.length * (seen.length - 1)) / 2;
  const repeats = sum(groupsOf(seen, String).map(({ length }) => (length * (length - 1)) / 2));
  if (seen.length < FEWEST_VALUES || repeats <= pairs / size + 4 * Math.sqrt(pairs / size) + 2) return 0;
  let [low, high] = [0, STEEPEST];
  while (high - low > 0.005) {
    const middle = (low + high) / 2;
    if (collisionChance(size, middle) < repeats / pairs) low = middle;
    else high = middle;
  }
  return Number(high.toFixed(2));
}

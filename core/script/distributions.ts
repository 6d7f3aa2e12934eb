import type { Random } from './random.ts';
import { EvaluationError } from './value.ts';

/** Picks an offset from 0 to `size` - 1. The shapes are those that pgbench documents. */
export type Distribution = (random: Random, size: number, parameter: number) => number;

export const uniform: Distribution = (random, size) => Math.floor(random.fraction() * size);

export const exponential: Distribution = (random, size, parameter) => {
  if (!(parameter > 0)) throw new EvaluationError(`the exponential parameter must be above 0, not ${parameter}`);
  const position = -Math.log1p(Math.expm1(-parameter) * random.fraction()) / parameter;
  return Math.min(size - 1, Math.floor(position * size));
};

export const gaussian: Distribution = (random, size, parameter) => {
  if (!(parameter >= 2)) throw new EvaluationError(`the gaussian parameter must be at least 2, not ${parameter}`);
  for (;;) {
    const deviations = random.normal();
    if (Math.abs(deviations) < parameter) return Math.floor(size * (0.5 + deviations / parameter / 2));
  }
};

/** Devroye's rejection method. */
export const zipfian: Distribution = (random, size, parameter) => {
  if (!(parameter >= 1.001 && parameter <= 1000)) {
    throw new EvaluationError(`the zipfian parameter must be from 1.001 to 1000, not ${parameter}`);
  }
  const bound = 2 ** (parameter - 1);
  while (size > 1) {
    const rank = Math.floor((1 - random.fraction()) ** (-1 / (parameter - 1)));
    const ratio = (1 + 1 / rank) ** (parameter - 1);
    if (rank <= size && (random.fraction() * rank * (ratio - 1)) / (bound - 1) <= ratio / bound) return rank - 1;
  }
  return 0;
};

import type { Random } from '../../../core/script/random.ts';

/** How one column's values are disguised, in its rows and in the log alike. */
export interface Mask {
  /** A table that is larger than its trace holds each row several times, and `copy` tells the values apart. */
  of(value: string, copy?: number): string;
  /** Where these differ from `of`. */
  bound?: (value: string) => string;
  pattern?: (value: string) => string;
  /** An element of its arrays, or a member of its documents. */
  part?: (value: string) => string;
}

/** How many of the sorted items come before the first that is not `isBelow`. */
export function countBelow<T>(sorted: ArrayLike<T>, isBelow: (item: T) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBelow(sorted[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Numbers things in the order of asking, so that a number owes nothing to what it stands for. */
export class Tickets {
  private readonly given = new Map<string, number>();

  of(key: string): number {
    const ticket = this.given.get(key) ?? this.given.size;
    this.given.set(key, ticket);
    return ticket;
  }

  has(key: string): boolean {
    return this.given.has(key);
  }
}

export const mixed = <T>(items: readonly T[], random: Random): T[] =>
  items
    .map((item) => ({ item, place: random.fraction() }))
    .sort((a, b) => a.place - b.place)
    .map(({ item }) => item);

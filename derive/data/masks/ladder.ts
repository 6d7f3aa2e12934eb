// Numbers, renumbered in their order. Neighbours stay neighbours, and any wider gap becomes two steps, which leaves
// one step for whatever the log has between them.
import type { Random } from '../../../core/script/random.ts';
import { countBelow, mixed, Tickets, type Mask } from './mask.ts';

export interface LadderShape {
  values: Iterable<string>;
  /** After the point. */
  digits: number;
  /** Numbers that stand for themselves, since the schema names them. The others count on from the nearest. */
  anchors: readonly number[];
  /** So do the whole numbers up to this one. */
  keptUpTo: number;
  /** Where no query feels their order, all of them change places. */
  isOrdered: boolean;
  /** Without it none are mixed, as suits keys: a range of them must stay the same rows. */
  random?: Random;
}

/** Where every number is taken, order alone would give each away. So this many neighbours change places. */
const MIXED_NUMBERS = 10;

export class Ladder implements Mask {
  private readonly digits: number;
  private readonly keptUpTo: number;
  private readonly sorted: Float64Array;
  /** Of each of `sorted`, in steps. */
  private readonly rungs: Float64Array;
  private readonly rungOf = new Map<number | string, number>();
  private readonly newcomers = new Tickets();

  constructor({ values, digits, anchors, keptUpTo, isOrdered, random }: LadderShape) {
    this.digits = digits;
    this.keptUpTo = keptUpTo;
    const fixed = new Set<number | string>([0, keptUpTo, ...anchors]);
    const own = new Set<number | string>();
    for (const value of values) if (isFinite(Number(value)) && !this.isKept(value)) own.add(keyOf(value));
    const keys = [...new Set([...own, ...fixed])].sort((a, b) => Number(a) - Number(b) || (a < b ? -1 : 1));
    this.sorted = Float64Array.from(keys, Number);
    const rungs = (this.rungs = this.sorted.map((value) => Math.round(value * 10 ** digits)));
    const exact = rungs.slice();
    const climb = (at: number, way: number): void => {
      const gap = Math.abs(exact[at]! - exact[at - way]!);
      if (!fixed.has(keys[at]!)) rungs[at] = rungs[at - way]! + way * Math.max(1, Math.min(2, gap));
    };
    const zero = keys.indexOf(0);
    for (let at = zero + 1; at < keys.length; at++) climb(at, 1);
    for (let at = zero - 1; at >= 0; at--) climb(at, -1);
    keys.forEach((key, at) => this.rungOf.set(key, rungs[at]!));
    if (!random) return;
    let stretch = { first: 0, length: 0 };
    const stretchOf = new Map(
      keys.map((key, at) => {
        const isApart = fixed.has(keys[at - 1] ?? NaN) || (exact[at] ?? 0) - (exact[at - 1] ?? 0) > 2;
        if (isOrdered && (isApart || stretch.length === MIXED_NUMBERS)) stretch = { first: at, length: 0 };
        stretch.length++;
        return [key, stretch.first];
      }),
    );
    const free = [...own].filter((key) => !fixed.has(key));
    for (const neighbours of Map.groupBy(free, (key) => stretchOf.get(key)).values())
      mixed(
        neighbours.map((key) => this.rungOf.get(key) ?? 0),
        random,
      ).forEach((rung, at) => this.rungOf.set(neighbours[at]!, rung));
  }

  /** It keeps its place in line, so that a range holds as many numbers as it did. */
  readonly bound = (value: string): string => {
    const at = countBelow(this.sorted, (each) => each < Number(value));
    const isMixed = this.sorted[at] === Number(value) && typeof keyOf(value) === 'number' && !this.isKept(value);
    return isMixed ? (this.rungs[at]! / 10 ** this.digits).toFixed(this.digits) : this.of(value);
  };

  of(value: string, copy = 0): string {
    const number = Number(value);
    if (!isFinite(number)) return /^(nan|[-+]?inf(inity)?)$/i.test(value) ? value : '0';
    const top = this.rungs.at(-1) ?? 0;
    if (this.isKept(value) && copy === 0) return String(number);
    const known = this.isKept(value) ? number : this.rungOf.get(keyOf(value));
    const below = known === undefined ? countBelow(this.sorted, (each) => each < number) : 0;
    const rung =
      known ??
      (below === this.sorted.length
        ? top + 1 + this.newcomers.of(value)
        : below === 0
          ? this.rungs[0]! - 1
          : this.rungs[below - 1]! + 1);
    return ((rung + copy * (top + 1 - (this.rungs[0] ?? 0))) / 10 ** this.digits).toFixed(this.digits);
  }

  private isKept(value: string): boolean {
    const number = Number(value);
    return this.digits === 0 && Number.isInteger(number) && number >= 0 && number <= this.keptUpTo;
  }
}

/** 5.0 is 5, but two long integers may be one double. */
const keyOf = (value: string): number | string =>
  Math.abs(Number(value)) <= Number.MAX_SAFE_INTEGER ? Number(value) + 0 : value;

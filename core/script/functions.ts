import { quoteElement } from '../base/sql-quotes.ts';
import { exponential, gaussian, uniform, zipfian, type Distribution } from './distributions.ts';
import { epochMsOf, lorem, randomText, timestamp, uuidV4, uuidV7 } from './generators.ts';
import { fnv1a, murmur2, permute } from './hashes.ts';
import { add, compare, remainder, subtract } from './operators.ts';
import { Random } from './random.ts';
import type { Scope } from './scope.ts';
import {
  EvaluationError,
  itemsOf,
  narrow,
  Real,
  toDouble,
  toInteger,
  toNumeric,
  toText,
  ValueList,
  type Value,
} from './value.ts';

export interface ScriptFunction {
  fewest: number;
  most: number;
  /** Without this, a NULL argument makes the result NULL and `apply` is not called. */
  takesNull?: boolean;
  apply(values: Value[], scope: Scope): Value;
}

const taking = (fewest: number, most: number, apply: ScriptFunction['apply']): ScriptFunction => ({
  fewest,
  most,
  apply,
});
const big = (value: Value | undefined): bigint => BigInt(toInteger(value ?? null));
const small = (value: Value | undefined): number => Number(toInteger(value ?? null));
const onDouble = (operation: (x: number) => number): ScriptFunction =>
  taking(1, 1, ([x]) => new Real(operation(toDouble(x!))));

const WIDEST_EXACT_RANGE = 2 ** 40;

function drawing(distribution: Distribution, count: number): ScriptFunction {
  return taking(count, count, (values, scope) => {
    const low = toInteger(values[0]!);
    const high = toInteger(values[1]!);
    if (high < low) throw new EvaluationError(`the range ${low} to ${high} is empty`);
    const size = Number(subtract(high, low)) + 1;
    const offset = distribution(scope.random, size, count > 2 ? toDouble(values[2]!) : 0);
    if (size <= WIDEST_EXACT_RANGE) return add(low, offset);
    // A double has too few bits to reach every value, so the low ones are drawn apart.
    const span = BigInt(high) - BigInt(low);
    const grain = 1n << BigInt(Math.max(0, Math.floor(Math.log2(offset + 1)) - 24));
    const exact = (BigInt(offset) / grain) * grain + scope.random.below(grain);
    return narrow(BigInt(low) + (exact <= span ? exact : span - scope.random.below(grain)));
  });
}

function extreme(sign: number): ScriptFunction {
  return taking(1, Infinity, (values) => {
    const numbers = values.map(toNumeric);
    const best = numbers.reduce((a, b) => (compare(b, a) * sign > 0 ? b : a));
    return numbers.some((number) => number instanceof Real) ? new Real(toDouble(best)) : best;
  });
}

function hashing(hash: (value: bigint, seed: bigint) => bigint): ScriptFunction {
  return taking(1, 2, ([value, seed], scope) => narrow(hash(big(value), big(seed ?? scope.defaultSeed()))));
}

const MOST_REPEATS = 1e6;

function repeated(value: Value, times: number): Value[] {
  if (times < 0 || times > MOST_REPEATS)
    throw new EvaluationError(`a value can be repeated from 0 to ${MOST_REPEATS} times, not ${times}`);
  return Array<Value>(times).fill(value);
}

/** PostgreSQL's arrays and JSON differ only in how they quote a text. */
const itemsAsText = ([list = null, times = 1]: Value[], quoted: (text: string) => string): string =>
  (list instanceof ValueList ? list.items : repeated(list, small(times)))
    .map((item) => (typeof item === 'string' ? quoted(item) : item === null ? 'null' : toText(item)))
    .join();

const flattened = (value: Value): Value[] => (value instanceof ValueList ? value.items.flatMap(flattened) : [value]);

function picked(items: readonly Value[], places: Value, otherwise: Value): Value {
  if (!(places instanceof ValueList)) return (places === null ? null : items[small(places)]) ?? otherwise;
  const others = itemsOf(otherwise);
  return new ValueList(places.items.map((place, at) => picked(items, place, others[at] ?? null)));
}

const power = taking(2, 2, ([base, exponent]) => new Real(toDouble(base!) ** toDouble(exponent!)));
const uuid = taking(0, 0, (_, scope) => uuidV4(scope.random));

export const FUNCTIONS: Record<string, ScriptFunction> = {
  abs: taking(1, 1, ([x]) => (toDouble(x!) < 0 ? subtract(0, x!) : toNumeric(x!))),
  debug: taking(1, 1, ([x]) => x!),
  double: onDouble((x) => x),
  exp: onDouble(Math.exp),
  greatest: extreme(1),
  hash: hashing(murmur2),
  hash_fnv1a: hashing(fnv1a),
  hash_murmur2: hashing(murmur2),
  int: taking(1, 1, ([x]) => toInteger(x!)),
  least: extreme(-1),
  ln: onDouble(Math.log),
  mod: taking(2, 2, ([a, b]) => remainder(a!, b!)),
  permute: taking(2, 3, ([value, size, seed], scope) => {
    if (big(size) <= 0n) throw new EvaluationError('the size given to permute must be above 0');
    return narrow(permute(big(value), big(size), big(seed ?? scope.defaultSeed())));
  }),
  pi: taking(0, 0, () => new Real(Math.PI)),
  pow: power,
  power,
  random: drawing(uniform, 2),
  random_exponential: drawing(exponential, 3),
  random_gaussian: drawing(gaussian, 3),
  random_zipfian: drawing(zipfian, 3),
  sqrt: onDouble(Math.sqrt),

  choice: {
    ...taking(1, Infinity, (values, scope) => values[uniform(scope.random, values.length, 0)]!),
    takesNull: true,
  },
  concat: taking(1, Infinity, (values) => values.map(toText).join('')),
  day_of: taking(1, 1, ([seconds]) => timestamp(1000 * toDouble(seconds!)).slice(0, 'YYYY-MM-DD'.length)),
  lorem: taking(1, 1, (values) => lorem(small(values[0]))),
  now: taking(0, 0, () => timestamp(Date.now())),
  pick: {
    ...taking(3, 3, ([list = null, places = null, otherwise = null]) => picked(flattened(list), places, otherwise)),
    takesNull: true,
  },
  random_text: taking(1, 1, (values, scope) => randomText(scope.random, small(values[0]))),
  random_timestamp: taking(2, 2, ([from, to], scope) => {
    const fromMs = epochMsOf(toText(from!));
    return timestamp(fromMs + scope.random.fraction() * (epochMsOf(toText(to!)) - fromMs));
  }),
  sequence: taking(0, 0, (_, scope) => scope.nextInSequence()),
  time_of: taking(1, 1, ([seconds]) => timestamp(1000 * toDouble(seconds!))),
  to_array: { ...taking(1, 2, (values) => `{${itemsAsText(values, quoteElement)}}`), takesNull: true },
  to_json: { ...taking(1, 2, (values) => `[${itemsAsText(values, JSON.stringify)}]`), takesNull: true },
  uuid,
  uuid_of: taking(1, 1, (values) => uuidV4(new Random(small(values[0])))),
  uuid_v4: uuid,
  uuid_v7: taking(0, 0, (_, scope) => uuidV7(scope.random, Date.now())),
};

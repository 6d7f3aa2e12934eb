/** A double. pgbench tells 1 from 1.0, and a JavaScript number alone cannot. */
export class Real {
  readonly value: number;
  /** As the database wrote it, which may take more digits than pgbench prints for a double of its own. */
  readonly spelling: string | undefined;

  constructor(value: number, spelling?: string) {
    this.value = value;
    this.spelling = spelling;
  }
}

/** A 64-bit integer: a number while that is exact, which keeps the usual case free of allocation. */
export type Integer = number | bigint;

/** From `\replay` or `\collect`. */
export class ValueList {
  readonly items: readonly Value[];

  constructor(items: readonly Value[]) {
    this.items = items;
  }
}

export type Value = Integer | Real | string | boolean | null | ValueList;

export const itemsOf = (value: Value): readonly Value[] => (value instanceof ValueList ? value.items : [value]);

/** A script went wrong while running, as by dividing by zero. */
export class EvaluationError extends Error {}

const INTEGER_TEXT = /^[+-]?\d+$/;
const REAL_TEXT = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

export function fitsInt64(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

export function narrow(value: bigint): Integer {
  if (!fitsInt64(value)) throw new EvaluationError('the result does not fit in a 64-bit integer');
  const small = Number(value);
  return Number.isSafeInteger(small) ? small : value;
}

/** What text means in arithmetic; text that means nothing there comes back unchanged. */
export function interpret(text: string): Value {
  const trimmed = text.trim().toLowerCase();
  if (INTEGER_TEXT.test(trimmed) && fitsInt64(BigInt(trimmed))) return narrow(BigInt(trimmed));
  if (REAL_TEXT.test(trimmed)) return new Real(Number(trimmed));
  if (/^(t|true|y|yes|on)$/.test(trimmed)) return true;
  if (/^(f|false|n|no|off)$/.test(trimmed)) return false;
  return trimmed === 'null' ? null : text;
}

/** A variable given by the user keeps its spelling (007, yes, 1.50) unless converting it loses nothing. */
export function fromVariableText(text: string): Value {
  const value = interpret(text);
  return toText(value).toLowerCase() === text.toLowerCase() ? value : text;
}

export function toNumeric(value: Value): Integer | Real {
  const meant = typeof value === 'string' ? interpret(value) : value;
  if (typeof meant === 'number' || typeof meant === 'bigint' || meant instanceof Real) return meant;
  throw new EvaluationError(`"${toText(value).slice(0, 40)}" is not a number`);
}

export function toDouble(value: Value): number {
  const numeric = toNumeric(value);
  return numeric instanceof Real ? numeric.value : Number(numeric);
}

export function toInteger(value: Value): Integer {
  if (typeof value === 'number') return value;
  const numeric = toNumeric(value);
  if (!(numeric instanceof Real)) return numeric;
  if (!Number.isFinite(numeric.value)) throw new EvaluationError(`${numeric.value} cannot become an integer`);
  // Halves go to the even neighbour, as C's rint does in pgbench.
  const rounded = Math.round(numeric.value);
  return narrow(BigInt(rounded - numeric.value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded));
}

export function isTrue(value: Value): boolean {
  const meant = typeof value === 'string' ? interpret(value) : value;
  if (typeof meant === 'boolean') return meant;
  if (meant instanceof ValueList) return meant.items.length > 0;
  return meant !== null && toDouble(meant) !== 0;
}

/** As pgbench prints it, with C's %.15g. */
function realText(value: number): string {
  const rounded = Number(value.toPrecision(15));
  const size = Math.abs(rounded);
  if (size === 0 || (size >= 1e-4 && size < 1e15)) return String(rounded);
  return Number.isFinite(rounded) ? rounded.toExponential().replace(/(?<=e[+-])\d$/, '0$&') : String(value);
}

export function toText(value: Value): string {
  if (typeof value === 'string') return value;
  if (value instanceof Real) return value.spelling ?? realText(value.value);
  if (value instanceof ValueList) return value.items.map(toText).join(', ');
  return value === null ? 'NULL' : String(value);
}

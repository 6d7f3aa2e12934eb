import {
  EvaluationError,
  interpret,
  narrow,
  Real,
  toDouble,
  toInteger,
  toNumeric,
  toText,
  type Value,
} from './value.ts';

export type BinaryOperator = (left: Value, right: Value) => Value;

function arithmetic(
  onNumbers: (a: number, b: number) => number,
  onBigInts: (a: bigint, b: bigint) => bigint,
): BinaryOperator {
  return (left, right) => {
    const a = toNumeric(left);
    const b = toNumeric(right);
    if (a instanceof Real || b instanceof Real) return new Real(onNumbers(toDouble(a), toDouble(b)));
    if (typeof a === 'number' && typeof b === 'number') {
      const result = onNumbers(a, b);
      // Adding zero turns -0 into 0.
      if (Number.isSafeInteger(result)) return result + 0;
    }
    return narrow(onBigInts(BigInt(a), BigInt(b)));
  };
}

function nonZero(divisor: bigint): bigint {
  if (divisor === 0n) throw new EvaluationError('division by zero');
  return divisor;
}

function onIntegers(operation: (a: bigint, b: bigint) => bigint): BinaryOperator {
  return (left, right) => narrow(BigInt.asIntN(64, operation(BigInt(toInteger(left)), BigInt(toInteger(right)))));
}

const divide: BinaryOperator = (left, right) => {
  const a = toNumeric(left);
  const b = toNumeric(right);
  if (a instanceof Real || b instanceof Real) return new Real(toDouble(a) / toDouble(b));
  return narrow(BigInt(a) / nonZero(BigInt(b)));
};

const isWords = (value: Value): boolean => typeof value === 'string' && typeof interpret(value) === 'string';

/** Negative, zero or positive; NaN when the two have no order. */
export function compare(left: Value, right: Value): number {
  let a: number | bigint | string;
  let b: number | bigint | string;
  if (isWords(left) || isWords(right)) {
    a = toText(left);
    b = toText(right);
  } else {
    const x = toNumeric(left);
    const y = toNumeric(right);
    const exact = !(x instanceof Real || y instanceof Real);
    a = exact ? x : toDouble(x);
    b = exact ? y : toDouble(y);
  }
  return a < b ? -1 : a > b ? 1 : a === b ? 0 : NaN;
}

export const subtract = arithmetic(
  (a, b) => a - b,
  (a, b) => a - b,
);
export const add = arithmetic(
  (a, b) => a + b,
  (a, b) => a + b,
);
export const remainder = onIntegers((a, b) => a % nonZero(b));

export const PRECEDENCE = { or: 1, and: 2, not: 3, is: 4, comparison: 5, bitwise: 6, sum: 7, product: 8, sign: 9 };

/** The operators that give NULL when either side is NULL. */
export const BINARY_OPERATORS: Record<string, [precedence: number, apply: BinaryOperator]> = {
  '=': [PRECEDENCE.comparison, (a, b) => compare(a, b) === 0],
  '<>': [PRECEDENCE.comparison, (a, b) => compare(a, b) !== 0],
  '!=': [PRECEDENCE.comparison, (a, b) => compare(a, b) !== 0],
  '<': [PRECEDENCE.comparison, (a, b) => compare(a, b) < 0],
  '<=': [PRECEDENCE.comparison, (a, b) => compare(a, b) <= 0],
  '>': [PRECEDENCE.comparison, (a, b) => compare(a, b) > 0],
  '>=': [PRECEDENCE.comparison, (a, b) => compare(a, b) >= 0],
  '|': [PRECEDENCE.bitwise, onIntegers((a, b) => a | b)],
  '#': [PRECEDENCE.bitwise, onIntegers((a, b) => a ^ b)],
  '&': [PRECEDENCE.bitwise, onIntegers((a, b) => a & b)],
  '<<': [PRECEDENCE.bitwise, onIntegers((a, b) => a << (b & 63n))],
  '>>': [PRECEDENCE.bitwise, onIntegers((a, b) => a >> (b & 63n))],
  '+': [PRECEDENCE.sum, add],
  '-': [PRECEDENCE.sum, subtract],
  '*': [
    PRECEDENCE.product,
    arithmetic(
      (a, b) => a * b,
      (a, b) => a * b,
    ),
  ],
  '/': [PRECEDENCE.product, divide],
  '%': [PRECEDENCE.product, remainder],
};

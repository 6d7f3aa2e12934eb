// A recording's values, as the literals that a log would have.
import type { Dialect } from '../../../core/databases/index.ts';
import type { Statement, Value } from '../../../engine/recording/format.ts';
import { quoteText } from '../../catalog.ts';
import type { Binder } from '../../queries/shapes.ts';
import type { Result } from '../occurrences.ts';

function textOf(value: Value): string | null {
  if (value === null || typeof value === 'string') return value;
  return typeof value === 'object' ? `\\x${value.hex}` : String(value);
}

const LITERALS: Record<Dialect, (value: NonNullable<Value>) => string> = {
  postgres: (value) => quoteText(textOf(value)!),
  sqlite(value) {
    if (typeof value === 'object') return `X'${value.hex}'`;
    return typeof value === 'string' ? quoteText(value) : String(typeof value === 'boolean' ? Number(value) : value);
  },
};

/** Placeholders are numbered as SQLite does it: each `?` and each new name is one past the highest so far. */
export function binderOf(values: NonNullable<Statement['values']>, dialect: Dialect): Binder {
  const numbers = new Map<string, number>();
  let [highest, unnamed] = [0, 0];
  function valueOf(placeholder: string): Value | undefined {
    const name = placeholder.slice(1);
    const isNumbered = /^\d+$/.test(name) && (dialect === 'postgres' || placeholder[0] === '?');
    const number = isNumbered ? Number(name) : (numbers.get(placeholder) ?? highest + 1);
    highest = Math.max(highest, number);
    if (name && !isNumbered) numbers.set(placeholder, number);
    if (Array.isArray(values)) return values[number - 1];
    const key = (name ? [placeholder, name, `:${name}`, `${number}`] : [`${++unnamed}`]).find((each) =>
      Object.hasOwn(values, each),
    );
    return key === undefined ? undefined : values[key];
  }
  return (placeholder) => {
    const value = valueOf(placeholder);
    return value === undefined ? placeholder : value === null ? 'NULL' : LITERALS[dialect](value);
  };
}

export function resultOf({ result, rowid }: Statement): Result | undefined {
  if (result) return result.map((row) => row.map(textOf));
  return rowid === undefined ? undefined : [[String(rowid)]];
}

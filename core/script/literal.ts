// What a value means in SQL. The meaning is that of its text written into the statement, so a driver that binds it
// instead must give it the type that this text would have.
import { quoteText } from '../base/sql-quotes.ts';
import { Real, toText, ValueList, type Value } from './value.ts';

/**
 * How a value is written into SQL text.
 * - `raw`: as it is. So are `given` (-D) and `captured` (\gset), until the database has been asked what fits there.
 * - `literal`: quoted if it is text.
 * - `value`: the same, unless the text spells a number or a quoted literal. `list` allows several, with commas.
 * - `text`: always quoted, where the database would refuse a number. `quotable`: unless it is a quoted literal already.
 * - A quotation mark: inside the script's own quotes. `quotedColumn` too, for \gset, where a boolean is t or f.
 */
export type Pasting =
  'raw' | 'given' | 'captured' | 'literal' | 'value' | 'list' | 'text' | 'quotable' | "'" | '"' | 'quotedColumn';

/** PostgreSQL's types for literals. Quoted text and NULL are `unknown`, and take their type from their place. */
export type LiteralType = 'int4' | 'int8' | 'numeric' | 'bool' | 'unknown';

const NUMBER = String.raw`[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?`;
const LITERAL = `(?:${NUMBER}|'[^']*'(?:'[^']*')*)`;
const ONE_NUMBER = new RegExp(`^${NUMBER}$`, 'i');
const ONE_LITERAL = new RegExp(`^${LITERAL}$`, 'i');
const LITERALS = new RegExp(String.raw`^${LITERAL}(?:\s*,\s*${LITERAL})*$`, 'i');
const INT4_LIMIT = 2 ** 31;
const INT8_LIMIT = 2n ** 63n;

export const spellsNumber = (text: string): boolean => ONE_NUMBER.test(text);

/** 007 is a code more often than a number. */
export const spellsAmount = (text: string): boolean => spellsNumber(text) && !/^[+-]?0\d/.test(text);

function integerType(value: number | bigint): LiteralType | undefined {
  const size = value < 0 ? -value : value;
  if (size < INT4_LIMIT) return 'int4';
  // At the very limit, the type depends on whether the statement has a minus sign or a cast beside it.
  if (size <= INT4_LIMIT || size === INT8_LIMIT) return undefined;
  return size < INT8_LIMIT ? 'int8' : 'numeric';
}

const isQuoted = (value: Value): boolean =>
  typeof value === 'string' && value.startsWith("'") && ONE_LITERAL.test(value);

const numberType = (text: string): LiteralType | undefined =>
  /[.e]/i.test(text) ? 'numeric' : integerType(BigInt(text));

/** Undefined where no parameter would mean the same. */
export function literalTypeOf(value: Value, pasting: Pasting): LiteralType | undefined {
  if (value instanceof ValueList) return undefined;
  if (pasting === 'text' || value === null) return 'unknown';
  if (pasting === 'quotable') return isQuoted(value) ? undefined : 'unknown';
  if (typeof value === 'number' || typeof value === 'bigint') return integerType(value);
  if (typeof value === 'boolean') return 'bool';
  if (value instanceof Real) return Number.isFinite(value.value) ? numberType(toText(value)) : 'unknown';
  if (pasting === 'literal' || !ONE_LITERAL.test(value)) return 'unknown';
  return value.startsWith("'") ? undefined : numberType(value);
}

function needsQuotes(value: Value, pasting: Pasting): boolean {
  if (pasting === 'text' || pasting === 'quotable') return value !== null && (pasting === 'text' || !isQuoted(value));
  if (typeof value !== 'string') return value instanceof Real && !Number.isFinite(value.value);
  return pasting === 'literal' || !(pasting === 'list' ? LITERALS : ONE_LITERAL).test(value);
}

export function paste(value: Value, pasting: Pasting): string {
  if (value instanceof ValueList) return value.items.map((item) => paste(item, pasting)).join(', ');
  const text = toText(value);
  if (pasting === 'quotedColumn') return typeof value === 'boolean' ? text[0]! : paste(value, "'");
  if (pasting === "'" || pasting === '"') return text.replaceAll(pasting, pasting + pasting);
  if (pasting === 'raw') return text;
  if (pasting !== 'given' && pasting !== 'captured' && needsQuotes(value, pasting)) return quoteText(text);
  // After a minus sign, a negative number would start a comment.
  return text.startsWith('-') ? ` ${text}` : text;
}

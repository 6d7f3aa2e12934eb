import { forEachDialect, type Dialect } from '../../core/databases/index.ts';
import { spellsAmount } from '../../core/script/literal.ts';
import { quoteText, type Kind, type ValueType } from '../catalog.ts';
import { inUtc, sqliteLiteral, toSqlite } from '../values.ts';
import type { Mention } from './statements.ts';

export type Texts = Record<Dialect, string>;

export const onBoth = (sql: string): Texts => forEachDialect(() => sql);

const STAND_INS: Partial<Record<Kind, string>> = {
  integer: '1',
  decimal: '1',
  float: '1',
  boolean: 't',
  bytes: '\\x00',
  uuid: '00000000-0000-4000-8000-000000000000',
  date: '2024-01-01',
  time: '12:00:00',
  timestamp: '2024-01-01 12:00:00',
  timestamptz: '2024-01-01 12:00:00',
  interval: '1 day',
  json: '{}',
  array: '{}',
};

/** The type of the value itself, which for a pattern or a member of JSON is not its column's. */
export function typeOf({ column, role, member, through, cast, logged, isElement, flow }: Mention): ValueType {
  if (isElement && column!.element) return column!.element;
  const known = logged.filter((each) => typeof each === 'string');
  if (member?.keepsType && member.operator === '->>' && known.length > 0 && known.every(spellsAmount))
    return {
      kind: role !== 'equal' || known.some((each) => /\D/.test(each.replace('-', ''))) ? 'decimal' : 'integer',
      base: '',
    };
  if (role === 'pattern' || member) return { kind: member?.operator === '->' ? 'json' : 'text', base: '' };
  // It is cut to a date only afterwards, as in $1::timestamptz::date.
  if ((column?.kind === 'date' || through === 'date') && cast?.startsWith('timestamp')) return { kind: cast, base: '' };
  if (column) return through === 'date' ? { kind: 'date', base: '' } : column;
  const text = logged.find((each) => typeof each === 'string') ?? '1';
  const looks = spellsAmount(text)
    ? 'decimal'
    : /^\d{4}-\d\d-\d\d/.test(text)
      ? 'timestamp'
      : /^[\da-f-]{36}$/.test(text)
        ? 'uuid'
        : 'text';
  const element = flow && flow.column.kind !== 'array' ? flow.column : undefined;
  return { kind: cast ?? looks, base: '', element: element ?? { kind: 'text', base: '' } };
}

/** A value as each database stores it. */
export function literalOf(type: ValueType, given: string | null): Texts {
  if (given === null) return onBoth('NULL');
  const isTime = type.kind.startsWith('timestamp') && /^\d{4}-/.test(given);
  const text = inUtc(type, given);
  const isNumber = /^(integer|decimal|float)$/.test(type.kind) && spellsAmount(text);
  const postgres = isNumber ? text : quoteText(isTime && type.kind === 'timestamptz' ? `${text}+00` : text);
  const spaced = (sql: string): string => sql.replace(/^-/, ' -');
  return { postgres: spaced(postgres), sqlite: spaced(sqliteLiteral(toSqlite(type, text))) };
}

/** Any value of the right type, where neither the log nor the data can give one. */
export function standInFor(mention: Mention): Texts {
  const type = typeOf(mention);
  return literalOf(type, type.choices?.[0] ?? STAND_INS[type.kind] ?? (type.base === 'inet' ? '192.0.2.1' : 'x'));
}

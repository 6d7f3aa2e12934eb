// SQLite stores any value in any column, so a column's kind is the one it declares only if every value agrees.
import type Sqlite from 'better-sqlite3';
import { quoteName, type Kind } from '../catalog.ts';

const DECLARED: [RegExp, Kind][] = [
  [/bool/i, 'boolean'],
  [/int/i, 'integer'],
  [/datetime|timestamp/i, 'timestamp'],
  [/date/i, 'date'],
  [/time/i, 'time'],
  [/json/i, 'json'],
  [/uuid/i, 'uuid'],
  [/char|clob|text|string/i, 'text'],
  [/blob|binary|bytea/i, 'bytes'],
  [/real|floa|doub/i, 'float'],
  [/dec|num|money/i, 'decimal'],
];

const isDay = (x: string): string => `date(substr(${x}, 1, 10), '+0 days') = substr(${x}, 1, 10) AND ${x} > '0001'`;
const isNumber = (x: string): string => `typeof(${x}) IN ('integer', 'real')`;
const hex = (count: number): string => '[0-9a-f]'.repeat(count);

/** PostgreSQL's type and its catalog's name for it, and SQL for whether that type would take the value unchanged. */
export const POSTGRES_TYPES: Partial<Record<Kind, { type: string; base: string; fits(x: string): string }>> = {
  boolean: { type: 'boolean', base: 'bool', fits: (x) => `${x} IN (0, 1)` },
  integer: { type: 'bigint', base: 'int8', fits: (x) => `typeof(${x}) = 'integer'` },
  float: { type: 'double precision', base: 'float8', fits: isNumber },
  decimal: { type: 'numeric', base: 'numeric', fits: (x) => `${isNumber(x)} AND ${x} BETWEEN -1e308 AND 1e308` },
  timestamp: {
    type: 'timestamp',
    base: 'timestamp',
    fits: (x) => `${isDay(x)} AND abs(unixepoch(${x}) - unixepoch(substr(${x}, 1, 19))) <= 1`,
  },
  date: { type: 'date', base: 'date', fits: (x) => `${isDay(x)} AND length(${x}) = 10` },
  time: { type: 'time', base: 'time', fits: (x) => `${x} GLOB '[0-2][0-9]:*' AND time(${x}) < '24'` },
  json: {
    type: 'jsonb',
    base: 'jsonb',
    fits: (x) => `typeof(${x}) <> 'blob' AND json_valid(${x}) AND NOT instr(${x}, '\\u0000')`,
  },
  uuid: { type: 'uuid', base: 'uuid', fits: (x) => `${x} GLOB '${[8, 4, 4, 4, 12].map(hex).join('-')}'` },
  text: { type: 'text', base: 'text', fits: (x) => `typeof(${x}) <> 'blob' AND NOT instr(${x}, char(0))` },
  bytes: { type: 'bytea', base: 'bytea', fits: (x) => `typeof(${x}) = 'blob'` },
};

export const declaredKind = (type: string): Kind | undefined => DECLARED.find(([pattern]) => pattern.test(type))?.[1];

export function kindsOf(database: Sqlite.Database, table: string, columns: { name: string; type: string }[]): Kind[] {
  /** In one scan. Null for a column that holds nothing. */
  const fit = (pairs: [string, Kind][]): (bigint | null)[] => {
    const tests = pairs.map(
      ([name, kind]) =>
        `min(coalesce(${POSTGRES_TYPES[kind]!.fits(quoteName(name))}, 0)) FILTER (WHERE ${quoteName(name)} NOT NULL)`,
    );
    return database
      .prepare(`SELECT ${tests.join()} FROM ${quoteName(table)}`)
      .raw()
      .get() as (bigint | null)[];
  };
  const fits = fit(columns.map(({ name, type }) => [name, declaredKind(type) ?? 'integer']));
  return columns.map(({ name, type }, at) => {
    if (fits[at] !== 0n) return declaredKind(type) ?? (fits[at] ? 'integer' : 'text');
    const others: Kind[] = ['integer', 'float', 'timestamp', 'text'];
    return others[fit(others.map((kind) => [name, kind])).indexOf(1n)] ?? 'bytes';
  });
}

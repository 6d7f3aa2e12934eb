// The values of one column that is not a foreign key: a style that its checks accept, with the values that the schema
// and the queries name put where the real ones rank.
import { maxBy, unique } from '../../core/base/collections.ts';
import { takesOrderedUuids, type Column, type Table, type ValueType } from '../catalog.ts';
import { columnsIn, literalsIn } from '../sql-text.ts';
import { failing, type Judge, type Values } from './judge.ts';
import type { ColumnProfile } from './profile.ts';
import { seedOf } from './shuffle.ts';
import { LAST_RESORTS, listed, otherStyles, plainStyle, type Style, type Wish } from './styles.ts';

export interface ColumnValues {
  style: Style;
  /** With room made for the constants. */
  profile: ColumnProfile;
  /** What else to try in a row that fails a check of several columns. */
  alternatives: Style[];
  /** Those of the values that the column's own checks accept. */
  passing(values: readonly string[]): Promise<string[]>;
}

const PROBES = 12;

/** What the schema says of this column alone: checks that it must pass, and expressions that must not fail on it. */
function demandsOn(table: Table, { name }: Column, judge: Judge): { checks: string[]; expressions: string[] } {
  const isAlone = (sql: string): boolean => columnsIn(sql, table.columns, judge.dialect).join() === name;
  return {
    checks: table.checks.filter(({ columns }) => columns.join() === name).map(({ sql }) => sql),
    expressions: [
      ...table.columns.flatMap(({ generated }) => generated ?? []),
      ...table.indexes.flatMap(({ keys }) => keys.flatMap(({ column, sql }) => (column === undefined ? sql : []))),
    ].filter(isAlone),
  };
}

function withNamed(
  style: Style,
  profile: ColumnProfile,
  constants: readonly string[],
  hints: readonly string[],
): Pick<ColumnValues, 'style' | 'profile'> {
  const { common } = profile;
  let { distinct, nullShare } = profile;
  const known = new Set([...constants, ...hints, ...(style.list ?? [])]);
  const rankOf = new Map<string, number>();
  const named = new Map<number, string>();
  const place = (value: string, rank: number): void => void (rankOf.set(value, rank), named.set(rank, value));
  common.forEach(({ value }, rank) => known.has(value) && !rankOf.has(value) && place(value, rank));
  // One that was not seen takes the rank of the rarest, or a new one if every value was seen.
  let rarest = distinct - 1;
  for (const value of constants.filter((each) => !rankOf.has(each))) {
    place(value, rarest >= common.length ? rarest-- : distinct++);
    if (nullShare === 1) nullShare = 0.9;
  }
  if (style.list) {
    const rest = style.list.filter((value) => !rankOf.has(value));
    const ranks = Array.from({ length: Math.max(distinct, known.size) }, (_, rank) => rank);
    const list = ranks.flatMap((rank) => named.get(rank) ?? rest.shift() ?? []);
    return { style: listed(list), profile: { ...profile, nullShare, distinct } };
  }
  const valueAt = (rank: number): string => {
    if (named.has(rank)) return named.get(rank)!;
    // A rank whose own value is named elsewhere takes the one that was displaced there.
    let value = style.valueAt(rank % style.capacity);
    for (let hops = named.size; hops > 0 && rankOf.has(value); hops--)
      value = style.valueAt(rankOf.get(value)! % style.capacity);
    return value;
  };
  return { style: named.size > 0 ? { ...style, valueAt } : style, profile: { ...profile, nullShare, distinct } };
}

export async function columnValues(
  table: Table,
  column: Column,
  type: ValueType,
  profile: ColumnProfile,
  constants: readonly string[],
  judge: Judge,
): Promise<ColumnValues> {
  const wish: Wish = { ...profile, seed: seedOf(table.id, column.name), isOrdered: takesOrderedUuids(column) };
  const literalsOf = (texts: readonly (string | undefined)[]): string[] =>
    unique(texts.flatMap((sql) => (sql ? literalsIn(sql, judge.dialect) : [])));
  const literals = literalsOf(
    table.checks.filter(({ columns }) => columns.includes(column.name)).map(({ sql }) => sql),
  );
  const { checks, expressions } = demandsOn(table, column, judge);
  const passing = async (values: readonly string[]): Promise<string[]> => {
    if (checks.length + expressions.length === 0) return [...values];
    const rows = values.map((value): Values => table.columns.map((each) => (each === column ? value : null)));
    for (const sql of expressions) if (!(await judge.evaluate(table, sql, rows))) return [];
    if (checks.length === 0) return [...values];
    const failures = await judge.evaluate(table, failing(checks.map((sql) => `(${sql})`).join(' AND ')), rows);
    return values.filter((_, at) => failures?.[at] === null);
  };
  const passRate = async ({ capacity, valueAt }: Style): Promise<number> => {
    const last = Math.min(capacity, Math.max(1, profile.distinct)) - 1;
    const ranks = Array.from({ length: PROBES }, (_, at) =>
      Math.min(last, at < 3 ? at : Math.ceil((last * at) / (PROBES - 1))),
    );
    return last < 0 ? 0 : (await passing(ranks.map(valueAt))).length / PROBES;
  };

  let style = plainStyle(type, wish);
  const isUnknown = (column.element ?? column).kind === 'other';
  if (isUnknown && (await judge.readable(column, [style.valueAt(0)])).length === 0)
    style = listed((await judge.readable(column, LAST_RESORTS)).slice(0, 1));
  if (style.list) style = listed(await passing(style.list).then((list) => (list.length > 0 ? list : style.list!)));
  const others = checks.length + expressions.length + literals.length > 0 ? otherStyles(type, wish, literals) : [];
  const alternatives = [listed(await passing(await judge.readable(column, literals))), ...others].filter(
    ({ capacity }) => capacity >= 1,
  );
  if (checks.length + expressions.length > 0 && (await passRate(style)) < 1) {
    // The first that passes and has enough values, or else the nearest to that.
    const scored: [Style, number][] = [];
    for (const each of [style, ...alternatives]) {
      scored.push([each, (await passRate(each)) ** 8 * (1 + Math.min(1, each.capacity / Math.max(1, wish.distinct)))]);
      if (scored.at(-1)![1] === 2) break;
    }
    style = maxBy(scored, ([, score]) => score)![0];
  }
  const hints = literalsOf([column.default, ...table.indexes.map(({ where }) => where)]);
  const wanted = await passing(await judge.readable(column, constants));
  return { ...withNamed(style, profile, wanted, [...literals, ...hints]), alternatives, passing };
}

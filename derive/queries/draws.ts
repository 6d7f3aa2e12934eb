// The rows that a script draws its values from, and the lines that draw them.
import { groupsOf, unique } from '../../core/base/collections.ts';
import { forEachDialect, type Dialect } from '../../core/databases/index.ts';
import { quoteName, type Relation, type ValueType } from '../catalog.ts';
import type { Texts } from './literals.ts';
import { widthOf, type Scratch } from './scratch.ts';
import { skewOf } from './skew.ts';
import { isTable } from '../translation/tree.ts';

export interface Part {
  /** An expression over the relation's columns that both databases take. */
  sql: string;
  /** Where they cannot. */
  forSqlite?: string;
  name: string;
  type: ValueType;
  mayBeNull?: boolean;
}

/** One row. Its parts are the values that must belong together. */
export interface Row {
  relation: Relation;
  parts: Part[];
  /** The query's own constants. They are dropped if no row meets them. */
  filters: Texts[];
  /** The values of its key in the log. */
  seen: string[];
  /** It only lends values to write, so a few rows will do. */
  isPattern?: boolean;
}

/** Every thread holds each list, so a large table is thinned evenly. */
export const MOST_LISTED_ROWS = 10_000;
const PATTERN_ROWS = 200;
/** Well within what a \draw may hold. */
const PATTERN_CHARACTERS = 2 ** 21;

export const wordOf = (name: string): string =>
  name
    .replace(/(?<=[a-z])[A-Z]/g, '_$&')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '_')
    .replace(/^_|_$/g, '')
    .replace(/^(?![a-z])/, 'v')
    .slice(0, 40);

export function numbered(name: string, taken: Set<string>): string {
  let free = name;
  for (let count = 2; taken.has(free); count++) free = `${name}${count}`;
  taken.add(free);
  return free;
}

function namesOf({ parts }: Row): string[] {
  const taken = new Set<string>();
  return parts.map(({ name }) => numbered(wordOf(name), taken));
}

function selectOf(row: Row, filters: readonly Texts[], patternRows = PATTERN_ROWS): Texts {
  const { relation, isPattern } = row;
  const names = namesOf(row);
  return forEachDialect((dialect) => {
    const parts = row.parts.map((part) => ({ ...part, sql: (dialect === 'sqlite' && part.forSqlite) || part.sql }));
    const columns = parts.map(({ sql, type: { kind, choices, base } }, at) => {
      // These have no order on PostgreSQL, or another than on SQLite.
      const isCast = dialect === 'postgres' && (!!choices || base === 'citext' || kind === 'json' || kind === 'other');
      const value = isCast ? `CAST(${sql} AS text)` : sql;
      return value === quoteName(names[at]!) ? value : `${value} AS ${quoteName(names[at]!)}`;
    });
    const present = parts.filter(
      ({ sql, mayBeNull }) =>
        !mayBeNull && !relation.columns.some(({ name, isNullable }) => !isNullable && quoteName(name) === sql),
    );
    const tests = [...present.map(({ sql }) => `${sql} IS NOT NULL`), ...filters.map((filter) => filter[dialect])];
    const key = isTable(relation)
      ? relation.primaryKey.map((name) => `${relation.sql[dialect]}.${quoteName(name)}`).join(', ')
      : '';
    const isKeyed =
      isTable(relation) &&
      relation.primaryKey.length > 0 &&
      relation.primaryKey.every((name) => parts.some(({ sql }) => sql === quoteName(name)));
    return (
      `SELECT ${isPattern || isKeyed ? '' : 'DISTINCT '}${columns.join(', ')} FROM ${relation.sql[dialect]}` +
      (tests.length > 0 ? ` WHERE ${unique(tests).join(' AND ')}` : '') +
      (isPattern ? `${key && ` ORDER BY ${key}`} LIMIT ${patternRows}` : '')
    );
  });
}

async function patternRowsOf(row: Row, { dialect, ask }: Scratch): Promise<number> {
  const width = widthOf(namesOf(row), dialect);
  const [[mean] = []] = await ask(`SELECT avg(${width}) FROM (${selectOf(row, [])[dialect]}) AS found`);
  return Math.min(PATTERN_ROWS, Math.ceil(PATTERN_CHARACTERS / (Number(mean) || 1)));
}

export interface Drawn {
  lines: Texts[];
  /** For each part. Absent for a row that the data does not have. */
  variables: Map<Row, string[]>;
  /** The tables of which only a sample is drawn. */
  thinned: string[];
}

export async function drawRows(rows: readonly Row[], scratch: Scratch): Promise<Drawn> {
  const { dialect: own, ask } = scratch;
  const drawn: Drawn = { lines: [], variables: new Map(), thinned: [] };
  const taken = new Set<string>();
  const found: { row: Row; select: Texts; count: number }[] = [];
  for (const row of rows) {
    for (const filters of [row.filters, []]) {
      const select = selectOf(row, filters, row.isPattern ? await patternRowsOf(row, scratch) : undefined);
      const count = Number((await ask(`SELECT count(*) FROM (${select[own]}) AS found`))[0]?.[0] ?? 0);
      if (count > 0 && found.push({ row, select, count })) break;
    }
  }
  // Rows of one list are drawn at once, which makes them different rows, in one order for every client.
  for (const group of groupsOf(found, ({ select }) => select.postgres)) {
    const { row, select, count } = group[0];
    const names = namesOf(row);
    const prefixes = group.map(() => `${numbered(wordOf(row.relation.id), taken)}_`);
    group.forEach((each, at) =>
      drawn.variables.set(
        each.row,
        names.map((name) => prefixes[at]! + name),
      ),
    );
    const step = Math.ceil(count / MOST_LISTED_ROWS);
    const skew = skewOf(row.seen, Math.floor(count / step));
    const listed = names.map(quoteName).join(', ');
    if (
      step > 1 &&
      group.length === 1 &&
      names.length === 1 &&
      row.parts[0]!.type.kind === 'integer' &&
      skewOf(row.seen, count) === 0
    ) {
      const [[low, high] = []] = await ask(`SELECT min(${listed}), max(${listed}) FROM (${select[own]}) AS found`);
      if (Number(high) - Number(low) + 1 === count) {
        drawn.lines.push(forEachDialect(() => `\\set ${prefixes[0]}${names[0]} random(${low}, ${high})`));
        continue;
      }
    }
    if (step > 1) drawn.thinned.push(row.relation.id);
    const query = (dialect: Dialect): string =>
      step === 1
        ? select[dialect]
        : `SELECT ${listed} FROM (SELECT *, row_number() OVER (ORDER BY ${listed}) AS place_ FROM (${select[dialect]}) AS found) AS placed WHERE place_ % ${step} = 0`;
    drawn.lines.push(
      forEachDialect((dialect) => `${query(dialect)} \\draw ${prefixes.join(' ')}${skew ? ` skew=${skew}` : ''}`),
    );
  }
  return drawn;
}

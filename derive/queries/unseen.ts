// A log is a sample of the keys that an application uses, and a run goes through it many times. The keys that it has
// only once stand for those that it lacks, or a large table would be served from the cache.
import { ascending, groupsOf, unique } from '../../core/base/collections.ts';
import { isApart } from '../../core/base/statistics.ts';
import { quoteName, quoteText, type Column, type Table } from '../catalog.ts';
import type { TextRow } from '../sources/postgres-session.ts';
import type { Named } from './interchange.ts';
import { rowsAmong, widthOf, type Scratch } from './scratch.ts';

/** Every thread holds the listed keys, and reads a line's at each operation. */
const MOST_LISTED = { forAKey: 16, forAColumn: 50_000 };
/** Of a table's rows, among which those are looked for. */
const MOST_CANDIDATES = 100_000;
const MOST_WEIGHED = 500;
/** Reading any row costs as much as this many more bytes do. */
const BARE_ROW_BYTES = 200;
const WIDTH_RATIO = 1.5;

/** The first is the logged key, and all are below the next that was logged. So a list keeps its order, and no repeats. */
export type Others = { step: number; count: number } | string[];

export const countOf = (others: Others): number => (Array.isArray(others) ? others.length : others.count);

/** Its column's lowest and highest value, if any row would do, and the key has every combination of whole numbers. */
async function fullSpanOf(
  { table, key, column, alike }: Named,
  { dialect, ask }: Scratch,
): Promise<[number, number][]> {
  if (alike.length > 0 || table.columns.some(({ name, kind }) => key.includes(name) && kind !== 'integer')) return [];
  const ends = key.map((name) => `min(${quoteName(name)}), max(${quoteName(name)})`);
  const present = key.map((name) => `${quoteName(name)} IS NOT NULL`).join(' AND ');
  const [row = []] = await ask(`SELECT count(*), ${ends.join()} FROM ${table.sql[dialect]} WHERE ${present}`);
  const [rows, ...numbers] = row.map(Number);
  const spans = key.map((_, at): [number, number] => [numbers[2 * at] ?? NaN, numbers[2 * at + 1] ?? NaN]);
  const combinations = spans.reduce((size, [low, high]) => size * (high - low + 1), 1);
  return numbers.every(Number.isSafeInteger) && combinations === rows
    ? spans.filter((_, at) => key[at] === column.name)
    : [];
}

/** An application may read only the rows that have a long text, or only those that have none. */
async function areAsWide(
  others: Map<string, Others>,
  { table, column, returned }: Named,
  scratch: Scratch,
): Promise<boolean> {
  const long = returned.filter(
    ({ kind, length = Infinity }) => /^(text|json|bytes|array)$/.test(kind) && length > BARE_ROW_BYTES,
  );
  if (long.length === 0 || others.size === 0) return true;
  const bytes = widthOf(
    long.map(({ name }) => name),
    scratch.dialect,
  );
  async function widthAt(keys: string[]): Promise<number> {
    const rows = `FROM ${table.sql[scratch.dialect]} WHERE ${quoteName(column.name)} IN (${keys.map(quoteText).join()})`;
    const [[mean] = []] = await scratch.ask(
      `SELECT avg(bytes) FROM (SELECT ${bytes} AS bytes ${rows} LIMIT ${keys.length}) AS found`,
    );
    return BARE_ROW_BYTES + Number(mean);
  }
  const some = [...others].filter((_, at) => at % Math.ceil(others.size / MOST_WEIGHED) === 0);
  const otherAt = ([key, each]: [string, Others], turn: number): string => {
    const place = turn % countOf(each);
    return Array.isArray(each) ? (each[place] ?? key) : String(Number(key) + each.step * place);
  };
  return !isApart(await widthAt(some.map(([key]) => key)), await widthAt(some.map(otherAt)), WIDTH_RATIO);
}

export class KeysSeen {
  /** In order. */
  readonly all: string[];
  readonly once: Set<string>;
  /** How many keys each of those stands for, with itself. */
  readonly width: number;
  private readonly compare: (a: string, b: string) => number;

  /** `drawn` has a key once for each occurrence that it is in. */
  constructor(drawn: readonly string[], { kind }: Column) {
    const groups = groupsOf(drawn, String);
    const timesSeen = (times: number): string[] => groups.filter(({ length }) => length === times).map(([key]) => key);
    this.compare = kind === 'integer' ? (a, b) => Number(a) - Number(b) : (a, b) => +(a > b) - +(a < b);
    this.all = groups.map(([key]) => key).sort(this.compare);
    this.once = new Set(timesSeen(1));
    // Chao's estimate of the unseen, which errs on the low side.
    this.width = Math.round(1 + Math.max(0, this.once.size - 1) / (2 * (timesSeen(2).length + 1)));
  }

  /** For those seen once, other keys that name as fit a row in each of these. */
  async othersAmong(named: readonly Named[], scratch: Scratch): Promise<Map<string, Others>> {
    const [first] = named;
    if (!first || !/^(integer|text|uuid)$/.test(first.column.kind)) return new Map();
    const spans: [number, number][] = [];
    for (const each of named) spans.push(...(await fullSpanOf(each, scratch)));
    const isOneKey = named.every(({ key, column }) => key.length === 1 && column === first.column);
    const others =
      spans.length === named.length
        ? this.stepsWithin(Math.max(...spans.map(([low]) => low)), Math.min(...spans.map(([, high]) => high)))
        : isOneKey
          ? await this.listsIn(first.table, first.column, unique(named.flatMap(({ alike }) => alike)), scratch)
          : new Map<string, Others>();
    for (const each of named) if (!(await areAsWide(others, each, scratch))) others.clear();
    return others;
  }

  /** Where every whole number from `low` to `high` is a key. */
  private stepsWithin(low: number, high: number): Map<string, Others> {
    const numbers = this.all.map(Number);
    const gaps = numbers.slice(1).map((next, at) => next - (numbers[at] ?? 0));
    const usualGap = ascending(gaps)[gaps.length >> 1] ?? 1;
    return new Map(
      this.all.flatMap((key, at): [string, Others][] => {
        const room = Math.min(gaps[at] ?? usualGap, high + 1 - Number(key));
        const count = Math.min(this.width, room);
        const isWider = this.once.has(key) && Number(key) >= low && count > 1;
        return isWider ? [[key, { step: Math.floor(room / count), count }]] : [];
      }),
    );
  }

  /** Of rows that have the logged row's values in `alike`. */
  private async listsIn(
    table: Table,
    key: Column,
    alike: readonly Column[],
    scratch: Scratch,
  ): Promise<Map<string, Others>> {
    const name = quoteName(key.name);
    const wanted = [name, ...alike.map((column) => `CAST(${quoteName(column.name)} AS text)`)];
    const select = `SELECT ${wanted.map((sql, at) => `${sql} AS c${at}`).join()}`;
    const from = `FROM ${table.sql[scratch.dialect]} WHERE ${name}`;
    const withTraits = ([text, ...rest]: TextRow): [string, string] => [text ?? '', JSON.stringify(rest)];
    const logged = new Map((await rowsAmong([...this.once], `${select} ${from}`, scratch)).map(withTraits));
    const sampled = await scratch.ask(
      `SELECT ${wanted.map((_, at) => `c${at}`).join()} FROM (${select}, row_number() OVER (ORDER BY ${name}) AS place ${from} IS NOT NULL) AS placed WHERE place % ${Math.ceil(table.rows / MOST_CANDIDATES)} = 0`,
    );
    const candidates = sampled.map(withTraits);
    candidates.sort(([a], [b]) => this.compare(a, b));
    const most = Math.min(this.width, MOST_LISTED.forAKey, Math.floor(MOST_LISTED.forAColumn / this.once.size));
    const lists = new Map<string, Others>();
    let next = 0;
    for (const [at, own] of this.all.slice(0, -1).entries()) {
      const fitting = [own];
      for (let found; (found = candidates[next]) && this.compare(found[0], this.all[at + 1] ?? own) < 0; next++)
        if (this.compare(found[0], own) > 0 && found[1] === logged.get(own)) fitting.push(found[0]);
      const count = Math.min(most, fitting.length);
      const spread = Array.from(
        { length: count },
        (_, turn) => fitting[Math.floor((turn * fitting.length) / count)] ?? own,
      );
      if (count > 1) lists.set(own, spread);
    }
    return lists;
  }
}

// The SQL that copies a workload's rows. A copy's whole-number keys lie below zero, so the rows that were there keep
// theirs, the logged values still find them, and new keys meet none of the copies.
import type { Dialect } from '../../core/databases/index.ts';
import { quoteName, type Check, type Column, type Table } from '../catalog.ts';
import { checksOn } from '../queries/keys.ts';
import { nameList } from '../schema/keys.ts';
import type { Source } from '../sources/source.ts';
import { growthOf, type ColumnTest, type Growth } from './keys.ts';

export const SCALE_VARIABLE = 'data_scale';
const COPY = 'kilohertz_copy';
const HIGHEST: Record<string, number> = { int2: 2 ** 15, int4: 2 ** 31 };

/** A column with fewer values is a status or a kind, whose values stay as few. */
const MANY_VALUES = 100;
const LETTERS = [1, 26, 676];

interface Study {
  /** Its largest number, or its longest text. */
  extent: number;
  /** Up to `MANY_VALUES` of them. */
  values: Set<string>;
}

async function studiesOf(source: Source): Promise<Map<Column, Study>> {
  const studies = new Map<Column, Study>();
  for (const table of source.catalog.tables) {
    const columns = table.columns.filter(({ kind }) => /^(integer|text|uuid)$/.test(kind));
    const own = columns.map((column): [Column, Study] => [column, { extent: 0, values: new Set() }]);
    const see = (rows: (string | null)[][]): void =>
      own.forEach(([{ kind }, study], at) => {
        for (const value of rows.flatMap((row) => row[at] ?? [])) {
          study.extent = Math.max(study.extent, kind === 'integer' ? Math.abs(Number(value)) : value.length);
          if (study.values.size < MANY_VALUES) study.values.add(value);
        }
      });
    if (columns.length > 0) await source.inSnapshot(async () => void (await source.read(table, columns, 1, see)));
    for (const each of own) studies.set(...each);
  }
  return studies;
}

/** The names that the scripts' conditions test for equality. */
function namesMatchedIn(scripts: string): Set<string> {
  const conditions = scripts.match(/\b(where|on)\b[^;]*/gi)?.join() ?? '';
  const tests = conditions.matchAll(/(\w+)["`\]]?\s*(?:=|\bin\b)|(?<![<>!])=\s*[\w"]+\."?(\w+)/gi);
  return new Set([...tests].map(([, left, right]) => (left ?? right)!.toLowerCase()));
}

export class Copies {
  readonly growth: Growth;
  /** One for all keys, since a key may be joined with no constraint to say so. */
  private readonly step: number;

  /** `scripts` is the text of them all. */
  static async of(source: Source, scripts: string, scale: number): Promise<Copies> {
    return new Copies(source.catalog.tables, await studiesOf(source), namesMatchedIn(scripts), scale);
  }

  private constructor(tables: readonly Table[], studies: Map<Column, Study>, matched: Set<string>, scale: number) {
    const stepFor = (growth: Growth): number => {
      const keys = [...growth.values()].flatMap((columns) => [...columns].filter(({ kind }) => kind === 'integer'));
      return 2 * Math.max(1, ...keys.map((column) => studies.get(column)?.extent ?? 0));
    };
    const takesPrefix = (column: Column, checks: readonly Check[]): boolean => {
      const { extent = 0, values = [] } = studies.get(column) ?? {};
      const [first = ''] = values;
      const isSpelledOut =
        /^(\d{4}-\d\d-\d\d|[[{])/.test(first) ||
        checks.some(({ sql }) => /~|glob|similar|length/i.test(sql) && !/'\^\[a-z[^{']*'/.test(sql));
      return !column.choices && !isSpelledOut && extent + LETTERS.length <= (column.length ?? Infinity);
    };
    const namesRows: ColumnTest = (_, column) =>
      matched.has(column.name.toLowerCase()) && studies.get(column)?.values.size === MANY_VALUES;
    const growthWith = (step: number): Growth =>
      growthOf(
        tables,
        (table, column) => {
          const { kind, base } = column;
          const checks = checksOn(table, column);
          if (kind === 'text') return takesPrefix(column, checks);
          const fits = kind === 'integer' ? step * scale < (HIGHEST[base] ?? 2 ** 63) : kind === 'bytes';
          return kind === 'uuid' || (fits && checks.length === 0);
        },
        namesRows,
      );
    this.growth = growthWith(stepFor(growthWith(0)));
    this.step = stepFor(this.growth);
  }

  sqlFor(dialect: Dialect): string {
    const note = `-- ${SCALE_VARIABLE} - 1 more copies of the rows, with other keys.\n`;
    return note + [...this.growth].map(([table, differing]) => this.insert(table, differing, dialect)).join('');
  }

  private insert(table: Table, differing: ReadonlySet<Column>, dialect: Dialect): string {
    const columns = table.columns.filter(({ generated }) => !generated);
    const head = `INSERT INTO ${table.sql[dialect]} (${nameList(columns.map(({ name }) => name))})`;
    const values = columns.map((each) => (differing.has(each) ? this.valueOf(each, dialect) : quoteName(each.name)));
    const last = `CAST(:${SCALE_VARIABLE} AS integer) - 1`;
    // Each copy's rows lie together, in their first order.
    return dialect === 'postgres'
      ? `${head} OVERRIDING SYSTEM VALUE\nSELECT made.* FROM generate_series(1, ${last}) ${COPY},
  LATERAL (SELECT ${values.join(', ')} FROM ${table.sql.postgres} OFFSET 0) made;\n`
      : `WITH RECURSIVE copies (${COPY}) AS (SELECT 1 WHERE ${last} > 0 UNION ALL SELECT ${COPY} + 1 FROM copies WHERE ${COPY} < ${last})
${head}\nSELECT ${values.join(', ')} FROM copies CROSS JOIN ${table.sql.sqlite};\n`;
  }

  private valueOf({ name, kind }: Column, dialect: Dialect): string {
    const value = quoteName(name);
    if (kind === 'integer') return `${value} - ${COPY} * CAST(${BigInt(this.step)} AS bigint)`;
    const isPostgres = dialect === 'postgres';
    const letters = LETTERS.map((unit) => `${isPostgres ? 'chr' : 'char'}(122 - ${COPY} / ${unit} % 26)`);
    if (kind === 'text') return [...letters, value].join(' || ');
    if (kind === 'bytes')
      return isPostgres
        ? `${value} || int4send(${COPY})`
        : `unhex(nullif(hex(${value}), '') || printf('%08x', ${COPY}))`;
    // Its version digit becomes an f, which no real one has.
    const parts = (text: string, mark: string): string => `substr(${text}, 1, 14) || ${mark} || substr(${text}, 19)`;
    return isPostgres
      ? `CAST(${parts(`CAST(${value} AS text)`, `to_hex(61440 + ${COPY})`)} AS uuid)`
      : parts(value, `printf('%x', 61440 + ${COPY})`);
  }
}

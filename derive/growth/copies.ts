// The SQL that copies a workload's rows. A copy's whole-number keys lie below zero, so the rows that were there keep
// theirs, the logged values still find them, and new keys meet none of the copies.
import type { Dialect } from '../../core/databases/index.ts';
import { quoteName, type Column, type Table } from '../catalog.ts';
import { nameList } from '../schema/keys.ts';
import type { Source } from '../sources/source.ts';
import { growthOf, type Growth } from './keys.ts';

export const SCALE_VARIABLE = 'data_scale';
const COPY = 'kilohertz_copy';
const HIGHEST: Record<string, number> = { int2: 2 ** 15, int4: 2 ** 31 };

/** Of a column that might differ between copies: its largest number, or its longest text. */
type Extents = Map<Column, number>;

async function extentsOf(source: Source): Promise<Extents> {
  const extents: Extents = new Map();
  for (const table of source.catalog.tables) {
    const columns = table.columns.filter(({ kind, length }) => kind === 'integer' || (kind === 'text' && length));
    if (columns.length === 0) continue;
    await source.inSnapshot(async () => {
      await source.read(table, columns, 1, (rows) => {
        for (const [at, column] of columns.entries())
          for (const { [at]: value } of rows) {
            const extent = column.kind === 'text' ? (value?.length ?? 0) : Math.abs(Number(value));
            if (extent > (extents.get(column) ?? 0)) extents.set(column, extent);
          }
      });
    });
  }
  return extents;
}

export class Copies {
  readonly growth: Growth;
  /** One for all keys, since a key may be joined with no constraint to say so. */
  private readonly step: number;

  static async of(source: Source, scale: number): Promise<Copies> {
    return new Copies(source.catalog.tables, await extentsOf(source), scale);
  }

  private constructor(tables: readonly Table[], extents: Extents, scale: number) {
    const stepFor = (growth: Growth): number => {
      const keys = [...growth.values()].flatMap((columns) => [...columns].filter(({ kind }) => kind === 'integer'));
      return 2 * Math.max(1, ...keys.map((column) => extents.get(column) ?? 0));
    };
    const growthWith = (step: number): Growth =>
      growthOf(tables, ({ checks }, column) => {
        const { kind, name, base, length = Infinity, choices } = column;
        if (kind === 'text') return !choices && (extents.get(column) ?? 0) + `${scale}x`.length <= length;
        const isChecked = checks.some(({ columns }) => columns.includes(name));
        return kind === 'uuid' || (kind === 'integer' && !isChecked && step * scale < (HIGHEST[base] ?? 2 ** 63));
      });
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
    if (kind !== 'uuid') return `${COPY} || 'x' || ${value}`;
    // Its version digit becomes an f, which no real one has.
    const parts = (text: string, mark: string): string => `substr(${text}, 1, 14) || ${mark} || substr(${text}, 19)`;
    return dialect === 'postgres'
      ? `CAST(${parts(`CAST(${value} AS text)`, `to_hex(61440 + ${COPY})`)} AS uuid)`
      : parts(value, `printf('%x', 61440 + ${COPY})`);
  }
}

// A trace is the real values of some of a table's columns, row by row. It stays in memory. Lookalike rows are modelled
// on it, so columns that are filtered together stay together.
import { unique } from '../../core/base/collections.ts';
import type { Catalog, Column, Table } from '../catalog.ts';
import { ledgerColumnsOf } from '../privacy/ledgers.ts';
import type { Source } from '../sources/source.ts';
import { columnsIn } from '../sql-text.ts';
import type { Felt } from './felt.ts';

export interface Cells {
  /** Each once, in the order in which they first appear. */
  values: string[];
  /** Each row's place in `values`, or -1 for NULL. */
  codes: Int32Array;
}

export interface Trace {
  rows: number;
  /** Otherwise it is a sample. */
  isWhole: boolean;
  columns: Map<Column, Cells>;
}

const MOST_ROWS = 1e6;

export const cellAt = ({ values, codes }: Cells, row: number): string | null => values[codes[row] ?? -1] ?? null;

/** A whole number that names a row, whether or not a constraint says so. */
export const numbersRows = (table: Table, { name, kind }: Column): boolean =>
  kind === 'integer' &&
  (/(^|_)id$/i.test(name) ||
    /[a-z]I[dD]$/.test(name) ||
    [table.primaryKey, ...table.foreignKeys.map(({ columns }) => columns)].flat().includes(name));

/** Of the tables that the queries name and their parents: the keys, what is felt, and what a check ties to that. */
export function columnsToTrace(felt: Felt, { tables, dialect }: Catalog): Map<Table, Column[]> {
  const named = new Set(felt.tables);
  for (const { foreignKeys } of named)
    for (const table of tables) if (foreignKeys.some(({ parent }) => parent === table.id)) named.add(table);
  const referred = tables.flatMap(({ foreignKeys }) => foreignKeys);
  const columnsOf = (table: Table): Column[] => {
    if (!named.has(table)) return [];
    const names = [
      ...table.primaryKey,
      ...table.foreignKeys.flatMap(({ columns }) => columns),
      ...referred.flatMap(({ parent, parentColumns }) => (parent === table.id ? parentColumns : [])),
      ...table.columns.filter((each) => felt.columns.has(each) || numbersRows(table, each)).map(({ name }) => name),
    ];
    const ties = [
      ...table.checks.map(({ columns }) => columns),
      ...table.indexes
        .filter(({ isUnique }) => isUnique)
        .map(({ keys, where }) => columnsIn([...keys.map(({ sql }) => sql), where].join(), table.columns, dialect)),
    ];
    for (const tie of ties) if (tie.some((name) => names.includes(name))) names.push(...tie);
    return table.columns.filter(({ name, generated }) => names.includes(name) && !generated);
  };
  return new Map(
    tables
      .map((table): [Table, Column[]] => [table, unique([...ledgerColumnsOf(table), ...columnsOf(table)])])
      .filter(([table, columns]) => table.rows > 0 && columns.length > 0),
  );
}

class CellWriter {
  private readonly places = new Map<string, number>();
  private readonly codes: number[] = [];

  add(value: string | null): void {
    if (value !== null && !this.places.has(value)) this.places.set(value, this.places.size);
    this.codes.push(value === null ? -1 : (this.places.get(value) ?? -1));
  }

  cells(): Cells {
    return { values: [...this.places.keys()], codes: Int32Array.from(this.codes) };
  }
}

/** A table that will be smaller than it is gives only as many rows as it will have. One that may not be read is absent. */
export async function readTraces(
  source: Source,
  wanted: Map<Table, Column[]>,
  sizes: Map<Table, number>,
): Promise<Map<Table, Trace>> {
  const traces = new Map<Table, Trace>();
  await source.inSnapshot(async () => {
    for (const [table, columns] of wanted) {
      const writers = columns.map(() => new CellWriter());
      const share = Math.min(1, Math.min(MOST_ROWS, sizes.get(table) ?? 0) / table.rows);
      let rows = 0;
      const read = await source.read(table, columns, share, (batch) => {
        for (const row of batch) writers.forEach((writer, at) => writer.add(row[at] ?? null));
        rows += batch.length;
      });
      if (read === 'forbidden' || rows === 0) continue;
      const cells = writers.map((writer, at): [Column, Cells] => [columns[at] as Column, writer.cells()]);
      traces.set(table, { rows, isWhole: read === 'whole', columns: new Map(cells) });
    }
  });
  return traces;
}

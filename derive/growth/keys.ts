// Which tables are copied when a workload grows, and which of their columns must differ from copy to copy.
import { columnOf, type Column, type Table } from '../catalog.ts';
import { ledgerColumnsOf } from '../privacy/ledgers.ts';
import { foreignKeysOf, uniqueKeysOf } from '../queries/keys.ts';

/** A smaller table is taken for a list of kinds or settings, which does not grow with the business. */
const FEWEST_ROWS = 100;
const NAMES_A_ROW = /(^|_)id$|[a-z]Id$/;

/** The columns that differ, for each table that grows. */
export type Growth = Map<Table, Set<Column>>;

export type ColumnTest = (table: Table, column: Column) => boolean;

/** A copy of a row refers to the same copy of its parent. Returns whether any column was added. */
function followParents(growth: Growth): boolean {
  const sizeOf = (): number => [...growth.values()].reduce((size, columns) => size + columns.size, 0);
  const before = sizeOf();
  for (const [table, differing] of growth)
    for (const { parent, columns, parentColumns } of table.foreignKeys) {
      const [, ofParent = []] = [...growth].find(([{ id }]) => id === parent) ?? [];
      for (const { name } of ofParent)
        if (parentColumns.includes(name)) differing.add(columnOf(table, columns[parentColumns.indexOf(name)]!));
    }
  return sizeOf() > before;
}

/**
 * `namesRows` tells a column that is no key, and is used like one. A table with a unique key that no column can keep
 * unique stays as it is.
 */
export function growthOf(all: readonly Table[], canDiffer: ColumnTest, namesRows: ColumnTest = () => false): Growth {
  const free = (table: Table, columns: readonly Column[]): Column[] =>
    columns.filter(
      (column) => !column.generated && foreignKeysOf(table, column).length === 0 && canDiffer(table, column),
    );
  const isKey = (table: Table, { name, kind }: Column): boolean =>
    kind !== 'text' && (NAMES_A_ROW.test(name) || table.primaryKey.join() === name);
  const tables = all.filter((table) => table.rows >= FEWEST_ROWS && ledgerColumnsOf(table).length === 0);
  const growth: Growth = new Map(
    tables.map((table) => [
      table,
      new Set(free(table, table.columns).filter((column) => isKey(table, column) || namesRows(table, column))),
    ]),
  );
  for (;;) {
    while (followParents(growth));
    const clashes = [...growth].flatMap(([table, differing]) =>
      uniqueKeysOf(table)
        .map((key) => table.columns.filter(({ name }) => key.includes(name)))
        .filter((key) => !key.some((column) => differing.has(column)))
        .map((key) => ({ table, column: free(table, key).at(-1) })),
    );
    // One that is only waiting for its parent's key comes last.
    const next = clashes.find(({ column }) => column) ?? clashes[0];
    if (!next) return growth;
    if (next.column) growth.get(next.table)?.add(next.column);
    else return growthOf(tables.toSpliced(tables.indexOf(next.table), 1), canDiffer, namesRows);
  }
}

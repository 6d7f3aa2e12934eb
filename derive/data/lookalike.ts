// Lookalike data: rows with the source's counts, widths, NULLs, distinct values and skew, which keep its constraints
// and hold none of its values. The columns that the queries feel follow the real rows, through a `Model`. The others
// are dealt independently.
import { maxBy, unique } from '../../core/base/collections.ts';
import { formatCount } from '../../core/base/format.ts';
import { DIALECTS } from '../../core/databases/index.ts';
import { columnOf, type Column, type Constant, type ForeignKey, type Table, type ValueType } from '../catalog.ts';
import type { Loss } from '../schema/losses.ts';
import type { Source } from '../sources/source.ts';
import { columnsIn } from '../sql-text.ts';
import { columnValues } from './column-values.ts';
import type { Judge, Values } from './judge.ts';
import type { Model } from './model.ts';
import { guessedProfile, scaledProfile, type ColumnProfile, type TableProfile } from './profile.ts';
import { placeOf } from './rules.ts';
import { seedOf } from './shuffle.ts';
import { columnSlot, modelledSlot, referenceSlot, type Parent, type Slot } from './slots.ts';
import { TableMaker } from './table-maker.ts';
import { numbersRows } from './trace.ts';

export interface RowSink {
  take(table: Table, rows: Values[]): Promise<void>;
  /** Forgets every row. */
  clear(): Promise<void>;
}

const MOST_PASSES = 3;

/** Parents come before their children. A cycle is broken at a key that can be NULL, where there is one. */
function inOrder(tables: readonly Table[]): Table[] {
  const left = new Map(tables.map((table) => [table.id, table]));
  const waitsFor = (table: Table): ForeignKey[] =>
    table.foreignKeys.filter(({ parent }) => parent !== table.id && left.has(parent));
  const order: Table[] = [];
  while (left.size > 0) {
    const all = [...left.values()];
    const ready = all.filter((table) => waitsFor(table).length === 0);
    const canWait = (table: Table): boolean =>
      waitsFor(table).every(({ columns }) => columns.some((name) => columnOf(table, name).isNullable));
    for (const table of ready.length > 0 ? ready : [all.find(canWait) ?? all[0]!]) {
      order.push(table);
      left.delete(table.id);
    }
  }
  return order;
}

function fitting(key: ValueType, child: ValueType): ValueType {
  if (child.kind !== 'text') return child.kind === key.kind || key.kind === 'integer' ? key : child;
  return key.kind === 'text' && (child.length ?? Infinity) < (key.length ?? Infinity)
    ? { ...key, length: child.length }
    : key;
}

/** A smallint can refer only to the first rows of a large table. */
const firstRowsOf = (parent: Parent): Parent => ({
  get rows() {
    return Math.min(parent.rows, 2 ** 15 - 1);
  },
  valueAt: (row, place) => parent.valueAt(row, place),
});

class Planner {
  readonly makers: Map<string, TableMaker>;
  private readonly order: Table[];
  private readonly judge: Judge;
  private readonly model: Model;
  private readonly constants = new Map<Column, string[]>();
  /** A key's values must also fit the columns that refer to it, which may be declared otherwise. */
  private readonly keyTypes = new Map<Column, ValueType>();

  constructor({ source, sizes, constants, judge, model }: LookalikeJob) {
    const { tables } = source.catalog;
    this.model = model;
    this.order = inOrder(tables);
    this.judge = judge;
    const incoming = Map.groupBy(
      tables.flatMap(({ foreignKeys }) => foreignKeys),
      ({ parent }) => parent,
    );
    this.makers = new Map(
      this.order.map((table) => {
        const names = unique(incoming.get(table.id)?.flatMap(({ parentColumns }) => parentColumns) ?? []);
        const places = names.map((name) => placeOf(table, name));
        return [table.id, new TableMaker(table, sizes.get(table)!, places, judge)];
      }),
    );
    for (const table of tables)
      for (const child of table.foreignKeys.flatMap(({ columns }) => columns.map((name) => columnOf(table, name))))
        for (const key of this.upstream(table, child))
          this.keyTypes.set(key, fitting(this.keyTypes.get(key) ?? key, child));
    for (const { table: id, column: name, value } of constants) {
      const table = this.makers.get(id)?.table;
      const column = table && columnOf(table, name);
      // A value of a foreign key must be in its parent too.
      for (const each of column ? this.upstream(table, column) : [])
        this.constants.set(each, unique([...(this.constants.get(each) ?? []), value]));
    }
  }

  async slotsOf(table: Table, real: TableProfile | undefined): Promise<Slot[]> {
    const rows = this.makers.get(table.id)!.wanted;
    const keys = table.foreignKeys
      .filter(({ columns }) => !columns.some((name) => columnOf(table, name).generated))
      .map((key) => ({ key, givable: key.columns.filter((name) => !this.leadsBack(table, key, name)) }))
      .sort(
        (a, b) =>
          Number(a.givable.length < a.key.columns.length) - Number(b.givable.length < b.key.columns.length) ||
          b.givable.length - a.givable.length,
      );
    const uniqueKeys = [
      table.primaryKey,
      ...table.indexes
        .filter(({ isUnique, where }) => isUnique && !where)
        .map(({ keys }) => unique(keys.flatMap(({ sql }) => columnsIn(sql, table.columns, this.judge.dialect)))),
    ].filter(({ length }) => length > 0);
    const isUnique = (names: readonly string[]): boolean =>
      uniqueKeys.some((key) => key.every((name) => names.includes(name)));
    const profileOf = (column: Column, factor?: number): ColumnProfile =>
      real
        ? scaledProfile(real.get(column.name)!, table.rows, rows, factor)
        : guessedProfile(column, rows, this.constants.get(column)?.length ?? 0);

    // Where a row is there several times, a key's first column tells the copies apart, unless a parent's copies do.
    const differing = uniqueKeys.flatMap((key) =>
      key.some((name) => keys.some(({ givable }) => givable.includes(name)) || (key.length > 1 && isUnique([name])))
        ? []
        : key.slice(0, 1),
    );

    const slots: Slot[] = [];
    for (const [place, column] of table.columns.entries()) {
      if (column.generated || keys.some(({ givable }) => givable.includes(column.name))) continue;
      const isDistinct = isUnique([column.name]) || (!real && column.identity !== undefined);
      const profile = { ...profileOf(column), ...(isDistinct && { distinct: rows, common: [] }) };
      const type = this.keyTypes.get(column) ?? column;
      const values = await columnValues(table, column, type, profile, this.constants.get(column) ?? [], this.judge);
      const seed = seedOf(table.id, column.name);
      const slot = columnSlot(place, values, { ...column, profile: values.profile, isUnique: isDistinct, seed });
      const own = await this.model.settle(table, column, type, values, differing.includes(column.name));
      slots.push(own ? modelledSlot(slot, own, isDistinct && numbersRows(table, column)) : slot);
    }
    for (const { key, givable } of keys) {
      const parent = this.makers.get(key.parent)!;
      const pairs = key.columns.map((name, at): [number, number] => [
        placeOf(table, name),
        placeOf(parent.table, key.parentColumns[at]!),
      ]);
      const own = pairs.filter(
        ([place], at) => givable.includes(key.columns[at]!) && !slots.some(({ places }) => places.includes(place)),
      );
      const columns = own.map(([place]) => table.columns[place]!);
      const profiles = (own.length > 0 ? columns : [columnOf(table, key.columns[0]!)]).map((column) =>
        profileOf(column, parent.wanted / (parent.table.rows || 1)),
      );
      const profile = maxBy(profiles, ({ distinct }) => distinct)!;
      const nullable = own.map(([place]) => place).filter((place) => table.columns[place]!.isNullable);
      slots.push(
        referenceSlot({
          parent: columns.length === 1 && columns[0]!.base === 'int2' ? firstRowsOf(parent) : parent,
          isToItself: parent.table === table,
          own,
          shared: pairs.filter((pair) => !own.includes(pair)),
          nullable,
          parentRows: this.model.parentRows(table, key),
          constants: this.constants.get(columns[0]!) ?? [],
          profile: real ? profile : { ...profile, distinct: Math.ceil(rows / 4) },
          isUnique: isUnique(columns.map(({ name }) => name)),
          isNullable: nullable.length > 0,
          seed: seedOf(table.id, key.name),
        }),
      );
    }
    return slots;
  }

  /** The column, and every column that it takes its values from. */
  private upstream(table: Table, column: Column, found = new Set<Column>()): Set<Column> {
    if (found.has(column)) return found;
    found.add(column);
    for (const { columns, parent, parentColumns } of table.foreignKeys) {
      const { table: above } = this.makers.get(parent)!;
      const name = parentColumns[columns.indexOf(column.name)];
      if (name !== undefined) this.upstream(above, columnOf(above, name), found);
    }
    return found;
  }

  /** Whether the column would end up taking its value from itself, by way of a table that is not made yet. */
  private leadsBack(table: Table, { columns, parent, parentColumns }: ForeignKey, name: string): boolean {
    const { table: above } = this.makers.get(parent)!;
    return (
      this.order.indexOf(above) >= this.order.indexOf(table) &&
      this.upstream(above, columnOf(above, parentColumns[columns.indexOf(name)]!)).has(columnOf(table, name))
    );
  }
}

export interface LookalikeJob {
  source: Source;
  sizes: Map<Table, number>;
  /** Its rows, if it has any, say nothing of the application's. */
  isBare: boolean;
  constants: readonly Constant[];
  judge: Judge;
  model: Model;
  report(activity: string): void;
}

export async function makeLookalike(job: LookalikeJob, sink: RowSink): Promise<Loss[]> {
  const { source, sizes } = job;
  const planner = new Planner(job);
  const makers = [...planner.makers.values()];
  const losses: Loss[] = [];
  for (const [at, maker] of makers.entries()) {
    const { table } = maker;
    job.report(`Planning the rows, ${Math.floor((100 * at) / makers.length)} %`);
    const hasRows = !job.isBare && table.rows > 0;
    const profile = hasRows ? await source.profile(table) : undefined;
    if (hasRows && !profile)
      losses.push({
        kind: 'Statistics',
        name: table.id,
        missingOn: DIALECTS,
        reason: 'the role may not read its rows',
      });
    maker.slots = await planner.slotsOf(table, profile);
  }
  // One table's lack of room may take room from another.
  for (let hasShrunk = true; hasShrunk;) {
    hasShrunk = false;
    for (const maker of makers) {
      const room = maker.room();
      hasShrunk ||= room < maker.wanted;
      maker.wanted = Math.min(maker.wanted, room);
    }
  }
  for (let pass = 1; ; pass++) {
    for (const maker of makers) maker.restart();
    for (const maker of makers) await maker.make((rows) => sink.take(maker.table, rows));
    if (pass === MOST_PASSES || !makers.some(({ hasMisled }) => hasMisled)) break;
    await sink.clear();
  }
  for (const { table, rows } of makers.filter((maker) => maker.rows < sizes.get(maker.table)!))
    losses.push({
      kind: 'Rows',
      name: `${table.id} (${formatCount(rows)} of ${formatCount(sizes.get(table)!)})`,
      missingOn: DIALECTS,
      reason: 'no more were found that keep its keys and checks',
    });
  return losses;
}

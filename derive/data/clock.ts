// A query for "the last day" must find as much a month after the derive. So the set-up moves each column that a query
// compares with the database's clock, by the time that has passed. Other times stay, and so do the log's bounds on them.
import { timestamp } from '../../core/script/generators.ts';
import type { Dialect } from '../../core/databases/index.ts';
import { columnOf, quoteName, quoteText, type Catalog, type Column, type Table } from '../catalog.ts';
import { sqlOf } from '../privacy/reach.ts';
import type { Definition } from '../schema/definition.ts';
import type { Loss } from '../schema/losses.ts';
import type { Source } from '../sources/source.ts';
import { columnsIn } from '../sql-text.ts';
import type { Target } from '../target.ts';
import { isClocked, type Felt } from './felt.ts';
import { DAY_MS, msOf, timeFormOf, type TimeForm } from './masks/timeline.ts';

const MINUTE_MS = 60_000;
/** A time beyond this, such as the last day of 9999, stands for never. */
const FARTHEST_MS = 500 * 365 * DAY_MS;

/** In whole minutes, so that two databases that are set up one after the other move alike. */
function movedSql(column: Column, form: TimeForm, dialect: Dialect, anchorMs: number, nowMs?: number): string {
  const name = quoteName(column.name);
  const unitMs = form.kind === 'day' ? DAY_MS : MINUTE_MS;
  const now = nowMs ? quoteText(`${timestamp(nowMs)}Z`) : "'now'";
  const epoch =
    dialect === 'sqlite'
      ? `unixepoch(${now})`
      : `floor(extract(epoch FROM ${nowMs ? `timestamptz ${now}` : 'now()'}))::bigint`;
  const seconds = `(${epoch} / ${unitMs / 1000} - ${Math.floor(anchorMs / unitMs)}) * ${unitMs / 1000}`;
  if (form.kind === 'epoch')
    return `CASE WHEN ${name} > 0 THEN ${name} + ${seconds} * ${1000 / form.unitMs} ELSE ${name} END`;
  const separator = form.kind === 'day' ? undefined : form.separator;
  if (dialect === 'sqlite') {
    const format = separator ? `%Y-%m-%d${separator}%H:%M:%S` : '%Y-%m-%d';
    const head = `strftime('${format}', substr(${name}, 1, 19), (${seconds}) || ' seconds')`;
    return `coalesce(${head} || substr(${name}, 20), ${name})`;
  }
  const passed = `${seconds} * interval '1 second'`;
  if (column.kind !== 'text') return `${name} + ${passed}`;
  const format = separator ? `YYYY-MM-DD"${separator}"HH24:MI:SS` : 'YYYY-MM-DD';
  return `to_char(left(${name}, 19)::timestamp + ${passed}, '${format}') || substr(${name}, 20)`;
}

/** Any other column may hold times that were still to come. */
const isOfThePast = ({ name }: Column): boolean =>
  /^last|(ed|seen|sent|made)_?(at|on|time|ts|date)?$/i.test(name) &&
  !/expir|publish|schedul|plann|expect|estimat|lock/i.test(name);

/** The moment that a file's rows are of: the end of its log, or its latest row if it was saved after that. */
export async function momentOf(source: Source, felt: Felt, logEndMs: number): Promise<number> {
  const nowMs = Date.now();
  let latestMs = logEndMs;
  for (const table of felt.tables)
    for (const column of table.columns.filter((each) => isClocked(felt, each) && isOfThePast(each)))
      await source.inSnapshot(async () => {
        await source.read(table, [column], 1, (rows) => {
          const values = rows.flatMap(([value]) => value ?? []);
          const form = timeFormOf(column, values.slice(0, 100), { isClocked: true });
          for (const value of values) latestMs = Math.max(latestMs, (form && msOf(value, form)) || 0);
        });
      });
  return Math.min(nowMs, latestMs);
}

function partitionKeyOf({ id, sql }: Table, definitions: readonly Definition[]): string | undefined {
  const own = definitions.find(({ kind, name }) => kind === 'Table' && [id, sql.postgres].includes(name));
  return own && / PARTITION BY (.*)$/s.exec(sqlOf(own))?.[1];
}

export class Clock {
  /** The moment that the rows are of. */
  readonly anchorMs: number;
  readonly losses: Loss[] = [];
  private readonly catalog: Catalog;
  private readonly felt: Felt;
  /** Some values of each column that may move, which tell how it writes its times. */
  private readonly examples = new Map<Column, string[]>();
  private readonly moved = new Set<Column>();

  constructor(catalog: Catalog, felt: Felt, anchorMs: number) {
    this.catalog = catalog;
    this.felt = felt;
    this.anchorMs = anchorMs;
  }

  /** From the anchor, in ms, for a logged time that meets a column which the set-up moves. */
  distanceOf(column: Column | undefined, text: string): number | undefined {
    const form = column && this.moved.has(column) && timeFormOf(column, [text], { isClocked: true });
    const distanceMs = form ? msOf(text, form) - this.anchorMs : NaN;
    return Math.abs(distanceMs) < FARTHEST_MS ? distanceMs : undefined;
  }

  see(table: Table, rows: readonly (readonly unknown[])[]): void {
    if (!table.columns.some((column) => isClocked(this.felt, column))) return;
    for (const [at, column] of table.columns.entries())
      if (!this.examples.get(column)?.length)
        this.examples.set(column, rows.flatMap((row) => (row[at] ? String(row[at] as string) : [])).slice(0, 100));
  }

  /** After the rows, and before their keys and triggers. */
  async move(targets: readonly Target[], definitions: readonly Definition[]): Promise<void> {
    const nowMs = Date.now();
    const all = new Map(this.catalog.tables.map((table) => [table, this.formsIn(table)]));
    const pins = this.pinsAmong(all, definitions);
    for (const [table, forms] of all) {
      if (forms.size === 0) continue;
      const partitionKey = partitionKeyOf(table, definitions);
      const pinned = pins.get(table);
      if (pinned) {
        this.losses.push({
          kind: 'Passing time',
          name: `${table.id}.${pinned.name}`,
          missingOn: targets.map(({ dialect }) => dialect),
        });
        continue;
      }
      for (const target of targets)
        await target.rewrite(table, partitionKey !== undefined, (column, isNow) => {
          const form = forms.get(column);
          return form && movedSql(column, form, target.dialect, this.anchorMs, isNow ? nowMs : undefined);
        });
      for (const column of forms.keys()) this.moved.add(column);
    }
  }

  /** For each table that must stay put, the column that holds it. A time that is compared with one of its own stays too. */
  private pinsAmong(all: Map<Table, Map<Column, TimeForm>>, definitions: readonly Definition[]): Map<Table, Column> {
    const pins = new Map<Table, Column>();
    for (const [table, forms] of all)
      for (const [column, form] of forms)
        if (
          this.isPinned(table, column, partitionKeyOf(table, definitions)) ||
          this.isNamedExactly(table, column, form)
        )
          pins.set(table, column);
    for (const pinned of pins.keys())
      for (const [table, forms] of all)
        for (const column of forms.keys())
          if (
            !pins.has(table) &&
            [...(this.felt.columns.get(column)?.peers ?? [])].some((it) => all.get(pinned)?.has(it))
          )
            pins.set(table, column);
    return pins;
  }

  /** With the times that a check ties to them. */
  private formsIn(table: Table): Map<Column, TimeForm> {
    const forms = new Map<Column, TimeForm>();
    const add = (column: Column): void => {
      const examples = this.examples.get(column) ?? [];
      const form = timeFormOf(column, examples, { isClocked: isClocked(this.felt, column) });
      if (form && examples.length > 0 && !column.generated) forms.set(column, form);
    };
    table.columns.filter((column) => isClocked(this.felt, column)).forEach(add);
    for (const { name } of forms.keys())
      for (const { columns, isBounds } of table.checks)
        if (!isBounds && columns.includes(name)) columns.forEach((each) => add(columnOf(table, each)));
    return forms;
  }

  /** By its value, a prefix, or as the key of an hour's totals. A logged value moves by the millisecond, and would miss its rows. */
  private isNamedExactly(table: Table, column: Column, form: TimeForm): boolean {
    const keys = [
      table.primaryKey,
      ...table.indexes.map((it) => (it.isUnique ? it.keys.map((key) => key.column) : [])),
    ];
    const isBucket =
      form.kind !== 'day' &&
      keys.flat().includes(column.name) &&
      !!this.examples.get(column)?.every((value) => msOf(value, form) % MINUTE_MS === 0);
    const isMatched = form.kind !== 'day' && this.felt.matched.has(column);
    return isBucket || isMatched || !!this.felt.columns.get(column)?.ways.has('prefixed');
  }

  /** Moved, its rows might have no partition or parent, or break a check that names a date. */
  private isPinned(table: Table, { name }: Column, partitionKey = ''): boolean {
    const { tables, dialect } = this.catalog;
    return (
      columnsIn(partitionKey, table.columns, dialect).includes(name) ||
      table.checks.some(({ sql, columns }) => columns.includes(name) && /'\d{4}-/.test(sql)) ||
      table.foreignKeys.some(({ columns }) => columns.includes(name)) ||
      tables.some(({ foreignKeys }) =>
        foreignKeys.some((key) => key.parent === table.id && key.parentColumns.includes(name)),
      )
    );
  }
}

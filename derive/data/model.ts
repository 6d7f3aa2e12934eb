// What ties lookalike rows to the real ones: each is modelled on a row of its table's trace, through the same masks
// that the log's values go through.
import { columnOf, type Column, type ForeignKey, type Relation, type Table, type ValueType } from '../catalog.ts';
import { ledgerColumnsOf } from '../privacy/ledgers.ts';
import { isNumber } from '../privacy/rules.ts';
import type { ColumnValues } from './column-values.ts';
import type { Disguise, Meeting } from './disguise.ts';
import { WORD } from './felt.ts';
import { MaskChooser, type Study } from './masks/choose.ts';
import { Tickets, type Mask } from './masks/mask.ts';
import { rankMask } from './masks/ranks.ts';
import { msOf, SOME_MOMENT } from './masks/timeline.ts';
import { UUID } from './masks/tokens.ts';
import { shuffle } from './shuffle.ts';
import { NULL_RANK } from './spread.ts';
import { cellAt, numbersRows, type Cells, type Trace } from './trace.ts';

/** A column's values, by the number of the lookalike row. */
export type OwnValues = (row: number) => string | null;

const PROBES = 200;

export class Model implements Disguise {
  private readonly study: Study;
  private readonly sizes: Map<Table, number>;
  private readonly chooser: MaskChooser;
  private readonly tables = new Map<Column, Table>();
  private readonly masks = new Map<Column, Mask>();
  private readonly ownValues = new Map<Column, OwnValues>();
  private readonly finders = new Map<string, (key: string) => number>();
  private readonly terms: Set<string>;

  constructor(study: Study, sizes: Map<Table, number>) {
    this.study = study;
    this.sizes = sizes;
    this.chooser = new MaskChooser(study);
    this.terms = new Set([...study.felt.columns.values()].flatMap(({ terms }) => [...terms]));
    for (const table of study.catalog.tables) for (const column of table.columns) this.tables.set(column, table);
  }

  follows(relation: Relation): boolean {
    const { traces, catalog } = this.study;
    return catalog.views.some((view) => view === relation) ? traces.size > 0 : traces.has(relation as Table);
  }

  value(text: string, meeting: Meeting): string {
    const { keeper } = this.study;
    if (meeting.as === 'key') return keeper.shown(text, (piece) => keeper.asKey(piece));
    if (meeting.as === 'amount') return keeper.shown(text, () => ({ isAmount: true, isArgument: !isNumber(text) }));
    const column = 'column' in meeting ? this.originOf(meeting.column) : undefined;
    const mask = column && this.masks.get(column);
    if (!column || !mask) return this.unplaced(text);
    switch (meeting.as) {
      case 'pattern':
        return mask.pattern?.(text) ?? (this.isWhole(text, column) ? mask.of(text) : this.chooser.words(text));
      case 'bound':
        return mask.bound?.(text) ?? mask.of(text);
      case 'element':
      case 'member':
        return mask.part?.(text) ?? this.unplaced(text);
      default:
        return this.inSample(text, column, meeting) ?? mask.of(text);
    }
  }

  /**
   * Settles the mask of a column that refers to no other, and gives its rows' values if it is traced. `mustDiffer` is
   * whether a unique key counts on it to tell the copies of a row apart.
   */
  async settle(
    table: Table,
    column: Column,
    type: ValueType,
    { style, profile, passing }: ColumnValues,
    mustDiffer: boolean,
  ): Promise<OwnValues | undefined> {
    const { chooser } = this;
    const trace = this.study.traces.get(table);
    const cells = trace?.columns.get(column);
    const values = cells?.values ?? [];
    const copies = trace ? Math.ceil((this.sizes.get(table) ?? 0) / trace.rows) : 1;
    const isOrdered = chooser.feels(column, 'ranged', 'sorted');
    const keepsShares = !numbersRows(table, column) && chooser.feels(column, 'ranged', 'prefixed');
    const grows =
      copies > 1 && (mustDiffer || (!keepsShares && profile.distinct >= (values.length * (1 + copies)) / 2));

    const isLedger = cells && ledgerColumnsOf(table).includes(column);
    // Only a count of rows fills the gaps of a sample.
    const isCounted = trace?.isWhole === false && table.primaryKey.join() === column.name && column.kind === 'integer';
    const isChecked = table.checks.some(({ columns }) => columns.join() === column.name);
    let mask: Mask | undefined = chooser.choose(table, column);
    if (isLedger) mask = ledgerMask(cells.values, mask ?? chooser.tokens);
    let made =
      mask && !isCounted && (cells || !isChecked) ? values.map((value) => mask?.of(value) ?? value) : undefined;
    if (mask && made) {
      const probed = values.filter((_, at) => at % Math.ceil(values.length / PROBES) === 0);
      const probes = [0, ...(grows ? [copies - 1] : [])].flatMap((copy) =>
        probed.map((value) => mask?.of(value, copy) ?? value),
      );
      const fits = (value: string): boolean =>
        type.kind === 'text' ? value.length <= (type.length ?? Infinity) : Math.abs(Number(value) || 0) <= mostOf(type);
      if (!made.every(fits) || !probes.every(fits) || (await passing(probes)).length < probes.length) made = undefined;
    }
    if (!mask || !made) {
      const ranks = rankMask(style, values, isOrdered || isCounted, grows ? copies : 1, profile.distinct);
      const ranked = (mask = grows || isCounted ? ranks : chooser.withNamed(column, ranks));
      made = values.map((value) => ranked.of(value));
    }
    this.masks.set(column, mask);
    if (!trace || !cells) return undefined;
    const own = ownValuesOf(trace, cells, made, grows ? mask : undefined, mustDiffer);
    this.ownValues.set(column, own);
    return own;
  }

  /** For each row, the parent's row that it refers to. Undefined unless both tables are traced. */
  parentRows(table: Table, { columns, parent: id, parentColumns }: ForeignKey): ((row: number) => number) | undefined {
    const { traces, catalog } = this.study;
    const parent = catalog.tables.find((each) => each.id === id);
    const [trace, above] = [traces.get(table), parent && traces.get(parent)];
    const keyAt =
      trace &&
      keyReader(
        trace,
        columns.map((name) => columnOf(table, name)),
      );
    const find = parent && this.finder(parent, parentColumns);
    if (!trace || !above || !keyAt || !find) return undefined;
    const parentRows = this.sizes.get(parent) ?? 0;
    return (row) => {
      const key = keyAt(row % trace.rows);
      if (key === undefined) return NULL_RANK;
      const first = find(key);
      const copies = above.isWhole ? Math.ceil((parentRows - first) / above.rows) : 1;
      return first + (Math.floor(row / trace.rows) % Math.max(1, copies)) * above.rows;
    };
  }

  /** From a real key to its lookalike row. One that the trace lacks gets a row of its own, while they last. */
  private finder(table: Table, names: readonly string[]): ((key: string) => number) | undefined {
    const id = JSON.stringify([table.id, names]);
    const trace = this.study.traces.get(table);
    const keyAt =
      trace &&
      keyReader(
        trace,
        names.map((name) => columnOf(table, name)),
      );
    if (!trace || !keyAt || this.finders.has(id)) return this.finders.get(id);
    const size = Math.max(1, this.sizes.get(table) ?? 0);
    const rows = new Map<string | undefined, number>();
    for (let row = Math.min(trace.rows, size) - 1; row >= 0; row--) rows.set(keyAt(row), row);
    const [strangers, scattered] = [new Tickets(), shuffle(size, 1)];
    const find = (key: string): number => rows.get(key) ?? scattered(strangers.of(key) % size);
    this.finders.set(id, find);
    return find;
  }

  /** A sample lacks most of what the log looks for, so some other row's value takes its place. */
  private inSample(text: string, column: Column, meeting: Meeting): string | undefined {
    const table = this.tables.get(column);
    const isSought = meeting.as === 'equal' || ('column' in meeting && meeting.column !== column);
    if (!table || !isSought || this.study.traces.get(table)?.isWhole !== false || /json|array|bool/.test(column.kind))
      return undefined;
    const row = this.study.keeper.hasFewValues(column) ? undefined : this.finder(table, [column.name])?.(text);
    return (row === undefined ? undefined : this.ownValues.get(column)?.(row)) ?? undefined;
  }

  /** A pattern with no wildcard, for a column that is not searched, is an equality. */
  private isWhole(pattern: string, column: Column): boolean {
    return !/[%*]/.test(pattern) && column.kind === 'text' && !this.chooser.feels(column, 'searched');
  }

  /** The column whose mask it shares: the key that it refers to, or for a view's, a table's of that name. */
  private originOf(given: Column): Column | undefined {
    const { catalog, felt } = this.study;
    const isSame = ({ name, kind }: Column): boolean => name === given.name && kind === given.kind;
    let column = this.tables.has(given) ? given : [...felt.columns.keys()].find(isSame);
    for (let hops = catalog.tables.length; column && hops > 0 && !this.masks.has(column); hops--) {
      const { name } = column;
      const key = this.tables.get(column)?.foreignKeys.find(({ columns }) => columns.includes(name));
      const parent = catalog.tables.find(({ id }) => id === key?.parent);
      column = parent?.columns.find((each) => each.name === key?.parentColumns[key.columns.indexOf(name)]);
    }
    return column;
  }

  private unplaced(text: string): string {
    const { chooser } = this;
    const { keeper } = this.study;
    const words = isNumber(text) ? [] : (text.toLowerCase().match(WORD) ?? []);
    const isSought = words.some((word) => this.terms.has(word));
    const evidence = {
      isArgument: !isNumber(text) && !isSought,
      isEnumerated: keeper.isEnumLabel(text),
      isName: !isSought && !chooser.tokens.has(text) && keeper.asKey(text).isName,
    };
    if (/^(true|false|[tf])$/i.test(text) || keeper.keeps(text, evidence)) return text;
    if (UUID.test(text) || isFinite(msOf(text, SOME_MOMENT))) return chooser.text(text);
    if (/^(\{.*\}|\[.*\])$/s.test(text)) return keeper.shown(text, (piece) => keeper.asKey(piece));
    if (isSought) return chooser.words(text);
    // A weight or a share must keep its size.
    if (isNumber(text) && text.includes('.')) return keeper.shown(text, () => ({ isAmount: true }));
    return words.length > 0 && chooser.tokens.has(text) ? chooser.tokens.of(text) : keeper.shown(text, () => ({}));
  }
}

function mostOf({ kind, base, length, scale = 0 }: ValueType): number {
  if (kind === 'decimal' && length) return 10 ** (length - scale) - 10 ** -scale;
  return { int2: 2 ** 15 - 1, int4: 2 ** 31 - 1 }[base] ?? Infinity;
}

/** Undefined unless every one of the columns is traced. A key with a NULL in it is undefined. */
function keyReader({ columns }: Trace, wanted: readonly Column[]): ((row: number) => string | undefined) | undefined {
  const all = wanted.flatMap((column) => columns.get(column) ?? []);
  if (all.length < wanted.length) return undefined;
  return (row) => {
    const parts = all.map((cells) => cellAt(cells, row));
    return parts.includes(null) ? undefined : parts.join('\0');
  };
}

/** `growing` gives each copy of a row another value. One that a sample has twice is a common one, and stays whole. */
function ownValuesOf(
  trace: Trace,
  cells: Cells,
  made: string[],
  growing: Mask | undefined,
  mustDiffer: boolean,
): OwnValues {
  const { codes, values } = cells;
  const sightings = new Uint8ClampedArray(growing && !trace.isWhole && !mustDiffer ? values.length : 0);
  if (sightings.length > 0) for (const code of codes) sightings[code] = (sightings[code] ?? 0) + 1;
  return (row) => {
    const code = codes[row % trace.rows] ?? -1;
    const value = values[code];
    if (value === undefined) return null;
    const isCopy = growing && row >= trace.rows && (sightings[code] ?? 0) < 2;
    return isCopy ? growing.of(value, Math.floor(row / trace.rows)) : (made[code] ?? null);
  };
}

/** What the ledger holds stays. Anything else that the log sets beside it is a value like any other. */
function ledgerMask(values: readonly string[], others: Mask): Mask {
  const held = new Set(values);
  return { of: (value) => (held.has(value) ? value : others.of(value)) };
}

// One table's lookalike rows, and the keys that its children take from them.
import type { Table } from '../catalog.ts';
import { BATCH_ROWS } from '../sources/source.ts';
import { BatchMaker } from './batch-maker.ts';
import type { Judge, Values } from './judge.ts';
import { rulesOf } from './rules.ts';
import type { Parent, Slot } from './slots.ts';

export class TableMaker implements Parent {
  readonly table: Table;
  /** In the order in which they are filled. */
  slots: Slot[] = [];
  /** How many are to be made. */
  wanted: number;
  /** Whether a table that was made before this one, or this one itself, has taken keys that then changed. */
  hasMisled = false;
  private readonly judge: Judge;
  /** The columns that foreign keys lead to. */
  private readonly keyPlaces: readonly number[];
  private made: { rows: number; keys: Map<number, Values> } | undefined;
  private dealt: ((row: number) => number)[] | undefined;
  private isMade = false;
  private wasAskedEarly = false;

  constructor(table: Table, wanted: number, keyPlaces: readonly number[], judge: Judge) {
    this.table = table;
    this.wanted = wanted;
    this.keyPlaces = keyPlaces;
    this.judge = judge;
  }

  get rows(): number {
    return this.made?.rows ?? this.wanted;
  }

  /** In a cycle of keys it is asked before it is made, and answers with what the row will first be dealt. */
  valueAt(row: number, place: number): string | null {
    this.wasAskedEarly ||= !this.isMade;
    if (this.made) return this.made.keys.get(place)![row] ?? null;
    const values: Values = [];
    const fill = (wanted: number): void => {
      const at = this.slots.findIndex(({ places }) => places.includes(wanted));
      this.slots[at]?.shared.forEach(fill);
      this.slots[at]?.fill(values, this.ranksOf()[at]!(row), row);
    };
    fill(place);
    return values[place] ?? null;
  }

  /** The most rows that its keys have room for. */
  room(): number {
    if (this.slots.some((slot) => slot.capacity() === 0 && !slot.isNullable && slot.places.length > 0)) return 0;
    const { uniques } = rulesOf(
      this.table,
      this.slots.map((slot) => ({ ...slot, isDistinct: false })),
      this.judge,
    );
    const rooms = uniques
      .filter(({ where, slots }) => !where && !slots.some(({ isNullable }) => isNullable))
      .map(({ slots }) => slots.reduce((product, slot) => product * slot.capacity(), 1));
    return Math.min(...rooms);
  }

  /** Before each pass over the tables. What the last pass made is then the best guess at what this one will. */
  restart(): void {
    this.isMade = this.wasAskedEarly = this.hasMisled = false;
  }

  async make(take: (rows: Values[]) => Promise<void>): Promise<void> {
    const { table, slots, keyPlaces } = this;
    this.dealt = undefined;
    const ranksOf = this.ranksOf();
    const batch = new BatchMaker(table, slots, this.judge);
    const made = { rows: 0, keys: new Map(keyPlaces.map((place): [number, Values] => [place, []])) };
    for (let first = 0; first < this.wanted && (first === 0 || made.rows > 0); first += BATCH_ROWS) {
      const rows = await batch.make(first, Math.min(BATCH_ROWS, this.wanted - first), ranksOf);
      for (const [place, keys] of made.keys) for (const values of rows) keys.push(values[place]!);
      made.rows += rows.length;
      if (rows.length > 0) await take(rows);
    }
    this.hasMisled =
      this.wasAskedEarly &&
      (made.rows !== this.rows ||
        [...made.keys].some(([place, keys]) => keys.some((key, row) => key !== this.valueAt(row, place))));
    this.made = made;
    this.isMade = true;
  }

  private ranksOf(): ((row: number) => number)[] {
    return (this.dealt ??= this.slots.map((slot) => slot.deal(this.wanted)));
  }
}

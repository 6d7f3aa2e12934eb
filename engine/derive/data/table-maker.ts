// One table's lookalike rows: dealt from its slots, judged, and repaired until they pass.
import { maxBy } from '../../../core/base/collections.ts';
import { Random } from '../../../core/script/random.ts';
import type { Table } from '../catalog.ts';
import { BATCH_ROWS } from '../sources/source.ts';
import type { Judge, Values } from './judge.ts';
import { keyOf, Repairer, rulesOf, seenWith, type CheckRule, type Draft, type UniqueRule } from './rules.ts';
import { seedOf } from './shuffle.ts';
import type { Parent, Slot } from './slots.ts';

const FEWEST_ATTEMPTS = 40;
const MOST_ATTEMPTS = 400;
/** A few rows get more attempts each, since there are fewer of them to stumble on a solution. */
const TRIES = 20_000;
const MODELS = 256;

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

class BatchMaker {
  private readonly table: Table;
  private readonly slots: readonly Slot[];
  private readonly judge: Judge;
  private readonly random: Random;
  private readonly repairer: Repairer;
  private readonly uniques: UniqueRule[];
  private checks: CheckRule[];
  /** Rows that passed everything, and until there is one, rows that passed each check. */
  private readonly models: Draft[] = [];
  private readonly partModels = new Map<CheckRule, Draft>();

  constructor(table: Table, slots: Slot[], judge: Judge) {
    this.table = table;
    this.slots = slots;
    this.judge = judge;
    this.random = new Random(seedOf(table.id));
    this.repairer = new Repairer(table, slots, this.random);
    ({ checks: this.checks, uniques: this.uniques } = rulesOf(table, slots, judge));
  }

  /** Fewer than `count` where some could not be made to pass. */
  async make(first: number, count: number, ranksOf: readonly ((row: number) => number)[]): Promise<Values[]> {
    const drafts = Array.from({ length: count }, (_, at): Draft => {
      const row = first + at;
      const draft = { row, values: this.table.columns.map(() => null), ranks: ranksOf.map((rankOf) => rankOf(row)) };
      this.slots.forEach((slot, index) => slot.fill(draft.values, draft.ranks[index]!, row));
      return draft;
    });
    const failures = new Map<CheckRule, number>();
    let pending = drafts;
    for (let attempt = 0; pending.length > 0 && attempt < MOST_ATTEMPTS; attempt++) {
      if (attempt >= FEWEST_ATTEMPTS && attempt * pending.length > TRIES) break;
      pending = await this.tryOnce(pending, attempt, failures);
    }
    // Rows are of more use than a check that none can be made to pass. Loading them will report it as lost.
    const hopeless = maxBy([...failures], ([rule, times]) => (rule.isBounds ? 0 : times))?.[0];
    if (this.models.length === 0 && hopeless && !hopeless.isBounds) {
      this.checks = this.checks.filter((rule) => rule !== hopeless);
      return this.make(first, count, ranksOf);
    }
    const left = new Set(pending);
    return drafts.filter((draft) => !left.has(draft)).map(({ values }) => values);
  }

  /** Returns the drafts that failed, changed for another try. */
  private async tryOnce(drafts: Draft[], attempt: number, failures: Map<CheckRule, number>): Promise<Draft[]> {
    const { table, slots, judge, repairer, models } = this;
    const references = [...slots.entries()].filter(([, slot]) => !slot.alternative);
    const unfilled = drafts.map(
      ({ values, ranks, row }) => references.find(([at, slot]) => !slot.fill(values, ranks[at]!, row))?.[1],
    );
    const rows = drafts.map(({ values }) => values);
    for (const [place, column] of table.columns.entries())
      if (column.generated) {
        const results = await judge.evaluate(table, column.generated, rows, column);
        rows.forEach((values, at) => (values[place] = results?.[at] ?? null));
      }
    const verdicts: (Values | undefined)[] = [];
    for (const { sql } of this.checks) verdicts.push(await judge.evaluate(table, sql, rows));
    const keys: (string | undefined)[][] = [];
    for (const rule of this.uniques) keys.push(await this.keysOf(rule, rows));

    return drafts.filter((draft, at) => {
      const broken = this.checks.filter((_, index) => verdicts[index]?.[at] !== null);
      if (models.length === 0)
        for (const rule of this.checks)
          if (broken.includes(rule)) failures.set(rule, (failures.get(rule) ?? 0) + 1);
          else this.partModels.set(rule, structuredClone(draft));
      for (const rule of broken)
        repairer.forCheck(
          draft,
          rule,
          attempt,
          models[this.random.uint32() % models.length] ?? this.partModels.get(rule),
        );
      if (unfilled[at]) repairer.forSlot(draft, unfilled[at]);
      if (unfilled[at] || broken.length > 0) return true;
      const held = this.uniques.flatMap((rule, index) => {
        const key = keys[index]![at];
        return key === undefined ? [] : { rule, key };
      });
      const taken = held.find(({ rule, key }) => seenWith(rule, key).has(key));
      if (taken) repairer.forUnique(draft, taken.rule, attempt);
      else {
        for (const { rule, key } of held) seenWith(rule, key).add(key);
        models[models.length < MODELS ? models.length : draft.row % MODELS] = draft;
      }
      return taken !== undefined;
    });
  }

  private async keysOf(rule: UniqueRule, rows: Values[]): Promise<(string | undefined)[]> {
    const { table, judge } = this;
    const parts: (Values | undefined)[] = [];
    for (const key of rule.keys)
      parts.push(typeof key === 'number' ? rows.map((values) => values[key]!) : await judge.evaluate(table, key, rows));
    const included = rule.where && (await judge.evaluate(table, `CASE WHEN ${rule.where} THEN 1 END`, rows));
    return rows.map((_, at) =>
      included && included[at] === null
        ? undefined
        : keyOf(
            rule,
            parts.map((part) => part?.[at] ?? null),
          ),
    );
  }
}

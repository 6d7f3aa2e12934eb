// What a made-up row must satisfy, and how one that does not is changed for another try.
import { unique } from '../../core/base/collections.ts';
import type { Random } from '../../core/script/random.ts';
import { quoteName, type Table } from '../catalog.ts';
import { columnsIn } from '../sql-text.ts';
import { failing, type Judge, type Values } from './judge.ts';
import type { Slot } from './slots.ts';
import { NULL_RANK } from './spread.ts';
import { successor } from './styles.ts';

export interface Draft {
  row: number;
  values: Values;
  /** Each slot's. */
  ranks: number[];
}

export interface CheckRule {
  sql: string;
  slots: Slot[];
  isBounds?: boolean;
}

export interface UniqueRule {
  /** The places of its columns, or its expressions. */
  keys: (number | string)[];
  where?: string;
  hasEqualNulls?: boolean;
  slots: Slot[];
  /** In shards, since one set holds only 16 million. */
  seen: Set<string>[];
  /** How far a search through every combination has come. */
  cursor: number;
}

const SHARDS = 16;

export const placeOf = ({ columns }: Table, name: string): number => columns.findIndex((each) => each.name === name);

/** The columns that follow from others: generated ones, and those that a check such as `total = net + tax` defines. */
export function formulasOf(table: Table, slots: readonly Slot[], { dialect }: Judge): { place: number; sql: string }[] {
  const defined = table.checks.flatMap(({ sql: check, columns }) => {
    const [, name = '', sql = ''] = /^("[^"]+"|\w+) *= *(.+)$/s.exec(check.replace(/^\((.*)\)$/s, '$1')) ?? [];
    const place = placeOf(table, columnsIn(name, table.columns, dialect)[0] ?? '');
    const isFree = slots.some((slot) => slot.alternative && !slot.isDistinct && slot.places[0] === place);
    const isOfOthers = columns.length > 1 && columnsIn(sql, table.columns, dialect).length === columns.length - 1;
    return isFree && isOfOthers && !/\b(and|or|any)\b/i.test(sql) ? { place, sql } : [];
  });
  return [...defined, ...table.columns.flatMap(({ generated }, place) => (generated ? { place, sql: generated } : []))];
}

export function rulesOf(table: Table, all: Slot[], { dialect }: Judge): { checks: CheckRule[]; uniques: UniqueRule[] } {
  const named = (sql: string): string[] => columnsIn(sql, table.columns, dialect);
  const slotsOf = (names: readonly string[]): Slot[] =>
    unique(
      names.flatMap((name) => {
        const place = placeOf(table, name);
        const { generated } = table.columns[place]!;
        if (generated) return slotsOf(named(generated).filter((each) => each !== name));
        return all.filter(({ places }) => places.includes(place));
      }),
    );
  const checks = [
    ...table.checks,
    ...table.columns
      .filter(({ generated, isNullable }) => generated && !isNullable)
      .map(({ name }) => ({ sql: `${quoteName(name)} IS NOT NULL`, columns: [name] })),
  ].map((check) => ({ ...check, sql: failing(check.sql), slots: slotsOf(check.columns) }));

  const primary = { keys: table.primaryKey.map((column) => ({ column, sql: quoteName(column) })), where: undefined };
  const uniques = [primary, ...table.indexes.filter(({ isUnique, method }) => isUnique || method === 'exclusion')]
    .filter(({ keys }) => keys.length > 0)
    .map((index): UniqueRule => ({
      ...index,
      keys: index.keys.map(({ column, sql }) => (column === undefined ? sql : placeOf(table, column))),
      slots: slotsOf([...index.keys.flatMap(({ sql }) => named(sql)), ...named(index.where ?? '')]),
      seen: Array.from({ length: SHARDS }, () => new Set()),
      cursor: 0,
    }));
  // A column that no repair touches stays distinct, and then its keys need no memory.
  const isTouched = (slot: Slot): boolean =>
    checks.some(({ slots }) => slots.includes(slot)) ||
    all.some(({ shared }) => shared.includes(slot.places[0]!)) ||
    uniques.some(({ slots, keys }) => slots.includes(slot) && !keys.includes(slot.places[0]!));
  const isSafe = ({ slots, hasEqualNulls }: UniqueRule): boolean =>
    !hasEqualNulls && slots.some((slot) => slot.isDistinct && !isTouched(slot));
  return { checks, uniques: uniques.filter((rule) => !isSafe(rule)) };
}

/** Undefined where the row takes no part in the rule. Case is ignored, as some collations do. */
export const keyOf = (rule: UniqueRule, parts: Values): string | undefined =>
  parts.includes(null) && !rule.hasEqualNulls ? undefined : parts.join('\0').toLowerCase();

export const seenWith = ({ seen }: UniqueRule, key: string): Set<string> =>
  seen[(key.charCodeAt(0) + key.charCodeAt(key.length - 1)) % SHARDS || 0]!;

const TRIES_AT_RANDOM = 8;

export class Repairer {
  private readonly table: Table;
  private readonly slots: readonly Slot[];
  private readonly random: Random;

  constructor(table: Table, slots: readonly Slot[], random: Random) {
    this.table = table;
    this.slots = slots;
    this.random = random;
  }

  /** `model` is a row that passed. */
  forCheck(draft: Draft, { slots }: CheckRule, attempt: number, model: Draft | undefined): void {
    const { random } = this;
    if ((attempt < 2 || attempt % 7 === 0) && this.reorder(draft, slots)) return;
    if (model && attempt % 3 !== 0) return this.imitate(draft, slots, model, attempt > 2);
    // The share of NULLs that a check wants is unknown, so each try has its own.
    const [nullChance, changeChance] = [random.fraction() ** 2, attempt < 3 ? 0 : random.fraction()];
    const sure = this.pick(slots);
    for (const slot of slots.filter((each) => each === sure || random.fraction() < changeChance)) {
      const isNull = slot.isNullable && random.fraction() < nullChance;
      this.set(draft, slot, isNull ? NULL_RANK : this.anyRank(slot, attempt));
      if (!isNull && attempt > 2 && random.fraction() < 0.6)
        draft.values[slot.places[0]!] = slot.alternative?.(random) ?? draft.values[slot.places[0]!]!;
    }
  }

  forUnique(draft: Draft, rule: UniqueRule, attempt: number): void {
    const { slots, keys } = rule;
    if (attempt >= TRIES_AT_RANDOM && !rule.where && keys.every((key) => typeof key === 'number')) {
      // Where nearly every combination is taken, chance would not find the last ones.
      const sizes = slots.map((slot) => (slot.alternative ? slot.size : slot.capacity()));
      for (const end = sizes.reduce((product, size) => product * size, 1); rule.cursor < end;) {
        let rest = rule.cursor++;
        slots.forEach((slot, at) => {
          this.set(draft, slot, rest % sizes[at]!);
          rest = Math.floor(rest / sizes[at]!);
        });
        const key = keyOf(
          rule,
          keys.map((place) => draft.values[place]!),
        );
        if (key === undefined || !seenWith(rule, key).has(key)) return;
      }
    }
    const slot = this.pick(slots);
    const isNull = slot?.isNullable && attempt > 2 * TRIES_AT_RANDOM && this.random.fraction() < 0.5;
    if (slot) this.set(draft, slot, isNull ? NULL_RANK : this.anyRank(slot, attempt));
  }

  /** For a foreign key that found no parent to agree with the rest of the row. */
  forSlot(draft: Draft, slot: Slot): void {
    for (const each of this.slots)
      if (each === slot || each.places.some((place) => slot.shared.includes(place)))
        this.set(draft, each, this.anyRank(each, 0));
  }

  private pick<T>(items: readonly T[]): T | undefined {
    return items[this.random.uint32() % items.length];
  }

  /** Among those dealt at first, and then among ever more. */
  private anyRank(slot: Slot, attempt: number): number {
    const reach = Math.max(1, slot.size) * 2 ** Math.max(slot.isDistinct ? 1 : 0, (attempt - TRIES_AT_RANDOM) / 2);
    return Math.floor(this.random.fraction() * Math.min(slot.capacity(), reach, 1e6 + 2 * slot.size));
  }

  private set(draft: Draft, slot: Slot, rank: number): void {
    draft.ranks[this.slots.indexOf(slot)] = rank;
    slot.fill(draft.values, rank, draft.row);
  }

  /** Most checks of two like columns want one above the other. */
  private reorder({ values }: Draft, slots: readonly Slot[]): boolean {
    const { columns } = this.table;
    const places = slots.flatMap((slot) => (slot.alternative && !slot.isDistinct ? slot.places : []));
    const [low, high] = places.filter((place) => values[place] !== null && !/text|bool/.test(columns[place]!.kind));
    if (high === undefined || columns[low!]!.type.postgres !== columns[high]!.type.postgres) return false;
    if (values[low!] === values[high]) values[high] = successor(columns[high]!, values[high]!);
    else [values[low!], values[high]] = [values[high]!, values[low!]!];
    return true;
  }

  /** Takes the model's NULLs and its choices among few values, or all of its values that may repeat. */
  private imitate(draft: Draft, slots: readonly Slot[], model: Draft, isWhole: boolean): void {
    for (const slot of slots) {
      const isNullIn = ({ values }: Draft): boolean => slot.places.some((place) => values[place] === null);
      if (isNullIn(model) || (!slot.isDistinct && (isWhole || slot.size < 20))) {
        draft.ranks[this.slots.indexOf(slot)] = model.ranks[this.slots.indexOf(slot)]!;
        for (const place of slot.places) draft.values[place] = model.values[place]!;
      } else if (isNullIn(draft)) this.set(draft, slot, this.anyRank(slot, 0));
    }
  }
}

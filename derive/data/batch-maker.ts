// Makes a table's rows a batch at a time: each is dealt from its slots, judged, and repaired until it passes.
import { maxBy } from '../../core/base/collections.ts';
import { Random } from '../../core/script/random.ts';
import type { Table } from '../catalog.ts';
import type { Judge, Values } from './judge.ts';
import {
  formulasOf,
  keyOf,
  Repairer,
  rulesOf,
  seenWith,
  type CheckRule,
  type Draft,
  type UniqueRule,
} from './rules.ts';
import { seedOf } from './shuffle.ts';
import type { Slot } from './slots.ts';

const FEWEST_ATTEMPTS = 40;
const MOST_ATTEMPTS = 400;
/** A few rows get more attempts each, since there are fewer of them to stumble on a solution. */
const TRIES = 20_000;
const MODELS = 256;

export class BatchMaker {
  private readonly table: Table;
  private readonly slots: readonly Slot[];
  private readonly judge: Judge;
  private readonly random: Random;
  private readonly repairer: Repairer;
  private readonly uniques: UniqueRule[];
  private readonly formulas: ReturnType<typeof formulasOf>;
  private checks: CheckRule[];
  /** Rows that passed everything, and until there is one, rows that passed each check. */
  private readonly models: Draft[] = [];
  private readonly partModels = new Map<CheckRule, Draft>();

  constructor(table: Table, slots: Slot[], judge: Judge) {
    this.table = table;
    this.slots = slots;
    this.judge = judge;
    this.random = new Random(seedOf(table.id));
    this.formulas = formulasOf(table, slots, judge);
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
    for (const { place, sql } of this.formulas) {
      const results = await judge.evaluate(table, sql, rows, table.columns[place]);
      // Where a check gives NULL it asks nothing.
      const isGenerated = table.columns[place]!.generated !== undefined;
      rows.forEach((values, at) => (values[place] = results?.[at] ?? (isGenerated ? null : values[place]!)));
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

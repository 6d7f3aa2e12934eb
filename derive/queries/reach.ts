// How many rows of a large table a script reaches. Its rare keys are given others to choose from, where those would do.
import { sum, unique } from '../../core/base/collections.ts';
import { forEachDialect } from '../../core/databases/index.ts';
import { chosen, isChoice, type Logged } from '../../core/script/replay.ts';
import type { Column, Table } from '../catalog.ts';
import { isTable } from '../translation/tree.ts';
import { digitsOfUuid } from '../values.ts';
import { rowsNamedAt } from './interchange.ts';
import { foreignKeysOf, tableOf } from './keys.ts';
import type { Kind } from './kinds.ts';
import type { Speller } from './logged-values.ts';
import type { Widening } from './settle.ts';
import type { Mention } from './statements.ts';
import { countOf, KeysSeen, type Others } from './unseen.ts';
import type { Variable, Variables } from './variables.ts';
import type { Workshop } from './workshop.ts';

/** A smaller table is in the cache whichever rows are asked for. */
const FEWEST_ROWS = { toWiden: 10_000, toTell: 100_000 };
const FEWEST_SEEN_ONCE = 50;

/** The large tables of which a script meets under half of the rows that the application does. */
export interface Narrowness {
  asLogged: Table[];
  widened: Table[];
}

export class Reach {
  readonly narrowIn: Narrowness = { asLogged: [], widened: [] };
  private readonly kind: Kind;
  private readonly variables: Variables;
  private readonly workshop: Workshop;
  private readonly widenings = new Map<Variable, { key: Column; others: Map<string, Others> }>();

  constructor(kind: Kind, variables: Variables, workshop: Workshop) {
    this.kind = kind;
    this.variables = variables;
    this.workshop = workshop;
  }

  /** Once it is settled which variables are replayed. */
  async findWidening(): Promise<Widening> {
    for (const group of this.groups()) {
      const mentions = group.flatMap((variable) => variable.mentions);
      const searches = mentions.flatMap((mention) => this.searchAt(mention) ?? []);
      const key = searches.find(({ table }) => table.rows >= FEWEST_ROWS.toWiden)?.column;
      const seen =
        key && /^(integer|decimal|text|uuid|bytes)$/.test(key.kind) && (await this.keysSeenAt(mentions, key));
      if (!seen || seen.once.size < FEWEST_SEEN_ONCE || seen.width < 2) continue;
      const named = mentions.map((mention) => rowsNamedAt(mention, this.kind, this.workshop));
      const isFree = group.every(({ batches, standIns }) => !batches && !standIns) && !named.includes(undefined);
      const others = await seen.othersAmong(isFree ? named.flatMap((each) => each ?? []) : [], this.workshop.scratch);
      for (const variable of others.size > 0 ? group : []) this.widenings.set(variable, { key, others });

      const used = seen.all.length + seen.once.size * (seen.width - 1);
      const large = searches.filter(({ table, isRead }) => isRead && table.rows >= FEWEST_ROWS.toTell);
      const narrowWith = (added: number): Table[] =>
        large.map(({ table }) => table).filter(({ rows }) => 2 * (seen.all.length + added) < Math.min(used, rows));
      this.narrowIn.asLogged.push(...narrowWith(0));
      this.narrowIn.widened.push(...narrowWith(sum([...others.values()].map((each) => countOf(each) - 1))));
    }
    return (mention, spell) => this.widened(mention, spell);
  }

  private widened(mention: Mention, spell: Speller): Speller {
    const widening = this.widenings.get(this.variables.of(mention));
    if (!widening) return spell;
    return (raw) => {
      const values = spell(raw);
      const found = widening.others.get(this.keyIn(raw, spell, widening.key) ?? '');
      return forEachDialect((dialect): Logged => {
        const from = values[dialect];
        if (Array.isArray(found))
          return { oneOf: found.map((key) => this.workshop.logged.keyAs(mention, raw, key, dialect)) };
        return found && (typeof from === 'string' || typeof from === 'number') ? { from, ...found } : from;
      });
    };
  }

  /** As the source's database writes it. Undefined for a NULL, or a number that a double cannot hold. */
  private keyIn(raw: string, spell: Speller, { kind }: Column): string | undefined {
    const { dialect } = this.kind.catalog;
    const value = spell(raw)[dialect];
    if (typeof value !== 'string') return typeof value === 'number' ? String(value) : undefined;
    const isRespelled = kind === 'uuid' && dialect === 'postgres';
    return isRespelled ? digitsOfUuid(value).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-') : value;
  }

  private async keysSeenAt(mentions: readonly Mention[], key: Column): Promise<KeysSeen> {
    const spellers = new Map<Mention, Speller>();
    for (const mention of mentions) spellers.set(mention, await this.workshop.logged.spellerOf(mention, false));
    const keysIn = (at: number): string[] =>
      [...spellers].flatMap(
        ([{ sent }, spell]) => sent?.[at]?.flat().flatMap((raw) => this.keyIn(raw, spell, key) ?? []) ?? [],
      );
    return new KeysSeen(
      this.kind.occurrences.flatMap((_, at) => unique(keysIn(at))),
      key,
    );
  }

  /** Variables that hold keys of one table go together, as do two accounts and the list that locks them. */
  private groups(): Variable[][] {
    const { variables, kind } = this;
    const sent = kind.queries.flatMap(({ mentions }) => mentions.filter((mention) => mention.sent));
    const originsOf = ({ mentions }: Variable): Column[] =>
      mentions.flatMap((it) => variables.originOf(it) ?? it.flow?.column ?? []);
    let groups: Variable[][] = [];
    for (const variable of unique(sent.map((it) => variables.of(it))).filter((each) => variables.isReplayed(each))) {
      const origins = originsOf(variable);
      const related = groups.filter((group) => group.flatMap(originsOf).some((origin) => origins.includes(origin)));
      groups = [...groups.filter((group) => !related.includes(group)), [...related.flat(), variable]];
    }
    return groups;
  }

  /** The table in which it makes the database look for rows: by a test, or to check a foreign key. */
  private searchAt(mention: Mention): { table: Table; column: Column; isRead: boolean } | undefined {
    const { use, column } = mention.flow ?? mention;
    if (!use || !column || mention.constant) return undefined;
    if (mention.role === 'equal' || mention.flow?.isWritten === false)
      return isTable(use.relation) ? { table: use.relation, column, isRead: true } : undefined;
    const [foreign] = mention.role === 'written' ? foreignKeysOf(use.relation, column) : [];
    return foreign && { table: tableOf(this.kind.catalog, foreign.parent), column, isRead: false };
  }
}

/** The same occurrence with only its logged keys. */
export const asLogged = (line: string): string =>
  JSON.stringify(JSON.parse(line, (_, value: Logged) => (isChoice(value) ? chosen(value, 0) : value)));

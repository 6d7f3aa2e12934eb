// Which of a transaction's logged keys may give way to other rows' keys, with no change in what its statements find.
import { groupsOf, sum, unique } from '../../core/base/collections.ts';
import { forEachDialect } from '../../core/databases/index.ts';
import type { Logged } from '../../core/script/replay.ts';
import { quoteName, type Column, type Relation, type Table } from '../catalog.ts';
import { isTable } from '../translation/tree.ts';
import { changedBy, isFilteredBy, joinsIn, keyNamedBy } from './conditions.ts';
import { checksOn, foreignKeysOf, isIndexed, isInUniqueKey, tableOf } from './keys.ts';
import type { Kind } from './kinds.ts';
import type { Speller } from './logged-values.ts';
import type { Mention, Query } from './statements.ts';
import { countOf, KeysSeen, type Others } from './unseen.ts';
import { isAttributeName, type Variable, type Variables } from './variables.ts';
import type { Workshop } from './workshop.ts';

/** A smaller table is in the cache whichever rows are asked for. */
const FEWEST_ROWS = { toWiden: 10_000, toTell: 100_000 };
const FEWEST_SEEN_ONCE = 50;

/** The rows that a mention names. Another must have the same values in `alike` to take one's place. */
interface Named {
  table: Table;
  key: string[];
  column: Column;
  alike: Column[];
}

export class Reach {
  /** The large tables of which the script meets under half of the rows that the application does. */
  readonly narrowIn = new Set<Relation>();
  private readonly kind: Kind;
  private readonly variables: Variables;
  private readonly workshop: Workshop;
  /** They go on with rows that scripts made. */
  private readonly handedRows: readonly Query[];
  private readonly others = new Map<Variable, Map<string, Others>>();

  constructor(kind: Kind, variables: Variables, workshop: Workshop, handedRows: readonly Query[]) {
    this.kind = kind;
    this.variables = variables;
    this.workshop = workshop;
    this.handedRows = handedRows;
  }

  /** Once it is settled which variables are replayed. */
  async widen(): Promise<void> {
    const own = this.kind.catalog.dialect;
    for (const group of this.groups()) {
      const mentions = group.flatMap((variable) => variable.mentions);
      const anchor = mentions.find((mention) => this.rowsOf(mention) >= FEWEST_ROWS.toWiden);
      if (!anchor?.column || !/^(integer|text|uuid)$/.test(anchor.column.kind)) continue;
      const spellers = new Map<Mention, Speller>();
      for (const mention of mentions) spellers.set(mention, await this.workshop.logged.spellerOf(mention, false));
      const keysIn = (at: number): string[] =>
        [...spellers].flatMap(([{ sent }, spell]) => sent?.[at]?.flat().flatMap((raw) => keyIn(spell(raw)[own])) ?? []);
      const seen = new KeysSeen(
        this.kind.occurrences.flatMap((_, at) => unique(keysIn(at))),
        anchor.column,
      );
      if (seen.once.size < FEWEST_SEEN_ONCE || seen.width < 2) continue;
      const others = await this.othersFor(group, seen);
      for (const variable of group) this.others.set(variable, others);
      const reached = seen.all.length + sum([...others.values()].map((each) => countOf(each) - 1));
      const used = seen.all.length + seen.once.size * (seen.width - 1);
      for (const mention of mentions) {
        const rows = mention.role === 'equal' ? this.rowsOf(mention) : 0;
        if (mention.use && rows >= FEWEST_ROWS.toTell && 2 * reached < Math.min(used, rows))
          this.narrowIn.add(mention.use.relation);
      }
    }
  }

  widened(mention: Mention, spell: Speller): Speller {
    const others = this.others.get(this.variables.of(mention));
    if (!others?.size) return spell;
    return (raw) => {
      const values = spell(raw);
      const found = others.get(keyIn(values[this.kind.catalog.dialect])[0] ?? '');
      return forEachDialect((dialect): Logged => {
        const from = values[dialect];
        if (Array.isArray(found))
          return { oneOf: found.map((key) => this.workshop.logged.keyAs(mention, raw, key, dialect)) };
        return found && (typeof from === 'string' || typeof from === 'number') ? { from, ...found } : from;
      });
    };
  }

  /** Variables that hold keys of one table go together, as do two accounts and the list that locks them. */
  private groups(): Variable[][] {
    const { variables, kind } = this;
    const all = unique(
      kind.queries.flatMap(({ mentions }) => mentions.filter(({ sent }) => sent).map((it) => variables.of(it))),
    );
    const originsOf = ({ mentions }: Variable): Column[] => mentions.flatMap((it) => variables.originOf(it) ?? []);
    let groups: Variable[][] = [];
    for (const variable of all.filter((each) => variables.isReplayed(each))) {
      const origins = originsOf(variable);
      const related = groups.filter((group) => group.flatMap(originsOf).some((origin) => origins.includes(origin)));
      groups = [...groups.filter((group) => !related.includes(group)), [...related.flat(), variable]];
    }
    return groups;
  }

  /** Of the table in which it looks for rows, itself or through a foreign key. */
  private rowsOf({ role, use, column, constant }: Mention): number {
    if (!use || !column || constant) return 0;
    if (role === 'equal') return isTable(use.relation) ? use.relation.rows : 0;
    const [foreign] = role === 'written' ? foreignKeysOf(use.relation, column) : [];
    return foreign ? tableOf(this.kind.catalog, foreign.parent).rows : 0;
  }

  private async othersFor(group: readonly Variable[], seen: KeysSeen): Promise<Map<string, Others>> {
    const isPlain = group.every(({ batches, standIns }) => !batches && !standIns);
    const found = group.flatMap(({ mentions }) => mentions).map((mention) => this.namedBy(mention));
    const named = found.flatMap((each) => each ?? []);
    const [first] = named;
    if (!isPlain || !first || found.includes(undefined)) return new Map();
    const spans = [];
    for (const each of named) spans.push(each.alike.length === 0 ? await this.fullSpanOf(each) : undefined);
    const full = spans.filter((span) => span !== undefined);
    if (full.length === named.length)
      return seen.stepsWithin(Math.max(...full.map(([low]) => low)), Math.min(...full.map(([, high]) => high)));
    const isOneKey = groupsOf(named, ({ column }) => column).length === 1 && named.every(({ key }) => key.length === 1);
    const alike = unique(named.flatMap((each) => each.alike));
    return isOneKey ? seen.listsIn(first.table, first.column, alike, this.workshop.scratch) : new Map();
  }

  /** Undefined where another key could change what the statement does. */
  private namedBy(mention: Mention): Named[] | undefined {
    const { supply, parents, code } = this.workshop;
    const { use, column, role, member, through, sent, beside } = mention;
    const query = this.kind.queries.find(({ mentions }) => mentions.includes(mention));
    if (!query || !sent || !use || !column || member || through || beside || parents.moves(mention)) return undefined;
    const { relation: table } = use;
    const losesRows = (each: Relation): boolean => supply.keepsItsSize(each) || supply.isSwept(each);
    if (!isTable(table) || losesRows(table) || query.verb === 'delete' || this.handedRows.includes(query))
      return undefined;
    if (query.verb !== 'select' && code.names(table)) return undefined;
    if (role === 'written') {
      if (query.verb !== 'insert' || isInUniqueKey(table, column) || checksOn(table, column).length > 0)
        return undefined;
      const named = foreignKeysOf(table, column).flatMap(({ parent, columns, parentColumns: key }) => {
        const parentTable = tableOf(this.kind.catalog, parent);
        const part = parentTable.columns.filter(({ name }) => name === key[columns.indexOf(column.name)]);
        return part.map((each) => ({ table: parentTable, key, column: each, alike: [] }));
      });
      return supply.deletedFrom(table) > 0 || named.some((each) => losesRows(each.table)) ? undefined : named;
    }
    const key = role === 'equal' ? (keyNamedBy(query, use) ?? this.keyJoinedIn(query, mention)) : undefined;
    const isJoined = joinsIn(query).some((sides) => sides.some((side) => side.column === column));
    const changed = use === query.tree.target ? changedBy(query) : [];
    if (!key?.includes(column.name) || isJoined || changed.some((each) => this.isState(each, query))) return undefined;
    const isFelt = (each: Column): boolean =>
      isFilteredBy(query, each) ||
      (changed.includes(each) && (isIndexed(table, each) || checksOn(table, each).length > 0));
    return [{ table, key, column, alike: table.columns.filter((each) => !key.includes(each.name) && isFelt(each)) }];
  }

  /** A primary key whose other parts come from a join. */
  private keyJoinedIn(query: Query, { use }: Mention): string[] | undefined {
    const given = [...query.mentions.filter(({ role }) => role === 'equal'), ...joinsIn(query).flat()];
    const key = use && isTable(use.relation) ? use.relation.primaryKey : [];
    return key.every((name) => given.some((it) => it.use === use && it.column?.name === name)) ? key : undefined;
  }

  /** Set in ever more rows, it would change what other statements find. */
  private isState(column: Column, update: Query): boolean {
    const given = update.mentions.find((each) => each.column === column && /^(written|step)$/.test(each.role));
    const isVaried = !!given && !given.constant && !isAttributeName(given) && column.kind !== 'boolean';
    const { relation } = update.tree.target ?? {};
    return !isVaried && !!relation && this.workshop.supply.isSearchedBy(relation, column);
  }

  /** Its column's lowest and highest value, if the key's parts are whole numbers and no combination is missing. */
  private async fullSpanOf({ table, key, column }: Named): Promise<[number, number] | undefined> {
    const { dialect, ask } = this.workshop.scratch;
    if (table.columns.some(({ name, kind }) => key.includes(name) && kind !== 'integer')) return undefined;
    const ends = key.map((name) => `min(${quoteName(name)}), max(${quoteName(name)})`);
    const present = key.map((name) => `${quoteName(name)} IS NOT NULL`).join(' AND ');
    const [row = []] = await ask(`SELECT count(*), ${ends.join()} FROM ${table.sql[dialect]} WHERE ${present}`);
    const [rows, ...numbers] = row.map(Number);
    const spans = key.map((_, at): [number, number] => [numbers[2 * at] ?? NaN, numbers[2 * at + 1] ?? NaN]);
    const isFull =
      numbers.every(Number.isSafeInteger) && spans.reduce((size, [low, high]) => size * (high - low + 1), 1) === rows;
    return isFull ? spans[key.indexOf(column.name)] : undefined;
  }
}

/** None for a NULL, a time or a number that a double cannot hold. */
const keyIn = (value: Logged): string[] =>
  typeof value === 'string' || typeof value === 'number' ? [String(value)] : [];

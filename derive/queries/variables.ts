// Which of a transaction's values are one and the same, and which must be new.
import { maxBy, mean, unique } from '../../core/base/collections.ts';
import type { Dialect } from '../../core/databases/index.ts';
import type { Catalog, Column } from '../catalog.ts';
import { checksOn, foreignKeysOf, isKey, isUniqueAlone, hasEqualNulls, originOf } from './keys.ts';
import { onBoth } from './literals.ts';
import { countedColumnsOf } from './numbering.ts';
import { textOf } from './shapes.ts';
import { isAlwaysNull, knownIn, LAST_ROWID, type Mention, type Query } from './statements.ts';

/** An earlier statement gives it. */
export interface Feed {
  returnedBy: Query;
  column: Column;
  /** Of the result, where the statement picks rows. An INSERT is made to return its key. */
  name?: string;
}

/** The keys that one operation's INSERT makes. */
export interface Batch {
  made: Variable;
  /** For each occurrence, the places of the logged ones. */
  keys: Map<string, number>[];
}

export interface Variable {
  mentions: Mention[];
  /** Without one it is replayed where it was logged, and otherwise drawn from rows that exist. */
  source?: 'new' | Feed;
  /** Its logged values would not do a second time. */
  isDrawn?: boolean;
  /** Keys that take the places of its logged ones. */
  standIns?: string[];
  /** Those of its logged values that were keys of these stand for the new ones. */
  batches?: Batch[];
  isAllOfBatches?: boolean;
  /** What stands in the statements, once that is settled. */
  sql?: Record<Dialect, string>;
}

export const NEARLY_ALL = 0.9;
const FEWEST_TO_BE_NO_CHANCE = 5;
const MOST_ATTRIBUTES = 25;
const MANY_SAMPLES = 30;
const SHORTEST_TO_BE_NO_CHANCE = 4;
const SHORTEST_SEQUENCE_TEXT = 8;
const NAMED = /^[:@$%]\(?[a-z_]\w*(\)s)?$/i;

const isNamed = ({ placeholder = '' }: Mention): boolean => NAMED.test(placeholder) && placeholder !== '%s';
export const isUpsert = ({ sql }: Pick<Query, 'sql'>): boolean =>
  /\bon conflict\b|\b(insert or (ignore|replace)|replace into)\b/i.test(sql);
export const updatesOnConflict = (query: Query): boolean =>
  isUpsert(query) && !/\b(do nothing|or ignore)\b/i.test(query.sql);
/** A NULL for SQLite's rowid leaves the key to the database. */
export const givesValue = ({ role, column, constant }: Mention): boolean =>
  role === 'written' && !(column?.identity && /^null$/i.test(constant ?? ''));
export const canBeNew = ({ kind, choices }: Column): boolean =>
  !choices && /^(integer|decimal|text|uuid|bytes)$/.test(kind);
/** It has too few values for every new one to differ. */
export const isNarrow = ({ base, kind, length = Infinity }: Column): boolean =>
  base === 'int2' || (kind === 'text' && length < SHORTEST_SEQUENCE_TEXT);

function agree(a: Mention, b: Mention): boolean {
  const pairs = a.logged.flatMap((text, at) =>
    typeof text === 'string' && b.logged[at] !== undefined ? [text === b.logged[at]] : [],
  );
  return pairs.length > 0 && pairs.filter(Boolean).length >= NEARLY_ALL * pairs.length;
}

const textsIn = ({ sent }: Mention, at: number): string => JSON.stringify(sent?.[at]?.flat().map(textOf));

const isInList = ({ role, depth, sent }: Mention): boolean =>
  role === 'equal' && depth === 1 && !!sent?.every(({ length }) => length === 1);

/** A list and a loop agree if they go through the same values. In `IN (…)`, their order does not matter. */
function agreeAsSent(a: Mention, b: Mention): boolean {
  const sortedIn = ({ sent }: Mention, at: number): string => JSON.stringify(sent?.[at]?.flat().toSorted());
  if (isInList(a) && isInList(b) && a.logged.every((_, at) => sortedIn(a, at) === sortedIn(b, at))) return true;
  if (a.depth !== b.depth || !agree(a, b)) return false;
  return !a.depth || mean(a.logged.map((_, at) => +(textsIn(a, at) === textsIn(b, at)))) >= NEARLY_ALL;
}

export const varietyOf = (mention: Mention): number => unique(knownIn(mention)).length;

/** A text of which the application has only a few, as the name of a setting. */
export const isAttributeName = (mention: Mention): boolean =>
  mention.column?.kind === 'text' &&
  varietyOf(mention) <= MOST_ATTRIBUTES &&
  knownIn(mention).length >= FEWEST_TO_BE_NO_CHANCE * Math.max(1, varietyOf(mention));

/** As in a ticket's number within its tenant. The `given` parts of the key recur, and the INSERT counts the rest. */
const isNumberedWithin = (insert: Query, key: readonly string[], given: readonly Mention[]): boolean =>
  countedColumnsOf(insert).some((name) => key.includes(name)) &&
  given.every((each) => varietyOf(each) < NEARLY_ALL * knownIn(each).length);

export class Variables {
  /** Upserts that meet their keys as often as the application's did, and must not get new ones for the rest. */
  readonly mayConflict = new Set<Query>();
  private readonly byMention = new Map<Mention, Variable>();
  private readonly catalog: Catalog;
  /** The application's, in order. */
  private readonly mentions: Mention[];
  private numberedRows = 0;

  constructor(queries: readonly Query[], catalog: Catalog) {
    this.catalog = catalog;
    this.mentions = queries.flatMap(({ mentions }) => mentions);
    const firsts: [Mention, Query][] = [];
    let lastRow: { source?: Variable['source']; first?: Mention } = {};
    for (const query of queries) {
      // A value with no column of its own joins one that has.
      for (const mention of query.mentions.filter((each) => !each.constant).sort((a, b) => +!a.column - +!b.column)) {
        if (mention.placeholder === LAST_ROWID && lastRow.source) {
          this.join((lastRow.first ??= mention), mention);
          this.of(mention).source = lastRow.source;
          continue;
        }
        const [same] = firsts.find(([earlier, itsQuery]) => this.isSame(earlier, itsQuery, mention, query)) ?? [];
        if (same) this.join(same, mention);
        else firsts.push([mention, query]);
      }
      const column = query.verb === 'insert' && query.tree.columnIn(query.tree.target!.relation, 'rowid');
      if (column) lastRow = { source: { returnedBy: query, column } };
    }
  }

  of(mention: Mention): Variable {
    if (!this.byMention.has(mention)) this.byMention.set(mention, { mentions: [mention] });
    return this.byMention.get(mention)!;
  }

  join(kept: Mention, joining: Mention): void {
    const variable = this.of(kept);
    if (variable === this.of(joining)) return;
    for (const mention of this.of(joining).mentions) {
      variable.mentions.push(mention);
      this.byMention.set(mention, variable);
    }
  }

  isReplayed({ source, sql, isDrawn, mentions }: Variable): boolean {
    return !source && !sql && !isDrawn && mentions.some(({ sent }) => sent);
  }

  isFirstSeenAt(mention: Mention): boolean {
    return this.of(mention).mentions.every((each) => this.placeOf(each) >= this.placeOf(mention));
  }

  /** Takes mentions out of their variable, into one of their own. */
  split(mentions: readonly Mention[]): Variable {
    const variable = { mentions: [...mentions] };
    for (const mention of mentions) {
      const old = this.of(mention);
      old.mentions = old.mentions.filter((each) => each !== mention);
      this.byMention.set(mention, variable);
    }
    return variable;
  }

  /** A logged value that also names other tables' rows must stay what it is there. */
  apart(mention: Mention): Variable {
    const { mentions } = this.of(mention);
    const isOwn = (each: Mention): boolean => each.use?.relation === mention.use?.relation;
    const namesParent = ({ role, column }: Mention): boolean => role === 'equal' && column === this.originOf(mention);
    const namesOthers = mentions.some(
      (each) => each.column && !isOwn(each) && (this.placeOf(each) < this.placeOf(mention) || namesParent(each)),
    );
    // A search for a key that is then inserted only makes sure that it is new.
    const isMadeHere = mentions.some(
      ({ role, use, column }) =>
        role === 'written' &&
        !!use &&
        !!column &&
        isUniqueAlone(use.relation, column) &&
        foreignKeysOf(use.relation, column).length === 0 &&
        mentions.some(
          (each) => each.role === 'equal' && each.column === column && this.placeOf(each) < this.placeOf(mention),
        ),
    );
    return mention.sent && namesOthers && !isMadeHere
      ? this.split(mentions.filter(({ column }) => column === mention.column))
      : this.of(mention);
  }

  isSurelyNew(mention: Mention): boolean {
    const { source, isAllOfBatches = false } = this.of(mention);
    return source === 'new' ? !isNarrow(mention.column!) : source ? !source.name : isAllOfBatches;
  }

  /** Makes these unique keys of an INSERT new. Returns those that it could not, each as the mentions written to it. */
  renewKeys(insert: Query, keys: readonly string[][], mustInsert: boolean): Mention[][] {
    const { relation } = insert.tree.target!;
    const written = insert.mentions.filter((mention) => givesValue(mention) && mention.row !== undefined);
    const atRisk: Mention[][] = [];
    for (const row of unique(written.map((mention) => mention.row))) {
      for (const key of keys) {
        const mentions = written.filter((mention) => mention.row === row && key.includes(mention.column!.name));
        const isNumbered = ({ name, identity, default: given }: Column): boolean =>
          key.includes(name) &&
          !mentions.some(({ column }) => column!.name === name) &&
          (!!identity || /uuid|nextval|random/i.test(given ?? ''));
        if (mentions.length === 0 || relation.columns.some(isNumbered)) continue;
        if (mentions.some(isAlwaysNull) && !hasEqualNulls(relation, key)) continue;
        if (isNumberedWithin(insert, key, mentions)) continue;
        const own = mentions.filter(({ column }) => canBeNew(column!) && foreignKeysOf(relation, column!).length === 0);
        const open = own.filter((mention) => !mention.constant && !this.of(mention).source);
        if (mentions.some((mention) => this.isSurelyNew(mention))) {
          // Rows under one new parent, such as an order's lines, must still differ from each other.
          for (const mention of open.filter(({ sent }) => !sent && own.every((each) => !this.of(each).source))) {
            if (mention.column!.kind === 'integer') this.of(mention).sql = onBoth(String(++this.numberedRows));
            else this.of(mention).source = 'new';
          }
          continue;
        }
        // A row that was picked goes on under its own key.
        // So does an attribute of a row, which other statements ask for by its name.
        const isAttribute = !mustInsert && own.length > 0 && own.length < mentions.length && own.every(isAttributeName);
        if (isAttribute || mentions.some((mention) => typeof this.of(mention).source === 'object')) {
          atRisk.push(mentions);
          continue;
        }
        const free = this.newestOf(open) ?? own.findLast(({ column }) => checksOn(relation, column!).length === 0);
        if (free && !updatesOnConflict(insert)) {
          free.constant = undefined;
          this.apart(free).source = 'new';
        }
        if (!free || !this.isSurelyNew(free)) atRisk.push(mentions);
      }
    }
    return atRisk;
  }

  /** The part of a key that was new: different most often, or else seen nowhere before. */
  newestOf(parts: readonly Mention[]): Mention | undefined {
    const newness = (part: Mention): number => (part.sent ? 2 * varietyOf(part) + +this.isFirstSeenAt(part) : 0);
    return maxBy(parts.toReversed(), newness);
  }

  originOf({ use, column, role, member }: Mention): Column | undefined {
    return column && !member && /^((un)?equal|written)$/.test(role)
      ? originOf(this.catalog, use!.relation, column)
      : undefined;
  }

  private placeOf(mention: Mention): number {
    return this.mentions.indexOf(mention);
  }

  /** In a young database each order has the number of its session and of its line, which makes them no one value. */
  private countsInStep(a: Mention, b: Mention): boolean {
    const counterOf = (mention: Mention): Column[] =>
      [this.originOf(mention) ?? []].flat().filter(({ identity }) => identity);
    const [own] = counterOf(b);
    const others = this.of(a).mentions.flatMap(counterOf);
    const isCopied = b.role === 'written' && b.column === own;
    return !!own && !isCopied && others.length > 0 && !others.includes(own);
  }

  private isSame(a: Mention, ofA: Query, b: Mention, ofB: Query): boolean {
    if (a.sent && b.sent) {
      if (!agreeAsSent(a, b) || this.countsInStep(a, b)) return false;
      const isLong =
        knownIn(a).every(({ length }) => length >= SHORTEST_TO_BE_NO_CHANCE) && (a.column?.kind ?? '') !== 'boolean';
      const origin = this.originOf(a);
      const fewest = a.logged.length >= MANY_SAMPLES ? 2 : FEWEST_TO_BE_NO_CHANCE;
      return (!!origin && origin === this.originOf(b)) || varietyOf(a) >= fewest || isLong;
    }
    if (isNamed(a) && isNamed(b)) return a.placeholder === b.placeholder;
    if (ofA === ofB && /\d/.test(a.placeholder ?? '') && a.placeholder === b.placeholder) return true;
    if (!b.column) return ofA === ofB && varietyOf(a) > 1 && agree(a, b);
    const origin = this.originOf(a);
    if (!origin || !this.originOf(b)) return false;
    const keys = [a, b].filter(({ use, column }) => isKey(use!.relation, column!));
    if (origin !== this.originOf(b))
      return (
        keys.length === 1 && origin.kind === b.column.kind && varietyOf(a) >= FEWEST_TO_BE_NO_CHANCE && agree(a, b)
      );
    if (a.placeholder === undefined) return agree(a, b);
    // With no values to go by, different statements that name the same kind of key mean the same row.
    if (ofA === ofB) return a.column === b.column && ofA.verb === 'insert' && a.role !== b.role;
    return (
      keys.length > 0 && ofA.sql !== ofB.sql && !ofB.mentions.some((each) => this.byMention.get(each) === this.of(a))
    );
  }
}

// Which of a transaction's values are one and the same, and which must be new.
import { unique } from '../../core/base/collections.ts';
import type { Dialect } from '../../core/databases/index.ts';
import type { Catalog, Column } from '../catalog.ts';
import { checksOn, foreignKeysOf, isKey, originOf, uniqueKeysOf } from './keys.ts';
import { onBoth } from './literals.ts';
import { knownIn, LAST_ROWID, type Mention, type Query } from './statements.ts';
import { isTable } from '../translation/tree.ts';

export interface Variable {
  mentions: Mention[];
  /** The script makes it up, or an INSERT gives it back. Otherwise it is drawn from rows that exist. */
  source?: 'new' | { returnedBy: Query; column: Column };
  /** What stands in the statements, once that is settled. */
  sql?: Record<Dialect, string>;
}

const NEARLY_ALL = 0.9;
const FEWEST_TO_BE_NO_CHANCE = 5;
const SHORTEST_SEQUENCE_TEXT = 8;
const NAMED = /^[:@$%]\(?[a-z_]\w*(\)s)?$/i;

const isNamed = ({ placeholder = '' }: Mention): boolean => NAMED.test(placeholder) && placeholder !== '%s';
export const isUpsert = ({ sql }: Query): boolean =>
  /\bon conflict\b|\b(insert or (ignore|replace)|replace into)\b/i.test(sql);
export const updatesOnConflict = (query: Query): boolean =>
  isUpsert(query) && !/\b(do nothing|or ignore)\b/i.test(query.sql);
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

export class Variables {
  private readonly byMention = new Map<Mention, Variable>();
  private readonly catalog: Catalog;
  private numberedRows = 0;

  constructor(queries: readonly Query[], catalog: Catalog) {
    this.catalog = catalog;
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

  isSurelyNew(mention: Mention): boolean {
    const { source } = this.of(mention);
    return source === 'new' ? !isNarrow(mention.column!) : source !== undefined;
  }

  /** Makes an INSERT's keys new. Returns the unique keys that it could not, each as the mentions written to it. */
  renewKeys(insert: Query, later: readonly Query[]): Mention[][] {
    const { relation } = insert.tree.target!;
    const written = insert.mentions.filter(({ role, row }) => role === 'written' && row !== undefined);
    const atRisk: Mention[][] = [];
    for (const row of unique(written.map((mention) => mention.row))) {
      for (const key of uniqueKeysOf(relation)) {
        const mentions = written.filter((mention) => mention.row === row && key.includes(mention.column!.name));
        const isNumbered = ({ name, identity, default: given }: Column): boolean =>
          key.includes(name) &&
          !mentions.some(({ column }) => column!.name === name) &&
          (!!identity || /uuid|nextval|random/i.test(given ?? ''));
        if (mentions.length === 0 || relation.columns.some(isNumbered)) continue;
        const own = mentions.filter(({ column }) => canBeNew(column!) && foreignKeysOf(relation, column!).length === 0);
        const open = own.filter((mention) => !mention.constant && !this.of(mention).source);
        if (mentions.some((mention) => this.isSurelyNew(mention))) {
          // Rows under one new parent, such as an order's lines, must still differ from each other.
          for (const mention of open.filter(() => own.every((each) => !this.of(each).source))) {
            if (mention.column!.kind === 'integer') this.of(mention).sql = onBoth(String(++this.numberedRows));
            else this.of(mention).source = 'new';
          }
          continue;
        }
        const free = open.at(-1) ?? own.findLast(({ column }) => checksOn(relation, column!).length === 0);
        if (free && !updatesOnConflict(insert)) {
          free.constant = undefined;
          this.of(free).source = 'new';
        }
        if (!free || !this.isSurelyNew(free)) atRisk.push(mentions);
      }
    }
    this.feed(insert, later);
    return atRisk;
  }

  /** A log shows no results. A key of the same table that is first seen after the INSERT, and is never seen twice, is its. */
  private feed(insert: Query, later: readonly Query[]): void {
    const { relation } = insert.tree.target!;
    const column = relation.columns.find(({ name }) => isTable(relation) && relation.primaryKey.join() === name);
    if (!column || insert.mentions.some((mention) => mention.role === 'written' && mention.column === column)) return;
    const mentions = later.flatMap((query) => query.mentions);
    const fed = mentions.find((mention) => {
      const [variable, known] = [this.of(mention), knownIn(mention)];
      return (
        !mention.constant &&
        !variable.source &&
        this.originOf(mention) === column &&
        variable.mentions.every((each) => mentions.includes(each)) &&
        unique(known).length >= NEARLY_ALL * known.length
      );
    });
    if (fed) this.of(fed).source = { returnedBy: insert, column };
  }

  private originOf({ use, column, role, member }: Mention): Column | undefined {
    return column && !member && (role === 'equal' || role === 'written')
      ? originOf(this.catalog, use!.relation, column)
      : undefined;
  }

  private isSame(a: Mention, ofA: Query, b: Mention, ofB: Query): boolean {
    if (isNamed(a) && isNamed(b)) return a.placeholder === b.placeholder;
    if (ofA === ofB && /\d/.test(a.placeholder ?? '') && a.placeholder === b.placeholder) return true;
    if (!b.column) return ofA === ofB && unique(knownIn(a)).length > 1 && agree(a, b);
    const origin = this.originOf(a);
    if (!origin || !this.originOf(b)) return false;
    const keys = [a, b].filter(({ use, column }) => isKey(use!.relation, column!));
    if (origin !== this.originOf(b))
      return (
        keys.length === 1 &&
        origin.kind === b.column.kind &&
        unique(knownIn(a)).length >= FEWEST_TO_BE_NO_CHANCE &&
        agree(a, b)
      );
    if (a.placeholder === undefined) return agree(a, b);
    // With no values to go by, different statements that name the same kind of key mean the same row.
    if (ofA === ofB) return a.column === b.column && ofA.verb === 'insert' && a.role !== b.role;
    return (
      keys.length > 0 && ofA.sql !== ofB.sql && !ofB.mentions.some((each) => this.byMention.get(each) === this.of(a))
    );
  }
}

// A like is taken back and a session ends, so their tables keep their size. If such a DELETE made a row for itself, the
// rows of the application's INSERTs would stay for good. So a client deletes those that it inserted earlier.
import { unique } from '../../core/base/collections.ts';
import { as, conjunctsOf } from '../../engine/sql/nodes.ts';
import type { Catalog, Column, Table } from '../catalog.ts';
import { conditionsOf, keyNamedBy } from './conditions.ts';
import { numbered, wordOf } from './draws.ts';
import { isEviction } from './evictions.ts';
import { feedFromInsert } from './feeds.ts';
import { foreignKeysOf } from './keys.ts';
import { rollsBack, rowsACall, stepOf, type Kind } from './kinds.ts';
import { refills } from './refills.ts';
import type { Mention, Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { updatesOnConflict, Variables } from './variables.ts';

/** What `\put` and `\take` pass on of a table's rows. */
export interface Pile {
  name: string;
  table: Table;
  columns: Column[];
}

/** Of a DELETE that picks its own rows. With more, it is a batch. */
const MOST_EVICTED = 1.5;

const writesTo = (table: Table, verb: Query['verb'], { queries }: Kind): Query[] =>
  queries.filter((query) => query.verb === verb && query.tree.target?.relation === table);

/** Whatever the scripts have hung on a row of `table` goes with it, or lets go of it. */
function canGo(table: Table, kind: Kind, supply: Supply, seen: Table[] = []): boolean {
  if (seen.includes(table)) return true;
  return kind.catalog.tables.every((child) =>
    child.foreignKeys.every(({ parent, actions }) => {
      if (parent !== table.id || supply.insertedInto(child) === 0 || /delete set null/i.test(actions)) return true;
      const goes = /delete cascade/i.test(actions) || (child !== table && writesTo(child, 'delete', kind).length > 0);
      return goes && canGo(child, kind, supply, [...seen, table]);
    }),
  );
}

/** Whether the rest of the transaction still finds its rows once `key` has other values than the logged ones. */
function isFreeToChange(key: readonly Mention[], removal: Query, kind: Kind): boolean {
  const variables = new Variables(kind.queries, kind.catalog);
  const changes = (mention: Mention): boolean => key.some((each) => variables.of(each) === variables.of(mention));
  const isTiedToOther = (mention: Mention, { mentions }: Query): boolean => {
    const { role, use, column } = mention;
    const partners = use && column ? foreignKeysOf(use.relation, column).flatMap(({ columns }) => columns) : [];
    const isPartner = (each: Mention): boolean =>
      role === 'equal' ? each.role === 'equal' : partners.includes(each.column?.name ?? '');
    return mentions.some((each) => isPartner(each) && !each.constant && !changes(each));
  };
  return kind.queries.every(
    (query) =>
      !refills(query, removal, variables) &&
      !query.mentions.some((each) => changes(each) && isTiedToOther(each, query)),
  );
}

/** The columns by which `removal` names its one row, where any row that `inserts` make would do as well. */
function columnsNamedBy(removal: Query, table: Table, kind: Kind, inserts: readonly Query[], supply: Supply): Column[] {
  if (stepOf(kind, removal)?.loop) return [];
  const tests = conjunctsOf(as('DeleteStmt', removal.tree.root)?.whereClause);
  if (isEviction(removal, supply.namedByKey))
    return tests.length === 1 && (rowsACall(kind, removal) ?? 1) <= MOST_EVICTED
      ? table.columns.filter(({ name }) => name === table.primaryKey.join())
      : [];
  const conditions = conditionsOf(removal);
  const isAlwaysWritten = ({ column, constant }: Mention): boolean =>
    inserts.every(({ mentions }) => mentions.some((each) => each.column === column && each.constant === constant));
  const key = conditions.filter(({ constant }) => !constant);
  const isPlain =
    !!keyNamedBy(removal) &&
    conditions.length === tests.length &&
    conditions.every((each) => (each.constant ? isAlwaysWritten(each) : !each.depth));
  return isPlain && isFreeToChange(key, removal, kind) ? key.flatMap(({ column }) => column ?? []) : [];
}

function insertsThatLast(table: Table, kind: Kind): Query[] {
  const variables = new Variables(kind.queries, kind.catalog);
  const inserts = writesTo(table, 'insert', kind);
  for (const insert of inserts) feedFromInsert(insert, kind, variables);
  const undoes = (removal: Query, insert: Query): boolean =>
    refills(insert, removal, variables) || conditionsOf(removal).some((each) => variables.of(each).source);
  const removals = writesTo(table, 'delete', kind);
  return inserts.filter(
    (insert) => !rollsBack(kind) && !updatesOnConflict(insert) && !removals.some((it) => undoes(it, insert)),
  );
}

export class Turnover {
  /** By each INSERT that puts on it, and each DELETE that takes from it. */
  private readonly piles = new Map<Query, Pile>();

  constructor(kinds: readonly Kind[], { tables }: Catalog, supply: Supply) {
    const names = new Set<string>();
    for (const table of tables.filter((each) => supply.insertedInto(each) > 0 && supply.keepsItsRows(each))) {
      const inserts = kinds.flatMap((kind) => insertsThatLast(table, kind));
      const takers = kinds
        .flatMap((kind) => writesTo(table, 'delete', kind).map((removal) => ({ kind, removal })))
        .filter(({ kind }) => !rollsBack(kind) && writesTo(table, 'delete', kind).length === 1)
        .filter(({ kind }) => canGo(table, kind, supply))
        .map(({ kind, removal }) => ({ removal, columns: columnsNamedBy(removal, table, kind, inserts, supply) }))
        .filter(({ columns }) => columns.length > 0 && columns.every(({ kind }) => kind !== 'bytes'));
      if (inserts.length === 0 || takers.length === 0) continue;
      const columns = unique(takers.flatMap((taker) => taker.columns));
      const pile = { name: numbered(`spare_${wordOf(table.id)}`, names), table, columns };
      for (const query of [...inserts, ...takers.map(({ removal }) => removal)]) this.piles.set(query, pile);
    }
  }

  pileOf(query: Query): Pile | undefined {
    return this.piles.get(query);
  }
}

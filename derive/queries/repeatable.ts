// An application sends a write once, and a script sends it a million times. These are the few changes that keep it
// doing real work without errors. Each leaves a remark, which the script and the report show.
import { unique } from '../../core/base/collections.ts';
import { withCondition } from '../../engine/sql/edits.ts';
import { quoteName, type Column, type Relation, type Table } from '../catalog.ts';
import { isTable, Unusable } from '../translation/tree.ts';
import { conditionsOf, keyNamedBy } from './conditions.ts';
import { allowConflicts } from './conflicts.ts';
import { feedFromInsert, feedFromPicks, type Pick } from './feeds.ts';
import { isEviction, nameEvictedRow } from './evictions.ts';
import { foreignKeysOf, isReferredTo, tableOf, uniqueKeysOf } from './keys.ts';
import { rowsACall, stepOf, writesTo, type Kind } from './kinds.ts';
import type { Scratch } from './scratch.ts';
import { queryOf, type Mention, type Query } from './statements.ts';
import { lookupFor, passGuardsOf } from './named-row.ts';
import type { NewParents } from './new-parents.ts';
import { isRestWorkedOut } from './numbering.ts';
import { rowsTakenBy } from './queues.ts';
import { refills } from './refills.ts';
import { dueBoundsOf, makeAllDue, neverRunOut, overlookOwnClaims, passGuards } from './repeatable-updates.ts';
import type { Supply } from './supply.ts';
import { rowNamedBy, type Pile, type Turnover } from './turnover.ts';
import { canBeNew, isUpsert, updatesOnConflict, type Variables } from './variables.ts';

const MOST_ADDED_ROWS = 12;
const MOST_COPIES = 500;
const LONG_AGO = ["'1980-01-01'", "'1980-01-02'"];
/** Under this many rows a call, the application's DELETE mostly finds none. */
const FEWEST_DELETED = 0.5;

/** A write that takes a row which the client inserted or claimed earlier, if there is one. */
export interface Taking {
  pile: Pile;
  write: Query;
  lookup: Mention[];
  /** The added INSERTs that it then does without. */
  spared: Query[];
}

export interface Repeatable {
  /** INSERTs that come before the transaction's own statements. */
  added: Query[];
  /** Those of them that must wait for one of its statements, and come just before that. */
  late: Map<Query, Query>;
  /** Those of them that stock a queue, and the share of the operations that need to. */
  stocking: { queries: Query[]; share: number };
  /** The application's statements that take from a queue. */
  takers: Query[];
  /** They grow, unlike the application's, since a DELETE takes only the rows that were added for it. */
  growing: Table[];
  takings: Taking[];
}

export async function madeRepeatable(
  kind: Kind,
  variables: Variables,
  { supply, scratch, turnover, parents }: { supply: Supply; scratch: Scratch; turnover: Turnover; parents: NewParents },
): Promise<Repeatable> {
  const { queries, catalog } = kind;
  const added: Query[] = [];
  const late = new Map<Query, Query>();
  const shortOfRows = new Set<Query>();
  const growing: Table[] = [];
  const takings: Taking[] = [];
  let rowsLeft = MOST_ADDED_ROWS;

  /** Inserts a row whose columns have the values that `given` will have, or as many as `taker` takes in a call. */
  function addRow(table: Table, given: Map<Column, Mention | string>, why: string, taker?: Query, rows = 1): void {
    if (rowsLeft-- <= 0) return;
    // A default that is always the same can be in a unique key only once.
    const serves = ({ name, default: usual }: Column): boolean =>
      usual !== undefined && (usual.includes('(') || !uniqueKeysOf(table).flat().includes(name));
    const isNeeded = (column: Column): boolean =>
      (!column.isNullable || column.default !== undefined) && !column.identity && !column.generated && !serves(column);
    const open = table.columns.filter(({ identity, generated }) => !identity && !generated);
    const wanted = open.filter((column) => isNeeded(column) || given.has(column));
    // DEFAULT VALUES makes only one row.
    const spare = open.filter(({ name }) => rows > 1 && !uniqueKeysOf(table).flat().includes(name));
    const columns = wanted.length > 0 ? wanted : spare.slice(0, 1);
    const isNumbered = (key: string[]): boolean =>
      table.columns.some((column) => key.includes(column.name) && !columns.includes(column));
    const copies = uniqueKeysOf(table).every(isNumbered) ? Math.min(MOST_COPIES, Math.round(rows)) : 1;
    if (taker && (columns.length > 0 ? copies : 1) < Math.round(rows)) shortOfRows.add(taker);
    const marks = columns.map((_, at) => `$${at + 1}`).join(', ');
    const source =
      copies > 1
        ? `SELECT ${marks} FROM (VALUES ${Array(copies).fill('(1)').join(', ')}) AS copies WHERE true`
        : `VALUES (${marks})`;
    const values = `(${columns.map(({ name }) => quoteName(name)).join(', ')}) ${source}`;
    const sql = `INSERT INTO ${table.sql[catalog.dialect]} ${columns.length > 0 ? values : 'DEFAULT VALUES'}`;
    const insert = queryOf(
      sql,
      catalog,
      columns.map(() => ({})),
    );
    insert.remarks.push(`This INSERT is not the application's. ${why}`);
    const isFound = (value: Mention | string): boolean => {
      const { source } = typeof value === 'string' ? { source: undefined } : variables.of(value);
      return typeof source === 'object' && queries.includes(source.returnedBy);
    };
    const isByPass = !!taker && !!stepOf(kind, taker)?.loop && !!keyNamedBy(taker) && !isReferredTo(catalog, table);
    if (taker && (isByPass || [...given.values()].some(isFound))) late.set(insert, taker);
    for (const [column, value] of given) {
      const mention = insert.mentions[columns.indexOf(column)];
      const constant = typeof value === 'string' ? value : value.constant;
      if (mention && constant) mention.constant = constant;
      else if (typeof value === 'string') continue;
      else if (mention) variables.join(value, Object.assign(mention, isByPass && value.depth === 1 && { depth: 1 }));
      else variables.of(value).source ??= { returnedBy: insert, column };
    }
    settleInsert(insert);
    // A constant that had to become a new key is that key for the statement which wanted the row too.
    for (const [column, value] of given) {
      const mention = insert.mentions[columns.indexOf(column)];
      if (typeof value === 'string' || !value.constant || !mention || mention.constant) continue;
      value.constant = undefined;
      variables.join(mention, value);
    }
    added.push(insert);
  }

  function addParent(mention: Mention, why: string): void {
    const key = foreignKeysOf(mention.use!.relation, mention.column!).find(({ columns }) => columns.length === 1);
    const parent = key && tableOf(catalog, key.parent);
    if (parent && !variables.of(mention).source && variables.apart(mention))
      addRow(parent, new Map([[parent.columns.find(({ name }) => name === key.parentColumns[0])!, mention]]), why);
  }

  /** Whether the transaction has just deleted any row that has this one's key. */
  function isPutBack(insert: Query): boolean {
    return queries.slice(0, Math.max(0, queries.indexOf(insert))).some((query) => refills(insert, query, variables));
  }

  function settleInsert(insert: Query): void {
    for (const mention of insert.mentions.filter(({ role, column }) => role === 'written' && !column!.isNullable))
      if (
        foreignKeysOf(mention.use!.relation, mention.column!).some(({ parent }) => tableOf(catalog, parent).rows === 0)
      )
        addParent(mention, 'The table is empty, and the next needs a row of it.');
    const atRisk = isPutBack(insert) ? [] : variables.renewKeys(insert);
    feedFromInsert(insert, kind, variables);
    for (const [first, ...others] of isUpsert(insert) ? [] : atRisk)
      if (
        first &&
        others.every((each) => variables.of(each) === variables.of(first)) &&
        !isRestWorkedOut(insert, first)
      )
        addParent(first, 'Each of its rows can be referred to only once.');
    const taken = atRisk.filter((key) => !key.some((mention) => variables.isSurelyNew(mention)));
    for (const key of updatesOnConflict(insert) ? [] : taken) {
      const open = key.filter((part) => part.sent && !part.depth && !part.constant && !variables.of(part).source);
      const part = open.find(({ column }) => column!.kind.startsWith('timestamp')) ?? variables.newestOf(open);
      if (part) variables.apart(part).isDrawn = true;
    }
    if (taken.length > 0 && !isUpsert(insert)) allowConflicts(insert, taken);
  }

  /** A sweep names no row, and would take those that other scripts refer to. */
  async function spareFirstRows(removal: Query, table: Table): Promise<void> {
    const key = table.columns.find(({ name, identity }) => identity && table.primaryKey.join() === name);
    const [[highest] = []] = key
      ? await scratch.ask(`SELECT max(${quoteName(key.name)}) FROM ${table.sql[catalog.dialect]}`)
      : [];
    if (!key || !highest) return;
    const column = `${quoteName(removal.tree.target!.alias)}.${quoteName(key.name)}`;
    removal.sql = withCondition(removal.sql, catalog.dialect, `${column} + 0 > ${highest}`);
    removal.remarks.push('It spares the rows that were there from the start, since other scripts refer to them.');
  }

  /** Most of such a delete's work is in the rows that go with it. */
  function addCascading(table: Table, given: ReadonlyMap<Column, Mention | string>): void {
    for (const child of catalog.tables.filter((each) => !queries.some(({ tree }) => tree.target?.relation === each)))
      for (const { parent, columns, parentColumns, actions } of child.foreignKeys) {
        const key = [...given].find(([{ name }]) => name === parentColumns.join())?.[1];
        const column = child.columns.find(({ name }) => name === columns.join());
        const rows = Math.round(child.rows / Math.max(1, table.rows));
        if (parent === table.id && /delete cascade/i.test(actions) && key && column && rows > 0)
          addRow(child, new Map([[column, key]]), 'It gives the row to delete its usual children.', undefined, rows);
      }
  }

  async function settleDelete(removal: Query, table: Table): Promise<void> {
    const why = 'It makes a row to delete, since the table would soon have none.';
    const evicts = isEviction(removal, supply.namedByKey) && (rowsACall(kind, removal) ?? 1) >= FEWEST_DELETED;
    if (evicts) nameEvictedRow(removal, table);
    const conditions = conditionsOf(removal);
    // A new key that only the parent got, as when children are deleted first, leaves this table with nothing to delete.
    const isInsertedHere = (mention: Mention): boolean => {
      const { source, mentions } = variables.of(mention);
      if (!source || !uniqueKeysOf(table).flat().includes(mention.column!.name)) return false;
      const returner = source === 'new' ? undefined : source.returnedBy.tree.target?.relation;
      return returner === table || mentions.some(({ role, use }) => role === 'written' && use!.relation === table);
    };
    const isPicked = (mention: Mention): boolean =>
      picks.some(({ taker }) => taker === removal) && !!variables.of(mention).source;
    if (picks.some(({ picker }) => picker === removal)) return;
    if (conditions.some((each) => isInsertedHere(each) || isPicked(each))) return;
    if (queries.slice(queries.indexOf(removal)).some((query) => refills(query, removal, variables))) return;
    const rows = rowsACall(kind, removal);
    if (rows !== undefined && rows < FEWEST_DELETED && !keyNamedBy(removal)) return;
    const [pile, lookup] = [turnover.takenBy(removal), lookupFor(removal, kind)];
    if (!evicts && keyNamedBy(removal) && (rows ?? 1) >= FEWEST_DELETED)
      passGuardsOf(removal, pile ? rowNamedBy(removal) : conditions);
    const given = new Map<Column, Mention | string>();
    for (const mention of [...conditions, ...lookup]) {
      const first = given.get(mention.column!) as Mention | undefined;
      if (!first) given.set(mention.column!, mention);
      else if (!mention.constant) variables.join(first, mention);
    }
    for (const bound of conditionsOf(removal, 'high').filter(({ column }) => /^(date|timestamp)/.test(column!.kind))) {
      given.set(bound.column!, LONG_AGO[0]!);
      bound.constant = LONG_AGO[1];
    }
    // Other scripts draw the rows that were there from the start, and refer to them.
    for (const mention of unique(conditions).filter(
      ({ constant }) => !constant && (isReferredTo(catalog, table) || supply.isRead(table)) && !keyNamedBy(removal),
    )) {
      if (foreignKeysOf(table, mention.column!).length > 0) addParent(mention, why);
      else if (canBeNew(mention.column!)) variables.apart(mention).source ??= 'new';
    }
    const isRefilled = queries.some(({ verb, tree }) => verb === 'insert' && tree.target?.relation === table);
    if (!/\bwhere\b/i.test(removal.sql) && !isRefilled && !isReferredTo(catalog, table) && supply.isRead(table))
      throw new Unusable('Repeated, it would keep a table empty that other scripts read');
    if (given.size === 0 && isReferredTo(catalog, table)) await spareFirstRows(removal, table);
    const addedBefore = added.length;
    if (given.size > 0 || isReferredTo(catalog, table)) addRow(table, given, why, removal, evicts ? 1 : rows);
    const spared = added.slice(addedBefore);
    if (pile && spared.length > 0 && !spared.some((each) => late.has(each)))
      takings.push({ pile, write: removal, lookup, spared });
    else if (given.size > 0 && supply.keepsItsSize(table)) growing.push(table);
    addCascading(table, given);
  }

  const picks = feedFromPicks(kind, variables, supply.namedByKey);
  for (const pick of picks) {
    pick.picker.queue = pick.table;
    overlookOwnClaims(pick, variables);
    makeAllDue(pick, supply.queues);
  }
  const wantedBy = ({ picker, table }: Pick): Mention[] =>
    picker.mentions.filter(({ role, use }) => role === 'equal' && use?.relation === table);
  function stock(pick: Pick, why: string): void {
    const given = new Map<Column, Mention | string>(wantedBy(pick).map((mention) => [mention.column!, mention]));
    for (const bound of dueBoundsOf(pick))
      given.set(bound.column!, /^(date|timestamp)/.test(bound.column!.kind) ? LONG_AGO[0]! : bound);
    addRow(pick.table, given, why, pick.picker, rowsTakenBy(pick, kind));
  }
  /** They are no queue, but the children of a row that goes too. */
  const areChildren = (pick: Pick): boolean =>
    queries.some(
      (query) =>
        query.verb === 'delete' &&
        query.tree.target?.relation !== pick.table &&
        conditionsOf(query).some((key) => wantedBy(pick).some((each) => variables.of(each) === variables.of(key))),
    );
  const children = picks.filter(areChildren);
  let share = 0;
  for (const pick of picks.filter((each) => !children.includes(each) && supply.queues.shortageOf(each.table) > 0)) {
    stock(pick, 'It keeps the queue from running dry.');
    share = Math.max(share, supply.queues.shortageOf(pick.table));
  }
  const stocking = { queries: [...added], share };
  for (const query of queries) {
    if (query.verb === 'insert') settleInsert(query);
    if (query.verb !== 'update') continue;
    if (!picks.some(({ taker }) => taker === query)) passGuards(query, catalog);
    neverRunOut(query);
    const pile = turnover.takenBy(query);
    if (pile) takings.push({ pile, write: query, lookup: lookupFor(query, kind), spared: [] });
  }
  const addedForWrites = added.length;
  // An application deletes children first, and they must be made last.
  for (const query of queries.filter(({ verb }) => verb === 'delete').reverse()) {
    const { relation } = query.tree.target!;
    if (isTable(relation)) await settleDelete(query, relation);
  }
  // A row from a pile has the children that the scripts gave it.
  for (const { write, pile, spared } of takings) {
    const key = conditionsOf(write).map((mention) => variables.of(mention));
    const getsRowsOf = (child: Relation): boolean =>
      pile.claims.length > 0
        ? supply.insertedInto(child) > 0
        : parents.leads(child, pile.table) || pile.givers.some((it) => writesTo(child, 'insert', it.kind).length > 0);
    const isUsualChild = ({ tree, mentions }: Query): boolean =>
      getsRowsOf(tree.target!.relation) && mentions.some((each) => key.includes(variables.of(each)));
    spared.push(...added.slice(addedForWrites).filter((each) => !spared.includes(each) && isUsualChild(each)));
  }
  for (const pick of children) stock(pick, 'It gives the row to delete its usual children.');
  return {
    added,
    late,
    stocking,
    growing,
    takings,
    takers: picks.flatMap(({ picker, taker }) => (shortOfRows.has(picker) ? [] : taker)),
  };
}

// INSERTs that the application never sent, which give its own statements the rows that they need.
import { quoteName, type Column, type Table } from '../catalog.ts';
import {
  asList,
  childListingOf,
  countedKeys,
  isNumbered,
  keysToKeepIn,
  listingOf,
  meanLengthOf,
  MOST_COPIES,
  type Keys,
  type Listing,
  type Named,
} from './added-lists.ts';
import { isFilteredBy, keyNamedBy } from './conditions.ts';
import { allowConflicts, isSureToInsert, keepIfMostlyThere, keysToRenew, rewriteIfOneOff } from './conflicts.ts';
import { feedFromInsert } from './feeds.ts';
import { checksOn, foreignKeysOf, isInUniqueKey, isReferredTo, mayBeNull, tableOf } from './keys.ts';
import { stepOf, type Kind } from './kinds.ts';
import { keysFoundBy } from './misses.ts';
import { isRestWorkedOut } from './numbering.ts';
import { queryOf, type Mention, type Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { isAttributeName, isUpsert, updatesOnConflict, type Variable, type Variables } from './variables.ts';

const MOST_ADDED_ROWS = 12;
export const ROW_TO_DELETE = 'It makes a row to delete, since the table would soon have none.';
export const USUAL_CHILDREN = 'It gives the row to delete its usual children.';

/** For some of a row's columns, a constant or the mention whose value it will have. */
export type Given = Map<Column, Mention | string>;

/** Those that an added INSERT names. */
function columnsFor(table: Table, given: Given, why: string, rows: number, queries: readonly Query[]): Column[] {
  // A default that is always the same can be in a unique key only once.
  const serves = (column: Column): boolean =>
    column.default !== undefined && (column.default.includes('(') || !isInUniqueKey(table, column));
  const isNeeded = (column: Column): boolean =>
    (!mayBeNull(table, column) || column.default !== undefined) && !serves(column);
  // A narrower row would be quicker to delete, and to return.
  const isPayload = (column: Column): boolean =>
    (why === ROW_TO_DELETE || why === USUAL_CHILDREN) &&
    table.rows > 0 &&
    column.default === undefined &&
    /^(text|bytes|json|array)$/.test(column.kind) &&
    !isInUniqueKey(table, column) &&
    [...checksOn(table, column), ...foreignKeysOf(table, column)].length === 0 &&
    !queries.some((query) => isFilteredBy(query, column));
  const open = table.columns.filter(({ identity, generated }) => !identity && !generated);
  const wanted = open.filter((column) => isNeeded(column) || given.has(column) || isPayload(column));
  // DEFAULT VALUES makes only one row.
  const spare = open.filter((column) => rows > 1 && !isInUniqueKey(table, column));
  return wanted.length > 0 ? wanted : spare.slice(0, 1);
}

export class AddedRows {
  /** They come before the transaction's own statements. */
  readonly queries: Query[] = [];
  /** Those that must wait for one of its statements, and come just before that. */
  readonly late = new Map<Query, Query>();
  /** The application's statements that get fewer rows than they take. */
  readonly shortOfRows = new Set<Query>();
  readonly kind: Kind;
  readonly variables: Variables;
  private readonly supply: Supply;
  /** The variables that hold the keys of several added rows. */
  private readonly listed = new Map<Variable, Keys>();
  private rowsLeft = MOST_ADDED_ROWS;

  constructor(kind: Kind, variables: Variables, supply: Supply) {
    this.kind = kind;
    this.supply = supply;
    this.variables = variables;
  }

  /** Inserts a row whose columns have the values that `given` will have, or as many as `taker` takes in a call. */
  add(table: Table, given: Given, why: string, taker?: Query, rows = 1): void {
    const { kind, variables } = this;
    const { queries, catalog } = kind;
    if (this.rowsLeft-- <= 0) return;
    // In `id = $1 OR parent = $1`, the row cannot have its own number before it is made.
    const [own, id] = [...given].find(([{ identity }]) => identity) ?? [];
    for (const [column, value] of given)
      if (
        column !== own &&
        typeof id === 'object' &&
        typeof value === 'object' &&
        variables.of(value) === variables.of(id)
      )
        given.delete(column);
    const columns = columnsFor(table, given, why, rows, queries);
    const named = { table, given, columns, uniqueKeys: keysToKeepIn(table, queries) };
    const listing = this.listingFor(named, given, taker, rows);
    const isCopied = !listing && named.uniqueKeys.every((key) => isNumbered(key, named));
    const copies = isCopied ? Math.min(MOST_COPIES, Math.round(rows)) : 1;
    if (taker && !listing && (columns.length > 0 ? copies : 1) < Math.round(rows)) this.shortOfRows.add(taker);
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
    if (taker && (isByPass || [...given.values()].some(isFound))) this.late.set(insert, taker);
    for (const [column, value] of given) {
      const mention = insert.mentions[columns.indexOf(column)];
      const constant = typeof value === 'string' ? value : value.constant;
      if (mention && constant) mention.constant = constant;
      else if (typeof value === 'string') continue;
      else if (mention && column === listing?.column && listing.parents)
        Object.assign(variables.of(asList(mention, listing)), { batches: [listing.parents], isAllOfBatches: true });
      else if (mention && column === listing?.column) variables.join(value, asList(mention, listing));
      else if (mention) variables.join(value, Object.assign(mention, isByPass && value.depth === 1 && { depth: 1 }));
      else {
        // Even a key that never varied, as where SQLite gave the same number again, is now that of the added row.
        value.constant = undefined;
        variables.of(value).source ??= { returnedBy: insert, column };
      }
    }
    for (const mention of insert.mentions)
      if (mention.column && listing?.renewed.includes(mention.column))
        variables.of(asList(mention, listing)).source = 'new';
    this.settleInsert(insert);
    const { list } = (taker && keysFoundBy(taker, kind)) ?? {};
    if (list && (copies > 1 ? list.column?.identity : listing?.column && !listing.parents))
      this.listed.set(variables.of(list), listing?.keys ?? countedKeys(copies, kind.occurrences.length));
    // A constant that had to become a new key is that key for the statement which wanted the row too.
    for (const [column, value] of given) {
      const mention = insert.mentions[columns.indexOf(column)];
      if (typeof value === 'string' || !value.constant || !mention || mention.constant) continue;
      value.constant = undefined;
      variables.join(mention, value);
    }
    this.queries.push(insert);
  }

  /** `rows` are those that `taker` takes in a call, or without one, those of each parent. */
  private listingFor(named: Named, given: Given, taker: Query | undefined, rows: number): Listing | undefined {
    for (const [column, value] of given) {
      const made = typeof value === 'string' ? undefined : this.variables.of(value);
      const keys = made && this.listed.get(made);
      if (keys) return childListingOf(column, made, keys, taker ? rows / meanLengthOf(keys) : rows, named);
    }
    const { list, found } = (taker && keysFoundBy(taker, this.kind)) ?? {};
    const { isReplayed, occurrences } = this.kind;
    const keys = found ?? (isReplayed && Math.round(rows) > 1 && countedKeys(rows, occurrences.length));
    const listing = keys && listingOf(found && list?.column, keys, named);
    // With only the database's numbers to tell its rows apart, it has no list.
    return listing && (named.columns.some((each) => each === listing.column) || listing.renewed.length > 0)
      ? listing
      : undefined;
  }

  addParent(mention: Mention, why: string): void {
    const { variables } = this;
    const { catalog } = this.kind;
    const key = foreignKeysOf(mention.use!.relation, mention.column!).find(({ columns }) => columns.length === 1);
    const parent = key && tableOf(catalog, key.parent);
    // A new key might have no partition to go to.
    if (checksOn(mention.use!.relation, mention.column!).some(({ isBounds }) => isBounds)) return;
    if (parent && !variables.of(mention).source && variables.apart(mention))
      this.add(parent, new Map([[parent.columns.find(({ name }) => name === key.parentColumns[0])!, mention]]), why);
  }

  /** Gives an INSERT, the application's or an added one, keys that it can have again and again. */
  settleInsert(insert: Query): void {
    const { kind, variables, supply } = this;
    const { catalog } = kind;
    for (const mention of insert.mentions.filter(({ role, column }) => role === 'written' && !column!.isNullable))
      if (
        foreignKeysOf(mention.use!.relation, mention.column!).some(({ parent }) => tableOf(catalog, parent).rows === 0)
      )
        this.addParent(mention, 'The table is empty, and the next needs a row of it.');
    if (keepIfMostlyThere(insert, kind) || rewriteIfOneOff(insert, kind, supply))
      return feedFromInsert(insert, kind, variables);
    const mustInsert = isSureToInsert(insert, kind);
    const atRisk = variables.renewKeys(insert, keysToRenew(insert, kind, variables), mustInsert);
    feedFromInsert(insert, kind, variables);
    for (const [first, ...others] of isUpsert(insert) ? [] : atRisk)
      if (
        first &&
        others.every((each) => variables.of(each) === variables.of(first)) &&
        !isRestWorkedOut(insert, first)
      )
        this.addParent(first, 'Each of its rows can be referred to only once.');
    const taken = atRisk.filter((key) => !key.some((mention) => variables.isSurelyNew(mention)));
    for (const key of updatesOnConflict(insert) ? [] : taken) {
      const open = key.filter((part) => part.sent && !part.constant && !variables.of(part).source);
      const part =
        open.find(({ column }) => column!.kind.startsWith('timestamp')) ??
        variables.newestOf(open.filter(({ depth }) => !depth));
      if (!part || key.some(isAttributeName)) continue;
      const [{ relation }, column] = [part.use!, part.column!];
      // Rows of this moment would crowd a read of the latest.
      const isNow =
        column.kind.startsWith('timestamp') &&
        checksOn(relation, column).length === 0 &&
        (mustInsert || !supply.isReadByRange(column));
      if (isNow) variables.of(part).source = 'new';
      else if (!part.depth) variables.apart(part).isDrawn = true;
    }
    if (taken.length > 0 && !isUpsert(insert)) allowConflicts(insert, taken);
  }
}

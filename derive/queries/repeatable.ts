// An application sends a write once, and a script sends it a million times. These are the few changes that keep it
// doing real work without errors. Each leaves a remark, which the script and the report show.
import { unique } from '../../core/base/collections.ts';
import { as } from '../../engine/sql/nodes.ts';
import { quoteName, type Catalog, type Column, type Table } from '../catalog.ts';
import { checksOn, foreignKeysOf, tableOf, uniqueKeysOf } from './keys.ts';
import { queryOf, type Mention, type Query } from './statements.ts';
import { isTable } from '../translation/tree.ts';
import { canBeNew, isUpsert, type Variables } from './variables.ts';

const MOST_ADDED_ROWS = 12;
const LONG_AGO = ["'1980-01-01'", "'1980-01-02'"];

export const conditionsOf = ({ mentions, tree }: Query, role: Mention['role'] = 'equal'): Mention[] =>
  mentions.filter((mention) => mention.role === role && mention.use === tree.target && !mention.member);

/** The unique key by which a write names its rows. */
export const keyNamedBy = (query: Query): string[] | undefined =>
  uniqueKeysOf(query.tree.target!.relation).find((key) =>
    key.every((name) => conditionsOf(query).some(({ column }) => column!.name === name)),
  );

function loosenUpdate(update: Query): void {
  const { relation } = update.tree.target!;
  for (const step of update.mentions.filter(({ role, constant }) => role === 'step' && constant)) {
    const hasFloor =
      checksOn(relation, step.column!).length > 0 ||
      conditionsOf(update, 'low').some(({ column }) => column === step.column);
    const minus = new RegExp(String.raw`-(?= ?\$${step.number}\b)`);
    if (!hasFloor || minus.test(update.sql) === step.constant!.startsWith('-')) continue;
    update.sql = update.sql.replace(minus, '+');
    step.constant = step.constant!.replace('-', '');
    update.remarks.push(`It adds to ${step.column!.name} where the application subtracts, so that it never runs out.`);
  }
  const key = keyNamedBy(update);
  const whereAt = update.sql.search(/\bwhere\b/i);
  for (const target of key ? as('UpdateStmt', update.tree.root)!.targetList! : []) {
    const name = as('ResTarget', target)!.name!;
    const guard = new RegExp(
      String.raw`(?<![\w".])(?:[\w"]+\.)*"?${name.replace(/\W/g, '.')}"? ?(?:(?:=|<>|!=) ?(?:\$\d+(?:::[\w."]+)?|CAST\([^()]*\))|is (?:not )?null|(?:not )?in ?\([^()]*\))`,
      'gi',
    );
    const where = update.sql.slice(whereAt);
    if (key!.includes(name) || !guard.test(where)) continue;
    update.sql = update.sql.slice(0, whereAt) + where.replace(guard, '($& OR true)');
    update.remarks.push(`Its test of ${name} always passes, or each row would change only once.`);
  }
}

/** The transaction's queries with those changes, after any INSERTs that they need. */
export function madeRepeatable(queries: readonly Query[], variables: Variables, catalog: Catalog): Query[] {
  const added: Query[] = [];
  let rowsLeft = MOST_ADDED_ROWS;

  /** Inserts a row whose columns have the values that `given` will have. */
  function addRow(table: Table, given: Map<Column, Mention | string>, why: string): Mention[] {
    if (rowsLeft-- <= 0) return [];
    const isNeeded = ({ isNullable, identity, default: usual, generated }: Column): boolean =>
      !isNullable && !identity && !generated && usual === undefined;
    const columns = table.columns.filter(
      (column) => isNeeded(column) || (given.has(column) && !column.identity && !column.generated),
    );
    const values = `(${columns.map(({ name }) => quoteName(name)).join(', ')}) VALUES (${columns.map((_, at) => `$${at + 1}`).join(', ')})`;
    const sql = `INSERT INTO ${table.sql[catalog.dialect]} ${columns.length > 0 ? values : 'DEFAULT VALUES'}`;
    const insert = queryOf(
      sql,
      catalog,
      columns.map(() => ({})),
    );
    insert.remarks.push(`This INSERT is not the application's. ${why}`);
    for (const [column, value] of given) {
      const mention = insert.mentions[columns.indexOf(column)];
      const constant = typeof value === 'string' ? value : value.constant;
      if (mention && constant) mention.constant = constant;
      else if (typeof value === 'string') continue;
      else if (mention) variables.join(value, mention);
      else variables.of(value).source ??= { returnedBy: insert, column };
    }
    settleInsert(insert, []);
    added.push(insert);
    return insert.mentions;
  }

  function addParent(mention: Mention, why: string): void {
    const key = foreignKeysOf(mention.use!.relation, mention.column!).find(({ columns }) => columns.length === 1);
    const parent = key && tableOf(catalog, key.parent);
    if (parent && !variables.of(mention).source)
      addRow(parent, new Map([[parent.columns.find(({ name }) => name === key.parentColumns[0])!, mention]]), why);
  }

  function settleInsert(insert: Query, later: readonly Query[]): void {
    for (const mention of insert.mentions.filter(({ role, column }) => role === 'written' && !column!.isNullable))
      if (
        foreignKeysOf(mention.use!.relation, mention.column!).some(({ parent }) => tableOf(catalog, parent).rows === 0)
      )
        addParent(mention, 'The table is empty, and the next needs a row of it.');
    const atRisk = variables.renewKeys(insert, later);
    if (isUpsert(insert)) return;
    for (const [only, ...others] of atRisk)
      if (others.length === 0) addParent(only!, 'Each of its rows can be referred to only once.');
    if (atRisk.every((key) => key.some((mention) => variables.isSurelyNew(mention)))) return;
    insert.sql = insert.sql.replace(/(?= returning\b(?![^(]*\)$))|$/i, ' ON CONFLICT DO NOTHING');
    insert.remarks.push('ON CONFLICT DO NOTHING is added, since the keys that it draws may be there already.');
  }

  function settleDelete(removal: Query, table: Table): void {
    const why = 'It makes a row to delete, since the table would soon have none.';
    const conditions = conditionsOf(removal);
    // A new key that only the parent got, as when children are deleted first, leaves this table with nothing to delete.
    const isInsertedHere = (mention: Mention): boolean => {
      const { source, mentions } = variables.of(mention);
      if (!source || !uniqueKeysOf(table).flat().includes(mention.column!.name)) return false;
      const returner = source === 'new' ? undefined : source.returnedBy.tree.target!.relation;
      return returner === table || mentions.some(({ role, use }) => role === 'written' && use!.relation === table);
    };
    if (conditions.some(isInsertedHere)) return;
    const given = new Map<Column, Mention | string>();
    for (const mention of conditions) {
      const first = given.get(mention.column!) as Mention | undefined;
      if (!first) given.set(mention.column!, mention);
      else if (!mention.constant) variables.join(first, mention);
    }
    for (const bound of conditionsOf(removal, 'high').filter(({ column }) => /^(date|timestamp)/.test(column!.kind))) {
      given.set(bound.column!, LONG_AGO[0]!);
      bound.constant = LONG_AGO[1];
    }
    // Other scripts draw the rows that were there from the start, and refer to them.
    const isReferredTo = catalog.tables.some(({ foreignKeys }) =>
      foreignKeys.some(({ parent }) => parent === table.id),
    );
    for (const mention of unique(conditions).filter(
      ({ constant }) => !constant && isReferredTo && !keyNamedBy(removal),
    )) {
      if (foreignKeysOf(table, mention.column!).length > 0) addParent(mention, why);
      else if (canBeNew(mention.column!)) variables.of(mention).source ??= 'new';
    }
    if (given.size > 0) addRow(table, given, why);
  }

  queries.forEach((query, at) => {
    if (query.verb === 'insert') settleInsert(query, queries.slice(at + 1));
    if (query.verb === 'update') loosenUpdate(query);
  });
  // An application deletes children first, and they must be made last.
  for (const query of queries.filter(({ verb }) => verb === 'delete').reverse()) {
    const { relation } = query.tree.target!;
    if (isTable(relation)) settleDelete(query, relation);
  }
  return [...added, ...queries];
}

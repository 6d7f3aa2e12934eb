// When another row's key may take the place of a logged one, with no change in what a transaction finds or does.
import { unique } from '../../core/base/collections.ts';
import { allAs, as } from '../../engine/sql/nodes.ts';
import { findAll } from '../../engine/sql/walk.ts';
import type { Column, Relation, Table } from '../catalog.ts';
import { isTable, type Use } from '../translation/tree.ts';
import { changedBy, joinsIn, keyNamedBy, resultsOf } from './conditions.ts';
import { checksOn, foreignKeysOf, isIndexed, isInIndex, isInUniqueKey, originOf, tableOf } from './keys.ts';
import type { Kind } from './kinds.ts';
import type { Mention, Query } from './statements.ts';
import type { Workshop } from './workshop.ts';

/** The row that a mention names, as one part of a key. */
export interface Named {
  table: Table;
  key: string[];
  column: Column;
  /** Another row must have the same values in these. */
  alike: Column[];
  /** And on average as long ones in these. */
  returned: Column[];
}

const losesRows = (table: Relation, { supply }: Workshop): boolean =>
  supply.keepsItsSize(table) || supply.isSwept(table);

/** Also a primary key whose other parts come from a join. */
function keyOf(query: Query, use: Use, { primaryKey }: Table): string[] | undefined {
  const given = [...query.mentions.filter(({ role }) => role === 'equal'), ...joinsIn(query).flat()];
  const isGiven = (name: string): boolean => given.some((it) => it.use === use && it.column?.name === name);
  return keyNamedBy(query, use) ?? (primaryKey.every(isGiven) ? primaryKey : undefined);
}

/** Those that it tests or reckons with, rather than returns as they are or adds to. */
function columnsUsedBy(query: Query, use: Use): Column[] {
  const { root } = query.tree;
  const { targetList } = as('SelectStmt', root) ?? as('UpdateStmt', root) ?? {};
  const { returningClause } = as('UpdateStmt', root) ?? {};
  const results = allAs('ResTarget', [...(targetList ?? []), ...(returningClause?.exprs ?? [])]);
  const isDistinct = !!as('SelectStmt', root)?.distinctClause;
  const isBare = (ref: object): boolean => !isDistinct && results.some(({ val }) => as('ColumnRef', val) === ref);
  const isOwnStep = (ref: object, { name }: Column): boolean =>
    query.verb === 'update' && results.some((it) => it.name === name && findAll('ColumnRef', it.val).includes(ref));
  return findAll('ColumnRef', root).flatMap((ColumnRef) => {
    const { use: its, column } = query.tree.referenceOf({ ColumnRef }) ?? {};
    return its === use && column && !isBare(ColumnRef) && !isOwnStep(ColumnRef, column) ? column : [];
  });
}

/** With itself, the columns whose values decide whether a write of it is allowed, and whether an index changes. */
function boundWith(column: Column, table: Table): Column[] {
  const keys = table.indexes.filter(
    (index) => (index.isUnique || index.method === 'exclusion') && isInIndex(column, index),
  );
  const names = [...checksOn(table, column), ...foreignKeysOf(table, column)].flatMap(({ columns }) => columns);
  const isBound = (each: Column): boolean => names.includes(each.name) || keys.some((index) => isInIndex(each, index));
  return table.columns.filter((each) => isBound(each) || (each === column && isIndexed(table, column)));
}

/** Set in ever more rows, it could change what other statements find. */
function isState(column: Column, table: Table, { supply, felt }: Workshop): boolean {
  const usesIt = (query: Query): boolean =>
    query.tree.uses.some(
      (use) => use.relation === table && !keyNamedBy(query, use) && columnsUsedBy(query, use).includes(column),
    );
  return (
    felt.columns.has(column) ||
    table.primaryKey.includes(column.name) ||
    supply.kinds.some(({ queries }) => queries.some(usesIt))
  );
}

/** The transaction also sends their values, as it sends a product's code beside its id, or a user's tenant. */
function columnsSentBeside(table: Table, { queries, catalog }: Kind): Column[] {
  const sent = queries.flatMap(({ verb, mentions }) =>
    mentions.filter(
      ({ role, constant }) => !constant && (role === 'equal' || (role === 'written' && verb === 'insert')),
    ),
  );
  return table.columns.filter((own) =>
    sent.some(({ use, column }) => {
      if (!use || !column || column.kind !== own.kind || !/^(integer|text|uuid)$/.test(own.kind)) return false;
      const isLookedFor = isIndexed(table, own) || isIndexed(use.relation, column);
      return (
        originOf(catalog, use.relation, column) === originOf(catalog, table, own) ||
        (column.name === own.name && isLookedFor)
      );
    }),
  );
}

function parentsNamedBy(column: Column, table: Table, kind: Kind, workshop: Workshop): Named[] | undefined {
  if (isInUniqueKey(table, column) || checksOn(table, column).length > 0 || workshop.supply.deletedFrom(table) > 0)
    return undefined;
  const named = foreignKeysOf(table, column).flatMap(({ parent, columns, parentColumns: key }) => {
    const parents = tableOf(kind.catalog, parent);
    const parts = parents.columns.filter(({ name }) => name === key[columns.indexOf(column.name)]);
    return parts.map((part) => ({ table: parents, key, column: part, alike: [], returned: [] }));
  });
  return named.some((each) => losesRows(each.table, workshop)) ? undefined : named;
}

function ownRowNamedBy(column: Column, use: Use, table: Table, query: Query, workshop: Workshop): Named[] | undefined {
  const key = keyOf(query, use, table);
  const isJoined = joinsIn(query).some((sides) => sides.some((side) => side.column === column));
  const changed = use === query.tree.target ? changedBy(query) : [];
  if (!key?.includes(column.name) || isJoined || changed.some((each) => isState(each, table, workshop)))
    return undefined;
  const alike = [...columnsUsedBy(query, use), ...changed.flatMap((each) => boundWith(each, table))];
  const returned = resultsOf(query).flatMap(({ reference }) => (reference?.use === use ? reference.column : []));
  return [{ table, key, column, alike, returned }];
}

/** None where it is only stored. Undefined where another key could change the work. */
export function rowsNamedAt(mention: Mention, kind: Kind, workshop: Workshop): Named[] | undefined {
  const { turnover, parents, code } = workshop;
  const { use, column, role, member, through, sent, beside } = mention;
  const query = kind.queries.find(({ mentions }) => mentions.includes(mention));
  if (!query || !sent || !use || !column || member || through || beside || parents.moves(mention)) return undefined;
  const { relation: table } = use;
  const steps = turnover.stepsIn(kind).flatMap(({ step }) => step.updates);
  const isHanded = steps.some((each) => each.query === query) || turnover.takenBy(query) || turnover.attendedBy(query);
  if (!isTable(table) || losesRows(table, workshop) || query.verb === 'delete' || isHanded) return undefined;
  if (query.verb !== 'select' && code.names(table)) return undefined;
  const named =
    role === 'equal'
      ? ownRowNamedBy(column, use, table, query, workshop)
      : role === 'written' && query.verb === 'insert'
        ? parentsNamedBy(column, table, kind, workshop)
        : undefined;
  return named?.map((each) => ({
    ...each,
    alike: unique([...each.alike, ...columnsSentBeside(each.table, kind)]).filter(
      ({ name }) => !each.key.includes(name),
    ),
  }));
}

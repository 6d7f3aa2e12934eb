// A schema's expressions and indexes for the other database. They go through the same rules as the queries, in the
// same clauses, so an index has the very form that a query asks for.
import type { Node, SelectStmt } from 'libpg-query';
import { NoForm } from '../../engine/sql/no-form.ts';
import { as, constantIn } from '../../engine/sql/nodes.ts';
import { print } from '../../engine/sql/print.ts';
import { quoteName, type Catalog, type Index, type Relation } from '../catalog.ts';
import type { IndexWish } from './rule.ts';
import { otherDialect, rewritten } from './translate.ts';
import { Tree, Unusable } from './tree.ts';

export const hasNoForm = (error: unknown): error is Error => error instanceof NoForm || error instanceof Unusable;

function translated(sql: string, catalog: Catalog, partOf: (select: SelectStmt, root: Node) => Node): string {
  const root = rewritten(new Tree(sql, catalog).root, catalog);
  return print(partOf(as('SelectStmt', root)!, root), otherDialect(catalog));
}

const from = (relation: Relation, { dialect }: Catalog): string => `FROM ${relation.sql[dialect]}`;

export const queryFor = (sql: string, catalog: Catalog): string => translated(sql, catalog, (_, root) => root);

export const conditionFor = (sql: string, relation: Relation, catalog: Catalog): string =>
  translated(
    `SELECT 1 ${from(relation, catalog)} WHERE ${sql}`,
    withoutIndexes(catalog),
    ({ whereClause }) => whereClause!,
  );

/** As it is written to `column`, which may be of another type. */
export const valueFor = (sql: string, column: string, relation: Relation, catalog: Catalog): string =>
  translated(
    `UPDATE ${relation.sql[catalog.dialect]} SET ${quoteName(column)} = ${sql}`,
    catalog,
    (_, root) => as('ResTarget', as('UpdateStmt', root)!.targetList![0])!.val!,
  );

/** An index's own condition must not be helped to other indexes. */
const withoutIndexes = (catalog: Catalog): Catalog => ({
  ...catalog,
  tables: catalog.tables.map((table) => ({ ...table, indexes: [] })),
});

function keyFor(key: Index['keys'][number], relation: Relation, catalog: Catalog, form?: IndexWish['form']): string {
  const direction = key.isDescending ? ' DESC' : '';
  if (form === 'lower case, for patterns') return `lower(${key.sql}) text_pattern_ops`;
  // SQLite's indexes have no say in where NULLs go, and a plain label is what an equality looks for.
  if (catalog.dialect === 'postgres' && key.column !== undefined && !form) return quoteName(key.column) + direction;
  const collation = key.collation === 'NOCASE' ? ' COLLATE NOCASE' : '';
  const sql = `SELECT 1 ${from(relation, catalog)} ORDER BY (${key.sql})${collation}${direction}`;
  const sort = as('SortBy', as('SelectStmt', rewritten(new Tree(sql, catalog).root, catalog))!.sortClause![0])!;
  const value = print(sort.node!, otherDialect(catalog));
  const nulls = catalog.dialect === 'sqlite' && !form ? /FIRST|LAST/.exec(sort.sortby_nulls ?? '')?.[0] : undefined;
  const isPlain = as('ColumnRef', sort.node) ?? constantIn(sort.node);
  return (isPlain ? value : `(${value})`) + direction + (nulls ? ` NULLS ${nulls}` : '');
}

/** What follows an index's name. */
export function indexFor(
  index: Index,
  relation: Relation,
  catalog: Catalog,
  wishes: readonly IndexWish[] = [],
): string {
  const keys = index.keys.map((key) =>
    keyFor(key, relation, catalog, wishes.find(({ column }) => key.column === column.name)?.form),
  );
  const condition = index.where ? ` WHERE ${conditionFor(index.where, relation, catalog)}` : '';
  return `ON ${relation.sql[otherDialect(catalog)]} (${keys.join(', ')})${condition}`;
}

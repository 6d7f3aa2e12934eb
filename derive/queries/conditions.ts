// Which rows a write names, and which of their columns it changes.
import type { Node } from 'libpg-query';
import { allAs, as, callIn, operationIn, uncast, wordsIn } from '../../engine/sql/nodes.ts';
import { findAll } from '../../engine/sql/walk.ts';
import type { Column } from '../catalog.ts';
import type { Reference, Tree, Use } from '../translation/tree.ts';
import { isInUniqueKey, keptKeysOf, uniqueKeysOf } from './keys.ts';
import type { Mention, Query } from './statements.ts';

export const conditionsOf = ({ mentions, tree }: Query, role: Mention['role'] = 'equal', of = tree.target): Mention[] =>
  mentions.filter((mention) => mention.role === role && mention.use === of && !mention.member);

/** The unique key by which a statement names its rows. */
export const keyNamedBy = (query: Query, use: Use | undefined = query.tree.target): string[] | undefined =>
  use &&
  [...uniqueKeysOf(use.relation), ...keptKeysOf(use.relation)].find((key) =>
    key.every((name) => conditionsOf(query, 'equal', use).some(({ column }) => column?.name === name)),
  );

export const resultsOf = ({ tree }: Query): ReturnType<Tree['resultsOf']> =>
  tree.resultsOf(Object.values(tree.root)[0] as object);

/** The tables that it changes, also inside a WITH. */
export const writtenBy = ({ tree }: Query): Use[] =>
  tree.uses.filter(({ range, scope }) => (scope as { relation?: object }).relation === range);

/** The tables from which a DELETE inside its WITH takes a row by its key. */
export const deletedWithin = (query: Query): Use[] =>
  findAll('DeleteStmt', query.tree.root)
    .flatMap(({ relation }) => query.tree.useOf(relation) ?? [])
    .filter((use) => use !== query.tree.target && keyNamedBy(query, use));

/** A DELETE's keys reach it through a subquery or an array, so it keeps the logged ones, and finds its rows only once. */
export const deletesOnce = ({ tree, mentions }: Query): boolean =>
  findAll('DeleteStmt', tree.root).some(({ relation }) =>
    mentions.some(
      ({ flow, constant }) =>
        flow && !constant && flow.use === tree.useOf(relation) && isInUniqueKey(flow.use.relation, flow.column),
    ),
  );

/** As in `IN ($1)`. */
export const startsList = ({ sql }: Query, { number }: Mention): boolean =>
  new RegExp(String.raw`\bin ?\( ?\$${number}\b`, 'i').test(sql);

export const hasLimit = (query: Query | undefined): boolean => !!query?.mentions.some(({ role }) => role === 'limit');

/** It returns one row whatever it finds, so its rows are taken to be those that it counts. */
export function isCount(query: Query | undefined): boolean {
  const { targetList, groupClause } = as('SelectStmt', query?.tree.root) ?? {};
  const [{ val } = {}, ...others] = allAs('ResTarget', targetList);
  const call = val && uncast(val);
  return (
    callIn(call)?.name.toLowerCase() === 'count' && !as('FuncCall', call)?.over && !groupClause && others.length === 0
  );
}

/** The pairs of columns that must be equal, also by `USING` or through a subquery. */
export function joinsIn({ tree }: Query): [Reference, Reference][] {
  const selectedBy = (query: Node | undefined): Reference | undefined =>
    tree.resultsOf(as('SelectStmt', query))[0]?.reference;
  const namedIn = (side: Node | undefined, name: string): Reference | undefined =>
    findAll('RangeVar', side)
      .flatMap((range) => tree.sourceOf(range)?.fields ?? [])
      .find((field) => tree.isNamed(field.name, name))?.reference;
  const compared = findAll('A_Expr', tree.root).map((A_Expr) => {
    const { sign, left, right } = operationIn({ A_Expr }) ?? {};
    const sides = sign === '=' ? [left, right].map((side) => side && uncast(side)) : [];
    return sides.map((side) => tree.referenceOf(side) ?? selectedBy(as('SubLink', side)?.subselect));
  });
  const listed = findAll('SubLink', tree.root).map(({ subLinkType, testexpr, subselect }) =>
    subLinkType === 'ANY_SUBLINK' ? [tree.referenceOf(testexpr), selectedBy(subselect)] : [],
  );
  const shared = findAll('JoinExpr', tree.root).flatMap(({ larg, rarg, usingClause }) =>
    wordsIn(usingClause).map((name) => [namedIn(larg, name), namedIn(rarg, name)]),
  );
  return [...compared, ...listed, ...shared].flatMap(([a, b]) => (a && b ? [[a, b] as [Reference, Reference]] : []));
}

export const columnsSetBy = (targetList: Node[] | undefined, { relation }: Use, tree: Tree): Column[] =>
  allAs('ResTarget', targetList).flatMap(({ name = '' }) => tree.columnIn(relation, name) ?? []);

export const changedBy = ({ tree }: Query): Column[] =>
  tree.target ? columnsSetBy(as('UpdateStmt', tree.root)?.targetList, tree.target, tree) : [];

/** What decides which of a table's rows its query reads. */
function filtersOf({ scope }: Use): unknown {
  const { whereClause, fromClause } = scope as { whereClause?: Node; fromClause?: Node[] };
  return [whereClause, fromClause];
}

export const isInFilter = ({ use, number }: Mention): boolean =>
  !!use && findAll('ParamRef', filtersOf(use)).some((parameter) => parameter.number === number);

/** Whether a change to `column` could take a row out of what the query finds. */
export const isFilteredBy = ({ tree }: Query, column: Column): boolean =>
  findAll('ColumnRef', tree.uses.map(filtersOf)).some((fields) => {
    const tested = tree.referenceOf({ ColumnRef: fields })?.column;
    return tested === column || !!tested?.generated?.includes(column.name);
  });

export function testedForNull({ tree }: Query): Column[] {
  return findAll('NullTest', tree.root).flatMap(({ arg, nulltesttype }) =>
    arg && nulltesttype === 'IS_NULL' ? (tree.referenceOf(arg)?.column ?? []) : [],
  );
}

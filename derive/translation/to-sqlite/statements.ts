// The clauses of a statement that SQLite spells otherwise, or lacks.
import type { Node } from 'libpg-query';
import { refuse } from '../../../engine/sql/no-form.ts';
import {
  allAs,
  as,
  boolean,
  callIn,
  column,
  conjunctsOf,
  isNull,
  isStar,
  itemsIn,
  list,
  NULL,
} from '../../../engine/sql/nodes.ts';
import { number, operationIn, select, subquery, target, uncast, type Fields } from '../../../engine/sql/nodes.ts';
import { parseExpression } from '../../../engine/sql/parse.ts';
import { indexesOf } from '../indexes.ts';
import { final, simpler, type Rule } from '../rule.ts';
import { namesWritten, statementAt } from '../both-ways.ts';
import { impliedName } from '../tree.ts';
import { writtenAt } from '../types.ts';

/** A SQLite transaction that writes holds the one write lock from its start. */
export const withoutRowLocks: Rule = (node) => {
  const query = as('SelectStmt', node);
  return query?.lockingClause && { SelectStmt: { ...query, lockingClause: undefined } };
};

export const limitBeforeOffset: Rule = (node) => {
  const query = as('SelectStmt', node);
  if (!query || !(isNull(query.limitCount) || (query.limitOffset && !query.limitCount))) return undefined;
  return { SelectStmt: { ...query, limitCount: number(-1) } };
};

/** Only a WITH can name a subquery's columns. */
export const namedColumns: Rule = (node) => {
  const { alias, subquery: ctequery, lateral } = as('RangeSubselect', node) ?? {};
  if (!alias?.colnames || lateral) return undefined;
  const [ctename, aliascolnames] = [`${alias.aliasname}_`, alias.colnames];
  const withClause = { ctes: [{ CommonTableExpr: { ctename, aliascolnames, ctequery } }] };
  const fromClause = [{ RangeVar: { relname: ctename } }];
  return subquery(select({ withClause, targetList: [target(column('*'))], fromClause }), alias.aliasname!);
};

/** SQLite would name it by its whole text, which an outer query cannot refer to. */
export const namedResults: Rule = (node) => {
  const { name, val } = as('ResTarget', node) ?? {};
  const implied = val && !name && !as('ColumnRef', val) && impliedName(val);
  return implied ? target(val, implied) : undefined;
};

/** By rowids, so that the join can start from either side. */
export const deleteUsing: Rule = (node, { tree }) => {
  const { usingClause, whereClause, ...removal } = as('DeleteStmt', node) ?? {};
  if (!usingClause) return undefined;
  const targetList = [target(column(tree.useOf(removal.relation)!.alias, 'rowid'))];
  const rows = select({ targetList, fromClause: [{ RangeVar: removal.relation! }, ...usingClause], whereClause });
  return { DeleteStmt: { ...removal, whereClause: simpler`rowid IN (${rows})` } };
};

/** RETURNING knows only the written table. Another's column is there if the statement joins them by it. */
export const returningOfOthers: Rule = (node, { tree }, path) => {
  const { fields, key } = statementAt(path) ?? {};
  const { relation, whereClause } = (fields ?? {}) as Fields<'UpdateStmt'>;
  const { source, field } = tree.bindingOf(node);
  if (key !== 'returningClause' || !source || source.item === relation) return undefined;
  for (const { sign, left, right } of conjunctsOf(whereClause).flatMap((each) => operationIn(each) ?? []))
    for (const [ours, theirs] of [
      [left, right],
      [right, left],
    ])
      if (sign === '=' && tree.bindingOf(theirs).field === field && tree.bindingOf(ours).source?.item === relation)
        return ours;
  return refuse("RETURNING another table's column");
};

export const bareInReturning: Rule = (node, _, path) => {
  const { fields = [] } = as('ColumnRef', node) ?? {};
  if (statementAt(path)?.key !== 'returningClause' || fields.length < 2) return undefined;
  return isStar(node) ? final(column('*')) : final({ ColumnRef: { fields: fields.slice(-1) } });
};

const isDefault = (node: Node | undefined): boolean =>
  as('SetToDefault', node) !== undefined || (!!node && callIn(uncast(node))?.name === 'nextval');

/** SQLite has no DEFAULT in VALUES, so those columns go unnamed. It also wants every other column named. */
export const columnsLeftToDefault: Rule = (node, { tree }) => {
  const insert = as('InsertStmt', node);
  const query = as('SelectStmt', insert?.selectStmt);
  if (!insert || !query) return undefined;
  const rows = query.valuesLists?.map(itemsIn);
  const all = tree.useOf(insert.relation)!.relation.columns.map(({ name }) => name);
  const names = insert.cols
    ? namesWritten(insert.cols)
    : all.slice(0, rows?.[0]!.length ?? tree.resultsOf(query).length);
  const given = [...names.keys()].filter((at) => !rows?.every((row) => isDefault(row[at])));
  if (insert.cols && given.length === names.length) return undefined;
  if (given.length === 0) return { InsertStmt: { ...insert, cols: undefined, selectStmt: undefined } };
  const valuesLists = rows?.map((row) => list(given.map((at) => row[at]!)));
  const cols = given.map((at) => target(undefined, names[at]));
  return { InsertStmt: { ...insert, cols, selectStmt: { SelectStmt: { ...query, valuesLists } } } };
};

/** Where one is left, as in an UPDATE. SQLite numbers a row whose key is NULL. */
export const defaultWrittenOut: Rule = (node, { tree }, path) => {
  if (!isDefault(node)) return undefined;
  const { identity, default: usual } = writtenAt(tree, path)?.column ?? {};
  return as('SetToDefault', node) && usual && !identity ? parseExpression(usual, 'postgres') : NULL;
};

export const conflictOnConstraint: Rule = (node, { tree }) => {
  const insert = as('InsertStmt', node);
  const name = insert?.onConflictClause?.infer?.conname;
  if (!name) return undefined;
  const indexes = indexesOf(tree.useOf(insert.relation)!.relation);
  const { keys = [] } = indexes.find((index) => index.name === name) ?? indexes[0] ?? {};
  const infer = { indexElems: keys.map((key) => ({ IndexElem: { name: key.column } })) };
  return { InsertStmt: { ...insert, onConflictClause: { ...insert.onConflictClause, infer } } };
};

/** Without a WHERE, SQLite would take the ON of ON CONFLICT for a join's. */
export const whereBeforeConflict: Rule = (node, _, path) => {
  const query = as('SelectStmt', node);
  const isLast = path.findLast(({ key }) => key !== 'rarg')?.fields.onConflictClause && path.at(-1)!.key !== 'larg';
  return isLast && query?.fromClause && !query.whereClause
    ? { SelectStmt: { ...query, whereClause: final(boolean(true)) } }
    : undefined;
};

/** SQLite's subqueries have no ANY and no ALL, but for IN and NOT IN. */
export const anyOfSubquery: Rule = (node) => {
  const { subLinkType, operName, testexpr, subselect } = as('SubLink', node) ?? {};
  const [sign = '='] = allAs('String', operName).map(({ sval }) => sval!);
  const isAny = subLinkType === 'ANY_SUBLINK';
  if (!testexpr || sign === (isAny ? '=' : '<>') || (!isAny && subLinkType !== 'ALL_SUBLINK')) return undefined;
  const test = { A_Expr: { kind: 'AEXPR_OP' as const, name: operName, lexpr: testexpr, rexpr: column('each', 'one') } };
  const having = (whereClause: Node): Node =>
    simpler`EXISTS (${select({ targetList: [], fromClause: [subquery(subselect!, 'each', ['one'])], whereClause })})`;
  const decides = having(isAny ? test : simpler`NOT ${test}`);
  return simpler`CASE WHEN ${decides} THEN ${boolean(isAny)} WHEN NOT ${having(simpler`${test} IS NULL`)} THEN ${boolean(!isAny)} END`;
};

// The clauses of a statement that PostgreSQL spells otherwise, and the uses of a name that only SQLite allows.
import type { Node, SelectStmt } from 'libpg-query';
import {
  allAs,
  as,
  callIn,
  column,
  constantIn,
  itemsIn,
  list,
  nameIn,
  number,
  target,
  words,
} from '../../../engine/sql/nodes.ts';
import type { Insert } from '../../../engine/sql/nodes.ts';
import { refuse } from '../../../engine/sql/no-form.ts';
import { findAll, type Ancestor } from '../../../engine/sql/walk.ts';
import { indexesOf } from '../indexes.ts';
import { final, postgres, withoutStars, type Context, type Rule } from '../rule.ts';
import { aggregatesOf, givesOneRow, isAggregate, meantBy, namesWritten, statementAt } from '../both-ways.ts';
import { isTable, type Tree } from '../tree.ts';
import { kindOf, writtenAt } from '../types.ts';
import { pathIn } from './values.ts';

/** The columns that a write names, as the schema spells them. */
export const writtenNames: Rule = (node, { tree }, path) => {
  const { key = '' } = path.at(-1) ?? {};
  const { relation } = (statementAt(path)?.fields ?? {}) as Insert;
  const named = (/^(cols|targetList)$/.test(key) && as('ResTarget', node)) || as('IndexElem', node);
  const name = named?.name && relation && tree.columnIn(tree.useOf(relation)!.relation, named.name)?.name;
  return name && name !== named.name ? ({ [Object.keys(node)[0]!]: { ...named, name } } as Node) : undefined;
};

export const usingNames: Rule = (node, { tree }, path) => {
  const written = path.at(-1)?.key === 'usingClause' && as('String', node)?.sval;
  const name =
    written && tree.sources.flatMap(({ fields }) => fields).find((field) => tree.isNamed(field.name, written))?.name;
  return name && name !== written ? words(name)[0] : undefined;
};

export const insertOrIgnore: Rule = (node) => {
  const { orConflict, ...insert }: Insert = as('InsertStmt', node) ?? {};
  if (!orConflict || orConflict === 'REPLACE') return undefined;
  const ignores = orConflict === 'IGNORE' ? { action: 'ONCONFLICT_NOTHING' as const } : undefined;
  return { InsertStmt: { ...insert, onConflictClause: insert.onConflictClause ?? ignores } };
};

/** The row is a new one on SQLite, so the columns that are not given go back to their defaults. */
export const insertOrReplace: Rule = (node, { tree }) => {
  const { orConflict, ...insert }: Insert = as('InsertStmt', node) ?? {};
  if (orConflict !== 'REPLACE') return undefined;
  const { relation } = tree.useOf(insert.relation)!;
  const given = insert.cols ? namesWritten(insert.cols) : relation.columns.map(({ name }) => name);
  const keys = indexesOf(relation).find(
    ({ isUnique, where, keys }) => isUnique && !where && keys.every((key) => given.includes(key.column!)),
  )?.keys;
  if (!keys) return { InsertStmt: insert };
  const written = relation.columns.filter(({ generated }) => !generated);
  const others = written.filter(({ name }) => !keys.some((key) => key.column === name));
  const targetList = (others.length > 0 ? others : written).map(({ name }) => target(column('excluded', name), name));
  const infer = { indexElems: keys.map((key) => ({ IndexElem: { name: key.column } })) };
  return { InsertStmt: { ...insert, onConflictClause: { action: 'ONCONFLICT_UPDATE', infer, targetList } } };
};

/** SQLite's DO UPDATE needs no key, and then takes any. */
export const conflictOnAnyKey: Rule = (node, { tree }) => {
  const insert = as('InsertStmt', node);
  if (insert?.onConflictClause?.action !== 'ONCONFLICT_UPDATE' || insert.onConflictClause.infer) return undefined;
  const given = namesWritten(insert.cols);
  const uniques = indexesOf(tree.useOf(insert.relation)!.relation).filter(({ isUnique }) => isUnique);
  const { keys } =
    uniques.find((index) => index.keys.every((key) => given.includes(key.column!))) ??
    uniques[0] ??
    refuse('This ON CONFLICT');
  const infer = { indexElems: keys.map((key) => ({ IndexElem: { name: key.column } })) };
  return { InsertStmt: { ...insert, onConflictClause: { ...insert.onConflictClause, infer } } };
};

/** In an upsert, a bare column is the old row's. PostgreSQL would not choose between that and `excluded`. */
export const oldRowInUpsert: Rule = (node, { tree }, path) => {
  const { source, field } = tree.bindingOf(node);
  const isBare = as('ColumnRef', node)?.fields?.length === 1;
  const isInUpdate = path.some(({ kind, key }) => kind === 'onConflictClause' && key !== 'infer');
  return isBare && isInUpdate && source && field ? column(source.alias, field.name) : undefined;
};

/** A key that is given as NULL is numbered. */
export const nullForNextKey: Rule = (node, { tree }, path) => {
  const isKey =
    as('A_Const', node)?.isnull && path.at(-2)?.key === 'valuesLists' && writtenAt(tree, path)?.column.identity;
  return isKey ? { SetToDefault: {} } : undefined;
};

export const recursiveWith: Rule = (node, { tree }) => {
  const [[kind, statement]] = Object.entries(node) as [[string, SelectStmt]];
  const { ctes, recursive } = statement.withClause ?? {};
  const recurs = allAs('CommonTableExpr', ctes).some((cte) =>
    findAll('RangeVar', cte).some((range) => tree.sourceOf(range)?.cte === cte),
  );
  return recurs && !recursive
    ? ({ [kind]: { ...statement, withClause: { ctes, recursive: true } } } as Node)
    : undefined;
};

export const namedSubquery: Rule = (node, { tree }) => {
  const item = as('RangeSubselect', node);
  const aliasname = `subquery${tree.sources.indexOf(tree.sourceOf(item)!) + 1}`;
  return item && !item.alias ? { RangeSubselect: { ...item, alias: { aliasname } } } : undefined;
};

export const limitOfAll: Rule = (node) => {
  const query = as('SelectStmt', node);
  return Number(constantIn(query?.limitCount)) < 0 ? { SelectStmt: { ...query, limitCount: undefined } } : undefined;
};

/** Of a subquery that stands for a value, SQLite takes the first row. */
export const firstRowOfSubquery: Rule = (node) => {
  const link = as('SubLink', node);
  const query = link?.subLinkType === 'EXPR_SUBLINK' ? as('SelectStmt', link.subselect) : undefined;
  if (!query?.fromClause || query.limitCount || givesOneRow(query)) return undefined;
  return { SubLink: { ...link, subselect: { SelectStmt: { ...query, limitCount: number(1) } } } };
};

/** Both databases take a result's name as a whole key of ORDER BY or GROUP BY. Only SQLite takes it elsewhere. */
export const aliasWrittenOut: Rule = (node, { tree }, path) => {
  const { source, field } = tree.bindingOf(node);
  const isWholeKey =
    path.at(-1)?.key === 'groupClause' || (path.at(-1)?.kind === 'SortBy' && path.at(-2)?.key === 'sortClause');
  return source || isWholeKey ? undefined : field?.node;
};

/** So that each column can be judged against GROUP BY. */
export const starsOfGroups: Rule = (node, { tree }, path) => {
  const query = path.at(-1)?.fields as SelectStmt | undefined;
  const results = as('ResTarget', node) && query?.groupClause && withoutStars(tree, [node], query);
  return results && results[0] !== node ? results : undefined;
};

function isGrouped(tree: Tree, query: SelectStmt, node: Node, path: readonly Ancestor[]): boolean {
  const { source, field } = tree.bindingOf(node);
  const keys = (query.groupClause ?? []).map((key) => meantBy(tree, key, query));
  const grouped = keys.map((key) => tree.bindingOf(key).field);
  const relation = source?.use?.relation;
  const primaryKey = relation && isTable(relation) ? relation.primaryKey : [];
  const isByKey =
    primaryKey.length > 0 &&
    primaryKey.every((name) => grouped.includes(source!.fields.find((each) => each.name === name)));
  const shapeOf = (each: object): string =>
    JSON.stringify(each, (key, value: Node) =>
      key === 'ColumnRef' ? nameIn((value as { fields?: Node[] }).fields).toLowerCase() : value,
    );
  const isWithinKey = path.some(({ kind, fields }) =>
    keys.some((key) => kind in key && shapeOf(key) === shapeOf({ [kind]: fields })),
  );
  return isByKey || isWithinKey || grouped.includes(field);
}

/** Of a column that is neither grouped nor aggregated, SQLite takes the row with the min or the max, or else any. */
export const bareColumns: Rule = (node, context, path) => {
  const { source } = context.tree.bindingOf(node);
  const depth = path.findLastIndex(({ fields }) => fields === source?.scope);
  const query = path[depth]?.fields as SelectStmt | undefined;
  if (!query || depth !== path.findLastIndex(({ kind }) => kind === 'SelectStmt')) return undefined;
  const inside = path.slice(depth + 1);
  const aggregates = aggregatesOf(query);
  const isBare =
    (query.groupClause ?? aggregates[0]) &&
    /^(targetList|havingClause|sortClause)$/.test(path[depth]!.key) &&
    !inside.some(({ kind, fields }) => kind === 'FuncCall' && isAggregate({ FuncCall: fields })) &&
    !isGrouped(context.tree, query, node, inside);
  return isBare ? ofOneRow(node, aggregates, context) : undefined;
};

function ofOneRow(node: Node, aggregates: readonly Node[], context: Context): Node {
  const extreme = aggregates.map(callIn).findLast((call) => /^m(in|ax)$/.test(call!.name));
  if (extreme?.name === 'max') return postgres`(array_agg(${node} ORDER BY ${extreme.args[0]!} DESC NULLS LAST))[1]`;
  if (extreme) return postgres`(array_agg(${node} ORDER BY ${extreme.args[0]!} NULLS LAST))[1]`;
  return /^(boolean|uuid|json|bytes)$/.test(kindOf(context, node) ?? '')
    ? postgres`(array_agg(${node}))[1]`
    : postgres`min(${node})`;
}

/** A column keeps its name under whatever a later rule puts round it. */
export const namedColumnResults: Rule = (node, { tree }, path) => {
  const { name, val } = as('ResTarget', node) ?? {};
  const query = path.at(-1)?.fields as SelectStmt | undefined;
  const field = !name && query && (query.groupClause ?? aggregatesOf(query)[0]) && tree.bindingOf(val).field;
  return field ? target(val, field.name) : undefined;
};

/** A table with no integer key has only its place on disk to stand for a rowid. */
export const rowidOfAnyTable: Rule = (node, { tree }) => {
  const { fields = [] } = as('ColumnRef', node) ?? {};
  const isRowid = nameIn(fields).toLowerCase() === 'rowid' && !tree.bindingOf(node).field;
  return isRowid ? { ColumnRef: { fields: [...fields.slice(0, -1), ...words('ctid')] } } : undefined;
};

export const jsonEach: Rule = (node, context) => {
  const range = as('RangeFunction', node);
  if (!range) return undefined;
  const { name, args } = callIn(itemsIn(range.functions![0])[0])!;
  if (name !== 'json_each' || !args[0]) refuse(`The function ${name} in FROM`);
  const whole = postgres`CAST(${args[0]} AS jsonb)`;
  const array = args[1] ? postgres`${whole} #> ${pathIn(args[1], context)}` : whole;
  const functions = [list([postgres`jsonb_array_elements_text(${array})`])];
  return final({
    RangeFunction: { functions, alias: { aliasname: context.tree.sourceOf(range)!.alias, colnames: words('value') } },
  });
};

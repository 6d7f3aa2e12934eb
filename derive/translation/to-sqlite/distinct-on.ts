import type { Node, SelectStmt } from 'libpg-query';
import {
  allAs,
  allOf,
  as,
  binary,
  column,
  nameIn,
  number,
  operation,
  select,
  subquery,
} from '../../../engine/sql/nodes.ts';
import { target, words } from '../../../engine/sql/nodes.ts';
import { indexesOf } from '../indexes.ts';
import { simpler, withoutStars, type Rule } from '../rule.ts';
import { meantBy } from '../both-ways.ts';
import { impliedName, type Tree } from '../tree.ts';

function partsOf(node: Node, tree: Tree): { query: SelectStmt; keys: Node[]; sorts: Node[] } | undefined {
  const query = as('SelectStmt', node);
  if (!query?.distinctClause?.some((each) => Object.keys(each).length > 0)) return undefined;
  const sorts = allAs('SortBy', query.sortClause).map((sort) => ({
    SortBy: { ...sort, node: meantBy(tree, sort.node!, query) },
  }));
  return { query, sorts, keys: query.distinctClause.map((key) => meantBy(tree, key, query)) };
}

const sortedBy = (sorts: Node[], nodeAt: (at: number) => Node): Node[] =>
  allAs('SortBy', sorts).map((sort, at) => ({ SortBy: { ...sort, node: nodeAt(at) } }));

/** Where it gives only its keys, it is a plain DISTINCT. */
export const distinctOnItsResults: Rule = (node, { tree }) => {
  const { query, keys = [], sorts = [] } = partsOf(node, tree) ?? {};
  const fieldsOf = (nodes: (Node | undefined)[]): unknown[] => nodes.map((each) => tree.bindingOf(each).field ?? each);
  const [results, wanted] = [fieldsOf(allAs('ResTarget', query?.targetList).map(({ val }) => val)), fieldsOf(keys)];
  const isSame = results.every((each) => wanted.includes(each)) && wanted.every((each) => results.includes(each));
  return query && isSame && sorts.length <= keys.length
    ? { SelectStmt: { ...query, distinctClause: [{} as Node] } }
    : undefined;
};

/** Where an index has the keys, they are read from it, as far as the LIMIT, and each one's first row is looked up. */
export const distinctOnByIndex: Rule = (node, { tree }) => {
  const { query, keys = [], sorts = [] } = partsOf(node, tree) ?? {};
  const [source, ...others] = tree.sources.filter(({ scope }) => scope === query);
  const names = keys.map((key) => tree.referenceOf(key)?.column.name);
  if (!query || !source?.use || others.length > 0 || query.groupClause || sorts.length < keys.length) return undefined;
  const serves = indexesOf(source.use.relation).some(
    (index) => !index.where && names.every((name, at) => name && index.keys[at]?.column === name),
  );
  if (!serves) return undefined;
  const { withClause, fromClause = [], whereClause, limitCount, limitOffset } = query;
  const leading = sorts.slice(0, keys.length);
  const nameOf = (key: Node | undefined): string => `key_${nameIn(as('ColumnRef', key)?.fields)}`;
  const targetList = keys.map((key) => target(key, nameOf(key)));
  const groups = select({
    distinctClause: [{} as Node],
    targetList,
    fromClause,
    whereClause,
    sortClause: leading,
    limitCount,
    limitOffset,
  });
  const isInGroup = keys.map((left) =>
    operation({ kind: 'AEXPR_NOT_DISTINCT', sign: '=', left, right: column('groups', nameOf(left)) }),
  );
  const rowid = column(source.alias, 'rowid');
  const rest = sorts.slice(keys.length);
  const first = select({
    targetList: [target(rowid)],
    fromClause,
    whereClause: allOf([...isInGroup, whereClause]),
    sortClause: rest.length > 0 ? rest : undefined,
    limitCount: number(1),
  });
  return select({
    withClause,
    targetList: withoutStars(tree, query.targetList!, query),
    fromClause: [subquery(groups, 'groups'), ...fromClause],
    whereClause: binary(rowid, '=', simpler`(${first})`),
    sortClause: sortedBy(leading, (at) => column('groups', nameOf(as('SortBy', leading[at])!.node))),
  });
};

/** Otherwise the rows of each group are numbered, and the first is kept. */
export const distinctOnByNumbering: Rule = (node, { tree }) => {
  const { query, keys, sorts = [] } = partsOf(node, tree) ?? {};
  if (!query) return undefined;
  const { withClause, limitCount, limitOffset, fromClause, whereClause, groupClause, havingClause, windowClause } =
    query;
  const results = allAs('ResTarget', withoutStars(tree, query.targetList!, query));
  const targetList = [
    ...results.map(({ val }, at) => target(val, `value_${at}`)),
    ...allAs('SortBy', sorts).map((sort, at) => target(sort.node, `order_${at}`)),
    target(
      { FuncCall: { funcname: words('row_number'), over: { partitionClause: keys, orderClause: sorts } } },
      'place_',
    ),
  ];
  return select({
    withClause,
    targetList: results.map(({ name, val }, at) =>
      target(column(`value_${at}`), name ?? (impliedName(val!) || undefined)),
    ),
    fromClause: [
      subquery(select({ targetList, fromClause, whereClause, groupClause, havingClause, windowClause }), 'numbered'),
    ],
    whereClause: binary(column('place_'), '=', number(1)),
    sortClause: sorts.length > 0 ? sortedBy(sorts, (at) => column(`order_${at}`)) : undefined,
    limitCount,
    limitOffset,
  });
};

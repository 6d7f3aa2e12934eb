// SQLite's subqueries in FROM cannot see their neighbours, but those in an expression can.
import type { Node, SelectStmt } from 'libpg-query';
import { allOf, as, binary, column, constantIn, select, target, type Fields } from '../../../engine/sql/nodes.ts';
import { findAll } from '../../../engine/sql/walk.ts';
import { inlining, simpler, withoutStars, type Context, type Rule } from '../rule.ts';
import { aggregatesOf, givesOneRow, meantBy } from '../both-ways.ts';
import { isTable, type Source, type Tree } from '../tree.ts';

function lateralQueryOf({ item }: Source): SelectStmt | undefined {
  const { lateral, subquery } = item as Fields<'RangeSubselect'>;
  return lateral ? as('SelectStmt', subquery) : undefined;
}

function givesAtMostOneRow(query: SelectStmt): boolean {
  if (constantIn(query.limitCount) === '1' || givesOneRow(query)) return true;
  const [only, ...others] = query.fromClause ?? [];
  const inner = as('SelectStmt', as('RangeSubselect', only)?.subquery);
  return !query.larg && !query.valuesLists && others.length === 0 && (!only || (!!inner && givesAtMostOneRow(inner)));
}

/** With other results, and an order that does not lean on its own. */
function giving(tree: Tree, query: SelectStmt, value: Node | undefined): Node {
  const sortClause = query.sortClause?.map((each): Node => {
    const sort = as('SortBy', each)!;
    return { SortBy: { ...sort, node: meantBy(tree, sort.node!, query) } };
  });
  return select({ ...query, targetList: [target(value)], sortClause });
}

/** The table whose rows a subquery picks, if it gives nothing but their columns under their own names. */
function pickedBy(source: Source, tree: Tree): Source | undefined {
  const query = lateralQueryOf(source);
  const [only, ...others] = tree.sources.filter(({ scope }) => scope === query);
  if (!query || !only?.use || others.length > 0 || !isTable(only.use.relation)) return undefined;
  if ((query.groupClause ?? query.distinctClause) || aggregatesOf(query).length > 0) return undefined;
  return source.fields.every(({ reference }) => reference?.use === only.use) ? only : undefined;
}

function valuesOf(source: Source, { tree }: Context): Node[] | undefined {
  const query = lateralQueryOf(source);
  if (query && pickedBy(source, tree))
    return source.fields.map(({ reference }) => column(source.alias, reference!.column.name));
  if (!query || query.larg || !givesAtMostOneRow(query)) return undefined;
  return withoutStars(tree, query.targetList!, query).map(
    (each) => simpler`(${giving(tree, query, as('ResTarget', each)!.val)})`,
  );
}

export const columnsOfLateral: Rule = inlining(valuesOf);

/** A comma before LATERAL is a join with no condition. */
export const lateralAfterComma: Rule = (node) => {
  const query = as('SelectStmt', node);
  const at = query?.fromClause?.findIndex((item, place) => place > 0 && as('RangeSubselect', item)?.lateral) ?? -1;
  if (at < 0) return undefined;
  const joined = query!
    .fromClause!.slice(0, at + 1)
    .reduce((larg, rarg) => ({ JoinExpr: { jointype: 'JOIN_INNER', larg, rarg } }));
  return { SelectStmt: { ...query, fromClause: [joined, ...query!.fromClause!.slice(at + 1)] } };
};

/** One that sees no neighbour needs no LATERAL. */
export const idleLateral: Rule = (node, { tree }) => {
  const item = as('RangeSubselect', node);
  const { scope } = tree.sourceOf(item) ?? {};
  const seesNeighbour = (fields: Fields<'ColumnRef'>): boolean =>
    tree.bindingOf({ ColumnRef: fields }).source?.scope === scope;
  return item?.lateral && !findAll('ColumnRef', item).some(seesNeighbour)
    ? { RangeSubselect: { ...item, lateral: false } }
    : undefined;
};

/** Rows of one table are joined by their rowids. A single row's columns become subqueries, as ORMs' relations do. */
export const lateralJoin: Rule = (node, context) => {
  const { tree } = context;
  const join = as('JoinExpr', node);
  const source = tree.sourceOf(as('RangeSubselect', join?.rarg));
  const query = source && lateralQueryOf(source);
  if (!join || !query || !valuesOf(source, context) || join.usingClause || join.isNatural) return undefined;
  const on = constantIn(join.quals) === 't' ? undefined : join.quals;
  const picked = pickedBy(source, tree);
  if (picked) {
    const [rowid, rows] = [column(source.alias, 'rowid'), giving(tree, query, column(picked.alias, 'rowid'))];
    const isPicked = givesAtMostOneRow(query) ? binary(rowid, '=', simpler`(${rows})`) : simpler`${rowid} IN (${rows})`;
    const rarg = { RangeVar: { ...picked.use!.range, alias: { aliasname: source.alias } } };
    return { JoinExpr: { ...join, rarg, quals: allOf([isPicked, on]) } };
  }
  if (join.jointype === 'JOIN_LEFT') return on ? undefined : join.larg;
  const isAlwaysThere = givesOneRow(query) || (!query.fromClause && !query.whereClause);
  const quals = allOf([isAlwaysThere ? undefined : simpler`EXISTS (${select(query)})`, on]);
  const oneRow = { RangeSubselect: { subquery: select({ targetList: [] }), alias: { aliasname: source.alias } } };
  return quals ? { JoinExpr: { ...join, rarg: oneRow, quals } } : join.larg;
};

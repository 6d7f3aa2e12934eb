// Uses of a name that SQLite allows and PostgreSQL refuses.
import type { Node, SelectStmt } from 'libpg-query';
import { as, isTable, nameIn, walk, wordsIn, type Fields, type Reference, type Step, type Tree } from './tree.ts';

export interface Leniency {
  /** The name is a result's alias, and this is its expression. */
  meaning?: Node;
  /** A column that is neither grouped nor aggregated, for which SQLite takes any row's value. */
  isBare?: boolean;
  /** A number that stands as a condition. */
  isCondition?: boolean;
}

const AGGREGATES = /^(count|sum|total|avg|min|max|group_concat|string_agg|json_group_\w+)$/;
/** Those that PostgreSQL's min() takes. */
const ORDERED_KINDS = /^(integer|decimal|float|text|date|time|timestamp|timestamptz)$/;

function aliased({ targetList = [] }: SelectStmt, node: Node): Node | undefined {
  const words = wordsIn(as('ColumnRef', node)?.fields).join('.');
  return targetList.map((each) => as('ResTarget', each)!).find(({ name }) => name === words)?.val;
}

function isGrouped(tree: Tree, select: SelectStmt, { use, column }: Reference): boolean {
  const grouped: string[] = [];
  for (const key of select.groupClause!) {
    const place = as('A_Const', key)?.ival?.ival;
    const meant = place ? select.targetList![place - 1] : tree.referenceOf(key) ? key : (aliased(select, key) ?? key);
    walk(meant, (kind, fields) => {
      const found = kind === 'ColumnRef' && tree.referenceOf({ ColumnRef: fields });
      if (found && found.use === use) grouped.push(found.column.name);
    });
  }
  const primaryKey = isTable(use.relation) ? use.relation.primaryKey : [];
  return grouped.includes(column.name) || (primaryKey.length > 0 && primaryKey.every((name) => grouped.includes(name)));
}

function leniencyAt(tree: Tree, node: Node, path: readonly Step[]): Leniency {
  const reference = tree.referenceOf(node);
  const parent = path.at(-1)!;
  const isCondition =
    reference?.column.kind === 'integer' && (parent.kind === 'BoolExpr' || /^(whereClause|quals)$/.test(parent.key));
  const depth = path.findLastIndex(({ kind }) => kind === 'SelectStmt');
  if (depth < 0) return { isCondition };
  const [{ fields, key }, ...inside] = path.slice(depth) as [Step, ...Step[]];
  const select = fields as SelectStmt;
  const meaning = key === 'targetList' ? undefined : aliased(select, node);
  // Both databases take an alias that is a whole key of ORDER BY or GROUP BY.
  if (meaning && inside.length === +(key === 'sortClause') && /^(sort|group)Clause$/.test(key)) return {};
  if (!reference) return { meaning };
  const isAggregated = inside.some(
    ({ kind, fields }) => kind === 'FuncCall' && AGGREGATES.test(nameIn((fields as Fields<'FuncCall'>).funcname)),
  );
  const isBare =
    select.groupClause &&
    /^(targetList|havingClause|sortClause)$/.test(key) &&
    reference.use.scope === select &&
    ORDERED_KINDS.test(reference.column.kind) &&
    !isAggregated &&
    !isGrouped(tree, select, reference);
  return { isCondition, isBare };
}

/** By the fields of each ColumnRef. */
export function lenienciesOf(tree: Tree): Map<object | undefined, Leniency> {
  const leniencies = new Map<object | undefined, Leniency>();
  walk(tree.root, (kind, fields, path) => {
    if (kind === 'ColumnRef') leniencies.set(fields, leniencyAt(tree, { ColumnRef: fields }, path));
  });
  return leniencies;
}

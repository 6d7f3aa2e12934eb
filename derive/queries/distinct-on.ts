import type { Node, SelectStmt } from 'libpg-query';
import { refuse } from './no-rewrite.ts';
import { as, nameIn } from './tree.ts';

const column = (name: string): Node => ({ ColumnRef: { fields: [{ String: { sval: name } }] } });
const target = (val: Node | undefined, name: string | undefined): Node => ({ ResTarget: { val, name } });

/** The same query, which numbers the rows of each group and keeps the first. */
export function withoutDistinctOn(select: SelectStmt): SelectStmt {
  const { distinctClause, targetList = [], sortClause = [], withClause, limitCount, limitOffset, ...rest } = select;
  const targets = targetList.map((each) => as('ResTarget', each)!);
  const names = targets.map(({ name, val }) => name ?? (nameIn(as('ColumnRef', val)?.fields) || undefined));
  const sorts = sortClause.map((each) => as('SortBy', each)!);
  if (names.includes('*') || sorts.some(({ node }) => as('A_Const', node))) refuse('DISTINCT ON with * or a position');
  const over = { partitionClause: distinctClause, orderClause: sortClause };
  const numbered = [
    ...targets.map(({ val }, at) => target(val, `value_${at}`)),
    ...sorts.map(({ node }, at) => target(node, `order_${at}`)),
    target({ FuncCall: { funcname: [{ String: { sval: 'row_number' } }], over } }, 'place_'),
  ];
  const first = { A_Const: { ival: { ival: 1 } } };
  return {
    withClause,
    targetList: names.map((name, at) => target(column(`value_${at}`), name)),
    fromClause: [{ RangeSubselect: { subquery: { SelectStmt: { ...rest, targetList: numbered } } } }],
    whereClause: { A_Expr: { name: [{ String: { sval: '=' } }], lexpr: column('place_'), rexpr: first } },
    sortClause: sorts.map((sort, at) => ({ SortBy: { ...sort, node: column(`order_${at}`) } })),
    limitCount,
    limitOffset,
  };
}

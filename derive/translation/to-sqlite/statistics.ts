// Aggregates that SQLite spells otherwise, or can work out from sums.
import type { Node } from 'libpg-query';
import { as, callIn, words } from '../../../engine/sql/nodes.ts';
import { final, sqlite, type Rule } from '../rule.ts';

/** The same aggregate's FILTER and window, for another function of other arguments. */
const like = (node: Node, name: string, ...args: Node[]): Node =>
  final({
    FuncCall: { ...as('FuncCall', node), funcname: words(name), args, agg_order: undefined, agg_within_group: false },
  });

/** SQLite's percentile_disc takes the lower of two neighbours by another rule, so it is left out. */
export const percentile: Rule = (node) => {
  const { name, args = [] } = callIn(node) ?? {};
  const order = as('SortBy', as('FuncCall', node)?.agg_order?.[0]);
  if (name !== 'percentile_cont' || !order?.node || as('A_ArrayExpr', args[0])) return undefined;
  return like(node, name, order.node, order.sortby_dir === 'SORTBY_DESC' ? sqlite`1 - ${args[0]!}` : args[0]!);
};

export const variance: Rule = (node) => {
  const { name = '', args: [value] = [] } = callIn(node) ?? {};
  if (!value || !/^(stddev|variance|(stddev|var)_(samp|pop))$/.test(name) || as('FuncCall', node)!.agg_distinct)
    return undefined;
  const [count, mean] = [like(node, 'count', value), like(node, 'avg', value)];
  const squares = like(node, 'avg', sqlite`1.0 * ${value} * ${value}`);
  const ofAll = sqlite`max(${squares} - pow(${mean}, 2), 0)`;
  const result = name.endsWith('pop') ? ofAll : sqlite`${ofAll} / (1 - 1.0 / ${count})`;
  return name.startsWith('stddev') ? sqlite`sqrt(${result})` : result;
};

export const distinctRows: Rule = (node) => {
  const { name, args = [] } = callIn(node) ?? {};
  const row = as('RowExpr', args[0])?.args;
  return name === 'count' && row ? like(node, name, sqlite`json_array(${row})`) : undefined;
};

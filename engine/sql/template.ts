// Trees written as SQL with holes, as in sqlite`substr(${value}, 1, ${length})`. The text is parsed once, and what
// fills a hole is never text, so it needs no quoting and no parentheses.
import type { Node } from 'libpg-query';
import type { Dialect } from '../../core/databases/index.ts';
import { as, nodeOf, number, text } from './nodes.ts';
import { firstResultOf, parseExpression } from './parse.ts';
import { rewrite, walk } from './walk.ts';

/** A list fills a place among arguments. A string or a number is a constant. */
export type Filling = Node | Node[] | string | number;
export type Template = (parts: TemplateStringsArray, ...fillings: Filling[]) => Node;

const isQuery = (filling: Filling | undefined): boolean => !!as('SelectStmt', filling as Node | undefined);
const nodesOf = (filling: Filling): Node | Node[] =>
  typeof filling === 'string' ? text(filling) : typeof filling === 'number' ? number(filling) : filling;

/** `made` gets the fields of each node that a template wrote itself, as opposed to what filled it. */
export function templateFor(dialect: Dialect, made?: WeakSet<object>): Template {
  const parsed = new WeakMap<TemplateStringsArray, Node>();
  return (parts, ...fillings) => {
    if (!parsed.has(parts)) {
      const sql = parts.reduce((sql, part, at) => `${sql}${isQuery(fillings[at - 1]) ? 'SELECT ' : ''}$${at}${part}`);
      parsed.set(parts, parseExpression(sql, dialect));
    }
    const holder = { root: rewrite(parsed.get(parts)!, () => undefined) };
    const holes: (() => void)[] = [];
    walk(holder, (kind, fields, path) => {
      const node = nodeOf(kind, fields);
      const hole = as('ParamRef', as('SelectStmt', node)?.targetList ? firstResultOf(node) : node);
      const filling = hole && fillings[hole.number! - 1];
      if (filling === undefined || isQuery(filling) !== (kind === 'SelectStmt')) return made?.add(fields);
      const { fields: parent, key, index } = path.at(-1)!;
      const place = parent[key];
      // Last first, so that a list which grows moves no hole that is still to fill.
      holes.unshift(() =>
        Array.isArray(place) ? place.splice(index, 1, ...[nodesOf(filling)].flat()) : (parent[key] = nodesOf(filling)),
      );
      return 'skip';
    });
    for (const fill of holes) fill();
    return holder.root;
  };
}

// The source's SQL for the other database: parsed once, rewritten from tree to tree, and printed once.
import type { Node } from 'libpg-query';
import type { Dialect } from '../../core/databases/index.ts';
import { refuse } from '../../engine/sql/no-form.ts';
import { print } from '../../engine/sql/print.ts';
import type { Catalog, Table } from '../catalog.ts';
import { applied, type IndexWish } from './rule.ts';
import { claiming } from './to-postgres/claims.ts';
import { TO_POSTGRES } from './to-postgres/index.ts';
import { TO_SQLITE } from './to-sqlite/index.ts';
import { inSequence, type Sequence } from './to-sqlite/writing-with.ts';
import { Tree } from './tree.ts';
import type { Parameter } from './types.ts';

export interface Translation extends Sequence<string> {
  wishes: IndexWish[];
}

export const otherDialect = ({ dialect }: Catalog): Dialect => (dialect === 'sqlite' ? 'postgres' : 'sqlite');

export function rewritten(
  root: Node,
  catalog: Catalog,
  parameters: readonly Parameter[] = [],
  wishes: IndexWish[] = [],
): Node {
  const passes = catalog.dialect === 'sqlite' ? TO_POSTGRES : TO_SQLITE;
  return passes.reduce((node, rules) => applied(rules, { tree: new Tree(node, catalog), parameters, wishes }), root);
}

/** Its `$n` stay as they are. `queue` is a table that it takes jobs from. Throws `NoForm` where there is no way to say it. */
export function translate(tree: Tree, parameters: readonly Parameter[] = [], queue?: Table): Translation {
  const { catalog, systemTables } = tree;
  if (systemTables[0]) refuse(`A question to ${systemTables[0]}`);
  const { statements, main } = inSequence(tree);
  const wishes: IndexWish[] = [];
  const printed = statements.map((each) => {
    const root = rewritten(each, catalog, parameters, wishes);
    return print(queue && catalog.dialect === 'sqlite' ? claiming(root, queue) : root, otherDialect(catalog));
  });
  return { statements: printed, main, wishes };
}

import type { Node } from 'libpg-query';
import { unique } from '../../core/base/collections.ts';
import { as, operationIn, uncast, wordsIn } from '../../engine/sql/nodes.ts';
import { findAll } from '../../engine/sql/walk.ts';
import type { Column } from '../catalog.ts';
import { joinsIn } from './conditions.ts';
import type { Kind } from './kinds.ts';
import { FEWEST_PARENTS } from './references.ts';
import type { Query } from './statements.ts';
import { Variables, varietyOf } from './variables.ts';

/** Sets of columns that hold the same things, with or without a foreign key: they are joined, or meet one value. */
export function partnersIn({ queries, catalog }: Kind): Column[][] {
  const joined = queries.flatMap(joinsIn).map((pair) => pair.map(({ column }) => column));
  const variables = new Variables(queries, catalog);
  const values = queries.flatMap(({ mentions }) => mentions.filter((each) => varietyOf(each) >= FEWEST_PARENTS));
  const met = unique(values.map((each) => variables.of(each))).map(({ mentions }) =>
    mentions.flatMap(({ role, column, member }) => (/^(equal|written)$/.test(role) && !member && column) || []),
  );
  return [...joined, ...met].map((columns) => unique(columns)).filter(({ length }) => length > 1);
}

/** The columns whose values are keys of a document too, as in `doc -> name` or `name = listed.key` after json_each(). */
export function keyedIn({ tree, sql }: Query): Column[] {
  const listsKeys = /\bjsonb?_(each|each_text|tree|object_keys)\b/i.test(sql);
  const isListedKey = (node: Node): boolean =>
    listsKeys &&
    !!as('ColumnRef', node) &&
    !tree.referenceOf(node) &&
    !/value/i.test(wordsIn(as('ColumnRef', node)?.fields).at(-1) ?? '');
  return findAll('A_Expr', tree.root).flatMap((A_Expr) => {
    const { sign = '', left, right } = operationIn({ A_Expr }) ?? {};
    if (!left || !right) return [];
    const [one, other] = [uncast(left), uncast(right)];
    const named = /^(->>?|\?)$/.test(sign)
      ? other
      : sign !== '='
        ? undefined
        : isListedKey(one)
          ? other
          : isListedKey(other)
            ? one
            : undefined;
    const column = tree.referenceOf(named)?.column;
    return column?.kind === 'text' ? column : [];
  });
}

import type { Node } from 'libpg-query';
import { unique } from '../../core/base/collections.ts';
import { as, operationIn, uncast, wordsIn, type Operation } from '../../engine/sql/nodes.ts';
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

const LISTS_KEYS = /\bjsonb?_(each|each_text|tree|object_keys)\b/i;

/** The columns whose values are keys of a document too, as in `doc -> name`, or `name = listed.key` after json_each(). */
export function keyedIn({ tree, sql }: Query): Column[] {
  const isListedKey = (node: Node): boolean => {
    const name = wordsIn(as('ColumnRef', node)?.fields).at(-1);
    return LISTS_KEYS.test(sql) && !!name && !/value/i.test(name) && !tree.referenceOf(node);
  };
  const keysIn = ({ sign, left, right }: Operation): Node[] => {
    if (/^(->>?|\?)$/.test(sign)) return [right];
    return sign !== '=' ? [] : isListedKey(uncast(left)) ? [right] : isListedKey(uncast(right)) ? [left] : [];
  };
  return findAll('A_Expr', tree.root)
    .flatMap((A_Expr) => operationIn({ A_Expr }) ?? [])
    .flatMap(keysIn)
    .flatMap((node) => tree.referenceOf(uncast(node))?.column ?? [])
    .filter(({ kind }) => kind === 'text');
}

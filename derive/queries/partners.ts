import { unique } from '../../core/base/collections.ts';
import type { Column } from '../catalog.ts';
import { joinsIn } from './conditions.ts';
import type { Kind } from './kinds.ts';
import { FEWEST_PARENTS } from './references.ts';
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

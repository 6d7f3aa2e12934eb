// An INSERT may take its rows from arrays, through unnest(). An array of keys is read as the list that VALUES would
// have held, so that its items are made new, and follow their parents, in the same way.
import type { Column, Relation } from '../catalog.ts';
import { isIndexed, isInUniqueKey, originOf } from './keys.ts';
import { itemsOf, textOf } from './shapes.ts';
import { listed, type Query } from './statements.ts';

const LISTED_KINDS = /^(integer|decimal|text|uuid|date|timestamp)/;

export function listKeysInArrays(query: Query): void {
  const { verb, tree, mentions } = query;
  const namesRows = (relation: Relation, column: Column): boolean =>
    isInUniqueKey(relation, column) ||
    isIndexed(relation, column) ||
    originOf(tree.catalog, relation, column) !== column;
  for (const mention of verb === 'insert' ? mentions : []) {
    const { flow, sent, constant } = mention;
    if (!flow?.isWritten || !sent || flow.use !== tree.target || flow.column.kind === 'array') continue;
    const { use, column } = flow;
    // A document has braces too.
    const isArray = mention.cast === 'array' || !/^(json|text)$/.test(column.kind);
    if (!isArray || !sent.flat(2).every((raw) => /^\{[^{]/.test(textOf(raw) ?? ''))) continue;
    const items = sent.map((passes) => passes.map((raws) => raws.flatMap(itemsOf)));
    query.arrayLengths = items.map((passes) => passes.map(({ length }) => length));
    if (constant || !LISTED_KINDS.test(column.kind) || !namesRows(use.relation, column)) continue;
    Object.assign(mention, {
      role: 'written',
      use,
      column,
      row: 0,
      isInArray: true,
      flow: undefined,
      ...listed(items),
      logged: mention.logged.map((_, at) => textOf(items[at]?.[0]?.[0] ?? 'NULL')),
    });
    // psycopg names the narrowest type that holds the logged numbers, which new ones outgrow.
    query.sql = query.sql.replace(new RegExp(String.raw`(\$${mention.number} ?:: ?)int[24]\[`, 'i'), '$1int8[');
  }
}

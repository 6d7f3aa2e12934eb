// An INSERT may take its rows from arrays, through unnest(). An array of keys is read as the list that VALUES would
// have held, so that it is made new in the same way.
import { isInUniqueKey } from './keys.ts';
import { itemsOf, textOf } from './shapes.ts';
import type { Query } from './statements.ts';

export function listKeysInArrays({ verb, tree, mentions }: Query): void {
  for (const mention of verb === 'insert' ? mentions : []) {
    const { flow, sent, constant } = mention;
    if (!flow?.isWritten || !sent || constant || flow.use !== tree.target) continue;
    const { use, column } = flow;
    const isKey = isInUniqueKey(use.relation, column) && /^(integer|decimal|text|uuid|timestamp)/.test(column.kind);
    if (!isKey || !sent.flat(2).every((raw) => /^\{[^{]/.test(textOf(raw) ?? ''))) continue;
    const items = sent.map((passes) => passes.map((raws) => raws.flatMap(itemsOf)));
    Object.assign(mention, {
      role: 'written',
      use,
      column,
      row: 0,
      isInArray: true,
      flow: undefined,
      sent: items,
      depth: 1 + +items.some(({ length }) => length > 1),
      logged: mention.logged.map((_, at) => textOf(items[at]?.[0]?.[0] ?? 'NULL')),
    });
  }
}

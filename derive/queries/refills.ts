import { conditionsOf } from './conditions.ts';
import { uniqueKeysOf } from './keys.ts';
import type { Mention, Query } from './statements.ts';
import type { Variables } from './variables.ts';

/** Whether `insert` puts back the very row that `removal` took. */
export function refills(insert: Query, removal: Query, variables: Variables): boolean {
  if (removal.verb !== 'delete' || insert.verb !== 'insert') return false;
  const conditions = conditionsOf(removal);
  const isWritten = (condition: Mention): boolean =>
    insert.mentions.some(
      (each) =>
        each.column === condition.column &&
        (condition.constant ? each.constant === condition.constant : variables.of(each) === variables.of(condition)),
    );
  const isInEveryKey = ({ column }: Mention): boolean =>
    uniqueKeysOf(removal.tree.target!.relation).every(
      (key) => key.includes(column!.name) || !insert.mentions.some((each) => key.includes(each.column?.name ?? '')),
    );
  return (
    conditions.length === removal.mentions.length &&
    conditions.length > 0 &&
    conditions.every((each) => isWritten(each) && isInEveryKey(each))
  );
}

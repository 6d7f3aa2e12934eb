import { conditionsOf } from './conditions.ts';
import type { Mention, Query } from './statements.ts';
import type { Variables } from './variables.ts';

/** Whether the rows of `insert` meet each of these tests of equality. */
export const writesAll = (insert: Query, tests: readonly Mention[], variables: Variables): boolean =>
  insert.verb === 'insert' &&
  tests.length > 0 &&
  tests.every((test) =>
    insert.mentions.some(
      (each) =>
        each.column === test.column &&
        (test.constant ? each.constant === test.constant : variables.of(each) === variables.of(test)),
    ),
  );

/** Whether `insert` puts rows where `removal` took them, so that it finds them the next time. */
export function refills(insert: Query, removal: Query, variables: Variables): boolean {
  const conditions = removal.verb === 'delete' ? conditionsOf(removal) : [];
  return conditions.length === removal.mentions.length && writesAll(insert, conditions, variables);
}

// An upsert that never met the same key twice is taken to have inserted.
import { foreignKeysOf, isInUniqueKey } from './keys.ts';
import { FEWEST_PARENTS } from './references.ts';
import { knownIn, type Mention, type Query } from './statements.ts';
import { canBeNew, NEARLY_ALL, updatesOnConflict, varietyOf, type Variables } from './variables.ts';

const neverRepeatedIn = ({ mentions }: Query): Mention[] =>
  mentions.filter((mention) => {
    const { role, use, column } = mention;
    if (role !== 'written' || !use || !column || !canBeNew(column) || !isInUniqueKey(use.relation, column))
      return false;
    const fewest = Math.max(FEWEST_PARENTS, NEARLY_ALL * knownIn(mention).length);
    return foreignKeysOf(use.relation, column).length === 0 && varietyOf(mention) >= fewest;
  });

export const insertsOnly = (insert: Query): boolean => !updatesOnConflict(insert) || neverRepeatedIn(insert).length > 0;

/** For one whose rows other scripts go on with. With its logged keys it would make none. */
export function renewUpsert(insert: Query, variables: Variables): void {
  for (const mention of updatesOnConflict(insert) ? neverRepeatedIn(insert) : [])
    variables.apart(mention).source ??= 'new';
}

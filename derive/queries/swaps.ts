// An ORM sets a post's tags by deleting some and inserting others. Replayed, the first would soon be gone and the
// others there, and with rows added and keys made up the table would grow. So it also deletes those that it then inserts.
import { mean } from '../../core/base/collections.ts';
import { conditionsOf, keyNamedBy } from './conditions.ts';
import { foreignKeysOf } from './keys.ts';
import type { Mention, Query } from './statements.ts';

/** Further apart, the table grows or shrinks in the application too. */
const MOST_RATIO = 1.5;

const itemsACallOf = ({ sent = [] }: Mention): number => mean(sent.map((passes) => passes.flat().length));

const agree = (a: Mention, b: Mention): boolean =>
  !a.depth && !b.depth && a.logged.every((text, at) => text === b.logged[at]);

/** `queries` are those of a replayed transaction that are in no loop. */
export function deleteWhatIsPutBack(queries: readonly Query[]): void {
  for (const [at, removal] of queries.entries()) {
    const table = removal.tree.target?.relation;
    const insert = queries.slice(at + 1).find(({ verb, tree }) => verb === 'insert' && tree.target?.relation === table);
    if (removal.verb !== 'delete' || !table || !insert || !keyNamedBy(removal)) continue;
    const pairs = conditionsOf(removal).flatMap((test) => {
      const written = insert.mentions.find(({ role, column }) => role === 'written' && column === test.column);
      return written ? { test, written } : [];
    });
    const [{ test, written } = {}, ...others] = pairs.filter((pair) => !agree(pair.test, pair.written));
    if (!test?.column || !written || others.length > 0 || pairs.length < Math.max(2, removal.mentions.length)) continue;
    const ratio = itemsACallOf(test) / itemsACallOf(written);
    const isLink = foreignKeysOf(table, test.column).length > 0;
    if (!isLink || !test.depth || !written.depth || Math.max(ratio, 1 / ratio) > MOST_RATIO) continue;
    Object.assign(test, { beside: { ...test }, sent: written.sent, logged: written.logged });
    removal.remarks.push('It also deletes the rows that it then inserts, so that their table keeps its size.');
  }
}

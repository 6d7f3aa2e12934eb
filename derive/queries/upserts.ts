// An upsert that never met the same key twice is taken to have inserted.
import { unique } from '../../core/base/collections.ts';
import { as } from '../../engine/sql/nodes.ts';
import { findAll } from '../../engine/sql/walk.ts';
import { quoteName, quoteText } from '../catalog.ts';
import { foreignKeysOf, isInUniqueKey } from './keys.ts';
import type { LoggedValues } from './logged-values.ts';
import { FEWEST_PARENTS } from './references.ts';
import type { Scratch } from './scratch.ts';
import { knownIn, type Mention, type Query } from './statements.ts';
import { canBeNew, NEARLY_ALL, updatesOnConflict, varietyOf, type Variables } from './variables.ts';

interface Data {
  logged: LoggedValues;
  scratch: Scratch;
}

const MOST_LOOKED_FOR = 100;

const neverRepeatedIn = ({ mentions }: Query): Mention[] =>
  mentions.filter((mention) => {
    const { role, use, column } = mention;
    if (role !== 'written' || !use || !column || !canBeNew(column) || !isInUniqueKey(use.relation, column))
      return false;
    const fewest = Math.max(FEWEST_PARENTS, NEARLY_ALL * knownIn(mention).length);
    return foreignKeysOf(use.relation, column).length === 0 && varietyOf(mention) >= fewest;
  });

export const insertsOnly = (insert: Query): boolean => !updatesOnConflict(insert) || neverRepeatedIn(insert).length > 0;

/** As in `DO UPDATE … WHERE deleted`, which tests the old row against nothing that was sent. */
function onlyRevives({ tree, mentions }: Query): boolean {
  const guard = as('InsertStmt', tree.root)?.onConflictClause?.whereClause;
  return (
    !!guard &&
    findAll('ParamRef', guard).every(({ number = 0 }) => mentions[number - 1]?.constant) &&
    findAll('ColumnRef', guard).every((ColumnRef) => tree.bindingOf({ ColumnRef }).source?.alias !== 'excluded')
  );
}

async function areMostlyAbsent(key: Mention, { logged, scratch }: Data): Promise<boolean> {
  const { use, column, sent = [] } = key;
  const raws = unique(sent.flat(2)).slice(0, MOST_LOOKED_FOR);
  if (!use || !column || column.kind === 'bytes' || raws.length === 0) return false;
  const [name, texts] = [quoteName(column.name), raws.map((raw) => quoteText(logged.textFor(key, raw) ?? ''))];
  const [[found] = []] = await scratch.ask(
    `SELECT count(DISTINCT ${name}) FROM ${use.relation.sql[scratch.dialect]} WHERE ${name} IN (${texts.join()})`,
  );
  return 2 * Number(found) < raws.length;
}

/**
 * With its logged keys it would make no row. But a job that brings each row up to date repeats no key either, so more
 * must speak for it: other scripts go on with its rows, it spares a live row, or the data lacks its keys.
 */
export async function renewUpsert(insert: Query, isFollowed: boolean, variables: Variables, data: Data): Promise<void> {
  for (const key of updatesOnConflict(insert) ? neverRepeatedIn(insert) : [])
    if (isFollowed || onlyRevives(insert) || (await areMostlyAbsent(key, data))) variables.apart(key).source ??= 'new';
}

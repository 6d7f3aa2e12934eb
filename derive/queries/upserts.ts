// An upsert that never met the same key twice is taken to have inserted.
import { unique } from '../../core/base/collections.ts';
import { as } from '../../engine/sql/nodes.ts';
import { print } from '../../engine/sql/print.ts';
import { findAll } from '../../engine/sql/walk.ts';
import { quoteName, quoteText } from '../catalog.ts';
import { isTable } from '../translation/tree.ts';
import { checksOn, foreignKeysOf, isInUniqueKey } from './keys.ts';
import { literalOf } from './literals.ts';
import type { LoggedValues } from './logged-values.ts';
import { FEWEST_PARENTS } from './references.ts';
import type { Scratch } from './scratch.ts';
import { knownIn, type Mention, type Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { canBeNew, NEARLY_ALL, updatesOnConflict, varietyOf, type Variables } from './variables.ts';

interface Data {
  logged: LoggedValues;
  scratch: Scratch;
  supply: Supply;
}

const MOST_LOOKED_FOR = 100;
const MAY_HAVE_INSERTED = "It updates the rows with its logged keys. The application's may have made them.";

const neverRepeatedIn = ({ mentions }: Query): Mention[] =>
  mentions.filter((mention) => {
    const { role, use, column } = mention;
    if (role !== 'written' || !use || !column || !isInUniqueKey(use.relation, column)) return false;
    const isFreeTime = column.kind.startsWith('timestamp') && checksOn(use.relation, column).length === 0;
    if (!canBeNew(column) && !isFreeTime) return false;
    const fewest = Math.max(FEWEST_PARENTS, NEARLY_ALL * knownIn(mention).length);
    return foreignKeysOf(use.relation, column).length === 0 && varietyOf(mention) >= fewest;
  });

export const insertsOnly = (insert: Query): boolean => !updatesOnConflict(insert) || neverRepeatedIn(insert).length > 0;

/** Its guard, if that tests the old row against nothing that was sent, as `WHERE deleted` does. */
function fixedGuardOf({ tree, mentions }: Query): string | undefined {
  const guard = as('InsertStmt', tree.root)?.onConflictClause?.whereClause;
  const constantOf = (number = 0): string | undefined => mentions[number - 1]?.constant;
  const isFixed =
    findAll('ParamRef', guard).every(({ number }) => constantOf(number)) &&
    findAll('ColumnRef', guard).every((ColumnRef) => tree.bindingOf({ ColumnRef }).source?.alias !== 'excluded');
  if (!guard || !isFixed) return undefined;
  return print(guard, tree.catalog.dialect).replace(/\$(\d+)/g, (_, number) => constantOf(Number(number)) ?? '');
}

/**
 * The data has no row that it would update, or else the rows with its keys are the table's newest. Undefined if the data
 * would look the same either way.
 */
async function madeItsRows(
  key: Mention,
  insert: Query,
  { logged, scratch, supply }: Data,
): Promise<boolean | undefined> {
  const { use, column, sent = [] } = key;
  const raws = unique(sent.flat(2)).slice(0, MOST_LOOKED_FOR);
  if (!use || !column || raws.length === 0) return false;
  const { relation, alias } = use;
  const name = quoteName(column.name);
  const table = `${relation.sql[scratch.dialect]} AS ${quoteName(alias)}`;
  const keys = raws.map((raw) => logged.textFor(key, raw) ?? '');
  const spelled = (text: string): string =>
    column.kind === 'bytes' ? literalOf(column, text)[scratch.dialect] : quoteText(text);
  const named = `${table} WHERE ${name} IN (${keys.map(spelled).join()})`;
  const numberOf = async (sql: string): Promise<number> => Number((await scratch.ask(sql))[0]?.[0]);
  const updatable = await numberOf(
    `SELECT count(DISTINCT ${name}) FROM ${named} AND (${fixedGuardOf(insert) ?? 'true'})`,
  );
  if (2 * updatable < raws.length) return true;

  const counter = relation.columns.find(({ identity }) => identity) ?? (column.kind === 'integer' ? column : undefined);
  const age = counter ? quoteName(counter.name) : { sqlite: 'rowid', postgres: 'ctid' }[scratch.dialect];
  // A row that was replaced gets a new number too.
  if (!isTable(relation) || (counter !== column && /\breplace into\b/i.test(insert.sql))) return undefined;
  // A batch may have a few old rows among its new ones.
  const oldest = `SELECT ${age} FROM ${named} ORDER BY 1 LIMIT 1 OFFSET ${Math.floor((1 - NEARLY_ALL) * updatable)}`;
  const newest = await numberOf(`SELECT count(*) FROM ${table} WHERE ${age} >= (${oldest})`);
  // PostgreSQL puts a new row at the end only where it has no room before that.
  if (!(NEARLY_ALL * newest <= supply.insertedInto(relation))) return age === 'ctid' ? undefined : false;
  return newest < NEARLY_ALL * relation.rows || undefined;
}

/**
 * With its logged keys it would make no row. But a job that brings each row up to date repeats no key either, so the
 * data must speak for it too, unless other scripts go on with its rows.
 */
export async function renewUpsert(insert: Query, isFollowed: boolean, variables: Variables, data: Data): Promise<void> {
  for (const key of updatesOnConflict(insert) ? neverRepeatedIn(insert) : []) {
    const isNew = isFollowed || (await madeItsRows(key, insert, data));
    // Rows of this moment would crowd a read of the latest.
    const wouldCrowd = !!key.column?.kind.startsWith('timestamp') && data.supply.isReadByRange(key.column);
    if (isNew && !wouldCrowd) variables.apart(key).source ??= 'new';
    else if (isNew !== false) insert.remarks.push(MAY_HAVE_INSERTED);
  }
}

// Which of an upsert's keys are made up: all, if it never met the same one twice, or as many as were new.
import { unique } from '../../core/base/collections.ts';
import { formatShare } from '../../core/base/format.ts';
import { as } from '../../engine/sql/nodes.ts';
import { print } from '../../engine/sql/print.ts';
import { findAll } from '../../engine/sql/walk.ts';
import { quoteName, quoteText, type Column } from '../catalog.ts';
import { isTable } from '../translation/tree.ts';
import { arrivalsOf, conflictingKeyOf, type Data } from './arrivals.ts';
import { placesOf, tieTo } from './batches.ts';
import { checksOn, foreignKeysOf, isInUniqueKey } from './keys.ts';
import type { Kind } from './kinds.ts';
import { literalOf } from './literals.ts';
import { FEWEST_PARENTS } from './references.ts';
import { refills } from './refills.ts';
import { textOf } from './shapes.ts';
import { isEverNull, knownIn, MOST_STUDIED, type Mention, type Query } from './statements.ts';
import {
  canBeNew,
  isAttributeName,
  isNarrow,
  isUpsert,
  NEARLY_ALL,
  updatesOnConflict,
  type Variables,
} from './variables.ts';

const MOST_LOOKED_FOR = 100;
/** Of an upsert's keys. */
const FEWEST_NEW = 0.05;
const MAY_HAVE_INSERTED = "It updates the rows with its logged keys. The application's may have made them.";

const isTime = ({ kind }: Column): boolean => /^(date|timestamp)/.test(kind);

function canBeMadeUp({ role, use, column }: Mention): boolean {
  if (role !== 'written' || !use || !column || !isInUniqueKey(use.relation, column)) return false;
  const isFreeTime = isTime(column) && checksOn(use.relation, column).length === 0;
  return (canBeNew(column) || isFreeTime) && foreignKeysOf(use.relation, column).length === 0;
}

function isNeverRepeated(mention: Mention): boolean {
  const values = (mention.depth && mention.sent?.slice(0, MOST_STUDIED).flat(2)) || knownIn(mention);
  return unique(values).length >= Math.max(FEWEST_PARENTS, NEARLY_ALL * values.length);
}

const neverRepeatedIn = ({ mentions }: Query): Mention[] =>
  mentions.filter((each) => canBeMadeUp(each) && isNeverRepeated(each));

export const insertsOnly = (insert: Query): boolean =>
  insert.makesRow ?? (!updatesOnConflict(insert) || neverRepeatedIn(insert).length > 0);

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

/** Rows of this moment, or of the future, would crowd a read of the latest. */
const wouldCrowd = ({ column }: Mention, { supply }: Data): boolean =>
  !!column && isTime(column) && supply.isReadByRange(column);

/** The part of its key that can be made up. */
function renewablePartOf(key: readonly Mention[], variables: Variables, data: Data): Mention | undefined {
  const part = variables.newestOf(
    key.filter((each) => canBeMadeUp(each) && !each.constant && !isEverNull(each) && !isAttributeName(each)),
  );
  const { column } = part ?? {};
  return part && column && column.kind !== 'bytes' && !isNarrow(column) && !wouldCrowd(part, data) ? part : undefined;
}

interface Renewal {
  /** Of the application's keys, those that were new. It is 0 where they are too few to matter. */
  share: number;
  /** The part of the key that is made up, and for each occurrence the logged values that this replaces. */
  made?: { part: Mention; raws: string[][] };
}

/** For an upsert that may meet some of its keys. Undefined if all may have been new, or the log cannot tell. */
export async function renewalOf(
  upsert: Query,
  kind: Kind,
  variables: Variables,
  data: Data,
): Promise<Renewal | undefined> {
  const table = upsert.tree.target?.relation;
  if (!kind.isReplayed || !table || !isTable(table)) return undefined;
  if (kind.queries.some((query) => refills(upsert, query, variables))) return undefined;
  const key = conflictingKeyOf(upsert, table);
  const arrivals = key && !fixedGuardOf(upsert) && (await arrivalsOf(upsert, table, key, kind, data));
  if (!key || !arrivals) return undefined;
  const { share, doubtfulShare, rawsOf } = arrivals;
  const updates = updatesOnConflict(upsert);
  const mayAllBeNew = share + doubtfulShare >= NEARLY_ALL;
  if (mayAllBeNew && (!updates || neverRepeatedIn(upsert).length > 0)) return undefined;
  if (updates && doubtfulShare > FEWEST_NEW) upsert.remarks.push(MAY_HAVE_INSERTED);
  const part = share >= FEWEST_NEW && renewablePartOf(key, variables, data);
  const isFelt = (column: Column): boolean =>
    data.supply.findsMadeUp(table, column) &&
    data.supply.deletedFrom(table) < (share * data.supply.insertedInto(table)) / 2;
  if (part && part.column && !(updates && isFelt(part.column))) return { share, made: { part, raws: rawsOf(part) } };
  if (updates && share >= FEWEST_NEW)
    upsert.remarks.push(`It soon only updates, while ${formatShare(share)} of the application's keys were new.`);
  return updates || Math.max(share, doubtfulShare) < FEWEST_NEW ? { share: share < FEWEST_NEW ? 0 : share } : undefined;
}

/** Returns whether that settles its key. */
async function renewSomeKeys(upsert: Query, kind: Kind, variables: Variables, data: Data): Promise<boolean> {
  const renewal = await renewalOf(upsert, kind, variables, data);
  if (renewal) variables.mayConflict.add(upsert);
  const { share = 0, made: { part, raws = [] } = {} } = renewal ?? {};
  if (!part?.column || !part.use) return !!renewal;
  // A batch gives no rows to a DELETE, which then adds its own.
  const { relation } = part.use;
  const lasting = 1 - data.supply.deletedFrom(relation) / (share * data.supply.insertedInto(relation));
  if (lasting * share < FEWEST_NEW) return true;
  let seen = 0;
  const kept = raws.map((each) => each.filter(() => Math.floor(seen * lasting) < Math.floor(++seen * lasting)));
  const made = variables.of({ ...part, depth: 1, sent: kept.map((each) => [each]) });
  const batch = { made, keys: kept.map((each) => placesOf(each.map((raw) => textOf(raw) ?? ''))) };
  made.source = 'new';
  variables.apart(part).batches = [batch];
  tieTo(batch, part.column, kind.queries, variables);
  upsert.remarks.push(
    `Of its keys, ${formatShare(lasting * share)} are made up, since as many of the application's were new${lasting < 1 ? ' and stayed' : ''}.`,
  );
  return true;
}

function settleVariant(upsert: Query, variables: Variables, data: Data): void {
  const table = upsert.tree.target?.relation;
  const key = upsert.makesRow && table && isTable(table) && conflictingKeyOf(upsert, table);
  const part = key && renewablePartOf(key, variables, data);
  if (part) variables.apart(part).source ??= 'new';
  else variables.mayConflict.add(upsert);
  upsert.remarks.push(`It stands for the calls that ${part ? 'made their row' : 'found their row there'}.`);
}

/**
 * With its logged keys it would make no row. But a job that brings each row up to date repeats no key either, so the
 * data must speak for it too, unless other scripts go on with its rows.
 */
export async function renewUpsert(
  insert: Query,
  isFollowed: boolean,
  kind: Kind,
  variables: Variables,
  data: Data,
): Promise<void> {
  if (insert.makesRow !== undefined) return settleVariant(insert, variables, data);
  if (
    insert.verb === 'insert' &&
    isUpsert(insert) &&
    !isFollowed &&
    (await renewSomeKeys(insert, kind, variables, data))
  )
    return;
  for (const key of updatesOnConflict(insert) ? neverRepeatedIn(insert) : []) {
    const isNew = isFollowed || (await madeItsRows(key, insert, data));
    if (isNew && !wouldCrowd(key, data)) variables.apart(key).source ??= 'new';
    else if (isNew !== false) insert.remarks.push(MAY_HAVE_INSERTED);
  }
}

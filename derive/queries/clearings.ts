// A DELETE may clear rows by their age or by their owner, while other scripts insert. If it made its own, those inserts
// would be done twice and the table would grow. So as many of the application's new rows as it took go where it looks.
import { groupsOf, sum } from '../../core/base/collections.ts';
import { as, operationIn, uncast } from '../../engine/sql/nodes.ts';
import { findAll } from '../../engine/sql/walk.ts';
import type { Column, Table } from '../catalog.ts';
import { conditionsOf, hasLimit } from './conditions.ts';
import { allowConflicts, wasMostlyThere } from './conflicts.ts';
import { numbered, wordOf } from './draws.ts';
import { testsOf } from './evictions.ts';
import { asksByName, wantedBy } from './feeds.ts';
import { checksOn, foreignKeysOf, isInUniqueKey, isUniqueAlone, keptKeysOf, tableOf, uniqueKeysOf } from './keys.ts';
import { rollsBack, rowsACall, stepOf, writesTo, type Kind, type Write } from './kinds.ts';
import { likelyRowsOf, rowsWrittenFor } from './likely-deletes.ts';
import { longAgoFor, type LONG_AGO } from './long-ago.ts';
import { rowsOfAll, rowsWrittenBy } from './queues.ts';
import type { Scratch } from './scratch.ts';
import { isAlwaysNull, type Mention, type Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { insertsOnly } from './upserts.ts';
import { canBeNew, givesValue, isAttributeName, isNarrow, isUpsert, Variables } from './variables.ts';

/** Of the rows that come. One that takes more is working off a backlog, and needs rows of its own. */
const MOST_CLEARED = 1.5;

interface Clearer {
  kind: Kind;
  removal: Query;
  column: Column;
  /** Without one, it takes the rows that are old. */
  owner?: Mention;
}

interface Filler {
  query: Query;
  mention: Mention;
  rows: number;
}

export interface Clearing {
  name: string;
  clearers: Clearer[];
  /** By each write, the value that sends a row to be cleared. */
  fillers: Map<Query, Mention>;
  /** Of their rows. */
  share: number;
  /** It takes an old row only in some state, which later steps may have to give it. */
  testsState: boolean;
  /** What makes a row old, and finds only those. Without it, a row goes to the owner that its client cleared before. */
  longAgo?: typeof LONG_AGO;
}

/** Its other tests must be of a state. */
function ageTestedBy(removal: Query): Column | undefined {
  const ages = testsOf(removal).flatMap((test) => {
    const { sign = '', left, right } = operationIn(test) ?? {};
    const isBound = /^<=?$/.test(sign) && findAll('ColumnRef', right).length === 0;
    return (isBound && left && removal.tree.referenceOf(uncast(left))?.column) || [];
  });
  const isOfState = (mention: Mention): boolean =>
    !!mention.constant || !mention.column || mention.column === ages[0] || (!!mention.sent && isAttributeName(mention));
  return ages.length === 1 && removal.mentions.every(isOfState) ? ages[0] : undefined;
}

/** Also of the search that lists its rows. A parent that goes too has its own ways to get children. */
function ownerNamedBy(removal: Query, table: Table, kind: Kind, supply: Supply): Mention | undefined {
  const pick = supply.queues.stagesOf(table).find((stage) => stage.taker === removal && asksByName(stage));
  const asker = pick?.picker ?? removal;
  const [owner] = pick ? wantedBy(pick) : conditionsOf(removal);
  const { whereClause } = as('SelectStmt', asker.tree.root) ?? as('DeleteStmt', asker.tree.root) ?? {};
  const isOnlyTest = asker.mentions.length === 1 && operationIn(whereClause) && !stepOf(kind, asker)?.loop;
  if (!owner?.column || owner.constant || owner.depth || owner.through || !isOnlyTest) return undefined;
  const variables = new Variables(kind.queries, kind.catalog);
  const isDeletedToo = kind.queries.some(
    (query) =>
      query !== removal &&
      query.verb === 'delete' &&
      query.mentions.some((each) => variables.of(each) === variables.of(owner)),
  );
  const keys = foreignKeysOf(table, owner.column);
  const stays = (parent: Table): boolean =>
    parent !== table && !supply.isSwept(parent) && supply.queues.stagesOf(parent).length === 0;
  const canBeMade =
    keys.length > 0
      ? keys.every(({ columns, parent }) => columns.length === 1 && stays(tableOf(kind.catalog, parent)))
      : canBeNew(owner.column) && !isNarrow(owner.column) && owner.column.kind !== 'bytes';
  const isRefilled = writesTo(table, 'insert', kind).length > 0;
  return canBeMade && !isDeletedToo && !isRefilled ? owner : undefined;
}

function clearersIn(kind: Kind, table: Table, supply: Supply): Clearer[] {
  return writesTo(table, 'delete', kind).flatMap((removal) => {
    if (removal.tree.uses.length > 1 || hasLimit(removal) || stepOf(kind, removal)?.loop || rollsBack(kind)) return [];
    const owner = ownerNamedBy(removal, table, kind, supply);
    const column = owner?.column ?? ageTestedBy(removal);
    const isFree =
      column &&
      checksOn(table, column).length === 0 &&
      (owner
        ? !isUniqueAlone(table, column) && keptKeysOf(table).every((key) => key.join() !== column.name)
        : !isInUniqueKey(table, column));
    return isFree && rowsACall(kind, removal) !== 0 ? { kind, removal, column, owner } : [];
  });
}

/** Its new rows are soon gone, so only their own transaction may give them children, which go with them. */
const isLeftAlone = (table: Table, { catalog }: Kind, supply: Supply): boolean =>
  catalog.tables.every((child) =>
    child.foreignKeys.every(
      ({ parent, actions }) =>
        parent !== table.id ||
        supply
          .insertsInto(child)
          .every(({ kind }) => /delete cascade/i.test(actions) && writesTo(table, 'insert', kind).length > 0),
    ),
  );

export interface Surroundings {
  supply: Supply;
  scratch: Scratch;
  names: Set<string>;
}

/** An UPDATE may give a row its time, as when it is finished. */
function fillersOf({ column, owner }: Clearer, table: Table, movers: readonly Write[], supply: Supply): Filler[] {
  const inserts = supply
    .insertsInto(table)
    .filter(({ kind, query }) => insertsOnly(query) && !wasMostlyThere(query, kind));
  const among = (writes: readonly Write[]): Filler[] =>
    writes.flatMap(({ kind, query }) => {
      const written = query.mentions.filter((each) => each.role === 'written' && each.column === column);
      // An upsert writes it a second time, for a row that is there.
      const [mention, ...others] = written.filter(({ row }) => !isUpsert(query) || row !== undefined);
      const isPlain = mention && !isAlwaysNull(mention) && others.length === 0 && !(owner && mention.depth);
      return isPlain && !rollsBack(kind) ? { query, mention, rows: rowsWrittenBy(query, kind) } : [];
    });
  const inserting = among(inserts);
  return owner || inserting.length > 0 ? inserting : among(movers);
}

/** In all of the traffic. NaN for a sweep by age that no recording counted. */
async function rowsClearedBy(
  clearers: readonly Clearer[],
  fillers: readonly Filler[],
  table: Table,
  scratch: Scratch,
): Promise<number> {
  let cleared = 0;
  for (const { kind, removal, owner } of clearers) {
    const rows = rowsACall(kind, removal) ?? (owner && ((await likelyRowsOf(removal, table, kind, scratch)) ?? 1));
    cleared += (rows ?? NaN) * kind.transaction.count;
  }
  if (clearers.every(({ kind, removal }) => rowsACall(kind, removal) !== undefined)) return cleared;
  // A log still shows the rows that were inserted for the owners that it clears.
  const owners = clearers.flatMap(({ owner }) => owner ?? []);
  return Math.max(cleared, rowsWrittenFor(owners, fillers));
}

/** `keyed` are the writes that go on with the scripts' own rows. */
export async function clearingsOf(
  table: Table,
  kinds: readonly Kind[],
  keyed: readonly Write[],
  { supply, scratch, names }: Surroundings,
): Promise<Clearing[]> {
  const all = kinds.flatMap((kind) => clearersIn(kind, table, supply)).sort((a, b) => +!a.owner - +!b.owner);
  const movers = keyed.filter(({ query }) => query.verb === 'update');
  const takenByKey = rowsOfAll(keyed.filter(({ query }) => query.verb === 'delete'));
  const clearings: Clearing[] = [];
  for (const clearers of groupsOf(all, ({ column, owner }) => `${column.name} ${!!owner}`)) {
    const [first] = clearers;
    const fillers = fillersOf(first, table, movers, supply);
    const longAgo = first.owner
      ? undefined
      : longAgoFor(
          first.column,
          fillers.map(({ mention }) => mention),
        );
    if (fillers.length === 0 || !(first.owner ?? longAgo) || !isLeftAlone(table, first.kind, supply)) continue;
    const filled = sum(fillers.map(({ rows }) => rows));
    const left = 1 - takenByKey / filled - sum(clearings.map(({ share }) => share));
    // In the long run, a sweep by age takes all that nothing else does.
    const share = (await rowsClearedBy(clearers, fillers, table, scratch)) / filled || left;
    if (left <= 0 || share > MOST_CLEARED) continue;
    const isInserted = fillers.some(({ query }) => query.verb === 'insert');
    const testsState = isInserted && !first.owner && clearers.some(({ removal }) => testsOf(removal).length > 1);
    clearings.push({
      name: numbered(`cleared_${wordOf(table.id)}`, names),
      clearers,
      fillers: new Map(fillers.map(({ query, mention }) => [query, mention])),
      share: testsState ? left : Math.min(left, share),
      testsState,
      longAgo,
    });
  }
  return clearings;
}

/** Under one owner, the rest of a unique key would repeat. */
export function allowSharedOwner(insert: Query, clearings: readonly Clearing[], variables: Variables): void {
  const owners = clearings.flatMap(({ fillers, longAgo }) => (longAgo ? [] : (fillers.get(insert) ?? [])));
  const taken = owners.flatMap((owner) =>
    (owner.use ? uniqueKeysOf(owner.use.relation) : [])
      .map((key) => insert.mentions.filter((each) => givesValue(each) && key.includes(each.column?.name ?? '')))
      .filter((key) => key.includes(owner) && key.every((each) => each === owner || !variables.isSurelyNew(each))),
  );
  const canBeMadeUp = (part: Mention): boolean => {
    const { use, column } = part;
    if (!use || !column || owners.includes(part) || !canBeNew(column) || isNarrow(column)) return false;
    return foreignKeysOf(use.relation, column).length + checksOn(use.relation, column).length === 0;
  };
  for (const part of taken.flatMap((key) => key.find(canBeMadeUp) ?? [])) {
    part.constant = undefined;
    variables.split([part]).source = 'new';
  }
  const left = taken.filter((key) => !key.some(canBeMadeUp));
  if (left.length > 0 && !isUpsert(insert)) allowConflicts(insert, left);
}

// A DELETE may clear rows by their age or by their owner, while other scripts insert. If it made its own, those inserts
// would be done twice and the table would grow. So as many of the application's new rows as it took go where it looks.
import { groupsOf, maxBy, sum } from '../../core/base/collections.ts';
import { as, operationIn, uncast } from '../../engine/sql/nodes.ts';
import { findAll } from '../../engine/sql/walk.ts';
import type { Column, Table } from '../catalog.ts';
import { LONG_AGO } from './added-rows.ts';
import { conditionsOf, hasLimit } from './conditions.ts';
import { wasMostlyThere } from './conflicts.ts';
import { wordOf } from './draws.ts';
import { testsOf } from './evictions.ts';
import { asksByName, wantedBy } from './feeds.ts';
import { checksOn, foreignKeysOf, isInUniqueKey, keptKeysOf, tableOf } from './keys.ts';
import { rollsBack, rowsACall, stepOf, writesTo, type Kind } from './kinds.ts';
import { likelyRowsOf } from './likely-deletes.ts';
import { rowsWrittenBy } from './queues.ts';
import type { Scratch } from './scratch.ts';
import { knownIn, type Mention, type Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { insertsOnly } from './upserts.ts';
import { canBeNew, isNarrow, Variables } from './variables.ts';

/** Of the rows that come. One that takes more is working off a backlog, and needs rows of its own. */
const MOST_CLEARED = 1.5;
/** A number from here on is taken for a time since 1970. */
const YEAR_2001_SECONDS = 1e9;

interface Clearer {
  kind: Kind;
  removal: Query;
  column: Column;
  /** Without one, it takes the rows that are old. */
  owner?: Mention;
}

export interface Clearing {
  name: string;
  clearers: Clearer[];
  /** By each INSERT, the value that sends a row to be cleared. */
  fillers: Map<Query, Mention>;
  /** Of their rows. */
  share: number;
  /** What makes a row old, and finds only those. Without it, a row goes to the owner that its client cleared before. */
  longAgo?: typeof LONG_AGO;
}

function ageTestedBy(removal: Query): Column | undefined {
  const [test, ...others] = testsOf(removal);
  const { sign = '', left, right } = operationIn(test) ?? {};
  const isPlain = others.length === 0 && /^<=?$/.test(sign) && findAll('ColumnRef', right).length === 0;
  return isPlain && left ? removal.tree.referenceOf(uncast(left))?.column : undefined;
}

/** Also of the search that lists its rows. A parent that goes too has its own ways to get children. */
function ownerNamedBy(removal: Query, table: Table, kind: Kind, supply: Supply): Mention | undefined {
  const pick = supply.queues.stagesOf(table).find((stage) => stage.taker === removal && asksByName(stage));
  const asker = pick?.picker ?? removal;
  const [owner] = pick ? wantedBy(pick) : conditionsOf(removal);
  const { whereClause } = as('SelectStmt', asker.tree.root) ?? as('DeleteStmt', asker.tree.root) ?? {};
  if (!owner?.column || owner.constant || owner.depth || owner.through || !operationIn(whereClause)) return undefined;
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
  return canBeMade && !isDeletedToo && !isRefilled && !hasLimit(asker) ? owner : undefined;
}

function clearersIn(kind: Kind, table: Table, supply: Supply): Clearer[] {
  return writesTo(table, 'delete', kind).flatMap((removal) => {
    if (removal.tree.uses.length > 1 || hasLimit(removal) || stepOf(kind, removal)?.loop || rollsBack(kind)) return [];
    const owner = ownerNamedBy(removal, table, kind, supply);
    const column = owner?.column ?? ageTestedBy(removal);
    const isFree =
      column &&
      !isInUniqueKey(table, column) &&
      checksOn(table, column).length === 0 &&
      !(owner && keptKeysOf(table).some((key) => key.join() === column.name));
    return isFree && rowsACall(kind, removal) !== 0 ? { kind, removal, column, owner } : [];
  });
}

function longAgoFor({ kind }: Column, written: readonly Mention[]): Clearing['longAgo'] {
  const texts = written.flatMap(knownIn);
  const isNumber = /^(integer|decimal|float)$/.test(kind);
  if (texts.length === 0) return /^(date|timestamp)/.test(kind) ? LONG_AGO : undefined;
  if (isNumber) return texts.every((text) => Number(text) >= YEAR_2001_SECONDS) ? { row: '1', bound: '2' } : undefined;
  return texts.every((text) => /^\d{4}-\d\d-\d\d/.test(text)) ? LONG_AGO : undefined;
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

async function clearingBy(
  clearers: [Clearer, ...Clearer[]],
  table: Table,
  supply: Supply,
  scratch: Scratch,
): Promise<Clearing | undefined> {
  const [{ column, owner, kind: first }] = clearers;
  const fillers = supply.insertsInto(table).flatMap(({ kind, query }) => {
    const [mention, ...others] = query.mentions.filter((each) => each.role === 'written' && each.column === column);
    const isPlain = mention?.row !== undefined && others.length === 0 && !(owner && mention.depth);
    const lasts = insertsOnly(query) && !wasMostlyThere(query, kind) && !rollsBack(kind);
    return isPlain && lasts ? { query, mention, rows: rowsWrittenBy(query, kind) } : [];
  });
  const longAgo = owner
    ? undefined
    : longAgoFor(
        column,
        fillers.map(({ mention }) => mention),
      );
  if (fillers.length === 0 || !(owner ?? longAgo) || !isLeftAlone(table, first, supply)) return undefined;
  const filled = sum(fillers.map(({ rows }) => rows));
  let cleared = 0;
  for (const { kind, removal } of clearers) {
    const rows = rowsACall(kind, removal) ?? (owner && ((await likelyRowsOf(removal, table, kind, scratch)) ?? 1));
    cleared += (rows ?? NaN) * kind.transaction.count;
  }
  // A log has no counts. In the long run, a sweep by age takes all that nothing else does.
  const calls = sum(clearers.map(({ kind }) => kind.transaction.count));
  const share = (cleared || filled - (supply.deletedFrom(table) - calls)) / filled;
  if (share <= 0 || share > MOST_CLEARED) return undefined;
  return {
    name: `cleared_${wordOf(table.id)}`,
    clearers,
    fillers: new Map(fillers.map(({ query, mention }) => [query, mention])),
    share: Math.min(1, share),
    longAgo,
  };
}

/** Of the ways in which a table is cleared, the one that takes most. */
export async function clearingOf(
  table: Table,
  kinds: readonly Kind[],
  supply: Supply,
  scratch: Scratch,
): Promise<Clearing | undefined> {
  const clearers = supply.insertedInto(table) > 0 ? kinds.flatMap((kind) => clearersIn(kind, table, supply)) : [];
  const all: Clearing[] = [];
  for (const alike of groupsOf(clearers, ({ column, owner }) => `${column.name} ${!!owner}`)) {
    const clearing = await clearingBy(alike, table, supply, scratch);
    if (clearing) all.push(clearing);
  }
  return maxBy(all, ({ share }) => share);
}

// A like is taken back and a session ends, so their tables keep their size. If such a DELETE made a row for itself, the
// rows of the application's INSERTs would stay for good. So a client deletes those that it inserted earlier. In the
// same way it finishes the jobs that it claimed.
import { sum, unique } from '../../core/base/collections.ts';
import { findAll } from '../../engine/sql/walk.ts';
import type { Column, Table } from '../catalog.ts';
import { cascadeFrom, type Cascade } from './cascades.ts';
import type { Surroundings } from './clearings.ts';
import { changedBy, conditionsOf, keyNamedBy } from './conditions.ts';
import { numbered, wordOf } from './draws.ts';
import { isEviction, testsOf } from './evictions.ts';
import { feedFromInsert } from './feeds.ts';
import { rollsBack, rowsACall, stepOf, writesTo, type Kind, type Write } from './kinds.ts';
import { lifeOf, MOST_STATES, type LifeStep } from './lives.ts';
import { looksInVain } from './misses.ts';
import { guardsOf, isFreeToChange, lookupFor } from './named-row.ts';
import { rowsOfAll, type Stage } from './queues.ts';
import { refills } from './refills.ts';
import { soleChildrenOf, type SoleChildren } from './sole-children.ts';
import { countOf, evenOut, isEnd, isTakenFrom, MADE, restingAt, restingStagesOf, type Move } from './stages.ts';
import type { Mention, Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { insertsOnly } from './upserts.ts';
import { Variables, varietyOf } from './variables.ts';

type Ending = Write & Cascade;
/** With the columns by which it names its row. */
type Taker = Ending & { columns: Column[] };

/** What `\put` and `\take` pass on of a table's rows. */
export interface Pile {
  name: string;
  table: Table;
  columns: Column[];
  givers: Write[];
  takers: Ending[];
  steps: LifeStep[];
  moves: Move[];
  /** Its takers get the rows that have been through their steps, and not those just made. */
  isDeletedLast: boolean;
  /** The other stages in which they find rows, where their own has too few. */
  reserves: number[];
  /** Each has a pile of its own, with the rows that lack one. */
  soleChildren: (SoleChildren & { name: string })[];
  /** They name a job that is under way, as a heartbeat does. */
  attendants: Query[];
  /** The stages of a queue that give to it, if no INSERTs do. */
  claims: Stage[];
}

/** Of a DELETE that picks its own rows. With more, it is a batch. */
const MOST_EVICTED = 1.5;
/** Of the rows that DELETEs take. A smaller lack, or a smaller stock, is the log's edge. */
const LEAST_RESERVE = 0.05;

/** The conditions that a row from a pile must meet. A constant outside the key is only a guard. */
export const rowNamedBy = (write: Query): Mention[] =>
  conditionsOf(write).filter(({ constant, column }) => !constant || keyNamedBy(write)?.includes(column?.name ?? ''));

/** The columns by which a write names its one row, where any row of the `givers` would do as well. */
function columnsNamedBy({ query, kind }: Write, table: Table, givers: readonly Write[], supply: Supply): Column[] {
  if (stepOf(kind, query)?.loop || rollsBack(kind)) return [];
  if (isEviction(query, supply.namedByKey))
    return testsOf(query).length === 1 && (rowsACall(kind, query) ?? 1) <= MOST_EVICTED
      ? table.columns.filter(({ name }) => name === table.primaryKey.join())
      : [];
  const isAlwaysWritten = ({ column, constant }: Mention): boolean =>
    givers.every((giver) => giver.query.mentions.some((each) => each.column === column && each.constant === constant));
  const named = rowNamedBy(query);
  const key = [...named, ...lookupFor(query, kind)];
  const isBatch = key.filter(({ constant }) => !constant).length === 1 && kind.isReplayed;
  const isPlain =
    keyNamedBy(query) &&
    guardsOf(query, named) &&
    named.every((each) => (each.constant ? isAlwaysWritten(each) : !each.depth || isBatch)) &&
    isFreeToChange(key, query, kind);
  return isPlain ? key.flatMap(({ column }) => column ?? []) : [];
}

/** Not those that found nothing, as when a toggle goes on to insert. */
const removalsIn = (kind: Kind, table: Table): Query[] =>
  writesTo(table, 'delete', kind).filter((removal) => rowsACall(kind, removal) !== 0);

function insertsThatLast(table: Table, kind: Kind): Write[] {
  const [inserts, removals] = [writesTo(table, 'insert', kind), removalsIn(kind, table)];
  if (inserts.length === 0 || rollsBack(kind)) return [];
  const variables = new Variables(kind.queries, kind.catalog);
  for (const insert of inserts) feedFromInsert(insert, kind, variables);
  const undoes = (removal: Query, insert: Query): boolean =>
    refills(insert, removal, variables) || conditionsOf(removal).some((each) => variables.of(each).source);
  return inserts
    .filter((insert) => insertsOnly(insert) && !removals.some((removal) => undoes(removal, insert)))
    .map((query) => ({ kind, query }));
}

/** It gives a claimed job another state, as a heartbeat does not. */
function finishes(update: Query, claims: readonly Stage[]): boolean {
  const isState = (column: Column): boolean =>
    update.mentions.some((each) => each.role === 'written' && each.column === column && varietyOf(each) <= MOST_STATES);
  return claims.some(({ picker, taker }) =>
    changedBy(update).some((column) =>
      changedBy(taker).includes(column) ? isState(column) : picker.sql.includes(column.name),
    ),
  );
}

/** Of one transaction, the write that ends a row's life, or a job's. */
function endingIn(kind: Kind, table: Table, claims: readonly Stage[], supply: Supply): Ending[] {
  if (supply.queues.stagesOf(table).some((stage) => stage.kind === kind)) return [];
  const removals = removalsIn(kind, table);
  const [query, ...others] =
    removals.length > 0 ? removals : writesTo(table, 'update', kind).filter((update) => finishes(update, claims));
  const cascade = removals.length === 0 ? { listed: [], removals } : cascadeFrom(table, kind, supply);
  return query && others.length === 0 && cascade ? [{ kind, query, ...cascade }] : [];
}

/** The mentions by which a statement names one of the table's rows by its primary key. */
export function idsOf(query: Query, table: Table): Mention[] {
  const use = query.tree.uses.find(({ relation }) => relation === table);
  const ids = (use ? conditionsOf(query, 'equal', use) : []).filter(
    ({ column, constant, depth }) => table.primaryKey.includes(column?.name ?? '') && !constant && !depth,
  );
  return ids.length === table.primaryKey.length ? ids : [];
}

/** Only where its logged row would be gone, or in another state. Otherwise that row keeps the application's spread. */
function attendantIn(kind: Kind, table: Table, claims: readonly Stage[], supply: Supply): Query[] {
  const isBusy = supply.queues.stagesOf(table).some((stage) => stage.kind === kind);
  if (isBusy || writesTo(table, 'insert', kind).length + writesTo(table, 'delete', kind).length > 0) return [];
  const query = kind.queries.find((each) => idsOf(each, table).length > 0 && !looksInVain(each, kind));
  const testsState = (update: Query): boolean =>
    findAll('ColumnRef', testsOf(update)).some((fields) => {
      const column = update.tree.referenceOf({ ColumnRef: fields })?.column;
      return column && claims.some(({ taker }) => changedBy(taker).includes(column));
    });
  const isGone =
    claims.length > 0
      ? 2 * supply.deletedFrom(table) >= sum(claims.map(({ rows }) => rows)) || (query && testsState(query))
      : query && idsOf(query, table).some((id) => varietyOf(id) > Math.max(MOST_STATES, 2 * table.rows));
  return query && isGone && isFreeToChange(idsOf(query, table), query, kind) ? [query] : [];
}

export function giversOf(table: Table, kinds: readonly Kind[], supply: Supply): Write[] {
  return supply.queues.stagesOf(table).length > 0 || supply.isSwept(table)
    ? supply.queues.claimsOf(table).map(({ kind, taker }) => ({ kind, query: taker }))
    : kinds.flatMap((kind) => insertsThatLast(table, kind));
}

export function takersOf(table: Table, givers: readonly Write[], kinds: readonly Kind[], supply: Supply): Taker[] {
  return (givers.length > 0 ? kinds : [])
    .flatMap((kind) => endingIn(kind, table, supply.queues.claimsOf(table), supply))
    .map((write) => ({ ...write, columns: columnsNamedBy(write, table, givers, supply) }))
    .filter(({ columns }) => columns.length > 0 && columns.every(({ kind }) => kind !== 'bytes'));
}

export async function pileFor(
  table: Table,
  givers: Write[],
  takers: Taker[],
  kinds: readonly Kind[],
  { supply, scratch, names }: Surroundings,
): Promise<Pile[]> {
  const claims = supply.queues.claimsOf(table);
  const { steps, moves } = await lifeOf(table, givers.length > 0 && claims.length === 0 ? kinds : [], supply, scratch);
  const soleChildren = soleChildrenOf(table, claims.length === 0 ? givers : [], supply).map((each) => ({
    ...each,
    name: numbered(`without_${wordOf(each.child.id)}`, names),
  }));
  if (takers.length + steps.length + soleChildren.length === 0) return [];
  const [made, taken] = [rowsOfAll(givers), rowsOfAll(takers)];
  const ended = countOf(moves.filter(({ to }) => isEnd(to, moves)));
  const isDeletedLast = takers.length > 0 && 2 * ended > taken;
  evenOut(moves, made - (isDeletedLast ? 0 : taken));
  const own = isDeletedLast ? ended : restingAt(MADE, moves, made);
  // Rows that go to a sweep never reach the pile.
  const isShort = own < (1 - LEAST_RESERVE) * taken || supply.deletedFrom(table) > taken;
  const resting = taken > 0 && isShort ? restingStagesOf(moves, made, LEAST_RESERVE * taken) : [];
  const reserves = resting.filter((stage) => !isTakenFrom(stage, moves, isDeletedLast));
  const name = numbered(`${claims.length > 0 ? 'claimed' : 'spare'}_${wordOf(table.id)}`, names);
  const others = kinds.filter((kind) => takers.length > 0 && [...takers, ...steps].every((it) => it.kind !== kind));
  const attendants = others.flatMap((kind) => attendantIn(kind, table, claims, supply));
  const keys = [
    ...attendants.flatMap((query) => idsOf(query, table)),
    ...steps.flatMap(({ updates }) => updates.flatMap(({ key }) => key)),
  ];
  const columns = unique([
    ...takers.flatMap((it) => it.columns),
    ...keys.flatMap(({ column }) => column ?? []),
    ...soleChildren.map(({ key }) => key),
  ]);
  return [
    { name, table, columns, givers, takers, steps, moves, isDeletedLast, reserves, soleChildren, attendants, claims },
  ];
}

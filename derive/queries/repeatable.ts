// An application sends a write once, and a script sends it a million times. These are the few changes that keep it
// doing real work without errors. Each leaves a remark, which the script and the report show.
import { allAs, as } from '../../engine/sql/nodes.ts';
import type { Column, Table } from '../catalog.ts';
import { isTable, Unusable } from '../translation/tree.ts';
import { AddedRows, ROW_TO_DELETE, USUAL_CHILDREN, type Given } from './added-rows.ts';
import { tieToBatchOf } from './batches.ts';
import { allowSharedOwner } from './clearings.ts';
import { conditionsOf } from './conditions.ts';
import { asksByName, feedFromPicks, wantedBy, type Pick } from './feeds.ts';
import type { Kind } from './kinds.ts';
import { fitToAnyRow } from './lives.ts';
import { LONG_AGO } from './long-ago.ts';
import { lookupFor } from './named-row.ts';
import { rowsTakenBy } from './queues.ts';
import { writesAll } from './refills.ts';
import { makeOwner, settleDelete, settleDeletesWithin } from './repeatable-deletes.ts';
import { dueBoundsOf, makeAllDue, neverRunOut, overlookOwnClaims, passOptimisticLocks } from './repeatable-updates.ts';
import { spareChildren } from './spared-children.ts';
import type { Query } from './statements.ts';
import type { Taking } from './turnover.ts';
import { varietyOf, type Variables } from './variables.ts';
import type { Workshop } from './workshop.ts';

export interface Repeatable {
  /** INSERTs that come before the transaction's own statements. */
  added: Query[];
  /** Those of them that must wait for one of its statements, and come just before that. */
  late: Map<Query, Query>;
  /** Those of them that stock a queue, and the share of the operations that need to. */
  stocking: { queries: Query[]; share: number };
  /** The application's statements that take from a queue. */
  takers: Query[];
  /** They grow, unlike the application's, since a DELETE takes only the rows that were added for it. */
  growing: Table[];
  /** The columns under whose logged values its new rows still gather. */
  crowded: Column[];
  takings: Taking[];
  /** For each of the application's writes, the INSERTs that were added for it. */
  addedFor: Map<Query, Query[]>;
}

/** By how they get their rows. Those whose transaction puts them back are in none. */
function sortedPicks(
  picks: readonly Pick[],
  kind: Kind,
  variables: Variables,
): Record<'children' | 'named' | 'queued', Pick[]> {
  const { queries } = kind;
  /** They are no queue, but the children of a row that goes too. */
  const areChildren = (pick: Pick): boolean =>
    queries.some(
      (query) =>
        query.verb === 'delete' &&
        query.tree.target?.relation !== pick.table &&
        conditionsOf(query).some((key) => wantedBy(pick).some((each) => variables.of(each) === variables.of(key))),
    );
  /** As when a new version takes an old one's place. */
  const isReplaced = (pick: Pick): boolean => {
    const owners = wantedBy(pick).filter((each) => varietyOf(each) > 1 || kind.occurrences.length === 1);
    return pick.taker.verb === 'delete' && queries.some((query) => writesAll(query, owners, variables));
  };
  const draining = picks.filter((pick) => !isReplaced(pick));
  const children = draining.filter(areChildren);
  const named = draining.filter((pick) => !children.includes(pick) && pick.taker.verb === 'delete' && asksByName(pick));
  return { children, named, queued: draining.filter((pick) => !children.includes(pick) && !named.includes(pick)) };
}

/** Taking words out of a full-text index that does not hold them corrupts it. */
function refuseUnindexing({ verb, tree: { root, target, catalog }, sql }: Query): void {
  const isIndex = catalog.views.some((view) => view.isSearchIndex && view === target?.relation);
  const isCommand =
    allAs('ResTarget', as('InsertStmt', root)?.cols).some(
      ({ name }) => name?.toLowerCase() === target?.relation.name.toLowerCase(),
    ) || /\breplace\b/i.test(sql);
  if (isIndex && (verb !== 'insert' || isCommand))
    throw new Unusable('Repeated, they would take words out of a full-text index that no longer holds them');
}

export async function madeRepeatable(kind: Kind, variables: Variables, workshop: Workshop): Promise<Repeatable> {
  const { queries } = kind;
  const { supply, turnover, parents, crowds } = workshop;
  queries.forEach(refuseUnindexing);
  const rows = new AddedRows(kind, variables, supply);
  const added = rows.queries;
  const growing: Table[] = [];
  const takings: Taking[] = [];
  const addedFor = new Map<Query, Query[]>();

  const picks = feedFromPicks(kind, variables, supply.namedByKey);
  for (const pick of picks) {
    pick.picker.queue = pick.table;
    overlookOwnClaims(pick, variables);
    makeAllDue(pick, supply.queues);
  }
  function stock(pick: Pick, why: string): void {
    const given: Given = new Map(wantedBy(pick).map((mention) => [mention.column!, mention]));
    for (const bound of dueBoundsOf(pick))
      given.set(bound.column!, /^(date|timestamp)/.test(bound.column!.kind) ? LONG_AGO.row : bound);
    rows.add(pick.table, given, why, pick.picker, rowsTakenBy(pick, kind));
  }
  const { children, named, queued } = sortedPicks(picks, kind, variables);
  let share = 0;
  for (const pick of queued) {
    // A poll that mostly finds nothing takes less than a row.
    const wanted = supply.queues.shortageOf(pick.table) * Math.min(1, rowsTakenBy(pick, kind));
    if (wanted > 0) stock(pick, 'It keeps the queue from running dry.');
    share = Math.max(share, wanted);
  }
  const stocking = { queries: [...added], share };
  const stepping = turnover.stepsIn(kind).flatMap(({ pile, step }) => step.updates.map((it) => ({ ...it, pile })));
  for (const query of queries) {
    if (query.verb === 'insert') {
      const first = added.length;
      rows.settleInsert(query);
      addedFor.set(query, added.slice(first));
      tieToBatchOf(query, kind, variables);
      allowSharedOwner(query, turnover.filledBy(query), variables);
    }
    const step = stepping.find((each) => each.query === query);
    if (step) fitToAnyRow(query, step.key, step.pile.table, variables);
    else if (!picks.some(({ taker }) => taker === query)) passOptimisticLocks(query, kind, workshop.code);
    if (query.verb !== 'update') continue;
    neverRunOut(query);
    const pile = turnover.takenBy(query);
    if (pile) takings.push({ pile, write: query, lookup: lookupFor(query, kind), listed: [], spared: [] });
  }
  const addedForWrites = added.length;
  // An application deletes children first, and they must be made last.
  for (const query of queries.filter(({ verb }) => verb === 'delete').reverse()) {
    const { relation } = query.tree.target!;
    if (!isTable(relation)) continue;
    const first = added.length;
    const { taking, isGrowing } = await settleDelete(query, relation, rows, picks, workshop);
    addedFor.set(query, added.slice(first));
    if (taking) takings.push(taking);
    if (isGrowing) growing.push(relation);
  }
  for (const query of queries) growing.push(...settleDeletesWithin(query, rows, supply));
  for (const pick of children) stock(pick, USUAL_CHILDREN);
  for (const pick of named) {
    const [first, isCleared] = [added.length, !!turnover.clearedBy(pick.taker)];
    if (isCleared) for (const owner of wantedBy(pick)) makeOwner(owner, rows);
    else if (supply.keepsItsSize(pick.table)) growing.push(pick.table);
    stock(pick, ROW_TO_DELETE);
    addedFor.set(pick.taker, added.slice(first));
  }
  for (const taking of takings) spareChildren(taking, added.slice(addedForWrites), addedFor, variables, workshop);
  const crowded = [...added, ...queries]
    .filter(({ verb }) => verb === 'insert')
    .flatMap((insert) => crowds.disperse(insert, kind, variables, (mention) => parents.moves(mention)));
  return {
    added,
    late: rows.late,
    stocking,
    growing,
    crowded,
    takings,
    addedFor,
    takers: picks.flatMap(({ picker, taker }) => (rows.shortOfRows.has(picker) ? [] : [picker, taker])),
  };
}

// One kind of transaction as a script for each database.
import { unique } from '../../core/base/collections.ts';
import { forEachDialect, type Dialect } from '../../core/databases/index.ts';
import type { Column, Relation } from '../catalog.ts';
import { placeForAdded, readsThenWrites, writeSteps } from './added-place.ts';
import { endPolledRange } from './cursors.ts';
import { follow, handOn } from './hand-on.ts';
import type { Kind, Step } from './kinds.ts';
import { onBoth, type Texts } from './literals.ts';
import { addMisses, addOccasionalMisses } from './misses.ts';
import { asLogged, Reach, type Narrowness } from './reach.ts';
import { madeRepeatable } from './repeatable.ts';
import { keepChanging } from './rewrites.ts';
import type { Lines } from './replay.ts';
import { numbersSkippedIn, rewindingFor } from './sequences.ts';
import { Settlement } from './settle.ts';
import type { Query } from './statements.ts';
import { addHandover } from './turnover-lines.ts';
import { renewUpsert } from './upserts.ts';
import { Variables } from './variables.ts';
import type { Workshop } from './workshop.ts';
import { locks, Writer } from './writer.ts';

export interface Script {
  sql: Texts;
  logged?: Lines;
  /** The same in one transaction that is rolled back, with each UPDATE showing what it wrote. */
  trial: Texts;
  /** The application's statement that each line of the trial is, by its number less one. */
  trialSteps: Record<Dialect, (Step | undefined)[]>;
  /** Likewise for the script itself. */
  steps: Record<Dialect, (Step | undefined)[]>;
  remarks: string[];
  thinned: string[];
  narrowIn: Narrowness;
  hasAddedRows: boolean;
  /** In an operation, where added rows cannot share the application's commit. */
  addedCommits: number;
  /** The table of each added INSERT that does not stand for one which the log lacks. */
  extraInserts: Relation[];
  /** The columns by which its rows gather under logged parents. */
  piledOn: Column[];
  /** It keeps them from shrinking as the application's do. */
  growing: Relation[];
  /** For its reads of whole tables that the scripts add to, the rows that a sample adds. */
  outgrown: Map<Query, Map<Relation, number>>;
  /** On SQLite it writes what its row already holds, and its transaction has nothing to commit. */
  idle?: Query;
  /** They take from a queue that other scripts fill, so alone they find too little. */
  suppliedByOthers: Query[];
  /** It reads and then writes, and only the port's BEGIN IMMEDIATE keeps that from failing on SQLite. */
  needsImmediate: boolean;
  /** Results that differ by database, since only PostgreSQL spends a number on a row that conflicts. */
  skipping: Map<Query, string[]>;
  /** Why the other dialect is only a copy of the source's, for the user to edit. */
  unwritten?: string;
}

/** A script cannot send an empty statement, and it is the round trip that costs. */
const PING: Texts = { postgres: "-- It stands for the pool's empty test of its connection.\nSELECT 1;", sqlite: '' };

export async function scriptOf(kind: Kind, workshop: Workshop): Promise<Script> {
  const { scratch, supply, logged, parents, turnover, dialects } = workshop;
  const isTranslated = dialects.length > 1;
  const { catalog, queries } = kind;
  for (const query of queries) await endPolledRange(query, kind, workshop);
  const variables = new Variables(queries, catalog);
  const makers = parents.madeIn(kind).map(({ insert }) => insert);
  for (const query of queries)
    await renewUpsert(
      query,
      makers.includes(query) || !!turnover.givenBy(query) || turnover.filledBy(query).length > 0,
      kind,
      variables,
      workshop,
    );
  const repeatable = await madeRepeatable(kind, variables, workshop);
  const { added, stocking, takers, growing, crowded, takings, addedFor } = repeatable;
  const lifeSteps = turnover.stepsIn(kind).flatMap(({ step }) => step.updates.map(({ query }) => query));
  const place = placeForAdded(kind, repeatable, variables);
  const meetsNewRows =
    takings.length + lifeSteps.length + added.length + makers.length > 0 ||
    queries.some(({ mentions }) => mentions.some((it) => parents.moves(it)));
  const idle = keepChanging(kind, variables, workshop, dialects.includes('sqlite') && !meetsNewRows);
  const settlement = new Settlement(kind, added, variables);
  const { followers, piledOn } = parents.followersIn(kind, variables);
  for (const query of queries) await addMisses(query, kind, variables, settlement, workshop);
  const reach = new Reach(kind, variables, workshop);
  await settlement.settle(logged, scratch, () => reach.findWidening());
  for (const follower of followers) follow(follower, settlement);
  const handedOn = parents.madeIn(kind).flatMap(({ insert, parent }) => handOn(insert, parent, kind, settlement));
  const { closing, unlessTaken } = addHandover(kind, repeatable, turnover, settlement);
  for (const query of queries) await addOccasionalMisses(query, kind, settlement, workshop);

  const writer = new Writer(kind, settlement, workshop, [...added, ...queries].some(locks));
  const addedCommits = writeSteps(writer, kind, repeatable, { place, unlessTaken }, supply);

  const { command, lines } = settlement.replay;
  const needs = settlement.needs.length > 0 && `\\needs ${settlement.needs.join(' ')}`;
  const opening = [...[needs, command].flatMap((line) => (line ? onBoth(line) : [])), ...settlement.lines];
  const trial = [
    ...[...opening, rewindingFor(isTranslated ? [...added, ...queries] : []), onBoth('BEGIN;')].map((sql) => ({
      sql,
      step: undefined,
    })),
    ...writer.trial,
    // A foreign key that waits for COMMIT must be checked too.
    { sql: { sqlite: 'ROLLBACK;', postgres: 'SET CONSTRAINTS ALL IMMEDIATE;\nROLLBACK;' } },
  ];
  const joined = (texts: Texts[]): Texts =>
    forEachDialect((dialect) => texts.map((text) => text[dialect] && `${text[dialect]}\n`).join(''));
  const stepsOf = (lines: { sql: Texts; step?: Step }[]): Script['steps'] =>
    forEachDialect((dialect) =>
      lines.flatMap(({ sql, step }) => (sql[dialect] ? sql[dialect].split('\n').map(() => step) : [])),
    );
  const namesClaimedJob = (query: Query): boolean =>
    !!turnover.attendedBy(query) || (query.verb === 'update' && !!turnover.takenBy(query));
  const isSupplied = (query: Query): boolean =>
    namesClaimedJob(query) || lifeSteps.includes(query) || !!turnover.clearedBy(query)?.longAgo;
  const addedParents = queries.flatMap((query) => (query.verb === 'insert' && addedFor.get(query)) || []);
  const isExtra = (query: Query): boolean =>
    !unlessTaken.has(query) &&
    !stocking.queries.includes(query) &&
    (addedParents.includes(query) || growing.some((it) => it === query.tree.target?.relation));
  const ping = kind.transaction.pingedShare >= 0.5 ? [PING] : [];
  const whole = [...opening, ...ping, ...writer.body, ...handedOn, ...closing];
  return {
    sql: joined(whole),
    steps: stepsOf(whole.map((sql) => ({ sql, step: writer.stepsByText.get(sql) }))),
    logged: lines,
    trial: joined(trial.map(({ sql }) => sql)),
    trialSteps: stepsOf(trial),
    remarks: unique([...added, ...queries].flatMap(({ remarks }) => remarks)),
    thinned: settlement.thinned,
    narrowIn: reach.narrowIn,
    piledOn: [...piledOn, ...crowded],
    growing,
    outgrown: new Map(
      queries.map((query) => [query, supply.outgrownBy(query)] as const).filter(([, { size }]) => size > 0),
    ),
    idle,
    hasAddedRows: added.length > 0,
    addedCommits,
    extraInserts: added.filter(isExtra).flatMap(({ tree }) => tree.target?.relation ?? []),
    suppliedByOthers: [...(stocking.share < 1 ? takers : []), ...queries.filter(isSupplied)],
    needsImmediate: readsThenWrites(kind) && catalog.dialect === 'postgres',
    skipping: numbersSkippedIn(queries),
    unwritten: writer.unwritten,
  };
}

/** Undefined if it has no others. */
export function withLoggedKeys(script: Script): Script | undefined {
  const { logged: lines, narrowIn } = script;
  const logged = lines && forEachDialect((dialect) => lines[dialect].map(asLogged));
  if (!logged || logged.sqlite.every((line, at) => line === lines.sqlite[at])) return undefined;
  return { ...script, logged, narrowIn: { ...narrowIn, widened: narrowIn.asLogged } };
}

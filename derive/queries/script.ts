// One kind of transaction as a script for each database.
import { unique } from '../../core/base/collections.ts';
import { forEachDialect, type Dialect } from '../../core/databases/index.ts';
import type { Column, Relation } from '../catalog.ts';
import { placeForAdded, readsThenWrites, writeSteps } from './added-place.ts';
import { addClearing, addFilling, unless } from './clearing-lines.ts';
import { endPolledRange } from './cursors.ts';
import { follow, handOn } from './hand-on.ts';
import { stepOf, type Kind, type Step } from './kinds.ts';
import { onBoth, type Texts } from './literals.ts';
import { addMisses } from './misses.ts';
import { addLifeStep, addPeek, addTake, putLine } from './pile-lines.ts';
import { madeRepeatable } from './repeatable.ts';
import { keepChanging } from './rewrites.ts';
import type { Lines } from './replay.ts';
import { numbersSkippedIn, rewindingFor } from './sequences.ts';
import { Settlement } from './settle.ts';
import type { Query } from './statements.ts';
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
  hasAddedRows: boolean;
  /** In an operation, where added rows cannot share the application's commit. */
  addedCommits: number;
  /** An entry for each added INSERT into a table that the application's own keep filled. */
  insertedTwice: Relation[];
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
      makers.includes(query) || !!(turnover.givenBy(query) ?? turnover.filledBy(query)),
      kind,
      variables,
      workshop,
    );
  const repeatable = await madeRepeatable(kind, variables, workshop);
  const { added, stocking, takers, growing, crowded, takings, addedFor } = repeatable;
  const lifeSteps = turnover.stepsIn(kind);
  const place = placeForAdded(kind, repeatable, variables);
  const meetsNewRows =
    takings.length + lifeSteps.length + added.length + makers.length > 0 ||
    queries.some(({ mentions }) => mentions.some((it) => parents.moves(it)));
  const idle = keepChanging(kind, variables, workshop, dialects.includes('sqlite') && !meetsNewRows);
  const settlement = new Settlement(kind, added, variables);
  const { followers, piledOn } = parents.followersIn(kind, variables);
  for (const query of queries) await addMisses(query, kind, variables, settlement, workshop);
  await settlement.settle(logged, scratch);
  for (const follower of followers) follow(follower, settlement);
  const closing = parents.madeIn(kind).flatMap(({ insert, parent }) => handOn(insert, parent, kind, settlement));
  const unlessTaken = new Map<Query, string>();
  for (const { step, pile } of lifeSteps) addLifeStep(step, pile, settlement);
  for (const query of queries) {
    const [pile, filled, cleared] = [turnover.givenBy(query), turnover.filledBy(query), turnover.clearedBy(query)];
    if (filled) addFilling(query, filled, settlement);
    const put = pile && putLine(query, pile, kind, settlement);
    const lines = put ? (filled ? unless(filled.name, put) : [put]) : [];
    const capture = settlement.captures.get(query);
    // Each pass of a loop overwrites what the last one returned.
    if (capture && stepOf(kind, query)?.loop && !capture.ending.includes('\\collect')) capture.after = lines;
    else closing.push(...lines);
    const keeping = cleared ? addClearing(query, cleared, settlement) : [];
    closing.push(...keeping);
    if (cleared && keeping.length > 0)
      for (const each of addedFor.get(query) ?? []) unlessTaken.set(each, cleared.name);
    const attended = turnover.attendedBy(query);
    if (attended) addPeek(query, attended, settlement);
  }
  /** Its key is that of a parent which is added in any case. */
  const namesAddedRow = (write: Query): boolean =>
    write.mentions.some((mention) => {
      const { source } = variables.of(mention);
      return (
        typeof source === 'object' &&
        added.includes(source.returnedBy) &&
        !takings.some((it) => it.spared.includes(source.returnedBy))
      );
    });
  for (const taking of takings)
    if (!namesAddedRow(taking.write) && addTake(taking, kind, settlement))
      for (const query of taking.spared) unlessTaken.set(query, taking.pile.name);
    else growing.push(taking.pile.table);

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
  const isSupplied = (query: Query): boolean => namesClaimedJob(query) || !!turnover.clearedBy(query)?.longAgo;
  const whole = [...opening, ...writer.body, ...closing];
  return {
    sql: joined(whole),
    steps: stepsOf(whole.map((sql) => ({ sql, step: writer.stepsByText.get(sql) }))),
    logged: lines,
    trial: joined(trial.map(({ sql }) => sql)),
    trialSteps: stepsOf(trial),
    remarks: unique([...added, ...queries].flatMap(({ remarks }) => remarks)),
    thinned: settlement.thinned,
    piledOn: [...piledOn, ...crowded],
    growing,
    outgrown: new Map(
      queries.map((query) => [query, supply.outgrownBy(query)] as const).filter(([, { size }]) => size > 0),
    ),
    idle,
    hasAddedRows: added.length > 0,
    addedCommits,
    insertedTwice: added
      .filter((query) => !unlessTaken.has(query) && !stocking.queries.includes(query))
      .flatMap(({ tree }) => tree.target?.relation ?? [])
      .filter((table) => growing.some((each) => each === table)),
    suppliedByOthers: [...(stocking.share < 1 ? takers : []), ...queries.filter(isSupplied)],
    needsImmediate: readsThenWrites(kind) && catalog.dialect === 'postgres',
    skipping: numbersSkippedIn(queries),
    unwritten: writer.unwritten,
  };
}

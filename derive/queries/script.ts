// One kind of transaction as a script for each database.
import { mean, unique } from '../../core/base/collections.ts';
import { forEachDialect, type Dialect } from '../../core/databases/index.ts';
import type { Protocol } from '../../core/script/statement.ts';
import { withReturning } from '../../engine/sql/edits.ts';
import { as } from '../../engine/sql/nodes.ts';
import { quoteName, type Catalog, type Column, type Relation } from '../catalog.ts';
import { protocolOf } from '../traffic/kinds.ts';
import type { Loop } from '../traffic/loops.ts';
import type { Shape } from '../traffic/traffic.ts';
import { changedBy } from './conditions.ts';
import type { Kind, Step } from './kinds.ts';
import { onBoth, type Texts } from './literals.ts';
import type { LoggedValues } from './logged-values.ts';
import type { NewParents } from './new-parents.ts';
import { madeRepeatable } from './repeatable.ts';
import type { Lines } from './replay.ts';
import type { Scratch } from './scratch.ts';
import { Settlement } from './settle.ts';
import { spelled } from './spelling.ts';
import type { Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { Variables } from './variables.ts';

export interface Script {
  sql: Texts;
  logged?: Lines;
  /** The same in one transaction that is rolled back, with each UPDATE showing what it wrote. */
  trial: Texts;
  /** The application's statement that each line of the trial is, by its number less one. */
  trialSteps: Record<Dialect, (Step | undefined)[]>;
  remarks: string[];
  thinned: string[];
  hasAddedRows: boolean;
  /** The columns by which its rows gather under logged parents. */
  piledOn: Column[];
  /** It keeps them from shrinking as the application's do. */
  growing: Relation[];
  /** They take from a queue that other scripts fill, so alone they find too little. */
  suppliedByOthers: Query[];
  /** It reads and then writes, and only the port's BEGIN IMMEDIATE keeps that from failing on SQLite. */
  needsImmediate: boolean;
  /** Why the other dialect is only a copy of the source's, for the user to edit. */
  unwritten?: string;
}

export interface Workshop {
  scratch: Scratch;
  supply: Supply;
  logged: LoggedValues;
  parents: NewParents;
  isTranslated: boolean;
}

const CONTROL = /^(begin|start|commit|end|abort|rollback(?!.* to ))/i;
/** Short pauses are added up, which keeps a script readable. None is carried past the first lock or the end. */
const SHORTEST_PAUSE_MS = { between: 1, atEdge: 0.1 };
/** Linux lets a timer be 50 µs late, and waking takes a little more. */
const SLEEP_OVERRUN_MS = 0.06;

function controlSql(text: string, takesLock: boolean, { dialect }: Catalog): Texts {
  if (!CONTROL.test(text)) return onBoth(`${text};`);
  if (!/^(begin|start)/i.test(text)) return onBoth(/^(commit|end)/i.test(text) ? 'COMMIT;' : 'ROLLBACK;');
  // The source's own database gets the application's BEGIN, with its isolation level or its way of locking.
  return dialect === 'sqlite'
    ? { sqlite: `${text};`, postgres: 'BEGIN;' }
    : { sqlite: takesLock ? 'BEGIN IMMEDIATE;' : 'BEGIN;', postgres: `${text};` };
}

/** SQLite has no cursors, and its application would stop reading instead. */
function throughCursor(sql: Texts, { options, mostRows }: Required<Shape>['cursor']): Texts {
  const isAll = mostRows === 0 || mostRows === Infinity;
  return {
    postgres: `DECLARE found ${options} FOR ${sql.postgres}\nFETCH ${isAll ? 'ALL' : mostRows} FROM found;\nCLOSE found;`,
    sqlite: isAll ? sql.sqlite : `SELECT * FROM (${sql.sqlite.slice(0, -1)}) LIMIT ${mostRows};`,
  };
}

/** An UPDATE that returns nothing would be proven by its count of rows alone. */
function showingChanges(query: Query): Query {
  const { fromClause, returningClause } = as('UpdateStmt', query.tree.root) ?? {};
  const changed = changedBy(query).map(({ name }) => quoteName(name));
  if (changed.length === 0 || fromClause || returningClause) return query;
  return { ...query, sql: withReturning(query.sql, query.tree.catalog.dialect, changed.join(', ')) };
}

const locks = ({ verb, tree }: Query): boolean => verb !== 'select' || !!as('SelectStmt', tree.root)?.lockingClause;

class Writer {
  readonly body: Texts[] = [];
  readonly trial: { sql: Texts; step?: Step }[] = [];
  unwritten: string | undefined;
  private readonly kind: Kind;
  private readonly settlement: Settlement;
  private readonly isTranslated: boolean;
  private readonly takesLock: boolean;
  private protocol: Protocol = 'prepared';
  private owedMs = 0;
  private owedBeforeLoopMs = 0;
  /** What follows is sent only if a statement found something. One that collects rows has its loop end first. */
  private guard: { found: string; waitsFor?: Loop } | undefined;
  /** What ends each block that is open, the innermost last. */
  private readonly closers: string[] = [];

  constructor(kind: Kind, settlement: Settlement, isTranslated: boolean, takesLock: boolean) {
    this.kind = kind;
    this.settlement = settlement;
    this.isTranslated = isTranslated;
    this.takesLock = takesLock;
  }

  command(line: string): void {
    this.body.push(onBoth(line));
    this.trial.push({ sql: onBoth(line) });
  }

  control(text: string): void {
    if (CONTROL.test(text)) this.closeAll();
    const sql = controlSql(text, this.takesLock, this.kind.catalog);
    this.body.push(sql);
    if (!CONTROL.test(text)) this.trial.push({ sql });
  }

  open(opener: string, closer: string): void {
    this.command(opener);
    this.closers.push(closer);
  }

  /** With any that were opened inside it. */
  close(closer: string): void {
    for (const each of this.closers.splice(this.closers.lastIndexOf(closer)).reverse()) this.command(each);
  }

  closeAll(): void {
    for (const each of this.closers.splice(0).reverse()) this.command(each);
  }

  query(query: Query, step?: Step): void {
    const { settlement, isTranslated, kind } = this;
    const { ending, reset, found } = settlement.captures.get(query) ?? {};
    const spell = (each: Query): ReturnType<typeof spelled> =>
      spelled(each, (mention) => settlement.valueOf(mention, query), isTranslated, ending);
    const { sql, unwritten, isSequence } = spell(query);
    const shown = showingChanges(query);
    this.unwritten ??= unwritten;
    if (step?.shape.cursor) query.remarks.push('Its cursor is read in one FETCH, which saves round trips.');
    if (reset) this.command(reset);
    const protocol = step ? protocolOf(step.shape) : this.protocol;
    if (protocol !== this.protocol) this.command(`\\protocol ${(this.protocol = protocol)}`);
    const cursor = ending ? undefined : step?.shape.cursor;
    const isAlone =
      isSequence && kind.steps.length === 1 && this.body.every(({ sqlite }) => !sqlite.startsWith('BEGIN'));
    this.body.push(
      ...unique(query.remarks).map((remark) => onBoth(`-- ${remark.replace(/\s+/g, ' ')}`)),
      cursor
        ? throughCursor(sql, cursor)
        : isAlone
          ? { ...sql, sqlite: `BEGIN IMMEDIATE;\n${sql.sqlite}\nCOMMIT;` }
          : sql,
    );
    this.trial.push({ sql: shown === query ? sql : spell(shown).sql, step });
    if (found) this.guard = { found, waitsFor: reset ? undefined : step?.loop };
  }

  step(step: Step, added: readonly Query[]): void {
    const { shape, place, query, loop, pauseMs, entryMs } = step;
    if (this.guard && (!loop || loop !== this.guard.waitsFor)) {
      if (query ?? !CONTROL.test(shape.text)) this.open(`\\if ${this.guard.found}`, '\\endif');
      this.guard = undefined;
    }
    const isEdge = shape.role === 'end' || step === this.kind.steps.find((each) => each.query && locks(each.query));
    const shortestMs = SHORTEST_PAUSE_MS[isEdge ? 'atEdge' : 'between'];
    this.owedMs += entryMs;
    if (loop?.start === place) {
      this.pause(shortestMs);
      this.startLoop(step);
    }
    this.pause(shortestMs, pauseMs);
    const endsLoop = !!loop && loop.start + loop.length - 1 === place;
    if (endsLoop) this.owedMs = this.owedBeforeLoopMs + this.owedMs * this.meanPasses(loop.start);
    for (const each of added) this.query(each);
    if (query) this.query(query, step);
    else this.control(shape.text);
    if (endsLoop && !this.guard?.waitsFor) this.guard = undefined;
    if (endsLoop) this.close(this.closers.findLast((closer) => closer !== '\\endif') ?? '');
  }

  pause(shortestMs: number, moreMs = 0): void {
    this.owedMs += moreMs;
    if (this.owedMs < shortestMs) return;
    this.body.push(onBoth(`\\sleep ${Math.round(1000 * (this.owedMs - SLEEP_OVERRUN_MS))} us`));
    this.owedMs = 0;
  }

  private meanPasses(place: number): number {
    return mean(this.kind.occurrences.map(({ sent }) => sent[place]?.length ?? 1));
  }

  private startLoop({ loop, place }: Step): void {
    const { kind, settlement } = this;
    [this.owedBeforeLoopMs, this.owedMs] = [this.owedMs, 0];
    const lists = settlement.listsIn(kind.steps.flatMap((step) => (step.loop === loop && step.query) || []));
    if (lists.length > 0) return this.open(`\\each ${lists.join(' ')}`, '\\endeach');
    const passes = kind.occurrences.map(({ sent }) => forEachDialect(() => sent[place]?.length ?? 1));
    this.open(`\\repeat :${settlement.replay.add('sent_passes', passes)}`, '\\endrepeat');
  }
}

export async function scriptOf(kind: Kind, workshop: Workshop): Promise<Script> {
  const { scratch, supply, logged, parents, isTranslated } = workshop;
  const { catalog, queries, steps } = kind;
  const variables = new Variables(queries, catalog);
  parents.renewUpserts(kind, variables);
  const { added, late, stocking, takers, growing } = await madeRepeatable(kind, variables, supply, scratch);
  const settlement = new Settlement(kind, added, variables);
  const { followers, piledOn } = parents.followersIn(kind, variables);
  await settlement.settle(logged, scratch);
  for (const follower of followers) settlement.follow(follower);
  const closing = parents.madeIn(kind).flatMap(({ insert, parent }) => settlement.handOn(insert, parent));

  const writer = new Writer(kind, settlement, isTranslated, [...added, ...queries].some(locks));
  const isEarly = (query: Query): boolean => !late.has(query);
  const add = (): void => {
    const isSometimes = stocking.queries.length > 0 && stocking.share < 1;
    if (isSometimes) writer.open(`\\if random(1, 100) <= ${Math.ceil(100 * stocking.share)}`, '\\endif');
    for (const query of stocking.queries.filter(isEarly)) writer.query(query);
    writer.closeAll();
    for (const query of added.slice(stocking.queries.length).filter(isEarly)) writer.query(query);
  };
  // On SQLite such a transaction fails at once if another has written since its read, unless it began IMMEDIATE.
  const readsThenWrites = queries[0]?.verb === 'select' && queries.some(({ verb }) => verb !== 'select');
  // An added row would take the write lock first, and hide that failure.
  const addsBefore = readsThenWrites && catalog.dialect === 'sqlite';
  // In one transaction, an added row costs no flush of its own.
  const isWrapped = added.length > 0 && steps.length === 1;
  if (isWrapped) writer.control('BEGIN');
  steps.forEach((step, at) => {
    const addsHere = at === (addsBefore || isWrapped ? 0 : 1);
    // An added row takes a lock, which the application did not hold through this pause.
    const pausesFirst = addsHere && !step.loop && added.some(isEarly);
    if (pausesFirst) writer.pause(SHORTEST_PAUSE_MS.atEdge, step.pauseMs);
    if (addsHere) add();
    writer.step(
      pausesFirst ? { ...step, pauseMs: 0 } : step,
      added.filter((query) => !isEarly(query) && late.get(query) === step.query),
    );
  });
  if (isWrapped) writer.control('COMMIT');
  writer.closeAll();

  const { command, lines } = settlement.replay;
  const needs = settlement.needs.length > 0 && `\\needs ${settlement.needs.join(' ')}`;
  const opening = [...[needs, command].flatMap((line) => (line ? onBoth(line) : [])), ...settlement.lines];
  const trial = [
    ...[...opening, onBoth('BEGIN;')].map((sql) => ({ sql, step: undefined })),
    ...writer.trial,
    // A foreign key that waits for COMMIT must be checked too.
    { sql: { sqlite: 'ROLLBACK;', postgres: 'SET CONSTRAINTS ALL IMMEDIATE;\nROLLBACK;' } },
  ];
  const joined = (texts: Texts[]): Texts =>
    forEachDialect((dialect) => texts.map((text) => `${text[dialect]}\n`).join(''));
  return {
    sql: joined([...opening, ...writer.body, ...closing]),
    logged: lines,
    trial: joined(trial.map(({ sql }) => sql)),
    trialSteps: forEachDialect((dialect) => trial.flatMap(({ sql, step }) => sql[dialect].split('\n').map(() => step))),
    remarks: unique([...added, ...queries].flatMap(({ remarks }) => remarks)),
    thinned: settlement.thinned,
    piledOn,
    growing,
    hasAddedRows: added.length > 0,
    suppliedByOthers: stocking.share < 1 ? takers : [],
    needsImmediate: readsThenWrites && catalog.dialect === 'postgres',
    unwritten: writer.unwritten,
  };
}

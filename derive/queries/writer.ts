// Writes a script's lines: its statements, with their pauses, loops and guards, and the same again as a trial.
import { mean, unique } from '../../core/base/collections.ts';
import { forEachDialect } from '../../core/databases/index.ts';
import type { Protocol } from '../../core/script/statement.ts';
import { withReturning } from '../../engine/sql/edits.ts';
import { as } from '../../engine/sql/nodes.ts';
import { quoteName, quoteText, type Catalog } from '../catalog.ts';
import { protocolOf } from '../traffic/kinds.ts';
import type { Loop } from '../traffic/loops.ts';
import type { Shape } from '../traffic/traffic.ts';
import { isTable } from '../translation/tree.ts';
import { changedBy } from './conditions.ts';
import { wordOf } from './draws.ts';
import type { Kind, Step } from './kinds.ts';
import { onBoth, type Texts } from './literals.ts';
import { countedWithin } from './numbering.ts';
import type { CarriedSettings } from './settings.ts';
import type { Settlement } from './settle.ts';
import { spelled } from './spelling.ts';
import type { Mention, Query } from './statements.ts';
import type { Workshop } from './workshop.ts';

const CONTROL = /^(begin|start|commit|end|abort|rollback(?!.* to ))/i;
/** Short pauses are added up, which keeps a script readable. None is carried past the first lock or the end. */
export const SHORTEST_PAUSE_MS = { between: 1, atEdge: 0.1 };
/** Waking takes a while, and Linux lets a thread that waits on no socket be 50 µs late as well. */
const SLEEP_OVERRUN_MS = { sqlite: 0.06, postgres: 0.01 };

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
  const { relation } = query.tree.target ?? {};
  const cannotReturn = relation && isTable(relation) && relation.isVirtual;
  if (changed.length === 0 || fromClause || returningClause || cannotReturn) return query;
  return { ...query, sql: withReturning(query.sql, query.tree.catalog.dialect, changed.join(', ')) };
}

export const locks = ({ verb, tree }: Query): boolean =>
  verb !== 'select' || !!as('SelectStmt', tree.root)?.lockingClause;

export class Writer {
  readonly body: Texts[] = [];
  readonly trial: { sql: Texts; step?: Step }[] = [];
  /** For the application's statements in the body. */
  readonly stepsByText = new Map<Texts, Step | undefined>();
  unwritten: string | undefined;
  private readonly kind: Kind;
  private readonly settlement: Settlement;
  private readonly settings: CarriedSettings;
  private readonly isTranslated: boolean;
  private readonly takesLock: boolean;
  private protocol: Protocol = 'prepared';
  private owedMs = 0;
  private owedBeforeLoopMs = 0;
  /** What follows is sent only if a statement found something. One that collects rows has its loop end first. */
  private guard: { found: string; waitsFor?: Loop } | undefined;
  /** What ends each block that is open, the innermost last. */
  private readonly closers: string[] = [];

  constructor(kind: Kind, settlement: Settlement, { settings, dialects }: Workshop, takesLock: boolean) {
    this.kind = kind;
    this.settlement = settlement;
    this.settings = settings;
    this.isTranslated = dialects.length > 1;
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
    const { settlement, isTranslated } = this;
    const { ending, reset, found, after = [] } = settlement.captures.get(query) ?? {};
    const arrays = new Map(
      query.mentions.filter(({ isInArray }) => isInArray).map((it) => [it, this.arrayOf(it, query)]),
    );
    const spell = (each: Query): ReturnType<typeof spelled> =>
      spelled(each, (mention) => arrays.get(mention) ?? settlement.valueOf(mention, query), isTranslated, ending);
    const { sql, unwritten, isSequence } = spell(query);
    const shown = showingChanges(query);
    this.unwritten ??= unwritten;
    if (step?.shape.cursor) query.remarks.push('Its cursor is read in one FETCH, which saves round trips.');
    for (const line of [settlement.picked.before.get(query), reset]) if (line) this.command(line);
    const protocol = step ? protocolOf(step.shape) : this.protocol;
    if (protocol !== this.protocol) this.command(`\\protocol ${(this.protocol = protocol)}`);
    const cursor = ending ? undefined : step?.shape.cursor;
    const isAlone = isSequence && !this.hasBegun();
    const sent = cursor
      ? throughCursor(sql, cursor)
      : isAlone
        ? { ...sql, sqlite: `BEGIN IMMEDIATE;\n${sql.sqlite}\nCOMMIT;` }
        : sql;
    const text = { ...sent, postgres: this.inTurn(query, sent.postgres) };
    this.body.push(...unique(query.remarks).map((remark) => onBoth(`-- ${remark.replace(/\s+/g, ' ')}`)), text);
    this.body.push(...after);
    this.stepsByText.set(text, step);
    this.trial.push({ sql: shown === query ? sql : spell(shown).sql, step });
    if (found) this.guard = { found, waitsFor: reset ? undefined : step?.loop };
  }

  step(step: Step, addBefore: () => void, pauseMs: number): void {
    const { shape, place, query, loop, entryMs } = step;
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
    const lines = shape.role === 'begin' ? [] : this.settingsBefore(step);
    const isAlone = lines.length > 0 && !this.hasBegun();
    if (isAlone) this.body.push({ postgres: 'BEGIN;', sqlite: '' });
    this.body.push(...lines);
    this.trial.push(...lines.map((sql) => ({ sql })));
    addBefore();
    if (query) this.query(query, step);
    else this.control(shape.text);
    if (isAlone) this.body.push({ postgres: 'COMMIT;', sqlite: '' });
    if (endsLoop && !this.guard?.waitsFor) this.guard = undefined;
    if (endsLoop) this.close(this.closers.findLast((closer) => closer !== '\\endif') ?? '');
    const ended = loop ? this.kind.steps.filter((each) => endsLoop && each.loop === loop) : [step];
    for (const line of ended.flatMap((each) => (each.query && this.settlement.picked.after.get(each.query)) ?? []))
      this.command(line);
  }

  pause(shortestMs: number, moreMs = 0): void {
    this.owedMs += moreMs;
    if (this.owedMs < shortestMs) return;
    this.body.push(
      forEachDialect((dialect) => `\\sleep ${Math.round(1000 * (this.owedMs - SLEEP_OVERRUN_MS[dialect]))} us`),
    );
    this.owedMs = 0;
  }

  /** Gives the variable that has its list as the one value that the application sent. */
  private arrayOf(mention: Mention, query: Query): Texts {
    const list = this.settlement.settledOf(mention) ?? this.settlement.valueOf(mention, query);
    const name = this.settlement.freeName(`${wordOf(mention.column?.name ?? 'key')}_array`);
    const length = this.settlement.arrayLengths.get(query);
    const rest = length ? `, :${length}` : '';
    const sql = {
      postgres: `\\set ${name} to_array(${list.postgres}${rest})`,
      sqlite: `\\set ${name} to_json(${list.sqlite}${rest})`,
    };
    this.body.push(sql);
    this.trial.push({ sql });
    return onBoth(`:${name}`);
  }

  private settingsBefore(step: Step): Texts[] {
    const { steps } = this.kind;
    const at = steps.indexOf(step);
    const endOfPass = step.loop?.start === step.place ? [steps[at + step.loop.length - 1]] : [];
    return this.settings.linesBefore(step, [steps[at - 1], ...endOfPass]);
  }

  private hasBegun(): boolean {
    return this.kind.steps.length > 1 || this.body.some(({ sqlite }) => sqlite.startsWith('BEGIN'));
  }

  /** SQLite has one writer, so its application can count a key as max(id) + 1. On PostgreSQL two would get the same. */
  private inTurn(query: Query, sql: string): string {
    const given = this.isTranslated && this.kind.catalog.dialect === 'sqlite' && countedWithin(query);
    if (!given) return sql;
    const parts = given.map((mention) => ` || CAST(${this.settlement.valueOf(mention, query).postgres} AS text)`);
    const name = quoteText(query.tree.target?.relation.id ?? '');
    query.remarks.push('On PostgreSQL it first takes an advisory lock, or two clients would count the same key.');
    const locked = `SELECT pg_advisory_xact_lock(hashtext(${name}${parts.join('')}));\n${sql}`;
    return this.hasBegun() ? locked : `BEGIN;\n${locked}\nCOMMIT;`;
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

// What an application sent, boiled down to kinds of transaction. Its size does not grow with the log's. A reader of
// traffic tells `see` each statement, and every one ends in a kind, in `missing` or in `aside`.
import type { Omission } from '../../core/plan/omission.ts';
import type { Place } from '../../core/base/errors.ts';
import type { Shaped, Slot } from '../queries/shapes.ts';
import { cursorUseIn, declarationIn } from './cursors.ts';
import { HabitsSeen } from './habits.ts';
import { Introspection } from './introspection.ts';
import type { Shape, Sighting, Transaction } from './kinds.ts';
import { addCost, addCosts, Ledger, msIn, statementsIn, type Costs } from './ledger.ts';
import { foldLoops, mergedLoops } from './loops.ts';
import { isOneNumber, Sampler, type Sent } from './occurrences.ts';
import { bareGapMs, LogGaps } from './pauses.ts';
import { Pace } from './pace.ts';
import { INTROSPECTS, isWrite, roleOf, type Role } from './roles.ts';

export type { Shape, Sighting, Transaction };

interface Open {
  shapes: Shape[];
  sent: Sent[];
  costs: Costs;
  start: Sighting;
  /** When its latest statement ended. */
  endMs?: number;
  searchPath?: readonly string[];
  /** Why it can be in no script. */
  flaw?: string;
}

const MOST_SHAPE_CHARACTERS = 32 * 2 ** 20;
const MOST_KINDS = 10_000;
const MOST_OPEN = 5000;
const MOST_CALLS = 5000;
const MOST_STATEMENTS = 300;
const LONGEST_VALUE = 16 * 1024;
const LONGEST_LIST = 100;
const TOO_LONG = `Their transaction has over ${MOST_STATEMENTS} statements, or ${MOST_CALLS} with its loops`;
const TOO_VARIED = 'The log has more shapes than Kilohertz keeps, and these came last';
const UNFINISHED = 'Their transaction does not end in the log';
export const FAILED = 'They failed in the application, or their transaction did';
const MODES = /^set (?:local )?transaction ((?:isolation|read|(?:not )?deferrable)\b.*)/i;

const isSame = <T>(a: readonly T[], b: readonly T[]): boolean =>
  a.length === b.length && a.every((each, at) => each === b[at]);

/** Bounded, and no slice of the log, which would keep its whole chunk in memory. */
const kept = (slots: Slot[]): Slot[] =>
  structuredClone(
    slots.map((slot) =>
      slot.slice(0, LONGEST_LIST).map((raw) => (raw.length > LONGEST_VALUE ? `${raw.slice(0, LONGEST_VALUE)}'` : raw)),
    ),
  );

function addCall(open: Open, shape: Shape, slots: Slot[], sighting: Sighting, logGaps: LogGaps): void {
  const { atMs, ms, rows, result, count = 1, seenBy } = sighting;
  const bareMs = seenBy ? bareGapMs(seenBy, open.shapes[0]?.role === 'begin' ? open.sent[0]?.ms : undefined) : 0;
  const restMs =
    atMs === undefined || open.endMs === undefined ? undefined : Math.round(1000 * (atMs - open.endMs - bareMs)) / 1000;
  if (!seenBy && restMs !== undefined) logGaps.see(shape.id, restMs);
  open.endMs = atMs === undefined || ms === undefined ? undefined : atMs + ms;
  open.shapes.push(shape);
  const each = (total: number | undefined): number | undefined => total && total / count;
  // Only a later statement of its transaction has a use for a result, unless it is a count.
  open.sent.push({
    slots,
    pauseMs: seenBy && restMs,
    gapMs: seenBy ? undefined : restMs,
    ms: each(ms),
    rows: each(rows),
    result: open.shapes.length > 1 || isOneNumber(result) ? result : undefined,
  });
}

export class Traffic {
  /** All that were seen. */
  statements = 0;
  /** Of the application's work, those that came with no duration. */
  untimed = 0;
  hasUnnamedRole = false;
  readonly ledger = new Ledger();
  readonly pace = new Pace();
  readonly habits = new HabitsSeen();
  readonly introspection = new Introspection();
  readonly logGaps = new LogGaps();
  /** What the sources could not show. */
  readonly doubts: Omission[] = [];
  /** Why this is not all of the application's traffic, with the cure as the effect. */
  readonly gaps: Omission[] = [];
  /** How each source was read, for the report. */
  readonly accounts: string[] = [];
  readonly namesATable: (shape: string) => boolean;
  private readonly shapes = new Map<string, Shape>();
  /** One of each, whatever its settings or its cursor, for what follows from the text alone. */
  private readonly byText = new Map<string, Shape>();
  private readonly kinds = new Map<string, Transaction>();
  private readonly open = new Map<string, Open>();
  /** By session and name. `costs` is where its query's are. */
  private readonly cursors = new Map<string, { shape: Shape; costs: Costs; askedRows: number }>();
  private readonly sampler = new Sampler();
  private readonly isForPostgresAlone: boolean;
  /** Questions about the schema that an earlier reading found to be part of the work. */
  private readonly habitual: ReadonlySet<string>;
  private shapeCharacters = 0;

  constructor(
    namesATable: (shape: string) => boolean = () => false,
    isForPostgresAlone = false,
    habitual: ReadonlySet<string> = new Set(),
  ) {
    this.habitual = habitual;
    this.isForPostgresAlone = isForPostgresAlone;
    this.namesATable = namesATable;
  }

  /** The commonest first. */
  get transactions(): Transaction[] {
    return [...this.kinds.values()].sort((a, b) => b.statements - a.statements);
  }

  isInTransaction(session: string): boolean {
    return this.open.has(session);
  }

  roleOf(shape: string): Role {
    const known = this.habitual.has(shape) ? undefined : this.byText.get(shape);
    return known?.role ?? roleOf(shape, this.namesATable(shape), this.isForPostgresAlone);
  }

  isWorkOnTables(shape: string): boolean {
    return (this.byText.get(shape)?.namesATable ?? this.namesATable(shape)) && this.roleOf(shape) === 'work';
  }

  /** Whether it was never seen, and is the start of one that was. */
  looksCut(shape: string): boolean {
    return !this.byText.has(shape) && [...this.byText.keys()].some((other) => other.startsWith(shape));
  }

  see(statement: Shaped, sighting: Sighting): void {
    const { session, place, ms = 0, hasFailed } = sighting;
    if (this.fetches(statement, sighting)) return;
    const declared = declarationIn(statement.shape);
    const shape = this.shapeOf(
      { ...statement, shape: declared?.query ?? statement.shape },
      sighting,
      declared?.options,
    );
    if (!shape) return this.lose(TOO_VARIED, sighting);
    const { role, text } = shape;
    if (role === 'begin') this.begin(sighting);
    // In a script of its own, a question that cannot be replayed or translated takes no transaction with it.
    const around = this.habitual.has(text) ? undefined : this.open.get(session);
    const open: Open = around ?? { shapes: [], sent: [], costs: new Map(), start: sighting };
    const statements = sighting.isImplied ? 0 : (open.start.count ?? 1);
    this.statements += statements;
    const aside = typeof role === 'object' && 'aside' in role ? role.aside : undefined;
    this.introspection.see(ms, aside === INTROSPECTS && !hasFailed ? text : undefined);

    if (aside) {
      const modes = MODES.exec(text)?.[1];
      if (modes && open.shapes[0])
        open.shapes[0] =
          this.shapeOf({ shape: `${open.shapes[0].text} ${modes}`, slots: [] }, sighting) ?? open.shapes[0];
      if (hasFailed) open.flaw ??= FAILED;
      return this.ledger.setAside(aside, statements, text, place, ms);
    }
    if (role === 'end' && !this.open.has(session))
      return this.ledger.setAside('They end a transaction that does not begin in the log', statements, text, place);
    if (sighting.ms === undefined && !hasFailed) this.untimed += statements;

    const leftOut = hasFailed ? FAILED : typeof role === 'object' && 'leftOut' in role ? role.leftOut : undefined;
    if (hasFailed) open.flaw ??= FAILED;
    // The application caught the error, and its transaction goes on.
    else if (open.flaw === FAILED && /^rollback\b.*\bto\b/i.test(text)) open.flaw = undefined;
    if (leftOut) {
      this.ledger.miss(leftOut, addCost(new Map(), shape, statements, ms), place);
    } else {
      addCost(open.costs, shape, statements, ms);
      if (role === 'work') open.searchPath = sighting.searchPath;
      if (open.shapes.length === MOST_CALLS) open.flaw = TOO_LONG;
      else addCall(open, shape, statement.slots, sighting, this.logGaps);
    }
    if (role === 'end') this.open.delete(session);
    const costs = (!around || role === 'end') && open.shapes.length > 0 ? this.finish(open)?.costs : open.costs;
    if (!declared || !costs) return;
    if (this.cursors.size === MOST_OPEN) this.cursors.clear();
    this.cursors.set(structuredClone(`${session} ${declared.name}`), { shape, costs, askedRows: 0 });
  }

  /** Counts statements whose text is not to be trusted. Their transaction is lost with them. */
  lose(reason: string, { session, place, count = 1, ms }: Sighting): void {
    this.statements += count;
    if (ms === undefined) this.untimed += count;
    this.ledger.miss(reason, addCost(new Map(), undefined, count, ms ?? 0), place);
    const open = this.open.get(session);
    if (open) open.flaw = reason;
  }

  /** Counts statements that are not the application's work. */
  skip(reason: string, statements: number, shape: string, place: Place): void {
    this.statements += statements;
    this.ledger.setAside(reason, statements, shape, place);
  }

  /** One session has ended, or else all of them. */
  hangUp(session?: string): void {
    for (const each of session === undefined ? [...this.open.keys()] : [session]) {
      const open = this.open.get(each);
      if (open) this.finish({ ...open, flaw: open.flaw ?? UNFINISHED });
      this.open.delete(each);
    }
  }

  /** Whether it is the FETCH or CLOSE of a known cursor, whose query then has its time and its rows. */
  private fetches({ shape: text, slots }: Shaped, { session, ms = 0, rows = 0 }: Sighting): boolean {
    const use = this.cursors.size > 0 ? cursorUseIn(text, slots[0]?.[0]) : undefined;
    const open = use && this.cursors.get(`${session} ${use.name}`);
    if (!open?.shape.cursor || !use) return false;
    addCost(open.costs, open.shape, 1, ms);
    open.shape.counted.rows += rows;
    open.shape.cursor.mostRows = Math.max(open.shape.cursor.mostRows, (open.askedRows += use.rows));
    this.statements++;
    return true;
  }

  private begin(start: Sighting): void {
    this.hangUp(start.session);
    if (this.open.size === MOST_OPEN) this.hangUp(this.open.keys().next().value!);
    this.open.set(structuredClone(start.session), { shapes: [], sent: [], costs: new Map(), start });
  }

  private shapeOf(
    { shape: text, slots }: Pick<Shaped, 'shape' | 'slots'>,
    sighting: Sighting,
    cursor?: string,
  ): Shape | undefined {
    const { settings } = sighting;
    const key = cursor || settings ? JSON.stringify([cursor, settings]) + text : text;
    let shape = this.shapes.get(key);
    if (!shape) {
      if ((this.shapeCharacters += text.length + 500) > MOST_SHAPE_CHARACTERS) return undefined;
      const namesATable = this.namesATable(text);
      shape = {
        id: this.shapes.size,
        text,
        place: sighting.place,
        isWritten: sighting.isWritten ?? false,
        sightings: 0,
        first: kept(slots),
        varies: slots.map(() => false),
        role: this.habitual.has(text) ? 'work' : this.roleOf(text),
        isWrite: isWrite(text),
        namesATable,
        protocols: { simple: 0, extended: 0, prepared: 0 },
        counted: { calls: 0, rows: 0 },
        settings,
        ...(cursor && { cursor: { options: cursor, mostRows: 0 } }),
      };
      this.shapes.set(key, shape);
      this.byText.set(text, shape);
    }
    const { hasFailed, protocol, rows, count = 1 } = sighting;
    if (!hasFailed) shape.sightings++;
    if (protocol) shape.protocols[protocol]++;
    if (rows !== undefined && !hasFailed) {
      shape.counted.calls += count;
      shape.counted.rows += rows;
    }
    for (let at = 0; at < slots.length; at++) shape.varies[at] ||= !isSame(slots[at]!, shape.first[at]!);
    return shape;
  }

  /** Returns its kind, if it can be in a script. */
  private finish({ shapes: calls, sent, costs, start, endMs, searchPath, flaw }: Open): Transaction | undefined {
    const { name, count = 1, session, atMs, place, followsPing = false } = start;
    const statements = statementsIn(costs);
    if (!calls.some(({ role }) => role === 'work') && (flaw ?? UNFINISHED) === UNFINISHED)
      return void this.ledger.setAside(
        'Their transaction does nothing',
        statements,
        calls[0]?.text ?? '',
        place,
        msIn(costs),
      );
    const { outline: shapes, loops, places } = foldLoops(calls);
    if (flaw ?? shapes.length > MOST_STATEMENTS) return void this.ledger.miss(flaw ?? TOO_LONG, costs, place);

    let key = `${shapes.map(({ id }) => id).join()} ${name ?? ''} ${searchPath?.join() ?? ''}`;
    while (!mergedLoops(this.kinds.get(key)?.loops ?? [], loops)) key += '+';
    let kind = this.kinds.get(key);
    if (!kind) {
      if (this.kinds.size === MOST_KINDS) return void this.ledger.miss(TOO_VARIED, costs, place);
      const sample = this.sampler.start();
      const { logGaps } = this;
      kind = {
        shapes,
        loops,
        name,
        searchPath,
        count: 0,
        pingedShare: 0,
        logGaps,
        statements: 0,
        costs: new Map(),
        sample,
      };
      this.kinds.set(key, kind);
    }
    if (loops.length > 0) kind.loops = mergedLoops(kind.loops, loops) ?? loops;
    kind.count += count;
    kind.pingedShare += ((Number(followsPing) - kind.pingedShare) * count) / kind.count;
    kind.statements += statements;
    addCosts(kind.costs, costs);
    if (atMs !== undefined) this.pace.see(session, atMs, endMs ?? atMs);
    this.sampler.offer(kind.sample, () => ({
      atMs,
      order: this.statements,
      sent: places.map((passes) => passes.flatMap((at) => sent[at] ?? [])),
    }));
    return kind;
  }
}

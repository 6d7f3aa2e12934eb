// What an application sent, boiled down to kinds of transaction. Its size does not grow with the log's. A reader of
// traffic tells `see` each statement, and every one ends in a kind, in `missing` or in `aside`.
import type { Place } from '../../core/base/errors.ts';
import type { Omission } from '../../core/plan/omission.ts';
import { Random } from '../../core/script/random.ts';
import type { Shaped, Slot } from '../queries/shapes.ts';
import { addCost, addCosts, Ledger, statementsIn, type Costs } from './ledger.ts';
import { isWrite, roleOf, type Role } from './roles.ts';

export interface Shape {
  id: number;
  text: string;
  place: Place;
  /** From a file of queries, whose literals the user chose to give. */
  isWritten: boolean;
  sightings: number;
  first: Slot[];
  /** For each slot, whether any sighting differed from the first. */
  varies: boolean[];
  role: Role;
  isWrite: boolean;
  namesATable: boolean;
}

/** A sequence of shapes: all from BEGIN to its end, or one statement alone. */
export interface Transaction {
  shapes: Shape[];
  /** As a file of queries names it. */
  name: string | undefined;
  searchPath: readonly string[] | undefined;
  count: number;
  statements: number;
  costs: Costs;
  /** A fair sample of its sightings, each with the slots of every statement. */
  samples: Slot[][][];
}

export interface Sighting {
  session: string;
  place: Place;
  count?: number;
  /** Of all `count` together. */
  ms?: number;
  name?: string;
  isWritten?: boolean;
  searchPath?: readonly string[];
  /** It was not sent, and stands for what the server did unasked, as the BEGIN of a message of several statements. */
  isImplied?: boolean;
  hasFailed?: boolean;
}

interface Open {
  shapes: Shape[];
  slots: Slot[][];
  costs: Costs;
  start: Sighting;
  searchPath?: readonly string[];
  /** Why it can be in no script. */
  flaw?: string;
}

const MOST_SHAPE_CHARACTERS = 32 * 2 ** 20;
const MOST_KINDS = 10_000;
const MOST_OPEN = 5000;
const MOST_STATEMENTS = 300;
const MOST_SAMPLES = 400;
const MOST_SAMPLED_BYTES = 64 * 2 ** 20;
const LONGEST_VALUE = 16 * 1024;
const LONGEST_LIST = 100;
const TOO_VARIED = 'The log has more shapes than Kilohertz keeps, and these came last';
const UNFINISHED = 'Their transaction does not end in the log';
export const FAILED = 'They failed in the application, or their transaction did';
const MODES = /^set (?:local )?transaction ((?:isolation|read|(?:not )?deferrable)\b.*)/i;

/** A loop of 5 statements and one of 7 are the same kind of transaction. */
function kindOf(shapes: readonly Shape[]): string {
  let kind = '';
  for (let at = 0, run; at < shapes.length; at += run) {
    for (run = 1; shapes[at + run] === shapes[at];) run++;
    kind += `${shapes[at]!.id}*${run < 4 ? run : 2 ** Math.floor(Math.log2(run))} `;
  }
  return kind;
}

const isSame = <T>(a: readonly T[], b: readonly T[]): boolean =>
  a.length === b.length && a.every((each, at) => each === b[at]);
const bytesOf = (sample: Slot[][]): number => sample.flat(2).reduce((bytes, raw) => bytes + raw.length + 80, 0);

/** Bounded, and no slice of the log, which would keep its whole chunk in memory. */
const kept = (slots: Slot[]): Slot[] =>
  structuredClone(
    slots.map((slot) =>
      slot.slice(0, LONGEST_LIST).map((raw) => (raw.length > LONGEST_VALUE ? `${raw.slice(0, LONGEST_VALUE)}'` : raw)),
    ),
  );

export class Traffic {
  /** All that were seen. */
  statements = 0;
  /** Of the application's work, those that came with no duration. */
  untimed = 0;
  readonly ledger = new Ledger();
  /** What the sources could not show. */
  readonly doubts: Omission[] = [];
  /** Why this is not all of the application's traffic, with the cure as the effect. */
  readonly gaps: Omission[] = [];
  /** How each source was read, for the report. */
  readonly accounts: string[] = [];
  readonly namesATable: (shape: string) => boolean;
  private readonly shapes = new Map<string, Shape>();
  private readonly kinds = new Map<string, Transaction>();
  private readonly open = new Map<string, Open>();
  private readonly random = new Random(1);
  private shapeCharacters = 0;
  private sampledBytes = 0;

  constructor(namesATable: (shape: string) => boolean = () => false) {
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
    return this.shapes.get(shape)?.role ?? roleOf(shape, this.namesATable(shape));
  }

  /** Whether it was never seen, and is the start of one that was. */
  looksCut(shape: string): boolean {
    return !this.shapes.has(shape) && [...this.shapes.keys()].some((other) => other.startsWith(shape));
  }

  see(statement: Shaped, sighting: Sighting): void {
    const { session, place, ms = 0, hasFailed } = sighting;
    const shape = this.shapeOf(statement, sighting);
    if (!shape) return this.lose(TOO_VARIED, sighting);
    const { role, text } = shape;
    if (role === 'begin') this.begin(sighting);
    const open: Open = this.open.get(session) ?? { shapes: [], slots: [], costs: new Map(), start: sighting };
    const statements = sighting.isImplied ? 0 : (open.start.count ?? 1);
    this.statements += statements;

    if (typeof role === 'object' && 'aside' in role) {
      const modes = MODES.exec(text)?.[1];
      if (modes && open.shapes[0])
        open.shapes[0] =
          this.shapeOf({ shape: `${open.shapes[0].text} ${modes}`, slots: [] }, sighting) ?? open.shapes[0];
      if (hasFailed) open.flaw ??= FAILED;
      return this.ledger.setAside(role.aside, statements, text, place);
    }
    if (role === 'end' && !this.open.has(session))
      return this.ledger.setAside('They end a transaction that does not begin in the log', statements, text, place);
    if (sighting.ms === undefined && !hasFailed) this.untimed += statements;

    const leftOut = hasFailed ? FAILED : typeof role === 'object' ? role.leftOut : undefined;
    if (hasFailed) open.flaw ??= FAILED;
    // The application caught the error, and its transaction goes on.
    else if (open.flaw === FAILED && /^rollback\b.*\bto\b/i.test(text)) open.flaw = undefined;
    if (leftOut) {
      this.ledger.miss(leftOut, addCost(new Map(), shape, statements, ms), place);
    } else {
      addCost(open.costs, shape, statements, ms);
      if (role === 'work') open.searchPath = sighting.searchPath;
      if (open.shapes.length === MOST_STATEMENTS)
        open.flaw = `Their transaction has over ${MOST_STATEMENTS} statements`;
      else open.slots[open.shapes.push(shape) - 1] = statement.slots;
    }
    if (role === 'end') this.open.delete(session);
    if (!this.open.has(session) && open.shapes.length > 0) this.finish(open);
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

  private begin(start: Sighting): void {
    this.hangUp(start.session);
    if (this.open.size === MOST_OPEN) this.hangUp(this.open.keys().next().value!);
    this.open.set(structuredClone(start.session), { shapes: [], slots: [], costs: new Map(), start });
  }

  private shapeOf({ shape: text, slots }: Pick<Shaped, 'shape' | 'slots'>, sighting: Sighting): Shape | undefined {
    let shape = this.shapes.get(text);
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
        role: roleOf(text, namesATable),
        isWrite: isWrite(text),
        namesATable,
      };
      this.shapes.set(text, shape);
    }
    if (!sighting.hasFailed) shape.sightings++;
    for (let at = 0; at < slots.length; at++) shape.varies[at] ||= !isSame(slots[at]!, shape.first[at]!);
    return shape;
  }

  private finish({ shapes, slots, costs, start, searchPath, flaw }: Open): void {
    const statements = statementsIn(costs);
    if (!shapes.some(({ role }) => role === 'work') && (flaw ?? UNFINISHED) === UNFINISHED)
      return this.ledger.setAside('Their transaction does nothing', statements, shapes[0]?.text ?? '', start.place);
    if (flaw) return this.ledger.miss(flaw, costs, start.place);
    const { name, count = 1 } = start;
    const key = `${kindOf(shapes)}${name ?? ''} ${searchPath?.join() ?? ''}`;
    if (!this.kinds.has(key) && this.kinds.size === MOST_KINDS) return this.ledger.miss(TOO_VARIED, costs, start.place);
    if (!this.kinds.has(key))
      this.kinds.set(key, { shapes, name, searchPath, count: 0, statements: 0, costs: new Map(), samples: [] });
    const kind = this.kinds.get(key)!;
    kind.count += count;
    kind.statements += statements;
    addCosts(kind.costs, costs);

    const { samples } = kind;
    const hasRoom = samples.length === 0 || (samples.length < MOST_SAMPLES && this.sampledBytes < MOST_SAMPLED_BYTES);
    const at = hasRoom ? samples.length : Math.floor(this.random.fraction() * kind.count);
    if ((!hasRoom && at >= samples.length) || !isSame(shapes, kind.shapes)) return;
    this.sampledBytes -= bytesOf(samples[at] ?? []);
    this.sampledBytes += bytesOf((samples[at] = slots.map(kept)));
  }
}

// What an application sent, boiled down to kinds of transaction. Its size does not grow with the log's.
import type { Place } from '../../../core/base/errors.ts';
import { controlOf } from '../../../core/script/classify.ts';
import { Random } from '../../../core/script/random.ts';
import { shownShape, type Shaped, type Slot } from '../queries/shapes.ts';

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
  role: 'begin' | 'end' | 'work' | { leftOut: string };
}

/** A sequence of shapes: all from BEGIN to its end, or one statement alone. */
export interface Transaction {
  shapes: Shape[];
  /** As a file of queries names it. */
  name: string | undefined;
  count: number;
  statements: number;
  /** A fair sample of its sightings, each with the slots of every statement. */
  samples: Slot[][][];
}

export interface LeftOut {
  statements: number;
  /** The first of them, without its values. */
  example: string;
  place: Place;
}

export interface Sighting {
  session: string;
  place: Place;
  count?: number;
  name?: string;
  isWritten?: boolean;
}

interface Open {
  shapes: Shape[];
  slots: Slot[][];
  statements: number;
  start: Sighting;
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

const NOT_WORK: [RegExp, string][] = [
  [
    /^(set|reset|show|discard|deallocate|pragma|(un)?listen)\b|^select (pg_catalog\.)?set_config\(/i,
    'They only set up a session',
  ],
  [
    /\b(from|join) \(*("?(pg_catalog|information_schema)"?\.|"?(pg_\w+|sqlite_(master|schema))\b)|^select (pg_catalog\.)?(version|current_\w+|pg_(?!(try_)?advisory|notify|sleep)\w+)\(/i,
    'They ask about the server or the schema, and not about its data',
  ],
  [/^select (nextval|setval) ?\(/i, 'SQLite has no sequences, so a script makes its new keys itself'],
  [/^(lock|notify)\b|^select pg_((try_)?advisory\w+|notify)\(/i, 'SQLite has no explicit locks or notifications'],
  [
    /^(create|alter|drop|comment|grant|revoke|truncate|vacuum|analy[sz]e|reindex|cluster|checkpoint|explain|refresh)\b/i,
    'They are migrations or maintenance',
  ],
];

function roleOf(text: string): Shape['role'] {
  const leftOut = NOT_WORK.find(([pattern]) => pattern.test(text))?.[1];
  return leftOut ? { leftOut } : (controlOf(text.slice(0, 80).toLowerCase().split(' ')) ?? 'work');
}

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
  statements = 0;
  /** By reason. */
  readonly leftOut = new Map<string, LeftOut>();
  /** What the sources could not show. */
  readonly doubts = new Set<string>();
  private readonly shapes = new Map<string, Shape>();
  private readonly kinds = new Map<string, Transaction>();
  private readonly open = new Map<string, Open>();
  private readonly random = new Random(1);
  private shapeCharacters = 0;
  private sampledBytes = 0;

  /** The commonest first. */
  get transactions(): Transaction[] {
    return [...this.kinds.values()].sort((a, b) => b.statements - a.statements);
  }

  see(statement: Shaped, sighting: Sighting): void {
    const { session, place, count = 1 } = sighting;
    const shape = this.shapeOf(statement, sighting);
    if (!shape) return this.skip(TOO_VARIED, count, statement.shape, place);
    if (typeof shape.role === 'object') return this.skip(shape.role.leftOut, count, shape.text, place);
    if (shape.role === 'end' && !this.open.has(session))
      return this.skip('Their transaction does not begin in the log', count, shape.text, place);
    if (shape.role === 'begin') {
      this.hangUp(session);
      if (this.open.size === MOST_OPEN) this.hangUp(this.open.keys().next().value!);
      this.open.set(structuredClone(session), { shapes: [], slots: [], statements: 0, start: sighting });
    }
    const open = this.open.get(session) ?? { shapes: [], slots: [], statements: 0, start: sighting };
    this.statements += open.start.count ?? 1;
    if (++open.statements <= MOST_STATEMENTS) {
      open.shapes.push(shape);
      open.slots.push(statement.slots);
    }
    if (shape.role === 'end') this.open.delete(session);
    if (!this.open.has(session)) this.finish(open);
  }

  /** Counts statements that will be in no script. */
  skip(reason: string, statements: number, shape: string, place: Place): void {
    this.statements += statements;
    this.leaveOut(reason, statements, shape, place);
  }

  /** The same, for those that were counted already. */
  leaveOut(reason: string, statements: number, shape: string, place: Place): void {
    if (!this.leftOut.has(reason)) this.leftOut.set(reason, { statements: 0, example: shownShape(shape), place });
    this.leftOut.get(reason)!.statements += statements;
  }

  /** One session has ended, or else all of them. */
  hangUp(session?: string): void {
    for (const each of session === undefined ? [...this.open.keys()] : [session]) {
      const open = this.open.get(each);
      if (open) this.abandon(open, UNFINISHED);
      this.open.delete(each);
    }
  }

  private abandon({ shapes, statements, start }: Open, reason: string): void {
    this.leaveOut(reason, statements * (start.count ?? 1), (shapes[1] ?? shapes[0]!).text, start.place);
  }

  private shapeOf({ shape: text, slots }: Shaped, { place, isWritten = false }: Sighting): Shape | undefined {
    let shape = this.shapes.get(text);
    if (!shape) {
      if ((this.shapeCharacters += text.length + 500) > MOST_SHAPE_CHARACTERS) return undefined;
      const varies = slots.map(() => false);
      shape = {
        id: this.shapes.size,
        text,
        place,
        isWritten,
        sightings: 0,
        first: kept(slots),
        varies,
        role: roleOf(text),
      };
      this.shapes.set(text, shape);
    }
    shape.sightings++;
    for (let at = 0; at < slots.length; at++) shape.varies[at] ||= !isSame(slots[at]!, shape.first[at]!);
    return shape;
  }

  private finish(open: Open): void {
    const { shapes, slots, statements, start } = open;
    if (statements > MOST_STATEMENTS)
      return this.abandon(open, `Their transaction has over ${MOST_STATEMENTS} statements`);
    if (!shapes.some(({ role }) => role === 'work')) return this.abandon(open, 'Their transaction does nothing');
    const key = kindOf(shapes) + (start.name ?? '');
    if (!this.kinds.has(key) && this.kinds.size === MOST_KINDS) return this.abandon(open, TOO_VARIED);
    if (!this.kinds.has(key)) this.kinds.set(key, { shapes, name: start.name, count: 0, statements: 0, samples: [] });
    const kind = this.kinds.get(key)!;
    const { count = 1 } = start;
    kind.count += count;
    kind.statements += count * statements;

    const { samples } = kind;
    const hasRoom = samples.length === 0 || (samples.length < MOST_SAMPLES && this.sampledBytes < MOST_SAMPLED_BYTES);
    const at = hasRoom ? samples.length : Math.floor(this.random.fraction() * kind.count);
    if ((!hasRoom && at >= samples.length) || !isSame(shapes, kind.shapes)) return;
    this.sampledBytes -= bytesOf(samples[at] ?? []);
    this.sampledBytes += bytesOf((samples[at] = slots.map(kept)));
  }
}

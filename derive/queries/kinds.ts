// A kind of transaction, read against the catalog. Where the log has its values and the rows follow the real ones, it
// is replayed, loops and lists as they came. Otherwise its values are drawn, and those get their mean length.
import { mean } from '../../core/base/collections.ts';
import type { Catalog, Relation } from '../catalog.ts';
import { loopAt, type Loop } from '../traffic/loops.ts';
import type { Occurrence, Sent } from '../traffic/occurrences.ts';
import { pauseBefore } from '../traffic/pauses.ts';
import type { Shape, Transaction } from '../traffic/traffic.ts';
import { listKeysInArrays } from './bulk.ts';
import { countsOtherRows, takeForItsDelete } from './moves.ts';
import { isKnown } from './shapes.ts';
import { readStatement, type Context, type Mention, type Query } from './statements.ts';
import { deleteWhatIsPutBack } from './swaps.ts';

export interface Step {
  shape: Shape;
  /** In the transaction's outline. */
  place: number;
  /** Absent for BEGIN, COMMIT, ROLLBACK and what is about a savepoint. */
  query?: Query;
  loop?: Loop;
  /** What the application usually spends before it. */
  pauseMs: number;
  /** How much more it spends before the first pass of the loop that this starts. */
  entryMs: number;
}

export interface Kind {
  transaction: Transaction;
  occurrences: Occurrence[];
  isReplayed: boolean;
  /** With the session's search path. */
  catalog: Catalog;
  steps: Step[];
  queries: Query[];
}

export interface Write {
  kind: Kind;
  query: Query;
}

/** Thrown with the statement that is at fault. */
export class Unreadable extends Error {
  readonly shape: Shape;

  constructor(shape: Shape, cause: unknown) {
    super('', { cause });
    this.shape = shape;
  }
}

const MOST_UNROLLED = 20;

/** Places in the outline, each with the pass whose values it goes by. */
function unrolled({ shapes, loops }: Transaction, occurrences: readonly Occurrence[]): [number, number][] {
  return shapes.flatMap((_, place): [number, number][] => {
    const { start, length } = loopAt(loops, place) ?? { start: place, length: 1 };
    const passes = Math.min(MOST_UNROLLED, Math.round(mean(occurrences.map(({ sent }) => sent[place]?.length ?? 1))));
    return place === start
      ? Array.from({ length: passes * length }, (_, at) => [start + (at % length), Math.floor(at / length)])
      : [];
  });
}

/** `followsRows` is whether a logged value finds in the workload's rows what it found in the source's. */
export function readKind(
  transaction: Transaction,
  followsRows: boolean,
  context: Context,
  all = transaction.sample.read(),
): Kind {
  const { shapes, loops, searchPath } = transaction;
  const catalog = searchPath ? { ...context.catalog, searchPath } : context.catalog;
  const whole = all.filter(({ sent }) => sent.flat().every(({ slots }) => slots.flat().every(isKnown)));
  const isReplayed = followsRows && 2 * whole.length > all.length && !shapes.some(({ isWritten }) => isWritten);
  const occurrences = isReplayed ? whole : all;
  const places = isReplayed ? shapes.map((_, place) => [place, 0] as const) : unrolled(transaction, occurrences);
  const { logGaps } = transaction;
  const steps = places.map(([place, pass]): Step => {
    const shape = shapes[place]!;
    const loop = loopAt(loops, place);
    // A shorter pause before the first pass goes into the mean of them all.
    const firstMs = pauseBefore(place, occurrences, logGaps, 0, 1);
    const laterMs = pauseBefore(place, occurrences, logGaps, 1);
    const hasEntry = loop?.start === place && firstMs > laterMs;
    const pauseMs = hasEntry ? laterMs : pauseBefore(place, occurrences, logGaps);
    const entryMs = hasEntry && pass === 0 ? firstMs - laterMs : 0;
    const step = { shape, place, loop: isReplayed ? loop : undefined, pauseMs, entryMs };
    if (shape.role !== 'work' || /^(savepoint|release|rollback)\b/i.test(shape.text)) return step;
    const calls = occurrences.map(({ sent: { [place]: passes = [] } }) =>
      (isReplayed ? passes : passes.slice(Math.min(pass, passes.length - 1))).map(({ slots }) => slots),
    );
    try {
      const text = context.strangers?.replacedIn(shape.text) ?? shape.text;
      const query = readStatement({ ...shape, text }, calls, isReplayed, { ...context, catalog });
      takeForItsDelete(query);
      listKeysInArrays(query);
      return { ...step, query };
    } catch (error) {
      throw new Unreadable(shape, error);
    }
  });
  if (isReplayed) deleteWhatIsPutBack(steps.flatMap(({ query, loop }) => (query && !loop ? query : [])));
  return { transaction, occurrences, isReplayed, catalog, steps, queries: steps.flatMap(({ query }) => query ?? []) };
}

export function recordedRowsOf(kind: Kind, query: Query): number[] {
  const place = stepOf(kind, query)?.place ?? -1;
  return kind.occurrences.flatMap(({ sent }) => sent[place]?.flatMap((call) => call.rows ?? []) ?? []);
}

/** The logged values with which a recorded read always found nothing. */
export function valuesInVain({ sent = [] }: Mention, query: Query, kind: Kind): Set<string> {
  const { place = -1 } = stepOf(kind, query) ?? {};
  const [missed, found] = [new Set<string>(), new Set<string>()];
  for (const [at, passes] of (query.verb === 'select' ? sent : []).entries())
    for (const [pass, raws] of passes.entries())
      for (const raw of raws) (kind.occurrences[at]?.sent[place]?.[pass]?.rows === 0 ? missed : found).add(raw);
  return new Set([...missed].filter((raw) => !found.has(raw)));
}

/** The rows that an INSERT names, by occurrence and by pass. */
export function rowsListedBy(insert: Query, kind: Kind): number[][] {
  const place = stepOf(kind, insert)?.place ?? -1;
  const rowsIn = ({ slots }: Sent): number => Math.max(1, ...slots.map(({ length }) => length));
  return insert.arrayLengths ?? kind.occurrences.map(({ sent }) => sent[place]?.map(rowsIn) ?? []);
}

/** In the application, where a recording counted them. Whether a DELETE found its row often decides what follows it. */
export function rowsACall(kind: Kind, query: Query): number | undefined {
  if (countsOtherRows(query)) return undefined;
  const own = query.verb === 'delete' ? recordedRowsOf(kind, query) : [];
  const { calls = 0, rows = 0 } = stepOf(kind, query)?.shape.counted ?? {};
  return own.length > 0 ? mean(own) : calls > 0 ? rows / calls : undefined;
}

/** The same in this kind of transaction alone, since one statement may insert in one kind and not in another. */
export function ownRowsACall(kind: Kind, query: Query): number | undefined {
  const rows = recordedRowsOf(kind, query);
  return rows.length > 0 ? mean(rows) : rowsACall(kind, query);
}

export const stepOf = ({ steps }: Kind, query: Query): Step | undefined => steps.find((step) => step.query === query);

export function isInLoopOf(query: Query, mention: Mention, kind: Kind): boolean {
  const loop = stepOf(kind, query)?.loop;
  return !!loop && kind.steps.some((step) => step.loop === loop && step.query?.mentions.includes(mention));
}

export const rollsBack = ({ steps }: Kind): boolean => steps.some(({ shape }) => /^(rollback|abort)/i.test(shape.text));

export const writesTo = (table: Relation, verb: Query['verb'], { queries }: Kind): Query[] =>
  queries.filter((query) => query.verb === verb && query.tree.target?.relation === table);

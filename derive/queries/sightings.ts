// What the traffic itself shows of whether a key had a row when it was written: a DELETE had taken it, or a recorded
// read had just looked for it.
import { groupsOf, mean } from '../../core/base/collections.ts';
import { as, conjunctsOf } from '../../engine/sql/nodes.ts';
import type { Column } from '../catalog.ts';
import { conditionsOf, isCount, joinsIn } from './conditions.ts';
import { rollsBack, stepOf, type Kind } from './kinds.ts';
import { textOf } from './shapes.ts';
import type { Mention, Query } from './statements.ts';
import { NEARLY_ALL } from './variables.ts';

const FEWEST_REPEATS = 10;

/** One row that one logged statement names by its key. */
export interface Sighting {
  query: Query;
  occurrence: number;
  /** Of its transaction in the traffic, and of its statement in that. */
  order: number;
  place: number;
  parts: { mention: Mention; raw: string }[];
  /** How many rows of the log it stands for, where that was sampled. */
  weight: number;
  /** Afterwards. */
  isThere?: boolean;
}

export const keyOf = ({ parts }: Sighting): string => JSON.stringify(parts.map(({ raw }) => textOf(raw)));
export const byOrder = (a: Sighting, b: Sighting): number => a.order - b.order || a.place - b.place;

/** A sampled log tells nothing, since it lacks what came between. */
export const isWhole = (all: readonly Sighting[]): boolean => all.every(({ weight }) => NEARLY_ALL * weight <= 1);

function isThereAfter(query: Query, keyColumns: number, named: number, found?: number): boolean | undefined {
  const { root, uses } = query.tree;
  const { whereClause } = as('SelectStmt', root) ?? as('UpdateStmt', root) ?? as('DeleteStmt', root) ?? {};
  if (query.verb === 'insert' || query.verb === 'delete') return query.verb === 'insert';
  if (found === undefined || isCount(query) || joinsIn(query).length > 0) return undefined;
  if (found >= named) return true;
  return found === 0 && uses.length === 1 && conjunctsOf(whereClause).length === keyColumns ? false : undefined;
}

/** `among` are the mentions that may give the `columns` of the key. */
export function sightingsIn(
  query: Query,
  kind: Kind,
  among: readonly Mention[],
  columns: readonly (Column | undefined)[],
): Sighting[] {
  const mentions = columns.flatMap((column) => among.find((each) => each.column === column && each.sent) ?? []);
  if (mentions.length < columns.length) return [];
  const weight = kind.transaction.count / kind.occurrences.length;
  const { place = 0 } = stepOf(kind, query) ?? {};
  return kind.occurrences.flatMap(({ order, sent }, occurrence) =>
    (mentions[0]?.sent?.[occurrence] ?? []).flatMap((_, pass) => {
      const lists = mentions.map((mention) => mention.sent?.[occurrence]?.[pass] ?? []);
      const named = Math.max(...lists.map(({ length }) => length));
      const isThere = isThereAfter(query, columns.length, named, sent[place]?.[pass]?.rows);
      return Array.from({ length: named }, (_, item) => {
        const parts = mentions.map((mention, at) => ({ mention, raw: lists[at]?.[item] ?? lists[at]?.[0] ?? 'NULL' }));
        return { query, occurrence, order, place, parts, weight, isThere };
      });
    }),
  );
}

export interface Evidence {
  /** For the writes of which it is sure, whether they made their row. */
  made: Map<Sighting, boolean>;
  /** The same for a key's first write, where the application names a row before it writes it again. */
  byHabit: Map<Sighting, boolean>;
}

export function evidenceOn(writes: readonly Sighting[], kinds: readonly Kind[]): Evidence {
  const columns = writes[0]?.parts.map(({ mention }) => mention.column) ?? [];
  const table = writes[0]?.query.tree.target?.relation;
  const others = kinds.flatMap((kind) =>
    kind.queries.flatMap((query) => {
      const use = query.tree.target ?? query.tree.uses[0];
      const counts =
        use?.relation === table && query.verb !== 'insert' && !(query.verb === 'delete' && rollsBack(kind));
      return counts ? sightingsIn(query, kind, conditionsOf(query, 'equal', use), columns) : [];
    }),
  );
  const all = [...writes, ...others].sort(byOrder);
  const made = new Map<Sighting, boolean>();
  const wasNamed = { first: new Map<Sighting, boolean>(), again: [] as number[] };
  for (const life of isWhole(all) ? groupsOf(all, keyOf) : []) {
    let isThere: boolean | undefined;
    for (const [at, each] of life.entries()) {
      const isNamed = at > 0 && life[at - 1]?.query.verb !== 'insert';
      if (each.query.verb === 'insert') {
        if (isThere === undefined) wasNamed.first.set(each, isNamed);
        else made.set(each, !isThere);
        if (isThere) wasNamed.again.push(+isNamed);
      }
      isThere = each.isThere ?? isThere;
    }
  }
  const isHabit = wasNamed.again.length >= FEWEST_REPEATS && mean(wasNamed.again) >= NEARLY_ALL;
  // A cache asks for every key first, so there that says nothing.
  const tells = isHabit && mean([...wasNamed.first.values()].map(Number)) < NEARLY_ALL;
  return { made, byHabit: new Map(tells ? [...wasNamed.first].map(([write, isNamed]) => [write, !isNamed]) : []) };
}

// Where in a script its added INSERTs go. They should cost no commit of their own, and change no lock.
import type { Kind } from './kinds.ts';
import type { Repeatable } from './repeatable.ts';
import type { Query } from './statements.ts';
import type { Supply } from './supply.ts';
import type { Variables } from './variables.ts';
import { SHORTEST_PAUSE_MS, type Writer } from './writer.ts';

/** On SQLite such a transaction fails at once if another has written since its read, unless it began IMMEDIATE. */
export const readsThenWrites = ({ queries }: Kind): boolean =>
  queries[0]?.verb === 'select' && queries.some(({ verb }) => verb !== 'select');

/**
 * The step before which they go, or undefined for a transaction of their own before the application's. Ahead of its
 * reads they would take SQLite's write lock first, and hide that failure. So they wait for its first write, and its
 * reads keep their logged rows, unless a write takes what a read finds.
 */
export function placeForAdded(kind: Kind, { added, takings }: Repeatable, variables: Variables): number | undefined {
  const { steps, queries, catalog, isReplayed } = kind;
  if (steps.length === 1) return 0;
  if (added.length === 0 || catalog.dialect !== 'sqlite' || !readsThenWrites(kind)) return 1;
  if (/\b(immediate|exclusive)\b/i.test(steps[0]?.shape.text ?? '')) return 1;
  const write = steps.find(({ query }) => query && query.verb !== 'select');
  const at = steps.findIndex((step) => step === write || (!!step.loop && step.loop === write?.loop));
  const reads = steps.slice(0, at).flatMap(({ query }) => query ?? []);
  const isFedByRead = queries.some(({ mentions }) =>
    mentions.some((mention) => {
      const { source } = variables.of(mention);
      return typeof source === 'object' && source.name !== undefined;
    }),
  );
  if (!isReplayed || reads.length === 0 || isFedByRead || takings.length > 0) return undefined;
  const ofAdded = added.flatMap(({ mentions }) => mentions);
  for (const mention of reads.flatMap(({ mentions }) => mentions)) {
    const { source, mentions } = variables.of(mention);
    const isAdded =
      typeof source === 'object' ? added.includes(source.returnedBy) : mentions.some((it) => ofAdded.includes(it));
    if (source && isAdded) variables.split([mention]);
  }
  return at;
}

interface Placing {
  place: number | undefined;
  /** For an INSERT that is needed only when a pile is empty, that pile. */
  unlessTaken: ReadonlyMap<Query, string>;
}

/** The application's statements, with the added ones among them. Returns how many commits those add to an operation. */
export function writeSteps(
  writer: Writer,
  { steps }: Kind,
  { added, late, stocking, takings }: Repeatable,
  { place, unlessTaken }: Placing,
  supply: Supply,
): number {
  const isEarly = (query: Query): boolean => !late.has(query);
  const addAll = (queries: readonly Query[]): void => {
    const piles = queries.map((query) => unlessTaken.get(query));
    for (const [at, query] of queries.entries()) {
      if (piles[at] && piles[at] !== piles[at - 1]) writer.open(`\\if NOT :${piles[at]}`, '\\endif');
      writer.query(query);
      if (piles[at] && piles[at] !== piles[at + 1]) writer.close('\\endif');
    }
  };
  const add = (): void => {
    const isSometimes = stocking.queries.length > 0 && stocking.share < 1;
    if (isSometimes) writer.open(`\\if random(1, 100) <= ${Math.ceil(100 * stocking.share)}`, '\\endif');
    for (const query of stocking.queries.filter(isEarly)) writer.query(query);
    writer.closeAll();
    addAll(added.slice(stocking.queries.length).filter(isEarly));
  };
  // In one transaction, an added row costs no flush of its own.
  const isRare = (query: Query): boolean =>
    unlessTaken.has(query) && takings.every(({ pile }) => supply.isRefilled(pile.table));
  const isWrapped = !added.every(isRare) && steps.length === 1;
  const apart = place === undefined ? added.filter((query) => isEarly(query) && !isRare(query)) : [];
  const shareApart = apart.every((query) => stocking.queries.includes(query)) ? stocking.share : 1;
  const sharesCommit = apart.length > 1 && shareApart === 1;
  if (sharesCommit) writer.control('BEGIN IMMEDIATE');
  if (place === undefined) add();
  if (sharesCommit) writer.control('COMMIT');
  if (isWrapped) writer.control('BEGIN');
  steps.forEach((step, at) => {
    const addsHere = at === place;
    // An added row takes a lock, which the application did not hold through this pause.
    const pausesFirst = addsHere && !step.loop && added.some(isEarly);
    if (pausesFirst) writer.pause(SHORTEST_PAUSE_MS.atEdge, step.pauseMs);
    if (addsHere) add();
    const before = added.filter((query) => !isEarly(query) && late.get(query) === step.query);
    writer.step(step, () => addAll(before), pausesFirst ? 0 : step.pauseMs);
  });
  if (isWrapped) writer.control('COMMIT');
  writer.closeAll();
  return apart.length > 0 ? shareApart : 0;
}

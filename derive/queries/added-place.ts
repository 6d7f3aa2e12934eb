// Where in a script its added INSERTs go. They should cost no commit of their own, and change no lock.
import type { Kind } from './kinds.ts';
import type { Repeatable } from './repeatable.ts';
import type { Variables } from './variables.ts';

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

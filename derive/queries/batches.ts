// An INSERT may make several keys at once, which the rest of its transaction names in any order and any number of
// times, as children do their parents. Each such value then stands for the new key at the same place in the batch.
import { mean, sum, unique } from '../../core/base/collections.ts';
import type { Column } from '../catalog.ts';
import { keysMadeBy } from './feeds.ts';
import { isInLoopOf, rowsListedBy, writesTo, type Kind } from './kinds.ts';
import { textOf } from './shapes.ts';
import type { Mention, Query } from './statements.ts';
import type { Batch, Variables } from './variables.ts';

/** Fewer of a variable's values meet a batch's by chance. */
const LEAST_SHARE = 0.05;

const textsAt = ({ sent }: Mention, at: number): string[] =>
  sent?.[at]?.flat().flatMap((raw) => textOf(raw) ?? []) ?? [];

/** Gives `batch` to the replayed variables of `queries` that name its keys. A DELETE has its own ways to find rows. */
export function tieTo(batch: Batch, column: Column, queries: readonly Query[], variables: Variables): void {
  const deleting = queries.flatMap(({ verb, mentions }) => (verb === 'delete' ? mentions : []));
  for (const mention of queries.flatMap(({ mentions }) => mentions)) {
    const variable = variables.of(mention);
    const { batches: earlier = [] } = variable;
    if (mention.constant || earlier.includes(batch) || !variables.isReplayed(variable)) continue;
    if (variables.originOf(mention) !== column || variable.mentions.some((each) => deleting.includes(each))) continue;
    const shareIn = (batches: readonly Batch[]): number =>
      mean(
        batch.keys.flatMap((_, at) =>
          textsAt(mention, at).map((text) => +batches.some(({ keys }) => keys[at]?.has(text))),
        ),
      );
    const batches = [...earlier, batch];
    if (shareIn([batch]) > 0 && shareIn(batches) >= LEAST_SHARE)
      Object.assign(variable, { batches, isAllOfBatches: shareIn(batches) === 1 });
  }
}

export const placesOf = (texts: readonly string[]): Map<string, number> =>
  new Map(unique(texts).map((text, place) => [text, place]));

/** The database numbered the rows, so only the statements that use the numbers show them. */
function tieToNumbered(insert: Query, kind: Kind, variables: Variables): void {
  // An ORM cuts a long batch into several INSERTs.
  const inserts = writesTo(insert.tree.target!.relation, 'insert', kind);
  const counts = inserts.map((each) => rowsListedBy(each, kind).map(sum));
  const rowsAt = (at: number): number => sum(counts.map((each) => each[at] ?? 0));
  const occurrences = [...kind.occurrences.keys()];
  if (counts.flat().every((count) => count <= 1)) return;
  const { column, users = [] } = keysMadeBy(insert, kind, variables, true) ?? {};
  const [highest] = users;
  if (!column || !highest || users.some((mention) => isInLoopOf(insert, mention, kind))) return;
  const keysAt = (mentions: readonly Mention[], at: number): string[] =>
    unique(mentions.flatMap((each) => textsAt(each, at))).sort((a, b) => Number(a) - Number(b) || 0);
  // Old keys of the same table would make more than there are rows.
  const fitting = users.filter((mention) =>
    occurrences.every((at) => keysAt([highest, mention], at).length <= rowsAt(at)),
  );
  const isOneToOne = (mention: Mention): boolean =>
    inserts.length === 1 &&
    occurrences.every(
      (at) => textsAt(mention, at).length === rowsAt(at) && keysAt([mention], at).length === rowsAt(at),
    );
  for (const variable of fitting.map((mention) => variables.of(mention)))
    if (!variable.mentions.every(isOneToOne)) variable.source = undefined;
  const earlier = fitting.flatMap((mention) => variables.of(mention).batches ?? []);
  const leftAt = (at: number): string[] =>
    keysAt(fitting, at).filter((key) => !earlier.some(({ keys }) => keys[at]?.has(key)));
  const keys = occurrences.map((at) => placesOf(leftAt(at).slice(0, counts[inserts.indexOf(insert)]?.[at])));
  const later = kind.queries.slice(kind.queries.indexOf(insert) + 1);
  tieTo({ made: { mentions: [], source: { returnedBy: insert, column } }, keys }, column, later, variables);
}

/** After the INSERT's own keys have been settled. */
export function tieToBatchOf(insert: Query, kind: Kind, variables: Variables): void {
  if (!kind.isReplayed) return;
  for (const mention of insert.mentions) {
    const [made, { column, role, sent = [] }] = [variables.of(mention), mention];
    if (role !== 'written' || !column || column.kind === 'bytes' || made.source !== 'new') continue;
    // The list that is renewed has a place for each item, also for one that is NULL or repeated.
    const keys = sent.map((passes) => new Map(passes.flat().map((raw, place) => [textOf(raw) ?? '', place])));
    tieTo(
      { made, keys: mention.depth ? keys : keys.map((each) => placesOf([...each.keys()])) },
      column,
      kind.queries,
      variables,
    );
  }
  tieToNumbered(insert, kind, variables);
}

// An INSERT may make several keys at once, which the rest of its transaction names in any order and any number of
// times, as children do their parents. Each such value then stands for the new key at the same place in the batch.
import { mean, sum, unique } from '../../core/base/collections.ts';
import type { Column } from '../catalog.ts';
import { keysMadeBy } from './feeds.ts';
import { rowsListedBy, stepOf, type Kind } from './kinds.ts';
import { textOf } from './shapes.ts';
import type { Mention, Query } from './statements.ts';
import type { Batch, Variable, Variables } from './variables.ts';

/** Fewer of a variable's values meet a batch's by chance. */
const LEAST_SHARE = 0.05;

export const textsAt = ({ sent }: Mention, at: number): string[] =>
  sent?.[at]?.flat().flatMap((raw) => textOf(raw) ?? []) ?? [];

/** Gives `batch` to the replayed variables of `queries` that name its keys. A DELETE has its own ways to find rows. */
export function tieTo(batch: Batch, column: Column, queries: readonly Query[], variables: Variables): void {
  const deleting = queries.flatMap(({ verb, mentions }) => (verb === 'delete' ? mentions : []));
  for (const mention of queries.flatMap(({ mentions }) => mentions)) {
    const variable = variables.of(mention);
    if (mention.constant || variable.batch || !variables.isReplayed(variable)) continue;
    if (variables.originOf(mention) !== column || variable.mentions.some((each) => deleting.includes(each))) continue;
    const share = mean(batch.keys.flatMap((keys, at) => textsAt(mention, at).map((text) => +keys.has(text))));
    if (share >= LEAST_SHARE) Object.assign(variable, { batch, isAllOfBatch: share === 1 });
  }
}

export const placesOf = (texts: readonly string[]): Map<string, number> =>
  new Map(unique(texts).map((text, place) => [text, place]));

/** The database numbered the rows, so only the statements that use the numbers show them. */
function tieToNumbered(insert: Query, kind: Kind, variables: Variables): void {
  const { loop } = stepOf(kind, insert) ?? {};
  const counts = rowsListedBy(insert, kind).map(sum);
  const { column, users = [] } = keysMadeBy(insert, kind, variables) ?? {};
  const isInLoop = (mention: Mention): boolean =>
    kind.steps.some((step) => !!loop && step.loop === loop && step.query?.mentions.includes(mention));
  const all = unique(users.map((mention) => variables.of(mention)));
  const isFed = ({ source }: Variable): boolean => typeof source === 'object' && source.returnedBy === insert;
  const fed = all.find(isFed)?.mentions[0];
  if (!column || !fed || counts.every((count) => count === 1) || users.some(isInLoop)) return;
  const keysAt = (mentions: readonly Mention[], at: number): string[] =>
    unique(mentions.flatMap((each) => textsAt(each, at)));
  // Old keys of the same table would make more than there are rows.
  const fits = (mention: Mention): boolean => counts.every((count, at) => keysAt([fed, mention], at).length <= count);
  const isOneToOne = (mention: Mention): boolean =>
    counts.every((count, at) => textsAt(mention, at).length === count && keysAt([mention], at).length === count);
  const fitting = users.filter(fits);
  if (fitting.length === 0) return;
  for (const variable of all) if (isFed(variable) && !variable.mentions.every(isOneToOne)) variable.source = undefined;
  const batch = {
    made: { mentions: [], source: { returnedBy: insert, column } },
    keys: counts.map((count, at) => placesOf(keysAt(fitting, at).slice(0, count))),
  };
  const later = kind.queries.slice(kind.queries.indexOf(insert) + 1);
  tieTo(batch, column, later, variables);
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

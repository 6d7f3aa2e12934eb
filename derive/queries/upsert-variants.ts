// A session is saved by one upsert from its first request until a DELETE ends it. The calls that made their row and
// those that met one become two kinds, so that the first can give their rows to that DELETE, as any INSERT does.
import { groupsOf } from '../../core/base/collections.ts';
import { MAX_SCRIPTS } from '../../core/plan/workload.ts';
import { isTable } from '../translation/tree.ts';
import type { Data } from './arrivals.ts';
import { readKind, rowsACall, rowsListedBy, stepOf, writesTo, type Kind } from './kinds.ts';
import { forgetsCachedKeys } from './likely-deletes.ts';
import type { Context, Query } from './statements.ts';
import { renewalOf } from './upserts.ts';
import { isUpsert, Variables } from './variables.ts';
import { partOf } from './variants.ts';

interface Told {
  upsert: Query;
  /** For each occurrence. */
  madeRow: boolean[];
}

async function tell(upsert: Query, kind: Kind, data: Data): Promise<Told[]> {
  const { supply } = data;
  const table = upsert.tree.target?.relation;
  if (upsert.verb !== 'insert' || !isUpsert(upsert) || !table || !isTable(table)) return [];
  const isSingle = !stepOf(kind, upsert)?.loop && rowsListedBy(upsert, kind).every(([rows]) => rows === 1);
  const settlesByItself = supply.kinds.some((each) =>
    writesTo(table, 'delete', each).some(
      (removal) => rowsACall(each, removal) === undefined && forgetsCachedKeys(removal, table, supply),
    ),
  );
  if (!isSingle || supply.deletedFrom(table) === 0 || settlesByItself) return [];
  const renewal = await renewalOf(upsert, kind, new Variables(kind.queries, kind.catalog), data);
  if (!renewal || (renewal.share > 0 && !renewal.made)) return [];
  return [{ upsert, madeRow: kind.occurrences.map((_, at) => !!renewal.made?.raws[at]?.length) }];
}

export async function withUpsertVariants(context: Context, data: Data): Promise<Kind[]> {
  const { kinds } = data.supply;
  const all: Kind[] = [];
  for (const [index, kind] of kinds.entries()) {
    const { transaction, occurrences, queries } = kind;
    const told: Told[] = [];
    for (const query of queries) told.push(...(await tell(query, kind, data)));
    const groups = groupsOf([...occurrences.keys()], (at) => told.map(({ madeRow }) => madeRow[at]).join());
    if (told.length === 0 || all.length + groups.length + kinds.length - index - 1 > MAX_SCRIPTS) {
      all.push(kind);
      continue;
    }
    for (const places of groups) {
      const part = places.flatMap((at) => occurrences[at] ?? []);
      const variant = readKind(partOf(transaction, part, occurrences), true, context, part);
      for (const { upsert, madeRow } of told) {
        const twin = variant.queries[queries.indexOf(upsert)];
        if (twin) Object.assign(twin, { makesRow: madeRow[places[0]], remarks: [...upsert.remarks] });
      }
      all.push(variant);
    }
  }
  return all;
}

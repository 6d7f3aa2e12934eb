// A front page names none of the posts whose comments it counts. Which ones it reads shows only when it is run.
import { unique } from '../../core/base/collections.ts';
import { substituted } from '../../engine/sql/edits.ts';
import { as } from '../../engine/sql/nodes.ts';
import { parseExpression } from '../../engine/sql/parse.ts';
import { print } from '../../engine/sql/print.ts';
import { quoteName } from '../catalog.ts';
import { literalOf, typeOf } from './literals.ts';
import type { LoggedValues } from './logged-values.ts';
import type { Asking } from './lookups.ts';
import type { Scratch } from './scratch.ts';

const MOST_RUNS = 40;
const MOST_PICKED = 20_000;

/** Their keys. There are none if the part of the query that picks them does not run alone. */
export async function parentsPickedBy(
  { kind, query, join }: Asking,
  logged: LoggedValues,
  { dialect, ask }: Scratch,
): Promise<string[]> {
  const select = join && as('SelectStmt', { SelectStmt: join.key.use.scope });
  if (!join || !select) return [];
  const { use, column } = join.key;
  const val = parseExpression(`${quoteName(use.alias)}.${quoteName(column.name)}`, dialect);
  const targetList = [...(select.targetList ?? []), { ResTarget: { name: 'picked_key', val } }];
  const sql = print({ SelectStmt: { ...select, targetList } }, dialect);
  const asLogged = (at: number): string =>
    substituted(sql, dialect, (number) => {
      const mention = query.mentions[number - 1];
      if (!mention || mention.constant) return mention?.constant;
      const raws = mention.sent?.[at]?.[0] ?? [];
      return raws.map((raw) => literalOf(typeOf(mention), logged.textFor(mention, raw))[dialect]).join();
    });
  const keys: string[] = [];
  for (const each of unique([...kind.occurrences.keys()].slice(0, 10 * MOST_RUNS).map(asLogged)).slice(0, MOST_RUNS))
    if (keys.length < MOST_PICKED)
      for (const [key] of await ask(`SELECT DISTINCT picked_key FROM (${each}) AS found LIMIT ${MOST_PICKED}`))
        if (key) keys.push(key);
  return unique(keys);
}

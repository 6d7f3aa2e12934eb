// A write that names one row by its key, and whether another row could take that one's place.
import { alwaysPassing, edited, spanOf } from '../../engine/sql/edits.ts';
import { as, type conjunctsOf } from '../../engine/sql/nodes.ts';
import { findAll } from '../../engine/sql/walk.ts';
import { conditionsOf, keyNamedBy } from './conditions.ts';
import { testsOf } from './evictions.ts';
import { foreignKeysOf } from './keys.ts';
import type { Kind } from './kinds.ts';
import { refills } from './refills.ts';
import type { Mention, Query } from './statements.ts';
import { Variables } from './variables.ts';

/** The tests that hold none of `kept`, as in `AND expires > $2`. Undefined if one of them has a query of its own. */
export function guardsOf(write: Query, kept: readonly Mention[]): ReturnType<typeof conjunctsOf> | undefined {
  const hasQuery = findAll('SubLink', testsOf(write)).length > 0;
  const guards = testsOf(write).filter(
    (test) => !findAll('ParamRef', test).some((parameter) => kept.some(({ number }) => number === parameter.number)),
  );
  return hasQuery || testsOf(write).length - guards.length !== kept.length ? undefined : guards;
}

export function passGuardsOf(write: Query, kept: readonly Mention[]): void {
  const spans = (guardsOf(write, kept) ?? []).flatMap(
    (test) => spanOf(test, write.sql, write.tree.catalog.dialect) ?? [],
  );
  if (spans.length === 0) return;
  write.sql = edited(
    write.sql,
    spans.map((span) => alwaysPassing(write.sql, span)),
  );
  write.remarks.push("Its other tests always pass, since its row is not the application's.");
}

/** An ORM finds a row by what its user knows, and then writes to it by its id. These are the values of that search. */
export function lookupFor(write: Query, { queries, catalog }: Kind): Mention[] {
  const variables = new Variables(queries, catalog);
  const ids = conditionsOf(write).filter(({ column }) => keyNamedBy(write)?.includes(column?.name ?? ''));
  const givesIds = ({ verb, tree }: Query): boolean => {
    const results = verb === 'select' ? tree.resultsOf(as('SelectStmt', tree.root)) : [];
    return ids.every(({ column }) => results.some(({ reference }) => reference?.column === column));
  };
  const namesRow = ({ mentions }: Query): boolean =>
    mentions.some((each) => ids.some((id) => variables.of(id) === variables.of(each)));
  const lookup = queries.slice(0, Math.max(0, queries.findIndex(namesRow))).findLast(givesIds);
  const use = lookup?.tree.uses.find(({ relation }) => relation === write.tree.target?.relation);
  const conditions = lookup && use && keyNamedBy(lookup, use) ? conditionsOf(lookup, 'equal', use) : [];
  return conditions.some(({ constant, depth }) => constant ?? depth) ? [] : conditions;
}

/** Whether the rest of the transaction still finds its rows once `key` has other values than the logged ones. */
export function isFreeToChange(key: readonly Mention[], write: Query, kind: Kind): boolean {
  const variables = new Variables(kind.queries, kind.catalog);
  const changes = (mention: Mention): boolean => key.some((each) => variables.of(each) === variables.of(mention));
  const isTiedToOther = (mention: Mention, { mentions }: Query): boolean => {
    const { role, use, column } = mention;
    const partners = use && column ? foreignKeysOf(use.relation, column).flatMap(({ columns }) => columns) : [];
    const isPartner = (each: Mention): boolean =>
      role === 'equal' ? each.role === 'equal' : partners.includes(each.column?.name ?? '');
    return mentions.some((each) => isPartner(each) && !each.constant && !changes(each));
  };
  return kind.queries.every(
    (query) =>
      !refills(query, write, variables) && !query.mentions.some((each) => changes(each) && isTiedToOther(each, query)),
  );
}

// A script is named after what it does, in as few words as tell it from the others.
import { unique } from '../../core/base/collections.ts';
import { nameIn } from '../../engine/sql/nodes.ts';
import { findAll } from '../../engine/sql/walk.ts';
import { conditionsOf } from './conditions.ts';
import { numbered, wordOf } from './draws.ts';
import type { Kind } from './kinds.ts';
import type { Query } from './statements.ts';

/** What a transaction is for shows most in what it adds. */
const VERBS: Query['verb'][] = ['insert', 'merge', 'delete', 'update', 'select'];
const MOST_NAMED = 2;

const hyphenated = (text: string): string => wordOf(text).replaceAll('_', '-');
const tableOf = ({ tree }: Query): string =>
  hyphenated((tree.target ?? tree.uses[0])?.relation.id ?? tree.systemTables[0] ?? 'values');

/** The shortest first. */
function namesFor({ transaction, queries }: Kind): string[] {
  if (transaction.name) return [hyphenated(transaction.name)];
  const [main] = queries.toSorted((a, b) => VERBS.indexOf(a.verb) - VERBS.indexOf(b.verb));
  if (!main) return ['savepoint'];
  const [call] =
    main.tree.uses.length + main.tree.systemTables.length === 0
      ? findAll('FuncCall', main.tree.root)
          .map(({ funcname }) => nameIn(funcname))
          .sort((a, b) => b.length - a.length)
      : [];
  if (call) return [`call-${hyphenated(call)}`];
  const isCount = /^select count\(/i.test(main.sql);
  const start = `${isCount ? 'count' : main.makesRow === false ? 'reinsert' : main.verb}-${tableOf(main)}`;
  const use = main.tree.target ?? main.tree.uses[0];
  const conditions = (['equal', 'pattern', 'low', 'high'] as const).flatMap((role) => conditionsOf(main, role, use));
  const columns = unique(conditions.map(({ column }) => hyphenated(column?.name ?? '')));
  const by = [1, MOST_NAMED].map((count) =>
    columns.length > 0 ? `${start}-by-${columns.slice(0, count).join('-and-')}` : start,
  );
  const tables = queries.flatMap(({ tree }) => tree.uses.map(({ relation }) => hyphenated(relation.id)));
  const others = unique(tables).filter((table) => table !== tableOf(main));
  return [start, ...by, ...others.reverse().map((table) => `${start}-with-${table}`)];
}

export function nameOf(kind: Kind, taken: Set<string>): string {
  const names = namesFor(kind);
  return numbered(names.find((name) => !taken.has(name)) ?? names[2] ?? names[0] ?? '', taken);
}

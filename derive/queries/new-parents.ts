// An order made in one transaction gets its lines in the next. Replayed, each logged order would get them again and
// again, and every read of its lines would grow with the run.
import { mean } from '../../core/base/collections.ts';
import { forEachDialect } from '../../core/databases/index.ts';
import { as } from '../../engine/sql/nodes.ts';
import { quoteName, type Table } from '../catalog.ts';
import { uniqueKeysOf } from './keys.ts';
import type { Kind } from './kinds.ts';
import type { Scratch } from './scratch.ts';
import { knownIn, type Query } from './statements.ts';
import type { Supply } from './supply.ts';
import { NEARLY_ALL, varietyOf, type Variables } from './variables.ts';

const FEWEST_PARENTS = 10;

const onlyVisits = ({ verb, tree }: Query, parent: Table): boolean =>
  tree.uses.every(({ relation }) => relation === parent) &&
  (verb === 'update' || (verb === 'select' && !as('SelectStmt', tree.root)?.lockingClause));

/** Where the log's parents were all made while it was written, the rows go to the newest parent instead. */
export async function followNewParents(
  insert: Query,
  { catalog, isReplayed, queries }: Kind,
  variables: Variables,
  supply: Supply,
  scratch: Scratch,
): Promise<void> {
  for (const mention of isReplayed ? insert.mentions : []) {
    const { role, column, use } = mention;
    const [key, variable] = [variables.originOf(mention), variables.of(mention)];
    const parent = catalog.tables.find(({ columns }) => key && columns.includes(key));
    if (role !== 'written' || !column || !key?.identity || !parent || parent === use?.relation) continue;
    const isRenewed = (name: string): boolean =>
      insert.mentions.some((each) => each.column?.name === name && variables.of(each).source === 'new');
    const staysUnique = uniqueKeysOf(use!.relation).every(
      (names) => !names.includes(column.name) || names.some(isRenewed),
    );
    // Another statement about the child must find it, and one that locks the parent's key would meet the others' children.
    const others = queries.filter(
      (query) => query !== insert && query.mentions.some((each) => variable.mentions.includes(each)),
    );
    const isFree = variables.isReplayed(variable) && others.every((query) => onlyVisits(query, parent));
    if (!isFree || !staysUnique || varietyOf(mention) < FEWEST_PARENTS) continue;
    const newest = forEachDialect((dialect) => `(SELECT max(${quoteName(key.name)}) FROM ${parent.sql[dialect]})`);
    const [[highest] = []] = await scratch.ask(`SELECT ${newest[catalog.dialect]}`);
    const oldest = Number(highest) - supply.insertedInto(parent);
    if (!(supply.insertedInto(parent) > 0 && mean(knownIn(mention).map((id) => +(Number(id) > oldest))) >= NEARLY_ALL))
      continue;
    // The transaction's other statements keep the logged parent, or every client would update the same row.
    variables.split(variable.mentions.filter((each) => insert.mentions.includes(each))).sql = newest;
    insert.remarks.push(`Its ${column.name} is the newest of ${parent.id}, since the application's were all new.`);
  }
}

// A WITH that writes, as a sequence of statements.
//
// On PostgreSQL every part sees the tables as they were. So a part that reads what an UPDATE or a DELETE returns runs
// before it, with a query in its place that says what it will return. What reads an INSERT runs after, and looks the
// new rows up. Where one write would still disturb what a later one reads, there is no such sequence.
import type { Node, SelectStmt } from 'libpg-query';
import { refuse } from '../../../engine/sql/no-form.ts';
import {
  allAs,
  as,
  column,
  isStar,
  itemsIn,
  select,
  subquery,
  target,
  wordsIn,
  type Fields,
} from '../../../engine/sql/nodes.ts';
import type { Insert } from '../../../engine/sql/nodes.ts';
import { findAll, rewrite } from '../../../engine/sql/walk.ts';
import { indexesOf } from '../indexes.ts';
import { simpler, withoutStars } from '../rule.ts';
import { namesWritten } from '../both-ways.ts';
import { impliedName, type Source, type Tree } from '../tree.ts';

type Cte = Fields<'CommonTableExpr'>;
type Statement = SelectStmt & Insert & Fields<'UpdateStmt'> & Fields<'DeleteStmt'>;

export interface Sequence<T> {
  statements: T[];
  /** The place of the one that gives the statement's own result. */
  main: number;
}

const fieldsOf = (node: Node): Statement => Object.values(node)[0] as Statement;
const writes = (node: Node): boolean => !as('SelectStmt', node);

function sourcesIn(tree: Tree, value: unknown): Source[] {
  return findAll('RangeVar', value).flatMap((range) => tree.sourceOf(range) ?? []);
}

/** The rows that an INSERT has made: those with the key that it gave, or else the newest. */
function inserted(tree: Tree, insert: Insert): Node {
  const { relation, alias } = tree.useOf(insert.relation)!;
  const [names, rows] = [namesWritten(insert.cols), as('SelectStmt', insert.selectStmt)];
  const count = rows ? rows.valuesLists?.length : 1;
  if (insert.onConflictClause?.action === 'ONCONFLICT_NOTHING') refuse('Reading what ON CONFLICT DO NOTHING returns');
  const keys = indexesOf(relation).find(
    ({ isUnique, keys }) => isUnique && keys.every((key) => names.includes(key.column!)),
  )?.keys;
  const places = keys?.map((key) => names.indexOf(key.column!)) ?? [];
  const values =
    rows?.valuesLists?.map((row) => places.map((at) => itemsIn(row)[at])) ?? places.map((at) => rows?.targetList?.[at]);
  if (keys && rows && findAll('FuncCall', values).length + findAll('SetToDefault', values).length === 0) {
    const given = select({
      targetList: keys.map((key) => target(column(key.column!))),
      fromClause: [subquery(insert.selectStmt!, 'given', names)],
    });
    return simpler`${{ RowExpr: { args: keys.map((key) => column(alias, key.column!)) } }} IN (${given})`;
  }
  const isNumbered = relation.columns.every(
    ({ name }) => !names.includes(name) || indexesOf(relation)[0]?.keys[0]!.column !== name,
  );
  if (!count || insert.onConflictClause || !isNumbered) refuse('Reading what this INSERT returns');
  const newest = select({ targetList: [target(simpler`max(rowid)`)], fromClause: [{ RangeVar: insert.relation! }] });
  return simpler`${column(alias, 'rowid')} > (${newest}) - ${count}`;
}

/** A query for what a write returns. */
function returnedBy(tree: Tree, node: Node): Node {
  const write = fieldsOf(node);
  const { relation, fromClause = [], usingClause = [], whereClause } = write;
  const source = tree.sourceOf(relation)!;
  const given = new Map(allAs('ResTarget', write.targetList).map(({ name, val }) => [name, val]));
  const results = allAs('ResTarget', withoutStars(tree, write.returningClause?.exprs ?? [], write));
  const copies = new Set<object | undefined>();
  const withNewValues = (result: Node): Node =>
    rewrite(result, (each) => {
      const [alias, name] = wordsIn(as('ColumnRef', each)?.fields);
      const bound = tree.bindingOf(each);
      const isOwn = bound.source
        ? bound.source === source
        : alias === source.alias && !copies.has(as('ColumnRef', each));
      const value = isOwn ? given.get(bound.field?.name ?? name) : undefined;
      if (!value) return undefined;
      // The columns in it have their old values, so they must not be replaced in turn.
      const copy = rewrite(value, () => undefined);
      for (const fields of findAll('ColumnRef', copy)) copies.add(fields);
      return copy;
    });
  return select({
    targetList: results.map(({ name, val }) => target(withNewValues(val!), name ?? (impliedName(val!) || undefined))),
    fromClause: [{ RangeVar: relation! }, ...fromClause, ...usingClause],
    whereClause: as('InsertStmt', node) ? inserted(tree, write) : whereClause,
  });
}

/** `WITH done AS (UPDATE … RETURNING …) SELECT * FROM done` needs no second statement. */
function onlyPassesOn(
  tree: Tree,
  { targetList = [], fromClause = [], withClause, ...rest }: SelectStmt,
): Cte | undefined {
  const isBare = Object.entries(rest).every(([key, value]) => /^(op|limitOption)$/.test(key) || value === undefined);
  const cte = fromClause.length === 1 ? tree.sourceOf(as('RangeVar', fromClause[0]))?.cte : undefined;
  const isWhole = targetList.length === 1 && isStar(as('ResTarget', targetList[0])!.val);
  return withClause && isBare && isWhole && cte && writes(cte.ctequery!) && !cte.aliascolnames ? cte : undefined;
}

function disturbs(tree: Tree, earlier: Node, later: unknown[]): boolean {
  const { relation, targetList } = fieldsOf(earlier);
  const table = tree.useOf(relation)?.relation;
  if (!as('UpdateStmt', earlier))
    return sourcesIn(tree, later).some(
      ({ use, scope }) =>
        table && use?.relation === table && !('cols' in scope && (scope as Insert).relation === use.range),
    );
  const changed = namesWritten(targetList);
  return findAll('ColumnRef', later).some((fields) => {
    const { use, column: read } = tree.referenceOf({ ColumnRef: fields }) ?? {};
    return use?.relation === table && changed.includes(read!.name);
  });
}

export function inSequence(tree: Tree): Sequence<Node> {
  const { withClause, ...body } = fieldsOf(tree.root);
  const ctes = allAs('CommonTableExpr', withClause?.ctes);
  const writers = ctes.filter(({ ctequery }) => writes(ctequery!));
  if (writers.length === 0) return { statements: [tree.root], main: 0 };
  const main =
    onlyPassesOn(tree, as('SelectStmt', tree.root) ?? {})?.ctequery ?? ({ [Object.keys(tree.root)[0]!]: body } as Node);
  const neededBy = (node: Node, seen: Cte[] = []): Cte[] => {
    for (const { cte } of sourcesIn(tree, node))
      if (cte && ctes.includes(cte) && !seen.includes(cte) && seen.push(cte)) neededBy(cte.ctequery!, seen);
    return ctes.filter((cte) => seen.includes(cte));
  };
  const parts = [...new Set([...writers.map(({ ctequery }) => ctequery!), main])];
  const isRead = (part: Node): boolean =>
    parts.some((other) => neededBy(other).some(({ ctequery }) => ctequery === part));
  const first = parts.filter((part) => as('InsertStmt', part) && isRead(part));
  const order = [...first, ...parts.filter((part) => !first.includes(part)).reverse()];
  order.forEach((part, at) => {
    const later = order.slice(at + 1).flatMap((each) => [each, ...neededBy(each).map(({ ctequery }) => ctequery!)]);
    if (
      disturbs(
        tree,
        part,
        later.filter((each) => each !== part),
      )
    )
      refuse('A WITH whose writes would disturb each other');
  });
  const statements = order.map((part): Node => {
    const own = fieldsOf(part);
    const needed = neededBy(part).map((cte) => ({
      CommonTableExpr: writes(cte.ctequery!) ? { ...cte, ctequery: returnedBy(tree, cte.ctequery!) } : cte,
    }));
    const all = { recursive: withClause!.recursive, ctes: [...needed, ...(own.withClause?.ctes ?? [])] };
    const returningClause = part === main ? own.returningClause : undefined;
    return rewrite({ [Object.keys(part)[0]!]: { ...own, withClause: all, returningClause } } as Node, () => undefined);
  });
  return { statements, main: order.indexOf(main) };
}

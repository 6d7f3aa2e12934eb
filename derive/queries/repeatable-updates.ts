// The changes that keep an UPDATE changing its row, however often it is repeated.
import type { Node } from 'libpg-query';
import { alwaysPassing, edited, spanOf } from '../../engine/sql/edits.ts';
import { as, conjunctsOf, operationIn, uncast } from '../../engine/sql/nodes.ts';
import { findAll } from '../../engine/sql/walk.ts';
import type { Column } from '../catalog.ts';
import type { Code } from '../data/code.ts';
import { changedBy, columnsSetBy, conditionsOf } from './conditions.ts';
import type { Pick } from './feeds.ts';
import { checksOn, isIndexed, uniqueKeysOf } from './keys.ts';
import { rowsACall, type Kind } from './kinds.ts';
import type { Queues } from './queues.ts';
import { knownIn, type Mention, type Query } from './statements.ts';
import { NEARLY_ALL, varietyOf, type Variables } from './variables.ts';

/** What a write that names its row sets, and on which conditions. */
interface Change {
  columns: Column[];
  whereClause: Node | undefined;
}

/** Also of an UPDATE in a WITH, of one for an array of keys, and of an upsert. */
function changesByKeyIn(query: Query): Change[] {
  const { tree, mentions } = query;
  const { targetList, whereClause } = as('InsertStmt', tree.root)?.onConflictClause ?? {};
  if (whereClause && tree.target) return [{ columns: columnsSetBy(targetList, tree.target, tree), whereClause }];
  return findAll('UpdateStmt', tree.root).flatMap(({ relation, targetList, whereClause }) => {
    const use = tree.useOf(relation);
    if (!use) return [];
    const listed = mentions.flatMap(({ flow }) => (flow?.use === use && !flow.isWritten ? flow.column.name : []));
    const named = [...conditionsOf(query, 'equal', use).map(({ column }) => column?.name), ...listed];
    const key = uniqueKeysOf(use.relation).find((names) => names.every((name) => named.includes(name)));
    return key
      ? { columns: columnsSetBy(targetList, use, tree).filter(({ name }) => !key.includes(name)), whereClause }
      : [];
  });
}

/** As in `SET version = 3 WHERE id = 1 AND version = 2`, or `… AND seen < 3` where that passed in the application. */
export function passOptimisticLocks(query: Query, kind: Kind, code: Code): void {
  const { tree, mentions } = query;
  const changes = changesByKeyIn(query);
  if (changes.length === 0) return;
  // A test of order may be all that keeps a row within its CHECK.
  const isChecked = kind.catalog.tables.some((table) =>
    changes.some(({ columns }) => columns.some((it) => table.columns.includes(it) && checksOn(table, it).length > 0)),
  );
  const signs = (rowsACall(kind, query) ?? 0) >= NEARLY_ALL && !isChecked ? /^(=|<>|[<>]=?)$/ : /^(=|<>)$/;
  const isStepped = (column: Column): boolean => mentions.some((it) => it.role === 'step' && it.column === column);
  const edits = changes.flatMap(({ columns, whereClause }) =>
    conjunctsOf(whereClause)
      .flatMap((test) => (as('BoolExpr', test)?.boolop === 'OR_EXPR' ? (as('BoolExpr', test)?.args ?? []) : [test]))
      .flatMap((test) => {
        const { sign = '', left } = operationIn(test) ?? {};
        const { boolop, args: [negated] = [] } = as('BoolExpr', test) ?? {};
        const flag = boolop === 'NOT_EXPR' ? negated : undefined;
        const tested = as('NullTest', test)?.arg ?? flag ?? (signs.test(sign) ? left : undefined);
        const column = tested && tree.referenceOf(uncast(tested))?.column;
        const isFloor = query.verb === 'update' && column && sign.startsWith('>') && isStepped(column);
        const span =
          column && columns.includes(column) && !isFloor && spanOf(flag ?? test, query.sql, kind.catalog.dialect);
        // A trigger may count each soft delete, and an index may hold only the rows that are left.
        const isRelied =
          flag && column && (code.names(column) || (tree.target && isIndexed(tree.target.relation, column)));
        if (!span || isRelied) return [];
        query.remarks.push(`Its test of ${column.name} always passes, or each row would change only once.`);
        return flag
          ? { ...span, sql: `(${query.sql.slice(span.start, span.end)} AND false)` }
          : alwaysPassing(query.sql, span);
      }),
  );
  query.sql = edited(query.sql, edits);
}

export function neverRunOut(update: Query): void {
  const { relation } = update.tree.target!;
  for (const step of update.mentions.filter(({ role }) => role === 'step')) {
    const hasFloor =
      checksOn(relation, step.column!).length > 0 ||
      conditionsOf(update, 'low').some(({ column }) => column === step.column);
    const minus = new RegExp(String.raw`-(?= ?\$${step.number}\b)`);
    const isNegative = step.constant?.startsWith('-') ?? knownIn(step).some((text) => text.startsWith('-'));
    if (!hasFloor || minus.test(update.sql) === isNegative) continue;
    update.sql = update.sql.replace(minus, '+');
    if (isNegative) step.constant = step.constant?.replace('-', '') ?? '1';
    update.remarks.push(`It adds to ${step.column!.name} where the application subtracts, so that it never runs out.`);
  }
}

/** As in `OR locked_by = 'me'`. Every client is that worker, and would be given the same job again and again. */
export function overlookOwnClaims({ picker, taker }: Pick, variables: Variables): void {
  const isWritten = (test: Mention): boolean =>
    taker.mentions.some(
      (each) =>
        each.role === 'written' &&
        each.column === test.column &&
        (test.constant ? each.constant === test.constant : variables.of(each) === variables.of(test)),
    );
  for (const test of picker.mentions.filter((each) => each.role === 'equal' && each.column?.kind === 'text')) {
    if (!isWritten(test) || findAll('BoolExpr', picker.tree.root).every(({ boolop }) => boolop !== 'OR_EXPR')) continue;
    variables.split([test]);
    test.constant = "''";
    picker.remarks.push(`It does not find a job again by its ${test.column?.name}, which all clients share.`);
  }
}

/** As in `run_at <= $1`, of a column that the claim leaves as it is. */
export const dueBoundsOf = ({ picker, taker, table }: Pick): Mention[] =>
  picker.mentions.filter(
    ({ role, use, column }) =>
      role === 'high' && use?.relation === table && column && !changedBy(taker).includes(column),
  );

/** The application's clock moved on. Drawn at random, its readings would leave the later jobs waiting for good. */
export function makeAllDue(pick: Pick, queues: Queues): void {
  for (const bound of dueBoundsOf(pick).filter((each) => each.sent && !each.depth && varietyOf(each) > 1)) {
    const latest = bound.column && queues.latestOf(bound.column);
    if (!latest) continue;
    bound.sent = bound.sent?.map((passes) => passes.map((raws) => raws.map(() => latest)));
    pick.picker.remarks.push(`It takes jobs up to the latest ${bound.column?.name} of the log, so that all fall due.`);
  }
}

// The changes that keep an UPDATE changing its row, however often it is repeated.
import { alwaysPassing, edited, spanOf } from '../../engine/sql/edits.ts';
import { as, conjunctsOf, operationIn, uncast } from '../../engine/sql/nodes.ts';
import type { Catalog } from '../catalog.ts';
import { changedBy, conditionsOf, keyNamedBy } from './conditions.ts';
import { checksOn } from './keys.ts';
import { knownIn, type Query } from './statements.ts';

/** As in `SET version = 3 WHERE id = 1 AND version = 2`. */
export function passGuards(update: Query, { dialect }: Catalog): void {
  const key = keyNamedBy(update);
  const changed = changedBy(update).filter(({ name }) => key && !key.includes(name));
  const edits = conjunctsOf(as('UpdateStmt', update.tree.root)!.whereClause).flatMap((test) => {
    const operation = operationIn(test);
    const tested = as('NullTest', test)?.arg ?? (/^(=|<>)$/.test(operation?.sign ?? '') ? operation?.left : undefined);
    const column = tested && update.tree.referenceOf(uncast(tested))?.column;
    const span = column && changed.includes(column) && spanOf(test, update.sql, dialect);
    if (!span) return [];
    update.remarks.push(`Its test of ${column.name} always passes, or each row would change only once.`);
    return alwaysPassing(update.sql, span);
  });
  update.sql = edited(update.sql, edits);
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

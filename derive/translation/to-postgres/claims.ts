// SQLite has one writer, so a worker's plain search for the next job is safe there. On PostgreSQL two would find the same.
import type { Node } from 'libpg-query';
import { as } from '../../../engine/sql/nodes.ts';
import { rewrite } from '../../../engine/sql/walk.ts';
import type { Table } from '../../catalog.ts';

const SKIP_LOCKED: Node = { LockingClause: { strength: 'LCS_FORUPDATE', waitPolicy: 'LockWaitSkip' } };

/** Each limited search of the queue alone gets FOR UPDATE SKIP LOCKED. */
export const claiming = (root: Node, queue: Table): Node =>
  rewrite(root, (node) => {
    const select = as('SelectStmt', node);
    const [from, ...others] = select?.fromClause ?? [];
    const isOfQueue = others.length === 0 && as('RangeVar', from)?.relname === queue.name;
    const isPlain = select?.limitCount && !select.groupClause && !select.distinctClause && !select.lockingClause;
    return isOfQueue && isPlain ? { SelectStmt: { ...select, lockingClause: [SKIP_LOCKED] } } : node;
  });

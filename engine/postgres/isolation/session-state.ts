import type { Workload } from '../../../core/plan/workload.ts';
import type { Admin } from '../admin.ts';
import { readWorkload } from './read-workload.ts';
import { calledBy, valuesOf, type SqlNode } from './sql-reader.ts';
import { TheirCode } from './their-code.ts';

const CURSOR_WITH_HOLD = 0x20;

/** What outlives its transaction, with what to write instead. */
function stateLeftBy(node: SqlNode): string | false {
  const { kind, fields } = node;
  const called = calledBy(node) ?? '';
  if (kind === 'VariableSetStmt')
    return !fields.is_local && !/^TRANSACTION/.test(fields.name as string) && 'Write SET LOCAL, in a transaction';
  if (called === 'set_config')
    return (
      valuesOf((fields.args as unknown[])[2], 'boolval').every((each) => !valuesOf(each, 'boolval')[0]) &&
      'Give set_config true as its last argument'
    );
  if (/^pg_(try_)?advisory_lock/.test(called)) return 'Use pg_advisory_xact_lock';
  if (kind === 'DeclareCursorStmt')
    return ((fields.options as number) & CURSOR_WITH_HOLD) !== 0 && 'Leave out WITH HOLD';
  const created = [fields.relation, fields.view, fields.sequence, valuesOf([fields.into, fields.intoClause], 'rel')];
  if (valuesOf(created, 'relpersistence').includes('t'))
    return !JSON.stringify(fields).includes('ONCOMMIT_DROP') && 'Make it a table with ON COMMIT DROP';
  return (/^(Prepare|Listen|Load|Discard|Deallocate)Stmt$/.test(kind) || called === 'setseed') && 'Remove it';
}

export async function refuseSessionState(
  admin: Admin,
  workload: Workload,
  variables: Record<string, string>,
): Promise<void> {
  const { routines } = await TheirCode.read(admin);
  const { scripts, reader, refuse } = await readWorkload(
    { ...workload, setup: '' },
    variables,
    routines.map(({ sql }) => sql),
  );
  refuse(scripts, ({ nodes }) => {
    const written = new Set(nodes.flatMap(({ fields }) => valuesOf(fields.relation, 'relname')));
    const triggered = routines
      .filter(({ tables }) => tables.some((table) => written.has(table)))
      .map(({ name }) => name);
    const fix = [...nodes, ...reader.readCalls(triggered).nodes].map(stateLeftBy).find(Boolean);
    return (
      fix &&
      `this, or a function that it runs, would leave something on the connection, which a pooler in transaction mode gives to other clients. ${fix}, or connect to the server directly.`
    );
  });
}

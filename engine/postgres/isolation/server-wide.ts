import { own } from '../../../core/base/collections.ts';
import type { ReadWorkload } from './read-workload.ts';
import { calledBy, valuesOf, type SqlNode } from './sql-reader.ts';
import type { Survey } from './survey.ts';

const STATEMENTS: Record<string, string> = {
  CreatedbStmt: 'CREATE DATABASE',
  DropdbStmt: 'DROP DATABASE',
  AlterSystemStmt: 'ALTER SYSTEM',
  CreateTableSpaceStmt: 'CREATE TABLESPACE',
  DropTableSpaceStmt: 'DROP TABLESPACE',
  AlterTableSpaceOptionsStmt: 'ALTER TABLESPACE',
  CreateSubscriptionStmt: 'CREATE SUBSCRIPTION',
  AlterSubscriptionStmt: 'ALTER SUBSCRIPTION',
  DropSubscriptionStmt: 'DROP SUBSCRIPTION',
  CreateForeignServerStmt: 'A foreign server, which may lead to real tables,',
};
const FUNCTIONS =
  /^(pg_(terminate_backend|cancel_backend|reload_conf|rotate_logfile|promote|stat_reset.*|stat_statements_reset|.*replication_(slot|origin).*|logical_slot_get.*|wal_replay_.*|(start|stop)_backup|backup_.*|file_(write|rename|unlink))|lo_export|dblink.*)$/;
const SHARED_CATALOGS = /^pg_(authid|auth_members|database|db_role_setting|tablespace|shdescription|parameter_acl)$/;
const ROLE_STATEMENTS = /^(AlterRole(Set)?|DropRole|DropOwned|ReassignOwned)Stmt$/;

/** The roles that a statement changes. Null stands for one that is surely there, such as CURRENT_USER or ALL. */
function rolesChangedBy({ kind, fields }: SqlNode, objectType: unknown): (string | null)[] {
  if (objectType === 'OBJECT_ROLE') return [(fields.subname as string) ?? valuesOf(fields.object, 'sval')[0]!];
  if (!ROLE_STATEMENTS.test(kind)) return [];
  return [fields.role ?? fields.roles].flat().map((role) => valuesOf(role, 'rolename')[0] ?? null);
}

type Existing = Pick<Survey, 'roles' | 'databases'>;

function actOf(node: SqlNode, existing: Existing, isSetup: boolean): string | undefined {
  const { kind, fields } = node;
  const objectType = fields.objtype ?? fields.objectType ?? fields.renameType;
  const role = rolesChangedBy(node, objectType).find((name) => name === null || existing.roles.includes(name));
  if (role !== undefined && kind.endsWith('OwnedStmt'))
    return kind === 'DropOwnedStmt' ? 'DROP OWNED' : 'REASSIGN OWNED';
  if (role !== undefined) return role === null ? 'Changing a role that exists' : `Changing the role ${role}`;
  if (kind === 'GrantRoleStmt' && !isSetup) return "Changing a role's members";
  if (kind === 'CreateRoleStmt' && !isSetup) return 'CREATE ROLE';
  if (kind.startsWith('AlterDatabase') || objectType === 'OBJECT_DATABASE') {
    const names = [fields.dbname, fields.subname, ...valuesOf([fields.object, fields.objects], 'sval')];
    const database = existing.databases.find((name) => names.includes(name));
    if (database) return `Changing the database ${database}`;
  }
  if (objectType === 'OBJECT_TABLESPACE' || objectType === 'OBJECT_PARAMETER_ACL') return 'This statement';
  if (kind === 'CopyStmt' && (fields.is_program || (fields.filename && !fields.is_from)))
    return 'COPY to a file, or through a program,';
  if (kind === 'TransactionStmt' && /PREPARE/.test(fields.kind as string)) return 'A prepared transaction';
  const [target = ''] = /^(Insert|Update|Delete|Merge)Stmt$/.test(kind) ? valuesOf(fields.relation, 'relname') : [];
  if (SHARED_CATALOGS.test(target)) return `Writing to ${target}`;
  const called = calledBy(node) ?? '';
  return FUNCTIONS.test(called) ? `${called}()` : own(STATEMENTS, kind);
}

export const serverWideActIn = (nodes: readonly SqlNode[], existing: Existing, isSetup: boolean): string | undefined =>
  nodes.map((node) => actOf(node, existing, isSetup)).find(Boolean);

/** Refuses, before anything runs, what no scratch database or schema could contain. */
export function refuseServerWide(workload: ReadWorkload, existing: Existing): void {
  for (const statements of [workload.setup, workload.scripts]) {
    workload.refuse(statements, ({ nodes }) => {
      const created = nodes.find(({ kind }) => kind.endsWith('Stmt'))?.fields.role;
      if (existing.roles.includes(created as string))
        return `the role ${created as string} already exists on your server, and all its databases share it. Remove this statement.`;
      const act = serverWideActIn(nodes, existing, statements === workload.setup);
      return (
        act &&
        `${act} acts on the whole server, so Kilohertz does not run it on yours. Remove it, or use the local server (--db postgres).`
      );
    });
  }
}

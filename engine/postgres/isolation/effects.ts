// What a parsed statement does, whoever's tables it does it to.
import { calledBy, valuesOf, type SqlNode } from './sql-reader.ts';

/** A relation or a function, as SQL names it. */
export interface Named {
  schema: string | undefined;
  name: string;
}

const READS =
  /^(Select|Call|Do|Return|Transaction|Variable(Set|Show)|ConstraintsSet|Explain|Prepare|Execute|Deallocate|DeclareCursor|Fetch|ClosePortal|Notify|Listen|Unlisten|Discard)Stmt$/;
const TARGET_KEYS = ['relation', 'relations', 'rels', 'sequence', 'view', 'into', 'inhRelations', 'objects', 'table'];
const CHANGES_LARGE_OBJECT = /^lo_?(create?|from_bytea|import|put|unlink|truncate(64)?|write)$/;
const READ_ONLY = /^(default_)?transaction_read_only$/i;

const namedBy = (parts: readonly string[]): Named => ({ schema: parts.at(-2), name: parts.at(-1) ?? '' });

function relationsIn(tree: unknown): Named[] {
  if (typeof tree !== 'object' || tree === null) return [];
  if (!('relname' in tree)) return Object.values(tree).flatMap(relationsIn);
  return [{ schema: (tree as { schemaname?: string }).schemaname, name: tree.relname as string }];
}

export const relationNamedBy = ({ kind, fields }: SqlNode): Named | undefined =>
  kind === 'RangeVar' ? relationsIn(fields)[0] : undefined;

export const functionNamedBy = (node: SqlNode): Named | undefined =>
  calledBy(node) === undefined ? undefined : namedBy(valuesOf(node.fields.funcname, 'sval'));

/** The type of a column or a domain that it defines. */
export const typeDeclaredBy = ({ kind, fields }: SqlNode): Named | undefined =>
  (kind === 'ColumnDef' || kind === 'CreateDomainStmt') && fields.typeName
    ? namedBy(valuesOf(valuesOf(fields.typeName, 'names'), 'sval'))
    : undefined;

const stepsSequence = (node: SqlNode): boolean => /^(setval|nextval)$/.test(calledBy(node) ?? '');
const firstArgument = ({ fields }: SqlNode): unknown => (fields.args as unknown[] | undefined)?.[0];

/** For one that pg_get_serial_sequence looks up, its table. */
export function sequenceSteppedBy(node: SqlNode): Named | undefined {
  if (!stepsSequence(node)) return undefined;
  const [text = ''] = valuesOf(valuesOf(firstArgument(node), 'A_Const'), 'sval');
  const parts = text.match(/"(?:[^"]|"")*"|[^.\s]+/g) ?? [];
  return namedBy(parts.map((part) => (part[0] === '"' ? part.slice(1, -1).replaceAll('""', '"') : part.toLowerCase())));
}

export function stepsUnknownSequence(node: SqlNode): boolean {
  if (!stepsSequence(node)) return false;
  const argument = firstArgument(node);
  const isComputed = ['ColumnRef', 'ParamRef', 'SubLink', 'A_Expr', 'CaseExpr', 'CoalesceExpr'].some(
    (kind) => valuesOf(argument, kind).length > 0,
  );
  const calls = valuesOf<unknown>(argument, 'funcname').map((name) => valuesOf(name, 'sval').at(-1));
  return isComputed || calls.some((name) => name !== 'pg_get_serial_sequence') || !sequenceSteppedBy(node)?.name;
}

export const changesLargeObject = (node: SqlNode): boolean => CHANGES_LARGE_OBJECT.test(calledBy(node) ?? '');

/** A lock counts, since the application would wait for it. */
export function writes(node: SqlNode): boolean {
  const { kind, fields } = node;
  if (kind === 'SelectStmt') return Boolean(fields.lockingClause ?? fields.intoClause);
  if (kind === 'CopyStmt') return fields.is_from === true;
  return kind.endsWith('Stmt') ? !READS.test(kind) : stepsSequence(node) || changesLargeObject(node);
}

/** The relations that it changes, creates or locks. */
export function targetsOf(node: SqlNode): Named[] {
  const { kind, fields } = node;
  if (fields.pktable) return relationsIn(fields.pktable);
  if (!writes(node)) return [];
  const sequence = sequenceSteppedBy(node);
  if (sequence) return [sequence];
  if (kind === 'DropStmt' && /TABLE|INDEX|VIEW|SEQUENCE/.test(fields.removeType as string))
    return (fields.objects as unknown[]).map((object) => namedBy(valuesOf(object, 'sval')));
  if (kind === 'SelectStmt') return relationsIn([fields.intoClause, fields.lockingClause && fields.fromClause]);
  return relationsIn(TARGET_KEYS.map((key) => fields[key]));
}

/** The setting that it changes, and its values. Either is undefined where it is known only as the SQL runs. */
export function settingChangedBy(node: SqlNode): { name?: string; values?: string[] } | undefined {
  const { kind, fields } = node;
  if (calledBy(node) === 'set_config') {
    const [name, value] = (fields.args as Record<string, unknown>[]).map(({ A_Const }) => valuesOf(A_Const, 'sval')[0]);
    return { name: name?.toLowerCase(), values: value?.replace(/["\s]/g, '').split(',') };
  }
  if (kind === 'UpdateStmt') return relationsIn(fields.relation)[0]?.name === 'pg_settings' ? {} : undefined;
  if (kind === 'DiscardStmt') return fields.target === 'DISCARD_ALL' ? {} : undefined;
  if ((kind !== 'VariableSetStmt' && kind !== 'RoutineSetting') || fields.kind === 'VAR_SET_CURRENT') return undefined;
  const name = (fields.name as string | undefined)?.toLowerCase();
  return { name, values: fields.kind === 'VAR_SET_VALUE' ? valuesOf(fields.args, 'sval') : undefined };
}

/** Whether it could make a session writable that Kilohertz made read-only. */
export function liftsReadOnly(node: SqlNode): boolean {
  const { kind, fields } = node;
  // The parser leaves out a zero, which is how it holds READ WRITE.
  if (kind === 'DefElem')
    return READ_ONLY.test(fields.defname as string) && !valuesOf<{ ival?: number }>(fields.arg, 'ival')[0]?.ival;
  const setting = settingChangedBy(node);
  return setting !== undefined && READ_ONLY.test(setting.name ?? 'transaction_read_only')
    ? !/^(on|true)$/i.test(setting.values?.join() ?? '')
    : false;
}

export function namesCreatedBy({ kind, fields }: SqlNode): string[] {
  if (!/^(Create\w*|View|CompositeType|Rename|Index|Select)Stmt$/.test(kind)) return [];
  const { view, sequence, into, intoClause, typevar } = fields;
  const [table] = valuesOf(
    kind === 'CreateStmt' ? fields.relation : [view, sequence, into, intoClause, typevar],
    'relname',
  );
  const serials = valuesOf(fields.tableElts, 'colname').map((column) => `${table}_${column}_seq`);
  return [table, fields.newname, fields.idxname, ...serials].filter((name) => typeof name === 'string');
}

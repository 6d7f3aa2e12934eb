// In a scratch schema, a measured script commits with nobody to confirm it, and no rollback takes back a sequence's
// step. So these must be known beforehand to stay inside: by PostgreSQL's parser, and by what its catalogs say.
import { own } from '../../../core/base/collections.ts';
import { InputError } from '../../../core/base/errors.ts';
import type { Workload } from '../../../core/plan/workload.ts';
import { readWorkload, UNKNOWN_VALUE } from './read-workload.ts';
import type { Server } from './sandbox.ts';
import { calledBy, valuesOf, type Reading, type SqlNode } from './sql-reader.ts';

export interface Bounds {
  server: Server;
  /** What the names of our schemas begin with. */
  prefix: string;
  /** The user's schemas that the SQL names on purpose, and those that are on the search path for an extension's sake. */
  named: string[];
  borrowed: string[];
  /** The user's own names in the borrowed schemas, which an unqualified name could find. */
  exposed: Set<string>;
  advice: string;
}

/** Whatever these touch is among their relations and calls. */
const PLAIN_STATEMENTS =
  /^(Select|Insert|Update|Delete|Merge|Call|Do|Return|Transaction|Variable(Set|Show)|ConstraintsSet|Lock|Truncate|Copy|Explain|Prepare|Execute|Deallocate|DeclareCursor|Fetch|ClosePortal|Notify|Listen|Unlisten|RefreshMatView)Stmt$/;
/** These too, as long as only our schemas are on the search path. */
const TABLE_STATEMENTS = /^(Create|CreateTableAs|CreateSeq|AlterSeq|Index|View|AlterTable|Drop|Vacuum)Stmt$/;

const isUsers = ({ server, named }: Bounds, schema: unknown): boolean =>
  own(server.survey.schemas, schema as string) !== undefined && !named.includes(schema as string);

/** Whether an unqualified name would find the user's relation or function. */
type Finds = (name: string, isFunction: boolean) => boolean;

function sequenceNamedBy(node: SqlNode): string[] | undefined {
  if (!/^(setval|nextval)$/.test(calledBy(node) ?? '')) return undefined;
  const [text = ''] = valuesOf(valuesOf((node.fields.args as unknown[] | undefined)?.[0], 'A_Const'), 'sval');
  return text.replaceAll('"', '').split('.');
}

/** The user's object that a node names, if any. */
function strayNamedBy(bounds: Bounds, node: SqlNode, finds: Finds): string | false {
  const { kind, fields } = node;
  const relation = kind === 'RangeVar' ? [fields.schemaname, fields.relname] : sequenceNamedBy(node);
  const parts = relation ?? (kind === 'FuncCall' ? valuesOf(fields.funcname, 'sval') : []);
  const [name, schema] = parts.toReversed() as (string | undefined)[];
  if (name === undefined) return false;
  if (schema === undefined) return finds(name, !relation) && name;
  return isUsers(bounds, schema) && bounds.server.survey.schemas[schema]!.includes(name) && `${schema}.${name}`;
}

const setsUnknownSequence = (node: SqlNode): boolean => {
  const sequence = calledBy(node) === 'setval' && (node.fields.args as unknown[])[0];
  return ['ColumnRef', 'ParamRef', 'SubLink', 'A_Expr'].some((kind) => valuesOf(sequence, kind).length > 0);
};

/** A schema of the user's may be searched only for an extension's sake, and only after one of ours. */
function searchesUsers(bounds: Bounds, path: readonly string[]): boolean {
  const schemas = path.map((schema) => (schema === '$user' ? bounds.server.admin.login.user : schema));
  const followsOurs = (at: number): boolean => schemas.slice(0, at).includes(`${bounds.prefix}0`);
  return schemas.some(
    (schema, at) => isUsers(bounds, schema) && !(bounds.borrowed.includes(schema) && followsOurs(at)),
  );
}

function leavesOurSchemas(bounds: Bounds, node: SqlNode): boolean {
  const { kind, fields } = node;
  if (calledBy(node) === 'set_config') {
    const [name, value] = (fields.args as Record<string, unknown>[]).map(({ A_Const }) => valuesOf(A_Const, 'sval')[0]);
    if (name?.toLowerCase() !== 'search_path') return name === undefined;
    return value === undefined || searchesUsers(bounds, value.replace(/["\s]/g, '').split(','));
  }
  if (kind !== 'VariableSetStmt' && kind !== 'RoutineSetting') return false;
  if (fields.name !== 'search_path') return fields.kind === 'VAR_RESET_ALL';
  // RESET and DEFAULT give the role's own path back.
  if (fields.kind !== 'VAR_SET_VALUE') return fields.kind !== 'VAR_SET_CURRENT';
  return searchesUsers(bounds, valuesOf(fields.args, 'sval'));
}

function whyUnknowable(bounds: Bounds, { nodes, opaqueCode, syntaxError }: Reading): string | false {
  if (syntaxError) return `the parser cannot read it (${syntaxError})`;
  if (opaqueCode.length > 0) return 'it runs code that builds SQL as it goes, or that is not SQL or PL/pgSQL';
  if (nodes.some((node) => leavesOurSchemas(bounds, node))) return 'it changes the search path';
  if (nodes.some(setsUnknownSequence)) return 'it works out which sequence to set as it runs';
  const isAlone = bounds.borrowed.length === 0;
  const isOpenEnded = ({ kind, fields }: SqlNode): boolean => {
    if (kind === 'RangeVar') {
      const name = [fields.schemaname, fields.relname].filter(Boolean).join('.');
      return (
        name.includes(String(UNKNOWN_VALUE)) &&
        (!isAlone ||
          name.startsWith(`x${UNKNOWN_VALUE}`) ||
          `${fields.schemaname as string}`.includes(String(UNKNOWN_VALUE)))
      );
    }
    if (!kind.endsWith('Stmt') || PLAIN_STATEMENTS.test(kind)) return false;
    const isWide =
      kind === 'DropStmt'
        ? !/TABLE|INDEX|VIEW|SEQUENCE/.test(fields.removeType as string)
        : kind === 'VacuumStmt' && !fields.rels;
    return isWide || !TABLE_STATEMENTS.test(kind) || (!isAlone && kind === 'DropStmt');
  };
  return nodes.some(isOpenEnded) && 'its text does not say what it changes';
}

function namesOutside(bounds: Bounds, nodes: readonly SqlNode[], finds: Finds): string | undefined {
  // A WITH query hides a table from what reads it, but never from what writes to it.
  const queries = new Set(nodes.map(({ fields }) => fields.ctename));
  const targets = new Set(nodes.flatMap(({ fields }) => [fields.relation, ...valuesOf(fields.relations, 'RangeVar')]));
  const isQuery = ({ fields }: SqlNode): boolean =>
    !fields.schemaname && fields.relname !== undefined && queries.has(fields.relname) && !targets.has(fields);
  const name = nodes.map((node) => !isQuery(node) && strayNamedBy(bounds, node, finds)).find(Boolean);
  return name
    ? `this could use your own ${name}, which is on the search path for an extension's sake. If the set-up creates one, write its schema before it. To run on your tables, add --in-place.`
    : undefined;
}

/** The user's relations and functions in the borrowed schemas that none in the schemas `before` them hides. */
async function findableAfter(bounds: Bounds, before: readonly string[]): Promise<Finds> {
  const rows = await bounds.server.admin.query(
    `WITH objects AS (
        SELECT tableoid, oid, relnamespace AS namespace, relname || '' AS name, '' AS signature FROM pg_class
        UNION ALL SELECT tableoid, oid, pronamespace, proname || '(',
          ARRAY(SELECT typname FROM unnest(proargtypes) WITH ORDINALITY a (id, n) JOIN pg_type t ON t.oid = id ORDER BY n)::text FROM pg_proc
      ), placed AS NOT MATERIALIZED (SELECT o.*, nspname FROM objects o JOIN pg_namespace n ON n.oid = namespace)
      SELECT name, signature FROM placed p WHERE nspname = ANY ($1)
        AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid AND deptype = 'e')
      EXCEPT SELECT name, signature FROM placed WHERE nspname = ANY ($2)`,
    [bounds.borrowed.filter((schema) => isUsers(bounds, schema)), before],
  );
  const names = new Set(rows.map(({ name }) => name));
  return (name, isFunction) => names.has(isFunction ? `${name}(` : name);
}

const cannotKnow = ({ advice }: Bounds, why: string): string =>
  `the server cannot confirm that this stays away from your data: ${why}. ${advice} A role that can change nothing else may run it here.`;

/** Returns whether the set-up builds SQL as it runs. */
export async function refuseStraySetup(
  bounds: Bounds,
  workload: Workload,
  variables: Record<string, string>,
): Promise<boolean> {
  const { setup, refuse } = await readWorkload(workload, variables);
  const { mayChangeExisting, hasSequences } = bounds.server.survey;
  const created = new Set<string>();
  refuse(setup, ({ nodes, opaqueCode }) => {
    for (const { kind, fields } of nodes) {
      if (!/^(Create\w*|View|CompositeType|Rename|Index)Stmt$/.test(kind)) continue;
      const relation =
        kind === 'CreateStmt' ? fields.relation : [fields.view, fields.sequence, fields.into, fields.typevar];
      const [table] = valuesOf(relation, 'relname');
      const serials = valuesOf(fields.tableElts, 'colname').map((column) => `${table}_${column}_seq`);
      const names = [table, fields.newname, fields.idxname];
      for (const name of [...names, ...serials]) if (name) created.add(name as string);
    }
    const mayStepSequence =
      nodes.some(setsUnknownSequence) || opaqueCode.some((code) => /\b(insert|merge|setval|nextval)\b/i.test(code));
    // A trigger's function is read with the scripts.
    const runsNow = nodes[0]?.kind !== 'CreateTrigStmt';
    if (runsNow && mayStepSequence && hasSequences && mayChangeExisting)
      return cannotKnow(
        bounds,
        'it works out which table or sequence to use as it runs, and a sequence cannot be rolled back',
      );
    // The server's confirmation catches all else in time.
    const writes = nodes.flatMap((node) =>
      node.kind === 'InsertStmt' || (node.kind === 'CopyStmt' && node.fields.is_from)
        ? { kind: 'RangeVar', fields: node.fields.relation as SqlNode['fields'] }
        : calledBy(node)
          ? node
          : [],
    );
    return (
      runsNow &&
      namesOutside(bounds, writes, (name, isFunction) => !isFunction && bounds.exposed.has(name) && !created.has(name))
    );
  });
  return setup.some(({ opaqueCode }) => opaqueCode.length > 0);
}

/** Once the set-up has run, so that the server can say which routines there are, and what depends on what. */
export async function refuseStrayScripts(
  bounds: Bounds,
  workload: Workload,
  variables: Record<string, string>,
  searchPath: string,
): Promise<void> {
  const { admin, survey } = bounds.server;
  const routines = await admin.query<{ name: string; sql: string; isAttached: boolean }>(
    `SELECT proname AS name, pg_get_functiondef(p.oid) AS sql,
        EXISTS (SELECT FROM pg_depend WHERE refclassid = p.tableoid AND refobjid = p.oid) AS "isAttached"
      FROM pg_proc p WHERE starts_with(pronamespace::regnamespace::text, $1) AND prokind <> 'a'
        AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid AND deptype IN ('e', 'i'))`,
    [bounds.prefix],
  );
  const { scripts, reader, refuse } = await readWorkload(
    { ...workload, setup: '' },
    variables,
    routines.map(({ sql }) => sql),
  );
  // Whatever the path is changed to, the stand-in for public comes before the borrowed schemas.
  const changesPath = [JSON.stringify(workload.scripts), ...routines.map(({ sql }) => sql)].some((sql) =>
    /search_path/i.test(sql),
  );
  const finds = await findableAfter(
    bounds,
    changesPath ? [`${bounds.prefix}0`] : searchPath.split(', ').filter((schema) => schema.startsWith(bounds.prefix)),
  );
  const objection = (reading: Reading): string | undefined | false => {
    const why = survey.mayChangeExisting && whyUnknowable(bounds, reading);
    return namesOutside(bounds, reading.nodes, finds) ?? (why && cannotKnow(bounds, why));
  };
  refuse(scripts, objection);
  // A trigger, a default or a view can call these with no script naming them.
  for (const { name } of routines.filter(({ isAttached }) => isAttached)) {
    const reason = objection(reader.readCalls([name]));
    if (reason) throw new InputError(`The function ${name} of ${workload.name}: ${reason}`, 'workloads');
  }
  const [link] = await admin.query(
    `SELECT pg_describe_object(refclassid, refobjid, 0) AS theirs FROM pg_depend d,
        pg_identify_object(classid, objid, 0) ours, pg_identify_object(refclassid, refobjid, 0) theirs
      WHERE objid >= 16384 AND refclassid IN ('pg_class'::regclass, 'pg_proc'::regclass) AND strpos(ours.identity, $1) > 0 AND theirs.schema = ANY ($2)
        AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = d.refclassid AND objid = d.refobjid AND deptype = 'e') LIMIT 1`,
    [bounds.prefix, Object.keys(survey.schemas).filter((schema) => isUsers(bounds, schema))],
  );
  if (link)
    throw new InputError(
      `The set-up of ${workload.name} built on your own ${link.theirs}, through which a script could change your data. ${bounds.advice}`,
      'workloads',
    );
}

import { InputError } from '../../../core/base/errors.ts';
import type { Workload } from '../../../core/plan/workload.ts';
import {
  functionNamedBy,
  liftsReadOnly,
  relationNamedBy,
  sequenceSteppedBy,
  stepsUnknownSequence,
  writes,
} from './effects.ts';
import { readWorkload, UNKNOWN_VALUE } from './read-workload.ts';
import { valuesOf, type Reading, type SqlNode } from './sql-reader.ts';
import {
  BUILDS_SQL,
  cannotKnow,
  changeToTheirs,
  isTheirSchema,
  noteViewOfTheirs,
  schemasSearchedBy,
  shown,
  type Bounds,
  type Finds,
} from './strays.ts';

/** Whatever these touch is among their relations and calls. */
const PLAIN_STATEMENTS =
  /^(Select|Insert|Update|Delete|Merge|Call|Do|Return|Transaction|Variable(Set|Show)|ConstraintsSet|Lock|Truncate|Copy|Explain|Prepare|Execute|Deallocate|DeclareCursor|Fetch|ClosePortal|Notify|Listen|Unlisten|RefreshMatView)Stmt$/;
/** These too, as long as only our schemas are on the search path. */
const TABLE_STATEMENTS = /^(Create|CreateTableAs|CreateSeq|AlterSeq|Index|View|AlterTable|Drop|Vacuum)Stmt$/;

const isUnnamed = (bounds: Bounds, schema: string): boolean =>
  isTheirSchema(bounds, schema) && !bounds.named.includes(schema);

function isOpenEnded(bounds: Bounds, node: SqlNode): boolean {
  const { kind, fields } = node;
  const isAlone = bounds.borrowed.length === 0;
  const unknown = String(UNKNOWN_VALUE);
  const object = relationNamedBy(node) ?? functionNamedBy(node) ?? sequenceSteppedBy(node);
  if (object && shown(object).includes(unknown))
    return (
      !isAlone || object.name.startsWith(`x${unknown}`) || !(object.schema ?? bounds.prefix).startsWith(bounds.prefix)
    );
  if (!kind.endsWith('Stmt') || PLAIN_STATEMENTS.test(kind)) return false;
  const isWide =
    kind === 'DropStmt'
      ? !/TABLE|INDEX|VIEW|SEQUENCE/.test(fields.removeType as string)
      : kind === 'VacuumStmt' && !fields.rels;
  return isWide || !TABLE_STATEMENTS.test(kind) || (!isAlone && kind === 'DropStmt');
}

function whyUnknowable(bounds: Bounds, reading: Reading, isReadOnly: boolean): string | false {
  const { nodes, opaqueCode, syntaxError } = reading;
  if (syntaxError) return `the parser cannot read it (${syntaxError})`;
  if (opaqueCode.length > 0) return BUILDS_SQL;
  const searched = nodes.flatMap((node) => schemasSearchedBy(bounds, node));
  if (searched.some((schema) => !isReadOnly || isUnnamed(bounds, schema))) return 'it changes the search path';
  if (isReadOnly) return nodes.some(liftsReadOnly) && 'it could make the session writable';
  if (nodes.some(stepsUnknownSequence)) return 'it works out which sequence to use as it runs';
  return nodes.some((node) => isOpenEnded(bounds, node)) && 'its text does not say what it changes';
}

/** Even a read of these would measure the user's tables where the set-up's were meant. */
function namesOutside(bounds: Bounds, nodes: readonly SqlNode[], finds: Finds): string | undefined {
  // A WITH query hides a table from what reads it, but never from what writes to it.
  const queries = new Set(nodes.map(({ fields }) => fields.ctename));
  const targets = new Set(nodes.flatMap(({ fields }) => [fields.relation, ...valuesOf(fields.relations, 'RangeVar')]));
  const isQuery = ({ fields }: SqlNode): boolean =>
    !fields.schemaname && fields.relname !== undefined && queries.has(fields.relname) && !targets.has(fields);
  for (const node of nodes.filter((each) => !isQuery(each))) {
    const relation = relationNamedBy(node) ?? sequenceSteppedBy(node);
    const object = relation ?? (node.kind === 'FuncCall' ? functionNamedBy(node) : undefined);
    if (!object) continue;
    const { schema, name } = object;
    const isStray =
      schema === undefined
        ? finds(name, !relation)
        : isUnnamed(bounds, schema) && bounds.server.survey.schemas[schema]!.includes(name);
    if (isStray)
      return `this could use your own ${shown(object)}, which is on the search path for an extension's sake. If the set-up creates one, write its schema before it. For a copy of your tables, use "kilohertz derive". To run on them, add --in-place.`;
  }
  return undefined;
}

/** The user's relations and functions in `schemas` that none in the schemas `before` them hides. */
async function findableAfter(bounds: Bounds, before: readonly string[], schemas: readonly string[]): Promise<Finds> {
  const rows = await bounds.server.admin.query(
    `WITH objects AS (
        SELECT tableoid, oid, relnamespace AS namespace, relname || '' AS name, '' AS signature FROM pg_class
        UNION ALL SELECT tableoid, oid, pronamespace, proname || '(',
          ARRAY(SELECT typname FROM unnest(proargtypes) WITH ORDINALITY a (id, n) JOIN pg_type t ON t.oid = id ORDER BY n)::text FROM pg_proc
      ), placed AS NOT MATERIALIZED (SELECT o.*, nspname FROM objects o JOIN pg_namespace n ON n.oid = namespace)
      SELECT name, signature FROM placed p WHERE nspname = ANY ($1)
        AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid AND deptype = 'e')
      EXCEPT SELECT name, signature FROM placed WHERE nspname = ANY ($2)`,
    [schemas, before],
  );
  const names = new Set(rows.map(({ name }) => name));
  return (name, isFunction) => names.has(isFunction ? `${name}(` : name);
}

/** By the catalogs, since a set-up may have built one as it ran. A table with a rule counts as a view. */
async function viewsOnTheirTables({ server, prefix }: Bounds): Promise<string[]> {
  const rows = await server.admin.query<{ name: string }>(
    `WITH RECURSIVE reaching (id) AS (
        SELECT oid FROM pg_class WHERE relnamespace IN (SELECT oid FROM pg_namespace WHERE nspname = ANY ($2))
        UNION SELECT ev_class FROM reaching JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = id
          JOIN pg_rewrite r ON r.tableoid = classid AND r.oid = objid)
      SELECT relname AS name FROM reaching JOIN pg_class c ON c.oid = id WHERE starts_with(relnamespace::regnamespace::text, $1)`,
    [prefix, Object.keys(server.survey.schemas)],
  );
  return rows.map(({ name }) => name);
}

async function refuseHiddenLinks(bounds: Bounds, { name }: Workload): Promise<void> {
  const { admin, survey } = bounds.server;
  const [link] = await admin.query(
    `SELECT pg_describe_object(refclassid, refobjid, 0) AS theirs FROM pg_depend d,
        pg_identify_object(classid, objid, 0) ours, pg_identify_object(refclassid, refobjid, 0) theirs
      WHERE objid >= 16384 AND refclassid IN ('pg_class'::regclass, 'pg_proc'::regclass) AND strpos(ours.identity, $1) > 0
        AND (theirs.schema = ANY ($2) OR theirs.schema = ANY ($3) AND theirs.type = 'sequence')
        AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = d.refclassid AND objid = d.refobjid AND deptype = 'e') LIMIT 1`,
    [bounds.prefix, Object.keys(survey.schemas).filter((schema) => isUnnamed(bounds, schema)), bounds.named],
  );
  if (link)
    throw new InputError(
      `The set-up of ${name} built on your own ${link.theirs}, through which a script could change your data. ${bounds.advice}`,
      'workloads',
    );
}

/**
 * Once the set-up has run, so that the server can say which routines there are, and what depends on what. Returns
 * whether the scripts must run in read-only sessions.
 */
export async function refuseStrayScripts(
  bounds: Bounds,
  workload: Workload,
  variables: Record<string, string>,
  searchPath: string,
): Promise<boolean> {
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
  const ours = changesPath
    ? [`${bounds.prefix}0`]
    : searchPath.split(', ').filter((schema) => schema.startsWith(bounds.prefix));
  const strays = await findableAfter(
    bounds,
    ours,
    bounds.borrowed.filter((schema) => isUnnamed(bounds, schema)),
  );
  const findsBorrowed = await findableAfter(bounds, ours, bounds.borrowed);
  const allNodes = scripts.flatMap(({ nodes }) => nodes);
  const searched = allNodes
    .flatMap((node) => schemasSearchedBy(bounds, node))
    .filter((each) => bounds.named.includes(each));
  const finds: Finds = (name, isFunction) =>
    findsBorrowed(name, isFunction) || searched.some((schema) => survey.schemas[schema]!.includes(name));
  for (const name of await viewsOnTheirTables(bounds)) bounds.viewsOfTheirs.add(name);
  for (const { nodes } of scripts) noteViewOfTheirs(bounds, nodes, finds);
  const isReadOnly = bounds.named.length > 0 && !allNodes.some(writes);
  const objection = (reading: Reading): string | undefined | false => {
    const why = (survey.mayChangeExisting || survey.mayChangeServer) && whyUnknowable(bounds, reading, isReadOnly);
    return (
      namesOutside(bounds, reading.nodes, strays) ??
      changeToTheirs(bounds, reading.nodes, finds, isReadOnly) ??
      (why && cannotKnow(bounds, why))
    );
  };
  refuse(scripts, objection);
  // A trigger, a default or a view can call these with no script naming them.
  for (const { name } of routines.filter(({ isAttached }) => isAttached)) {
    const reason = objection(reader.readCalls([name]));
    if (reason) throw new InputError(`The function ${name} of ${workload.name}: ${reason}`, 'workloads');
  }
  await refuseHiddenLinks(bounds, workload);
  return isReadOnly;
}

// What is asked of PostgreSQL's catalog. The server prints every expression and definition itself.
import type { Piece } from '../schema/losses.ts';
import type { ReadingSession } from './postgres-session.ts';

/** The user's own: neither the system's, nor an extension's, nor in a scratch schema of ours. */
const isOwn = (catalog: string, oid: string, namespace: string): string =>
  `${namespace} IN (SELECT oid FROM pg_namespace WHERE nspname !~ '^pg_|^information_schema$|^kilohertz_[0-9a-f]{12}_')
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = '${catalog}'::regclass AND objid = ${oid} AND deptype = 'e')`;
const OWN_RELATION = isOwn('pg_class', 'c.oid', 'c.relnamespace');

const namesOf = (numbers: string, relation: string): string =>
  `ARRAY(SELECT attname FROM unnest(${numbers}) WITH ORDINALITY k(number, place)
    JOIN pg_attribute ON attrelid = ${relation} AND attnum = number ORDER BY place)`;
const qualified = (namespace: string, name: string): string =>
  `concat(nullif(${namespace}::regnamespace::text, 'public') || '.', quote_ident(${name}))`;

export interface RelationRow {
  oid: string;
  schema: string;
  name: string;
  sql: string;
  kind: 'r' | 'p' | 'v' | 'm' | 'f';
  /** Itself, unless it is a partition. */
  root: string;
  parents: string[];
  bound: string | null;
  boundCheck: string | null;
  /** Of a partition, and otherwise 0. */
  bytes: number;
  partitionKey: string | null;
  query: string | null;
  options: string | null;
  isUnlogged: boolean;
  hasRowSecurity: boolean;
  policies: string[];
}
const RELATIONS = `SELECT c.oid, nspname AS schema, relname AS name, c.oid::regclass::text AS sql, relkind AS kind,
    CASE WHEN relispartition THEN pg_relation_size(c.oid) ELSE 0 END AS bytes,
    coalesce(pg_partition_root(c.oid)::oid, c.oid) AS root,
    ARRAY(SELECT inhparent::regclass::text FROM pg_inherits WHERE inhrelid = c.oid ORDER BY inhseqno) AS parents,
    pg_get_expr(relpartbound, c.oid) AS bound,
    CASE WHEN relispartition THEN pg_get_partition_constraintdef(c.oid) END AS "boundCheck",
    CASE relkind WHEN 'p' THEN pg_get_partkeydef(c.oid) END AS "partitionKey",
    CASE WHEN relkind IN ('v', 'm') THEN rtrim(btrim(pg_get_viewdef(c.oid)), ';') END AS query,
    array_to_string(reloptions, ', ') AS options, relpersistence = 'u' AS "isUnlogged",
    relrowsecurity AS "hasRowSecurity", ARRAY(SELECT polname FROM pg_policy WHERE polrelid = c.oid ORDER BY 1) AS policies
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND ${OWN_RELATION} ORDER BY nspname <> 'public', nspname, relname`;

export interface ColumnRow {
  relation: string;
  name: string;
  typeOid: string;
  modifier: number;
  type: string;
  isNotNull: boolean;
  identity: '' | 'a' | 'd';
  /** Those of an identity that does not count 1, 2, 3. */
  sequenceOptions: string | null;
  generated: '' | 's' | 'v';
  expression: string | null;
  collation: string | null;
  /** A parent table says all that there is to say of it. */
  isInherited: boolean;
}
const COLUMNS = `SELECT c.oid AS relation, attname AS name, atttypid AS "typeOid", atttypmod AS modifier,
    format_type(atttypid, atttypmod) AS type, attidentity AS identity,
    attnotnull AND NOT EXISTS (SELECT FROM pg_constraint
      WHERE conrelid = c.oid AND contype = 'n' AND conkey[1] = attnum AND NOT convalidated) AS "isNotNull",
    (SELECT format('START %s INCREMENT %s MINVALUE %s MAXVALUE %s CACHE %s', seqstart, seqincrement, seqmin, seqmax, seqcache)
      FROM pg_depend JOIN pg_sequence ON seqrelid = objid WHERE attidentity <> '' AND classid = 'pg_class'::regclass
        AND refobjid = c.oid AND refobjsubid = attnum AND deptype = 'i' AND (seqstart, seqincrement, seqcache) <> (1, 1, 1)
    ) AS "sequenceOptions",
    attgenerated AS generated, pg_get_expr(adbin, adrelid) AS expression,
    (SELECT quote_ident(collname) FROM pg_collation WHERE oid = attcollation AND oid <> typcollation) AS collation,
    NOT attislocal AND EXISTS (SELECT FROM pg_inherits JOIN pg_attribute p ON p.attrelid = inhparent
      LEFT JOIN pg_attrdef pd ON pd.adrelid = inhparent AND pd.adnum = p.attnum
      WHERE inhrelid = c.oid AND p.attname = a.attname AND p.attnotnull = a.attnotnull
        AND pg_get_expr(pd.adbin, inhparent) IS NOT DISTINCT FROM pg_get_expr(d.adbin, c.oid)) AS "isInherited"
  FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
    LEFT JOIN pg_attrdef d ON adrelid = c.oid AND adnum = attnum
  WHERE relkind IN ('r', 'p', 'v', 'm') AND attnum > 0 AND NOT attisdropped AND ${OWN_RELATION} ORDER BY c.oid, attnum`;

export interface TypeRow {
  oid: string;
  name: string;
  isBuiltIn: boolean;
  element: string | null;
  /** These four are a domain's. */
  base: string | null;
  modifier: number;
  isNotNull: boolean;
  default: string | null;
  checks: { name: string; sql: string }[] | null;
  labels: string[] | null;
}
const TYPES = `SELECT oid, typname AS name, typnamespace = 'pg_catalog'::regnamespace AS "isBuiltIn",
    CASE WHEN typcategory = 'A' AND typname ~ '^_' THEN nullif(typelem, 0) END AS element, nullif(typbasetype, 0) AS base,
    typtypmod AS modifier, typnotnull AS "isNotNull", pg_get_expr(typdefaultbin, 0) AS default,
    (SELECT json_agg(json_build_object('name', conname, 'sql', pg_get_expr(conbin, 0)) ORDER BY conname)
      FROM pg_constraint WHERE contypid = t.oid AND contype = 'c') AS checks,
    (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid) AS labels
  FROM pg_type t`;

export interface ConstraintRow {
  relation: string;
  name: string;
  /** `n` is a NOT NULL that old rows may break, which is a check in all but name. */
  kind: 'p' | 'u' | 'x' | 'f' | 'c' | 'n';
  definition: string;
  check: string | null;
  columns: string[];
  parent: string;
  parentColumns: string[];
  isDeferrable: boolean;
  isEnforced: boolean;
  isInherited: boolean;
}
const CONSTRAINTS = `SELECT c.oid AS relation, conname AS name, contype AS kind, pg_get_constraintdef(k.oid) AS definition,
    CASE contype WHEN 'n' THEN format('(%I IS NOT NULL)', (${namesOf('conkey', 'conrelid')})[1])
      ELSE pg_get_expr(conbin, conrelid) END AS check,
    to_jsonb(k) -> 'conenforced' IS DISTINCT FROM 'false' AS "isEnforced", ${namesOf('conkey', 'conrelid')} AS columns, confrelid AS parent,
    ${namesOf('confkey', 'confrelid')} AS "parentColumns", condeferrable AS "isDeferrable", NOT conislocal AS "isInherited"
  FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid
  WHERE (contype IN ('p', 'u', 'x', 'f', 'c') OR contype = 'n' AND NOT convalidated) AND conparentid = 0 AND ${OWN_RELATION}
  ORDER BY contype = 'f', relispartition, relname, conname`;

export interface IndexRow {
  relation: string;
  name: string;
  definition: string;
  method: string;
  isUnique: boolean;
  isPrimary: boolean;
  isOfConstraint: boolean;
  where: string | null;
  keys: { column: string | null; sql: string; isDescending: boolean }[];
}
const INDEXES = `SELECT c.oid AS relation, i.relname AS name, pg_get_indexdef(i.oid) AS definition,
    CASE WHEN indisexclusion THEN 'exclusion' ELSE amname END AS method, indisunique AS "isUnique", indisprimary AS "isPrimary",
    EXISTS (SELECT FROM pg_constraint WHERE conindid = i.oid AND contype IN ('p', 'u', 'x')) AS "isOfConstraint",
    pg_get_expr(indpred, indrelid) AS where,
    (SELECT json_agg(json_build_object('sql', pg_get_indexdef(i.oid, n + 1, false), 'isDescending', indoption[n] & 1 = 1,
        'column', (SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum = indkey[n])) ORDER BY n)
      FROM generate_series(0, indnkeyatts - 1) n) AS keys
  FROM pg_index JOIN pg_class c ON c.oid = indrelid JOIN pg_class i ON i.oid = indexrelid JOIN pg_am a ON a.oid = i.relam
  WHERE NOT i.relispartition AND (indisvalid OR i.relkind = 'I') AND ${OWN_RELATION}
  ORDER BY c.relispartition, c.relname, i.relname`;

/** Whatever is not a relation, a key or an index. One with no `sql` cannot be written out. */
export interface ObjectRow extends Piece {
  sql: string | null;
  followsData: boolean;
  /** Whether the other database has its like, or no need of it. */
  carriesOver: boolean;
}
const objects = (kind: Piece['kind'], flags: string, name: string, sql: string, from: string): string =>
  `SELECT '${kind}' AS kind, ${flags.includes('late')} AS "followsData", ${flags.includes('carried')} AS "carriesOver",
    (${name})::text AS name, (${sql})::text AS sql FROM ${from} ORDER BY 4, 5`;
const ownTypes = (kind: string, join = ''): string =>
  `pg_type t ${join} WHERE typtype = '${kind}' AND ${isOwn('pg_type', 't.oid', 'typnamespace')}`;
const OWN_ROUTINE = `${isOwn('pg_proc', 'p.oid', 'pronamespace')}
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'i')`;
const SEQUENCES = `pg_sequence JOIN pg_class c ON c.oid = seqrelid
  LEFT JOIN pg_depend d ON classid = 'pg_class'::regclass AND objid = c.oid AND refobjsubid > 0 AND deptype IN ('a', 'i')
  LEFT JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
  WHERE deptype IS DISTINCT FROM 'i' AND ${OWN_RELATION}`;
const IS_A_DEFAULT = `EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_attrdef'::regclass AND refobjid = c.oid)`;
const CREATE_SEQUENCE = `format('CREATE SEQUENCE %s AS %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s%s',
  c.oid::regclass, seqtypid::regtype, seqincrement, seqmin, seqmax, seqstart, seqcache, CASE WHEN seqcycle THEN ' CYCLE' END)`;
const unwritten = (catalog: string, namespace: string): string =>
  objects(
    'Object',
    '',
    `pg_describe_object('${catalog}'::regclass, o.oid, 0)`,
    'NULL',
    `${catalog} o WHERE o.oid >= 16384 AND ${isOwn(catalog, 'o.oid', namespace)}`,
  );

// prettier-ignore
const OBJECTS = [
  objects('Object', 'carried', "'schema ' || nspname", "format('CREATE SCHEMA %I', nspname)",
    `pg_namespace n WHERE nspname <> 'public' AND ${isOwn('pg_namespace', 'n.oid', 'n.oid')}`),
  objects('Extension', '', 'extname',
    "format('CREATE EXTENSION IF NOT EXISTS %I', extname) || coalesce(' SCHEMA ' || nullif(extnamespace::regnamespace::text, 'public'), '')",
    "pg_extension WHERE extname NOT IN ('plpgsql', 'pg_stat_statements')"),
  objects('Collation', 'carried', 'collname',
    `format('CREATE COLLATION %s (provider = %s, locale = %L, deterministic = %s)', ${qualified('collnamespace', 'collname')},
      CASE collprovider WHEN 'i' THEN 'icu' ELSE 'libc' END,
      coalesce(to_json(o)->>'colllocale', to_json(o)->>'colliculocale', collcollate::text), collisdeterministic::text)`,
    `pg_collation o WHERE ${isOwn('pg_collation', 'o.oid', 'collnamespace')}`),
  objects('Object', 'carried', "'type ' || t.oid::regtype",
    `format('CREATE TYPE %s AS ENUM (%s)', t.oid::regtype,
      (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))`,
    ownTypes('e')),
  objects('Object', 'carried', "'domain ' || t.oid::regtype",
    `format('CREATE DOMAIN %s AS %s%s%s', t.oid::regtype, format_type(typbasetype, typtypmod),
      ' DEFAULT ' || pg_get_expr(typdefaultbin, 0), CASE WHEN typnotnull THEN ' NOT NULL' END)`,
    ownTypes('d')),
  objects('Object', 'carried', "'type ' || t.oid::regtype",
    `format('CREATE TYPE %s AS (%s)', t.oid::regtype, (SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)),
      ', ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = typrelid AND NOT attisdropped))`,
    ownTypes('c', "JOIN pg_class c ON c.oid = typrelid AND relkind = 'c'")),
  objects('Object', 'carried', "'type ' || t.oid::regtype",
    "format('CREATE TYPE %s AS RANGE (subtype = %s)', t.oid::regtype, rngsubtype::regtype)",
    ownTypes('r', 'JOIN pg_range ON rngtypid = t.oid')),
  objects('Sequence', 'carried', 'c.oid::regclass', CREATE_SEQUENCE, `${SEQUENCES} AND ${IS_A_DEFAULT}`),
  objects('Sequence', '', 'c.oid::regclass', CREATE_SEQUENCE, `${SEQUENCES} AND NOT ${IS_A_DEFAULT}`),
  objects('Function', 'carried', 'p.oid::regproc', 'rtrim(pg_get_functiondef(p.oid), chr(10))',
    `pg_proc p WHERE prorettype = 'trigger'::regtype AND ${OWN_ROUTINE}`),
  objects('Function', '', 'p.oid::regproc', 'rtrim(pg_get_functiondef(p.oid), chr(10))',
    `pg_proc p WHERE prokind <> 'a' AND prorettype <> 'trigger'::regtype AND ${OWN_ROUTINE}`),
  objects('Function', '', 'p.oid::regproc',
    `format('CREATE AGGREGATE %s (%s) (sfunc = %s, stype = %s%s%s)', ${qualified('pronamespace', 'proname')},
      coalesce(nullif(pg_get_function_arguments(p.oid), ''), '*'), aggtransfn, aggtranstype::regtype,
      ', finalfunc = ' || nullif(aggfinalfn::text, '-'), ', initcond = ' || quote_literal(agginitval))`,
    `pg_proc p JOIN pg_aggregate ON aggfnoid = p.oid WHERE ${OWN_ROUTINE}`),
  objects('Sequence', 'late carried', 'c.oid::regclass',
    "format('ALTER SEQUENCE %s OWNED BY %s.%I', c.oid::regclass, refobjid::regclass, attname)", `${SEQUENCES} AND deptype = 'a'`),
  objects('Check', 'late carried', "conname || ' on ' || t.oid::regtype",
    "format('ALTER DOMAIN %s ADD CONSTRAINT %I %s', t.oid::regtype, conname, pg_get_constraintdef(k.oid))",
    ownTypes('d', "JOIN pg_constraint k ON contypid = t.oid AND contype = 'c'")),
  objects('Object', 'late carried', "'statistics ' || stxname", 'pg_get_statisticsobjdef(s.oid)',
    `pg_statistic_ext s JOIN pg_class c ON c.oid = stxrelid WHERE ${OWN_RELATION}`),
  // A partition's copy of its parent's trigger depends on that trigger.
  objects('Trigger', 'late', "tgname || ' on ' || c.oid::regclass", 'pg_get_triggerdef(t.oid)',
    `pg_trigger t JOIN pg_class c ON c.oid = tgrelid WHERE NOT tgisinternal AND tgenabled IN ('O', 'A') AND ${OWN_RELATION}
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_trigger'::regclass AND objid = t.oid AND refclassid = classid)`),
  objects('Rule', 'late', "rulename || ' on ' || c.oid::regclass", "rtrim(pg_get_ruledef(r.oid), ';')",
    `pg_rewrite r JOIN pg_class c ON c.oid = ev_class WHERE rulename <> '_RETURN' AND ev_enabled IN ('O', 'A') AND ${OWN_RELATION}`),
  objects('Collation', '', "'the database''s ' || datcollate", 'NULL',
    "pg_database WHERE datname = current_database() AND datcollate !~ '^(C|POSIX)([.]|$)'"),
  unwritten('pg_operator', 'oprnamespace'),
  unwritten('pg_opclass', 'opcnamespace'),
  unwritten('pg_ts_config', 'cfgnamespace'),
  unwritten('pg_ts_dict', 'dictnamespace'),
  unwritten('pg_cast', '(SELECT pronamespace FROM pg_proc WHERE oid = castfunc)'),
  unwritten('pg_event_trigger', '(SELECT pronamespace FROM pg_proc WHERE oid = evtfoid)'),
];

export interface CatalogRows {
  relations: RelationRow[];
  columns: ColumnRow[];
  types: TypeRow[];
  constraints: ConstraintRow[];
  indexes: IndexRow[];
  objects: ObjectRow[];
  /** The schemas that the user's own sessions search. */
  searchPath: string[];
}

export async function readCatalogRows(session: ReadingSession): Promise<CatalogRows> {
  const searched = await session.inSnapshot(() => session.rows('SELECT unnest(current_schemas(false))'), {
    search_path: undefined,
  });
  return session.inSnapshot(async () => {
    const others: ObjectRow[] = [];
    for (const sql of OBJECTS) others.push(...(await session.objects<ObjectRow>(sql)));
    return {
      relations: await session.objects(RELATIONS),
      columns: await session.objects(COLUMNS),
      types: await session.objects(TYPES),
      constraints: await session.objects(CONSTRAINTS),
      indexes: await session.objects(INDEXES),
      objects: others,
      searchPath: searched.map(([name]) => name!),
    };
  });
}

import type { Settings } from '../../../core/databases/database.ts';
import type { Admin } from '../admin.ts';

export interface Extension {
  name: string;
  schema: string;
  /** Its types and tables as `name`, and its functions as `name(`. */
  members: string[];
}

/** What is in the user's database, and on its server, before Kilohertz makes anything. */
export interface Survey {
  database: string;
  databases: string[];
  roles: string[];
  /** The user's own, with the relations and functions in each that belong to no extension. */
  schemas: Record<string, string[]>;
  extensions: Extension[];
  /** What ALTER DATABASE … SET gave it, which a scratch database would lack. */
  settings: Settings;
  mayCreateDatabase: boolean;
  /** Otherwise the server itself refuses any change outside a scratch schema. */
  mayChangeExisting: boolean;
  /** Otherwise it refuses any change to other roles, to databases and to files. */
  mayChangeServer: boolean;
  hasSequences: boolean;
  /** Those with a default that draws from a sequence, or calls a function of the user's. */
  tablesWithWritingDefaults: string[];
  /** The domains with such a default, and the relations with a column of one. */
  writingDomains: { name: string; relations: string[] }[];
  /** The server's own tables, which an unqualified name finds first. */
  catalogs: string[];
  /** From version 14, a role that has rights only in a database that the login owns. */
  powerlessRole: string | null;
}

const SURVEY = `WITH
  schemas AS (SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$|kilohertz_[0-9a-f]{12}_)'),
  objects (class, id, namespace, name, suffix, is_ours) AS (
    SELECT tableoid, oid, relnamespace, relname, '', pg_has_role(relowner, 'MEMBER') OR CASE
      WHEN relkind = 'S' THEN has_sequence_privilege(oid, 'USAGE, UPDATE')
      ELSE has_any_column_privilege(oid, 'INSERT, UPDATE') OR has_table_privilege(oid, 'DELETE, TRUNCATE') END FROM pg_class
    UNION ALL SELECT tableoid, oid, pronamespace, proname, '(', pg_has_role(proowner, 'MEMBER') OR prosecdef FROM pg_proc
    UNION ALL SELECT tableoid, oid, typnamespace, typname, '', pg_has_role(typowner, 'MEMBER') FROM pg_type
    UNION ALL SELECT tableoid, oid, opcnamespace, opcname, '', false FROM pg_opclass
    UNION ALL SELECT tableoid, oid, dictnamespace, dictname, '', false FROM pg_ts_dict),
  placed AS (SELECT o.*, d.refobjid AS extension FROM objects o JOIN schemas s ON s.oid = namespace
    LEFT JOIN pg_depend d ON d.classid = class AND d.objid = id AND deptype = 'e')
SELECT current_database() AS database,
  ARRAY(SELECT datname::text FROM pg_database) AS databases,
  ARRAY(SELECT rolname::text FROM pg_roles) AS roles,
  (SELECT coalesce(json_object_agg(nspname, ARRAY(SELECT DISTINCT name FROM placed WHERE namespace = s.oid AND extension IS NULL)), '{}') FROM schemas s) AS schemas,
  (SELECT coalesce(json_agg(json_build_object('name', extname, 'schema', nspname, 'members', ARRAY(SELECT DISTINCT name || suffix FROM placed WHERE extension = e.oid))), '[]')
    FROM pg_extension e JOIN schemas s ON s.oid = extnamespace) AS extensions,
  (SELECT coalesce(json_object_agg(name, current_setting(name)), '{}') FROM pg_settings WHERE source IN ('database', 'database user')
    AND name <> 'search_path' AND name NOT LIKE '%\\_timeout' AND (context = 'user' OR rolsuper AND context = 'superuser')) AS settings,
  rolsuper OR rolcreatedb AS "mayCreateDatabase",
  EXISTS (SELECT FROM placed WHERE is_ours) AS "mayChangeExisting",
  rolcreaterole OR rolreplication OR EXISTS (SELECT FROM pg_database WHERE pg_has_role(datdba, 'MEMBER'))
    OR EXISTS (SELECT FROM pg_auth_members WHERE member = r.oid) AS "mayChangeServer",
  EXISTS (SELECT FROM pg_sequence JOIN placed ON id = seqrelid) AS "hasSequences",
  ARRAY(SELECT DISTINCT c.relname::text FROM pg_attrdef a JOIN pg_class c ON c.oid = adrelid
    JOIN pg_depend d ON d.classid = a.tableoid AND d.objid = a.oid AND deptype = 'n'
    JOIN placed p ON p.class = d.refclassid AND p.id = d.refobjid AND p.extension IS NULL
    WHERE p.class <> 'pg_type'::regclass) AS "tablesWithWritingDefaults",
  (SELECT coalesce(json_agg(json_build_object('name', typname, 'relations', ARRAY(SELECT relname FROM pg_attribute
      JOIN pg_class c ON c.oid = attrelid WHERE atttypid = t.oid))), '[]') FROM pg_type t
    WHERE EXISTS (SELECT FROM pg_depend d JOIN placed p ON p.class = d.refclassid AND p.id = d.refobjid AND p.extension IS NULL
      WHERE d.classid = t.tableoid AND d.objid = t.oid AND deptype = 'n' AND p.class <> 'pg_type'::regclass)
      AND typdefaultbin IS NOT NULL) AS "writingDomains",
  ARRAY(SELECT relname::text FROM pg_class WHERE relnamespace = 'pg_catalog'::regnamespace AND relkind = 'r') AS catalogs,
  to_regrole('pg_database_owner')::text AS "powerlessRole"
FROM pg_roles r WHERE rolname = current_user`;

export async function survey(admin: Admin): Promise<Survey> {
  const [found] = await admin.query<Survey>(SURVEY);
  // An extension's min() or replace() is no sign that SQL needs it.
  const builtIn = await admin.query(
    "SELECT DISTINCT proname || '(' AS name FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace",
  );
  const names = new Set(builtIn.map(({ name }) => name));
  for (const extension of found!.extensions) extension.members = extension.members.filter((name) => !names.has(name));
  return found!;
}

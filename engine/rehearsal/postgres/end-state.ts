// What a change leaves, as a text for each part of the schema and for each column's rows.
import type { Session } from '../session.ts';

const TABLES = `SELECT oid, oid::regclass::text AS name, relkind FROM pg_class
  WHERE relkind IN ('r', 'p', 'v', 'm') AND relnamespace::regnamespace::text !~ '^(pg_|information_schema$)'`;
const COLUMNS = 'pg_attribute ON attrelid = t.oid AND attnum > 0 AND NOT attisdropped';
// PostgreSQL 18 lists NOT NULL as a constraint too, by a name that nobody chose.
const SCHEMA = `WITH t AS (${TABLES})
  SELECT 'the column ' || name || '.' || attname,
    concat_ws(' ', format_type(atttypid, atttypmod), attnotnull, attcollation, attidentity, pg_get_expr(adbin, adrelid))
  FROM t JOIN ${COLUMNS} LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
  UNION ALL SELECT 'the index ' || indexrelid::regclass, pg_get_indexdef(indexrelid) || indisvalid
  FROM t JOIN pg_index ON indrelid = t.oid
  UNION ALL SELECT 'the constraint ' || name || '.' || conname, pg_get_constraintdef(c.oid)
  FROM t JOIN pg_constraint c ON conrelid = t.oid AND contype <> 'n'
  UNION ALL SELECT 'the trigger ' || name || '.' || tgname, pg_get_triggerdef(g.oid)
  FROM t JOIN pg_trigger g ON tgrelid = t.oid AND NOT tgisinternal`;
/** For each table, a query that hashes every column with the row's key, so that values that swap rows show too. */
const HASHES = `SELECT name, json_agg(attname ORDER BY attnum), format('SELECT %s FROM ONLY %s',
    string_agg(format('coalesce(sum(hashtextextended(row(%s%I)::text, 0)), 0)::text', key, attname), ', ' ORDER BY attnum), name)
  FROM (SELECT *, (SELECT coalesce(string_agg(quote_ident(attname) || ', ', '' ORDER BY attnum), '') FROM pg_index
      JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY(indkey) WHERE indrelid = t.oid AND indisprimary) AS key
    FROM (${TABLES}) t WHERE relkind = 'r') t JOIN ${COLUMNS} GROUP BY name`;

export async function endStateOf(session: Session): Promise<Map<string, string>> {
  const state = new Map((await session.query(SCHEMA)) as [string, string][]);
  for (const [table, columns, sql] of await session.query(HASHES)) {
    const [hashes] = await session.query(sql!);
    (JSON.parse(columns!) as string[]).forEach((column, at) =>
      state.set(`the rows of ${table}.${column}`, hashes![at]!),
    );
  }
  return state;
}

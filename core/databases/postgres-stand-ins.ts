// Functions that a newer PostgreSQL or an extension has, written in SQL for a server that lacks them.

/** The time in milliseconds, the version, the rest of the millisecond, and then a random UUID's last half. */
const ORDERED_UUID = `SELECT (lpad(to_hex(micros / 1000), 12, '0') || '7' || lpad(to_hex(micros % 1000 * 4), 3, '0')
    || right(replace(gen_random_uuid()::text, '-', ''), 16))::uuid
  FROM (SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint AS micros) clock`;

const BODIES: [name: RegExp, body: string][] = [
  [/(^|\.)(uuidv7|uuid7|uuid_generate_v7|gen_random_uuid_v7)$/, ORDERED_UUID],
  [/(^|\.)(uuidv4|uuid_generate_v4|gen_random_uuid)$/, 'SELECT pg_catalog.gen_random_uuid()'],
];

/** The statement that makes `name()`, if it has a stand-in. */
export function functionStandIn(name: string): string | undefined {
  const body = BODIES.find(([pattern]) => pattern.test(name))?.[1];
  return body && `CREATE FUNCTION ${name}() RETURNS uuid LANGUAGE sql VOLATILE AS $$\n  ${body}\n$$`;
}

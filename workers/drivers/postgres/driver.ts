// PostgreSQL, through pg as applications use it, or through a tuned reader of the same protocol. Both leave the same
// data and count the same errors.
import { quoteText } from '../../../core/base/sql-quotes.ts';
import { postgres } from '../../../core/databases/postgres.ts';
import type { PostgresLogin } from '../../../core/databases/postgres-client.ts';
import { standInFor } from '../../../core/script/stand-ins.ts';
import { LeanSocket } from '../../runtime/lean-socket.ts';
import type { Connecting, Connection, Driver } from '../connection.ts';
import type { PostgresConnection } from './connection.ts';
import type { Endpoint } from '../../messages.ts';
import { ElevatingRunner } from './elevating.ts';
import { DatabaseGuard } from './guard.ts';
import { SchemaGuard } from './schema-guard.ts';
import { logIn } from './log-in.ts';
import { explain, findCostlyPlan } from './plans.ts';
import { isSameSetting } from './settings.ts';
import { oidsOf } from './shapes.ts';
import { StockConnection } from './stock.ts';
import { TunedConnection } from './tuned.ts';
import { adHoc, awaited, plainRunner, query } from '../query.ts';

const ALWAYS_RECORDED = [
  'synchronous_commit',
  'fsync',
  'wal_sync_method',
  'full_page_writes',
  'shared_buffers',
  'work_mem',
  'max_wal_size',
  'max_connections',
  'default_transaction_isolation',
];

const DEFAULT_SEARCH_PATH = '"$user", public';

/** Set after connecting, because poolers refuse most settings in the start-up packet. */
function sessionSql({ spec, isSetup }: Connecting): string {
  const { settings, pooler, role } = spec.endpoint;
  if (pooler === 'transaction') return 'SELECT 1';
  const all = {
    statement_timeout: String(Math.ceil(spec.timeoutMs)),
    standard_conforming_strings: 'on',
    ...(isSetup ? { synchronous_commit: 'off', search_path: settings.search_path ?? DEFAULT_SEARCH_PATH } : settings),
    ...(spec.series.readOnly && !isSetup && { default_transaction_read_only: 'on' }),
  };
  // Some settings need the login's own rights.
  const pairs = role ? [['role', 'none'], ...Object.entries(all), ['role', role]] : Object.entries(all);
  const sets = pairs.map(([name, value]) => `set_config(${quoteText(name!)}, ${quoteText(value!)}, false)`);
  // A client may idle for a whole window. PostgreSQL 13 has no such setting.
  const staysOpen =
    "CASE WHEN current_setting('idle_session_timeout', true) <> '0' THEN set_config('idle_session_timeout', '0', false) END";
  return `SELECT ${[staysOpen, ...sets].join(', ')}`;
}

/** A pooler lets everybody log in, and keeps those that it has no room for waiting at their first statement. */
async function startSession(connection: Connection, connecting: Connecting): Promise<void> {
  const { address, pooler } = connecting.spec.endpoint as Endpoint<PostgresLogin>;
  let hasWaitedTooLong = false;
  const giveUp = (): void => void ((hasWaitedTooLong = true), connection.close());
  const timer = pooler && setTimeout(giveUp, address.connectTimeoutMs);
  try {
    await query(connection, sessionSql(connecting));
  } catch (error) {
    if (!hasWaitedTooLong) throw error;
    throw new Error(
      'The pooler had no connection left for a client. Use fewer clients or a pool, or enlarge its pool.',
      { cause: error },
    );
  } finally {
    clearTimeout(timer);
  }
}

async function prepareAll(connection: PostgresConnection, { spec, statements }: Connecting): Promise<void> {
  for (const statement of spec.series.prepare ? statements : [])
    if (!statement.pasted && statement.protocol === 'prepared')
      await awaited((caller) => connection.prepare(statement, connection.shapes.likeliest(statement), caller));
}

async function startOver(kept: Connection, connecting: Connecting): Promise<void> {
  const connection = kept as TunedConnection;
  await query(connection, 'DISCARD ALL');
  connection.takeUp(connecting.statements);
  await startSession(connection, connecting);
  await prepareAll(connection, connecting);
}

async function connect(connecting: Connecting): Promise<Connection> {
  const { spec } = connecting;
  const socket = spec.series.driver === 'tuned' ? new LeanSocket() : undefined;
  const { address, role, pooler } = spec.endpoint as Endpoint<PostgresLogin>;
  // Given at the start, it is also what RESET ROLE goes back to.
  const options = role && !pooler ? `${address.options} -c role=${role}` : address.options;
  const client = await logIn({ ...address, options }, socket);
  const connection = socket ? new TunedConnection(client, connecting, socket) : new StockConnection(client, connecting);
  try {
    await startSession(connection, connecting);
    await prepareAll(connection, connecting);
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}

/** On the local server, so that it may use the tables that a set-up gives to roles of its own. */
const joinEveryRole = (role: string): string => `DO $$ DECLARE other regrole; BEGIN
  FOR other IN SELECT oid FROM pg_roles WHERE oid >= 16384 AND NOT pg_has_role(oid, '${role}', 'USAGE') AND NOT pg_has_role('${role}', oid, 'USAGE')
  LOOP EXECUTE format('GRANT %s TO ${role}', other); END LOOP; END $$`;

const ourSchemas = ({ isolation }: Endpoint): string =>
  `starts_with(nspname, ${quoteText(isolation?.schemas?.prefix ?? '')}) AND nspname !~ '^pg_|^information_schema$'`;

function schemaAsWritten({ isolation }: Endpoint): string {
  const standIns = isolation?.schemas?.standIns;
  const cases = standIns?.owned.map(
    (schema) => `WHEN ${quoteText(standInFor(standIns, schema))} THEN ${quoteText(schema)}`,
  );
  return cases ? `CASE nspname ${cases.join(' ')} END` : 'nspname';
}

export const driver: Driver = {
  database: postgres,
  typesParameters: true,
  connect,
  startOver,
  explain,
  findCostlyPlan,

  async examine(connection, sql, types) {
    const shape = { id: -1, name: '', sql, types, oids: oidsOf(types) };
    await awaited((caller) => (connection as PostgresConnection).prepare(adHoc(sql), shape, caller));
    return undefined;
  },

  async readSettings(connection, spec) {
    const asked = spec.series.settings;
    const names = [...ALWAYS_RECORDED, ...Object.keys(asked)].map(quoteText).join();
    const rows = await query(
      connection,
      `SELECT lower(name), current_setting(name), setting, coalesce(unit, '') FROM pg_settings WHERE lower(name) IN (${names}) ORDER BY 1`,
    );
    const settings = Object.fromEntries(rows.map(([name, shown]) => [name!, shown!]));
    const ignored = rows.flatMap(([name, shown, rawValue, unit]) => {
      const value = asked[name!];
      return value === undefined || isSameSetting(value, shown!, rawValue!, unit!)
        ? []
        : [{ name: name!, asked: value, inForce: shown! }];
    });
    const [version, build] = (
      await query(connection, "SELECT split_part(current_setting('server_version'), ' ', 1), version()")
    )[0]!;
    return {
      version: version!,
      settings,
      ignored,
      durability: postgres.durability(
        settings,
        /darwin/i.test(build!) ? 'darwin' : /windows|mingw|visual c/i.test(build!) ? 'win32' : 'other',
      ),
    };
  },

  tablesSql: ({ endpoint }) => `
    SELECT json_build_object('name', relname, 'schema', ${schemaAsWritten(endpoint)}, 'isPartitioned', relkind = 'p',
      'columns', array(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
      'indexes', array(SELECT json_build_object('isUnique', indisunique, 'columns', array(
        SELECT coalesce(attname::text, replace(pg_get_indexdef(indexrelid, k + 1, true), '::text', ''))
        FROM generate_series(0, indnkeyatts - 1) k LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum = indkey[k] ORDER BY k))
        FROM pg_index WHERE indrelid = c.oid AND indpred IS NULL))
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE ${ourSchemas(endpoint)} AND relkind IN ('r', 'p', 'm') ORDER BY NOT pg_table_is_visible(c.oid)`,

  async dataBytes(connection, { endpoint }) {
    const sql = `SELECT coalesce(sum(pg_total_relation_size(c.oid)), 0) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE ${ourSchemas(endpoint)} AND relkind IN ('r', 'm')`;
    return Number((await query(connection, sql))[0]![0]);
  },

  runnerFor(connection, { endpoint: { isolation, role } }) {
    const Guard = isolation?.schemas ? SchemaGuard : DatabaseGuard;
    const runner = isolation ? new Guard(connection, isolation) : plainRunner(connection);
    return role ? new ElevatingRunner(runner, connection, role, isolation ? '' : joinEveryRole(role)) : runner;
  },

  async finishSetup(connection, { endpoint }) {
    const prefix = endpoint.isolation?.schemas?.prefix ?? '';
    const isOurs = ourSchemas(endpoint);
    // Fresh rows need their hint bits and statistics, or the first sample would pay for them. An empty table is
    // left alone: statistics that call it empty would make every plan a full scan while the sample fills it.
    const tables = await query(
      connection,
      `SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE ${isOurs} AND relkind IN ('r', 'm') AND pg_relation_size(c.oid) > 0 ORDER BY pg_relation_size(c.oid)`,
    );
    if (tables[0]) {
      // VACUUM marks no page as visible until the commit that filled it is flushed. This small write flushes them all.
      await query(connection, `SET LOCAL synchronous_commit = local; ANALYZE ${tables[0][0]}`);
      await query(connection, `VACUUM (FREEZE, ANALYZE) ${tables.flat().join()}`);
    }
    // A clone does not take its template's ALTER DATABASE … SET, nor a client the set-up's SET search_path.
    const ofDatabase = prefix
      ? []
      : await query(
          connection,
          `SELECT split_part(each, '=', 1), substr(each, strpos(each, '=') + 1) FROM pg_db_role_setting, unnest(setconfig) each
        WHERE setdatabase = (SELECT oid FROM pg_database WHERE datname = current_database()) ORDER BY setrole`,
        );
    const searched = await query(
      connection,
      `SELECT quote_ident(nspname) FROM unnest(current_schemas(false)) nspname WHERE ${isOurs}`,
    );
    return {
      search_path: [...searched.flat(), endpoint.settings.search_path ?? DEFAULT_SEARCH_PATH].join(', '),
      ...Object.fromEntries(ofDatabase as [string, string][]),
    };
  },
};

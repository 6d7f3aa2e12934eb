// A change to PostgreSQL. Its locks are read from the server, by a connection that takes none on the tables.
import { maxBy } from '../../../core/base/collections.ts';
import type { PostgresLogin } from '../../../core/databases/postgres-client.ts';
import type { MigrationStatement } from '../../../core/modes/rehearsal/migration.ts';
import type { ChangeError, ChangeStep, Lock } from '../../../core/modes/rehearsal/record.ts';
import { Admin } from '../../postgres/admin.ts';
import type { Session } from '../session.ts';
import type { Entrance, OpenStage, Stage } from '../stage.ts';
import type { StepLog } from '../step-log.ts';
import { proxyEntrance } from './entrance.ts';
import { saferSql } from './safer-way.ts';
import type { Table } from './safer-rules.ts';

const USERS = "relnamespace::regnamespace::text !~ '^(pg_|information_schema$)'";
const TABLES = `SELECT c.oid::regclass::text AS name, relname AS "bareName", relnamespace::regnamespace::text AS schema,
    c.oid, relfilenode AS file, greatest(reltuples, 0)::float8 AS rows, relkind = 'p' AS "isPartitioned",
    ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = c.oid) AS indexes,
    (SELECT quote_ident(attname) FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
      WHERE indrelid = c.oid AND indisprimary AND indnkeyatts = 1) AS key
  FROM pg_class c WHERE relkind IN ('r', 'p', 'm', 'v') AND ${USERS}`;
const SIGHT = `WITH locks AS MATERIALIZED (SELECT pid, locktype, relation, mode, granted FROM pg_locks)
  SELECT (SELECT coalesce(json_agg(json_build_array(relation::int8, mode)), '[]') FROM locks
      WHERE pid = ANY($1) AND locktype = 'relation') AS locks,
    EXISTS (SELECT FROM locks WHERE pid = ANY($1) AND NOT granted) AS "isQueued",
    EXISTS (SELECT FROM locks WHERE CASE WHEN NOT granted THEN pg_blocking_pids(pid) && $1::int[] END) AS "blocksClients"`;
const SIZES = `SELECT pg_database_size(current_database())::float8 AS "diskBytes",
  (pg_current_wal_insert_lsn() - '0/0')::float8 AS "walBytes"`;
// Planning a read takes the lock that running it does, and unlike LOCK, works on a materialized view.
const READ_EVERY_TABLE = `DO $$ DECLARE name regclass; BEGIN
  FOR name IN SELECT oid FROM pg_class WHERE (relkind IN ('r', 'p') OR relkind = 'm' AND relispopulated) AND ${USERS}
  LOOP EXECUTE format('SELECT FROM %s LIMIT 0', name); END LOOP; END $$`;

const BLOCKS: Record<string, Lock['blocks']> = {
  AccessExclusiveLock: 'reads and writes',
  ExclusiveLock: 'writes',
  ShareRowExclusiveLock: 'writes',
  ShareLock: 'writes',
  RowExclusiveLock: 'writes to the same rows',
};
/** These cannot run in a transaction, or would mean something else in one. */
const RUNS_BARE =
  /^(begin|start|commit|end|rollback|abort|savepoint|release|set|reset|lock|call|vacuum)\b|^do\b.*\bcommit\b/is;
/** A tool reads the catalog and its ledger before it starts, which is no step of the change. */
const LOOKS_AROUND = /^(select|show|set|with\b(?!.*\b(insert|update|delete)\b))/is;
const SHORTEST_READ_MS = 100;
const REFUSED_IN_TRANSACTION = '25001';

type Relation = Table & { name: string; oid: number; file: number; rows: number; indexes: number[] };

class PostgresStage implements Stage {
  readonly longTransaction = ['BEGIN ISOLATION LEVEL REPEATABLE READ', READ_EVERY_TABLE];
  readonly showsQueues = true;
  private readonly admin: Admin;
  private readonly log: StepLog;
  private readonly original: Relation[];
  private readonly searchPath: string | undefined;
  private tables: Relation[];
  /** The change's backends. */
  private readonly pids = new Set<number>();

  constructor(admin: Admin, log: StepLog, tables: Relation[], searchPath: string | undefined) {
    this.admin = admin;
    this.log = log;
    this.tables = this.original = tables;
    this.searchPath = searchPath;
  }

  async run(session: Session, { sql, line, copied }: MigrationStatement): Promise<ChangeError | undefined> {
    if (this.pids.size === 0) this.pids.add(Number((await session.query('SELECT pg_backend_pid()'))[0]![0]));
    // Most locks are gone within a millisecond, so the commit waits until they have been seen.
    const isWrapped = !session.inTransaction && !RUNS_BARE.test(sql);
    if (isWrapped) await session.query('BEGIN');
    const step = this.log.begin(sql, line);
    let { failure } = await session.run(sql, 'users', copied);
    if (session.inTransaction && !failure) await this.look(step);
    if (isWrapped) {
      const ending = await session.run(failure ? 'ROLLBACK' : 'COMMIT', 'ours');
      failure ??= ending.failure;
      if (failure?.code === REFUSED_IN_TRANSACTION) ({ failure } = await session.run(sql, 'users'));
    }
    await this.end(step, session.inTransaction, failure);
    return failure;
  }

  admit(): Promise<Entrance> {
    return proxyEntrance(this.admin.login, this.searchPath, (sql, pid) => {
      this.pids.add(pid);
      const step = this.log.begin(sql);
      return async (inTransaction, error) => {
        const ended = Promise.all([inTransaction && !error && this.look(step), this.end(step, inTransaction, error)]);
        if (!inTransaction && !error && LOOKS_AROUND.test(sql) && step.ms < SHORTEST_READ_MS) this.log.forget(step);
        await ended;
      };
    });
  }

  async look(step = this.log.current): Promise<void> {
    if (!step) return;
    type Row = { locks: [number, string][]; isQueued: boolean; blocksClients: boolean };
    const [row] = await this.admin.query<Row>(SIGHT, [[...this.pids]]);
    // Every query on a table opens all its indexes, so a lock on one stands in the way of them all.
    const locks = row!.locks.flatMap(([oid, mode]) => {
      const table = this.tables.find((each) => each.oid === oid || each.indexes.includes(oid));
      return table ? { table: table.name, mode: mode.replace(/Lock$/, ''), blocks: BLOCKS[mode] ?? 'nothing' } : [];
    });
    if (row!.locks.length > 0 || row!.isQueued) this.log.see(step, { ...row!, locks });
  }

  async sizes(): ReturnType<Stage['sizes']> {
    return (await this.admin.query<Awaited<ReturnType<Stage['sizes']>>>(SIZES))[0]!;
  }

  rowsIn(table: string): number | undefined {
    return this.original.find(({ name }) => name === table)?.rows;
  }

  saferWay(steps: readonly ChangeStep[], isStall: boolean): Promise<string | undefined> {
    return saferSql(steps, this.original, isStall);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return Promise.resolve(this.admin.close());
  }

  /** A table's new file shows only once it is committed, and is then put down to the step that took longest over it. */
  private async end(step: ChangeStep, inTransaction: boolean, error: ChangeError | undefined): Promise<void> {
    const settled = this.log
      .end(step, inTransaction, error)
      .filter(({ sql }) => !/^\s*(truncate|select|insert)\b/i.test(sql));
    if (settled.length === 0) return;
    const [before, now] = [this.tables, await this.admin.query<Relation>(TABLES)];
    this.tables = now;
    for (const { name, oid, file } of before) {
      if (!now.some((each) => each.oid === oid && each.file !== file)) continue;
      const holders = settled.filter(({ locks }) => locks?.some(({ table }) => table === name) ?? true);
      maxBy(holders, ({ ms, queuedMs }) => ms - queuedMs)?.rewrote.push(name);
    }
  }
}

export const openPostgresStage: OpenStage = async ({ endpoint }, log, signal) => {
  const login = { ...(endpoint.address as PostgresLogin), applicationName: 'kilohertz rehearsal' };
  const admin = await Admin.connect([login], signal);
  return new PostgresStage(admin, log, await admin.query<Relation>(TABLES), endpoint.settings.search_path);
};

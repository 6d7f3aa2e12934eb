import { quoteText } from '../../../core/base/sql-quotes.ts';
import { WAYS_TO_WRITE } from '../../../core/script/stand-ins.ts';
import type { ResultSet, Rows } from '../connection.ts';
import { adHoc, execute, query, QueryError } from '../query.ts';
import { DatabaseGuard, refused, STEERS } from './guard.ts';

/** Each takes locks that last until the commit, and the server has room for only so many. */
const DEFINITIONS_PER_TRANSACTION = 200;
/** A statement that strays must not queue behind the application, with the application queueing behind it. */
const LOCK_TIMEOUT = '2s';
const READ_ONLY_TRANSACTION = '25006';

const IN_SCHEMAS = [
  ['table, index or sequence', 'pg_class', 'relnamespace'],
  ['function', 'pg_proc', 'pronamespace'],
  ['type', 'pg_type', 'typnamespace'],
  ['constraint', 'pg_constraint', 'connamespace'],
  ['operator', 'pg_operator', 'oprnamespace'],
  ['operator class', 'pg_opclass', 'opcnamespace'],
  ['operator family', 'pg_opfamily', 'opfnamespace'],
  ['collation', 'pg_collation', 'collnamespace'],
  ['conversion', 'pg_conversion', 'connamespace'],
  ['statistics object', 'pg_statistic_ext', 'stxnamespace'],
  ['text search configuration', 'pg_ts_config', 'cfgnamespace'],
  ['text search dictionary', 'pg_ts_dict', 'dictnamespace'],
  ['extension', 'pg_extension', 'extnamespace'],
  ['default privilege', 'pg_default_acl', 'defaclnamespace'],
  ['enum', 'pg_enum', '(SELECT typnamespace FROM pg_type t WHERE t.oid = enumtypid)'],
  ['cast', 'pg_cast', '(SELECT max(typnamespace) FROM pg_type t WHERE t.oid IN (castsource, casttarget))'],
  [
    "column's privilege",
    'pg_attribute WHERE attacl IS NOT NULL',
    '(SELECT relnamespace FROM pg_class c WHERE c.oid = attrelid)',
  ],
  [
    'comment',
    "pg_description WHERE objoid >= 16384 AND classoid IN ('pg_class'::regclass, 'pg_proc'::regclass, 'pg_type'::regclass)",
    'to_regnamespace((pg_identify_object(classoid, objoid, 0)).schema)::oid',
  ],
  ['event trigger', 'pg_event_trigger', '0'],
  ['publication', 'pg_publication', '0'],
  ['foreign server', 'pg_foreign_server', '0'],
  ['large object', 'pg_largeobject_metadata', '0'],
];

/**
 * Runs SQL among the user's own schemas, and commits only once the server confirms that nothing outside ours changed.
 * It all happens in transactions of the guard's own, where the SQL's own become savepoints. Their snapshot hides what
 * other sessions do meanwhile, so any difference in the catalogs is ours.
 */
export class SchemaGuard extends DatabaseGuard {
  private isInOwnTransaction = false;
  private definitions = 0;
  private mustCommit = false;
  private outside: { objects: Map<string, string>; relations: Map<string, string> } | undefined;

  override get inTransaction(): boolean {
    return this.isInOwnTransaction;
  }

  override async run(sql: string, rows?: Rows): Promise<ResultSet[]> {
    // These would reach every table of the database. Ours get them when the set-up ends.
    if (/^(vacuum|analy[sz]e|cluster|reindex|discard|set\s+transaction)\b/i.test(sql)) return [];
    const installed = /^(?:create|drop)\s+extension\s+(?:if\s+(?:not\s+)?exists\s+)?"?([\w-]+)/i.exec(sql)?.[1];
    if (installed && this.isolation.schemas!.extensions.includes(installed)) return [];
    if (!this.outside) await this.begin();
    const results = STEERS.test(sql) ? await this.steer(sql) : await this.runStatement(sql, rows);
    if (!this.isInOwnTransaction && (this.mustCommit || this.definitions >= DEFINITIONS_PER_TRANSACTION))
      await this.finish();
    return results;
  }

  override async finish(commits = true): Promise<void> {
    const { connection, outside, isolation } = this;
    if (!outside) return;
    await query(connection, 'SET CONSTRAINTS ALL IMMEDIATE');
    await this.confirmLocks();
    const now = await this.readObjects();
    const changed = [...outside.objects.keys(), ...now.keys()].find((key) => now.get(key) !== outside.objects.get(key));
    if (changed) throw this.strayed(`by here, it has changed ${changed}`);
    const ours = `SELECT nspname FROM pg_namespace WHERE starts_with(nspname, ${quoteText(isolation.schemas!.prefix)})`;
    for (const [name] of commits ? await query(connection, ours) : [])
      await query(connection, `COMMENT ON SCHEMA ${name} IS ${quoteText(isolation.mark)}`);
    await query(connection, commits ? 'COMMIT' : 'ROLLBACK');
    this.outside = undefined;
    this.definitions = 0;
    this.mustCommit = this.isInOwnTransaction = false;
  }

  private async begin(): Promise<void> {
    await query(
      this.connection,
      `BEGIN ISOLATION LEVEL REPEATABLE READ; SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL lock_timeout = '${LOCK_TIMEOUT}'`,
    );
    const relations = await query(
      this.connection,
      `SELECT c.oid, format('%I.%I', nspname, relname) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE c.oid >= 16384 AND ${this.isOutside}`,
    );
    this.outside = { objects: await this.readObjects(), relations: new Map(relations as [string, string][]) };
  }

  private async steer(sql: string): Promise<ResultSet[]> {
    const send = (text: string): Promise<ResultSet[]> => execute(this.connection, adHoc(text), []);
    const ends = /^(commit|end|abort|rollback)\b(?!.*\bto\b)/is.test(sql);
    if (ends && this.isInOwnTransaction) {
      const undo = /^(abort|rollback)/i.test(sql) ? 'ROLLBACK TO kilohertz;' : '';
      await send(`${undo} SET CONSTRAINTS ALL IMMEDIATE; RELEASE kilohertz`);
      this.isInOwnTransaction = false;
    }
    const begins = /^(begin|start)\b/i.test(sql) || (ends && /\band\s+chain\b/i.test(sql));
    if (begins && !this.isInOwnTransaction) {
      await send('SAVEPOINT kilohertz; SET CONSTRAINTS ALL DEFERRED');
      this.isInOwnTransaction = true;
    }
    return begins || ends ? [] : send(sql);
  }

  private async runStatement(sql: string, rows?: Rows): Promise<ResultSet[]> {
    const results = await this.runWatched(
      sql.replace(/^((?:create(?:\s+unique)?|drop)\s+index)\s+concurrently\b/i, '$1'),
      rows,
    ).catch((error: unknown) => {
      const isRefusedWrite = error instanceof QueryError && error.failure.code === READ_ONLY_TRANSACTION;
      if (!isRefusedWrite || this.isolation.schemas!.named.length === 0) throw error;
      throw refused(`the server refused this as a write (${error.message}). ${WAYS_TO_WRITE}`);
    });
    if (/^insert\b/i.test(sql)) return results;
    await this.confirmLocks();
    if (!/^(select|update|delete|with)\b/i.test(sql)) this.definitions++;
    // An enum's new value cannot be used until it is committed.
    this.mustCommit ||= /\badd\s+value\b/i.test(sql);
    return results;
  }

  /** Whatever writes to a relation, alters it or locks its rows holds a lock on it until the transaction ends. */
  private async confirmLocks(): Promise<void> {
    const locked = await query(
      this.connection,
      "SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation' AND mode NOT IN ('AccessShareLock', 'SIReadLock')",
    );
    const names = locked.flatMap(([oid]) => this.outside!.relations.get(oid!) ?? []).sort();
    if (names[0]) throw this.strayed(`it changes ${names[0]}`);
  }

  private get isOutside(): string {
    return `NOT starts_with(nspname, ${quoteText(this.isolation.schemas!.prefix)}) AND nspname !~ '^pg_(toast|temp)'`;
  }

  /** A row of a catalog moves whenever it is changed, so the rows' places stand for all that they hold. */
  private async readObjects(): Promise<Map<string, string>> {
    const rows = IN_SCHEMAS.map(
      ([kind, catalog, namespace]) => `SELECT ${quoteText(kind!)}, (${namespace})::oid, ctid FROM ${catalog}`,
    );
    const sql = `SELECT concat(CASE WHEN kind ~ '^[aeiou]' THEN 'an ' ELSE 'a ' END, kind, ' in ' || nspname), md5(string_agg(place::text, '' ORDER BY place))
      FROM (${rows.join(' UNION ALL ')}) AS objects (kind, namespace, place) LEFT JOIN pg_namespace n ON n.oid = namespace
      WHERE namespace = 0 OR ${this.isOutside} GROUP BY 1
      UNION ALL SELECT 'the schema ' || nspname, concat(ctid, obj_description(oid, 'pg_namespace')) FROM pg_namespace
      WHERE ${this.isOutside}`;
    return new Map((await query(this.connection, sql)) as [string, string][]);
  }

  private strayed(what: string): Error {
    return refused(`${what}, which is outside Kilohertz's scratch schema, so it was rolled back. ${WAYS_TO_WRITE}`);
  }
}

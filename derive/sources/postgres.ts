// A PostgreSQL source: the user's server, or a scratch database that holds their dump. Unless it is copied, a live
// table is read no further than ANALYZE would, and a large one that no query names hardly at all.
import { codeOf, InputError, messageOf } from '../../core/base/errors.ts';
import { quoteName, quoteText, type Column, type Table } from '../catalog.ts';
import { PREFIX_LENGTH, profileOf, sampleSize, type TableProfile } from '../data/profile.ts';
import { before18 } from './postgres-18.ts';
import { catalogFrom } from './postgres-catalog.ts';
import { readCatalogRows, type RelationRow } from './postgres-queries.ts';
import { schemaFrom } from './postgres-schema.ts';
import type { ReadingSession } from './postgres-session.ts';
import { BATCH_ROWS, type Source } from './source.ts';

const SMALL_PAGES = 1000;
const ANALYZE_PAGES = 30_000;
const MOST_READ_BYTES = ANALYZE_PAGES * 8192;
/** Enough for widths, where the server's statistics give the rest. */
const WIDTH_ROWS = 2000;
const GUESSED_ROWS_PER_PAGE = 50;
const NO_PRIVILEGE = '42501';

interface Size {
  pages: number;
  /** With what is stored out of line. */
  bytes: number;
  /** As the planner would have it. Null if a part of the table was never analysed. */
  estimate: number | null;
}

interface Statistics {
  name: string;
  nullShare: number;
  /** Below zero, a share of the rows. */
  distinct: number;
  values: string[] | null;
  shares: number[] | null;
}

const unlessForbidden = <T>(reading: Promise<T>): Promise<T | undefined> =>
  reading.catch((error: unknown) => {
    if (codeOf(error) !== NO_PRIVILEGE) throw error;
    return undefined;
  });

const sampled = (method: string, share: number): string =>
  share < 1 ? ` TABLESAMPLE ${method} (${100 * share}) REPEATABLE (1)` : '';

class TableReader {
  private readonly session: ReadingSession;
  private readonly table: Table;
  private readonly family: readonly RelationRow[];
  private readonly from: string;
  private size!: Size;

  constructor(session: ReadingSession, table: Table, family: readonly RelationRow[]) {
    this.session = session;
    this.table = table;
    this.family = family;
    this.from = `FROM ${family.some(({ kind }) => kind === 'p') ? '' : 'ONLY '}${table.sql.postgres}`;
  }

  private get trustsStatistics(): boolean {
    return this.session.isLive && this.size.pages > SMALL_PAGES && this.size.estimate !== null;
  }

  async count(): Promise<number> {
    const [size] = await this.session.objects<Size>(
      `SELECT coalesce(sum(pages), 0) AS pages, coalesce(sum(pg_table_size(oid)), 0) AS bytes,
        CASE WHEN bool_and(pages = 0 OR relpages > 0 AND reltuples > 0)
          THEN sum(reltuples::float8 * pages / greatest(relpages, 1)) END AS estimate
      FROM pg_class, LATERAL (SELECT pg_relation_size(oid) / current_setting('block_size')::int AS pages) size
      WHERE oid IN (${this.family.map(({ oid }) => oid).join()})`,
    );
    const { pages, estimate } = (this.size = size!);
    if (pages === 0 || this.trustsStatistics) return Math.round(estimate ?? 0);
    const share = this.session.isLive ? Math.min(1, ANALYZE_PAGES / pages) : 1;
    const counted = await unlessForbidden(this.session.rows(`SELECT count(*) ${this.from}${sampled('SYSTEM', share)}`));
    return Math.round(counted ? Number(counted[0]![0]) / share : (estimate ?? pages * GUESSED_ROWS_PER_PAGE));
  }

  async profile(): Promise<TableProfile> {
    const { session, table, trustsStatistics } = this;
    const statistics = trustsStatistics ? await this.statistics() : [];
    const wanted = Math.min(sampleSize(table.rows, this.size.bytes), statistics.length > 0 ? WIDTH_ROWS : Infinity);
    const isByPage = trustsStatistics || (session.isLive && this.size.pages > ANALYZE_PAGES);
    const names = table.columns.map(({ name }) => quoteName(name));
    const cells = names.map(
      (name) => `octet_length(${name}::text) || ':' || CASE WHEN octet_length(${name}::text) > ${PREFIX_LENGTH}
        THEN left(${name}::text, ${PREFIX_LENGTH}) || hashtext(${name}::text) ELSE concat(${name}) END`,
    );
    const sample = await session.rows(
      `SELECT ${cells.join()} ${this.from}${sampled(isByPage ? 'SYSTEM' : 'BERNOULLI', wanted / table.rows)}`,
    );
    const [distinct] =
      session.isLive || sample.length === table.rows
        ? []
        : await session.rows(`SELECT ${names.map((name) => `count(DISTINCT ${name}::text)`).join()} ${this.from}`);
    const profile = profileOf(table, sample, distinct?.map(Number));
    for (const { name, nullShare, distinct, values, shares } of statistics)
      profile.set(name, {
        ...profile.get(name)!,
        nullShare,
        distinct: Math.round(distinct < 0 ? -distinct * table.rows : distinct) || profile.get(name)!.distinct,
        common: (values ?? []).map((value, rank) => ({ value, share: shares![rank]! / (1 - nullShare) })),
      });
    return profile;
  }

  /** The share of its rows that may be read for lookalike data, if `wanted` is too much. */
  bearable(wanted: number): number {
    return Math.min(wanted, MOST_READ_BYTES / (this.size.bytes || 1));
  }

  async read(
    columns: readonly Column[],
    share: number,
    take: (rows: (string | null)[][]) => Promise<void> | void,
  ): Promise<void> {
    const { session, table } = this;
    const names = columns.map(({ name }) => quoteName(name));
    const sample = sampled(this.size.pages > SMALL_PAGES ? 'SYSTEM' : 'BERNOULLI', share);
    await session.rows('SAVEPOINT before');
    try {
      await session.rows(`DECLARE rows NO SCROLL CURSOR FOR SELECT ${names.join()} ${this.from}${sample}`);
      const count = Math.min(BATCH_ROWS, sampleSize(table.rows, this.size.bytes));
      for (let rows; (rows = await session.rows(`FETCH ${count} FROM rows`)).length > 0;) await take(rows);
    } finally {
      // This frees the table's locks, and keeps the snapshot.
      await session.rows('ROLLBACK TO before; RELEASE before');
    }
  }

  private statistics(): Promise<Statistics[]> {
    const { schema, name } = this.table;
    return this.session.objects(
      `SELECT attname AS name, null_frac AS "nullShare", n_distinct AS distinct,
        most_common_vals::text::text[] AS values, most_common_freqs AS shares
      FROM pg_stats WHERE schemaname = ${quoteText(schema)} AND tablename = ${quoteText(name)}
        AND inherited = ${this.family.length > 1}`,
    );
  }
}

/** `localMajor` is the version of the server that the workload is made on. */
export async function postgresSource(session: ReadingSession, localMajor: number): Promise<Source> {
  const rows = await readCatalogRows(session);
  const { catalog, families } = catalogFrom(rows);
  const readers = new Map([...families].map(([table, family]) => [table, new TableReader(session, table, family)]));
  for (const [table, reader] of readers) table.rows = await reader.count();
  return {
    catalog,
    schema: schemaFrom(localMajor < 18 ? before18(rows) : rows, catalog),
    profile: (table) => unlessForbidden(readers.get(table)!.profile()),
    async read(table, columns, wanted, take) {
      const reader = readers.get(table)!;
      const share = reader.bearable(wanted);
      const read = reader.read(columns, share, take).then(() => (share < 1 ? 'sample' : 'whole'));
      return (await unlessForbidden(read)) ?? 'forbidden';
    },
    askNumber: (query) =>
      session
        .inSnapshot(() => session.rows(query), {
          statement_timeout: session.isLive ? '500ms' : '10s',
          row_security: undefined,
        })
        .then(
          ([row]) => Number(row?.[0]),
          () => undefined,
        ),
    inSnapshot: (action) => session.inSnapshot(action),
    copy: (take) =>
      session.inSnapshot(async () => {
        for (const [table, reader] of readers)
          await reader
            .read(table.columns, 1, (batch) => take(table, batch))
            .catch((error: unknown) => {
              if (codeOf(error) !== NO_PRIVILEGE) throw error;
              throw new InputError(
                `Cannot copy ${table.id}: ${messageOf(error)}. Use a role that may read every row, or lookalike data.`,
                'data',
              );
            });
      }),
  };
}

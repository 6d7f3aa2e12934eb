// Reads what is left of a damaged history, from a copy of its bytes. https://sqlite.org/fileformat.html has the layout.
import Database from 'better-sqlite3';
import { codeOf } from '../../core/base/errors.ts';

const TABLE_LEAF_PAGE = 13;
const HEADER = { walFlags: [18, 20], pageCountAndFreeList: [28, 40] } as const;
/** More than a lost page can hold. Rows beyond that are found by their pages. */
const MOST_ROWS_SKIPPED = 1000;

/** A page does not say whose it is. For the tables that span many, this tells their rows from any other's. */
const OWN_ROWS: Record<string, string> = {
  runs: 'imported IN (0, 1)',
  run_bodies: `body LIKE '%"format":"kilohertz-run"%'`,
  samples: "typeof(position) = 'integer'",
  workloads: "iif(json_valid(workload), workload ->> 'name' = name AND workload -> 'scripts' IS NOT NULL, false)",
};
/** A migration put these wherever the file then ended, so only their pages can find them. */
const ADDED_TABLES = ['workloads'];

// A run's body repeats its row in the list, but for later edits and whether it was imported, so the safe answer stands.
const RELIST_RUNS = `
  INSERT OR IGNORE INTO runs (id, name, notes, started_at, status, subject, machine, samples, imported)
  SELECT run_id, body ->> 'name', body ->> 'notes', body ->> 'startedAt',
    iif(:hasAllSamples, body ->> 'status', 'interrupted'), 'Recovered from a damaged history', '',
    (SELECT coalesce(max(position) + 1, 0) FROM samples WHERE samples.run_id = run_bodies.run_id), 1
  FROM run_bodies WHERE json_valid(body)`;

const MARK_INCOMPLETE = `
  UPDATE runs SET status = 'interrupted' WHERE status = 'done' AND (
    samples > (SELECT count(*) FROM samples WHERE run_id = id AND json_valid(body))
    OR NOT EXISTS (SELECT 1 FROM run_bodies WHERE run_id = id AND json_valid(body) AND body ->> 'status' = 'done'))`;

export const isDamage = (error: unknown): boolean => /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error) ?? '');

/** A database in memory can have no WAL, so the header must not ask for one. */
export const openBytes = (bytes: Buffer): Database.Database =>
  new Database(bytes.length < HEADER.walFlags[1] ? bytes : bytes.fill(1, ...HEADER.walFlags));

/** Returns whether it met no damage. */
function copyRows(table: string, damaged: Database.Database, fresh: Database.Database): boolean {
  // One row at a time, since stepping on from a good row may land on a bad page.
  const select = damaged.prepare<[number], [number, ...unknown[]]>(
    `SELECT rowid, * FROM ${table} NOT INDEXED WHERE rowid >= ? AND ${OWN_ROWS[table] ?? 'true'} ORDER BY rowid LIMIT 1`,
  );
  const [, ...columns] = select.raw().columns();
  const insert = fresh.prepare(`INSERT OR IGNORE INTO ${table} VALUES (${columns.map(() => '?').join()})`);
  let isWhole = true;
  for (let next = 1, skipped = 0; skipped < MOST_ROWS_SKIPPED; next++) {
    try {
      const row = select.get(next);
      if (!row) break;
      const [rowid, ...values] = row;
      next = Math.max(next, rowid);
      insert.run(values);
      skipped = 0;
    } catch (error) {
      if (!isDamage(error) && !codeOf(error)?.startsWith('SQLITE_CONSTRAINT')) throw error;
      isWhole = false;
      skipped++;
    }
  }
  return isWhole;
}

/** Copies every readable row into `fresh`, which has the tables and is empty. */
export function salvage(bytes: Buffer, fresh: Database.Database): void {
  const pageBytes = fresh.pragma('page_size', { simple: true }) as number;
  // The first page only describes the tables, most of which every history has in the same places, so a good one stands in.
  const firstPage = fresh
    .serialize()
    .subarray(0, pageBytes)
    .fill(0, ...HEADER.pageCountAndFreeList);
  const damaged = openBytes(Buffer.concat([firstPage, bytes.subarray(pageBytes)])).unsafeMode();
  const leaves = Array.from({ length: bytes.length / pageBytes }, (_, index) => index + 1).filter(
    (page) => page > 1 && bytes[(page - 1) * pageBytes] === TABLE_LEAF_PAGE,
  );
  damaged.pragma('writable_schema = ON');
  fresh.pragma('foreign_keys = OFF');

  const tables = fresh.prepare<[], string>("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck().all();
  const broken = tables.filter((table) => ADDED_TABLES.includes(table) || !copyRows(table, damaged, fresh));
  // A lost page may have been the way to many good ones. SQLite reads each of them when told that it is the table.
  for (const table of broken.filter((each) => each in OWN_ROWS)) {
    for (const page of leaves) {
      damaged.prepare('UPDATE sqlite_schema SET rootpage = ? WHERE name = ?').run(BigInt(page), table);
      damaged.exec('PRAGMA writable_schema = RESET; PRAGMA writable_schema = ON');
      copyRows(table, damaged, fresh);
    }
  }
  damaged.close();

  fresh.prepare(RELIST_RUNS).run({ hasAllSamples: Number(!broken.includes('samples')) });
  fresh.exec(MARK_INCOMPLETE);
  // A later import of a run that is gone would collide with what is left of it.
  for (const table of ['samples', 'run_bodies'])
    fresh.exec(`DELETE FROM ${table} WHERE run_id NOT IN (SELECT id FROM runs)`);
}

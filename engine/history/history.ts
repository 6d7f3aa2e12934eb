// The history: every run, saved sample by sample in one SQLite file that the app and command lines share. Nothing that
// it has taken in is overwritten, and a run that has lost samples is never passed off as whole.
import { hash } from 'node:crypto';
import type { Dialect } from '../../core/databases/index.ts';
import { describeMachine, subjectOf } from '../../core/run/describe.ts';
import { unique } from '../../core/base/collections.ts';
import { InputError } from '../../core/base/errors.ts';
import type { Run, RunSummary } from '../../core/run/run.ts';
import { clockMs } from '../../core/base/clock.ts';
import { VERSION } from '../os/machine.ts';
import { digestOf, digestSchema, type Digest } from '../../core/run/digest.ts';
import type { Listed } from '../../core/run/trend.ts';
import { LockError } from '../os/file-lock.ts';
import { whileNoRunIsLive } from './run-lock.ts';
import { HistoryDatabase, UnwritableError } from './database.ts';
import {
  addsTo,
  bringsCandidates,
  continued,
  holdsAllOf,
  jsonOrNothing,
  storedRunOf,
  type RunRow,
  type StoredRun,
} from './stored-run.ts';
import { withheldIn } from '../../core/sharing/withheld.ts';

const DELETED_KEPT_DAYS = 30;

/** Names and notes live in their own columns, so that editing them never races with a run being saved. */
function bodyOf(run: Run): string {
  return JSON.stringify({ ...run, samples: undefined });
}

/** Every run, shared by the app and any number of command lines. */
export class History {
  readonly database: HistoryDatabase;

  constructor(notify: (notice: string) => void) {
    this.database = new HistoryDatabase(notify);
  }

  list(): RunSummary[] {
    this.noticeInterruptions();
    // An earlier version kept an import's date even if it lay in the future.
    const sql = `SELECT id, name, notes, started_at AS startedAt, status, subject, machine, samples
      FROM runs WHERE deleted_at IS NULL ORDER BY imported AND started_at > ?, started_at DESC, rowid DESC`;
    return this.database.rows(sql, new Date().toISOString());
  }

  /** A digest is kept once it is made. `mostMs` bounds the making, and the next call goes on with it. */
  listDigested(mostMs = Infinity): Listed[] {
    const deadlineMs = clockMs() + mostMs;
    const rows = this.database.rows<{ id: string; digest: string }>(
      'SELECT id, digest FROM digests JOIN runs ON id = run_id WHERE (digests.samples, digests.status) = (runs.samples, runs.status) AND digest LIKE ?',
      // Another version may word an answer otherwise, or correct it.
      `{"version":"${VERSION}"%`,
    );
    const kept = new Map(rows.map(({ id, digest }) => [id, digestSchema.safeParse(jsonOrNothing(digest)).data]));
    return this.list().map((run) => {
      const isDue = run.status !== 'running' && clockMs() < deadlineMs;
      return { ...run, digest: kept.get(run.id) ?? (isDue ? this.digest(run) : undefined) };
    });
  }

  /** The runs with a series on this database. It reads every run's body, so `list` does not. */
  idsOn(database: Dialect): string[] {
    const sql = `SELECT DISTINCT run_id AS id FROM run_bodies, json_tree(iif(json_valid(body), body, '{}'), '$.series')
      WHERE key = 'database' AND path GLOB '$.series[[]*]' AND atom = ?`;
    return this.database.rows<{ id: string }>(sql, database).map(({ id }) => id);
  }

  /** `id` may be any beginning that only one run has. */
  resolve(id: string, deleted = false): string {
    const sql = `SELECT id FROM runs WHERE substr(id, 1, length(?)) = ? AND (deleted_at IS NOT NULL) = ? ORDER BY id LIMIT 2`;
    const ids = id ? this.database.rows<{ id: string }>(sql, id, id, Number(deleted)).map((row) => row.id) : [];
    if (ids.length === 1 || ids[0] === id) return ids[0]!;
    throw new InputError(
      ids.length > 1
        ? `Several runs begin with "${id}". Give more of the id.`
        : `There is no ${deleted ? 'deleted ' : ''}run "${id}". "kilohertz list" shows the ids.`,
    );
  }

  load(id: string): Run {
    return this.inspect(id).run;
  }

  /** The run, and what damage has cost it. Fails if nothing of it is left to show. */
  inspect(typedId: string): StoredRun {
    this.noticeInterruptions();
    const id = this.resolve(typedId);
    const stored = this.read(id);
    if (stored && (!stored.loss || stored.run.samples.length > 0)) return stored;
    throw new Error(
      `Run ${id} is damaged: ${stored ? 'none of its samples can' : 'its description cannot'} be read from the history. Import an export of it, or delete it.`,
    );
  }

  planOf(id: string): Run['plan'] {
    const [row] = this.database.rows<{ plan: string | null }>(
      "SELECT body -> 'plan' AS plan FROM run_bodies WHERE run_id = ? AND json_valid(body)",
      this.resolve(id),
    );
    return row?.plan ? (JSON.parse(row.plan) as Run['plan']) : this.load(id).plan;
  }

  /** Of every run, the latest first, one at a time. */
  *plans(): Generator<unknown> {
    for (const { id } of this.database.rows<{ id: string }>('SELECT id FROM runs ORDER BY rowid DESC')) {
      const sql = "SELECT body -> 'plan' AS plan FROM run_bodies WHERE run_id = ? AND json_valid(body)";
      yield JSON.parse(this.database.rows<{ plan: string | null }>(sql, id)[0]?.plan ?? 'null');
    }
  }

  has(id: string): boolean {
    return this.database.rows('SELECT 1 FROM runs WHERE id = ? AND deleted_at IS NULL', id).length > 0;
  }

  wasImported(id: string): boolean {
    return this.database.rows('SELECT 1 FROM runs WHERE id = ? AND imported', id).length > 0;
  }

  save(run: Run, imported = false): void {
    const subject = `${subjectOf(run.series)}; ${unique(run.series.map(({ access }) => access)).join(', ')}`;
    const write = (): void => {
      this.database.change('DELETE FROM runs WHERE id = ?', run.id);
      this.database.change(
        'INSERT INTO runs (id, name, notes, started_at, status, subject, machine, samples, imported) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)',
        ...[
          run.id,
          run.name,
          run.notes,
          run.startedAt,
          run.status,
          subject,
          describeMachine(run.machine),
          run.samples.length,
          Number(imported),
        ],
      );
      this.database.change('INSERT INTO run_bodies VALUES (?, ?)', run.id, bodyOf(run));
      run.samples.forEach((sample, position) =>
        this.database.change('INSERT INTO samples VALUES (?, ?, ?)', run.id, position, JSON.stringify(sample)),
      );
    };
    this.inTransaction(write);
  }

  /** Saves the run's latest sample, in place of any part of it that was saved at `position`. */
  addSample({ id, samples }: Run, position = samples.length - 1): void {
    this.inTransaction(() => {
      this.database.change('DELETE FROM samples WHERE run_id = ? AND position = ?', id, position);
      if (position < samples.length)
        this.database.change('INSERT INTO samples VALUES (?, ?, ?)', id, position, JSON.stringify(samples[position]));
      this.database.change('UPDATE runs SET samples = ? WHERE id = ?', samples.length, id);
    });
  }

  /** Saves all but the samples, name and notes. */
  update(run: Run): void {
    this.inTransaction(() => {
      this.database.change('UPDATE run_bodies SET body = ? WHERE run_id = ?', bodyOf(run), run.id);
      this.database.change('UPDATE runs SET status = ? WHERE id = ?', run.status, run.id);
    });
  }

  /**
   * Takes nothing away. A file with more of a known run adds to it, and one that measured something else under the
   * same id becomes a run of its own. `isNew` is false if the history had all of it.
   */
  import(file: Run): { id: string; isNew: boolean } {
    const run: Run = { ...file, status: file.status === 'running' ? 'interrupted' : file.status };
    const { id } = run;
    this.noticeInterruptions();
    return this.inTransaction(() => {
      const own = this.read(id)?.run;
      if (own && !holdsAllOf(own, run) && !holdsAllOf(run, own))
        return this.import({
          ...run,
          id: `r${hash('sha256', JSON.stringify([id, run.series, run.samples])).slice(0, 9)}`,
        });
      const wasDeleted = this.database.change(
        'UPDATE runs SET deleted_at = NULL WHERE id = ? AND deleted_at NOTNULL',
        id,
      );
      const bringsData = own && withheldIn(own.plan).length > 0 && !withheldIn(run.plan).length && holdsAllOf(run, own);
      if (bringsData && own.status !== 'running') {
        this.save({ ...run, name: own.name, notes: own.notes }, true);
        return { id, isNew: true };
      }
      if (own && !addsTo(own, run)) return { id, isNew: wasDeleted > 0 };
      const [words] = this.database.rows<Pick<Run, 'name' | 'notes'>>('SELECT name, notes FROM runs WHERE id = ?', id);
      const isForeign = !own || this.wasImported(id) || bringsCandidates(own, run);
      this.save(own ? continued(own, run) : { ...run, ...words }, isForeign);
      // Another machine's clock may be ahead, and the run must not stay the latest until ours catches up.
      this.database.change(
        'UPDATE runs SET started_at = min(started_at, ?) WHERE id = ?',
        new Date().toISOString(),
        id,
      );
      return { id, isNew: true };
    });
  }

  annotate(id: string, { name, notes }: Partial<Pick<Run, 'name' | 'notes'>>): void {
    if (name !== undefined && (!name.trim() || name.length > 200))
      throw new InputError('A name takes 1 to 200 characters.');
    if (notes !== undefined && notes.length > 20_000) throw new InputError('Notes take 20,000 characters at most.');
    this.database.change(
      'UPDATE runs SET name = coalesce(?, name), notes = coalesce(?, notes) WHERE id = ?',
      name ?? null,
      notes ?? null,
      this.resolve(id),
    );
  }

  /** Can be undone for 30 days. */
  delete(id: string): void {
    this.noticeInterruptions();
    if (
      this.database.change(
        "UPDATE runs SET deleted_at = datetime() WHERE id = ? AND status <> 'running'",
        this.resolve(id),
      ) === 0
    ) {
      throw new InputError('That run is still running. Stop it first.');
    }
    this.database.change('DELETE FROM runs WHERE deleted_at < datetime(?, ?)', 'now', `-${DELETED_KEPT_DAYS} days`);
  }

  restore(id: string): void {
    this.database.change('UPDATE runs SET deleted_at = NULL WHERE id = ?', this.resolve(id, true));
  }

  /** Marks the runs whose process has died. Returns whether there were any. */
  noticeInterruptions(): boolean {
    try {
      return this.hasRunning() && whileNoRunIsLive(() => this.markRunningAsInterrupted());
    } catch (error) {
      // This comes before every read, which needs neither the lock nor the mark.
      if (error instanceof UnwritableError || error instanceof LockError) return false;
      throw error;
    }
  }

  /** Only for a caller that holds the run lock: then no run is really running. */
  markRunningAsInterrupted(): void {
    if (this.hasRunning()) this.database.change("UPDATE runs SET status = 'interrupted' WHERE status = 'running'");
  }

  /** Changes whenever another process writes to the history. */
  get revision(): number {
    return this.database.rows<{ data_version: number }>('PRAGMA data_version')[0]!.data_version;
  }

  close(): void {
    this.database.close();
  }

  /** In one transaction, since a run in progress gains samples between any two reads. */
  private read(id: string): StoredRun | undefined {
    const read = (): StoredRun | undefined => {
      const [row] = this.database.rows<RunRow>(
        'SELECT name, notes, status, samples, body FROM runs LEFT JOIN run_bodies ON run_id = id WHERE id = ?',
        id,
      );
      const samples = this.database.rows<{ body: string }>(
        'SELECT body FROM samples WHERE run_id = ? ORDER BY position',
        id,
      );
      return (
        row &&
        storedRunOf(
          row,
          samples.map(({ body }) => body),
        )
      );
    };
    return this.database.use((database) => database.transaction(read)());
  }

  private digest({ id, samples, status }: RunSummary): Digest | undefined {
    const run = this.read(id)?.run;
    const digest = run && digestOf(run);
    try {
      if (digest)
        this.database.change(
          'INSERT OR REPLACE INTO digests VALUES (?, ?, ?, ?)',
          id,
          samples,
          status,
          JSON.stringify({ version: VERSION, ...digest }),
        );
    } catch (error) {
      if (!(error instanceof UnwritableError)) throw error;
    }
    return digest;
  }

  private hasRunning(): boolean {
    return this.database.rows("SELECT 1 FROM runs WHERE status = 'running'").length > 0;
  }

  private inTransaction<T>(action: () => T): T {
    return this.database.use((database) => database.transaction(action).immediate());
  }
}

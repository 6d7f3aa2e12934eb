// A change to SQLite. It has one lock for writing, which it shows nobody, so a step's lock follows from what it does.
import { statSync } from 'node:fs';
import { lstat, lutimes, rm, stat, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { MigrationStatement } from '../../core/modes/rehearsal/migration.ts';
import type { ChangeError, ChangeStep, Lock } from '../../core/modes/rehearsal/record.ts';
import { controlOf } from '../../core/script/classify.ts';
import { tokenize } from '../../core/script/tokens.ts';
import { nowMs, type Statement } from '../recording/format.ts';
import { startHooks } from '../recording/hooks.ts';
import type { Session } from './session.ts';
import type { Entrance, OpenStage, Stage } from './stage.ts';
import type { StepLog } from './step-log.ts';

const ONLY_READS =
  /^(select|with (?!.* (insert|update|delete|replace) )|values|explain|savepoint|attach|detach|begin( deferred)?( transaction)?$|vacuum (\S+ )?into|pragma (?!(wal_checkpoint|optimize|journal_mode|user_version =)))/;
const ENDS = /^(commit|end|rollback|release)\b/;
const WHOLE = 'the database';

const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

/** In lower case and without quotes, with a space between them. */
const plainWords = (sql: string): string =>
  tokenize(sql, 'sqlite')
    .flatMap(({ kind, text }) => (kind === 'space' ? [] : (kind === 'name' ? text.slice(1, -1) : text).toLowerCase()))
    .join(' ');

/** A driver may send several statements at once. A trigger's body is part of its own. */
const partsOf = (sql: string): string[] =>
  plainWords(sql)
    .replace(/\bcreate (temp\w* )?trigger .*? ; end\b/g, 'create trigger')
    .split(/ ?; ?/)
    .filter(Boolean);

/** SQLite's way to alter a table is to copy it and drop the old one. */
function markRewrites(step: ChangeStep, earlier: readonly ChangeStep[]): void {
  const words = plainWords(step.sql);
  const own = /^vacuum$/.test(words) ? WHOLE : /^alter table (\S+) drop /.exec(words)?.[1];
  if (own) step.rewrote.push(own);
  const dropped = /^drop table (?:if exists )?(\S+)$/.exec(words)?.[1];
  const copies = ({ sql }: ChangeStep): boolean =>
    /^(insert|create table) /.test(plainWords(sql)) && `${plainWords(sql)} `.includes(` from ${dropped} `);
  if (dropped) earlier.findLast(copies)?.rewrote.push(dropped);
}

class SqliteStage implements Stage {
  readonly longTransaction = ['BEGIN', 'SELECT count(*) FROM sqlite_schema'];
  readonly showsQueues = false;
  private readonly file: string;
  private readonly log: StepLog;
  private readonly lock: Lock;
  private readonly done: ChangeStep[] = [];
  private isHolding = false;
  private walBytes = 0;

  constructor(file: string, isWal: boolean, log: StepLog) {
    this.file = file;
    this.log = log;
    this.lock = { table: WHOLE, mode: 'Write', blocks: isWal ? 'writes' : 'reads and writes' };
  }

  async run(session: Session, { sql, line, copied }: MigrationStatement): Promise<ChangeError | undefined> {
    const step = this.begin(sql, line);
    const { failure } = await session.run(sql, 'users', copied);
    this.end(step, session.inTransaction, failure);
    return failure;
  }

  private begin(sql: string, line?: number): ChangeStep {
    this.isHolding ||= partsOf(sql).some((words) => !(ONLY_READS.test(words) || ENDS.test(words)));
    const step = this.log.begin(sql, line);
    this.log.see(step, { locks: this.isHolding ? [this.lock] : [], isQueued: false, blocksClients: this.isHolding });
    return step;
  }

  private end(step: ChangeStep, inTransaction: boolean, failure: ChangeError | undefined): void {
    this.isHolding &&= inTransaction;
    this.log.end(step, inTransaction, failure);
    if (!failure) markRewrites(step, this.done);
    this.done.push(step);
  }

  private logHeard(statements: readonly Statement[]): void {
    let inTransaction = false;
    for (const { sql, at = 0, ms = 0, error } of statements) {
      for (const control of partsOf(sql).map((words) => controlOf(words.split(' '))))
        if (control) inTransaction = control === 'begin';
      const step = this.log.asOf(nowMs() - at, () => this.begin(sql));
      const failure = error && { code: error.code ?? '', message: error.message };
      this.log.asOf(nowMs() - at - ms, () => this.end(step, inTransaction, failure));
    }
  }

  /**
   * The command is given the file through a link to its folder, since the clients use the file itself. Following a
   * link sets its time of access, on a file system that keeps such times.
   */
  async admit(command: string): Promise<Entrance> {
    const link = `${this.file}-folder`;
    const file = join(link, basename(this.file));
    const wasFollowed = async (): Promise<boolean> => (await lstat(link)).atimeMs > 0;
    await symlink(dirname(this.file), link, 'junction');
    await lutimes(link, 0, Date.now() / 1000);
    await stat(file);
    const tells = await wasFollowed();
    await lutimes(link, 0, Date.now() / 1000);
    const step = Object.assign(this.log.begin(command), { isCommand: true });
    const ours = new Set<Statement['connection']>();
    const heard: Statement[] = [];
    const used = new Set<'ours' | 'another'>();
    const hooks = startHooks({
      hear: (line) => {
        if (line.type === 'open' && line.database && basename(line.database) === basename(file))
          ours.add(line.connection);
        if (line.type !== 'statement') return;
        used.add(ours.has(line.connection) ? 'ours' : 'another');
        // A tool reads the catalog and its ledger before it starts, which is no step of the change.
        const hasBegun = heard.length > 0 || partsOf(line.sql).some((words) => !/^(select|pragma)/.test(words));
        if (ours.has(line.connection) && hasBegun) heard.push(line);
      },
    });
    return {
      environment: { ...hooks.environment, KILOHERTZ_DB: file, DATABASE_URL: `sqlite:///${file}` },
      secrets: [],
      wasUsed: async () => {
        this.log.end(step, false);
        await hooks.close();
        if (heard.length > 0) this.log.forget(step);
        this.logHeard(heard);
        if (used.has('ours') || (ours.size > 0 && used.has('another'))) return used.has('ours');
        return tells ? wasFollowed() : undefined;
      },
      [Symbol.asyncDispose]: () => hooks.close().then(() => rm(link, { force: true })),
    };
  }

  look(): Promise<void> {
    return Promise.resolve();
  }

  sizes(): ReturnType<Stage['sizes']> {
    this.walBytes = Math.max(this.walBytes, sizeOf(`${this.file}-wal`) + sizeOf(`${this.file}-journal`));
    return Promise.resolve({ diskBytes: sizeOf(this.file), walBytes: this.walBytes });
  }

  rowsIn(): undefined {
    return undefined;
  }

  saferWay(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return Promise.resolve();
  }
}

export const openSqliteStage: OpenStage = ({ endpoint: { address, settings } }, log) =>
  Promise.resolve(new SqliteStage(address as string, settings.journal_mode === 'WAL', log));

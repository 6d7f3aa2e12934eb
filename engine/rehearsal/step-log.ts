// The steps of a change as they happen, with what was seen of each.
import { maxBy } from '../../core/base/collections.ts';
import { MOST_STEPS } from '../../core/modes/rehearsal/migration.ts';
import type { ChangeError, ChangeStep, Lock } from '../../core/modes/rehearsal/record.ts';
import { withoutQuoted } from '../../core/script/tokens.ts';

/** What the change holds and waits for, at one moment. */
export interface Sight {
  locks: Lock[];
  isQueued: boolean;
  blocksClients: boolean;
}

const LONGEST_SQL = 20_000;
/** A command's loop over rows is one step for each statement of its body. */
const LONGEST_LOOP = 8;
const HARM: Lock['blocks'][] = ['nothing', 'writes to the same rows', 'writes', 'reads and writes'];

const shapeOf = (sql: string): string => withoutQuoted(sql, '?').replace(/\b\d+\b/g, '?');
const harmOf = ({ blocks }: Lock): number => HARM.indexOf(blocks);

export class StepLog {
  private readonly all: ChangeStep[] = [];
  private nowMs: () => number;
  private readonly shapes = new Map<ChangeStep, string>();
  /** With when each began its latest call. */
  private readonly running = new Map<ChangeStep, number>();
  /** The steps of the transaction that is open. */
  private transaction: ChangeStep[] = [];
  private lookedMs = 0;

  constructor(nowMs: () => number) {
    this.nowMs = nowMs;
  }

  /** As they stand now. */
  get steps(): ChangeStep[] {
    const nowMs = this.nowMs();
    return this.all.map((step) => {
      const beganMs = this.running.get(step);
      return beganMs === undefined ? { ...step } : { ...step, toMs: nowMs, ms: step.ms + nowMs - beganMs };
    });
  }

  /** The step that runs, or whose transaction waits for its next statement. */
  get current(): ChangeStep | undefined {
    return [...this.running.keys()].at(-1) ?? this.transaction.at(-1);
  }

  /** A step with no `line` comes from a command. */
  begin(sql: string, line?: number): ChangeStep {
    const nowMs = (this.lookedMs = this.nowMs());
    const idle = this.transaction.at(-1);
    if (idle) idle.toMs = nowMs;
    const step = (line === undefined && this.repeated(sql)) || this.add(sql, line, nowMs);
    step.calls++;
    this.running.set(step, nowMs);
    return step;
  }

  /** Logs what was heard of afterwards. */
  asOf<T>(agoMs: number, entry: () => T): T {
    const { nowMs } = this;
    const thenMs = nowMs() - agoMs;
    this.nowMs = () => thenMs;
    const result = entry();
    this.nowMs = nowMs;
    return result;
  }

  skip(sql: string, line: number): void {
    this.add(sql, line, this.nowMs());
  }

  /** Only the latest step can go, since others have been numbered. */
  forget(step: ChangeStep): void {
    if (this.all.at(-1) === step && this.shapes.delete(step)) this.all.pop();
  }

  /** Returns the steps that have committed or rolled back with it. */
  end(step: ChangeStep, inTransaction: boolean, error?: ChangeError): ChangeStep[] {
    step.toMs = this.nowMs();
    step.ms += Math.max(0, step.toMs - (this.running.get(step) ?? step.toMs));
    step.error ??= error;
    this.running.delete(step);
    // A COMMIT holds to its end all that its transaction took, and is too quick to be seen.
    const before = this.transaction.at(-1);
    if (before?.locks) this.addLocks(step, before.locks);
    const steps = [...this.transaction.filter((each) => each !== step), step];
    this.transaction = inTransaction ? steps : [];
    return inTransaction ? [] : steps;
  }

  see(step: ChangeStep, { locks, isQueued, blocksClients }: Sight): void {
    const nowMs = this.nowMs();
    if (isQueued) step.queuedMs += nowMs - this.lookedMs;
    this.lookedMs = nowMs;
    step.blockedClients ||= blocksClients;
    this.addLocks(step, locks);
  }

  /** Keeps the most harmful lock on each table. */
  private addLocks(step: ChangeStep, locks: readonly Lock[]): void {
    const earlier = this.transaction.filter((each) => each !== step);
    const byTable = Map.groupBy([...(step.locks ?? []), ...locks], ({ table }) => table);
    step.locks = [...byTable.values()]
      .map((ofTable): Lock => {
        const { table, mode, blocks } = maxBy(ofTable, harmOf)!;
        const taker = earlier.find((each) => each.locks?.some((lock) => lock.table === table && lock.mode === mode));
        return { table, mode, blocks, takenBy: taker && this.all.indexOf(taker) + 1 };
      })
      .sort((a, b) => harmOf(b) - harmOf(a));
  }

  private repeated(sql: string): ChangeStep | undefined {
    if (this.all.length >= MOST_STEPS) return this.all.at(-1);
    const shape = shapeOf(sql.slice(0, LONGEST_SQL));
    const isRows = /^\s*(select|insert|update|delete|with|savepoint|release|fetch)\b/i.test(shape);
    return isRows ? this.all.slice(-LONGEST_LOOP).find((step) => this.shapes.get(step) === shape) : undefined;
  }

  private add(whole: string, line: number | undefined, nowMs: number): ChangeStep {
    const sql = line === undefined ? whole.slice(0, LONGEST_SQL) : whole;
    const times = { fromMs: nowMs, toMs: nowMs, ms: 0, queuedMs: 0, stallMs: 0 };
    const step = { sql, line, calls: 0, ...times, blockedClients: false, rewrote: [], held: [] };
    this.shapes.set(step, shapeOf(sql));
    this.all.push(step);
    return step;
  }
}

import { createControl } from '../../core/contracts/shared-memory.ts';
import type { Reply, SeriesSpec } from '../../workers/messages.ts';
import { unlessAborted } from '../os/waiting.ts';
import { NO_TIMEOUT_MS } from '../sampling/open-window.ts';
import { Thread } from '../sampling/threads.ts';

/** A connection to the scratch database that is no client's. It has its own thread, since a SQLite statement blocks. */
export class Session implements AsyncDisposable {
  inTransaction = false;
  private readonly thread = new Thread();
  private readonly signal: AbortSignal;

  private constructor(signal: AbortSignal) {
    this.signal = signal;
  }

  static async open(spec: SeriesSpec, signal: AbortSignal): Promise<Session> {
    const session = new Session(signal);
    const series = { ...spec.series, driver: 'tuned' as const, readOnly: false };
    const job = { spec: { ...spec, series, timeoutMs: NO_TIMEOUT_MS }, thread: 0, control: createControl() };
    await unlessAborted(session.thread.call('openSession', job), signal).catch(async (error: unknown) => {
      await session[Symbol.asyncDispose]();
      throw error;
    });
    return session;
  }

  async run(sql: string, whose: 'ours' | 'users', copied?: string): Promise<Reply> {
    const reply = await unlessAborted(this.thread.call('runInSession', sql, whose, copied), this.signal);
    this.inTransaction = reply.inTransaction;
    return reply;
  }

  async query(sql: string): Promise<string[][]> {
    const { rows, failure } = await this.run(sql, 'ours');
    if (failure) throw new Error(`The scratch database could not be read: ${failure.message}.`);
    return rows;
  }

  /** A thread that is stuck in a statement is left to the end of the engine's process. */
  async [Symbol.asyncDispose](): Promise<void> {
    await unlessAborted(this.thread.call('exit'), this.signal).catch(() => {});
  }
}

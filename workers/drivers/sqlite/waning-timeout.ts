import type Database from 'better-sqlite3';

const TRIM_EVERY_MS = 20;

/**
 * SQLite's busy handler knows no deadline, and many writers that sleep in step take half a second to drain. So a
 * connection's timeout shrinks to what is left of the window, and never to less.
 */
export class WaningTimeout {
  nextTrimMs = Infinity;
  /** From then on, a wait that fails may have been cut short. */
  cutAtMs = Infinity;
  private readonly database: Database.Database;
  private readonly fullMs: number;
  private currentMs: number;

  /** With a `fullMs` of 0 it does nothing. */
  constructor(database: Database.Database, fullMs: number) {
    this.database = database;
    this.currentMs = this.fullMs = fullMs;
  }

  /** Called once the connection has written. Before that, a lock that is never let go must show as an error. */
  begin(): void {
    if (this.nextTrimMs === Infinity && this.fullMs > 0) this.nextTrimMs = 0;
  }

  trim(nowMs: number, deadlineMs: number): void {
    const wantedMs = Math.min(this.fullMs, Math.max(0, Math.ceil(deadlineMs - nowMs)) + 1);
    if (wantedMs !== this.currentMs) this.database.exec(`PRAGMA busy_timeout = ${wantedMs}`);
    this.currentMs = wantedMs;
    this.cutAtMs = wantedMs < this.fullMs ? deadlineMs : Infinity;
    this.nextTrimMs = Math.min(nowMs + TRIM_EVERY_MS, deadlineMs);
  }
}

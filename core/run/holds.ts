// The slow and the failed operations of a window, in bounded memory. Those that are alike merge, and the longest of
// them is kept exactly.

/** One operation, and how many it stands for. Moments count from the window's start. */
export interface Hold {
  script: number;
  /** Absent if they succeeded. */
  code?: string;
  count: number;
  dueMs: number;
  /** Of that time, what went on waiting for a client or a connection. */
  waitedMs: number;
  endedMs: number;
}

const SHORTEST_MS = 2;
const FIRST_BIN_MS = 10;
export const MOST_HOLDS = 20_000;

export const latencyOf = ({ dueMs, endedMs }: Hold): number => endedMs - dueMs;

export class HoldLog {
  private holds = new Map<string, Hold>();
  private binMs = FIRST_BIN_MS;

  see(script: number, code: string | undefined, dueMs: number, waitedMs: number, endedMs: number): void {
    if (code === undefined && endedMs - dueMs < SHORTEST_MS) return;
    this.add({ script, code, count: 1, dueMs, waitedMs, endedMs });
    while (this.holds.size > MOST_HOLDS && this.binMs < endedMs) {
      const all = this.list();
      this.holds = new Map();
      this.binMs *= 2;
      for (const hold of all) this.add(hold);
    }
  }

  list(): Hold[] {
    return [...this.holds.values()];
  }

  private add(hold: Hold): void {
    const doublings = Math.floor(Math.log2(latencyOf(hold)));
    const key = `${hold.script} ${hold.code} ${Math.floor(hold.dueMs / this.binMs)} ${doublings}`;
    const alike = this.holds.get(key);
    const longest = alike && latencyOf(alike) > latencyOf(hold) ? alike : hold;
    this.holds.set(key, { ...longest, count: hold.count + (alike?.count ?? 0) });
  }
}

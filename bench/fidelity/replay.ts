// A recording's own statements, sent again faster by the stock driver, with nothing of derive or the engine in between.
// A connection is held through the application's pauses inside a transaction, as it was when they were recorded.
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import pg from 'pg';
import { clockMs } from '../../core/base/clock.ts';
import { ascending } from '../../core/base/collections.ts';
import type { Line, Statement } from '../../engine/recording/format.ts';

const WINDOW_MS = 4000;
const BISECTIONS = 5;
/** Rows are fetched and left as text. */
const AS_TEXT = { getTypeParser: () => (text: string) => text };

/** Of a recording with one connection. */
function transactionsIn(recording: string): Statement[][] {
  const lines = readFileSync(recording, 'utf8').trim().split('\n');
  const transactions: Statement[][] = [];
  let isOpen = false;
  for (const line of lines.map((text) => JSON.parse(text) as Line)) {
    if (line.type !== 'statement') continue;
    if (!isOpen) transactions.push([]);
    transactions.at(-1)?.push(line);
    isOpen = /^begin\b/i.test(line.sql) || (isOpen && !/^(commit|rollback(?! to))\b/i.test(line.sql));
  }
  return transactions;
}

async function slept(ms: number): Promise<number> {
  const beforeMs = clockMs();
  await delay(ms);
  return clockMs() - beforeMs;
}

export interface Replayed {
  /** How many times a second the whole recording was got through, within the goal. */
  passesPerSecond: number;
  failedShare: number;
}

export async function replayedCapacity(
  url: string,
  recording: string,
  clients: number,
  p99Ms: number,
): Promise<Replayed> {
  const transactions = transactionsIn(recording);
  const connections = Array.from({ length: clients }, () => new pg.Client({ connectionString: url, types: AS_TEXT }));
  let [sent, failed] = [0, 0];
  // Each plays its own stretch, in order. Sent side by side, one request's transactions would wait for each other's locks.
  const places = connections.map((_, at) => Math.floor((at * transactions.length) / clients));

  async function windowAt(perSecond: number): Promise<{ perSecond: number; p99Ms: number }> {
    const [startMs, latenciesMs] = [clockMs(), [] as number[]];
    let begun = 0;
    async function work(connection: pg.Client, own: number): Promise<void> {
      while (clockMs() - startMs < WINDOW_MS) {
        const dueMs = startMs + (1000 * begun++) / perSecond;
        const place = (places[own] = (places[own] ?? 0) + 1);
        const statements = transactions[place % transactions.length] ?? [];
        if (dueMs - clockMs() >= 1) await delay(dueMs - clockMs());
        let [owedMs, endedAtMs] = [0, statements[0]?.at ?? 0];
        for (const { sql, values, at = 0, ms = 0 } of statements) {
          owedMs += at - endedAtMs;
          endedAtMs = at + ms;
          if (owedMs >= 1) owedMs -= await slept(owedMs);
          sent++;
          await connection.query({ text: sql, values: values as unknown[], rowMode: 'array' }).catch(() => failed++);
        }
        latenciesMs.push(clockMs() - dueMs);
      }
    }
    await Promise.all(connections.map(work));
    const slowMs = ascending(latenciesMs)[Math.floor(latenciesMs.length * 0.99)] ?? Infinity;
    return { perSecond: (1000 * latenciesMs.length) / WINDOW_MS, p99Ms: slowMs };
  }

  await Promise.all(connections.map((connection) => connection.connect()));
  try {
    let [held, missed] = [0, (await windowAt(Infinity)).perSecond];
    for (let step = 0; step < BISECTIONS; step++) {
      const rate = (held + missed) / 2;
      const holds = async (): Promise<boolean> => (await windowAt(rate)).p99Ms <= p99Ms;
      // A bisection never comes back from a miss, and one stall of the machine is enough for that.
      if ((await holds()) || (await holds())) held = rate;
      else missed = rate;
    }
    return { passesPerSecond: held / transactions.length, failedShare: failed / sent };
  } finally {
    await Promise.all(connections.map((connection) => connection.end()));
  }
}

// What a user has after half a minute, on a quiet machine and with every core busy.
import { Worker } from 'node:worker_threads';
import { formatFigure } from '../core/base/format.ts';
import { gapOf, isWon } from '../core/conclusions/contrasts.ts';
import { answerOf } from '../core/conclusions/index.ts';
import { parsePlan } from '../core/plan/plan.ts';
import type { Run } from '../core/run/run.ts';
import { HOST } from '../engine/os/machine.ts';
import { askedIn, presetPlan, timeTries, timeUntil, TRIES } from './auto.ts';
import { report } from './harness.ts';

const WIDE_GAP = 3;
const CAPACITY_BUDGET_MS = 30_000;

const WITH_INDEX = parsePlan({
  workloads: [
    {
      name: 'orders',
      setup: `CREATE TABLE orders (id integer PRIMARY KEY, customer int);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60000)
        INSERT INTO orders SELECT i, i % 6000 FROM n;`,
      scripts: [{ name: 'find', sql: '\\set c random(0, 5999)\nSELECT id FROM orders WHERE customer = :c' }],
    },
  ],
  databases: 'postgres',
  clients: 4,
  variants: [{ name: 'index', sql: 'CREATE INDEX by_customer ON orders (customer)' }],
});

const hasWinner = (run: Run): boolean => askedIn(run).some(({ levels }) => levels.some(isWon));

/** Once every level has been measured. */
function settlesWideGaps(run: Run): boolean {
  const levels = askedIn(run).flatMap((contrast) => contrast.levels);
  const isWhole = levels.length >= run.workloads.length * run.plan.clients.length;
  return isWhole && hasWinner(run) && levels.every((level) => isWon(level) || gapOf(level) < WIDE_GAP);
}

async function confirmIndex(name: string): Promise<void> {
  const { run, seconds } = await timeTries(WITH_INDEX, hasWinner);
  report(`an index confirmed, ${name} (s)`, seconds, { atMost: 20 }, answerOf(run).headline);
}

export async function firstAnswer(): Promise<void> {
  const quiet = await timeTries(presetPlan('tour'), settlesWideGaps);
  report('the tour settles each threefold gap (s)', quiet.seconds, { atMost: 30 }, answerOf(quiet.run).headline);
  await confirmIndex('quiet');

  const shares: number[] = [];
  while (shares.length < TRIES) {
    const plan = { ...presetPlan('capacity'), budgetMs: CAPACITY_BUDGET_MS };
    const { measuringMs } = await timeUntil(plan, ({ status }) => status === 'done');
    shares.push(measuringMs / CAPACITY_BUDGET_MS);
  }
  report('a capacity search / its budget', shares, { atMost: 1 }, `at worst ${formatFigure(Math.max(...shares))}`);

  const spinners = Array.from({ length: HOST.cores }, () => new Worker('for (;;);', { eval: true }));
  try {
    const busy = await timeTries(presetPlan('tour'), hasWinner);
    report('the tour names a winner, busy (s)', busy.seconds, { atMost: 45 }, answerOf(busy.run).headline);
    await confirmIndex('busy');
  } finally {
    await Promise.all(spinners.map((spinner) => spinner.terminate()));
  }
}

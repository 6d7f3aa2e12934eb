// Planted faults that a tuning must find or decline within 3 minutes, and searches in which there is nothing to find.
import { formatFigure, formatTimeSpan } from '../core/base/format.ts';
import { DIALECTS, type Dialect } from '../core/databases/index.ts';
import type { PlanInput } from '../core/plan/plan.ts';
import type { Tuning } from '../core/tuning/tuning.ts';
import { report, runHere } from './harness.ts';

const IDLE_RUNS = 10;
const ORDERS = `CREATE TABLE orders (id integer PRIMARY KEY, customer int, shop int, note text);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60000)
INSERT INTO orders SELECT i, i % 251, i % 241, 'A note of some fifty characters, to give it a width' FROM n;`;
const FEW_ORDERS = ORDERS.replace('60000', '100');

const draw = '\\set c random(0, 250)\n\\set s random(0, 240)\n\\set id random(1, 59000)\n';
const workload = (setup: string, ...scripts: [sql: string, weight?: number][]): PlanInput => ({
  workloads: [
    {
      name: 'planted',
      setup,
      scripts: scripts.map(([sql, weight], at) => ({ name: `s${at}`, sql: draw + sql, weight })),
    },
  ],
});
const has =
  (pattern: RegExp) =>
  ({ changes }: Tuning) =>
    changes.some(({ id }) => pattern.test(id));
const SCATTERED = 'SELECT count(note) FROM orders WHERE id IN (:id, :id + 300, :id + 600, :id + 900, :id / 2, :id / 3)';

const casesFor = (database: Dialect): [name: string, plan: PlanInput, isRight: (tuning: Tuning) => boolean][] => [
  [
    'a missing index',
    workload(ORDERS, ['SELECT max(note) FROM orders WHERE customer = :c']),
    has(/^orders\(customer\)$/),
  ],
  [
    'a missing composite index',
    workload(`${ORDERS} CREATE INDEX by_customer ON orders (customer);`, [
      'SELECT note FROM orders WHERE customer = :c AND shop = :s',
    ]),
    has(/^orders\(customer, shop\)$/),
  ],
  [
    'an index not worth its writes',
    workload(
      FEW_ORDERS,
      ['UPDATE orders SET customer = :id + id WHERE id <= 40', 3],
      ['SELECT count(*) FROM orders WHERE customer = :c'],
    ),
    ({ changes, field }) => field.some(({ kind }) => kind === 'index') && changes.every(({ kind }) => kind !== 'index'),
  ],
  [
    'a cache far too small',
    {
      ...workload(ORDERS, [SCATTERED]),
      settings: database === 'sqlite' ? { cache_size: 1 } : { shared_buffers: '128kB' },
    },
    has(/^(cache_size|mmap_size|shared_buffers)=/),
  ],
  [
    'a pool far too small',
    {
      ...workload(ORDERS, ['BEGIN;\nSELECT note FROM orders WHERE id = :id;\n\\sleep 1 ms\nCOMMIT;']),
      accesses: 'pool:1',
      clients: 8,
    },
    has(/^pool:/),
  ],
];

async function tune(database: Dialect, plan: PlanInput): Promise<Tuning> {
  const base: PlanInput = { databases: [database], clients: 1, durability: 'relaxed', budgetMs: '3m', tune: {} };
  return (await runHere({ ...base, ...plan })).tuning!;
}

export async function tuning(): Promise<void> {
  for (const database of DIALECTS)
    for (const [name, plan, isRight] of casesFor(database)) {
      const result = await tune(database, plan);
      const changes = result.changes.map(({ id }) => id).join(' + ') || 'no change';
      const detail = `${changes}, ${formatFigure(result.gain)}× in ${formatTimeSpan(result.spentMs)}`;
      report(`${database}, ${name}: right`, [Number(isRight(result))], { atLeast: 1 }, detail);
    }
}

export async function idleTuning(): Promise<void> {
  const variants = ['a', 'b', 'c', 'd'].map((name) => ({ name, sql: `CREATE TABLE unused_${name} (n int)` }));
  const plan = { ...workload(FEW_ORDERS, ['SELECT note FROM orders WHERE id = 1 + :c % 100']), variants };
  let recommended = 0;
  for (let run = 0; run < IDLE_RUNS; run++) {
    const { changes } = await tune(DIALECTS[run % 2]!, { ...plan, tune: { skip: ['pragma', 'setting'] } });
    recommended += Number(changes.length > 0);
  }
  // At 5 % each, two or more in ten happen once in twelve tries.
  report(`changes recommended in ${IDLE_RUNS} idle searches`, [recommended], { atMost: 1 });
}

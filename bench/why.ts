import { formatKhz, formatShare } from '../core/base/format.ts';
import { parsePlan, type PlanInput } from '../core/plan/plan.ts';
import { pointsOf, type Point } from '../core/run/points.ts';
import { khzOf } from '../core/run/sample.ts';
import { SHARES } from '../core/run/waits.ts';
import { whyOf, type Bottleneck } from '../core/why/shares.ts';
import { withPreparedPlan } from '../engine/sampling/prepared-plan.ts';
import { Sampler } from '../engine/sampling/sampler.ts';
import { alternate, report, runHere, SILENT } from './harness.ts';

const BOTH = ['sqlite', 'postgres'];
const BRIEF = { durationMs: 700, warmupMs: 150, repeats: 3 };
/** Well beyond what two runs of one plan differ by. */
const LEAST_GAIN = 1.1;

const ACCOUNTS = `CREATE TABLE accounts (id integer PRIMARY KEY, owner integer NOT NULL, balance integer NOT NULL);
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000) INSERT INTO accounts SELECT i, i, 0 FROM n;`;
const onAccounts = (sql: string): PlanInput['workloads'] => [
  { name: 'accounts', setup: ACCOUNTS, scripts: [{ name: 'one', sql: `\\set id random(1, :rows)\n${sql};` }] },
];
const vary = (name: string, ...values: string[]): PlanInput => ({ vary: [{ name, values }] });

/** Each plan has the cause in its first series, and not in its second. */
const PLANTED: [cause: string, bottleneck: Bottleneck, databases: string[], plan: PlanInput][] = [
  // SQLite locks the whole file, so to it every row is the same one.
  [
    'one hot row',
    'lock',
    ['postgres'],
    {
      workloads: onAccounts('UPDATE accounts SET balance = balance + 1 WHERE id = :id'),
      clients: 16,
      ...vary('rows', '1', '50000'),
    },
  ],
  [
    'flush on every commit',
    'flush',
    BOTH,
    { workloads: ['insert-user'], clients: 1, ...vary('durability', 'full', 'none') },
  ],
  [
    'a full scan',
    'cpu',
    BOTH,
    {
      workloads: onAccounts('SELECT balance FROM accounts WHERE :column = :id'),
      variables: { rows: 50000 },
      clients: 4,
      ...vary('column', 'owner', 'id'),
    },
  ],
  [
    'many writers',
    'lock',
    ['sqlite'],
    { workloads: ['write-post'], clients: 64, concurrency: 'tasks', accesses: 'direct,rwlock' },
  ],
  [
    'a pool too small',
    'access',
    BOTH,
    {
      workloads: onAccounts('SELECT balance FROM accounts WHERE owner = :id'),
      variables: { rows: 50000 },
      clients: 8,
      ...vary('pool', '1', '8'),
    },
  ],
  [
    '5 ms of latency',
    'network',
    ['postgres'],
    { workloads: ['read-post'], clients: 4, ...vary('latency', '5ms', '0ms') },
  ],
  [
    'select 1',
    'client',
    BOTH,
    { workloads: ['select-1'], clients: 8, threads: 1, ...vary('driver', 'stock', 'tuned') },
  ],
];

async function plantedCauses(): Promise<void> {
  for (const [cause, bottleneck, databases, plan] of PLANTED) {
    for (const database of databases) {
      const [planted, removed] = pointsOf(await runHere({ ...BRIEF, ...plan, databases: [database] })) as [
        Point,
        Point,
      ];
      const { shares } = whyOf(planted.samples)!;
      const nextLargest = Math.max(...SHARES.map((share) => (share === bottleneck ? 0 : shares[share])));
      const name = `${cause}, ${database}:`;
      report(
        `${name} lead of ${bottleneck}`,
        [shares[bottleneck] - nextLargest],
        { atLeast: 0 },
        `${formatShare(shares[bottleneck])} of the time`,
      );
      report(
        `${name} without / with`,
        [removed.khz / planted.khz],
        { atLeast: LEAST_GAIN },
        `${formatKhz(removed.khz)} against ${formatKhz(planted.khz)}`,
      );
    }
  }
}

/** Where watching has most to do, or the least to hide behind. */
const WATCHED: [workload: string, database: string, clients: number][] = [
  ['read-post', 'sqlite', 64],
  ['write-post', 'sqlite', 1],
  ['select-1', 'postgres', 8],
  ['write-post', 'postgres', 64],
];

async function costOfWatching(): Promise<void> {
  for (const [workload, database, clients] of WATCHED) {
    const plan = parsePlan({ workloads: [workload], databases: [database], clients });
    await withPreparedPlan({ plan }, SILENT, async (prepared) => {
      const sampler = new Sampler(prepared, { id: 'watching', samples: [] });
      const span = { warmupMs: 100, windowMs: 600, ops: undefined };
      const khzWith = (watch: boolean) => async (): Promise<number> => {
        prepared.resources.context.plan.watch = watch;
        const sample = await sampler.take({ series: prepared.series[0]!, clients, repeat: 0, rate: undefined, span });
        if ((sample.waits !== undefined) !== watch) throw new Error('The switch did not reach the sample.');
        return khzOf(sample);
      };
      await alternate(`${workload} at ${clients}, ${database}: watched / not`, 0.97, khzWith(true), khzWith(false));
    });
  }
}

export async function why(): Promise<void> {
  await plantedCauses();
  await costOfWatching();
}

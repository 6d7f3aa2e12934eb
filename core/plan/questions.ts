// What can be asked of an application, each as a plan with sensible defaults.
import { ascending, unique } from '../base/collections.ts';
import { DIALECTS, type Dialect } from '../databases/index.ts';
import { MAJORS } from '../databases/target.ts';
import { sqlFor } from '../script/sources.ts';
import { USUAL_SUSTAIN_MS } from './one-point.ts';
import type { PlanInput } from './plan.ts';
import { trafficOf } from './traffic.ts';
import type { Workload } from './workload.ts';

export const USUAL_P99_MS = 50;
export const WHAT_IS_SLOW = 'What is slow?';
export const REHEARSE = 'Rehearse a change';
const USUAL_CLIENTS = [1, 4, 16];

export interface Question {
  id: 'headroom' | 'databases' | 'queries' | 'tune' | 'rehearse' | 'upgrade' | 'sustain';
  title: string;
  plan: PlanInput;
}

const databasesOf = ({ scripts }: Workload): Dialect[] =>
  DIALECTS.filter((dialect) => scripts.some(({ sql }) => sqlFor(sql, dialect)));

/** As the application ran, on every database that it has SQL for and that is there. */
export function planFor(workload: Workload, hasPostgres: boolean): PlanInput {
  const all = databasesOf(workload);
  const { origin } = workload;
  return {
    name: workload.name,
    workloads: [workload],
    databases: all.filter((dialect) => hasPostgres || dialect === 'sqlite' || all.length === 1),
    accesses: ['direct'],
    durability: origin ? origin.durability : 'relaxed',
    concurrency: origin?.concurrency,
    effort: 'auto',
  };
}

export const runNameFor = (application: string, title: string): string => `${application.slice(0, 160)}: ${title}`;

/** Those that suit it, in the order in which people ask them. */
export function questionsFor(workload: Workload, hasPostgres: boolean): Question[] {
  const base = planFor(workload, hasPostgres);
  const all = [base.databases ?? []].flat();
  const traffic = trafficOf(workload);
  const clients = ascending(unique([...USUAL_CLIENTS, traffic?.connections ?? 1]));
  const own = {
    databases: all.filter((each) => each === (workload.origin?.database ?? all[0])),
    clients: [traffic?.connections ?? 4],
  };
  const ask = (id: Question['id'], title: string, plan: PlanInput): Question => ({
    id,
    title,
    plan: { ...base, name: runNameFor(workload.name, title), ...plan },
  });
  return [
    ask('headroom', 'How much more can it take?', { capacity: true, p99Ms: USUAL_P99_MS, clients }),
    ...(all.length > 1 ? [ask('databases', 'SQLite or PostgreSQL?', { clients })] : []),
    ask('queries', WHAT_IS_SLOW, { ...own, clients: [1], effort: 'standard', headline: 'query' }),
    ask('tune', 'Make it faster', { ...own, tune: {} }),
    ask('rehearse', REHEARSE, { ...own, clients: undefined }),
    ...(all.includes('postgres') && workload.origin?.database !== 'sqlite'
      ? [
          ask('upgrade', 'Is the upgrade safe?', {
            databases: ['postgres', `postgres@${MAJORS.newest}`],
            clients: own.clients,
          }),
        ]
      : []),
    ask('sustain', 'Will it last?', { ...own, sustainMs: USUAL_SUSTAIN_MS, traffic: traffic && 1 }),
  ];
}

import { InputError } from '../base/errors.ts';
import type { Host } from '../databases/database.ts';
import { databaseOf } from '../databases/index.ts';
import { targetKind } from '../databases/target.ts';
import type { Series } from '../run/run.ts';
import { agentCount, MAX_AGENTS } from './machines.ts';
import type { Plan } from './plan.ts';

/** Only the host knows its cores, so it is left to refuse a plan that asks for too many. */
export const hostFor = ({ on }: Plan, here: Host): Host => (on ? { ...here, platform: 'linux', cores: 4096 } : here);

/** Refuses load from agents where they would have nothing to connect to. */
export function checkAgents(plan: Plan, all: readonly Series[]): void {
  if (!plan.loadFrom) return;
  if (agentCount(plan) > MAX_AGENTS)
    throw new InputError(
      `A run can have ${MAX_AGENTS} agents, and this has ${agentCount(plan)}. Use fewer.`,
      'loadFrom',
    );
  const hidden = all.find(({ http, target }) => !http && targetKind(target) !== 'server');
  if (!hidden) return;
  throw new InputError(
    databaseOf(hidden).isEmbedded
      ? 'A SQLite file can be opened only on its own machine, so other machines cannot load it. Put it behind HTTP (--http), or run the whole plan on the other machine (--on).'
      : 'The throwaway PostgreSQL server takes connections only from its own machine. Give a postgres:// URL, or put it behind HTTP (--http).',
    'loadFrom',
  );
}

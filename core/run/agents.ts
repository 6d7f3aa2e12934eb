import { groupsOf, mean } from '../base/collections.ts';
import type { AgentPart, Sample } from './sample.ts';

/** Each agent's parts in these samples. */
export const partsByAgent = (samples: readonly Sample[]): [AgentPart, ...AgentPart[]][] =>
  groupsOf(
    samples.flatMap(({ agents = [] }) => agents),
    ({ name }) => name,
  );

/** Undefined where the clients were not on agents. */
export function agentsRoundTripMs(samples: readonly Sample[]): number | undefined {
  const parts = samples.flatMap(({ agents = [] }) => agents);
  return parts.length > 0 ? mean(parts.map(({ roundTripMs }) => roundTripMs)) : undefined;
}

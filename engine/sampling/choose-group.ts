import type { SeriesSpec } from '../../workers/messages.ts';
import { agentClients } from './agent-group.ts';
import { behindServer, ownClients, type ClientGroup } from './client-group.ts';
import type { Resources } from './resources.ts';

export function clientGroupFor(resources: Resources, spec: SeriesSpec, clients: number): ClientGroup {
  const { agents, context } = resources;
  // Clients never run the set-up, and it may be megabytes for each of them to be sent.
  const lean = { ...spec, workload: { ...spec.workload, setup: '' } };
  const load = agents ? agentClients(agents, context.signal, lean, clients) : ownClients(resources, lean, clients);
  return spec.series.http === true ? behindServer(resources, lean, clients, load) : load;
}

// Where the load came from, if from other machines.
import { maxBy, mean } from '../base/collections.ts';
import { formatFigure, formatMs, plural } from '../base/format.ts';
import { table, type Block } from '../export/blocks.ts';
import { partsByAgent } from '../run/agents.ts';
import type { Run } from '../run/run.ts';
import type { AgentPart } from '../run/sample.ts';
import { kind } from './statement.ts';

const most = (parts: readonly AgentPart[], of: (part: AgentPart) => number): number => of(maxBy(parts, of)!);

export const fromAgents = kind(
  ({ samples }) => (samples.some(({ agents }) => agents) ? [samples] : []),
  (samples, { series }) => {
    const parts = samples.flatMap(({ agents = [] }) => agents);
    const count = maxBy(samples, ({ agents = [] }) => agents.length)!.agents!.length;
    const together = ` They began within ${formatMs(most(parts, (part) => part.beganMs))} of each other, on clocks matched to ${formatMs(most(parts, (part) => part.clockErrorMs))}.`;
    const farthest = formatMs(most(parts, (part) => part.roundTripMs));
    const hasOwn = count > 1 && series.some(({ http, access }) => !http && access !== 'direct');
    return {
      place: 'qualifies',
      text: `The load came from ${plural(count, 'agent')}, at most ${farthest} from the server and back.${count > 1 ? together : ''}${hasOwn ? ' Each had a lock, pool or queue of its own.' : ''}`,
    };
  },
);

/** A row for each agent, with the most that it had in any sample. */
export function agentBlocks({ samples }: Run): Block[] {
  const rows = partsByAgent(samples).map((parts) => [
    parts[0].name,
    String(most(parts, ({ clients }) => clients)),
    `${formatFigure(most(parts, ({ cpu }) => cpu.clients))} of ${parts[0].cpu.available}`,
    formatFigure(mean(parts.map(({ roundTripMs }) => roundTripMs))),
    formatFigure(most(parts, ({ beganMs }) => beganMs)),
  ]);
  const titles = ['Agent', 'Most clients', 'Most cores', 'Round trip ms', 'Latest start ms'];
  const columns = titles.map((title, index) => ({ title, numeric: index > 0 }));
  return rows.length > 0 ? [table({ columns, rows })] : [];
}

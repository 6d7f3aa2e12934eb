import { oneLine } from '../core/base/text.ts';
import type { Block } from '../core/export/blocks.ts';
import { shellWord } from '../core/plan/command.ts';
import type { Run } from '../core/run/run.ts';
import { experimentFor } from '../core/why/experiments.ts';
import type { Explanation } from '../core/why/explanation.ts';

/** For each bottleneck, the command that would confirm it. `name` is how that command is to find the run. */
export function confirmingBlocks(run: Run, explanations: readonly Explanation[], name = run.id): Block[] {
  const lines = explanations.flatMap((explanation) => {
    const offer = experimentFor(explanation, run);
    const { series, clients } = explanation.point;
    const words = [
      ...['kilohertz', 'why', name === 'last' ? run.id : name],
      ...(run.series.length > 1 ? ['--series', String(series.id + 1)] : []),
      ...['--clients', String(clients), '--confirm'],
      ...(series.inPlace ? ['--in-place'] : []),
    ];
    return offer ? `${words.map(shellWord).join(' ')}  # ${oneLine(offer.label)}` : [];
  });
  return lines.length > 0 ? [{ kind: 'code', text: ['To confirm the bottleneck:', ...lines].join('\n  ') }] : [];
}

import { fromAgents } from '../../conclusions/agents.ts';
import { asked } from '../../conclusions/asked.ts';
import { bottlenecks } from '../../conclusions/bottlenecks.ts';
import { builtInOnFile } from '../../conclusions/built-in-on-file.ts';
import { concurrencyCaveats } from '../../conclusions/concurrency.ts';
import { bests, collapses, fewTimed } from '../../conclusions/curves.ts';
import { goals } from '../../conclusions/goal-text.ts';
import type { Kind } from '../../conclusions/statement.ts';
import { variantEffects } from '../../conclusions/variant-effects.ts';
import { winners } from '../../conclusions/winners.ts';
import type { ModeView } from '../view.ts';

/** What can be said of any points, after the answer itself. */
export const ABOUT_POINTS: Kind[] = [
  variantEffects,
  bottlenecks,
  collapses,
  fromAgents,
  builtInOnFile,
  concurrencyCaveats,
  fewTimed,
];

export const sweepView: ModeView = { answer: [goals, asked, winners, bests, ...ABOUT_POINTS] };

import { askedComparison } from '../conclusions/contrasts.ts';
import type { Answer, Sentence } from '../conclusions/statement.ts';
import type { Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { paragraph, table, type Block } from './blocks.ts';
import { changesTable } from './tables.ts';
import { modeOf } from '../modes/index.ts';

const textsOf = (sentences: readonly Sentence[]): string[] => sentences.map(({ text }) => text);

/** The part that is always shown. */
export function answerBlocks({ headline, figures, overturning, sentences }: Answer): Block[] {
  return [
    ...(headline ? [{ kind: 'headline', text: `${headline}.` } as const] : []),
    ...(figures.length > 0 ? [{ kind: 'figures', figures } as const] : []),
    ...textsOf(overturning).map((text): Block => ({ kind: 'warning', text })),
    ...textsOf(sentences).map(paragraph),
  ];
}

export const qualificationBlocks = ({ qualifications }: Answer): Block[] =>
  qualifications.length > 0 ? [{ kind: 'folded', title: 'Details', items: textsOf(qualifications) }] : [];

/** The verdicts that the answer rests on, and with `hasBoth` those on the other of throughput and p99. */
export function verdictBlocks(run: Run, points: readonly Point[], hasBoth: boolean): Block[] {
  const comparison = askedComparison(run, points);
  if (comparison.rows.length === 0 || modeOf(run.plan).makesChanges) return [];
  const metrics = comparison.metric === 'khz' ? (['khz', 'p99'] as const) : (['p99', 'khz'] as const);
  return metrics.slice(0, hasBoth ? 2 : 1).map((metric) => table(changesTable(comparison, metric)));
}

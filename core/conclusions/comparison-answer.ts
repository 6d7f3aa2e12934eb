import type { Comparison } from './compare.ts';
import { cautionsText, summaryText } from './comparison-text.ts';
import { rentStatements } from './rent.ts';
import { arrange, type Answer, type Statement } from './statement.ts';

export function comparisonAnswer(comparison: Comparison): Answer {
  const { rate } = comparison.sides[0]!.run.plan;
  return arrange(
    [
      ...rentStatements(comparison),
      ...summaryText(comparison).map((text): Statement => ({ place: 'leads', text })),
      ...cautionsText(comparison).map((text): Statement => ({ place: 'overturns', text })),
    ],
    rate === undefined ? 'khz' : 'p99',
  );
}

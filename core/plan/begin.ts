// `--vary begin=deferred,immediate`: how SQLite's transactions that write begin, whatever their scripts say.
import type { Series } from '../run/run.ts';
import type { Statement } from '../script/statement.ts';

export const BEGIN_MODES = ['deferred', 'immediate'] as const;

/** Undefined where the scripts' own BEGIN is sent. */
export const beginModeOf = ({ varied, variables }: Series): string | undefined =>
  'begin' in variables ? undefined : varied.find(({ name }) => name === 'begin')?.canonical;

/** The statements must know which of them begin a write. */
export function beginAs(series: Series, statements: readonly Statement[]): void {
  const mode = beginModeOf(series);
  if (!mode) return;
  const sql = mode === 'immediate' ? 'BEGIN IMMEDIATE' : 'BEGIN';
  for (const statement of statements)
    if (statement.control === 'begin' && statement.needsWriter && !statement.pasted)
      Object.assign(statement, { sql, text: sql, pieces: [sql] });
}

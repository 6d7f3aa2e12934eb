// A time for a row that is to be swept away, and a later one for the bound that must find only such rows.
import type { Column } from '../catalog.ts';
import { knownIn, type Mention } from './statements.ts';

export const LONG_AGO = { row: "'1980-01-01'", bound: "'1980-01-02'" };
/** A number from here on is taken for a time since 1970. */
const YEAR_2001_SECONDS = 1e9;

/** Undefined unless the column holds times, by its type or by what `mentions` were given. */
export function longAgoFor({ kind }: Column, mentions: readonly Mention[]): typeof LONG_AGO | undefined {
  if (/^(date|timestamp)/.test(kind)) return LONG_AGO;
  const texts = mentions.flatMap(knownIn);
  if (texts.length === 0) return undefined;
  if (kind === 'text') return texts.every((text) => /^\d{4}-\d\d-\d\d/.test(text)) ? LONG_AGO : undefined;
  return texts.every((text) => Number(text) >= YEAR_2001_SECONDS) ? { row: '1', bound: '2' } : undefined;
}

import { withoutQuoted } from './tokens.ts';

export type Control = 'begin' | 'end' | undefined;

const WRITING_WORDS = new Set(['insert', 'update', 'delete', 'merge', 'into', 'share']);
// Keywords that may precede a parenthesis, then functions known to change nothing.
const HARMLESS_BEFORE_PARENTHESIS = new Set(
  `select from where and or not in exists any all some as on using join lateral values over filter group by having when
  then else case between like is union intersect except distinct limit offset array row materialized cast numeric decimal
  varchar char count sum avg min max coalesce nullif greatest least abs round floor ceil ceiling mod power sqrt length
  char_length octet_length lower upper trim ltrim rtrim substr substring replace concat left right repeat md5 position
  now date extract date_trunc date_part to_char to_timestamp random generate_series unnest row_number rank dense_rank lag lead
  array_agg string_agg json_agg jsonb_agg json_build_object jsonb_build_object to_json to_jsonb row_to_json bool_and
  bool_or to_tsvector to_tsquery plainto_tsquery ts_rank pg_sleep current_setting version`.split(/\s+/),
);

export function controlOf(words: readonly string[]): Control {
  const first = words[0] ?? '';
  if (first === 'begin' || first === 'start') return 'begin';
  if (!['commit', 'end', 'rollback', 'abort'].includes(first)) return undefined;
  const staysOpen = words.includes('to') || (words.includes('chain') && !words.includes('no'));
  return staysOpen ? undefined : 'end';
}

/** A function that we do not know may write, so calling one is not plainly a read. */
export function isPlainRead(words: readonly string[]): boolean {
  if (!['select', 'with', 'values', 'table', 'show', '('].includes(words[0] ?? '')) return false;
  return words.every((word, index) => {
    const isCall = words[index + 1] === '(' && /^[\p{L}_"]/u.test(word);
    return !WRITING_WORDS.has(word) && (!isCall || HARMLESS_BEFORE_PARENTHESIS.has(word));
  });
}

/** Both databases take parameters in these statements and in no others. */
export function acceptsParameters(words: readonly string[]): boolean {
  return ['select', 'insert', 'update', 'delete', 'replace', 'merge', 'with', 'values', 'call', '('].includes(
    words[0] ?? '',
  );
}

/** Whether this is a single statement that reads or changes rows, and so has a plan. */
export const isOneQuery = (text: string): boolean =>
  /^(\(|(select|insert|update|delete|replace|merge|with|values|table)\b)/i.test(text) && !text.includes('\\;');

const CHANGES = String.raw`((insert|replace|merge)\s+(or\s+\w+\s+)?into\b|update\s|delete\s+from\b)`;
const STARTS_WITH_CHANGE = new RegExp(String.raw`(^|\\;)\s*${CHANGES}`, 'i');
const CHANGES_AFTER_WITH = new RegExp(String.raw`[()]\s*${CHANGES}`, 'i');

/** What a statement is meant to do with rows. BEGIN, SET, CALL and the like have none to count. */
export function rowEffectOf(text: string): 'changed' | 'returned' | undefined {
  const bare = withoutQuoted(text, '?', true);
  if (STARTS_WITH_CHANGE.test(bare) || (/(^|\\;)\s*with\b/i.test(bare) && CHANGES_AFTER_WITH.test(bare)))
    return 'changed';
  return isOneQuery(bare) ? 'returned' : undefined;
}

// Whether a later sample could feel what an earlier one wrote. Whatever cannot be told from the text counts as felt.
import type { Facts } from '../../core/run/run.ts';

type Statement = Pick<Facts['statements'][number], 'text' | 'writes' | 'scans'>;

const CHANGES_NO_ROW = /^\s*(begin|start|select\b[^]*\bfor\s+(no\s+key\s+|key\s+)?(update|share))\b/i;
const PLAIN_INSERT = /^\s*insert\s+into\s+([^\s(;]+)(?![^]*\b(select|conflict)\b)/i;
const PLAIN_UPDATE = /^\s*update\s+\S+\s+set\s([^]*?)\bwhere\b/i;
/** Any other value may be there already the second time, and SQLite then writes nothing. */
const COUNTER = /^\s*([^\s=]+)\s*=\s*([^\s+-]+)\s*[+-]\s*:?\w+\s*$/;
const FIRST_CONDITION = /\b(where|on|using|by)\b/i;
/** Work that does not show in the rows which come back. */
const HIDES_WORK =
  /\b(count|sum|min|max|avg|total|\w+_agg|group_concat|distinct|exists|offset|over|limit)\b|\(\s*select\b/i;

const bare = (name: string): string =>
  name
    .split('.')
    .at(-1)!
    .replace(/["`[\]\s]/g, '')
    .toLowerCase();
const wordsIn = (text: string): Set<string> => new Set(text.toLowerCase().split(/[^\p{L}\d_$]+/u));

function conditionOf({ text }: Statement): string {
  const at = text.search(FIRST_CONDITION);
  return at < 0 ? '' : text.slice(at);
}

/**
 * `unfelt`: it inserts where nothing reads, or steps a counter by which no row is found. `felt` is all else, but for an
 * insert into a table whose readers do as much work as they return rows: that table is given, and may grow a little.
 */
export function effectOf(write: Statement, all: readonly Statement[]): 'felt' | 'unfelt' | { grows: string } {
  if (!write.writes || CHANGES_NO_ROW.test(write.text)) return 'unfelt';
  const [table, assignments] = [PLAIN_INSERT, PLAIN_UPDATE].map((form) => form.exec(write.text)?.[1]);
  if (table) {
    const readers = all.filter(({ text }) => !PLAIN_INSERT.test(text) && wordsIn(text).has(bare(table)));
    if (readers.some(({ text, scans }) => HIDES_WORK.test(text) || scans?.length)) return 'felt';
    return readers.length > 0 ? { grows: table } : 'unfelt';
  }
  const counters = assignments?.split(',').map((each) => COUNTER.exec(each));
  const conditions = wordsIn(all.map(conditionOf).join(' '));
  const isUnfelt = (counter: RegExpExecArray | null): boolean =>
    !!counter && bare(counter[1]!) === bare(counter[2]!) && !conditions.has(bare(counter[1]!));
  return counters?.every(isUnfelt) ? 'unfelt' : 'felt';
}

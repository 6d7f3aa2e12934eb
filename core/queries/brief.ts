import { oneLine } from '../base/text.ts';
import { abridged } from './shape.ts';

/** Enough of a statement to know it by. */
export function briefSql(text: string): string {
  const [, write] = /^((?:update|insert\s+into|delete\s+from)\s+[^\s(]+)/i.exec(text) ?? [];
  const [, select, from] = /^(select)\b[^(]*?\b(from\s+[^\s(;,]+)/is.exec(text) ?? [];
  return write || from ? oneLine(write ?? `${select} … ${from}`, 48) : abridged(text, 48);
}

import { oneLine } from '../base/text.ts';

/** Enough of a statement to know it by. */
export function briefSql(text: string): string {
  const [, write] = /^((?:update|insert\s+into|delete\s+from)\s+[^\s(]+)/i.exec(text) ?? [];
  const [, select, from] = /^(select)\b[^(]*?\b(from\s+[^\s(;,]+)/is.exec(text) ?? [];
  return oneLine(write ?? (from ? `${select} … ${from}` : text), 48);
}

import type { SqlToken } from './scan.ts';

const BUILT_IN = /^(binary|nocase|rtrim)$/i;

/** A SQLite statement with BINARY for each collation that an application registers, under which no two keys clash. */
export function withBuiltInCollations(tokens: readonly SqlToken[]): { sql: string; replaced: string[] } {
  const replaced: string[] = [];
  let previous = '';
  const texts = tokens.map(({ kind, text }) => {
    if (kind === 'space') return text;
    const name = kind === 'word' ? text : text.slice(1, -1);
    const isOwn = /^collate$/i.test(previous) && !BUILT_IN.test(name);
    previous = text;
    if (isOwn) replaced.push(name);
    return isOwn ? 'BINARY' : text;
  });
  return { sql: texts.join(''), replaced };
}

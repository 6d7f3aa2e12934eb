// The little that derive reads out of SQL text: the columns and the literals that an expression names.
import { unique } from '../core/base/collections.ts';
import type { Dialect } from '../core/databases/index.ts';
import { scan, type SqlToken } from '../core/script/scan.ts';
import type { Column } from './catalog.ts';

export const tokensOf = (text: string, dialect: Dialect): SqlToken[] =>
  [...scan({ name: 'The schema', text }, dialect)].flatMap((command) => (command.kind === 'sql' ? command.tokens : []));

export const textOf = (tokens: readonly SqlToken[]): string =>
  tokens
    .map(({ text }) => text)
    .join('')
    .trim();

export function unquote({ kind, text }: SqlToken): string {
  if (kind !== 'name' && kind !== 'string') return text;
  const closer = text.at(-1)!;
  return text
    .replace(/^e?./i, '')
    .slice(0, -1)
    .replaceAll(closer + closer, closer);
}

export function columnsIn(sql: string, columns: readonly Column[], dialect: Dialect): string[] {
  const tokens = tokensOf(sql, dialect).filter(({ kind }) => kind !== 'space');
  const names = tokens
    .filter(({ kind }, at) => /word|name/.test(kind) && tokens[at - 1]?.text !== '::' && tokens[at + 1]?.text !== '(')
    .map((token) => unquote(token).toLowerCase());
  return columns.map(({ name }) => name).filter((name) => names.includes(name.toLowerCase()));
}

export function literalsIn(sql: string, dialect: Dialect): string[] {
  const tokens = tokensOf(sql, dialect);
  const bare = textOf(tokens.map((token) => (/string|name/.test(token.kind) ? { ...token, text: ' x ' } : token)));
  const numbers = bare.match(/(?<![\w.])-?\d+(\.\d+)?(?!\w)/g) ?? [];
  const texts = tokens.filter(({ kind }) => kind === 'string').map(unquote);
  // PostgreSQL prints some lists as one array.
  const items = texts.flatMap((text) => /^\{(.+)\}$/.exec(text)?.[1]!.replaceAll('"', '').split(',') ?? []);
  return unique([...texts, ...items, ...numbers]);
}

/** Hands out names that differ even in a database that ignores case, and that fit PostgreSQL's 63 bytes. */
export function nameGiver(taken: readonly string[] = []): (wanted: string) => string {
  const used = new Set(taken.map((name) => name.toLowerCase()));
  return (wanted) => {
    const stem = wanted.replace(/^sqlite_/i, '_$&').slice(0, 63);
    let name = stem;
    for (let count = 2; used.has(name.toLowerCase()); count++) name = `${stem.slice(0, 58)}_${count}`;
    used.add(name.toLowerCase());
    return name;
  };
}

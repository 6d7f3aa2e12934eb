// The values in a piece of SQL, found by the scanner.
import type { Dialect } from '../../core/databases/index.ts';
import { scan, type SqlToken } from '../../core/script/scan.ts';
import { quoteText } from '../catalog.ts';
import { textOf, unquote } from '../sql-text.ts';

export interface Literal {
  text: string;
  /** The tokens before it and after it, nearest first, in lower case and without spaces. */
  before: string[];
  after: string[];
}

const NEIGHBOURS = 12;
const NO_DEFAULT_TEXT = /^(null|true|false|current_(date|time|timestamp)|x|on|not|deferrable)$/i;

export const tokensWithSemicolons = (text: string, dialect: Dialect): SqlToken[] =>
  [...scan({ name: 'The schema', text }, dialect)].flatMap((command): SqlToken[] => {
    if (command.kind !== 'sql') return [];
    return command.terminated
      ? [...command.tokens, { kind: 'symbol', text: ';\n', offset: command.end }]
      : command.tokens;
  });

/** The scanner gives 1.5 in three pieces. */
function withWholeNumbers(tokens: readonly SqlToken[]): SqlToken[] {
  const joined: SqlToken[] = [];
  for (const token of tokens) {
    const last = joined.at(-1);
    if (last?.kind === 'word' && /^\d+\.\d*$/.test(last.text + token.text)) last.text += token.text;
    else joined.push({ ...token });
  }
  return joined;
}

/** Without its comments, and with each value as `replace` gives it. */
export function withLiterals(sql: string, dialect: Dialect, replace: (literal: Literal) => string): string {
  const tokens = withWholeNumbers(tokensWithSemicolons(sql, dialect));
  const solid = tokens.filter(({ kind }) => kind !== 'space');
  const words = solid.map(({ text }) => text.toLowerCase());
  solid.forEach((token, at) => {
    const isNumber = token.kind === 'word' && /^\d/.test(token.text);
    // SQLite reads a name there as text.
    const isBareDefault =
      dialect === 'sqlite' &&
      words[at - 1] === 'default' &&
      words[at - 2] !== 'set' &&
      /word|name/.test(token.kind) &&
      !NO_DEFAULT_TEXT.test(token.text) &&
      words[at] !== 'values';
    if (token.kind !== 'string' && !isNumber && !isBareDefault) return;
    const text = unquote(token);
    const before = words.slice(Math.max(0, at - NEIGHBOURS), at).reverse();
    const shown = replace({ text, before, after: words.slice(at + 1, at + NEIGHBOURS) });
    if (shown === text) return;
    token.text =
      isNumber && /^[\d.]+$/.test(shown) ? shown : (/^e(?=')/i.exec(token.text)?.[0] ?? '') + quoteText(shown);
  });
  return withoutHints(tokens);
}

export function literalsOf(sql: string, dialect: Dialect): string[] {
  const texts: string[] = [];
  withLiterals(sql, dialect, ({ text }) => (texts.push(text), text));
  return texts;
}

/** The scanner drops every comment but a planner's hint. */
export const withoutHints = (tokens: readonly SqlToken[]): string =>
  textOf(
    tokens.map((token) => (token.kind === 'space' && token.text.startsWith('/*') ? { ...token, text: ' ' } : token)),
  );

export const WORDS = /[\p{L}\p{M}\d_$]+/gu;
export const wordsIn = (text: string): string[] => text.toLowerCase().match(WORDS) ?? [];

// The lexer of SQL text. Whatever must tell a statement's words from its quoted text asks here.
import type { Quote, Syntax } from '../databases/database.ts';
import { DATABASES, type Dialect } from '../databases/index.ts';

export interface SqlToken {
  /** `body` is dollar-quoted text; `name` is a quoted identifier; `join` is pgbench's `\;`. */
  kind: 'word' | 'variable' | 'string' | 'name' | 'body' | 'space' | 'symbol' | 'join';
  text: string;
  offset: number;
  /** Quoted text that holds a variable even in a set-up. */
  isVariable?: boolean;
}

const PATTERNS: [SqlToken['kind'], RegExp][] = [
  ['space', /\s+|--[^\n]*/y],
  ['word', /[\w\u00a1-\uffff][\w$\u00a1-\uffff]*/y],
  ['symbol', /::+/y],
  ['variable', /:[\p{L}_][\p{L}\d_]*/uy],
  ['join', /\\;/y],
];
const STANDARD_QUOTES: Quote[] = [
  { kind: 'string', opener: "'", closer: "'" },
  { kind: 'name', opener: '"', closer: '"' },
];
const DOLLAR_TAG = /\$(?:[\p{L}_][\p{L}\d_]*)?\$/uy;

export function matchAt(pattern: RegExp, text: string, offset: number): string | undefined {
  pattern.lastIndex = offset;
  return pattern.exec(text)?.[0];
}

function endOfQuoted(text: string, start: number, { opener, closer, backslashEscapes }: Quote): number {
  for (let at = start + opener.length; at < text.length; at++) {
    if (backslashEscapes && text[at] === '\\') at++;
    else if (text[at] === closer && text[++at] !== closer) return at;
  }
  return -1;
}

function endOfComment(text: string, start: number, nests: boolean): number {
  for (let at = start + 2, depth = 1; at < text.length; at++) {
    if (text.startsWith('*/', at)) {
      if (--depth === 0) return at + 2;
      at++;
    } else if (nests && text.startsWith('/*', at)) {
      depth++;
      at++;
    }
  }
  return -1;
}

/** `unclosed` is told of a quote or a comment that has no end. If it returns, the token runs to the end of the text. */
export function tokenAt(text: string, offset: number, syntax: Syntax, unclosed?: (what: string) => void): SqlToken {
  const first = text[offset]!;
  const until = (kind: SqlToken['kind'], end: number, what: string): SqlToken => {
    if (end < 0) unclosed?.(what);
    return { kind, text: text.slice(offset, end < 0 ? undefined : end), offset };
  };
  const opensHere = ({ opener }: Quote): boolean => text.startsWith(opener, offset);

  const quote = syntax.quotes.find(opensHere) ?? STANDARD_QUOTES.find(opensHere);
  if (quote) return until(quote.kind, endOfQuoted(text, offset, quote), 'quote');
  if (text.startsWith('/*', offset)) return until('space', endOfComment(text, offset, syntax.nestsComments), 'comment');
  const tag = first === '$' && syntax.hasDollarQuotes && matchAt(DOLLAR_TAG, text, offset);
  if (tag) {
    const closing = text.indexOf(tag, offset + tag.length);
    return until('body', closing < 0 ? -1 : closing + tag.length, 'dollar quote');
  }
  for (const [kind, pattern] of PATTERNS) {
    const match = matchAt(pattern, text, offset);
    // SQL copied from a web page has no-break spaces, which both databases would take for letters.
    if (match) return { kind, text: kind === 'space' ? match.replace(/[^\S\t\r\n]/g, ' ') : match, offset };
  }
  return { kind: 'symbol', text: first, offset };
}

export function tokenize(text: string, dialect: Dialect): SqlToken[] {
  const tokens: SqlToken[] = [];
  for (let offset = 0; offset < text.length; offset += tokens.at(-1)!.text.length)
    tokens.push(tokenAt(text, offset, DATABASES[dialect].syntax));
  return tokens;
}

/** The words that are in no parentheses and are no part of a longer name, in lower case. */
export function outerWords(sql: string, dialect: Dialect): { word: string; offset: number }[] {
  let depth = 0;
  return tokenize(sql, dialect).flatMap(({ kind, text, offset }) => {
    if (kind === 'symbol') depth += text === '(' ? 1 : text === ')' ? -1 : 0;
    return kind === 'word' && depth === 0 && sql[offset - 1] !== '.' ? { word: text.toLowerCase(), offset } : [];
  });
}

/** With `standIn` for each quoted text, and with `namesToo` for each quoted name. Both dialects quote these alike. */
export const withoutQuoted = (sql: string, standIn: string, namesToo = false): string =>
  tokenize(sql, 'postgres')
    .map(({ kind, text }) => (kind === 'string' || kind === 'body' || (namesToo && kind === 'name') ? standIn : text))
    .join('');

import { DATABASES, type Dialect } from '../databases/index.ts';
import { ScriptError, type Source } from './script-error.ts';
import { matchAt, tokenAt, type SqlToken } from './tokens.ts';

export type { SqlToken };

/** Where the rows of a COPY … FROM stdin are. They have no `end` if the text ends first. */
interface CopyRows {
  start: number;
  end: number | undefined;
}

export type Command =
  | { kind: 'sql'; tokens: SqlToken[]; offset: number; end: number; terminated: boolean; rows?: CopyRows }
  | { kind: 'meta'; name: string; offset: number; argumentStart: number; end: number };

const META_NAME = /\\[a-z]*(_[a-z]+)?|\.[a-z]+/iy;
export const END_OF_ROWS = /\\(?<=^.|\n.)\.(?:\n|$)/g;
export const UNENDED_ROWS =
  'the rows of this COPY have no \\. after them. The file may have been cut short: dump it again.';

function metaAt(text: string, offset: number): Command & { kind: 'meta' } {
  const name = matchAt(META_NAME, text, offset)!;
  let end = offset;
  do end = text.indexOf('\n', end + 1);
  while (end > offset + 1 && text[end - 1] === '\\');
  return {
    kind: 'meta',
    name: name.replace('\\', '').toLowerCase(),
    offset,
    argumentStart: offset + name.length,
    end: end < 0 ? text.length : end,
  };
}

/** Tracks whether a semicolon ends the statement: not inside parentheses, nor in the body of a trigger or routine. */
class Nesting {
  private opening = '';
  private wordCount = 0;
  private parentheses = 0;
  private blocks = 0;

  get isOpen(): boolean {
    return this.parentheses > 0 || this.blocks > 0;
  }

  see(token: SqlToken): void {
    if (token.text === '(') this.parentheses++;
    if (token.text === ')' && this.parentheses > 0) this.parentheses--;
    if (token.kind !== 'word' || this.parentheses > 0) return;
    const word = token.text.toLowerCase();
    if (this.wordCount++ < 4) this.opening += `${word} `;
    if (word === 'end' && this.blocks > 0) this.blocks--;
    if (word === 'case' && this.blocks > 0) this.blocks++;
    if (word === 'begin' && /^create (or replace |temp |temporary )?(trigger|function|procedure) /.test(this.opening))
      this.blocks++;
  }
}

function rowsAfter(
  tokens: readonly SqlToken[],
  text: string,
  offset: number,
): { rows: CopyRows; end: number } | undefined {
  if (!/^copy$/i.test(tokens[0]!.text) || !wordsOf(tokens).join(' ').includes(' from stdin')) return undefined;
  const start = (END_OF_ROWS.lastIndex = text.indexOf('\n', offset) + 1 || text.length);
  const last = END_OF_ROWS.exec(text);
  return { rows: { start, end: last?.index }, end: last ? END_OF_ROWS.lastIndex : text.length };
}

/** Splits a script into SQL statements and backslash commands. Comments become spaces. */
export function* scan(source: Source, dialect: Dialect): Generator<Command> {
  const { text } = source;
  let tokens: SqlToken[] = [];
  let nesting = new Nesting();
  let offset = 0;
  const unclosed = (what: string): never => {
    throw new ScriptError(`this ${what} is never closed.`, source, offset);
  };
  function* flush(terminated: boolean): Generator<Command> {
    while (tokens.at(-1)?.kind === 'space' || tokens.at(-1)?.kind === 'join') tokens.pop();
    const copied = terminated && tokens[0] ? rowsAfter(tokens, text, offset) : undefined;
    const end = terminated ? (offset = copied?.end ?? offset) : (tokens.at(-1)?.offset ?? 0);
    if (tokens[0]) yield { kind: 'sql', tokens, offset: tokens[0].offset, end, terminated, rows: copied?.rows };
    tokens = [];
    nesting = new Nesting();
  }

  while (offset < text.length) {
    const token = tokenAt(text, offset, DATABASES[dialect].syntax, unclosed);
    offset += token.text.length;
    const isDotCommand = tokens.length === 0 && token.text === '.' && matchAt(META_NAME, text, token.offset);
    if (token.text === '\\' || isDotCommand) {
      yield* flush(false);
      const meta = metaAt(text, token.offset);
      offset = meta.end;
      yield meta;
    } else if (token.text === ';' && !nesting.isOpen) {
      yield* flush(true);
    } else if (tokens.length > 0 || (token.kind !== 'space' && token.kind !== 'join')) {
      nesting.see(token);
      if (token.kind === 'space' && /^[-/]/.test(token.text) && !token.text.startsWith('/*+')) token.text = ' ';
      tokens.push(token);
    }
  }
  yield* flush(false);
}

/** The statement's tokens without spaces, in lower case, for recognising what it does. */
export function wordsOf(tokens: readonly SqlToken[]): string[] {
  return tokens.filter((token) => token.kind !== 'space').map((token) => token.text.toLowerCase());
}

export function splitAtJoins(tokens: readonly SqlToken[]): SqlToken[][] {
  const parts: SqlToken[][] = [[]];
  for (const token of tokens) {
    if (token.kind === 'join') parts.push([]);
    else if (token.kind !== 'space' || parts.at(-1)!.length > 0) parts.at(-1)!.push(token);
  }
  return parts.filter((part) => part.length > 0);
}

// Splits a dump into pieces as it is read, so that one of any size is loaded in flat memory. Rows are nearly all of a
// dump, and are found without the scanner, which is many times slower.
import { InputError } from '../base/errors.ts';
import type { Dialect } from '../databases/index.ts';
import { DumpFilter } from './psql.ts';
import { END_OF_ROWS, scan, UNENDED_ROWS, type Command } from './scan.ts';
import { ScriptError } from './script-error.ts';

/** `line` is where it starts in the file. */
export type Piece =
  /** A statement, a command or a whole block. After a COPY, `rows` must be read before the next piece is. */
  | { kind: 'script'; line: number; text: string; rows?: AsyncIterable<string> }
  /** Statements that insert constants. Each is `head` and one of `tails`. */
  | { kind: 'inserts'; line: number; head: string; tails: string[]; lines: number[] };

export const MAX_PIECE_CHARACTERS = 128 * 1024 * 1024;
const INSERTS_CHARACTERS = 256 * 1024;
const NAME = String.raw`(?:\w+|"[^"\n]+")`;
const INSERT_HEAD = new RegExp(
  String.raw`(\s*)(insert into (?!"?sqlite_)${NAME}(?:\.${NAME})? ?(?:\(${NAME}(?:, ?${NAME})*\))?(?: overriding system value)? ?values)\s*(?=\()`,
  'iy',
);
const PUNCTUATION = /[;'()$"`[\\]|--|\/\*|::?/g;
const QUOTE_OR_ESCAPE = /'|\\[^]/g;

export function countLines(text: string, start = 0, end = text.length): number {
  const part = text.slice(start, end);
  let count = 0;
  for (let at = part.indexOf('\n'); at >= 0; at = part.indexOf('\n', at + 1)) count++;
  return count;
}

function matchFrom(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

function closingQuote(text: string, opening: number, hasEscapes: boolean): number {
  for (let at = opening + 1; ;) {
    const found = hasEscapes ? (matchFrom(QUOTE_OR_ESCAPE, text, at)?.index ?? -1) : text.indexOf("'", at);
    if (found < 0 || (text[found] === "'" && text[found + 1] !== "'")) return found;
    at = found + 2;
  }
}

/** The end of a list of rows. On PostgreSQL they must call nothing, since one then speaks for all on a user's server. */
function endOfValues(text: string, start: number, dialect: Dialect): number | 'cut short' | 'not plain' {
  const isPostgres = dialect === 'postgres';
  for (let at = start, lastClose = -1; ;) {
    const found = matchFrom(PUNCTUATION, text, at);
    if (!found) return 'cut short';
    const { 0: mark, index } = found;
    at = index + mark.length;
    if (mark === ';') return at;
    if (mark === "'") {
      const hasEscapes = isPostgres && /\We/i.test(text.slice(index - 2, index));
      at = closingQuote(text, index, hasEscapes) + 1;
      if (at === 0) return 'cut short';
    } else if (mark === ')') lastClose = at;
    else if (mark === '(') {
      const startsRow = index === start || (lastClose > 0 && text.slice(lastClose, index).trim() === ',');
      if (isPostgres && !startsRow) return 'not plain';
    } else if (mark !== '::') return 'not plain';
  }
}

class Splitter {
  private readonly blocks: AsyncIterator<string>;
  private readonly name: string;
  private readonly dialect: Dialect;
  private readonly filter = new DumpFilter();
  private text = '';
  private line = 1;
  private hasEnded = false;

  constructor(blocks: AsyncIterator<string>, name: string, dialect: Dialect) {
    this.blocks = blocks;
    this.name = name;
    this.dialect = dialect;
  }

  async *pieces(): AsyncGenerator<Piece> {
    while (this.text || !this.hasEnded) {
      const piece = this.takeInserts() ?? this.takeScript();
      if (piece === 'cut short') await this.readMore();
      else if (piece) yield piece;
    }
  }

  /** At least doubles the text, or a long statement would be scanned once for each of its blocks. */
  private async readMore(): Promise<void> {
    if (this.text.length > MAX_PIECE_CHARACTERS)
      throw this.mistake(this.line, 'this statement is over 128 MiB long. Check for a quote that is never closed.');
    for (const wanted = 2 * this.text.length; !this.hasEnded && this.text.length <= wanted;) {
      const next = await this.blocks.next();
      if (next.done) this.hasEnded = true;
      else this.text += next.value;
    }
  }

  private take(length: number): string {
    const taken = this.text.slice(0, length);
    this.text = this.text.slice(length);
    this.line += countLines(taken);
    return taken;
  }

  private takeInserts(): Piece | 'cut short' | undefined {
    const piece = { kind: 'inserts' as const, head: '', tails: [] as string[], lines: [] as number[] };
    for (let characters = 0; characters < INSERTS_CHARACTERS;) {
      const [opening, space, head] = matchFrom(INSERT_HEAD, this.text, 0) ?? [];
      if (!opening || (piece.head ||= head!) !== head) break;
      const end = endOfValues(this.text, opening.length, this.dialect);
      if (end === 'cut short' && characters === 0 && !this.hasEnded) return end;
      if (typeof end !== 'number') break;
      piece.lines.push(this.line + countLines(space!));
      piece.tails.push(this.take(end).slice(space!.length + head.length));
      characters += end;
    }
    return piece.tails.length > 0 ? { ...piece, line: piece.lines[0]! } : undefined;
  }

  /** The commands up to the first that ends outside any block. Undefined if the text has no such end yet. */
  private nextCommands(): Command[] | undefined {
    const commands: Command[] = [];
    let depth = 0;
    try {
      for (const command of scan({ name: '', text: this.text }, this.dialect)) {
        commands.push(command);
        if (command.kind === 'meta')
          depth += Number(/^(if|repeat|startpipeline)$/.test(command.name)) - Number(command.name.startsWith('end'));
        if (depth <= 0 && (command.kind === 'meta' || command.terminated)) return commands;
      }
    } catch (error) {
      if (!(error instanceof ScriptError)) throw error;
    }
    return undefined;
  }

  private takeScript(): Piece | 'cut short' | undefined {
    const commands = this.nextCommands();
    if (!commands && !this.hasEnded) return 'cut short';
    if (!commands) return { kind: 'script', line: this.line, text: this.take(this.text.length) };
    const [first, last] = [commands[0]!, commands.at(-1)!];
    const isKept = this.filter.keeps(first, this.take(first.offset)) || commands.length > 1;
    const { line } = this;
    const rowsStart = last.kind === 'sql' ? last.rows?.start : undefined;
    const text = this.take((rowsStart ?? last.end) - first.offset);
    if (rowsStart !== undefined) return { kind: 'script', line, text: `${text}\\.\n`, rows: this.rows(line) };
    return isKept ? { kind: 'script', line, text } : undefined;
  }

  private async *rows(line: number): AsyncGenerator<string> {
    for (;;) {
      const end = matchFrom(END_OF_ROWS, this.text, 0);
      const rows = this.take(end?.index ?? this.text.length);
      if (rows) yield rows;
      if (end) return void this.take(end[0].length);
      if (this.hasEnded) throw this.mistake(line, UNENDED_ROWS);
      await this.readMore();
    }
  }

  private mistake(line: number, reason: string): InputError {
    return new InputError({ source: this.name, line, reason }, 'workloads');
  }
}

/** `blocks` are the file's text, in whole lines. */
export async function* piecesOf(blocks: AsyncGenerator<string>, name: string, dialect: Dialect): AsyncGenerator<Piece> {
  try {
    yield* new Splitter(blocks, name, dialect).pieces();
  } finally {
    await blocks.return(undefined);
  }
}

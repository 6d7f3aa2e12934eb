// Puts the lines of a server's stderr or syslog output together into entries. An entry next to a line that has no
// place is marked, since that line may have been its WHERE.
import { LONGEST_ENTRY, type Entry, type Sink } from './entry.ts';
import { readPrefix } from './prefix.ts';
import type { Unwrapped } from './wrappers.ts';

const SEVERITY =
  /\b(LOG|DETAIL|ERROR|STATEMENT|FATAL|PANIC|WARNING|NOTICE|INFO|HINT|CONTEXT|QUERY|LOCATION|DEBUG\d?): {2}(?:[\dA-Z]{5}: (?=[a-z]))?/;
/** Lines that belong to the message before them, and the field that each fills. */
const PARTS: Record<string, Growing['field']> = {
  DETAIL: 'detail',
  STATEMENT: 'statement',
  HINT: 'nothing',
  CONTEXT: 'nothing',
  QUERY: 'nothing',
  LOCATION: 'nothing',
};
/** The server's tab, or the spaces that journalctl and terminals make of it. */
const INDENT = /^(?:\t| {1,8})/;
/** The stream of entries that came whole. */
const WHOLE = '\0';
const MOST_WAITING = 1000;
const MOST_WAITING_CHARACTERS = 8 * LONGEST_ENTRY;

interface Growing {
  entry: Entry;
  stream: string;
  field: 'message' | 'detail' | 'statement' | 'nothing';
  lines: number;
  characters: number;
  blankLines: number;
  /** The number of its last piece, from syslog. */
  piece: number;
  prefixLength: number;
}

const tabsIn = (text: string): number => (text.includes('\t') ? text.split('\t').length - 1 : 0);

export class StderrReader {
  private readonly sink: Sink;
  /** In the order in which they began. They wait, since other writers' lines may come between their own. */
  private readonly waiting: Growing[] = [];
  private readonly latest = new Map<string, Growing>();
  /** Messages of which a later piece came before the first. */
  private readonly disordered = new Set<string>();
  private last: Growing | undefined;
  private waitingCharacters = 0;
  private tabsInPrefix: number | undefined;

  constructor(sink: Sink) {
    this.sink = sink;
  }

  /** A wrapper may hold several lines of the server's, or a statement whose newlines have lost their tabs. */
  add({ text, ...wrapper }: Unwrapped, line: number): void {
    if (!text.includes('\n')) return this.addLine(text, wrapper, line, 1);
    const [first, ...others] = text.replace(/\r?\n$/, '').split(/\r?\n/);
    this.addLine(first!, wrapper, line, 1);
    for (const other of others)
      this.addLine(other[0] === '\t' || SEVERITY.test(other) ? other : `\t${other}`, wrapper, line, 0);
  }

  /** For an entry that came whole, so that it keeps its place among the others. */
  addEntry(entry: Entry): void {
    this.begin(entry, WHOLE, 1, 0, 0);
  }

  /** For a line that could not be read at all, and may have been the rest of the last entry. */
  lose(line: number): void {
    if (this.last && this.last.stream !== WHOLE) this.last.entry.mayBeCut = true;
    this.sink.pass('unplaced', line, '');
  }

  /** `isCut` is whether the text stopped in the middle of a line. */
  end(isCut = false): void {
    if (isCut && this.last && this.last.field !== 'nothing' && !this.last.entry[this.last.field].endsWith(';'))
      this.last.entry.mayBeCut = true;
    while (this.waiting.length > 0) this.release();
  }

  /** `lines` is 0 for all but the first that one line of the file holds. */
  private addLine(text: string, { origin, piece }: Omit<Unwrapped, 'text'>, line: number, lines: number): void {
    const stream = piece ? `${origin} ${piece.message}` : origin;
    // journalctl indents the later lines of one message, and does not wrap them.
    const growing = this.latest.get(stream) ?? (stream === '' ? this.last : undefined);
    const isLaterPiece = piece !== undefined && piece.number > 1;
    if (growing && isLaterPiece && lines > 0 && piece.number !== ++growing.piece) growing.entry.mayBeCut = true;

    const head = this.headOf(text, isLaterPiece ? (growing?.prefixLength ?? NaN) : undefined);
    if (head) {
      const { session, ...names } = readPrefix(text.slice(0, head.index));
      const pid = piece?.pid || session;
      const own = pid && origin ? `${origin} ${pid}` : pid;
      const [severity, message] = [head[1]!, text.slice(head.index + head[0].length)];
      const field = PARTS[severity];
      if (!field || growing?.entry.session !== own) {
        const entry = { session: own, ...names, severity, message, detail: '', statement: '', line };
        return this.begin(entry, stream, lines, piece?.number ?? 0, head.index);
      }
      Object.assign(growing, { field, blankLines: 0 });
      return this.extend(growing, message, lines);
    }
    if (!isLaterPiece && text.trim() === '' && text[0] !== '\t') {
      if (growing) growing.blankLines++;
      return lines > 0 ? this.sink.pass('blank', line, text) : undefined;
    }
    // A piece that has no tab is the rest of a long line.
    if (growing && isLaterPiece && !/^(\t| {8}|$)/.test(text)) return this.extend(growing, text, lines);
    if (growing && (isLaterPiece || INDENT.test(text)))
      return this.extend(growing, '\n'.repeat(1 + growing.blankLines) + text.replace(INDENT, ''), lines);

    if (growing) growing.entry.mayBeCut = true;
    if (this.disordered.size === MOST_WAITING) this.disordered.clear();
    if (isLaterPiece) this.disordered.add(stream);
    if (lines > 0) this.sink.pass(growing || isLaterPiece || text[0] === '\t' ? 'unplaced' : 'foreign', line, text);
  }

  /** A statement's own text may hold "LOG:  ", behind the tab that starts its line or in the rest of a long one. */
  private headOf(text: string, firstPiecesPrefix: number | undefined): RegExpExecArray | undefined {
    const head = /^(\t| {8})/.test(text) ? null : SEVERITY.exec(text);
    if (!head) return undefined;
    // A line's number may gain a digit.
    const isPart = PARTS[head[1]!] && Math.abs(head.index - firstPiecesPrefix!) <= 1;
    if (firstPiecesPrefix !== undefined && !isPart) return undefined;
    const tabs = tabsIn(text.slice(0, head.index));
    return tabs <= (this.tabsInPrefix ??= tabs) ? head : undefined;
  }

  private begin(entry: Entry, stream: string, lines: number, piece: number, prefixLength: number): void {
    if (this.disordered.delete(stream)) entry.mayBeCut = true;
    const characters = entry.message.length + entry.detail.length + entry.statement.length;
    this.last = { entry, stream, field: 'message', lines, characters, blankLines: 0, piece, prefixLength };
    this.latest.set(stream, this.last);
    this.waiting.push(this.last);
    this.waitingCharacters += characters;
    while (
      this.waiting.length > MOST_WAITING ||
      (this.waiting.length > 1 && this.waitingCharacters > MOST_WAITING_CHARACTERS)
    )
      this.release();
  }

  private extend(growing: Growing, text: string, lines: number): void {
    const { entry, field } = growing;
    this.last = growing;
    growing.lines += lines;
    growing.blankLines = 0;
    if (field === 'nothing' || entry[field].length > LONGEST_ENTRY) return;
    entry[field] += text;
    growing.characters += text.length;
    this.waitingCharacters += text.length;
  }

  private release(): void {
    const growing = this.waiting.shift()!;
    if (this.latest.get(growing.stream) === growing) this.latest.delete(growing.stream);
    this.waitingCharacters -= growing.characters;
    this.sink.take(growing.entry, growing.lines);
  }
}

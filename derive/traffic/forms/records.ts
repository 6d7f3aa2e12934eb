// A record of named fields, from JSON or from a CSV with a header. It holds an entry, or a line of the server's output.
import { InputError } from '../../../core/base/errors.ts';
import type { Entry, Sink } from './entry.ts';
import { timeIn } from './prefix.ts';
import type { StderrReader } from './stderr.ts';
import { unwrap } from './wrappers.ts';

type Fields = Record<string, unknown>;

/** Those of Cloud SQL, Docker's own files and journalctl -o json. */
export const LINE_FIELDS = ['textPayload', 'log', 'MESSAGE'];
/** Supabase's, and then that of jsonlog and CloudNativePG. */
export const MESSAGE_FIELDS = ['event_message', 'message'];
/** Where those two keep the server's fields. */
const NESTS = ['record', 'metadata', 'parsed'];

const RECORDS_TO_TELL_ORDER = 200;
const MOST_REVERSED_CHARACTERS = 64 * 2 ** 20;
const CHARACTERS_OF_A_RECORD = 200;

export function parsedJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function flattened(value: unknown): Fields {
  const [first] = [typeof value === 'string' ? parsedJson(value) : value].flat();
  if (typeof first !== 'object' || first === null) return {};
  const fields = first as Fields;
  return NESTS.reduce((all, name) => (fields[name] ? { ...all, ...flattened(fields[name]) } : all), fields);
}

function textIn(fields: Fields, ...names: string[]): string {
  const value = names.map((name) => fields[name]).find((each) => each !== '' && each !== null && each !== undefined);
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}

/** An export is ordered by its `timestamp`, which Supabase gives in microseconds. */
function timeOf(fields: Fields): number {
  const [, whole = '', fraction = 0, zone = ''] = /^([^.]*)(\.\d+)?(.*)/.exec(textIn(fields, 'timestamp'))!;
  return Number(whole) || Date.parse(whole + zone) + 1000 * Number(fraction);
}

type Item = { line: number } & (
  { entry: Entry } | { isLost: true } | { text: string; origin: string; goesOn: boolean }
);

function itemOf(fields: Fields, line: number, origin: string): Item | undefined {
  const severity = textIn(fields, 'error_severity') || (textIn(fields, 'event_message') && 'LOG');
  if (severity) {
    const session = textIn(fields, 'session_id', 'pid', 'process_id');
    const entry = {
      session: session && origin ? `${origin} ${session}` : session,
      database: textIn(fields, 'dbname', 'database_name'),
      user: textIn(fields, 'user', 'user_name'),
      severity,
      message: textIn(fields, ...MESSAGE_FIELDS),
      detail: textIn(fields, 'detail'),
      statement: textIn(fields, 'statement', 'query'),
      line,
      atMs: timeIn(textIn(fields, 'log_time', 'timestamp')) ?? (timeOf(fields) / 1000 || undefined),
    };
    return { line, entry };
  }
  const name = LINE_FIELDS.find((each) => typeof fields[each] === 'string');
  // journalctl has null for a long message, and numbers for one that is not UTF-8.
  if (!name) return 'MESSAGE' in fields ? { line, isLost: true } : undefined;
  const text = fields[name] as string;
  // The journal keeps apart what syslog would put before the message.
  if (fields.SYSLOG_PID)
    return { line, ...unwrap(`[0.0] journal[${textIn(fields, 'SYSLOG_PID')}]: ${text}`), goesOn: false };
  // Docker cuts a line at 16 kB, and ends only its last part with a newline.
  const goesOn = name === 'log' && 'stream' in fields && !text.endsWith('\n');
  return { line, text, origin: origin + textIn(fields, 'stream', '_PID'), goesOn };
}

/** Consoles export the newest record first. Such a log cannot be streamed, so it is held and turned round. */
export class RecordReader {
  private readonly lines: StderrReader;
  private readonly sink: Sink;
  private held: Item[] | undefined = [];
  private heldCharacters = 0;
  /** How many more records were older than the one before them than were newer. */
  private descents = 0;
  private lastTime = NaN;
  private unfinished = '';

  constructor(lines: StderrReader, sink: Sink) {
    this.lines = lines;
    this.sink = sink;
  }

  add(record: unknown, line: number, origin = ''): void {
    const fields = flattened(record);
    const item: Item | undefined = record === undefined ? { line, isLost: true } : itemOf(fields, line, origin);
    if (!item) return this.sink.pass('foreign', line, '');
    if (!this.held) return this.give(item);
    const time = timeOf(fields);
    this.descents += Math.sign(this.lastTime - time) || 0;
    this.lastTime = time;
    this.heldCharacters += CHARACTERS_OF_A_RECORD + JSON.stringify(item).length;
    const count = this.held.push(item);
    const isTooLarge = this.heldCharacters > MOST_REVERSED_CHARACTERS;
    if (this.descents <= 0 && (count >= RECORDS_TO_TELL_ORDER || isTooLarge)) return this.end();
    if (isTooLarge)
      throw new InputError(
        'The log has its newest entries first, and at over 64 MiB it is too large to turn round. Export it oldest first, as gcloud logging read --order=asc does.',
        'logs',
      );
  }

  end(): void {
    const { held = [] } = this;
    this.held = undefined;
    for (const item of this.descents > 0 ? held.reverse() : held) this.give(item);
  }

  private give(item: Item): void {
    if ('entry' in item) return this.lines.addEntry(item.entry);
    if ('isLost' in item) return this.lines.lose(item.line);
    const text = this.unfinished + item.text;
    this.unfinished = item.goesOn ? text : '';
    if (item.goesOn) this.sink.pass('blank', item.line, '');
    else this.lines.add({ ...item, text }, item.line);
  }
}

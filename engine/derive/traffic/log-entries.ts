// PostgreSQL's three formats of log, read as a stream.
import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { parse } from 'csv-parse';
import { InputError } from '../../../core/base/errors.ts';
import { formatOf } from '../../../core/script/dump-format.ts';
import { readStart, reasonOf } from '../../documents/files.ts';

export interface Entry {
  session: string;
  severity: string;
  message: string;
  detail: string;
  line: number;
}

type Take = (entry: Entry) => void;
type Chunks = AsyncIterable<string>;

/** The most that is kept of a line or a message. A statement that reaches it is counted, and left out. */
export const LONGEST_ENTRY = 2 ** 20;
const SEVERITY =
  /\b(LOG|DETAIL|ERROR|STATEMENT|FATAL|PANIC|WARNING|NOTICE|INFO|HINT|CONTEXT|QUERY|LOCATION|DEBUG\d?): {2}(?:\w{5}: (?=[a-z]))?/;
/** `[%p]` or `[%p-%l]`, a labelled pid, `%c`, or a bare `%p`. */
const SESSIONS = [
  /\[(\d+)(?:-\d+)?\]/,
  /\b(?:pid|proc(?:ess)?)[=: ] ?(\d+)/i,
  /\b([\da-f]{8}\.[\da-f]+)\b/,
  /(?:^|[ |,])(\d+)(?=[ |,]|: )/,
];
const CSV_RECORD = /^\d{4}-\d\d-\d\d [\d:.]+ [^ ,]+,(?:"[^"]*")?,(?:"[^"]*")?,\d+,/m;
const CSV_COLUMNS = { session: 5, severity: 11, message: 13, detail: 14 };
const SNIFFED_CHARACTERS = 64 * 1024;

async function eachLine(chunks: Chunks, take: (text: string, line: number) => void): Promise<void> {
  let rest = '';
  let line = 0;
  const give = (text: string): void => take(text.endsWith('\r') ? text.slice(0, -1) : text, ++line);
  for await (const chunk of chunks) {
    const lines = chunk.split('\n');
    lines[0] = rest.length > LONGEST_ENTRY ? rest : rest + lines[0]!;
    rest = lines.pop()!;
    lines.forEach(give);
  }
  if (rest) give(rest);
}

async function readStderr(chunks: Chunks, take: Take): Promise<void> {
  let entry: Entry | undefined;
  let continued: 'message' | 'detail' | undefined;
  await eachLine(chunks, (text, line) => {
    const head = text.startsWith('\t') ? null : SEVERITY.exec(text);
    if (!head) {
      if (!text.startsWith('\t')) continued = undefined;
      if (entry && continued && entry[continued].length <= LONGEST_ENTRY) entry[continued] += `\n${text.slice(1)}`;
      return;
    }
    const prefix = text.slice(0, head.index);
    const session =
      SESSIONS.reduce<string | undefined>((found, each) => found ?? each.exec(prefix)?.[1], undefined) ?? '';
    const message = text.slice(head.index + head[0].length);
    // A server writes a message and its detail at once, so nothing comes between them.
    if (head[1] === 'DETAIL' && entry?.session === session) {
      entry.detail = message;
      continued = 'detail';
    } else {
      if (entry) take(entry);
      entry = { session, severity: head[1]!, message, detail: '', line };
      continued = 'message';
    }
  });
  if (entry) take(entry);
}

async function readJson(chunks: Chunks, take: Take): Promise<void> {
  await eachLine(chunks, (text, line) => {
    let fields: Record<string, string | undefined>;
    try {
      fields = { ...(JSON.parse(text) as typeof fields) };
    } catch {
      return text.trim() ? take({ session: '', severity: 'DAMAGED', message: '', detail: '', line }) : undefined;
    }
    const { session_id, pid, error_severity = '', message = '', detail = '' } = fields;
    take({
      session: `${session_id ?? pid}`,
      severity: error_severity,
      message: `${message}`,
      detail: `${detail}`,
      line,
    });
  });
}

async function readCsv(chunks: Chunks, take: Take): Promise<void> {
  const parser = parse({ relax_column_count: true, skip_records_with_error: true, record_delimiter: ['\n', '\r\n'] });
  const damaged = (): void =>
    take({ session: '', severity: 'DAMAGED', message: '', detail: '', line: parser.info.lines });
  parser.on('skip', damaged);
  for await (const record of pipeline(chunks, parser, () => {}) as AsyncIterable<string[]>) {
    const [session = '', severity = '', message = '', detail = ''] = Object.values(CSV_COLUMNS).map((at) => record[at]);
    take({ session, severity, message, detail, line: parser.info.lines });
  }
}

/** Tells the format from the text itself. A line that is not of that format comes with the severity DAMAGED. */
export async function readEntries(chunks: Chunks, take: Take): Promise<void> {
  const iterator = chunks[Symbol.asyncIterator]();
  let start = '';
  for (let next; start.length < SNIFFED_CHARACTERS && !(next = await iterator.next()).done;) start += next.value;
  // A log that was cut by size starts in the middle of an entry.
  const isJson = /^\{"timestamp":/m.test(start);
  const firstRecord = isJson ? -1 : start.search(CSV_RECORD);
  async function* whole(): Chunks {
    yield start.slice(Math.max(0, firstRecord));
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  await (isJson ? readJson : firstRecord >= 0 ? readCsv : readStderr)(whole(), take);
}

export async function* chunksOf(path: string, signal: AbortSignal, report: (bytes: number) => void): Chunks {
  const isZipped = formatOf(readStart(path, 2)) === 'gzip';
  const file = createReadStream(path, { signal });
  const text: Readable = isZipped ? pipeline(file, createGunzip(), () => {}) : file;
  try {
    for await (const chunk of text.setEncoding('utf8')) {
      report(file.bytesRead);
      yield chunk as string;
    }
  } catch (error) {
    signal.throwIfAborted();
    throw new InputError(
      `Cannot read ${path}: ${reasonOf(error)}. Check the path, and that the file is whole.`,
      'logs',
    );
  }
}

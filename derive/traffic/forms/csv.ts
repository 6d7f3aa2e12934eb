// The server's csvlog, and the exports of Cloud SQL and Supabase, which have a header.
import { pipeline } from 'node:stream';
import { parse } from 'csv-parse';
import type { Chunks, Form, Sink } from './entry.ts';
import { timeIn } from './prefix.ts';
import { LINE_FIELDS, MESSAGE_FIELDS, RecordReader } from './records.ts';
import { StderrReader } from './stderr.ts';

const CSVLOG_RECORD = /^\d{4}-\d\d-\d\d [\d:.]+ [^ ,]+,(?:"[^"]*")?,(?:"[^"]*")?,\d+,/m;
const CSVLOG_COLUMNS = { user: 1, database: 2, session: 5, severity: 11, message: 13, detail: 14, statement: 19 };
const HEADER = new RegExp(String.raw`^(?:[\w."/ -]*,)*"?(${[...LINE_FIELDS, ...MESSAGE_FIELDS].join('|')})"?(,|\r?\n)`);

async function eachRecord(
  chunks: Chunks,
  sink: Sink,
  take: (cells: string[], line: number) => void,
  linesBefore = 0,
): Promise<void> {
  const parser = parse({
    info: true,
    relax_column_count: true,
    skip_empty_lines: true,
    skip_records_with_error: true,
    record_delimiter: ['\n', '\r\n'],
  });
  parser.on('skip', () => sink.pass('unplaced', linesBefore + parser.info.lines, ''));
  const rows = pipeline(chunks, parser, () => {}) as AsyncIterable<{ record: string[]; info: { lines: number } }>;
  for await (const { record, info } of rows) take(record, linesBefore + info.lines);
}

export const csvlog: Form = {
  fits: (start) => CSVLOG_RECORD.test(start),
  async read(chunks, sink) {
    const rest = chunks[Symbol.asyncIterator]();
    const start = (await rest.next()).value as string;
    // A log that was cut by size starts in the middle of a record.
    const first = start.search(CSVLOG_RECORD);
    const before = start.slice(0, first).split('\n').slice(0, -1);
    before.forEach((text, at) => sink.pass('unplaced', at + 1, text));
    async function* whole(): Chunks {
      yield start.slice(first);
      yield* { [Symbol.asyncIterator]: () => rest };
    }
    const take = (cells: string[], line: number): void => {
      // A column after the detail shows that the message is all there.
      if (cells.length <= CSVLOG_COLUMNS.detail + 1) return sink.pass('unplaced', line, '');
      const [user = '', database = '', session = '', severity = '', message = '', detail = '', statement = ''] =
        Object.values(CSVLOG_COLUMNS).map((at) => cells[at]);
      sink.take(
        { user, database, session, severity, message, detail, statement, line, atMs: timeIn(cells[0] ?? '') },
        1,
      );
    };
    await eachRecord(whole(), sink, take, before.length);
  },
};

export const csvExport: Form = {
  fits: (start) => HEADER.test(start.slice(0, 8000)),
  async read(chunks, sink) {
    const stderr = new StderrReader(sink);
    const records = new RecordReader(stderr, sink);
    let names: string[] | undefined;
    await eachRecord(chunks, sink, (cells, line) => {
      // A nested field's column is named by its path.
      if (!names) names = cells.map((name) => name.replace(/^(metadata|parsed|record)\b.*\./, ''));
      else if (cells.length !== names.length) sink.pass('unplaced', line, '');
      else records.add(Object.fromEntries(names.map((name, at) => [name, cells[at]])), line);
    });
    records.end();
    stderr.end();
  },
};

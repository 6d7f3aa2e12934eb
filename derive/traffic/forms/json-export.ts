// Records in a JSON array, or spread over several lines each, as Cloud SQL and Supabase export them.
import { LONGEST_ENTRY, type Form } from './entry.ts';
import { parsedJson, RecordReader } from './records.ts';
import { StderrReader } from './stderr.ts';

const LONGEST_RECORD = 4 * LONGEST_ENTRY;

export const jsonExport: Form = {
  fits: (start) => /^\s*(\[\s*\{|\{\s*\n)/.test(start),
  // JSON.parse cannot stream, so each outermost object is found first.
  async read(chunks, sink) {
    const stderr = new StderrReader(sink);
    const records = new RecordReader(stderr, sink);
    let [record, depth, line, firstLine, isInString, isEscaped] = ['', 0, 1, 1, false, false];
    for await (const chunk of chunks) {
      let from = 0;
      for (let at = 0; at < chunk.length; at++) {
        const character = chunk[at];
        if (character === '\n') line++;
        if (isEscaped) isEscaped = false;
        else if (isInString) [isEscaped, isInString] = [character === '\\', character !== '"'];
        else if (character === '"') isInString = true;
        else if (character === '{' && depth++ === 0) [record, from, firstLine] = ['', at, line];
        else if (character === '}' && depth > 0 && --depth === 0)
          records.add(parsedJson(record + chunk.slice(from, at + 1)), firstLine);
      }
      if (depth > 0 && record.length <= LONGEST_RECORD) record += chunk.slice(from);
    }
    if (depth > 0) sink.pass('unplaced', firstLine, '');
    records.end();
    stderr.end();
  },
};

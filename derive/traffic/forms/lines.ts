// A log with one thing on each line: the server's stderr or a JSON record, bare or behind a platform's prefix.
import { LONGEST_ENTRY, type Chunks, type Form } from './entry.ts';
import { parsedJson, RecordReader } from './records.ts';
import { StderrReader } from './stderr.ts';
import { unwrap } from './wrappers.ts';

/** Room for a message of the longest kind, with its prefix or its escapes. */
const LONGEST_LINE = 4 * LONGEST_ENTRY;

/** Returns whether the text stopped in the middle of a line. */
export async function eachLine(chunks: Chunks, take: (text: string, line: number) => void): Promise<boolean> {
  let rest = '';
  let line = 0;
  const give = (text: string): void => take(text.endsWith('\r') ? text.slice(0, -1) : text, ++line);
  for await (const chunk of chunks) {
    const lines = chunk.split('\n');
    lines[0] = rest.length > LONGEST_LINE ? rest : rest + lines[0]!;
    rest = lines.pop()!;
    lines.forEach(give);
  }
  if (rest) give(rest);
  return rest !== '';
}

export const lines: Form = {
  fits: () => true,
  async read(chunks, sink) {
    const stderr = new StderrReader(sink);
    const records = new RecordReader(stderr, sink);
    let unfinished = '';
    const isCut = await eachLine(chunks, (wrapped, line) => {
      const unwrapped = unwrap(wrapped);
      const text = (unwrapped.text = unfinished.length > LONGEST_LINE ? unfinished : unfinished + unwrapped.text);
      unfinished = unwrapped.goesOn ? text : '';
      if (unwrapped.goesOn) sink.pass('blank', line, '');
      else if (text.startsWith('{"') && !unwrapped.piece) records.add(parsedJson(text), line, unwrapped.origin);
      else stderr.add(unwrapped, line);
    });
    records.end();
    stderr.end(isCut || unfinished !== '');
  },
};

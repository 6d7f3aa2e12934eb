// The forms in which a PostgreSQL log comes, each read as a stream. To add one, write its `Form` and list it here.
import { csvExport, csvlog } from './csv.ts';
import type { Chunks, Form, Sink } from './entry.ts';
import { jsonExport } from './json-export.ts';
import { lines } from './lines.ts';

/** The first that fits reads the log. */
const FORMS: Form[] = [jsonExport, csvExport, csvlog, lines];
const SNIFFED_CHARACTERS = 64 * 1024;

export const FORMS_READ =
  "PostgreSQL's csvlog, its stderr and jsonlog, also behind docker compose, kubectl, journalctl, syslog or Heroku, and the JSON and CSV exports of Cloud SQL, CloudNativePG and Supabase";

/** The start of the text, and all of it again, with that start as its first chunk. */
export async function sniff(chunks: Chunks): Promise<{ start: string; whole: Chunks }> {
  const iterator = chunks[Symbol.asyncIterator]();
  let start = '';
  for (let next; start.length < SNIFFED_CHARACTERS && !(next = await iterator.next()).done;) start += next.value;
  async function* whole(): Chunks {
    yield start;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return { start, whole: whole() };
}

/** Tells the form from the start of the text, which it returns. */
export async function readEntries(chunks: Chunks, sink: Sink): Promise<string> {
  const { start, whole } = await sniff(chunks);
  await FORMS.find((form) => form.fits(start))!.read(whole, sink);
  return start;
}

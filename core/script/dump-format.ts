/** As much of a file as tells its format. A tar file's mark comes after its first name. */
export const FORMAT_BYTES = 262;

const MARKS = [
  ['gzip', 0, '\x1f\x8b'],
  ['archive', 0, 'PGDMP'],
  ['archive', 257, 'ustar'],
  ['sqlite', 0, 'SQLite format 3\0'],
  ['utf-16', 0, '\xff\xfe'],
  ['utf-16', 0, '\xfe\xff'],
] as const;

/** An `archive` is one of pg_dump's, which pg_restore turns into text. */
export function formatOf(start: Uint8Array): (typeof MARKS)[number][0] | 'text' {
  const text = String.fromCharCode(...start.subarray(0, FORMAT_BYTES));
  const isBinary = text.includes('\0');
  return MARKS.find(([, offset, mark]) => text.startsWith(mark, offset) && (offset === 0 || isBinary))?.[0] ?? 'text';
}

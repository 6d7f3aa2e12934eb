import { constants as zlib, gunzipSync } from 'node:zlib';
import type { Dialect } from '../../core/databases/index.ts';
import { formatOf } from '../../core/script/dump-format.ts';

export const SNIFFED_BYTES = 1024 * 1024;

/** What only one of the dialects has. The first of these in a file decides. */
const SURE_MARKS =
  /(?<sqlite>^pragma |\bautoincrement\b|\bwithout rowid\b|\bsqlite_|create (virtual table|table (if not exists )?[[`])|\) strict\b|\bcollate nocase\b)|^(set \w+ (=|to) |copy |\\\w)|::\w|\w"?\s+(big|small)?serial\b|\bas identity\b|\bnow\(\)|create (or replace )?(type|domain|extension|schema|sequence|function)\b|\badd (constraint|primary key|foreign key)\b/im;
/** What SQLite's users write, and PostgreSQL's hardly ever. */
const LIKELY_SQLITE =
  /\binteger( not null)? primary key\b|\w"?\s+(datetime|blob|nvarchar)\b|\b(strftime|unixepoch|datetime)\(/i;

export function dialectOfSql(text: string): Dialect {
  const sql = text.replace(/--.*|\/\*[^]*?\*\/|'[^']*'/g, ' ').replace(/[ \t]+/g, ' ');
  const sure = SURE_MARKS.exec(sql);
  return (sure ? sure.groups!.sqlite : LIKELY_SQLITE.test(sql)) ? 'sqlite' : 'postgres';
}

export function dialectOfDump(start: Buffer): Dialect {
  const format = formatOf(start);
  if (format === 'archive') return 'postgres';
  if (format !== 'gzip') return dialectOfSql(start.toString().replaceAll('\0', ''));
  try {
    return dialectOfDump(gunzipSync(start.subarray(0, SNIFFED_BYTES / 16), { finishFlush: zlib.Z_SYNC_FLUSH }));
  } catch {
    // The loader will say what is wrong with it.
    return 'postgres';
  }
}

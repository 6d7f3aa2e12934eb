import { countLines } from './dump-pieces.ts';
import { scan } from './scan.ts';
import { ScriptError } from './script-error.ts';

/** psql's `\i` or `\copy … from`, or sqlite3's `.read`. */
export interface Include {
  file: string;
  line: number;
  /** The statement whose rows the file holds, if it is not SQL. */
  copy?: string;
  /** Of the command. */
  start: number;
  end: number;
}

const PATH = String.raw`(?:'((?:[^']|'')+)'|"([^"]+)"|([^\s'"|:;\x60][^\s;]*))`;
const READS_SQL = new RegExp(String.raw`^(?:\\(?:ir?|include(?:_relative)?)|\.read)\s+${PATH}\s*;?\s*$`);
const READS_ROWS = new RegExp(
  String.raw`^\\copy\s+([^(]+?(?:\([^()]*\))?)\s*\bfrom\s+(?!program\b|p?stdin\b)${PATH}(.*?);?\s*$`,
  'i',
);

const pathOf = ([single, double, bare]: (string | undefined)[]): string =>
  single?.replaceAll("''", "'") ?? double ?? bare!;

/** The files that a set-up's commands name. Text that only looks like such a command, as in a row, names none. */
export function includesIn(text: string): Include[] {
  const found: Include[] = [];
  if (!/^\s*(\\(i|copy)|\.read)/im.test(text)) return found;
  try {
    for (const command of scan({ name: '', text }, /^\.read/m.test(text) ? 'sqlite' : 'postgres')) {
      if (command.kind !== 'meta') continue;
      const { offset: start, end } = command;
      const [sql, rows] = [READS_SQL, READS_ROWS].map((pattern) => pattern.exec(text.slice(start, end)));
      if (!sql && !rows) continue;
      const copy = rows ? `COPY ${rows[1]} FROM stdin${rows[5]};` : undefined;
      found.push({
        file: pathOf(sql?.slice(1) ?? rows!.slice(2)),
        line: 1 + countLines(text, 0, start),
        copy,
        start,
        end,
      });
    }
  } catch (error) {
    // Compiling reports it, with its file.
    if (!(error instanceof ScriptError)) throw error;
  }
  return found;
}

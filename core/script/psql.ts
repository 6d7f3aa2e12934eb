// What a set-up makes of text that was written for psql or the sqlite3 shell. Of their commands, those that only
// steer the display are skipped, and none that runs a program or writes a file is ever run.
import type { Dialect } from '../databases/index.ts';
import { wordsOf, type Command, type SqlToken } from './scan.ts';
import { ScriptError, type Source } from './script-error.ts';

type Meta = Command & { kind: 'meta' };

const SKIPPED = new RegExp(
  [
    '^((un)?restrict|c|connect|conninfo|q?echo|warn|timing|pset|encoding|[atxfhlpz]|list|d[a-z]*)( |$)',
    '^(o|out)( [^|]*)?$',
    '^gx?$',
    '^(un)?set (ON_ERROR_\\w+|ECHO\\w*|QUIET|VERBOSITY|SHOW_\\w+|AUTOCOMMIT|FETCH_COUNT|PROMPT\\d|HIST\\w+)\\b',
    '^\\.(bail|changes|dbconfig|echo|eqp|headers?|indexes|mode|nullvalue|print|schema|separator|stats|tables|timeout|timer|width)\\b',
  ].join('|'),
);
const REFUSED: [RegExp, string][] = [
  [
    /^(!|(o|out|gx?|w|write|e|edit|ef|ev|s|cd|setenv|lo_\w+|copy .*\b(to|program)|\.(shell|system|output|once|excel|backup|save|clone|open|load|cd|log))\b)/i,
    "Kilohertz never runs a set-up's programs, and writes none of its files. Remove it",
  ],
  [
    /^(i|ir|include|include_relative|\.read|copy)\b/,
    'another file can be named only by its plain path, in a set-up file that is not streamed. Give it as a set-up of its own',
  ],
  [/^\.import\b/, 'import the rows with sqlite3, and give its .dump, or the database itself with --db'],
  [/^gexec\b/, 'write the statements out, or run them with EXECUTE in a DO block'],
];

const textOf = (meta: Meta, source: Source): string =>
  `${meta.name} ${source.text.slice(meta.argumentStart, meta.end).trim()}`.trim();

/** Whether this only steers the shell, and leaves the database as it is. */
export const steersShell = (meta: Meta, source: Source): boolean => SKIPPED.test(textOf(meta, source));

/** Whether a set-up skips this command. Throws at one that it refuses. */
export function isSkipped(meta: Meta, source: Source): boolean {
  if (steersShell(meta, source)) return true;
  const [, reason] = REFUSED.find(([pattern]) => pattern.test(textOf(meta, source))) ?? [];
  const written = source.text.slice(meta.offset, meta.argumentStart + (meta.name ? 0 : 1));
  if (reason) throw new ScriptError(`${written} is refused: ${reason}.`, source, meta.offset);
  return false;
}

const openingOf = (tokens: readonly SqlToken[]): string => wordsOf(tokens.slice(0, 60)).join(' ');

const CLEANS = /^(drop |alter .* drop |create or replace view |select pg_catalog \. lo_unlink )/;
const PRECEDES_CLEANING = /^(set |select pg_catalog \. set_config )/;
const OF_ITS_OLD_SERVER = /^(set default_tablespace |(create|alter|comment on) subscription )/;

/** Follows pg_dump's output, to leave out what makes sense only where the dump came from. */
export class DumpFilter {
  private isDump = false;
  private isOpening = false;

  /** `before` is the text since the last command. */
  keeps(command: Command, before: string): boolean {
    for (const [comment] of before.matchAll(/^-- (From |PostgreSQL database dump$)/gm))
      this.isDump = this.isOpening = comment !== '-- From ';
    if (!this.isDump || command.kind !== 'sql') return true;
    const opening = openingOf(command.tokens);
    // --clean drops what an empty database does not have. psql would report each failure, and carry on.
    if (this.isOpening && CLEANS.test(opening)) return false;
    this.isOpening &&= PRECEDES_CLEANING.test(opening);
    return !OF_ITS_OLD_SERVER.test(opening);
  }
}

const ABOUT_A_DATABASE = /^((create|drop|alter|comment on) database|alter (role|user) (\S+|"[^"]*") in database) /;

/**
 * For a set-up that makes a database and connects to it, where ours stands in for that one. Its settings become the
 * session's, with their names, and nothing else that is said of a database is kept.
 */
export function inOurDatabase(tokens: SqlToken[]): { tokens: SqlToken[]; setting?: string } | undefined {
  const opening = openingOf(tokens);
  if (!ABOUT_A_DATABASE.test(opening)) return { tokens };
  const setting = /^alter database (?:\S+|"[^"]*") set (.+?) (to|=) /.exec(opening)?.[1]?.replace(/[ "]/g, '');
  if (!setting || /_timeout$|read_only$|tablespace/.test(setting)) return undefined;
  return { tokens: tokens.slice(tokens.findIndex(({ text }) => /^set$/i.test(text))), setting };
}

/** psql's `:'name'` and `:"name"`, as quoted text that holds the variable. */
export function withQuotedVariables(tokens: SqlToken[], dialect: Dialect): SqlToken[] {
  const isQuotedName = (at: number): boolean =>
    tokens[at - 1]?.text === ':' && /^(['"])[\p{L}_][\p{L}\d_]*\1$/u.test(tokens[at]?.text ?? '');
  if (dialect !== 'postgres') return tokens;
  // In a slice such as a[1:"n"], the colon is SQL's own.
  const isVariable = (at: number): boolean => isQuotedName(at) && tokens[at + 1]?.text !== ']';
  return tokens.flatMap((token, at) => {
    if (isVariable(at + 1)) return [];
    return isVariable(at) ? { ...token, text: `${token.text[0]}:${token.text.slice(1)}`, isVariable: true } : token;
  });
}

// A value may arrive as a name: in double quotes, which SQLite reads as text, or with no quotes in a statement that
// failed. A word that neither the schema nor SQL knows is taken for one.
import type { Dialect } from '../../core/databases/index.ts';
import type { SqlToken } from '../../core/script/scan.ts';
import { ScriptError } from '../../core/script/script-error.ts';
import type { Loaded } from '../scripts.ts';
import { tokensOf, unquote } from '../sql-text.ts';
import { withoutHints, WORDS, wordsIn } from './literals.ts';
import type { StandIns } from './stand-ins.ts';

const OF_SQLITE = `abort all and as asc begin between blob by case cast collate commit conflict cross current_date current_time
  current_timestamp default deferred delete desc distinct do else end escape except excluded exclusive exists false filter first
  from full group having ignore immediate in indexed inner insert integer intersect into is isnull join last left limit natural
  nocase not nothing notnull null nulls numeric offset oid on or order outer over partition pragma raise real recursive regexp
  release returning right rollback rowid _rowid_ savepoint select set sqlite_master sqlite_schema text then to transaction true
  union update using values when where window with`;

/** Its keywords, and the names of its functions, types, catalogs and settings. */
export async function wordsOfSql({ postgres, sqlite }: Loaded): Promise<string[]> {
  const ofPostgres = await postgres?.client.query<{ word: string }>(
    `SELECT word FROM pg_get_keywords() UNION SELECT proname FROM pg_proc UNION SELECT typname FROM pg_type
    UNION SELECT lower(name) FROM pg_settings UNION SELECT attname FROM pg_attribute UNION SELECT nspname FROM pg_namespace`,
  );
  const ofSqlite = sqlite
    .prepare('SELECT name FROM pragma_function_list UNION SELECT name FROM pragma_pragma_list')
    .pluck()
    .all();
  return [...(ofPostgres?.rows.map(({ word }) => word) ?? []), ...(ofSqlite as string[]), ...OF_SQLITE.split(/\s+/)];
}

/** What both databases call the columns of VALUES. */
const OF_VALUES = /^column\d{1,2}$/;

/** What a value can follow, and an alias cannot. */
const BEFORE_A_VALUE =
  /^([^\w")\]*\u0080-\uffff.]|select|distinct|where|and|or|not|when|then|else|i?like|glob|is|between|by|on|having|returning)$/i;

export class Strangers {
  private readonly known: Set<string>;
  private readonly dialect: Dialect;
  private readonly standIns: StandIns;

  constructor(known: readonly string[], dialect: Dialect, standIns: StandIns) {
    this.known = new Set(known.flatMap(wordsIn));
    this.dialect = dialect;
    this.standIns = standIns;
  }

  private isKnown(text: string): boolean {
    return wordsIn(text).every((word) => this.known.has(word) || OF_VALUES.test(word));
  }

  /** For SQL that is only shown. */
  masked(sql: string): string {
    return sql.replace(WORDS, (word) => (this.isKnown(word) ? word : '…'));
  }

  /** For a message, which quotes what it is about. */
  maskedInQuotes(message: string): string {
    return message.replace(/["'](?<!\w').*["']/s, (quoted) => this.masked(quoted));
  }

  /** For SQL that will run. An alias is no value, and stays. */
  replacedIn(sql: string): string {
    let tokens: SqlToken[];
    try {
      tokens = tokensOf(sql, this.dialect);
    } catch (error) {
      if (error instanceof ScriptError) return sql;
      throw error;
    }
    const solid = tokens.filter(({ kind }) => kind !== 'space');
    const isValue = ({ kind, text }: SqlToken, at: number): boolean => {
      const [before = '', after = ''] = [solid[at - 1]?.text, solid[at + 1]?.text];
      if (/^([.(]|as)$/i.test(after) && !(kind === 'name' && text.includes('@'))) return false;
      if (kind === 'name') return text.includes('@') || BEFORE_A_VALUE.test(before);
      return /^[\p{L}_]/u.test(text) && /^[=<>]$/.test(before);
    };
    const named = [...solid.entries()].filter(([, { kind }]) => kind === 'name' || kind === 'word');
    const strangers = [...Map.groupBy(named, ([, token]) => unquote(token).toLowerCase())].filter(
      ([name, uses]) => (name.includes('@') || !this.isKnown(name)) && uses.every(([at, token]) => isValue(token, at)),
    );
    for (const [, token] of strangers.flatMap(([, uses]) => uses)) token.text = this.standIns.of(token.text);
    return strangers.length > 0 ? withoutHints(tokens) : sql;
  }
}

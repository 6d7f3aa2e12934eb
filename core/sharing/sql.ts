// Which SQL holds rows, and what is left of SQL without its values. What is not known to be harmless counts as data.
import type { Dialect } from '../databases/index.ts';
import { scan, splitAtJoins, wordsOf, type Command, type SqlToken } from '../script/scan.ts';
import { ScriptError } from '../script/script-error.ts';

export const BLANK = '…';
/** A longer text is nearly all rows, and scanning it would only be slow. */
const MOST_OUTLINED_CHARACTERS = 256 * 1024;

/** Statements that say what a database is like, rather than what is in it. */
const DEFINES =
  /^(create|alter|drop|comment|grant|revoke|set|reset|pragma|begin|start|commit|end|analyze|vacuum|reindex|cluster|refresh|truncate|checkpoint|select (pg_catalog \. )?(set_config|setval|pg_sleep))\b/;
const FILLS = /^create (\w+ )*?(table [^(]*(\([^()]*\) )?as|materialized view|view .* values) /;
const REACHES_OUT =
  /^(copy|attach|import|create (server|subscription|foreign|user mapping))\b|\bpassword ['$]|\b(dblink\w*|pg_read_\w*file|lo_import|readfile) \(/;
const GENERATES =
  /\b(generate_series|recursive)\b|^(insert|create) (?!.* (union|values) ).* from [\w"]+( \. [\w"]+)?(?![\w"]| [(.])/;
/** In a function's body, where a row of constants alone is no work of a trigger's. */
const CONSTANT_ROW = /\bvalues\s*\((?:\s*(?:[\d.]+|null)\s*,)*\s*'[^']+'(?:\s*,\s*(?:[\d.]+|null|'[^']*'))*\s*\)/i;
const COMMENTED_ROW = /(--|\/\*).*\bvalues\s*\(/i;

const isQuoted = ({ kind }: SqlToken): boolean => kind === 'string' || kind === 'body';
const isNumber = ({ kind, text }: SqlToken): boolean => kind === 'word' && /^\d/.test(text);
/** Nobody's secret is 0, 1 or nothing, and a variable in quotes is no value yet. */
const isValue = (token: SqlToken): boolean =>
  (isQuoted(token) || isNumber(token)) && !/^([01]|''|'…'|':[\p{L}_][\p{L}\d_]*')$/u.test(token.text);
const isVariable = ({ kind }: SqlToken): boolean => kind === 'variable';
const solid = (tokens: readonly SqlToken[]): SqlToken[] => tokens.filter(({ kind }) => kind !== 'space');

/** The tokens of each row of each VALUES list. */
function tuplesIn(tokens: readonly SqlToken[]): SqlToken[][] {
  const tuples: SqlToken[][] = [];
  let [isListing, depth] = [false, 0];
  for (const token of tokens) {
    if (depth > 0) {
      depth += Number(token.text === '(') - Number(token.text === ')');
      tuples.at(-1)!.push(token);
    } else if (isListing && token.text === '(') [depth] = [1, tuples.push([])];
    else isListing = /^values$/i.test(token.text) || (isListing && token.text === ',');
  }
  return tuples;
}

const listsRows = (tokens: readonly SqlToken[]): boolean =>
  tuplesIn(tokens).some((tuple) => tuple.some(isValue) && !tuple.some(isVariable));

function statementHoldsRows(all: readonly SqlToken[], dialect: Dialect, isRepeated: boolean): boolean {
  const tokens = solid(all);
  const words = wordsOf(tokens.map((token) => (isQuoted(token) ? { ...token, text: "''" } : token))).join(' ');
  if (REACHES_OUT.test(words)) return true;
  if (/^do\b/.test(words)) return tokens.some((token) => isQuoted(token) && blockHoldsRows(token, dialect));
  if (DEFINES.test(words) && !FILLS.test(words))
    return tokens.some(({ kind, text }) => kind === 'body' && CONSTANT_ROW.test(text));
  if (isRepeated) return false;
  if (listsRows(tokens)) return true;
  if (tokens.some(isVariable) || GENERATES.test(words)) return false;
  const isArithmetic = (at: number): boolean =>
    isNumber(tokens[at]!) && /^([%*/+<>]|limit)$/i.test(tokens[at - 1]?.text ?? '');
  return tokens.some((token, at) => isValue(token) && !isArithmetic(at));
}

/** The BEGIN of a block would pass for a transaction's, and hide the statement after it. */
const blockHoldsRows = ({ kind, text }: SqlToken, dialect: Dialect): boolean =>
  kind !== 'body' ||
  holdsRows(
    text
      .replace(/^\$[^$]*\$|\$[^$]*\$$/g, '')
      .replace(/\bfor \w+ in \d+ ?\.\. ?\d+ loop\b|\b(begin|then|else|loop)\b/gi, ';'),
    dialect,
  );

/** Undefined where the text cannot be read. */
function reading<T>(text: string, dialect: Dialect, read: (commands: Iterable<Command>) => T): T | undefined {
  try {
    return read(scan({ name: '', text }, dialect));
  } catch (error) {
    if (error instanceof ScriptError) return undefined;
    throw error;
  }
}

/** Whether a set-up has rows written out in it, or brings some from elsewhere. SQL that makes rows up has none. */
export function holdsRows(text: string, dialect: Dialect): boolean {
  const found = reading(text, dialect, (commands) => {
    let repeats = 0;
    for (const command of commands) {
      if (command.kind === 'sql') {
        if (splitAtJoins(command.tokens).some((tokens) => statementHoldsRows(tokens, dialect, repeats > 0)))
          return true;
      } else if (/^(load|withheld|copy)$/.test(command.name)) return true;
      else repeats += Number(command.name === 'repeat') - Number(command.name === 'endrepeat');
    }
    return COMMENTED_ROW.test(text);
  });
  return found ?? true;
}

/** Whether a script draws from a list of values, as one does that was derived from a log. */
export const drawsListedValues = (text: string): boolean => /\bvalues\s*\([^;]*\\draw\b|^\\withheld /im.test(text);

/** Whether a text ends within a quote or within rows, as a part of one does that was cut in the wrong place. */
export const isCutShort = (text: string, dialect: Dialect): boolean =>
  text.length <= MOST_OUTLINED_CHARACTERS &&
  (reading(text, dialect, (commands) =>
    [...commands].some((each) => each.kind === 'sql' && each.rows && each.rows.end === undefined),
  ) ??
    true);

const SIZES = /(^| )(limit|((var)?char|varying|character|numeric|decimal|timestamp(tz)?) \(( \d+ ,)?)$/;

/** SQLite's users write text in double quotes too. */
const BEFORE_TEXT = /(^| )([<>!=]+|like|glob|default|(in|values) \(|"[^"]*[^\w"][^"]*" ,)$/;

const BEFORE_NAME = /^(from|join|into|update|table|as|index|view|trigger|references|exists|column|constraint|set|\.)$/;
const OPENS_NAMES = /(^| )((into|table|exists|on|references|view) (\S+ \. )?\S+|key|unique|conflict)$/;

/** The double-quoted words of a text that stand, somewhere in it, where only a name can. */
function quotedNamesIn(all: readonly SqlToken[]): Set<string> {
  const words = solid(all).map(({ text }) => text.toLowerCase());
  const listsNames: boolean[] = [];
  return new Set(
    words.filter((word, at) => {
      const [before = '', after = ''] = [words[at - 1], words[at + 1]];
      if (word === '(') listsNames.push(OPENS_NAMES.test(words.slice(Math.max(0, at - 4), at).join(' ')));
      if (word === ')') listsNames.pop();
      const startsItem = listsNames.at(-1) === true && /^[(,]$/.test(before);
      return word.startsWith('"') && (startsItem || BEFORE_NAME.test(before) || /^[.(]$/.test(after));
    }),
  );
}

/** `names` is given for SQL that no database has accepted, in which any other word in double quotes may be text. */
function blanked(tokens: readonly SqlToken[], names?: ReadonlySet<string>): string {
  const before: string[] = [];
  const known = names ?? quotedNamesIn(tokens);
  return tokens
    .map((token, at) => {
      if (token.kind === 'space') return token.text.startsWith('/*') ? ' ' : token.text;
      const isSize = isNumber(token) && SIZES.test(before.slice(-4).join(' '));
      const mayBeText =
        token.text.startsWith('"') &&
        !/^[.(]/.test(tokens[at + 1]?.text ?? '') &&
        !known.has(token.text.toLowerCase()) &&
        (!!names || BEFORE_TEXT.test(before.slice(-2).join(' ')));
      before.push(token.text.toLowerCase());
      // SQLite's scanner takes ARRAY['a'] for a name.
      const hidesValue = token.kind === 'name' && (token.text.includes("'") || mayBeText);
      if (isSize || !(isValue(token) || hidesValue)) return token.text;
      return isNumber(token) ? BLANK : `'${BLANK}'`;
    })
    .join('')
    .replaceAll(`${BLANK}.${BLANK}`, BLANK);
}

/** A quote that is cut off hides the rest of the line. */
const VALUE_IN_LINE = /'(?:[^']|'')*(?:'|$)|(?<![\p{L}\d_$])\d[\w.]*/gu;

/** For what is not SQL, but has its literals: a command of a script, or a line of a plan. */
export const blankLine = (line: string): string =>
  line.replace(VALUE_IN_LINE, (value) => (value.startsWith("'") ? `'${BLANK}'` : /^[01]$/.test(value) ? value : BLANK));

export const blankStatement = (text: string, dialect: Dialect): string =>
  reading(text, dialect, (commands) =>
    [...commands].map((each) => (each.kind === 'sql' ? blanked(each.tokens) : BLANK)).join('; '),
  ) ?? BLANK;

export interface Outlining {
  dialect: Dialect;
  /** A set-up's statements that insert rows are left out, since their blanks would fill pages. */
  isSetup: boolean;
  /** In a script that somebody wrote, `random(1, 1000)` is no value of a row. In a derived one it is. */
  keepsRanges: boolean;
}

/** The text with no value and no comment, or undefined if it has neither. */
export function outlineOf(text: string, { dialect, isSetup, keepsRanges }: Outlining): string | undefined {
  if (text.length > MOST_OUTLINED_CHARACTERS) return '';
  const tokensOf = (commands: Iterable<Command>): SqlToken[] =>
    [...commands].flatMap((command) => (command.kind === 'sql' ? command.tokens : []));
  const names = dialect === 'sqlite' && keepsRanges ? quotedNamesIn(reading(text, dialect, tokensOf) ?? []) : undefined;
  const lineOf = (command: Command): string[] => {
    if (command.kind === 'meta') {
      const line = text.slice(command.offset, command.end).replace(/(--|\/\*).*/s, '');
      if (!/^(set|if|elif|else|endif|sleep|[ga]set|draw|(end)?repeat|\w+pipeline)$/.test(command.name)) return [];
      return [command.name === 'draw' || (keepsRanges && !line.includes("'")) ? line : blankLine(line)];
    }
    if (command.rows || (isSetup && listsRows(solid(command.tokens)) && !/^create$/i.test(command.tokens[0]!.text)))
      return [];
    return [blanked(command.tokens, names) + (command.terminated ? ';' : '')];
  };
  const outline = reading(text, dialect, (commands) => [...commands].flatMap(lineOf).join('\n')) ?? '';
  const bare = (sql: string): string => sql.replace(/[\s;]/g, '');
  return bare(outline) === bare(text) ? undefined : outline;
}

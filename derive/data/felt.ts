// Which columns the queries feel, and how. It goes by words, so that it reads views and function bodies of either
// dialect too. Taking one column too many costs only the reading of it.
import type { Dialect } from '../../core/databases/index.ts';
import { ScriptError } from '../../core/script/script-error.ts';
import { columnOf, type Catalog, type Column, type Table } from '../catalog.ts';
import { columnsIn, tokensOf, unquote } from '../sql-text.ts';
import type { Sighted } from './disguise.ts';

/** `prefixed` is matched from its start, and `searched` anywhere. `clocked` is compared with the database's clock. */
export type Feel = 'compared' | 'sorted' | 'ranged' | 'prefixed' | 'searched' | 'clocked';

export interface Feeling {
  ways: Set<Feel>;
  /** The words that are looked for in it, in lower case. */
  terms: Set<string>;
  /** The columns that a range compares it with, or for a clocked one any comparison. */
  peers: Set<Column>;
}

export interface Felt {
  /** Those that any statement names. */
  tables: Set<Table>;
  columns: Map<Column, Feeling>;
  /** Those in which a statement looks for exactly a logged value. */
  matched: Set<Column>;
  /** Those whose values are keys of a document too. */
  keyed: Set<Column>;
}

interface Named {
  table: Table;
  column: Column;
}

export const isClocked = ({ columns }: Felt, column: Column): boolean =>
  columns.get(column)?.ways.has('clocked') ?? false;

export const WORD = /[\p{L}\p{M}\p{N}\p{Cf}[\p{S}--\p{ASCII}]]+/gv;

type Clause = 'condition' | 'order' | 'other';
const CLAUSES: [RegExp, Clause][] = [
  [/^(where|on|using|having|when|group by|partition by)$/, 'condition'],
  [/^order by$/, 'order'],
  [/^(select|from|join|set|values|returning|limit|into|update|then|else|;)$/, 'other'],
];
const CLOCK = /^(now|'now'|current_(date|timestamp)|localtimestamp|(clock|statement|transaction)_timestamp|age)$/;
const BARE_CLOCK = /\b(unixepoch|date|datetime|julianday) \( \)/;
const RANGE = /^([<>]=?|between)$/;
const PATTERN = /^(i?like|glob|~~\*?|\^@|starts_with)$/;
const SEARCH = /^(@@|match|regexp|similar|~\*?|instr|strpos|position)$/;
const INTO_JSON = /^([-#]>>?|json\w*_(extract\w*|each\w*|array_\w+|path_\w+))$/;

/** In lower case, with an operator as one word and a text as its quotes. */
function wordsOf(sql: string, dialect: Dialect): string[] {
  try {
    const words: string[] = [];
    let isOperator = false;
    for (const token of tokensOf(sql, dialect)) {
      const { kind, text } = token;
      const wasOperator: boolean = isOperator;
      isOperator = kind === 'symbol' && /^[-<>=~@#*^!]+$/.test(text);
      if (isOperator && wasOperator) words.push(words.pop() + text);
      else if (kind === 'body') words.push(...wordsOf(text.replace(/^\$\w*\$|\$\w*\$$/g, ''), dialect));
      else if (kind === 'string') words.push(text === "'now'" ? text : "''");
      else if (kind !== 'space') words.push(unquote(token).toLowerCase());
    }
    return words;
  } catch (error) {
    if (error instanceof ScriptError) return [];
    throw error;
  }
}

/** Each comparison, and each list of other things, with the clause that it is in. */
function phrasesOf(words: readonly string[]): { clause: Clause; words: string[] }[] {
  let phrase = { clause: 'other' as Clause, words: [] as string[] };
  const phrases = [phrase];
  const outer: Clause[] = [];
  const start = (clause: Clause): void => void phrases.push((phrase = { clause, words: [] }));
  for (const [at, word] of words.entries()) {
    const isOfOperator = word === 'from' && (words[at - 1] === 'distinct' || words[at - 3] === 'extract');
    const clause = isOfOperator
      ? undefined
      : CLAUSES.find(([pattern]) => pattern.test(words[at + 1] === 'by' ? `${word} by` : word))?.[1];
    const isOfBetween = phrase.words.includes('between') && !phrase.words.includes('and');
    if (word === '(' || word === 'case') outer.push(phrase.clause);
    const resumed = word === ')' || word === 'end' ? outer.pop() : undefined;
    if (clause) start(clause);
    else if (resumed && resumed !== phrase.clause) start(resumed);
    else if (word === 'or' || (word === 'and' && !isOfBetween) || (word === ',' && phrase.clause === 'other'))
      start(phrase.clause);
    else phrase.words.push(word);
  }
  return phrases;
}

function waysIn(clause: Clause, words: readonly string[], values: readonly string[]): Feel[] {
  const has = (pattern: RegExp): boolean => words.some((word) => pattern.test(word));
  if (clause === 'other') return has(INTO_JSON) ? ['compared'] : [];
  if (clause === 'order') return ['sorted'];
  const ways: Feel[] = ['compared'];
  if (has(RANGE)) ways.push('ranged');
  if (has(CLOCK) || BARE_CLOCK.test(words.join(' '))) ways.push('clocked');
  if (has(SEARCH)) ways.push('searched');
  // A lone % that is joined to a value leads it only if a text comes first: '%' || $1 || '%'.
  const isLed = values.some((value) => /^[%*]./.test(value)) || words.filter((word) => word === '|').length > 2;
  if (has(PATTERN)) ways.push(isLed ? 'searched' : 'prefixed');
  return ways;
}

export function feltBy(statements: readonly Sighted[], { tables, views, dialect }: Catalog): Felt {
  const felt: Felt = {
    tables: new Set(),
    columns: new Map(),
    matched: new Set(statements.flatMap(({ matched = [] }) => matched)),
    keyed: new Set(statements.flatMap(({ keyed = [] }) => keyed)),
  };
  const feel = (table: Table, column: Column, { ways, terms, peers }: Feeling, hops = 0): void => {
    const own: Feeling = felt.columns.get(column) ?? { ways: new Set(), terms: new Set(), peers: new Set() };
    felt.columns.set(column, own);
    for (const way of ways) own.ways.add(way);
    for (const term of terms) own.terms.add(term);
    for (const peer of peers) own.peers.add(peer);
    if (hops > tables.length) return;
    // Its values are those of the key that it refers to, or follow from other columns.
    for (const name of columnsIn(column.generated ?? '', table.columns, dialect))
      feel(table, columnOf(table, name), own, hops + 1);
    const key = table.foreignKeys.find(({ columns }) => columns.includes(column.name));
    const parent = tables.find(({ id }) => id === key?.parent);
    const name = key?.parentColumns[key.columns.indexOf(column.name)];
    if (parent && name) feel(parent, columnOf(parent, name), own, hops + 1);
  };

  const met = new Set<Named[]>();
  for (const { sql, values, conflicting = [] } of statements) {
    const words = wordsOf(sql, dialect);
    const unread = new Set(views);
    for (const word of words)
      for (const view of unread)
        if (view.name.toLowerCase() === word && unread.delete(view)) words.push(';', ...wordsOf(view.query, dialect));
    const named = tables.filter(({ name }) => words.includes(name.toLowerCase()));
    for (const table of named) {
      felt.tables.add(table);
      for (const column of table.columns.filter((each) => conflicting.includes(each)))
        feel(table, column, { ways: new Set(['compared']), terms: new Set(), peers: new Set() });
    }
    for (const { clause, words: phrase } of phrasesOf(words)) {
      const ways = new Set(waysIn(clause, phrase, values));
      if (ways.size === 0) continue;
      const found = phrase.flatMap((word, at) => {
        const qualified = named.filter(({ name }) => phrase[at - 1] === '.' && name.toLowerCase() === phrase[at - 2]);
        return (qualified.length > 0 ? qualified : named).flatMap((table) =>
          table.columns.filter(({ name }) => name.toLowerCase() === word).map((column) => ({ table, column })),
        );
      });
      // A full-text table is searched by its own name, in all its columns.
      const whole = phrase.includes('match')
        ? [...named, ...views].filter(({ name }) => name.toLowerCase() === phrase[phrase.indexOf('match') - 1])
        : [];
      for (const { name } of whole.flatMap(({ columns }) => columns))
        for (const table of named)
          for (const column of table.columns)
            if (column.name === name && column.kind === 'text') found.push({ table, column });
      const sought =
        ways.has('searched') || ways.has('prefixed') ? values.filter((value) => /[\p{L}%]/u.test(value)) : [];
      const terms = new Set(sought.flatMap((value) => value.toLowerCase().match(WORD) ?? []));
      const peers = new Set(ways.has('ranged') ? found.map(({ column }) => column) : []);
      for (const { table, column } of found) feel(table, column, { ways, terms, peers });
      if (clause === 'condition' && found.length > 1) met.add(found);
    }
  }
  // Two times that are compared must move together.
  const hasClocked = (named: Named[]): boolean => named.some(({ column }) => isClocked(felt, column));
  for (let found; (found = [...met].find(hasClocked)); met.delete(found)) {
    const peers = new Set(found.map(({ column }) => column));
    for (const { table, column } of found) feel(table, column, { ways: new Set(['clocked']), terms: new Set(), peers });
  }
  return felt;
}

// SQLite's pragmas leave out checks, collations and expressions, which it keeps only as the text that made them.
import type { SqlToken } from '../../core/script/scan.ts';
import { textOf, tokensOf, unquote } from '../sql-text.ts';

/** A token, or what is inside a pair of parentheses. */
type Term = SqlToken | SqlToken[];

function termsOf(tokens: readonly SqlToken[]): Term[] {
  const terms: Term[] = [];
  let depth = 0;
  for (const token of tokens) {
    if (token.text === ')') depth--;
    if (depth > 0) (terms.at(-1) as SqlToken[]).push(token);
    else if (token.text === '(') terms.push([]);
    else if (token.text !== ')' && token.kind !== 'space') terms.push(token);
    if (token.text === '(') depth++;
  }
  return terms;
}

function splitAtCommas(tokens: readonly SqlToken[]): SqlToken[][] {
  const items: SqlToken[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    depth += token.text === '(' ? 1 : token.text === ')' ? -1 : 0;
    if (token.text === ',' && depth === 0) items.push([]);
    else items.at(-1)!.push(token);
  }
  return items;
}

const isWord = (term: Term | undefined, word: string): boolean =>
  !Array.isArray(term) && term?.text.toLowerCase() === word;
const after = (terms: readonly Term[], word: string): Term[] => terms.filter((_, at) => isWord(terms[at - 1], word));
const listIn = (tokens: readonly SqlToken[]): SqlToken[][] => splitAtCommas(termsOf(tokens).find(Array.isArray) ?? []);

/** A column or a constraint of a table. */
export interface TableItem {
  checks: string[];
  generated?: string;
  collation?: string;
  /** For each foreign key that it declares. */
  deferrals: boolean[];
}

export function tableItems(sql: string): TableItem[] {
  return listIn(tokensOf(sql, 'sqlite')).map((item) => {
    const terms = termsOf(item);
    const [generated] = after(terms, 'as').filter(Array.isArray);
    const [collation] = after(terms, 'collate') as SqlToken[];
    const words = terms.map((term) => (Array.isArray(term) || term.kind !== 'word' ? '' : term.text)).join(' ');
    return {
      checks: after(terms, 'check').filter(Array.isArray).map(textOf),
      generated: generated && textOf(generated),
      collation: collation && unquote(collation).toUpperCase(),
      deferrals: words
        .split(/\breferences\b/i)
        .slice(1)
        .map((clause) => /(?<!not )deferrable initially deferred/i.test(clause)),
    };
  });
}

/** What follows the first `word` outside parentheses. */
export function textAfter(sql: string, word: string): string | undefined {
  const tokens = tokensOf(sql, 'sqlite');
  const found = termsOf(tokens).find((term) => isWord(term, word));
  return found && textOf(tokens.slice(tokens.indexOf(found as SqlToken) + 1));
}

export const indexKeys = (sql: string): string[] =>
  listIn(tokensOf(sql, 'sqlite')).map((key) => textOf(key).replace(/(\s+collate\s+\S+)?(\s+(asc|desc))?$/i, ''));

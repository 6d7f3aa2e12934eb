// The few changes that are made to a statement on its own database. Each is put in at a place that the tree and the
// tokens give, so all the rest stays as its author wrote it.
import type { Node } from 'libpg-query';
import type { Dialect } from '../../core/databases/index.ts';
import { outerWords, tokenize } from '../../core/script/tokens.ts';
import { parseExpression, SyntaxMistake } from './parse.ts';
import { fingerprintOf } from './print.ts';
import { walk } from './walk.ts';

export interface Span {
  start: number;
  end: number;
}

export type Edit = Span & { sql: string };

const MOST_TOKENS_OF_A_SPAN = 400;

export const edited = (sql: string, edits: readonly Edit[]): string =>
  edits
    .toSorted((a, b) => b.start - a.start)
    .reduce((whole, { start, end, sql: part }) => whole.slice(0, start) + part + whole.slice(end), sql);

/** PostgreSQL's parser counts bytes. */
export const offsetOf = (sql: string, location: number, dialect: Dialect): number =>
  dialect === 'sqlite' ? location : Buffer.from(sql).subarray(0, location).toString().length;

/** Where an expression that starts with a column was written. Trees say only where it starts, so its end is sought. */
export function spanOf(node: Node, sql: string, dialect: Dialect): Span | undefined {
  let location = Infinity;
  walk(node, (kind, fields) => {
    if (kind === 'ColumnRef') location = Math.min(location, (fields as { location?: number }).location ?? Infinity);
  });
  const start = offsetOf(sql, location, dialect);
  for (const { offset, text } of tokenize(sql.slice(start), dialect).slice(0, MOST_TOKENS_OF_A_SPAN)) {
    const end = start + offset + text.length;
    try {
      if (fingerprintOf(parseExpression(sql.slice(start, end), dialect)) === fingerprintOf(node)) return { start, end };
    } catch (error) {
      if (!(error instanceof SyntaxMistake)) throw error;
    }
  }
  return undefined;
}

/** The condition at `span` stays to be read, and no longer decides anything. */
export const alwaysPassing = (sql: string, span: Span): Edit => ({
  ...span,
  sql: `(${sql.slice(span.start, span.end)} OR true)`,
});

/** With `valueOf`'s SQL for each `$1`, `$2` and so on that it has any for. */
export function substituted(sql: string, dialect: Dialect, valueOf: (number: number) => string | undefined): string {
  const tokens = tokenize(sql, dialect);
  const edits = tokens.flatMap(({ text, offset }, at): Edit | [] => {
    const digits = text === '$' && /^\d+$/.exec(tokens[at + 1]?.text ?? '')?.[0];
    const value = digits ? valueOf(Number(digits)) : undefined;
    // Beside a colon, as in tags[1:$1], a variable would read as a cast.
    const space = sql[offset - 1] === ':' ? ' ' : '';
    return digits && value !== undefined ? { start: offset, end: offset + 1 + digits.length, sql: space + value } : [];
  });
  return edited(sql, edits);
}

const returningAt = (sql: string, dialect: Dialect): number | undefined =>
  outerWords(sql, dialect).find(({ word }) => word === 'returning')?.offset;

export function withConflictClause(insert: string, dialect: Dialect, clause: string): string {
  const at = returningAt(insert, dialect) ?? insert.length;
  return `${insert.slice(0, at).trimEnd()} ON CONFLICT ${clause} ${insert.slice(at)}`.trimEnd();
}

/** For an UPDATE or an upsert. */
export function withAssignment(update: string, dialect: Dialect, assignment: string): string {
  const words = outerWords(update, dialect);
  const set = words.findIndex(({ word }) => word === 'set');
  const ends = ({ word }: (typeof words)[number], at: number): boolean =>
    at > set && /^(from|where|returning|order|limit)$/.test(word) && words[at - 1]?.word !== 'distinct';
  const end = words.find(ends)?.offset ?? update.length;
  return `${update.slice(0, end).trimEnd()}, ${assignment} ${update.slice(end)}`.trimEnd();
}

/** For an UPDATE or a DELETE. */
export function withCondition(write: string, dialect: Dialect, condition: string): string {
  const words = outerWords(write, dialect);
  const where = words.find(({ word }) => word === 'where')?.offset;
  const end = words.find(({ word }) => /^(returning|order|limit)$/.test(word))?.offset ?? write.length;
  const earlier = where === undefined ? '' : `(${write.slice(where + 'where'.length, end).trim()}) AND `;
  return `${write.slice(0, where ?? end).trimEnd()} WHERE ${earlier}${condition} ${write.slice(end)}`.trimEnd();
}

/** `results` come after any that the write returns already, or with `isInstead` in their place. */
export function withReturning(write: string, dialect: Dialect, results: string, isInstead = false): string {
  const at = returningAt(write, dialect);
  if (at !== undefined) return isInstead ? `${write.slice(0, at)}RETURNING ${results}` : `${write}, ${results}`;
  // SQLite's writes may end with these.
  const tail =
    /^\s*(update|delete)\b/i.test(write) && outerWords(write, dialect).find(({ word }) => /^(order|limit)$/.test(word));
  return tail
    ? `${write.slice(0, tail.offset)}RETURNING ${results} ${write.slice(tail.offset)}`
    : `${write} RETURNING ${results}`;
}

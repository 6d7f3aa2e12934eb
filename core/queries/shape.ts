import { oneLine } from '../base/text.ts';

const QUOTED_OR_VARIABLE = /'[^']*'|"[^"]*"|::|:[\p{L}_][\p{L}\d_]*/gu;

/** Two scripts may space one statement differently, and give its variables other names. */
export const shapeOf = (text: string): string =>
  oneLine(text).replace(QUOTED_OR_VARIABLE, (part) => (/^:[^:]/.test(part) ? '?' : part));

/** A list of columns says least about a query, and an ORM's fills the line. */
const COLUMNS = /\b(select(?:\s+distinct)?)\s+(?:(?!\b(?:select|from)\b).){28,}?\s+(from)\b/gi;
const INSERTED_COLUMNS = /^(insert\s+into\s+\S+\s*)\([^()]{28,}\)/i;
const ASSIGNMENTS = /^(update\s+\S+\s+set)\s.{48,}?\s(where)\b/i;
const QUALIFIER = /\b[\p{L}_][\p{L}\d_]{5,}\.(?=[\p{L}_])/gu;

/** The statement's own list, where that holds subqueries. */
function withoutColumns(sql: string): string {
  if (!/^select\s/i.test(sql)) return sql;
  let depth = 0;
  for (const { 0: part, index } of sql.matchAll(/'[^']*'|[()]|(?<!distinct )\bfrom\b/gi))
    if (part === '(' || part === ')') depth += part === '(' ? 1 : -1;
    else if (depth === 0 && !part.startsWith("'")) return index > 36 ? `${sql.slice(0, 6)} … ${sql.slice(index)}` : sql;
  return sql;
}

/** As much of a statement as fits, giving up first what says least: its tables and conditions go last. */
export function abridged(text: string, maxLength: number): string {
  const steps = [
    (sql: string) => sql.replace(/"([\p{L}_][\p{L}\d_]*)"/gu, '$1'),
    (sql: string) => sql.replace(COLUMNS, '$1 … $2').replace(INSERTED_COLUMNS, '$1(…)').replace(ASSIGNMENTS, '$1 … $2'),
    withoutColumns,
    (sql: string) => shapeOf(sql.replace(QUALIFIER, '')),
    (sql: string) => sql.replace(/\s(?:inner\s|left\s(?:outer\s)?)?join\s.*?\s(where)\b/i, ' JOIN … $1'),
  ];
  // The patterns look far ahead, so a generated statement of megabytes is cut first.
  const whole = oneLine(text, 8000);
  return oneLine(
    steps.reduce((sql, step) => (sql.length > maxLength ? step(sql) : sql), whole),
    maxLength,
  );
}

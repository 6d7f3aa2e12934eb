// A file of queries, or a paste of them.
import { InputError } from '../../core/base/errors.ts';
import { positionIn } from '../../core/base/text.ts';
import type { Dialect } from '../../core/databases/index.ts';
import { shaper } from '../queries/shapes.ts';
import type { Traffic } from './traffic.ts';

const STARTS_STATEMENT = /^(select|insert|replace|update|delete|with|begin|commit|rollback)\b/i;

/** A paste may have no semicolons. Then a statement ends at a blank line, or where the next starts at the left margin. */
function withSemicolons(text: string): string {
  let statement = '';
  return text.replace(/^.*$/gm, (line) => {
    const isInside =
      statement.split('(').length > statement.split(')').length ||
      /\b(union|all|except|intersect)\s*$/i.test(statement) ||
      (/^\s*with\b/i.test(statement) && /\)\s*$/.test(statement)) ||
      (/^select/i.test(line) && /^\s*insert\b/i.test(statement) && !/\b(values|select)\b/i.test(statement));
    const ends = /^(\s*$|--\s*(name|weight):)/i.test(line) || (!isInside && STARTS_STATEMENT.test(line));
    const semicolon = ends && statement.trim() ? ';' : '';
    statement = `${ends ? '' : statement}\n${line.replace(/--.*/, '')}`;
    return semicolon + line;
  });
}

const inPlainSql = (text: string): string =>
  text
    .replace(/\bsqlc\s*\.\s*(?:n?arg|slice)\s*\(\s*(['"]?)(\w+)\1\s*\)/gi, ' :$2')
    .replace(/\bsqlc\s*\.\s*embed\s*\(([^()]+)\)/gi, '$1.*')
    // An address whose quotes were forgotten, or its parts would pass for names.
    .replace(/'[^']*'|"[^"]*"|--.*|[\w.+]+@[\w-]+(?:\.[a-z]+)+/gi, (found) =>
      /^['"-]/.test(found) ? found : `'${found}'`,
    );

/** `-- weight: N` and `-- name: WORD` may come before a statement or a BEGIN. */
export function readQueryFile(written: string, source: string, dialect: Dialect, traffic: Traffic): void {
  const shapesOf = shaper(dialect);
  // Python's drivers double a percent sign that is not a placeholder.
  let text = /%(\(\w+\))?s\b/.test(written) ? written.replaceAll('%%', '%') : written;
  text = inPlainSql(text);
  if (!text.includes(';')) text = withSemicolons(text);
  const statements = shapesOf(text);
  if (statements.length === 0)
    throw new InputError(`${source} has no SQL. Write statements, each ended by a semicolon.`, 'queries');
  let [line, countedTo] = [1, 0];
  for (const statement of statements) {
    line += positionIn(text.slice(countedTo, statement.offset), statement.offset - countedTo).line - 1;
    countedTo = statement.offset;
    const weight = /--\s*weight:\s*(\S*)/i.exec(statement.heading)?.[1] ?? '1';
    if (!/^[1-9]\d{0,8}$/.test(weight))
      throw new InputError({ source, line, reason: `a weight is a whole number from 1, not "${weight}".` }, 'queries');
    const name = /--\s*name:\s*([\w-]+)/i.exec(statement.heading)?.[1];
    traffic.see(statement, { session: '', place: { source, line }, count: Number(weight), name, isWritten: true });
  }
  traffic.hangUp();
}

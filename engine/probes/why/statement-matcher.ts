import { maxBy } from '../../../core/base/collections.ts';
import type { Statement } from '../../../core/script/statement.ts';

/** PostgreSQL shows only the start of a long statement. */
const LONGEST_PIECE = 300;

/** How much of a statement is in `text`, up to the first piece that is not. */
function matchedLength({ pieces }: Statement, text: string): number {
  let [at, length] = [0, 0];
  for (const piece of pieces.map((each) => each.slice(0, LONGEST_PIECE))) {
    at = text.indexOf(piece, at);
    if (at < 0) return length - 0.5;
    at += piece.length;
    length += piece.length;
  }
  return length;
}

/** Finds which statement a backend shows, with placeholders or with its values written in. */
export function statementMatcher(statements: readonly Statement[]): (text: string) => number | undefined {
  const bySql = new Map(statements.toReversed().map(({ sql, index }) => [sql, index]));
  return (text) => {
    if (bySql.has(text)) return bySql.get(text);
    const best = maxBy(
      statements.map((statement) => ({ index: statement.index, length: matchedLength(statement, text) })),
      ({ length }) => length,
    );
    return best && best.length > 0 ? best.index : undefined;
  };
}

// A cursor is its query. What is fetched from it later counts towards that.

const DECLARE = /^declare (\S+) ((?:[a-z]+ ){0,4}?cursor(?: with(?:out)? hold)?) for /i;
const FETCH_OR_CLOSE = /^(?:fetch|move|close) (?:.* )?(\S+)$/i;

/** `options` are as in NO SCROLL CURSOR WITH HOLD. */
export function declarationIn(shape: string): { name: string; options: string; query: string } | undefined {
  const [head, name = '', options = ''] = DECLARE.exec(shape) ?? [];
  return head === undefined ? undefined : { name, options, query: shape.slice(head.length) };
}

/** The cursor that a FETCH, MOVE or CLOSE names, and the rows that it asks for. */
export function cursorUseIn(shape: string, firstValue = '1'): { name: string; rows: number } | undefined {
  const name = FETCH_OR_CLOSE.exec(shape)?.[1];
  if (name === undefined) return undefined;
  return { name, rows: /^close/i.test(shape) ? 0 : / all /i.test(shape) ? Infinity : Number(firstValue) || 1 };
}

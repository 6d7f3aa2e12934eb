// A variable that holds a list repeats the item of `IN (…)`, `ARRAY[…]` or `json_array(…)`, or the row of `VALUES`,
// that it stands in.
import { DATABASES, type Dialect } from '../databases/index.ts';
import type { SqlToken } from './scan.ts';
import type { LiteralType, Pasting } from './literal.ts';
import { ValueList, type Value } from './value.ts';

/** A part of a statement that may repeat. It holds the mentions from `first` to before `end`. */
export interface Repeatable {
  first: number;
  end: number;
  /** How much of the text before its first mention, and after its last, belongs to it. */
  leadLength: number;
  tailLength: number;
  dialect: Dialect;
}

/** What spreading changes of a statement. */
interface Statement {
  sql: string;
  pieces: string[];
  slots: number[];
  pastings: Pasting[];
  likelyTypes: LiteralType[];
  needsType: boolean[];
  repeatables: Repeatable[];
  pasted: boolean;
}

const OPENS = new Set(['(', '[']);
const CLOSES = new Set([')', ']']);
/** Each is prepared apart, so further lengths have their values written in. */
const MOST_FORMS = 64;

/** The nearest token in one direction that is `stop`, or a bracket round `from`. */
function edgeOf(tokens: readonly SqlToken[], from: number, way: 1 | -1, stop?: ','): number {
  const [inward, outward] = way === 1 ? [OPENS, CLOSES] : [CLOSES, OPENS];
  let at = from + way;
  for (let depth = 0; at >= 0 && at < tokens.length; at += way) {
    const text = tokens[at]?.text ?? '';
    if (depth === 0 && (text === stop || outward.has(text))) break;
    depth += inward.has(text) ? 1 : outward.has(text) ? -1 : 0;
  }
  return at;
}

function wordBeside(tokens: readonly SqlToken[], from: number, way: 1 | -1): string {
  let at = from + way;
  while (tokens[at]?.kind === 'space') at += way;
  return tokens[at]?.text.toLowerCase() ?? '';
}

/** The tokens, from the first to before the last, that a list at `index` would repeat. */
export function repeatableAround(tokens: readonly SqlToken[], index: number): [number, number] | undefined {
  for (let [first, last] = [index, index]; ;) {
    const [open, close] = [edgeOf(tokens, first, -1), edgeOf(tokens, last, 1)];
    if (open < 0 || close >= tokens.length || /^(select|with)$/.test(wordBeside(tokens, open, 1))) return undefined;
    const before = wordBeside(tokens, open, -1);
    if (before === 'values') return [open, close + 1];
    if (/^(in|array|json_array)$/.test(before))
      return [edgeOf(tokens, first, -1, ',') + 1, edgeOf(tokens, last, 1, ',')];
    [first, last] = [open, close];
  }
}

export const hasLists = ({ repeatables }: Statement, values: readonly Value[]): boolean =>
  repeatables.length > 0 && repeatables.some(({ first, end }) => shortestIn(values, first, end) < Infinity);

function shortestIn(values: readonly Value[], first: number, end: number): number {
  let shortest = Infinity;
  for (let at = first; at < end; at++) {
    const value = values[at];
    if (value instanceof ValueList) shortest = Math.min(shortest, value.items.length);
  }
  return shortest;
}

interface Form {
  statement: Statement;
  /** For each of its mentions: the original's, and the item of its list. */
  origins: { mention: number; item: number }[];
}

function formOf(statement: Statement, counts: readonly number[], pasted: boolean): Form {
  const origins: Form['origins'] = [];
  const pieceAt = (at: number): string => statement.pieces[at] ?? '';
  const pieces = [pieceAt(0)];
  const add = (mention: number, item: number, after: string): void => {
    origins.push({ mention, item });
    pieces.push(after);
  };
  let next = 0;
  statement.repeatables.forEach(({ first, end, leadLength, tailLength }, at) => {
    for (; next < first; next++) add(next, 0, pieceAt(next + 1));
    const joint = `${pieceAt(end).slice(0, tailLength)}, ${pieceAt(first).slice(pieceAt(first).length - leadLength)}`;
    const count = counts[at] ?? 1;
    for (let item = 0; item < count; item++)
      for (next = first; next < end; next++)
        add(next, item, next + 1 === end && item + 1 < count ? joint : pieceAt(next + 1));
  });
  for (; next < statement.slots.length; next++) add(next, 0, pieceAt(next + 1));
  const database = DATABASES[statement.repeatables[0]?.dialect ?? 'postgres'];
  const spread = <T>(items: readonly T[]): T[] => origins.flatMap(({ mention }) => items[mention] ?? []);
  const { slots, pastings, likelyTypes, needsType } = statement;
  return {
    origins,
    statement: {
      ...statement,
      sql: pieces.reduce((sql, piece, index) => sql + database.placeholder(index) + piece),
      pieces,
      slots: spread(slots),
      pastings: spread(pastings),
      likelyTypes: spread(likelyTypes),
      needsType: spread(needsType),
      repeatables: [],
      pasted,
    },
  };
}

const formsByStatement = new WeakMap<Statement, Map<string, Form>>();

/** The statement and its values, with each list written out. Lists side by side end with the shortest, and an empty one is NULL. */
export function spread<T extends Statement>(statement: T, values: readonly Value[]): { form: T; values: Value[] } {
  const counts = statement.repeatables.map(({ first, end }) => {
    const shortest = shortestIn(values, first, end);
    return shortest === Infinity ? 1 : Math.max(1, shortest);
  });
  const key = counts.join();
  let forms = formsByStatement.get(statement);
  if (!forms) formsByStatement.set(statement, (forms = new Map<string, Form>()));
  let form = forms.get(key);
  if (!form) {
    form = formOf(statement, counts, statement.pasted || forms.size === MOST_FORMS);
    if (forms.size < MOST_FORMS) forms.set(key, form);
  }
  return {
    form: form.statement as T,
    values: form.origins.map(({ mention, item }) => {
      const value = values[mention];
      return (value instanceof ValueList ? value.items[item] : value) ?? null;
    }),
  };
}

import { DATABASES, type Dialect } from '../databases/index.ts';
import { acceptsParameters, controlOf, isPlainRead, type Control } from './classify.ts';
import { splitAtJoins, wordsOf, type SqlToken } from './scan.ts';
import type { Place } from '../base/errors.ts';
import { hasLists, repeatableAround, spread, type Repeatable } from './lists.ts';
import { paste, type LiteralType, type Pasting } from './literal.ts';
import { constantPlaces } from './positions.ts';
import type { Value } from './value.ts';

/** As pgbench's `-M`: values written in, bound to a statement that is planned each time, or bound to a prepared one. */
export const PROTOCOLS = ['simple', 'extended', 'prepared'] as const;
export type Protocol = (typeof PROTOCOLS)[number];

export interface Statement extends Place {
  index: number;
  script: number;
  /** As the script has it, for people. */
  text: string;
  /** With placeholders in place of variables. Unused when `pasted`. */
  sql: string;
  /** The slot of each variable that it mentions, in order. */
  slots: number[];
  /** The text around those variables: one piece more than there are slots. */
  pieces: string[];
  pastings: Pasting[];
  /** The types to prepare it with before the clock starts. */
  likelyTypes: LiteralType[];
  /** The mentions where a parameter cannot go without a type, as text and NULL would. */
  needsType: boolean[];
  /** Its values must be written into its text, so it cannot be prepared. */
  pasted: boolean;
  protocol: Protocol;
  /** The parts that a list would repeat, in order. */
  repeatables: Repeatable[];
  control: Control;
  rollsBack: boolean;
  writes: boolean;
  /** It writes, or it begins a transaction that may. */
  needsWriter: boolean;
  capture: { mode: 'gset' | 'aset' | 'collect'; prefix: string } | undefined;
  keepsRows: boolean;
  /** Drivers count the calls that returned or changed a row, and those that did not. */
  callsWithRows: number;
  emptyCalls: number;
  /** The rows that all those calls returned or changed. */
  rowsMet: number;
}

export interface Variables {
  /** The slot of a variable mentioned outside quotes, or undefined when the text is to be left alone. */
  bare(name: string, offset: number, mayBePlainSql: boolean): number | undefined;
  quoted(name: string): number | undefined;
  /** How its value is written where SQL expects one. */
  pastingOf(name: string): 'literal' | 'given' | 'captured';
  /** The user gave it as a piece of SQL, such as 'bob' with its quotes. */
  holdsSql(name: string): boolean;
  mayBeList(name: string): boolean;
}

const BEFORE_A_NAME = new Set(['from', 'into', 'update', 'join', 'table', 'by', 'interval', '.']);
const VARIABLE_IN_QUOTES = /(?<!:):([\p{L}_][\p{L}\d_]*)/gu;

function standsForName(tokens: readonly SqlToken[], index: number, earlierWords: readonly string[]): boolean {
  const touches = (token: SqlToken | undefined): boolean =>
    token?.kind === 'word' || token?.kind === 'variable' || token?.text === '.';
  const followsKeyword = BEFORE_A_NAME.has(earlierWords.at(-1) ?? '') && earlierWords.at(-2) !== 'distinct';
  return followsKeyword || touches(tokens[index - 1]) || touches(tokens[index + 1]);
}

function isWholeList(tokens: readonly SqlToken[], index: number, earlierWords: readonly string[]): boolean {
  const next = tokens.slice(index + 1, index + 4).find(({ kind }) => kind !== 'space');
  return ['in()', 'array[]'].includes(earlierWords.slice(-2).join('') + next?.text);
}

/** What a statement, or several joined by `\;`, does to the transaction. */
function netControl(parts: readonly string[][]): Control {
  const controls = parts.map(controlOf).filter(Boolean);
  return controls[0] === 'begin' && controls.at(-1) === 'end' ? undefined : controls.at(-1);
}

export function buildStatement(
  tokens: readonly SqlToken[],
  dialect: Dialect,
  variables: Variables,
  place: Pick<Statement, 'index' | 'script' | keyof Place>,
): Statement {
  const parts = splitAtJoins(tokens).map(wordsOf);
  const pieces = [''];
  const slots: number[] = [];
  const pastings: Pasting[] = [];
  const earlierWords: string[] = [];
  const constants = constantPlaces(tokens);
  /** By token: the piece that it starts in, and where. */
  const starts: [piece: number, offset: number][] = [];
  const ranges: [number, number][] = [];
  let pasted = parts.length > 1;
  const append = (text: string): void => void (pieces[pieces.length - 1] += text);
  const mention = (slot: number, pasting: Pasting, mustPaste: boolean): void => {
    slots.push(slot);
    pastings.push(pasting);
    pieces.push('');
    pasted ||= mustPaste || !acceptsParameters(parts[0]!);
  };

  tokens.forEach((token, index) => {
    starts.push([slots.length, pieces[slots.length]!.length]);
    if (token.kind === 'variable') {
      const name = token.text.slice(1);
      // In an array slice such as tags[1:n], the colon is SQL's own.
      const isInSlice = [-1, -2].some((back) => earlierWords.at(back) === '[' && earlierWords.at(back - 1) !== 'array');
      const slot = variables.bare(name, token.offset, isInSlice);
      const raw =
        standsForName(tokens, index, earlierWords) || variables.holdsSql(name) || constants.get(token) === 'item';
      const pasting = variables.pastingOf(name);
      const mayBeList = pasting === 'captured' && isWholeList(tokens, index, earlierWords);
      const isOutside = index >= (ranges.at(-1)?.[1] ?? 0);
      const range = isOutside && variables.mayBeList(name) && repeatableAround(tokens, index);
      if (range && range[0] >= (ranges.at(-1)?.[1] ?? 0)) ranges.push(range);
      if (slot === undefined) append(token.text);
      else mention(slot, raw ? 'raw' : mayBeList ? 'list' : pasting, raw || constants.has(token));
    } else if (token.kind === 'string' || token.kind === 'name' || token.kind === 'body') {
      const pasting = token.kind === 'string' ? "'" : token.text.startsWith('"') ? '"' : 'raw';
      token.text.split(VARIABLE_IN_QUOTES).forEach((part, position) => {
        const isName = position % 2 === 1;
        const slot = !isName
          ? undefined
          : token.isVariable
            ? variables.bare(part, token.offset, false)
            : variables.quoted(part);
        const isColumn = pasting === "'" && slot !== undefined && variables.pastingOf(part) === 'captured';
        if (slot !== undefined) mention(slot, isColumn ? 'quotedColumn' : pasting, true);
        else append(isName ? `:${part}` : part);
      });
    } else {
      append(token.kind === 'join' ? ';' : token.text);
    }
    if (token.kind !== 'space') earlierWords.push(token.text.toLowerCase());
  });

  starts.push([slots.length, pieces[slots.length]!.length]);
  const repeatables = ranges.map(([from, to]): Repeatable => {
    const [[first, offset], [end, tailLength]] = [starts[from]!, starts[to]!];
    return { first, end, leadLength: pieces[first]!.length - offset, tailLength, dialect };
  });
  const writes = parts.some((words) => !controlOf(words) && !isPlainRead(words));
  return {
    ...place,
    text: tokens.map((token) => token.text).join(''),
    sql: pieces.reduce((sql, piece, index) => sql + DATABASES[dialect].placeholder(index) + piece),
    slots,
    pieces,
    pastings,
    likelyTypes: slots.map(() => 'unknown'),
    needsType: [],
    pasted,
    protocol: 'prepared',
    repeatables,
    control: netControl(parts),
    rollsBack: ['rollback', 'abort'].includes(parts.at(-1)![0]!) && controlOf(parts.at(-1)!) === 'end',
    writes,
    needsWriter: writes,
    capture: undefined,
    keepsRows: false,
    callsWithRows: 0,
    emptyCalls: 0,
    rowsMet: 0,
  };
}

/** The statement with its values written in. */
export function renderSql(statement: Statement, values: readonly Value[]): string {
  if (hasLists(statement, values)) {
    const { form, values: items } = spread(statement, values);
    return renderSql(form, items);
  }
  let sql = statement.pieces[0]!;
  for (let index = 0; index < statement.slots.length; index++) {
    sql += paste(values[index] ?? null, statement.pastings[index]!) + statement.pieces[index + 1]!;
  }
  return sql;
}

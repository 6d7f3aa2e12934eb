// A statement's shape is its text without its values, its comments and the lengths of its lists. This runs on every
// line of a log, so it is one pass of a regular expression, and only each distinct shape meets the real parser.
import { unique } from '../../core/base/collections.ts';
import type { Dialect } from '../../core/databases/index.ts';
import { quoteText } from '../catalog.ts';
import { parseArray } from '../values.ts';

/** These stand in a shape for a value written into the text, for a bound one, and round a part that repeats. */
export const [LITERAL, PARAMETER, OPEN, CLOSE] = ['\ufdd0', '\ufdd1', '\ufdd2', '\ufdd3'];
export const MARK = `[${LITERAL}${PARAMETER}]`;

/** The values at one mark, one for each repeat. Each is a literal, or the placeholder itself where none was logged. */
export type Slot = string[];

export interface Shaped {
  shape: string;
  slots: Slot[];
  offset: number;
  /** The comments before it. */
  heading: string;
}

const COMMENT = String.raw`--[^\n]*|/\*[^]*?(?:\*/|$)`;
const SIZED_TYPE = String.raw`(?:(?:var)?char|character|varying|numeric|decimal|time(?:stamp)?(?:tz)?|bit) ?\([\d, ]+\)`;
const WORD = String.raw`[a-z_\u00a1-\ufdcf][\w$\u00a1-\ufdcf]*`;
const NUMBER = String.raw`(?:(?<=[(,=<>]\s{0,2})-)?(?:0x[\da-f_]+|(?:\d[\d_]*\.?[\d_]*|\.\d+)(?:e[+-]?\d+)?)`;
/** A quote that is never closed runs to the end, so that no part of a value is taken for SQL. */
const TEXT = String.raw`e'(?:[^'\\]|\\[^]|'')*'?|(?:[xbn]|u&)?'[^']*(?:''[^']*)*'?|\$(?<tag>[a-z_]\w*|)\$[^]*?(?:\$\k<tag>\$|$)`;
/** Before a value or a `|` or `&`, a question mark is jsonb's operator. */
const OF_DRIVERS = String.raw`\?\d*(?!\s*['?$%]|\s+:\w|[|&](?!\|))|(?<!\w)%(?:\(\w+\))?s\b|(?<![\w\]]):\w+|(?<![<@])[@$]${WORD}`;

function lexer(dialect: Dialect, isLogged: boolean): RegExp {
  const names = `"[^"]*"${dialect === 'sqlite' ? '|`[^`]*`|\\[[^\\]]*\\]' : ''}`;
  const plain = String.raw`${names}|${SIZED_TYPE}|(?:is|not)\b(?:\s+not\b)?(?:\s+(?:null|true|false)\b)?|(?!(?:null|true|false)\b|(?:[exbn]|u&)')${WORD}|::|[,()=]|\.(?!\d)| (?![\s/-])`;
  return new RegExp(
    String.raw`((?:\s|${COMMENT})+)|(?:${plain}){1,500}|(${NUMBER}|null|true|false|${TEXT})|(\$\d+${isLogged ? '' : `|${dialect === 'sqlite' ? '\\?\\d*|' : ''}${OF_DRIVERS}`})|[^]`,
    'giy',
  );
}

const LEXERS = { log: lexer('postgres', true), postgres: lexer('postgres', false), sqlite: lexer('sqlite', false) };

const TUPLE = String.raw`\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)`;
const REPEATS = new RegExp(
  String.raw`(?<=\bin ?\( ?|\barray ?\[ ?)(${MARK}(?:::\w+)?)(?: ?, ?\1)*(?= ?[)\]])|(?<=\bvalues ?|\bin ?\( ?(?=\( ?${MARK}))(${TUPLE})(?: ?, ?\2)*|(=|<>|!=) ?(any|all) ?\((${MARK})(?:::[\w ."]+\[\])?\)|${MARK}`,
  'gi',
);
export const MARKS = new RegExp(MARK, 'g');
const ITEMS_OF_AN_UNSEEN_ARRAY = 3;

export const isKnown = (raw: string): boolean => !/^(?:[?%:@]|\$\w+$)/.test(raw);

/** What a literal says, as PostgreSQL's text. */
export function textOf(raw: string): string | null {
  if (/^null$/i.test(raw)) return null;
  if (/^(true|false)$/i.test(raw)) return raw[0]!.toLowerCase();
  if (/^-?\d/.test(raw)) return raw.replaceAll('_', '').replace(/0x[\da-f]+$/i, (hex) => String(BigInt(hex)));
  if (/^u&'/i.test(raw))
    return textOf(raw.slice(2))!.replace(
      /\\(?:([\da-f]{4})|\+(0[\da-f]{5})|\\)/gi,
      (_, short?: string, long?: string) => String.fromCodePoint(parseInt(short ?? long ?? '5c', 16)),
    );
  if (raw.startsWith('$')) return raw.replace(/^(\$\w*\$)([^]*)\1$/, '$2');
  const [, prefix, quoted] = /^(\w?)'([^]*)'$/.exec(raw) ?? [];
  if (quoted === undefined) return raw;
  if (/x/i.test(prefix!)) return `\\x${quoted}`;
  const escapes: Record<string, string> = { n: '\n', r: '\r', t: '\t' };
  return quoted.replace(/e/i.test(prefix!) ? /''|\\[^]/g : /''/g, (pair) => escapes[pair[1]!] ?? pair[1]!);
}

/** Of two literals that are numbers, or else times or keys that sort as text. */
export function isLater(raw: string, other: string): boolean {
  const [a, b] = [textOf(raw) ?? '', textOf(other) ?? ''];
  return isNaN(+a - +b) ? a > b : +a > +b;
}

export function itemsOf(raw: string): Slot {
  const text = textOf(raw);
  if (text === null) return [raw];
  if (!/^\{[^]*\}$/.test(text)) return Array<string>(ITEMS_OF_AN_UNSEEN_ARRAY).fill('?');
  try {
    return parseArray(text).map((item) => (item === null ? 'NULL' : quoteText(String(item))));
  } catch {
    return ['?'];
  }
}

interface Folding {
  shape: string;
  /** For each mark that is left, which values it takes. */
  slots: { from: number[]; isArray?: true }[];
}

/** Payload names a joined table by a new UUID in every statement. */
const RANDOM_ALIAS =
  /(?<=(?:join|from) (?:"[^"]+"\.)?"[^"]+" (?:as )?)"[\da-f]{8}(?:[-_][\da-f]{4}){3}[-_][\da-f]{12}"/gi;

const withSteadyAliases = (flat: string): string =>
  unique(flat.match(RANDOM_ALIAS) ?? []).reduce((text, alias, at) => text.replaceAll(alias, `"alias${at + 1}"`), flat);

const ARRAY = String.raw`unnest ?\((?<array>${MARK}(?:::[\w ."]+\[\])?)\)`;
const DELETE = String.raw`(?<start>\bdelete from [^()]+?)`;
const UNNESTED = {
  inList: new RegExp(String.raw`${DELETE}(?<! not) in ?\( ?select ${ARRAY} ?\)`, 'gi'),
  joined: new RegExp(
    String.raw`${DELETE} using ${ARRAY} (?:as )?(?<alias>\w+)(?: ?\((?<name>\w+)\))? where (?<key>[\w."]+) ?= ?(?:\k<alias>\.)?(?:\k<name>|\k<alias>)(?= ?\)| returning |$)`,
    'gi',
  ),
};

/** A DELETE can be given other rows only if its keys are a list. */
const withListedKeys = (flat: string): string =>
  flat
    .replace(UNNESTED.inList, '$<start> = ANY($<array>)')
    .replace(UNNESTED.joined, '$<start> where $<key> = ANY($<array>)');

/** Lists of any length are one shape, and so are rows, of VALUES or of IN. `= ANY` of an array is such a list. */
function fold(flat: string): Folding {
  const slots: Folding['slots'] = [];
  let next = 0;
  const named = withSteadyAliases(withListedKeys(flat)).replace(
    /^((?:release |rollback to )?savepoint|release|rollback to) \S+$/i,
    '$1 step',
  );
  const shape = named.replace(REPEATS, (whole, item?: string, row?: string, sign?: string, which?: string, array?) => {
    const total = whole.match(MARKS)?.length ?? 0;
    const start = (next += total) - total;
    if (sign && (sign === '=') === /any/i.test(which!)) {
      slots.push({ from: [start], isArray: true });
      return ` ${sign === '=' ? 'IN' : 'NOT IN'} (${OPEN}${array as string}${CLOSE})`;
    }
    const unit = item ?? row;
    const width = unit ? (unit.match(MARKS)?.length ?? 0) : 1;
    for (let column = 0; column < width; column++)
      slots.push({ from: Array.from({ length: total / width }, (_, repeat) => start + repeat * width + column) });
    return unit && width > 0 ? OPEN + unit + CLOSE : whole;
  });
  return { shape: shape.replaceAll('  IN (', ' IN (').replaceAll('  NOT IN (', ' NOT IN ('), slots };
}

interface Lexed extends Omit<Shaped, 'slots'> {
  folding: Folding['slots'];
  values: string[];
}

const MOST_REMEMBERED_CHARACTERS = 8 * 2 ** 20;

function remembering<T>(compute: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  let characters = 0;
  return (text) => {
    if (known.has(text)) return known.get(text)!;
    if ((characters += text.length) > MOST_REMEMBERED_CHARACTERS) {
      known.clear();
      characters = 0;
    }
    // A slice of a log would keep its whole chunk in memory.
    const copy = structuredClone(text);
    return known.set(copy, compute(copy)).get(copy)!;
  };
}

/** Gives the literal of each placeholder, asked in the order of the text. */
export type Binder = (placeholder: string) => string;

/** Gives a function that splits SQL into statements, and each into its shape and its values. */
export function shaper(kind: keyof typeof LEXERS): (sql: string, parameters?: readonly string[] | Binder) => Shaped[] {
  const tokens = LEXERS[kind];
  const folded = remembering(fold);
  function lex(sql: string): Lexed[] {
    const statements: Lexed[] = [];
    let [flat, heading, offset, values] = ['', '', 0, [] as string[]];
    const finish = (): void => {
      if (flat) {
        const { shape, slots } = folded(flat.trimEnd());
        statements.push({ shape, folding: slots, values, offset, heading });
      }
      [flat, heading, values] = ['', '', []];
    };
    const unmarked = sql.replace(/[\ufdd0-\ufdd3]/g, ' ');
    tokens.lastIndex = 0;
    for (let match; (match = tokens.exec(unmarked));) {
      const [text, space, literal, , placeholder] = match;
      if (!flat) offset = match.index;
      if (text === ';') finish();
      else if (space && !flat) heading += space;
      else if (space) flat += ' ';
      else if (!literal && !placeholder) flat += text;
      else {
        values.push(text);
        flat += literal ? LITERAL : PARAMETER;
      }
    }
    finish();
    return statements;
  }
  const lexPrepared = remembering(lex);

  return (sql, parameters) =>
    (parameters ? lexPrepared(sql) : lex(sql)).map(({ shape, folding, values, offset, heading }) => {
      const bound = values.map((raw) => {
        if (typeof parameters === 'function') return isKnown(raw) ? raw : parameters(raw);
        return (raw[0] === '$' && parameters?.[Number(raw.slice(1)) - 1]) || raw;
      });
      const valueAt = (index: number): string => bound[index]!;
      const slots = folding.map(({ from, isArray }) => (isArray ? itemsOf(valueAt(from[0]!)) : from.map(valueAt)));
      return { shape, slots, offset, heading };
    });
}

export const MARKS_AND_REPEATS = new RegExp(`${OPEN}([^${CLOSE}]*)${CLOSE}|${MARK}`, 'g');

/** Undefined if a value is unknown. */
export function asSent(shape: string, slots: readonly Slot[]): string | undefined {
  if (!slots.flat().every(isKnown)) return undefined;
  let next = 0;
  return shape.replace(MARKS_AND_REPEATS, (whole, unit: string = whole) => {
    const start = next;
    const items = slots[start]?.length ? slots[start] : ['NULL'];
    return items
      .map((_, item) => {
        next = start;
        return unit.replace(MARKS, () => slots[next++]?.[item]?.replace(/^-/, ' -') ?? 'NULL');
      })
      .join(', ');
  });
}

/** For people. It holds no value. */
export const shownShape = (shape: string): string =>
  shape.replace(MARKS, '?').replaceAll(OPEN, '').replaceAll(CLOSE, '');

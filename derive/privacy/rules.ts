// What a lookalike folder may hold as the user wrote it. Every value of a log, a file of queries or the schema is
// replaced unless a rule here keeps it. Being repeated is no reason: one polling client repeats its token.
import type { ColumnProfile } from '../data/profile.ts';

/** What is known of a value where it stands. */
export interface Evidence {
  isEnumerated?: boolean;
  isCategory?: boolean;
  isCommonKey?: boolean;
  isName?: boolean;
  /** It tells a function or an operator what to do, and is compared with no column. */
  isArgument?: boolean;
  /** It is a threshold, a step or a size, and picks out no row. */
  isAmount?: boolean;
  isPageSize?: boolean;
  isBound?: boolean;
}

export const FEW_VALUES = 25;
export const MANY_ROWS = 20;

/** Of the columns whose few values are secret however many rows hold them. */
export const SECRET_NAME = /passw|pwd|(^|_)(pw|pin|ssn|cvv|otp)($|_)|secret|token|(api|access|private)_?key|salt|hash/i;

const oneOf = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join('|')})$`, 'i');

const UNIT =
  '(?:(?:micro|milli)?sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week|mon(?:th)?|quarter|year|decade|century|ms|[smhdwy])s?';
const SYNTAX = oneOf(
  String.raw`(?:[-+]? ?[\d.]{1,6} ?)?${UNIT}(?: [-+]?[\d.]{1,6} ?${UNIT})*(?: ago)?| ${UNIT}|-?\d{2,3}:\d\d(?::\d\d)?`,
  String.raw`epoch|(?:iso)?(?:dow|doy|year)|start of \w{3,5}|weekday \d|unixepoch|localtime|julianday|subsec|auto`,
  // Formats of strftime, printf and to_char.
  String.raw`(?:%[-\d.]{0,4}[a-z]|[-:/., TZ]|(?<=%.*[-:. T])(?:0{2,6}|01|12|15|23|3[01]|45|59)(?!\d)|W(?=%))+`,
  String.raw`(?:FM|TM|[IY]Y{1,3}|MONTH|MON|MM|DAY|DY|DDD?|HH(?:12|24)?|MI|SS|[MU]S|[AP]M|TZ|OF|[IW]W|Q|"[TZ]"|[-:/., T])+`,
  String.raw`(?:FM)?[$LS]?[90][90,.GD]*`,
  'UTC|GMT|(?:pg_catalog\\.)?(?:simple|english|german|french|spanish|italian|portuguese|dutch|russian|swedish)',
  'md5|sha(?:1|224|256|384|512)|bf|hex|base64|escape|utf-?8|[gimnsx]{1,3}|[a-z]|on|off|true|false',
  // What a question about the schema names.
  String.raw`information_schema|(?:pg_catalog\.)?pg_(?:catalog|toast|class|constraint|namespace|proc|type|attrdef)`,
  'select|insert|update|delete|usage|(?:foreign|primary) key|unique|check|base table|view',
  'server_version(?:_num)?|search_path|timezone|transaction_isolation|max_connections',
  'object|array|string|number|boolean|null|text|integer|real|blob',
);
const TIME_ZONES = new Set(Intl.supportedValuesOf('timeZone'));

/** Short, and with no address or long number in it. */
export const isLabel = (text: string): boolean => /^[\p{L}\p{M}\d_ .:/+-]{1,40}$/u.test(text) && !/\d{4}/.test(text);

export const isNumber = (text: string): boolean => /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text);

/** Spans that a query may give in seconds, or in thousandths or millionths of one. */
const USUAL_DAYS = [0.25, 0.5, 1, 2, 3, 7, 14, 28, 30, 31, 60, 90, 180, 365];

function isRound(text: string): boolean {
  if (!isNumber(text)) return false;
  const size = Math.abs(Number(text));
  const digits = text.replace(/\D/g, '').replace(/^0+|0+$/g, '').length;
  const isBinary = [size, size + 1].some((each) => 2 ** Math.round(Math.log2(each)) === each);
  const isOfDays = [1, 1000, 1e6].some((ticks) => USUAL_DAYS.includes(size / ticks / 86_400));
  return digits <= 2 || (size < 1000 && digits === 3 && /5$/.test(text)) || size === 365 || isBinary || isOfDays;
}

/** The first that holds is the one that the report names. */
const RULES: [name: string, keeps: (text: string, evidence: Evidence) => boolean | undefined][] = [
  ['One digit, or up to two signs', (text) => /^(-?\d|[ -/:-@[-`{-~\t\n]{0,2})$/.test(text)],
  ['Named by an enum or a check', (_, { isEnumerated }) => isEnumerated],
  [
    `A category: one of at most ${FEW_VALUES} values in its column, held by ${MANY_ROWS} rows or more`,
    (text, { isCategory }) => isCategory && isLabel(text),
  ],
  [`A JSON key that ${MANY_ROWS} rows or more have`, (text, { isCommonKey }) => isCommonKey && isLabel(text)],
  ['The name of something in the schema', (_, { isName }) => isName],
  ['A round number, as a threshold, a step or a size', (text, { isAmount }) => isAmount && isRound(text)],
  ['The usual LIMIT or OFFSET', (_, { isPageSize }) => isPageSize],
  [
    'Syntax: a unit, a format, a time zone or an option',
    (text, { isArgument }) => isArgument && text.length <= 40 && (SYNTAX.test(text) || TIME_ZONES.has(text)),
  ],
  ['A moment that is no date of yours', (text) => /^(now|-?infinity|(1970-01-01|9999-12-31)[ 0:+]*)$/i.test(text)],
  [
    'A day or an hour that bounds a partition',
    (text, { isBound }) => isBound && /^\d{4}-\d\d-\d\d( \d\d:[03]0:00([-+][\d:]+)?)?$/.test(text),
  ],
];

export const RULE_NAMES = RULES.map(([name]) => name);

/** The name of the rule that keeps it, if any does. */
export const ruleFor = (text: string, evidence: Evidence): string | undefined =>
  RULES.find(([, keeps]) => keeps(text, evidence))?.[0];

/** `rows` is the table's. A column with one value has no categories: that is how a shared secret looks. */
export function categoriesOf(name: string, { distinct, common, nullShare }: ColumnProfile, rows: number): string[] {
  const filled = rows * (1 - nullShare);
  if (SECRET_NAME.test(name) || distinct < 2 || distinct > FEW_VALUES || filled < MANY_ROWS * distinct) return [];
  return common.filter(({ share }) => Math.round(share * filled) >= MANY_ROWS).map(({ value }) => value);
}

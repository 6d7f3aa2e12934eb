// Times are text in UTC on SQLite, with no zeros at the end of a fraction. A span of time is no value there at all: it
// is either added to a time, or turned into seconds.
import type { Node } from 'libpg-query';
import { own } from '../../../core/base/collections.ts';
import { refuse } from '../../../engine/sql/no-form.ts';
import { as, binary, callIn, constantIn, number, operationIn, text } from '../../../engine/sql/nodes.ts';
import { final, isInFinal, knownText, simpler, sqlite, type Context, type Rule } from '../rule.ts';
import { isComparison, isTime, kindOf, typeBeside } from '../types.ts';

const TRUNCATED: Record<string, string> = {
  year: '%Y-01-01 00:00:00',
  month: '%Y-%m-01 00:00:00',
  day: '%Y-%m-%d 00:00:00',
  hour: '%Y-%m-%d %H:00:00',
  minute: '%Y-%m-%d %H:%M:00',
  second: '%Y-%m-%d %H:%M:%S',
};
const PARTS: Record<string, string> = {
  year: '%Y',
  isoyear: '%G',
  month: '%m',
  day: '%d',
  hour: '%H',
  minute: '%M',
  dow: '%w',
  isodow: '%u',
  doy: '%j',
  week: '%V',
};
export const TIME_FORMATS: Record<string, string> = { YYYY: '%Y', MM: '%m', DD: '%d', HH24: '%H', MI: '%M', SS: '%S' };
const SECONDS: [RegExp, number][] = [
  [/^(ms|millisecond)s?$/, 0.001],
  [/^(s|secs?|seconds?|)$/, 1],
  [/^(m|mins?|minutes?)$/, 60],
  [/^(h|hrs?|hours?)$/, 3600],
  [/^(d|days?)$/, 86_400],
  [/^(w|weeks?)$/, 604_800],
];
const MONTHS: [RegExp, number][] = [
  [/^mon(th)?s?$/, 1],
  [/^(y|years?)$/, 12],
];
/** The unit of `INTERVAL '3' DAY`, by PostgreSQL's bit for it. */
const UNITS_BY_BIT: Record<string, string> = { 2: 'month', 4: 'year', 8: 'day', 1024: 'hour', 2048: 'minute' };
const ARGUMENTS_OF_MAKE_INTERVAL = ['years', 'months', 'weeks', 'days', 'hours', 'mins', 'secs'];
const SECONDS_OF_A_MONTH = 30 * 86_400;

/** Months have no fixed length, so they are kept apart. */
type Span = { unit: 'months' | 'seconds'; amount: Node }[];

const scaled = (amount: Node, factor: number): Node => {
  const known = as('A_Const', amount) && Number(constantIn(amount));
  return known !== undefined ? number(known * factor) : factor === 1 ? amount : sqlite`${amount} * ${factor}`;
};

function spanOfUnit(amount: Node, unit: string): Span {
  const [seconds, months] = [SECONDS, MONTHS].map(
    (table) => table.find(([pattern]) => pattern.test(unit.toLowerCase()))?.[1],
  );
  return [
    {
      unit: months ? 'months' : 'seconds',
      amount: scaled(amount, months ?? seconds ?? refuse(`An interval in ${unit}`)),
    },
  ];
}

function spanOfText(written: string, usualUnit = ''): Span {
  const clock = /([+-]?)(\d+):(\d+)(?::([\d.]+))?/;
  const spelled = written.replace(
    clock,
    (_, sign: string, hours, minutes, seconds = 0) => `${sign}${hours * 3600 + minutes * 60 + Number(seconds)} s`,
  );
  const parts = [...spelled.matchAll(/\s*([+-]?[\d.]+)\s*([a-z]*)\s*/giy)];
  if (parts.map(([part]) => part).join('') !== spelled || !spelled) refuse('This interval');
  return parts.flatMap(([, count, unit]) => spanOfUnit(number(Number(count)), unit || usualUnit));
}

function spanOf(node: Node, context: Context): Span {
  const [cast, call, arithmetic] = [as('TypeCast', node), callIn(node), operationIn(node)];
  const known = knownText(context, node);
  if (known !== undefined) return spanOfText(known, own(UNITS_BY_BIT, constantIn(cast?.typeName?.typmods?.[0]) ?? ''));
  if (cast) return spanOf(cast.arg!, context);
  if (call?.name === 'make_interval')
    return call.args.flatMap((arg, at) =>
      spanOfUnit(as('NamedArgExpr', arg)?.arg ?? arg, as('NamedArgExpr', arg)?.name ?? ARGUMENTS_OF_MAKE_INTERVAL[at]!),
    );
  const [count, unit] =
    call?.name === 'concat' ? call.args : arithmetic?.sign === '||' ? [arithmetic.left, arithmetic.right] : [];
  if (count && unit) return spanOfUnit(count, knownText(context, unit)?.trim() ?? '?');
  const { sign, left, right } = arithmetic ?? refuse('An interval that is not constant');
  if (sign === '-' && isTime(kindOf(context, left)))
    return [
      { unit: 'seconds', amount: sqlite`round(unixepoch(${left}, 'subsec') - unixepoch(${right}, 'subsec'), 3)` },
    ];
  if (sign === '+' || sign === '-') return [...spanOf(left, context), ...signed(spanOf(right, context), sign)];
  const [span, factor] = kindOf(context, left) === 'interval' ? [left, right] : [right, left];
  const times = (amount: Node): Node =>
    sign === '*' ? sqlite`${amount} * ${factor}` : sqlite`${amount} * 1.0 / ${factor}`;
  return spanOf(span, context).map((part) => ({ ...part, amount: times(part.amount) }));
}

const signed = (span: Span, sign: string): Span =>
  span.map((part) => ({ ...part, amount: scaled(part.amount, sign === '-' ? -1 : 1) }));

const secondsIn = (node: Node, context: Context): Node =>
  spanOf(node, context)
    .map(({ unit, amount }) => scaled(amount, unit === 'months' ? SECONDS_OF_A_MONTH : 1))
    .reduce((total, amount) => sqlite`${total} + ${amount}`);

function modifierOf(amount: Node, unit: string): Node {
  const known = as('A_Const', amount) && constantIn(amount);
  return known === undefined ? sqlite`${amount} || ${` ${unit}`}` : text(`${known} ${unit}`);
}

const trimmed = (time: Node): Node => sqlite`rtrim(rtrim(${time}, '0'), '.')`;

export const clock: Rule = (node) => {
  const [name = '', special = ''] = [callIn(node)?.name, as('SQLValueFunction', node)?.op];
  if (special === 'SVFOP_CURRENT_DATE') return sqlite`date('now')`;
  const isNow = special.includes('TIMESTAMP') || /^(now|(clock|statement|transaction)_timestamp)$/.test(name);
  return isNow ? sqlite`datetime('now', 'subsec')` : undefined;
};

export const timeArithmetic: Rule = (node, context) => {
  const { kind, sign = '', left, right } = operationIn(node) ?? {};
  if (kind !== 'AEXPR_OP' || !/^[-+]$/.test(sign)) return undefined;
  const [time, span] = (isTime(kindOf(context, left)) ? [left, right] : [right, left]) as [Node, Node];
  const [timeKind, spanKind] = [kindOf(context, time), kindOf(context, span)];
  if (!isTime(timeKind)) return undefined;
  if (timeKind === 'date' && spanKind === 'date')
    return sqlite`CAST(julianday(${time}) - julianday(${span}) AS INTEGER)`;
  if (isTime(spanKind)) refuse('An interval as a value');
  if (timeKind === 'date' && spanKind !== 'interval')
    return sqlite`date(${time}, ${modifierOf(scaled(span, sign === '-' ? -1 : 1), 'days')})`;
  const modifiers = signed(spanOf(span, context), sign)
    .toSorted((a, b) => a.unit.localeCompare(b.unit))
    // A month after the 31st is the last day of the next.
    .flatMap(({ unit, amount }) => [modifierOf(amount, unit), ...(unit === 'months' ? [text('floor')] : [])]);
  return trimmed(sqlite`datetime(${time}, ${modifiers}, 'subsec')`);
};

export const spansCompared: Rule = (node, context) => {
  const compared = operationIn(node);
  const isComputed = (side: Node): boolean => kindOf(context, side) === 'interval' && !as('ColumnRef', side);
  if (compared?.kind !== 'AEXPR_OP' || !isComparison(compared.sign)) return undefined;
  const { left, sign, right } = compared;
  if (sign === '=' && [left, right].some((side) => as('ColumnRef', side))) return undefined;
  const isOfSpans = [left, right].some(
    (side) => isComputed(side) || (sign !== '=' && kindOf(context, side) === 'interval'),
  );
  return isOfSpans ? final(binary(secondsIn(left, context), sign, secondsIn(right, context))) : undefined;
};

/** As text, a day comes before its own midnight. The side that is no column is changed, which keeps the index. */
export const dayBesideTime: Rule = (node, context, path) => {
  const kind = kindOf(context, node);
  const beside = isTime(kind) && !isInFinal(path) ? typeBeside(context, path)?.kind : undefined;
  if (!isTime(beside) || (kind === 'date') === (beside === 'date')) return undefined;
  const step = path.findLast((each) => each.kind !== 'List')!;
  if (step.kind !== 'A_Expr')
    return kind === 'date'
      ? sqlite`datetime(${node})`
      : step.kind === 'CoalesceExpr'
        ? undefined
        : sqlite`date(${node})`;
  const isLeftKept = !!as('ColumnRef', step.fields.lexpr as Node) || !as('ColumnRef', step.fields.rexpr as Node);
  if ((step.key === 'lexpr') === isLeftKept) return undefined;
  return kind === 'date' ? sqlite`datetime(${node})` : sqlite`replace(${node}, ' 00:00:00', '')`;
};

function partOf(unit: string, time: Node, context: Context): Node {
  if (unit === 'epoch')
    return kindOf(context, time) === 'interval'
      ? sqlite`${secondsIn(time, context)} * 1.0`
      : sqlite`unixepoch(${time}, 'subsec')`;
  if (kindOf(context, time) === 'interval') refuse('A part of an interval');
  if (unit === 'second') return sqlite`CAST(strftime('%f', ${time}) AS REAL)`;
  if (unit === 'quarter') return sqlite`(strftime('%m', ${time}) + 2) / 3`;
  return sqlite`CAST(strftime(${own(PARTS, unit) ?? refuse(`Extracting a ${unit}`)}, ${time}) AS INTEGER)`;
}

export const timeFunctions: Rule = (node, context) => {
  const { name, args = [] } = callIn(node) ?? {};
  const [first, second, third] = args as [Node, Node, Node?];
  const unit = constantIn(first)?.toLowerCase() ?? '';
  const inUtc = (zone: Node, time: Node): Node =>
    /^(etc\/)?(utc|gmt)$/i.test(constantIn(zone) ?? '') ? time : refuse('A time zone other than UTC');
  switch (name) {
    case 'timezone':
      return inUtc(first, second);
    case 'date_trunc':
      if (third) return simpler`date_trunc(${first}, ${inUtc(third, second)})`;
      if (unit === 'week') return sqlite`datetime(${second}, 'start of day', '-6 days', 'weekday 1')`;
      if (unit === 'quarter')
        return sqlite`datetime(${second}, 'start of month', -((strftime('%m', ${second}) - 1) % 3) || ' months')`;
      if (unit.startsWith('millisecond')) return trimmed(sqlite`datetime(${second}, 'subsec')`);
      return sqlite`strftime(${own(TRUNCATED, unit.replace(/s$/, '')) ?? refuse(`date_trunc of a ${unit}`)}, ${second})`;
    case 'extract':
    case 'date_part':
      return partOf(unit, second, context);
    case 'to_timestamp':
      return args.length === 1 ? trimmed(sqlite`datetime(${first}, 'unixepoch', 'subsec')`) : undefined;
    case 'make_date':
      return sqlite`date(printf('%04d-%02d-%02d', ${args}))`;
    case 'to_date':
      return constantIn(second) === 'YYYY-MM-DD' ? sqlite`date(${first})` : refuse('This to_date');
    case 'to_char': {
      const format = constantIn(second)?.replace(/YYYY|MM|DD|HH24|MI|SS/g, (part) => TIME_FORMATS[part]!) ?? '';
      return /^(%\w|[^\w"]|"[TZ]")+$/.test(format)
        ? sqlite`strftime(${format.replaceAll('"', '')}, ${first})`
        : refuse('This to_char');
    }
    default:
      return undefined;
  }
};

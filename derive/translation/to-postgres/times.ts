// SQLite's date functions: a time, and then its modifiers.
import type { Node } from 'libpg-query';
import { refuse } from '../../../engine/sql/no-form.ts';
import { callIn, constantIn, operationIn } from '../../../engine/sql/nodes.ts';
import { postgres, type Context, type Rule } from '../rule.ts';
import { isNumber, isTime, kindOf } from '../types.ts';

const FORMATS: Record<string, string> = {
  Y: 'YYYY',
  m: 'MM',
  d: 'DD',
  H: 'HH24',
  M: 'MI',
  S: 'SS',
  f: 'SS.MS',
  j: 'DDD',
  F: 'YYYY-MM-DD',
  T: 'HH24:MI:SS',
};
const JULIAN_DAY_OF_1970 = 2440587.5;

function modified(time: Node, modifier: Node): Node {
  const written = constantIn(modifier)?.toLowerCase();
  if (written === undefined) return postgres`${time} + CAST(${modifier} AS interval)`;
  // The scratch databases are in UTC.
  if (/^(unixepoch|subsec(ond)?|utc|localtime)$/.test(written)) return time;
  const [unit, weekday] = [/^start of (\w+)$/.exec(written)?.[1], /^weekday (\d)$/.exec(written)?.[1]];
  if (unit) return postgres`date_trunc(${unit}, ${time})`;
  if (weekday)
    return postgres`${time} + (${Number(weekday) + 7} - CAST(date_part('dow', ${time}) AS integer)) % 7 * interval '1 day'`;
  if (!/^[+-]?[\d.]+ \w+$/.test(written)) refuse('This modifier of a time');
  // A month after the 31st runs over into the one after the next.
  if (/month|year/.test(written))
    return postgres`date_trunc('month', ${time}) + CAST(${written} AS interval) + (${time} - date_trunc('month', ${time}))`;
  return postgres`${time} + CAST(${written} AS interval)`;
}

function timeOf([value, ...modifiers]: Node[], context: Context): Node {
  const kind = kindOf(context, value);
  let time = postgres`timezone('UTC', now())`;
  if (value && constantIn(modifiers[0]) === 'unixepoch') time = postgres`timezone('UTC', to_timestamp(${value}))`;
  else if (value && isNumber(kind))
    time = postgres`timezone('UTC', to_timestamp((${value} - ${JULIAN_DAY_OF_1970}) * 86400))`;
  else if (value && !/^(now|subsec)$/i.test(constantIn(value) ?? ''))
    time = isTime(kind) && kind !== 'date' ? value : postgres`CAST(${value} AS timestamp)`;
  return modifiers.reduce(modified, time);
}

/** As text, a month comes before every time in it. */
export const monthCompared: Rule = (node, context) => {
  const { kind, sign = '', left, right } = operationIn(node) ?? {};
  const month = kind === 'AEXPR_OP' && /^[<>]=?$/.test(sign) && isTime(kindOf(context, left)) && constantIn(right);
  if (!left || !month || !/^\d{4}-\d\d$/.test(month)) return undefined;
  return sign.startsWith('>') ? postgres`${left} >= ${`${month}-01`}` : postgres`${left} < ${`${month}-01`}`;
};

export const timeFunctions: Rule = (node, context) => {
  const { name, args = [] } = callIn(node) ?? {};
  const format = name === 'strftime' ? (constantIn(args[0]) ?? refuse('A format that is not constant')) : undefined;
  const time = (): Node => timeOf(format === undefined ? args : args.slice(1), context);
  const isExact = args.some((arg) => /^subsec/.test(constantIn(arg) ?? ''));
  switch (format === '%s' ? 'unixepoch' : name) {
    case 'datetime':
      return postgres`date_trunc(${isExact ? 'milliseconds' : 'second'}, ${time()})`;
    case 'date':
      return postgres`CAST(${time()} AS date)`;
    case 'time':
      return postgres`to_char(${time()}, 'HH24:MI:SS')`;
    case 'unixepoch':
      return isExact
        ? postgres`date_part('epoch', ${time()})`
        : postgres`CAST(floor(date_part('epoch', ${time()})) AS bigint)`;
    case 'julianday':
      return postgres`date_part('epoch', ${time()}) / 86400 + ${JULIAN_DAY_OF_1970}`;
    case 'strftime': {
      if (format === '%w') return postgres`CAST(date_part('dow', ${time()}) AS text)`;
      const pattern = format!.replace(/%(.?)|[a-z]+/gi, (part, letter?: string) =>
        letter === undefined ? `"${part}"` : (FORMATS[letter] ?? refuse(`strftime's ${part}`)),
      );
      return postgres`to_char(${time()}, ${pattern})`;
    }
    default:
      return undefined;
  }
};

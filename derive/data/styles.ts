// Ways of making up a column's values. None starts from a value of the user's.
import { ascending, unique } from '../../core/base/collections.ts';
import { lorem, timestamp, uuidV4, uuidV7 } from '../../core/script/generators.ts';
import { Random } from '../../core/script/random.ts';
import type { Kind, ValueType } from '../catalog.ts';
import { matching, readingsOf } from './pattern.ts';
import type { ColumnProfile } from './profile.ts';
import { mix, shuffle } from './shuffle.ts';

export interface Style {
  /** How many values it has. */
  capacity: number;
  /** As PostgreSQL's text. Ranks differ in their values, unless `mayRepeat`. */
  valueAt(rank: number): string;
  mayRepeat?: boolean;
  /** All of its values, where the schema names them. */
  list?: readonly string[];
}

export interface Wish extends Pick<ColumnProfile, 'width' | 'distinct' | 'looksLike' | 'isFuture'> {
  seed: number;
  /** UUIDs that grow with time. */
  isOrdered?: boolean;
}

const DAY_MS = 864e5;
const YEAR_MS = 365 * DAY_MS;
const MANY = 2 ** 31 - 1;
const LETTERS = 26;
const CODE_LENGTH = 8;
const MOST_TEXT_BYTES = 2 ** 24 - 1;
const EMAIL_DOMAIN = '@example.test';

export const listed = (list: readonly string[]): Style => ({
  capacity: list.length,
  valueAt: (rank) => list[rank]!,
  list,
});
const counted = (valueAt: Style['valueAt'], capacity = MANY): Style => ({ capacity, valueAt });
const mapped = (style: Style, change: (value: string, rank: number) => string): Style => ({
  ...style,
  list: undefined,
  valueAt: (rank) => change(style.valueAt(rank), rank),
});

/** A code that tells the ranks apart, and filler up to the width. */
function text({ width, distinct, seed }: Wish, longest = MOST_TEXT_BYTES): Style {
  const needed = Math.ceil(Math.log(distinct + 1) / Math.log(LETTERS));
  const length = Math.min(longest, Math.max(1, needed, Math.min(CODE_LENGTH, Math.floor(width))));
  const capacity = LETTERS ** length;
  const codeOf = shuffle(capacity, seed);
  const prose = lorem(Math.min(longest, Math.ceil(width)) + 1).replace(width > 40 ? /[.\n]/g : /\W/g, 'o');
  return counted((rank) => {
    let code = '';
    for (let rest = codeOf(rank); code.length < length; rest = Math.floor(rest / LETTERS))
      code += String.fromCharCode(97 + (rest % LETTERS));
    const size = Math.min(longest, Math.floor(width + mix(rank, seed) / 2 ** 32));
    return size > length ? `${code}${prose.slice(0, size - length - 1)}x` : code;
  }, capacity);
}

const narrower = (wish: Wish, by: number): Wish => ({ ...wish, width: Math.max(1, wish.width - by) });

const bytes = (wish: Wish): Style =>
  mapped(text({ ...wish, width: wish.width / 2 - 1 }), (value, rank) => {
    // Random after the code, since real binary data rarely compresses.
    const random = new Random(wish.seed, rank);
    return `\\x${Buffer.from(Buffer.from(value).map((byte, at) => (at < CODE_LENGTH ? byte : random.uint32()))).toString('hex')}`;
  });

const unitMsOf = (kind: Kind): number => (kind === 'date' ? DAY_MS : 1000);

/** Evenly over `spanMs`, where that leaves a second or a day for each. A negative span ends at `fromMs`. */
function times(kind: Kind, { distinct }: Wish, fromMs: number, spanMs: number): Style {
  const stepMs = unitMsOf(kind) * Math.max(1, Math.floor(Math.abs(spanMs) / unitMsOf(kind) / Math.max(1, distinct)));
  const firstMs = spanMs > 0 ? fromMs : fromMs - Math.min(1000 * YEAR_MS, stepMs * Math.max(0, distinct - 1));
  const suffix = kind === 'timestamptz' ? '+00' : '';
  return counted(
    (rank) => timestamp(firstMs + rank * stepMs).slice(0, kind === 'date' ? 10 : 19) + suffix,
    Math.min(MANY, Math.floor((5000 * YEAR_MS) / stepMs)),
  );
}

/** The year before today, or after it, so that a query about recent rows finds some. */
function recentTimes(kind: Kind, wish: Wish): Style {
  const todayMs = Math.floor(Date.now() / DAY_MS) * DAY_MS;
  return wish.isFuture ? times(kind, wish, todayMs + 30 * DAY_MS, YEAR_MS) : times(kind, wish, todayMs, -YEAR_MS);
}

function mostOf({ kind, base, length, scale = 0 }: ValueType): number {
  if (kind === 'decimal' && length) return Math.min(MANY, 10 ** (length - scale) - 10 ** -scale);
  return base === 'int2' ? 2 ** 15 - 1 : base === 'float4' ? 2 ** 20 : MANY;
}

/** From `low` to `high`, in whole steps where there is room for them. */
function numbers(type: ValueType, { distinct }: Wish, low = 1, high = mostOf(type)): Style {
  const finest = type.kind === 'integer' ? 0 : Math.min(9, Math.max(0, type.scale ?? 6));
  let digits = Math.min(2, finest);
  while (digits < finest && (high - low) * 10 ** digits < distinct) digits++;
  const first = Math.ceil(low * 10 ** digits);
  const capacity = Math.floor(high * 10 ** digits + 1e-6) - first + 1;
  if (type.kind === 'integer') return counted((rank) => String(first + rank), capacity);
  return counted(
    (rank) => ((first + rank) / 10 ** digits).toFixed(type.scale === undefined ? digits : finest),
    capacity,
  );
}

function array({ element }: ValueType, wish: Wish): Style {
  const isText = element!.kind === 'text';
  const one = plainStyle(element!, { seed: wish.seed, distinct: wish.distinct, width: isText ? 7 : 16 });
  const count = Math.min(one.capacity, Math.max(1, Math.round((wish.width - 1) / (one.valueAt(0).length + 1))));
  const items = (rank: number): string[] =>
    Array.from({ length: count }, (_, at) => one.valueAt((rank + at) % one.capacity));
  return counted(
    (rank) =>
      `{${items(rank)
        .map((item) => JSON.stringify(item))
        .join()}}`,
    one.capacity,
  );
}

const octets = (rank: number, radix: number): string[] =>
  [16, 8, 0].map((shift) => ((rank >> shift) & 255).toString(radix).padStart(radix === 16 ? 2 : 1, '0'));
const day = (rank: number): string => timestamp(rank * DAY_MS).slice(0, 10);

/** By the type's name. Ranges never overlap, for the sake of exclusion constraints. */
const OTHERS: [RegExp, (type: ValueType, wish: Wish) => Style][] = [
  [/^(inet|cidr)$/, () => counted((rank) => `10.${octets(rank, 10).join('.')}`, 2 ** 24)],
  [/^macaddr/, () => counted((rank) => `02:00:00:${octets(rank, 16).join(':')}`, 2 ** 24)],
  [/^(int\d|num)range$/, () => counted((rank) => `[${rank},${rank + 1})`)],
  [/^(date|ts|tstz)range$/, () => counted((rank) => `[${day(rank)},${day(rank + 1)})`, 2e6)],
  [/multirange$/, () => listed(['{}'])],
  [/^point$/, () => counted((rank) => `(${rank % 90},${Math.floor(rank / 90) / 1000})`)],
  [/^(box|lseg|line|path|polygon)$/, () => counted((rank) => `((${rank},0),(${rank}.5,1))`)],
  [/^circle$/, () => counted((rank) => `<(${rank},0),0.4>`)],
  [/^geo(metry|graphy)$/, () => counted((rank) => `POINT(${rank % 90} ${Math.floor(rank / 90) / 1e6})`)],
  [/^(money|cube|xid8?)$/, () => counted((rank) => `${rank + 1}`)],
  [/^char$/, (_, wish) => text(wish, 1)],
  [/^pg_lsn$/, () => counted((rank) => `0/${rank.toString(16)}`)],
  [/^(var)?bit$/, ({ length = 16 }) => counted((rank) => rank.toString(2).padStart(length, '0'), 2 ** length)],
  [
    /vec(tor)?$/,
    ({ length = 3 }) => counted((rank) => `[${Array.from({ length }, (_, at) => 1 + (mix(rank, at) % 999)).join()}]`),
  ],
  [/^hstore$/, (_, wish) => mapped(text(narrower(wish, 9)), (value) => `"k"=>"${value}"`)],
  [/^(ltree|tsquery)$/, (_, wish) => text({ ...wish, width: Math.min(40, wish.width) })],
];

const json = (wish: Wish): Style => mapped(text(narrower(wish, 9)), (value) => `{"k": "${value}"}`);
const jsonList = (wish: Wish): Style => mapped(text(narrower(wish, 4)), (value) => `["${value}"]`);
/** The same in every column, as numbers are, so that a reference with no foreign key still finds its row. */
const UUIDS = counted((rank) => uuidV4(new Random(rank)));

/** Over the year before today, so that new ones come after them all. */
function orderedUuids({ distinct }: Wish): Style {
  const firstMs = Math.floor(Date.now() / DAY_MS) * DAY_MS - YEAR_MS;
  const stepMs = Math.floor(YEAR_MS / Math.max(1, distinct));
  return counted((rank) => uuidV7(new Random(rank), firstMs + Math.min(rank * stepMs, YEAR_MS)));
}

export function plainStyle(type: ValueType, wish: Wish): Style {
  const { looksLike } = wish;
  if (type.choices) return listed(type.choices);
  switch (type.kind) {
    case 'integer':
      return numbers(type, wish);
    case 'decimal':
    case 'float':
      return numbers(type, wish, Math.min(mostOf(type) / 100, 10 ** Math.min(4, Math.floor(wish.width) - 4)));
    case 'boolean':
      return listed(['f', 't']);
    case 'bytes':
      return bytes(wish);
    case 'uuid':
      return wish.isOrdered ? orderedUuids(wish) : UUIDS;
    case 'date':
    case 'timestamp':
    case 'timestamptz':
      return recentTimes(type.kind, wish);
    case 'time':
      return counted((rank) => timestamp(((rank * 7919) % 86_400) * 1000).slice(11, 19), 86_400);
    case 'interval':
      return counted((rank) => `${rank + 1} ${rank ? 'days' : 'day'}`, 1e7);
    case 'json':
      return looksLike === 'array' ? jsonList(wish) : json(wish);
    case 'array':
      return array(type, wish);
    case 'other':
      return (type.base !== 'tsvector' && OTHERS.find(([name]) => name.test(type.base))?.[1](type, wish)) || text(wish);
    case 'text': {
      const hasRoom =
        (type.length ?? Infinity) >= Math.max(wish.width, 20) + 1 || looksLike === 'uuid' || looksLike === 'date';
      if (!looksLike || !hasRoom) return text(wish, type.length);
      if (looksLike === 'email')
        return mapped(text(narrower(wish, EMAIL_DOMAIN.length)), (value) => value + EMAIL_DOMAIN);
      return plainStyle({ kind: looksLike === 'array' ? 'json' : looksLike, base: '' }, wish);
    }
  }
}

const neighbours = (values: readonly number[]): [number, number][] =>
  values.slice(1).map((value, at) => [values[at]!, value]);

function numberStyles(type: ValueType, wish: Wish, literals: readonly string[]): Style[] {
  const bounds = ascending(unique(literals.map(Number).filter(isFinite)));
  const most = mostOf(type);
  const nudge = type.kind === 'integer' ? 1 : 10 ** -(type.scale ?? 2);
  const spans: [number, number][] = [
    [bounds[0] ?? 0, bounds.at(-1) ?? 0],
    ...neighbours([
      Math.min(-wish.distinct - 1, (bounds[0] ?? 0) - wish.distinct - 1),
      ...bounds,
      Math.max(most, bounds.at(-1) ?? 0),
    ]),
  ];
  const multiples = bounds
    .filter((step) => step > 1 && Number.isInteger(step))
    .map((step) => counted((rank) => String((rank + 1) * step), Math.floor(most / step)));
  return [
    ...spans.flatMap(([low, high]) => [
      numbers(type, wish, low, high),
      numbers(type, wish, low, high - nudge),
      numbers(type, wish, low + nudge, high),
      numbers(type, wish, low + nudge, high - nudge),
    ]),
    ...multiples,
  ];
}

function timeStyles({ kind }: ValueType, wish: Wish, literals: readonly string[]): Style[] {
  const bounds = ascending(
    unique(literals.filter((each) => /^\d{4}-/.test(each)).map((each) => Date.parse(each.slice(0, 10)))).filter(
      isFinite,
    ),
  );
  const [first, last] = [bounds[0]!, bounds.at(-1)!];
  const spans = bounds.length > 0 ? [[first, last], ...neighbours([first - YEAR_MS, ...bounds, last + YEAR_MS])] : [];
  // A day in, whatever the time of day of the bound.
  const within = ([fromMs, toMs]: number[]): Style => {
    const spanMs = toMs! - fromMs! - DAY_MS;
    return {
      ...times(kind, wish, fromMs! + DAY_MS, spanMs),
      capacity: Math.min(wish.distinct, spanMs / unitMsOf(kind)),
    };
  };
  return [...spans.map(within), recentTimes(kind, { ...wish, isFuture: !wish.isFuture })];
}

function textStyles(type: ValueType, wish: Wish, literals: readonly string[]): Style[] {
  const lengths = literals.map(Number).filter((length) => length > 0 && length < 1e5 && Number.isInteger(length));
  const exactly = (length: number): Style =>
    type.kind === 'bytes'
      ? bytes({ ...wish, width: 2 * length + 2, distinct: Math.min(wish.distinct, LETTERS ** length - 1) })
      : text({ ...wish, width: length }, length);
  const sized = lengths
    .flatMap((length) => [length, length - 1, length + 1])
    .filter((length) => length > 0 && length <= (type.length ?? Infinity))
    .map(exactly);
  if (type.kind === 'bytes') return sized;
  const patterns = unique(literals.filter((each) => isNaN(Number(each))).flatMap(readingsOf)).flatMap((pattern) => {
    try {
      const make = matching(pattern, wish.seed);
      const valueAt = (rank: number): string => make(rank).slice(0, type.length);
      return valueAt(0) === valueAt(1) && valueAt(0) === valueAt(2) ? [] : { ...counted(valueAt), mayRepeat: true };
    } catch {
      return [];
    }
  });
  const shapes = (['email', 'json', 'array', 'timestamp', 'date', 'uuid'] as const)
    .map((looksLike) => plainStyle(type, { ...wish, looksLike }))
    .filter((style) => style.valueAt(0).length <= (type.length ?? Infinity));
  const capitals = [plainStyle(type, wish), ...sized].map((style) => mapped(style, (value) => value.toUpperCase()));
  const digits = counted((rank) => String(rank + 1), Math.min(MANY, 10 ** (type.length ?? 10) - 1));
  return [...sized, ...patterns, ...capitals, ...shapes, digits];
}

/** What to try where checks refuse the plain style, going by their literals. */
export function otherStyles(type: ValueType, wish: Wish, literals: readonly string[]): Style[] {
  if (type.choices) return [];
  switch (type.kind) {
    case 'integer':
    case 'decimal':
    case 'float':
      return numberStyles(type, wish, literals);
    case 'date':
    case 'timestamp':
    case 'timestamptz':
      return timeStyles(type, wish, literals);
    case 'text':
    case 'bytes':
      return textStyles(type, wish, literals);
    case 'json': {
      const keys = literals.map((key) => `${JSON.stringify(key)}: "1", `).join('');
      return [
        jsonList(wish),
        mapped(json(wish), (value) => `{${keys}${value.slice(1)}`),
        listed(['{}']),
        listed(['[]']),
      ];
    }
    case 'array':
      return [1, 17, 25].map((width) => array(type, { ...wish, width })).concat(listed(['{}']));
    default:
      return [];
  }
}

/** For a type that has no style here: a composite, a range or an extension's. The first that it reads is used. */
export const LAST_RESORTS = ['0', 'empty', '{}', ...Array.from({ length: 32 }, (_, count) => `(${','.repeat(count)})`)];

/** The next value up, for a check that one column is above another. */
export function successor({ kind }: ValueType, value: string): string {
  if (kind === 'integer') return String(BigInt(value) + 1n);
  if (kind !== 'date' && kind !== 'timestamp' && kind !== 'timestamptz') return value;
  const later =
    Date.parse(`${value.slice(0, 10)}T${value.slice(11, 19) || '00:00'}Z`) + (kind === 'date' ? DAY_MS : 1000);
  return isNaN(later) ? value : timestamp(later).slice(0, kind === 'date' ? 10 : 19) + value.slice(19);
}

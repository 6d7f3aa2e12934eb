// Times keep their order, and roughly their distance from now. Time is cut at fixed ages, and the moments of each
// stretch are spread evenly over it, so a made-up time tells only its stretch and its place in line.
import { ascending, unique } from '../../../core/base/collections.ts';
import { timestamp } from '../../../core/script/generators.ts';
import type { Column } from '../../catalog.ts';
import type { Random } from '../../../core/script/random.ts';
import { countBelow, mixed, type Mask } from './mask.ts';

export const DAY_MS = 864e5;
const AGES_MS = [
  [1, 2, 5, 10, 15, 30].map((minutes) => minutes * 6e4),
  [1, 2, 3, 4, 6, 9, 12, 18].map((hours) => hours * 36e5),
  [1, 1.5, 2, 3, 5, 7, 10, 14, 21, 30, 45, 60, 90, 120, 180, 270].map((days) => days * DAY_MS),
  [1, 1.5, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200].map((years) => Math.round(years * 365) * DAY_MS),
].flat();
/** Where every day is taken, order alone would give a birthday away. So this many days in a row change places. */
const MIXED_DAYS = 30;

export const DAY = /^\d{4}-\d\d-\d\d$/;
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:([ T])(\d\d:\d\d(?::\d\d)?)(\.\d+)? ?(Z|[-+]\d\d(?::?\d\d)?)?)?$/;

/** How a column writes its times. */
export type TimeForm =
  | { kind: 'day' }
  | { kind: 'moment'; separator: string; digits: number; zone: string; isTrimmed: boolean }
  | { kind: 'epoch'; unitMs: number; digits: number };

export const SOME_MOMENT: TimeForm = { kind: 'moment', separator: ' ', digits: 0, zone: '', isTrimmed: false };

/** Seconds, milliseconds and microseconds. */
const EPOCH_UNITS_MS = [1000, 1, 0.001];

const TIME_NAME = /(_at|_on|_ts|[a-z]At)$|^(at|ts)$|time|date|expir|created|updated|modified|since|until/;

/** From about 1990 to 2096. A 0 mostly stands for never. */
function epochFormOf(values: readonly string[]): TimeForm | undefined {
  const times = values.map(Number).filter((time) => time !== 0);
  const unitMs = EPOCH_UNITS_MS.find((each) => times.every((time) => Math.abs(Math.log10(time * each) - 12.2) < 0.4));
  const digits = Math.max(0, ...values.map((value) => /\.(\d{1,6})/.exec(value)?.[1]?.length ?? 0));
  return unitMs && times.length > 0 ? { kind: 'epoch', unitMs, digits } : undefined;
}

/** Undefined if it holds no times. `values` are some of its own. `isClocked` if a query compares it with the clock. */
export function timeFormOf(
  { kind, name }: Pick<Column, 'kind' | 'name'>,
  values: readonly string[],
  { isPostgres = false, isClocked = false } = {},
): TimeForm | undefined {
  const all = (test: (value: string) => boolean): boolean => values.length > 0 && values.every(test);
  // So large a number may also be a phone's, an account's or a sum of money.
  if (/^(integer|decimal|float)$/.test(kind) && (isClocked || TIME_NAME.test(name))) return epochFormOf(values);
  if (kind === 'date' || (kind === 'text' && all((value) => DAY.test(value)))) return { kind: 'day' };
  if (!kind.startsWith('timestamp') && !(kind === 'text' && all((value) => MOMENT.test(value)))) return undefined;
  const parts = values.map((value) => MOMENT.exec(value) ?? []);
  const [, , separator = ' ', , , zone = ''] = parts[0] ?? [];
  return {
    kind: 'moment',
    separator,
    digits: Math.min(6, Math.max(0, ...parts.map((each) => (each[4]?.length ?? 1) - 1))),
    zone: kind === 'timestamptz' ? '+00' : zone.replace(/\d/g, '0').replace('-', '+'),
    isTrimmed: isPostgres && kind !== 'text',
  };
}

/** NaN for what is no time. */
export function msOf(value: string, form: TimeForm): number {
  if (form.kind === 'epoch') return Number(value) * form.unitMs;
  const [, day, , time = '00:00', fraction = '0', zone = 'Z'] = MOMENT.exec(value) ?? [];
  if (day === undefined) return NaN;
  if (form.kind === 'day') return Date.parse(`${day}T00:00Z`);
  return Date.parse(`${day}T${time}${zone.length === 3 ? `${zone}:00` : zone}`) + 1000 * Number(fraction);
}

function written(ms: number, form: TimeForm): string {
  if (form.kind === 'epoch') return (ms / form.unitMs).toFixed(form.digits);
  const wholeMs = Math.floor(ms / 1000) * 1000;
  const text = timestamp(wholeMs);
  if (form.kind === 'day') return text.slice(0, 10);
  const micros = String(Math.floor((ms - wholeMs) * 1000)).padStart(6, '0');
  const fraction = `.${micros.slice(0, form.digits)}`.replace(form.isTrimmed ? /\.?0*$/ : /\.$/, '');
  return text.slice(0, 10) + form.separator + text.slice(11, 19) + fraction + form.zone;
}

export class Timeline {
  private readonly sorted: Float64Array;
  private readonly made: Float64Array;
  /** Before any were mixed. */
  private readonly inOrder: Float64Array;

  /** `anchorsMs` stand for themselves, as the bounds of partitions must. Only days are mixed, by `random`. */
  constructor(timesMs: readonly number[], nowMs: number, anchorsMs: readonly number[], random?: Random) {
    const isOfDays = !!random;
    const whole = (ms: number): number => (isOfDays ? Math.floor(ms / DAY_MS) * DAY_MS : ms);
    const ages = [0, ...AGES_MS, ...AGES_MS.map((ageMs) => -ageMs)];
    const cuts = ascending(unique([...ages.map((ageMs) => nowMs - ageMs), ...anchorsMs].map(whole)));
    const isWithin = (ms: number): boolean => ms > cuts[0]! && ms < cuts.at(-1)!;
    const all = Float64Array.from([...timesMs.filter(isWithin), ...cuts]).sort();
    const sorted = (this.sorted = all.filter((ms, at) => ms !== all[at - 1]));
    const made = (this.made = sorted.slice());
    cuts.slice(1).forEach((toMs, at) => {
      const [first, last] = [this.placeOf(cuts[at]!), this.placeOf(toMs)];
      const stepMs = (toMs - cuts[at]!) / (last - first);
      for (let place = first + 1; place < last; place++) made[place] = whole(cuts[at]! + (place - first) * stepMs);
    });
    this.inOrder = isOfDays ? made.slice() : made;
    if (!random) return;
    const free = unique(timesMs).filter((ms) => isWithin(ms) && !cuts.includes(ms));
    const stretchOf = (ms: number): string =>
      `${countBelow(cuts, (each) => each <= ms)} ${Math.floor(this.placeOf(ms) / MIXED_DAYS)}`;
    for (const days of Map.groupBy(free, stretchOf).values()) {
      const places = days.map((ms) => this.placeOf(ms));
      mixed(
        places.map((place) => made[place]!),
        random,
      ).forEach((ms, at) => (made[places[at]!] = ms));
    }
  }

  maskFor(form: TimeForm): Mask {
    const unitMs = form.kind === 'day' ? DAY_MS : (form.kind === 'epoch' ? form.unitMs : 1000) / 10 ** form.digits;
    const by =
      (made: Float64Array) =>
      (value: string, copy = 0): string =>
        /^(now|-?infinity|(1970-01-01|9999-12-31)[ T0:+Z.]*|0[.0]*)$/.test(value)
          ? value
          : written(this.madeOf(msOf(value, form) || 0, made) + copy * unitMs, form);
    return { of: by(this.made), bound: by(this.inOrder) };
  }

  /** One that no row has falls halfway between its neighbours. */
  private madeOf(ms: number, made: Float64Array): number {
    const place = Math.min(this.placeOf(ms), this.sorted.length - 1);
    const next = made[place]!;
    return this.sorted[place]! <= ms ? next : (next + (made[place - 1] ?? next)) / 2;
  }

  private placeOf(ms: number): number {
    return countBelow(this.sorted, (each) => each < ms);
  }
}

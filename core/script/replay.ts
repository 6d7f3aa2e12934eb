// `\replay a b c` takes one logged occurrence whole. Each is a line of JSON, with a value for each name.
import type { Expression } from './expression.ts';
import { timestamp } from './generators.ts';
import { EvaluationError, Real, toText, ValueList, type Value } from './value.ts';

/** A time that keeps its distance from the clock, a double that looks whole, or an integer too wide for JSON. */
export type Tagged = { fromNowMs: number; like?: string | number } | { real: string } | { big: string };
/** A key that stands for several: those that are listed, or `count` whole numbers. */
export type Choice = { oneOf: Logged[] } | { from: string | number; step: number; count: number };
export type Logged = string | number | boolean | null | Tagged | Choice | Logged[];

/** The variable that holds which line was taken. Its space keeps it out of a script's reach. */
export const REPLAYED_LINE = 'replayed line';

/** In the next larger unit, each would be after the year 5000. */
const LEAST_EPOCH = { ms: 1e11, us: 1e14 };

/** Written as the example is: a count since 1970, a day, or a moment with its separator, fraction and zone. */
function timeLike(epochMs: number, example: string | number | undefined): Value {
  if (typeof example === 'number')
    return Math.round(epochMs * (example < LEAST_EPOCH.ms ? 0.001 : example < LEAST_EPOCH.us ? 1 : 1000));
  const time = timestamp(epochMs);
  if (example === undefined) return time;
  return time.slice(0, Math.min(19, example.length)).replace(' ', example[10] ?? ' ') + example.slice(19);
}

export const isChoice = (logged: Logged): logged is Choice =>
  typeof logged === 'object' && logged !== null && ('count' in logged || 'oneOf' in logged);

export function chosen(choice: Choice, fraction: number): Logged {
  if ('oneOf' in choice) {
    const key = choice.oneOf[Math.floor(fraction * choice.oneOf.length)];
    if (key === undefined) throw new RangeError();
    return key;
  }
  const key = Number(choice.from) + choice.step * Math.floor(fraction * choice.count);
  if (!Number.isSafeInteger(key)) throw new RangeError();
  return typeof choice.from === 'string' ? String(key) : key;
}

/** One fraction makes all of an occurrence's choices, so that a key is the same wherever it stands. */
function valueOf(logged: Logged, fraction: () => number): Value {
  if (typeof logged === 'number') return Number.isSafeInteger(logged) ? logged : new Real(logged, String(logged));
  if (typeof logged !== 'object' || logged === null) return logged;
  if (Array.isArray(logged)) return new ValueList(logged.map((item) => valueOf(item, fraction)));
  if (isChoice(logged)) return valueOf(chosen(logged, fraction()), fraction);
  if ('fromNowMs' in logged) return timeLike(Date.now() + logged.fromNowMs, logged.like);
  return 'real' in logged ? new Real(Number(logged.real), logged.real) : BigInt(logged.big);
}

/** As in `\replay a=:b`: the value at `place` in the line is that of the variable in `slot`, if any line has it. */
export interface Pin {
  place: number;
  slot: number;
}

const keyOf = (values: readonly (Value | undefined)[]): string =>
  JSON.stringify(values.map((value) => (value === undefined || value === null ? null : toText(value))));

/** A line is parsed when it is drawn, so a thread holds little more than the text. */
export function replaying(text: string, slots: readonly number[], pins: readonly Pin[]): Expression {
  let lines: string[] | undefined;
  let byPins: Map<string, number[]> | undefined;

  function valuesAt(at: number, fraction = (): number => 0): Value[] {
    const line = lines?.[at];
    if (line === undefined)
      throw new EvaluationError(
        '\\replay has no values. In the plan, give this script a "logged" file for each database',
      );
    try {
      const occurrence = JSON.parse(line) as Logged[];
      if (!Array.isArray(occurrence) || occurrence.length !== slots.length) throw new RangeError();
      return occurrence.map((value) => valueOf(value, fraction));
    } catch {
      throw new EvaluationError(
        `logged occurrence ${at + 1} must be a JSON array with one value for each name of \\replay`,
      );
    }
  }

  function pinnedIn(at: number): string {
    const values = valuesAt(at);
    return keyOf(pins.map(({ place }) => values[place]));
  }

  function linesFitting(all: readonly string[], variables: readonly (Value | undefined)[]): number[] | undefined {
    const wanted = pins.map(({ slot }) => variables[slot]);
    return wanted.includes(undefined) ? undefined : (byPins ??= Map.groupBy(all.keys(), pinnedIn)).get(keyOf(wanted));
  }

  return ({ random, variables }) => {
    lines ??= text.split('\n').filter((line) => line.trim() !== '');
    const fitting = pins.length > 0 ? linesFitting(lines, variables) : undefined;
    const drawn = Math.floor(random.fraction() * (fitting ?? lines).length);
    const at = fitting?.[drawn] ?? drawn;
    let fraction: number | undefined;
    const values = valuesAt(at, () => (fraction ??= random.fraction()));
    slots.forEach((slot, place) => (variables[slot] = values[place]));
    return at;
  };
}

/** A list of the same lengths, with a value of its own for each item that is not NULL. */
export function renewing(list: Expression, item: Expression): Expression {
  return (scope) => {
    const renewed = (value: Value): Value =>
      value instanceof ValueList ? new ValueList(value.items.map(renewed)) : value === null ? null : item(scope);
    return renewed(list(scope));
  };
}

// `\replay a b c` takes one logged occurrence whole. Each is a line of JSON, with a value for each name.
import type { Expression } from './expression.ts';
import { timestamp } from './generators.ts';
import { EvaluationError, Real, ValueList, type Value } from './value.ts';

/** A time that keeps its distance from the clock, a double that looks whole, or an integer too wide for JSON. */
export type Tagged = { fromNowMs: number } | { real: string } | { big: string };
export type Logged = string | number | boolean | null | Tagged | Logged[];

function valueOf(logged: Logged): Value {
  if (typeof logged === 'number') return Number.isSafeInteger(logged) ? logged : new Real(logged, String(logged));
  if (typeof logged !== 'object' || logged === null) return logged;
  if (Array.isArray(logged)) return new ValueList(logged.map(valueOf));
  if ('fromNowMs' in logged) return timestamp(Date.now() + logged.fromNowMs);
  return 'real' in logged ? new Real(Number(logged.real), logged.real) : BigInt(logged.big);
}

/** A line is parsed when it is drawn, so a thread holds little more than the text. */
export function replaying(text: string, slots: readonly number[]): Expression {
  let lines: string[] | undefined;
  return ({ random, variables }) => {
    lines ??= text.split('\n').filter((line) => line.trim() !== '');
    const at = Math.floor(random.fraction() * lines.length);
    const line = lines[at];
    if (line === undefined)
      throw new EvaluationError(
        '\\replay has no values. In the plan, give this script a "logged" file for each database',
      );
    try {
      const occurrence = JSON.parse(line) as Logged[];
      if (!Array.isArray(occurrence) || occurrence.length !== slots.length) throw new RangeError();
      slots.forEach((slot, place) => (variables[slot] = valueOf(occurrence[place] ?? null)));
    } catch {
      throw new EvaluationError(
        `logged occurrence ${at + 1} must be a JSON array with one value for each name of \\replay`,
      );
    }
    return at;
  };
}

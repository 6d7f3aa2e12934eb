// `\put` and `\take` hand values from one of a client's operations to a later one, such as the key of a row to delete.
import type { Expression } from './expression.ts';
import { ValueList, type Value } from './value.ts';

/** Beyond this the oldest are forgotten, so a script that only puts takes no more memory. */
const MOST_PILED = 256;

/** A pile is a list of entries, and an entry a list of values. It is changed in place, and no script can name it. */
const entriesIn = (variables: (Value | undefined)[], pile: number): Value[] =>
  ((variables[pile] ??= new ValueList([])) as ValueList).items as Value[];

const itemsOf = (value: Value): readonly Value[] => (value instanceof ValueList ? value.items : [value]);

/** Lists give an entry for each of their items. One with a NULL names no row, and is left out. */
export function putting(pile: number, readers: readonly Expression[]): Expression {
  return (scope) => {
    const entries = entriesIn(scope.variables, pile);
    const columns = readers.map((read) => itemsOf(read(scope)));
    for (const at of columns[0]?.keys() ?? []) {
      const entry = columns.map((items) => items[at] ?? null);
      if (!entry.includes(null) && entries.push(new ValueList(entry)) > MOST_PILED) entries.shift();
    }
    return null;
  };
}

/** Copies the oldest entry into `slots`, and gives it. The newest always stays, since its row may still be in use. */
export function taking(pile: number, slots: readonly number[]): Expression {
  return ({ variables }) => {
    const [oldest, next] = entriesIn(variables, pile);
    if (!(oldest instanceof ValueList) || !next) return null;
    slots.forEach((slot, at) => (variables[slot] = oldest.items[at] ?? null));
    return oldest;
  };
}

/** For the end of the script, so that an operation which fails or is retried loses no entry. */
export function dropping(pile: number, taken: number): Expression {
  return ({ variables }) => {
    const entries = entriesIn(variables, pile);
    if (entries[0] === variables[taken]) entries.shift();
    return null;
  };
}

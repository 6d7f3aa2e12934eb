// `\put`, `\take` and `\peek` hand values from one of a client's operations to a later one, such as the key of a row to delete.
import type { Expression } from './expression.ts';
import { itemsOf, ValueList, type Value } from './value.ts';

/** Beyond this the oldest are forgotten, so a script that only puts takes no more memory. */
const MOST_PILED = 1000;

/** A pile is a list of entries, and an entry a list of values. It is changed in place, and no script can name it. */
const entriesIn = (variables: (Value | undefined)[], pile: number): Value[] =>
  ((variables[pile] ??= new ValueList([])) as ValueList).items as Value[];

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

/** A variable that holds a list gets as many entries as it has items. */
function copy(entries: readonly Value[], slots: readonly number[], variables: (Value | undefined)[]): void {
  slots.forEach((slot, at) => {
    const items = entries.map((entry) => itemsOf(entry)[at] ?? null);
    variables[slot] = variables[slot] instanceof ValueList ? new ValueList(items) : items[0];
  });
}

/** Copies the oldest entries into `slots`, and gives them. The newest always stays, since its row may still be in use. */
export function taking(pile: number, slots: readonly number[]): Expression {
  return ({ variables }) => {
    const entries = entriesIn(variables, pile);
    const count = slots.reduce((most, slot) => Math.max(most, itemsOf(variables[slot] ?? null).length), 1);
    if (entries.length <= count) return null;
    const taken = entries.slice(0, count);
    copy(taken, slots, variables);
    return new ValueList(taken);
  };
}

/** Copies the newest entry into `slots`, and leaves it. */
export function peeking(pile: number, slots: readonly number[]): Expression {
  return ({ variables }) => {
    const newest = entriesIn(variables, pile).slice(-1);
    if (newest.length > 0) copy(newest, slots, variables);
    return newest.length > 0;
  };
}

/** For the end of the script, so that an operation which fails or is retried loses no entry. */
export function dropping(pile: number, taken: number): Expression {
  return ({ variables }) => {
    const entries = entriesIn(variables, pile);
    for (const entry of itemsOf(variables[taken] ?? null)) if (entries[0] === entry) entries.shift();
    return null;
  };
}

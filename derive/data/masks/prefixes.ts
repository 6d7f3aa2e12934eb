// Text that is read by range or by prefix, such as the path of a node in a tree. Where texts part ways, each branch
// gets a letter by its place among the others. The rest is filler. So order, length and shared starts all stay.
import { unique } from '../../../core/base/collections.ts';
import { countBelow, type Mask } from './mask.ts';
import { filler, type Tokens } from './tokens.ts';

const LETTERS = 'abcdefghijklmnopqrstuvwxyz';
/** The first two are in the same order under every collation. */
const ALPHABETS = [LETTERS, `0123456789${LETTERS}`, `0123456789${LETTERS.toUpperCase()}${LETTERS}`];
const FIRST_IDEOGRAPH = 0x4e00;
/** It is in no row, and sorts before whatever is. */
const NOTHING = '-';

function letterAt(place: number, branches: number): string {
  const alphabet = ALPHABETS.find(({ length }) => length >= branches);
  return (
    alphabet?.charAt(((place + 0.5) * alphabet.length) / branches) ?? String.fromCodePoint(FIRST_IDEOGRAPH + place)
  );
}

function sharedLength(a = '', b = ''): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

function disguised(sorted: readonly string[]): string[] {
  const made = sorted.map(() => '');
  const pending = sorted.length > 0 ? [{ from: 0, to: sorted.length, start: '' }] : [];
  for (let next; (next = pending.pop());) {
    const { to } = next;
    let { from } = next;
    const depth = sharedLength(sorted[from], sorted[to - 1]);
    const start = next.start + filler(depth - next.start.length).replaceAll(' ', 'o');
    if (sorted[from]?.length === depth) made[from++] = start;
    const firsts: number[] = [];
    for (let at = from; at < to; at++)
      if (at === from || sorted[at]![depth] !== sorted[at - 1]![depth]) firsts.push(at);
    firsts.forEach((first, place) =>
      pending.push({ from: first, to: firsts[place + 1] ?? to, start: start + letterAt(place, firsts.length) }),
    );
  }
  return made;
}

/** `ignoresCase` suits a column that only patterns read, which may. `otherwise` disguises the rest of a pattern. */
export function prefixMask(
  values: readonly string[],
  ignoresCase: boolean,
  tokens: Tokens,
  otherwise: (text: string) => string,
): Mask {
  const folded = (value: string): string => (ignoresCase ? value.toLowerCase() : value);
  const sorted = unique(values.map(folded)).sort();
  const made = disguised(sorted);
  /** Its place in line, and the disguise of as much of its start as any row has. */
  const find = (given: string): { place: number; start: string; isKnown: boolean } => {
    const value = folded(given);
    const place = countBelow(sorted, (each) => each < value);
    const [before, after] = [sharedLength(value, sorted[place - 1]), sharedLength(value, sorted[place])];
    const start = made[before > after ? place - 1 : place]?.slice(0, Math.max(before, after)) ?? '';
    return { place, start, isKnown: sorted[place] === value };
  };
  return {
    of(value, copy = 0) {
      const { start, isKnown } = find(value);
      if (isKnown) return copy ? start + copy.toString(36) : start;
      return (
        start +
        tokens
          .of(value)
          .slice(0, Math.max(0, value.length - start.length))
          .toUpperCase()
      );
    },
    bound(value) {
      const { place, start, isKnown } = find(value);
      return isKnown ? start : (made[place - 1] ?? '') + NOTHING;
    },
    pattern(value) {
      const [head = ''] = /^(\\.|[^%*])*/s.exec(value) ?? [];
      const prefix = head.replace(/\\(.)/gs, '$1');
      const { start } = find(prefix);
      return start.padEnd(prefix.length, NOTHING) + otherwise(value.slice(head.length));
    },
  };
}

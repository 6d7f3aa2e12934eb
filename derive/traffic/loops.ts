// A transaction that repeats some statements is one kind, however often it went round.

/** Places in a transaction's outline. */
export interface Loop {
  start: number;
  length: number;
}

const LONGEST_BODY = 24;

/** How many times in a row the `length` items from `start` come. */
function passesAt<T>(items: readonly T[], start: number, length: number): number {
  let end = start + length;
  while (end < items.length && items[end] === items[end - length]) end++;
  return Math.floor((end - start) / length);
}

/** The items with each loop's body once. `places` has, for each of those, where its passes are among the items. */
export function foldLoops<T>(items: readonly T[]): { outline: T[]; loops: Loop[]; places: number[][] } {
  const folded: ReturnType<typeof foldLoops<T>> = { outline: [], loops: [], places: [] };
  for (let at = 0; at < items.length;) {
    let [length, passes] = [1, 1];
    for (let body = 1; body <= LONGEST_BODY && at + 2 * body <= items.length; body++) {
      const count = passesAt(items, at, body);
      if (count > 1 && count * body > passes * length) [length, passes] = [body, count];
    }
    if (passes > 1) folded.loops.push({ start: folded.outline.length, length });
    for (const [offset, item] of items.slice(at, at + length).entries()) {
      folded.outline.push(item);
      folded.places.push(Array.from({ length: passes }, (_, pass) => at + pass * length + offset));
    }
    at += passes * length;
  }
  return folded;
}

export const loopAt = (loops: readonly Loop[], place: number): Loop | undefined =>
  loops.find(({ start, length }) => place >= start && place < start + length);

/** The loops of two occurrences of one outline. Undefined if they cut it differently. */
export function mergedLoops(known: readonly Loop[], more: readonly Loop[]): Loop[] | undefined {
  const added = more.filter(
    (loop) => !known.some(({ start, length }) => start === loop.start && length === loop.length),
  );
  const overlaps = added.some((loop) =>
    known.some(({ start, length }) => loop.start < start + length && start < loop.start + loop.length),
  );
  return overlaps ? undefined : [...known, ...added];
}

// For a column that no other mask suits: each value takes one of a style's, which the column's checks accept.
import type { Style } from '../styles.ts';
import { countBelow, Tickets, type Mask } from './mask.ts';

/** A sample is bunched, so a range is placed between values that lie this many stretches apart. */
const STRETCHES = 20;

const byValue = (a: string, b: string): number => Number(a) - Number(b) || (a < b ? -1 : a > b ? 1 : 0);

/** Each of `values` has `room` ranks for its copies. With no values, the log's take turns among `distinct` ranks. */
export function rankMask(
  style: Style,
  values: readonly string[],
  isOrdered: boolean,
  room: number,
  distinct: number,
): Mask {
  const listed = isOrdered ? values.toSorted(byValue) : values;
  const tickets = new Tickets();
  for (const value of listed) tickets.of(value);
  const valueAt = (rank: number): string => (style.capacity > 0 ? style.valueAt(rank % style.capacity) : '');
  const placeOf = (value: string): number => {
    const place = countBelow(listed, (each) => byValue(each, value) < 0);
    const step = Math.ceil(listed.length / STRETCHES);
    const from = Math.min(place - (place % step), listed.length - 1);
    const to = Math.min(from + step, listed.length - 1);
    const share = (Number(value) - Number(listed[from])) / (Number(listed[to]) - Number(listed[from]));
    return share >= 0 && share <= 1 ? from + share * (to - from) : place;
  };
  const of = (value: string, copy = 0): string =>
    valueAt(values.length > 0 ? tickets.of(value) * room + copy : tickets.of(value) % Math.max(1, distinct));
  const bound = (value: string): string => valueAt(Math.min(style.capacity - 1, Math.round(placeOf(value) * room)));
  return isOrdered && values.length > 0 ? { of, bound } : { of };
}

import { sum, unique } from '../base/collections.ts';
import type { LabelPart, Legend, Trace } from './spec.ts';

/** About two rows in the smallest window. */
const ROOM_IN_CHARACTERS = 200;

const textOf = ({ name, value }: LabelPart): string => (name ? `${name}=${value}` : value);

/** A legend too long for its room says once what all its entries share. */
export function legendOf(traces: readonly Trace[]): Legend {
  const firsts = unique(traces.map(({ style }) => style)).map((style) => traces.find((each) => each.style === style)!);
  const whole = { shared: '', entries: firsts.map(({ style, label }) => ({ style, label })) };
  if (sum(firsts.map(({ label }) => label.length)) <= ROOM_IN_CHARACTERS) return whole;

  const all = firsts.map(({ parts, label }) => parts ?? [{ value: label }]);
  const isShared = (part: LabelPart): boolean => all.every((parts) => parts.map(textOf).includes(textOf(part)));
  const sharesName = ({ name }: LabelPart): boolean =>
    Boolean(name) && all.every((parts) => parts.some((each) => each.name === name));
  const rests = all.map((parts) =>
    parts.flatMap((part) => (isShared(part) ? [] : sharesName(part) ? part.value : textOf(part))).join(' · '),
  );
  const savesNothing = !all[0]!.some((part) => isShared(part) || sharesName(part));
  if (savesNothing || rests.includes('') || unique(rests).length < rests.length) return whole;
  return {
    shared: all[0]!
      .map((part) => textOf(isShared(part) ? part : { name: sharesName(part) ? part.name : '', value: '…' }))
      .join(' · '),
    entries: firsts.map(({ style }, index) => ({ style, label: rests[index]! })),
  };
}

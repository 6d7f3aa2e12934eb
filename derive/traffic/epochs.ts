// to_timestamp($1) hides a time in a number. As a plain time, it is disguised, moved and swept with the column it meets.
import { isKnown, MARK, MARKS, textOf, type Shaped } from '../queries/shapes.ts';

const TO_TIMESTAMP = new RegExp(
  String.raw`(?<![\w."])to_timestamp ?\( ?(${MARK})(?:::(\w+)(?: precision)?)?(?: ?([-+*/]) ?${MARK})? ?\)`,
  'gi',
);
const YEAR_9999_SECONDS = 253_370_764_800;

/** Undefined for a number that is no ordinary time. */
function timeAt(raw: string, cast = 'int', sign = '+', operand = '0'): string | undefined {
  const text = textOf(raw);
  if (text === null || !isKnown(raw)) return raw;
  const [a, b] = [Number(text), Number(textOf(operand) ?? NaN)];
  const isWhole = /int/i.test(cast) && /^\d+$/.test(text + textOf(operand));
  const seconds = { '+': a + b, '-': a - b, '*': a * b }[sign] ?? (isWhole ? Math.trunc(a / b) : a / b);
  if (!(seconds >= 0 && seconds < YEAR_9999_SECONDS)) return undefined;
  return `'${new Date(Math.round(1000 * seconds)).toISOString().replace('T', ' ').replace('Z', '+00')}'`;
}

export function withPlainTimes(statement: Shaped): Shaped {
  const { shape, slots } = statement;
  if (shape.search(TO_TIMESTAMP) < 0) return statement;
  const changed = slots.map((slot) => [slot]);
  const plain = shape.replace(
    TO_TIMESTAMP,
    (call, mark: string, cast: string | undefined, sign: string | undefined, offset: number) => {
      const at = shape.slice(0, offset).match(MARKS)?.length ?? 0;
      const times = slots[at]?.map((raw, item) => timeAt(raw, cast, sign, sign && slots[at + 1]?.[item]));
      if (!times?.every((time) => time !== undefined)) return call;
      changed[at] = [times];
      if (sign) changed[at + 1] = [];
      return `${mark}::timestamptz`;
    },
  );
  return { ...statement, shape: plain, slots: changed.flat() };
}

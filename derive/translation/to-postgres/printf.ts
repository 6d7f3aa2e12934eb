// SQLite's printf, as the text of each of its parts.
import type { Node } from 'libpg-query';
import { refuse } from '../../../engine/sql/no-form.ts';
import { callIn, text } from '../../../engine/sql/nodes.ts';
import { knownText, postgres, type Context, type Rule } from '../rule.ts';
import { asNumber, asText } from './values.ts';

const FIELD = /^%(?<flag>[-0]?)(?<width>\d*)(?:\.(?<digits>\d+))?(?<letter>[sdif])$/;

/** NULL prints as nothing, or as 0. */
function field(written: string, value: Node, context: Context): Node {
  const { flag, width, digits, letter } = FIELD.exec(written)?.groups ?? refuse(`printf's ${written}`);
  if (digits && letter !== 'f') refuse(`printf's ${written}`);
  const amount = postgres`CAST(coalesce(${asNumber(value, context)}, 0) AS numeric)`;
  const rounded = letter === 'f' ? postgres`round(${amount}, ${Number(digits ?? 6)})` : postgres`trunc(${amount})`;
  const plain = letter === 's' ? postgres`coalesce(${asText(value, context)}, '')` : postgres`CAST(${rounded} AS text)`;
  if (!width) return plain;
  if (flag !== '0' || letter === 's') return postgres`format(${`%${flag === '-' ? '-' : ''}${width}s`}, ${plain})`;
  const zeros = postgres`repeat('0', ${Number(width)} - length(${plain}))`;
  return postgres`CASE WHEN ${rounded} < 0 THEN '-' ELSE '' END || ${zeros} || ltrim(${plain}, '-')`;
}

export const printf: Rule = (node, context) => {
  const { name, args: [format, ...values] = [] } = callIn(node) ?? {};
  if (!format || (name !== 'printf' && name !== 'format')) return undefined;
  const parts = (knownText(context, format) ?? refuse('A format that is not constant'))
    .split(/(%[^a-z%]*[a-z%])/i)
    .filter(Boolean)
    .map((part) =>
      part.startsWith('%') && part !== '%%'
        ? field(part, values.shift() ?? refuse('A format with too few values'), context)
        : text(part.replace('%%', '%')),
    );
  return postgres`concat(${[text(''), ...parts]})`;
};

// PostgreSQL's LIKE minds case, as SQLite's GLOB does. Its ILIKE is SQLite's LIKE.
import type { Node } from 'libpg-query';
import { refuse } from '../../../engine/sql/no-form.ts';
import {
  allOf,
  binary,
  call,
  callIn,
  constantIn,
  not,
  operation,
  operationIn,
  text,
  uncast,
} from '../../../engine/sql/nodes.ts';
import { as } from '../../../engine/sql/nodes.ts';
import { findAll } from '../../../engine/sql/walk.ts';
import { indexesOf, isKeyOn } from '../indexes.ts';
import { final, knownText, simpler, sqlite, type Context, type Rule } from '../rule.ts';
import { startsWithText } from '../both-ways.ts';
import { typeOf } from '../types.ts';

const asGlobLiteral = (character: string): string => (/[*?[]/.test(character) ? `[${character}]` : character);

/** The steps from a pattern of LIKE to one of GLOB. Control characters hold escaped ones meanwhile. */
function globOf(pattern: Node, escape: string, context: Context): Node {
  const known = knownText(context, pattern);
  if (known !== undefined) {
    let isEscaped = false;
    const glob = [...known].map((character) => {
      const isLiteral = isEscaped;
      isEscaped = !isLiteral && character === escape;
      return isEscaped ? '' : (!isLiteral && { '%': '*', _: '?' }[character]) || asGlobLiteral(character);
    });
    return final(text(glob.join('')));
  }
  const held = escape ? [escape, '%', '_'].map((character, at) => ({ character, mark: sqlite`char(${at + 1})` })) : [];
  const steps: [Node | string, Node | string][] = [
    ...held.map(({ character, mark }): [string, Node] => [escape + character, mark]),
    ...(escape ? [[escape, ''] as [string, string]] : []),
    ...['[', '*', '?'].map((character): [string, string] => [character, asGlobLiteral(character)]),
    ['%', '*'],
    ['_', '?'],
    ...held.map(({ character, mark }): [Node, string] => [mark, asGlobLiteral(character)]),
  ];
  return steps.reduce((inner, [from, to]) => sqlite`replace(${inner}, ${from}, ${to})`, pattern);
}

/** SQLite finds a prefix in an index only for a plain column and a plain pattern, so the range is written out. */
function rangeOf(value: Node, pattern: Node, escape: string, context: Context): Node[] {
  const isIndexed = findAll('ColumnRef', value).some((fields) => {
    const { use, column } = context.tree.referenceOf({ ColumnRef: fields }) ?? {};
    return column && indexesOf(use!.relation).some(({ keys }) => keys.some((key) => isKeyOn(key, column)));
  });
  const known = knownText(context, pattern);
  if (!isIndexed || !startsWithText(pattern, context) || (known !== undefined && as('ColumnRef', uncast(value))))
    return [];
  const marked = sqlite`replace(replace(${pattern}, '_', '%'), ${escape || '%'}, '%') || '%'`;
  const prefix =
    known === undefined
      ? sqlite`substr(${pattern}, 1, instr(${marked}, '%') - 1)`
      : text(known.split(/[%_]/)[0]!.split(escape || '%')[0]!);
  return [sqlite`${value} >= ${prefix}`, sqlite`${value} < ${prefix} || char(1114111)`];
}

export const like: Rule = (node, context) => {
  const { kind, sign = '', left, right } = operationIn(node) ?? {};
  if (!left || !right || !sign.includes('~~') || /_(ANY|ALL)$/.test(kind!)) return undefined;
  const escaped = callIn(right);
  const [pattern = right, given] = escaped?.name === 'like_escape' ? escaped.args : [];
  const escape = given ? (constantIn(given) ?? refuse('An ESCAPE that is not constant')) : '\\';
  const [folding, itsFolding] = [left, pattern].map((side) => callIn(uncast(side)));
  const isFolded = /^(lower|upper)$/.test(folding?.name ?? '') && folding!.name === itsFolding?.name;
  const ignoresCase = sign.endsWith('*') || typeOf(context, left)?.base === 'citext';
  const [value, wanted] = isFolded ? [folding!.args[0]!, itsFolding!.args[0]!] : [left, pattern];
  const matches = final(
    ignoresCase || isFolded
      ? operation({
          kind: 'AEXPR_LIKE',
          sign: '~~',
          left: value,
          right: escape ? final(call('like_escape', [wanted, text(escape)])) : wanted,
        })
      : binary(left, 'GLOB', globOf(pattern, escape, context)),
  );
  if (sign.startsWith('!')) return not(matches);
  return allOf([...(ignoresCase ? [] : rangeOf(left, pattern, escape, context)), matches]);
};

export const startsWith: Rule = (node) => {
  const { name, args = [] } = callIn(node) ?? {};
  return name === 'starts_with'
    ? simpler`${args[0]!} >= ${args[1]!} AND ${args[0]!} < ${args[1]!} || chr(1114111)`
    : undefined;
};

/** A regular expression that is only text, perhaps tied to either end. */
export const plainRegularExpression: Rule = (node, context) => {
  const { kind, sign = '', left, right } = operationIn(node) ?? {};
  if (kind !== 'AEXPR_OP' || !/^!?~\*?$/.test(sign)) return undefined;
  const [, start, body, end] =
    /^(\^?)((?:[^\\^$.|?*+()[\]{}]|\\\W)*)(\$?)$/.exec(knownText(context, right!) ?? '(') ??
    refuse('A regular expression');
  const pattern = (start ? '' : '%') + body!.replace(/\\.|[%_]/g, (part) => `\\${part.at(-1)}`) + (end ? '' : '%');
  return operation({ kind, sign: sign.replace('~', '~~'), left: left!, right: text(pattern) });
};

// An array is a JSON array on SQLite, and counts from 0.
import type { Node } from 'libpg-query';
import { refuse } from '../../../engine/sql/no-form.ts';
import {
  allOf,
  anyOf,
  as,
  boolean,
  callIn,
  column,
  constantIn,
  list,
  NULL,
  number,
  operation,
  operationIn,
} from '../../../engine/sql/nodes.ts';
import { select, subquery, target, text, uncast } from '../../../engine/sql/nodes.ts';
import { parseArray } from '../../values.ts';
import { knownText, simpler, sqlite, type Context, type Rule } from '../rule.ts';
import { isFilter, kindOf, typeOf } from '../types.ts';
import { asJson, joinedArrays } from './json.ts';

/** The elements of an array that is written out. */
function elementsOf(array: Node, context: Context): Node[] | undefined {
  const written = as('A_ArrayExpr', uncast(array));
  const known = knownText(context, array);
  if (written) return written.elements ?? [];
  return known === undefined ? undefined : parseArray(known).map((item) => (item === null ? NULL : text(String(item))));
}

export const anyOfArray: Rule = (node, context, path) => {
  const { kind, sign = '', left, right } = operationIn(node) ?? {};
  if (!left || !right || (kind !== 'AEXPR_OP_ANY' && kind !== 'AEXPR_OP_ALL')) return undefined;
  const isAny = kind === 'AEXPR_OP_ANY';
  const isMembership = sign === (isAny ? '=' : '<>');
  const items = elementsOf(right, context);
  if (items?.length === 0) return boolean(!isAny);
  if (items && isMembership) return operation({ kind: 'AEXPR_IN', sign, left, right: list(items) });
  if (items)
    return (isAny ? anyOf : allOf)(items.map((item) => operation({ kind: 'AEXPR_OP', sign, left, right: item })));
  if (!isMembership) refuse(`${sign} ${kind.slice(-3)}`);
  const isIn = sqlite`${left} IN (SELECT element.value FROM json_each(${right}) element)`;
  if (isAny && isFilter(path)) return isIn;
  return sqlite`CASE WHEN ${right} IS NOT NULL THEN ${isAny ? isIn : sqlite`NOT ${isIn}`} END`;
};

export const writtenArray: Rule = (node, context) => {
  const array = as('A_ArrayExpr', node);
  return array && sqlite`json_array(${(array.elements ?? []).map((each) => asJson(each, kindOf(context, each)))})`;
};

export const arrayOfSubquery: Rule = (node) => {
  const { subLinkType, subselect } = as('SubLink', node) ?? {};
  if (subLinkType !== 'ARRAY_SUBLINK') return undefined;
  const gathered = select({
    targetList: [target(simpler`array_agg(${column('one')})`)],
    fromClause: [subquery(subselect!, 'each', ['one'])],
  });
  return simpler`coalesce((${gathered}), ARRAY[])`;
};

export const partOfArray: Rule = (node, context) => {
  const { arg: array, indirection = [] } = as('A_Indirection', node) ?? {};
  const { is_slice, lidx = number(1), uidx } = as('A_Indices', indirection[0]) ?? {};
  const type = typeOf(context, array);
  if (!array || indirection.length !== 1 || type?.kind !== 'array') return undefined;
  if (is_slice)
    return sqlite`(SELECT json_group_array(json(${array} -> element.key)) FROM json_each(${array}) element
      WHERE element.key + 1 BETWEEN ${lidx} AND ${uidx ?? number(2 ** 31)} HAVING ${array} IS NOT NULL)`;
  // A place below 0 would count from the end.
  const place =
    Number(constantIn(uidx)) > 0 ? number(Number(constantIn(uidx)) - 1) : sqlite`nullif(max(${uidx!}, 0), 0) - 1`;
  return type.element?.kind === 'json' ? sqlite`nullif(${array} -> ${place}, 'null')` : sqlite`${array} ->> ${place}`;
};

const orEmpty = (array: Node): Node => sqlite`coalesce(${array}, '[]')`;

export const arrayOperators: Rule = (node, context) => {
  const { kind, sign, left, right } = operationIn(node) ?? {};
  const kinds = [left, right].map((side) => kindOf(context, side));
  if (kind !== 'AEXPR_OP' || !left || !right || !kinds.includes('array') || kinds[0] === 'json') return undefined;
  const arrayOf = (side: Node, at: number): Node => {
    const items = kinds[at] ? undefined : elementsOf(side, context);
    return items
      ? { A_ArrayExpr: { elements: items } }
      : kinds[at] === 'array' || !kinds[at]
        ? side
        : simpler`ARRAY[${side}]`;
  };
  if (sign === '||') return simpler`array_cat(${arrayOf(left, 0)}, ${arrayOf(right, 1)})`;
  if (sign !== '&&' && sign !== '@>' && sign !== '<@') return undefined;
  const typed = (side: Node, other: Node): Node => {
    const { element } = typeOf(context, other) ?? {};
    const items =
      kindOf(context, side) || !/^(integer|decimal|float)$/.test(element?.kind ?? '')
        ? undefined
        : elementsOf(side, context);
    return items
      ? sqlite`json_array(${items.map((item) => number(constantIn(item) ?? 0))})`
      : kindOf(context, side)
        ? side
        : arrayOf(side, 2);
  };
  const [held, wanted] =
    sign === '<@' ? [typed(right, left), typed(left, right)] : [typed(left, right), typed(right, left)];
  const isHeld = sqlite`EXISTS (SELECT 1 FROM json_each(${held}) held WHERE held.value = wanted.value)`;
  const test =
    sign === '&&'
      ? sqlite`EXISTS (SELECT 1 FROM json_each(${wanted}) wanted WHERE ${isHeld})`
      : sqlite`NOT EXISTS (SELECT 1 FROM json_each(${wanted}) wanted WHERE NOT ${isHeld})`;
  return sqlite`CASE WHEN ${held} IS NOT NULL AND ${wanted} IS NOT NULL THEN ${test} END`;
};

export const arrayFunctions: Rule = (node, context) => {
  const { name, args = [] } = callIn(node) ?? {};
  const [array, second] = args as [Node, Node];
  switch (name) {
    case 'cardinality':
      return sqlite`json_array_length(${array})`;
    case 'array_length':
    case 'array_upper':
      return sqlite`nullif(json_array_length(${array}), 0)`;
    case 'array_append':
      return sqlite`json_insert(${orEmpty(array)}, '$[#]', ${asJson(second, typeOf(context, array)?.element?.kind ?? kindOf(context, second))})`;
    case 'array_prepend':
      return simpler`array_cat(ARRAY[${array}], ${second})`;
    case 'array_cat':
      return sqlite`coalesce(${joinedArrays(array, second)}, ${array}, ${second})`;
    case 'array_remove':
      return sqlite`(SELECT json_group_array(json(${array} -> element.key)) FROM json_each(${array}) element
        WHERE element.value IS NOT ${second} HAVING ${array} IS NOT NULL)`;
    case 'array_position':
      return sqlite`(SELECT min(element.key) + 1 FROM json_each(${array}) element WHERE element.value IS ${second})`;
    case 'array_to_string':
      return sqlite`(SELECT coalesce(group_concat(element.value, ${second}), '') FROM json_each(${array}) element HAVING ${array} IS NOT NULL)`;
    case 'string_to_array':
      return sqlite`CASE WHEN ${array} = '' THEN '[]' WHEN ${array} IS NOT NULL THEN '[' || replace(json_quote(${array}), ${second}, '","') || ']' END`;
    default:
      return undefined;
  }
};

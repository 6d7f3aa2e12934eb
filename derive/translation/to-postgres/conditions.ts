// Conditions and orders, written so that PostgreSQL's indexes serve them.
import type { Node } from 'libpg-query';
import { refuse } from '../../../engine/sql/no-form.ts';
import {
  as,
  binary,
  call,
  callIn,
  constantIn,
  itemsIn,
  list,
  operation,
  operationIn,
  text,
} from '../../../engine/sql/nodes.ts';
import { findAll } from '../../../engine/sql/walk.ts';
import type { Column } from '../../catalog.ts';
import { indexesOf } from '../indexes.ts';
import { final, knownText, postgres, type Context, type Rule } from '../rule.ts';
import { collationOf, startsWithText } from '../both-ways.ts';
import { isComparison, isFilter, isFraction, kindOf, mayBeNull } from '../types.ts';
import { asText } from './values.ts';

export const ignoresCase = ({ kind, collation }: Column): boolean => kind === 'text' && collation === 'NOCASE';

/** A column that ignores case is citext, which does so unasked. */
function isCitext(node: Node, { tree }: Context): boolean {
  const reference = tree.referenceOf(node);
  return !!reference && ignoresCase(reference.column);
}

const uncollated = (node: Node): Node => as('CollateClause', node)?.arg ?? node;

export const collatedComparison: Rule = (node, context) => {
  const compared = operationIn(node);
  const collation = compared && (collationOf(compared.left) || collationOf(compared.right));
  if (!collation) return undefined;
  const [left, right] = [uncollated(compared.left), uncollated(compared.right)];
  const isFolded = collation === 'nocase';
  const changes =
    (isComparison(compared.sign) || compared.kind.endsWith('BETWEEN')) &&
    isFolded !== [left, right].some((side) => isCitext(side, context));
  const spelled = (side: Node): Node =>
    as('List', side)
      ? list(itemsIn(side).map(spelled))
      : isFolded
        ? postgres`lower(${asText(side, context)})`
        : postgres`CAST(${side} AS text)`;
  return changes
    ? final(operation({ ...compared, left: spelled(left), right: spelled(right) }))
    : operation({ ...compared, left, right });
};

export const collatedValue: Rule = (node, context) => {
  const value = as('CollateClause', node)?.arg;
  if (!value) return undefined;
  if (!/^(nocase|binary)$/.test(collationOf(node))) refuse('This collation');
  if ((collationOf(node) === 'nocase') === isCitext(value, context) || (kindOf(context, value) ?? 'text') !== 'text')
    return value;
  return isCitext(value, context) ? postgres`CAST(${value} AS text)` : postgres`lower(${value})`;
};

/** No index serves IS NOT DISTINCT FROM. */
export const isValue: Rule = (node, context, path) => {
  const { kind, left, right } = operationIn(node) ?? {};
  if (kind !== 'AEXPR_NOT_DISTINCT' || !isFilter(path)) return undefined;
  const equal = binary(left!, '=', right!);
  const canBeNull = (side: Node): boolean => mayBeNull(context.tree, side) && knownText(context, side) === undefined;
  return canBeNull(left!) && canBeNull(right!)
    ? postgres`${equal} OR (${nullTest(left!)} AND ${nullTest(right!)})`
    : equal;
};

const nullTest = (arg: Node): Node => ({ NullTest: { arg, nulltesttype: 'IS_NULL' } });

/** With no type, the statement could not be prepared. */
export const parameterIsNull: Rule = (node) => {
  const test = as('NullTest', node);
  return as('ParamRef', test?.arg) && final({ NullTest: { ...test, arg: postgres`CAST(${test!.arg!} AS text)` } });
};

/** Beside a fraction, PostgreSQL would turn each row's integer into one, and so could not use its index. */
export const integerBesideFraction: Rule = (node, context) => {
  const compared = operationIn(node);
  if (!compared || !/^([<>]=?|BETWEEN)$/.test(compared.sign)) return undefined;
  const { left, sign, right } = compared;
  const isInteger = (side: Node): boolean => context.tree.referenceOf(side)?.column.kind === 'integer';
  const isBound = (side: Node): boolean => isFraction(kindOf(context, side)) && findAll('ColumnRef', side).length === 0;
  const whole = (side: Node, isUp: boolean): Node =>
    !isBound(side) ? side : isUp ? postgres`CAST(ceil(${side}) AS bigint)` : postgres`CAST(floor(${side}) AS bigint)`;
  if (isInteger(left) && itemsIn(right).some(isBound))
    return final(operation({ ...compared, right: list(itemsIn(right).map((side, at) => whole(side, at === 0))) }));
  if (isInteger(left) && isBound(right)) return final(binary(left, sign, whole(right, sign === '>=' || sign === '<')));
  return isInteger(right) && isBound(left)
    ? final(binary(whole(left, sign === '<=' || sign === '>'), sign, right))
    : undefined;
};

/** SQLite's LIKE ignores case. It finds a prefix in an index that does too, which ILIKE never can. */
export const like: Rule = (node, context) => {
  const { kind, sign = '', left, right } = operationIn(node) ?? {};
  if (kind !== 'AEXPR_LIKE' || !left || !right) return undefined;
  const [pattern = right, escape = text('')] = callIn(right)?.name === 'like_escape' ? callIn(right)!.args : [];
  const reference = context.tree.referenceOf(left);
  const isIndexed =
    reference?.column.kind === 'text' &&
    indexesOf(reference.use.relation).some(({ keys }) =>
      keys.some(
        (key) => key.column === reference.column.name && (key.collation ?? reference.column.collation) === 'NOCASE',
      ),
    );
  const [value, wanted] = [asText(left, context), asText(pattern, context)];
  const escaped = (each: Node): Node => final(call('like_escape', [each, escape]));
  if (!isIndexed || sign !== '~~' || !startsWithText(pattern, context) || /[a-z]/i.test(constantIn(escape) ?? 'a'))
    return final(operation({ kind: 'AEXPR_ILIKE', sign, left: value, right: escaped(wanted) }));
  context.wishes.push({ ...reference, form: 'lower case, for patterns' });
  return final(operation({ kind, sign, left: postgres`lower(${value})`, right: escaped(postgres`lower(${wanted})`) }));
};

export const glob: Rule = (node, context) => {
  const { sign, left, right } = operationIn(node) ?? {};
  if (sign !== 'GLOB' || !left || !right) return undefined;
  const value = isCitext(left, context) ? postgres`CAST(${left} AS text)` : asText(left, context);
  const known = knownText(context, right);
  if (known === undefined)
    return postgres`${value} ~ ('^' || replace(replace(regexp_replace(${right}, '[.+$(){}|\\\\]|(?<!\\[)\\^', '\\\\\\&', 'g'), '*', '.*'), '?', '.') || '$')`;
  const pattern = known.replace(/\[\^?\]?[^\]]*\]|[^\w ]/gu, (part) =>
    part.length > 2
      ? part.replaceAll('\\', '\\\\')
      : ({ '*': '.*', '?': '.' }[part] ?? (/[!-~]/.test(part) ? `\\${part}` : part)),
  );
  return postgres`${value} ~ ${`^${pattern}$`.replace(/\.\*\$$/, '')}`;
};

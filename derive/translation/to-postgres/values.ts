// SQLite takes any value anywhere, and PostgreSQL wants the right type.
import type { Node } from 'libpg-query';
import { own } from '../../../core/base/collections.ts';
import { refuse } from '../../../engine/sql/no-form.ts';
import {
  anyOf,
  as,
  binary,
  boolean,
  call,
  callIn,
  constantIn,
  itemsIn,
  nameIn,
  number,
  operationIn,
  text,
  words,
} from '../../../engine/sql/nodes.ts';
import type { Ancestor } from '../../../engine/sql/walk.ts';
import type { Kind } from '../../catalog.ts';
import { final, isInFinal, knownText, postgres, type Context, type Rule } from '../rule.ts';
import { isCondition, isFraction, isNumber, isTime, kindOf, mayBeNull, typeBeside } from '../types.ts';

const RENAMED: Record<string, string> = {
  char: 'chr',
  json_array: 'jsonb_build_array',
  json_group_object: 'jsonb_object_agg',
  json_object: 'jsonb_build_object',
  unicode: 'ascii',
};
const MD5_DIGITS = 32;

export function asText(node: Node, context: Context): Node {
  const kind = kindOf(context, node) ?? 'text';
  if (kind === 'date') return postgres`to_char(${node}, 'YYYY-MM-DD')`;
  if (isTime(kind)) return postgres`to_char(${node}, 'YYYY-MM-DD HH24:MI:SS')`;
  if (kind === 'boolean') return postgres`CAST(CAST(${node} AS integer) AS text)`;
  return kind === 'text' ? node : postgres`CAST(${node} AS text)`;
}

export function asNumber(node: Node, context: Context): Node {
  const kind = kindOf(context, node);
  return kind === 'boolean'
    ? postgres`CAST(${node} AS integer)`
    : kind === 'text'
      ? postgres`CAST(${node} AS numeric)`
      : node;
}

function asCondition(node: Node, context: Context): Node {
  const kind = kindOf(context, node);
  if (as('A_Const', node)?.ival) return boolean(constantIn(node) !== '0');
  if (!kind || as('ParamRef', node)) return kind && kind !== 'boolean' ? postgres`CAST(${node} AS numeric) <> 0` : node;
  return kind === 'boolean' ? node : postgres`${asNumber(node, context)} <> 0`;
}

/** Many of PostgreSQL's functions take an integer and no bigint. */
const asCount = (node: Node): Node => (as('A_Const', node) ? node : postgres`CAST(${node} AS integer)`);
const changed = (node: Node, next: Node): Node | undefined => (next === node ? undefined : next);

export const conditions: Rule = (node, context, path) =>
  isCondition(path) && !isInFinal(path) ? changed(node, asCondition(node, context)) : undefined;

/** Of two sides, a column keeps its type, which keeps its index. Otherwise the narrower type gives way. */
function givesWay(node: Node, kind: Kind, wanted: Kind, path: readonly Ancestor[]): boolean {
  const { fields, key } = path.findLast((step) => step.kind !== 'List')!;
  if (!('rexpr' in fields)) return true;
  const side = fields[key === 'lexpr' ? 'rexpr' : 'lexpr'] as Node;
  const other = itemsIn(side)[0] ?? side;
  const [isColumn, isOtherColumn] = [node, other].map((each) => !!as('ColumnRef', each));
  // Any integer but a constant may be more than 1.
  if (kind === 'boolean' && wanted === 'integer') return !as('A_Const', other);
  if (kind === 'integer' && wanted === 'boolean') return !!as('A_Const', node);
  return isColumn === isOtherColumn ? kind === 'text' || kind === 'boolean' : !isColumn;
}

/** A value takes the type of what it is compared with or written to. */
export const fittedToPlace: Rule = (node, context, path) => {
  const kind = isInFinal(path) || as('ParamRef', node) ? undefined : kindOf(context, node);
  const wanted = kind && typeBeside(context, path)?.kind;
  if (!wanted || wanted === kind || [kind, wanted].every(isNumber) || [kind, wanted].every(isTime)) return undefined;
  if (!givesWay(node, kind, wanted, path)) return undefined;
  if (wanted === 'text') return as('A_Const', node)?.ival ? text(constantIn(node)!) : asText(node, context);
  if (wanted === 'boolean') return asCondition(node, context);
  if (wanted === 'integer' && kind === 'text') return postgres`CAST(${node} AS bigint)`;
  if (isNumber(wanted)) return changed(node, asNumber(node, context));
  if (kind !== 'text') return undefined;
  if (wanted === 'json') return postgres`CAST(${node} AS jsonb)`;
  return wanted === 'uuid'
    ? postgres`CAST(${node} AS uuid)`
    : isTime(wanted)
      ? postgres`CAST(${node} AS timestamp)`
      : undefined;
};

export const blob: Rule = (node) => {
  const bytes = as('A_Const', node)?.bsval?.bsval;
  return bytes === undefined ? undefined : postgres`CAST(${`\\${bytes}`} AS bytea)`;
};

export const casts: Rule = (node, context) => {
  const { arg, typeName } = as('TypeCast', node) ?? {};
  if (!arg) return undefined;
  const [type, from] = [nameIn(typeName!.names), kindOf(context, arg)];
  if (type === 'text') return from ? asText(arg, context) : undefined;
  if (type === 'bytea') return undefined;
  const value = asNumber(arg, context);
  return final({
    TypeCast: {
      arg: type === 'int8' && (isFraction(from) || from === 'text') ? postgres`trunc(${value})` : value,
      typeName,
    },
  });
};

export const arithmetic: Rule = (node, context) => {
  const { kind, sign = '', left, right } = operationIn(node) ?? {};
  if (kind !== 'AEXPR_OP' || !left || !right) return undefined;
  if (sign === '||') return final(binary(asText(left, context), sign, asText(right, context)));
  if (!/^([-+*/%&|]|<<|>>)$/.test(sign)) return undefined;
  const operand = (side: Node): Node => {
    const [value, its] = [asNumber(side, context), kindOf(context, side)];
    if (!/^[-+*/]$/.test(sign) && (isFraction(its) || its === 'text')) return postgres`CAST(trunc(${value}) AS bigint)`;
    return value;
  };
  // Dividing by zero gives NULL.
  const isSafe = !/^[/%]$/.test(sign) || Math.abs(Number(constantIn(right))) >= 1;
  const second = isSafe ? operand(right) : postgres`nullif(${operand(right)}, 0)`;
  return final(binary(operand(left), sign, /^(<<|>>)$/.test(sign) ? asCount(second) : second));
};

/** SQLite's max and min of several give NULL if any is, where greatest and least skip it. */
export const maxAndMin: Rule = (node, context) => {
  const { name = '', args = [] } = callIn(node) ?? {};
  if (!/^m(in|ax)$/.test(name)) return undefined;
  if (args.length === 1) {
    const folded = { FuncCall: { ...as('FuncCall', node), funcname: words(name === 'max' ? 'bool_or' : 'bool_and') } };
    return kindOf(context, args[0]) === 'boolean' ? final(folded) : undefined;
  }
  const extreme: Node = { MinMaxExpr: { op: name === 'min' ? 'IS_LEAST' : 'IS_GREATEST', args } };
  const unsure = args.filter((arg) => mayBeNull(context.tree, arg));
  const isAnyNull = anyOf(unsure.map((arg) => ({ NullTest: { arg, nulltesttype: 'IS_NULL' } })));
  return unsure.length === 0 ? extreme : postgres`CASE WHEN ${isAnyNull} THEN NULL ELSE ${extreme} END`;
};

export const aggregates: Rule = (node, context) => {
  const { name, args: [value, separator = text(',')] = [] } = callIn(node) ?? {};
  const renamed = (to: string, ...args: Node[]): Node =>
    final({ FuncCall: { ...as('FuncCall', node), funcname: words(to), args } });
  if (!value) return undefined;
  switch (name) {
    case 'sum':
      // PostgreSQL adds bigints as decimals, whose division keeps the rest.
      return kindOf(context, value) === 'integer'
        ? postgres`CAST(${renamed(name, value)} AS bigint)`
        : renamed(name, asNumber(value, context));
    case 'avg':
      return renamed(name, asNumber(value, context));
    case 'total':
      return postgres`CAST(coalesce(${renamed('sum', asNumber(value, context))}, 0) AS double precision)`;
    case 'group_concat':
    case 'string_agg':
      return renamed('string_agg', asText(value, context), separator);
    case 'json_group_array':
      return postgres`coalesce(${renamed('jsonb_agg', value)}, '[]')`;
    default:
      return undefined;
  }
};

export const functions: Rule = (node, context) => {
  const { name = '', args = [] } = callIn(node) ?? {};
  const [value, second, third] = args as [Node, Node, Node?];
  switch (name) {
    case 'iif':
    case 'if':
      return { CaseExpr: { args: [{ CaseWhen: { expr: value, result: second } }], defresult: third } };
    case 'likely':
    case 'unlikely':
      return value;
    case 'substr':
    case 'substring': {
      const [whole, start] = [asText(value, context), Number(constantIn(second))];
      if (start >= 0) return postgres`substr(${[whole, ...args.slice(1).map(asCount)]})`;
      // A start below 0 counts from the end.
      const fromEnd = postgres`length(${whole}) + ${asCount(second)} + 1`;
      const first = start < 0 ? fromEnd : postgres`CASE WHEN ${second} < 0 THEN ${fromEnd} ELSE ${asCount(second)} END`;
      return postgres`substr(${[whole, first, ...(third ? [asCount(third)] : [])]})`;
    }
    case 'length':
    case 'lower':
    case 'upper':
    case 'trim':
    case 'ltrim':
    case 'rtrim':
      return kindOf(context, value) === 'bytes'
        ? undefined
        : final(
            call(
              name === 'trim' ? 'btrim' : name,
              args.map((arg) => asText(arg, context)),
            ),
          );
    case 'instr':
    case 'replace':
      // A column without case is citext, whose own forms of these ignore it too.
      return final(
        call(
          name === 'instr' ? 'strpos' : name,
          args.map((arg) => postgres`CAST(${asText(arg, context)} AS text)`),
        ),
      );
    case 'log2':
      return postgres`ln(${value}) / ln(2)`;
    case 'round':
      return postgres`round(CAST(${asNumber(value, context)} AS numeric), ${asCount(args[1] ?? number(0))})`;
    case 'random':
      return postgres`CAST((random() - 0.5) * 1.8e19 AS bigint)`;
    case 'hex': {
      const digits = callIn(value)?.name === 'randomblob' ? 2 * Number(constantIn(callIn(value)!.args[0])) : NaN;
      if (digits <= MD5_DIGITS) return postgres`upper(left(md5(CAST(gen_random_uuid() AS text)), ${digits}))`;
      return kindOf(context, value) === 'bytes' ? postgres`coalesce(upper(encode(${value}, 'hex')), '')` : undefined;
    }
    default: {
      const other = own(RENAMED, name);
      return other ? final({ FuncCall: { ...as('FuncCall', node), funcname: words(other) } }) : undefined;
    }
  }
};

export function pathIn(node: Node, context: Context): string {
  const path = knownText(context, node) ?? refuse('A path that is not constant');
  const keys = path.startsWith('$')
    ? [...path.matchAll(/\."([^"]*)"|\.([^.[]+)|\[#?(-?\d+)\]/g)].map((match) => match.slice(1).join(''))
    : [path];
  return `{${keys.map((key) => (/^[\w-]+$/.test(key) ? key : JSON.stringify(key))).join()}}`;
}

const asDocument = (node: Node, context: Context): Node =>
  as('ColumnRef', node) && kindOf(context, node) === 'json' ? node : postgres`CAST(${node} AS jsonb)`;

function memberIn(node: Node): { document: Node; path: Node; isValue: boolean } | undefined {
  const { name, args = [] } = callIn(node) ?? {};
  const { sign = '', left, right } = operationIn(node) ?? {};
  if (name === 'json_extract' && args.length === 2) return { document: args[0]!, path: args[1]!, isValue: true };
  return /^->>?$/.test(sign) ? { document: left!, path: right!, isValue: sign === '->>' } : undefined;
}

/** SQLite gives true as 1. All else is text here, and takes a type from its place. */
export const jsonMember: Rule = (node, context) => {
  const { document, path, isValue } = memberIn(node) ?? {};
  if (!document || !path) return undefined;
  const [whole, keys] = [asDocument(document, context), pathIn(path, context)];
  if (!isValue) return postgres`${whole} #> ${keys}`;
  return postgres`CASE ${whole} #> ${keys} WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE ${whole} #>> ${keys} END`;
};

/** As text it is compared in the form that an index on the member has. Text is never equal to a number on SQLite. */
export const jsonMemberEqual: Rule = (node, context) => {
  const { kind, sign, left, right } = operationIn(node) ?? {};
  const isOfMember = kind === 'AEXPR_OP' && (sign === '=' || sign === '<>') && memberIn(left!)?.isValue;
  if (!isOfMember || !/^(integer|boolean)$/.test(kindOf(context, right) ?? '')) return undefined;
  return final(binary(left!, sign, asText(right!, context)));
};

export const jsonFunctions: Rule = (node, context) => {
  const { name, args: [document, ...rest] = [] } = callIn(node) ?? {};
  if (!document) return undefined;
  const whole = asDocument(document, context);
  if (name === 'json') return whole;
  if (name === 'json_array_length')
    return postgres`jsonb_array_length(${rest[0] ? postgres`${whole} #> ${pathIn(rest[0], context)}` : whole})`;
  if (name === 'json_remove') return rest.reduce((all, path) => postgres`${all} #- ${pathIn(path, context)}`, whole);
  if (name === 'json_valid' && kindOf(context, document) === 'json')
    return postgres`CASE WHEN ${whole} IS NOT NULL THEN true END`;
  if (name === 'json_type') {
    const member = rest[0] ? postgres`${whole} #> ${pathIn(rest[0], context)}` : whole;
    return postgres`CASE jsonb_typeof(${member}) WHEN 'string' THEN 'text' WHEN 'boolean' THEN CAST(${member} AS text)
      WHEN 'number' THEN CASE WHEN CAST(${member} AS text) LIKE '%.%' THEN 'real' ELSE 'integer' END
      ELSE jsonb_typeof(${member}) END`;
  }
  const typed = (value: Node): Node =>
    kindOf(context, value) && !as('ParamRef', value) ? value : postgres`CAST(${value} AS text)`;
  if (name === 'json_quote') return postgres`coalesce(to_jsonb(${typed(document)}), 'null')`;
  if (name !== 'json_set' && name !== 'json_replace') return undefined;
  const adds = name === 'json_set' ? [] : [boolean(false)];
  return rest.reduce(
    (all, path, at) =>
      at % 2
        ? all
        : postgres`jsonb_set(${all}, ${pathIn(path, context)}, ${[postgres`coalesce(to_jsonb(${typed(rest[at + 1]!)}), 'null')`, ...adds]})`,
    whole,
  );
};

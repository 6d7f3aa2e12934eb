// Constants, casts, arithmetic and the functions of numbers and text.
import type { Node } from 'libpg-query';
import { own } from '../../../core/base/collections.ts';
import { refuse } from '../../../engine/sql/no-form.ts';
import { as, binary, call, callIn, constantIn, isNull, NULL, operationIn, words } from '../../../engine/sql/nodes.ts';
import { parseExpression } from '../../../engine/sql/parse.ts';
import type { ValueType } from '../../catalog.ts';
import { inUtc, sqliteLiteral, toSqlite } from '../../values.ts';
import { final, isInFinal, simpler, sqlite, type Rule } from '../rule.ts';
import { collationOf } from '../both-ways.ts';
import { isFraction, isNumber, kindOf, mayBeNull, typeBeside, typeOf, typeOfName, writtenAt } from '../types.ts';
import { memberIn } from './json.ts';

const RENAMED: Record<string, string> = {
  ascii: 'unicode',
  bool_and: 'min',
  bool_or: 'max',
  btrim: 'trim',
  char_length: 'length',
  character_length: 'length',
  chr: 'char',
  every: 'min',
  lastval: 'last_insert_rowid',
  position: 'instr',
  strpos: 'instr',
};

/** Each one more doubles the length of the rewrite. */
const MOST_SPLITS = 4;

const stored = (type: ValueType, written: string): Node =>
  final(parseExpression(sqliteLiteral(toSqlite(type, inUtc(type, written))), 'sqlite'));

/** Quoted text is a value of whatever type its place has. */
export const quotedValues: Rule = (node, context, path) => {
  const written = as('A_Const', node)?.sval && !isInFinal(path) ? constantIn(node)! : undefined;
  const type = written === undefined ? undefined : typeBeside(context, path);
  return type && stored(type, written!);
};

export const casts: Rule = (node, context) => {
  const { arg, typeName } = as('TypeCast', node) ?? {};
  if (!arg || !typeName) return undefined;
  const type = typeOfName(typeName, context.tree.catalog);
  const [{ kind, base }, from] = [type, kindOf(context, arg)];
  if (isNull(arg)) return NULL;
  if (/^(reg|ts(vector|query)|geo)/.test(base)) refuse(`A cast to ${base}`);
  if (kind === 'interval' && from !== kind && !as('A_Const', arg)) refuse('An interval as a value');
  const [size, scale] = (typeName.typmods ?? []).map((each) => Number(constantIn(each)));
  if (as('A_Const', arg)?.sval && size === undefined) return stored(type, constantIn(arg)!);
  const member = (isNumber(kind) || kind === 'boolean') && memberIn(arg, context);
  const value = member ? sqlite`${member.document} ->> ${member.path}` : arg;
  if (kind === 'boolean' && from === 'integer') return sqlite`${value} <> 0`;
  if (kind === 'boolean' && from === 'text') return sqlite`lower(${value}) IN ('t', 'true', '1', 'y', 'yes', 'on')`;
  // A double's halves go to the even neighbour.
  if (kind === 'integer' && from === 'float')
    return sqlite`CAST(iif(abs(mod(${value}, 2)) = 0.5, ${value}, round(${value})) AS INTEGER)`;
  if (kind === 'integer' && from === 'decimal') return sqlite`CAST(round(${value}) AS INTEGER)`;
  if (kind === 'integer' && from !== kind) return sqlite`CAST(${value} AS INTEGER)`;
  if (kind === 'decimal' && size !== undefined) return sqlite`round(${value}, ${scale ?? 0})`;
  if (isFraction(kind)) return isFraction(from) ? value : sqlite`CAST(${value} AS REAL)`;
  if ((kind === 'date' || kind === 'time') && from !== kind) return final(call(kind, [value]));
  if (kind.startsWith('timestamp') && from === 'date') return sqlite`datetime(${value})`;
  if (kind === 'bytes' && from === 'text') return sqlite`CAST(${value} AS BLOB)`;
  if (kind === 'text' && from === 'boolean') return sqlite`CASE ${value} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END`;
  const spelled = kind === 'text' && isNumber(from) ? sqlite`CAST(${value} AS TEXT)` : value;
  // Any other is stored as text already, and a cast would keep SQLite from an index.
  const isCut =
    kind === 'text' && size !== undefined && !isNumber(from) && !((typeOf(context, arg)?.length ?? Infinity) <= size);
  return isCut ? sqlite`substr(${spelled}, 1, ${size})` : spelled;
};

/** PostgreSQL rounds to a column's scale unasked. */
export const roundedWhenWritten: Rule = (node, context, path) => {
  const { kind, scale = kind === 'integer' ? 0 : undefined } =
    (!isInFinal(path) && writtenAt(context.tree, path)?.column) || {};
  const isComputed =
    scale !== undefined && !as('A_Const', node) && !as('ParamRef', node) && isFraction(kindOf(context, node));
  return isComputed ? sqlite`round(${node}, ${scale})` : undefined;
};

export const arithmetic: Rule = (node, context) => {
  const { kind, sign, left, right } = operationIn(node) ?? {};
  if (kind !== 'AEXPR_OP' || !left || !right) return undefined;
  const hasFraction = [left, right].some((side) => isFraction(kindOf(context, side)));
  // A whole decimal is stored as an integer, whose division would drop the rest.
  if (sign === '/' && hasFraction) return sqlite`${left} * 1.0 / ${right}`;
  if (sign === '%' && hasFraction) return sqlite`mod(${left}, ${right})`;
  if (sign === '#') return sqlite`(${left} | ${right}) - (${left} & ${right})`;
  if (sign === '^') return sqlite`pow(${left}, ${right})`;
  const isSpelledOtherwise = (side: Node): boolean => kindOf(context, side) === 'boolean';
  const spelled = (side: Node): Node => (isSpelledOtherwise(side) ? simpler`CAST(${side} AS text)` : side);
  return sign === '||' && [left, right].some(isSpelledOtherwise)
    ? binary(spelled(left), sign, spelled(right))
    : undefined;
};

/** PostgreSQL skips a NULL among them, where SQLite's max and min give it. */
export const greatestAndLeast: Rule = (node, { tree }) => {
  const { op, args } = as('MinMaxExpr', node) ?? {};
  if (!args || args.length === 1) return args?.[0];
  const sure = args.find((arg) => !mayBeNull(tree, arg));
  const filled = args.map((arg) =>
    mayBeNull(tree, arg) ? sqlite`coalesce(${arg}, ${sure ?? args.filter((other) => other !== arg)})` : arg,
  );
  return final(call(op === 'IS_LEAST' ? 'min' : 'max', filled));
};

export const coalesceOfOne: Rule = (node) => {
  const args = as('CoalesceExpr', node)?.args;
  return args?.length === 1 ? args[0] : undefined;
};

/** SQLite's own order is that of the bytes. */
export const byteOrder: Rule = (node) =>
  as('CollateClause', node) &&
  (/^(C|POSIX|default)$/.test(collationOf(node)) ? as('CollateClause', node)!.arg : refuse('This collation'));

export const renamedFunctions: Rule = (node) => {
  const name = own(RENAMED, callIn(node)?.name ?? '');
  return name ? final({ FuncCall: { ...as('FuncCall', node), funcname: words(name) } }) : undefined;
};

export const textFunctions: Rule = (node, context) => {
  const { name, args = [] } = callIn(node) ?? {};
  const [value, second, third] = args as [Node, Node, Node?];
  const isPositive = (each: Node): boolean => Number(constantIn(each)) > 0;
  switch (name) {
    case 'substr':
    case 'substring':
      if (as('A_Const', second)?.sval) refuse('A regular expression');
      // A start below 1 would count from the end.
      if (isPositive(second)) return sqlite`substr(${args})`;
      return third
        ? sqlite`substr(${value}, max(${second}, 1), max(${third} + min(${second}, 1) - 1, 0))`
        : sqlite`substr(${value}, max(${second}, 1))`;
    case 'left':
      return sqlite`substr(${value}, 1, ${isPositive(second) ? second : sqlite`iif(${second} < 0, max(length(${value}) + ${second}, 0), ${second})`})`;
    case 'right':
      return isPositive(second)
        ? sqlite`substr(${value}, -${second})`
        : sqlite`substr(${value}, iif(${second} < 0, 1 - ${second}, max(length(${value}) - ${second}, 0) + 1))`;
    case 'split_part': {
      const place = Number(constantIn(third));
      if (!(place >= 1 && place <= MOST_SPLITS)) refuse('This split_part');
      let rest = value;
      for (let at = 1; at < place; at++)
        rest = sqlite`substr(${rest}, instr(${rest} || ${second}, ${second}) + length(${second}))`;
      return sqlite`substr(${rest}, 1, instr(${rest} || ${second}, ${second}) - 1)`;
    }
    case 'lpad':
    case 'rpad': {
      const filler = simpler`repeat(${third ?? ' '}, ${second})`;
      const padding = sqlite`substr(${filler}, 1, max(${second} - length(${value}), 0))`;
      return sqlite`substr(${name === 'lpad' ? binary(padding, '||', value) : binary(value, '||', padding)}, 1, ${second})`;
    }
    case 'repeat':
      return sqlite`replace(hex(zeroblob(${second})), '00', ${value})`;
    case 'encode':
      return constantIn(second) === 'hex' ? sqlite`lower(hex(${value}))` : undefined;
    case 'decode':
      return constantIn(second) === 'hex' ? sqlite`unhex(${value})` : undefined;
    case 'string_agg': {
      const fields = as('FuncCall', node)!;
      // With DISTINCT, SQLite takes no separator but its comma.
      if (!fields.agg_distinct) return undefined;
      const joined = final({
        FuncCall: {
          ...fields,
          funcname: words('group_concat'),
          args: [sqlite`replace(${value}, ',', char(1))`],
          agg_order: fields.agg_order ?? [{ SortBy: { node: value } }],
        },
      });
      return sqlite`replace(replace(${joined}, ',', ${second}), char(1), ',')`;
    }
    case 'concat':
      return args.some((arg) => kindOf(context, arg) === 'boolean')
        ? sqlite`concat(${args.map((arg) => (kindOf(context, arg) === 'boolean' ? sqlite`substr('ft', ${arg} + 1, 1)` : arg))})`
        : undefined;
    default:
      return undefined;
  }
};

export const otherFunctions: Rule = (node, context) => {
  const { name = '', args = [] } = callIn(node) ?? {};
  if (/^(gen_random_uuid|uuid_generate_v[14](mc)?|uuidv4)$/.test(name))
    return sqlite`lower(printf('%s-%s-4%.3s-8%.3s-%s', hex(randomblob(4)), hex(randomblob(2)), hex(randomblob(2)), hex(randomblob(2)), hex(randomblob(6))))`;
  if (/^uuid\w*7$/.test(name) && args.length === 0) {
    const nowMs = sqlite`CAST(unixepoch('subsec') * 1000 AS INTEGER)`;
    return sqlite`printf('%08x-%04x-7%03x-%04x-%012x', ${nowMs} >> 16, ${nowMs} & 65535,
      random() & 4095, random() & 16383 | 32768, random() & 281474976710655)`;
  }
  if (name === 'random' && args.length === 0) return sqlite`random() / 18446744073709551616.0 + 0.5`;
  if (name === 'trunc' && args[1])
    return sqlite`trunc(round(${args[0]!} * pow(10, ${args[1]}), 6)) / pow(10, ${args[1]})`;
  if (name === 'div') return sqlite`CAST(${args[0]!} * 1.0 / ${args[1]!} AS INTEGER)`;
  if (name === 'mod') return binary(args[0]!, '%', args[1]!);
  if (name === 'round' && args.length === 1 && kindOf(context, args[0]) === 'float')
    return simpler`CAST(${args[0]!} AS bigint) * 1.0`;
  if (/^num_(non)?nulls$/.test(name))
    return args
      .map((arg) => (name === 'num_nulls' ? sqlite`${arg} IS NULL` : sqlite`${arg} IS NOT NULL`))
      .reduce((total, each) => sqlite`${total} + ${each}`);
  return undefined;
};

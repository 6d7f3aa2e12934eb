// JSON is text on SQLite, and its functions know such text for JSON only straight from another of them.
import type { Node } from 'libpg-query';
import { own } from '../../../core/base/collections.ts';
import { refuse } from '../../../engine/sql/no-form.ts';
import {
  allOf,
  anyOf,
  as,
  binary,
  call,
  callIn,
  column,
  constantIn,
  isStar,
  operationIn,
  text,
  uncast,
  words,
} from '../../../engine/sql/nodes.ts';
import { parseArray } from '../../values.ts';
import { final, knownText, sqlite, type Context, type Rule } from '../rule.ts';
import { kindOf, typeOfField } from '../types.ts';
import type { Kind } from '../../catalog.ts';

const BUILDERS: Record<string, string> = {
  json_agg: 'json_group_array',
  json_object_agg: 'json_group_object',
  json_build_array: 'json_array',
  json_build_object: 'json_object',
};

const stepOf = (key: string): string =>
  /^-?\d+$/.test(key) ? `[${key.replace('-', '#-')}]` : `.${JSON.stringify(key)}`;
const pathOf = (keys: readonly string[]): string => `$${keys.map(stepOf).join('')}`;

function keysIn(node: Node, context: Context): string[] {
  const known = knownText(context, node);
  const keys =
    as('A_ArrayExpr', uncast(node))?.elements?.map((each) => knownText(context, each)) ?? (known && parseArray(known));
  return (keys || [undefined]).map((key) => (typeof key === 'string' ? key : refuse('A path that is not constant')));
}

/** The path of one key, which PostgreSQL never reads as a path. */
function pathTo(key: Node, context: Context): Node {
  const known = knownText(context, key);
  if (kindOf(context, key) === 'integer') return known ? text(pathOf([known])) : key;
  if (known !== undefined) return text(`$.${JSON.stringify(known)}`);
  return as('ColumnRef', key) && !context.tree.bindingOf(key).field ? key : sqlite`'$.' || json_quote(${key})`;
}

/** The document and the path of `->`, `->>`, `#>`, `#>>` and their functions. */
export function memberIn(node: Node, context: Context): { document: Node; path: Node; isText: boolean } | undefined {
  const { sign = '', left, right } = operationIn(node) ?? {};
  const { name = '', args = [] } = callIn(node) ?? {};
  if (/^jsonb?_extract_path(_text)?$/.test(name))
    return {
      document: args[0]!,
      path: text(pathOf(keysIn({ A_ArrayExpr: { elements: args.slice(1) } }, context))),
      isText: name.endsWith('text'),
    };
  if (!/^[-#]>>?$/.test(sign)) return undefined;
  const path = sign.startsWith('#') ? text(pathOf(keysIn(right!, context))) : pathTo(right!, context);
  return { document: left!, path, isText: sign.endsWith('>>') };
}

/** SQLite's ->> gives a number as one and true as 1, where PostgreSQL's gives their text. */
export const jsonMember: Rule = (node, context) => {
  const { document, path, isText } = memberIn(node, context) ?? {};
  if (!document || !path) return undefined;
  if (!isText) return sqlite`${document} -> ${path}`;
  return sqlite`CAST(CASE ${document} -> ${path} WHEN 'true' THEN 'true' WHEN 'false' THEN 'false' ELSE ${document} ->> ${path} END AS TEXT)`;
};

/** A value as it goes into a document. */
export function asJson(node: Node, kind: Kind | undefined): Node {
  if (kind === 'boolean') return sqlite`json(CASE ${node} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END)`;
  if (kind === 'bytes') return sqlite`nullif('\\x' || lower(hex(${node})), '\\x')`;
  return kind === 'json' || kind === 'array' ? sqlite`json(${node})` : node;
}

/** A name that stands for a whole row is an object of its columns. */
function valueOrRow(node: Node, context: Context): Node {
  const { source, field } = context.tree.bindingOf(node);
  if (!source || (field && !isStar(node))) return asJson(node, kindOf(context, node));
  const members = source.fields.flatMap((each) => [
    text(each.name),
    asJson(column(source.alias, each.name), typeOfField(context, each)?.kind),
  ]);
  const key = source.fields.find(({ isOptional, reference }) => isOptional && reference?.column.isNullable === false);
  return key
    ? sqlite`CASE WHEN ${column(source.alias, key.name)} IS NOT NULL THEN json_object(${members}) END`
    : sqlite`json_object(${members})`;
}

export const jsonBuilders: Rule = (node, context) => {
  const { name = '', args = [] } = callIn(node) ?? {};
  if (/^(row_|array_)?to_jsonb?$/.test(name))
    return sqlite`nullif(json_quote(${valueOrRow(args[0]!, context)}), 'null')`;
  const builder = name === 'array_agg' ? 'json_group_array' : own(BUILDERS, name.replace('jsonb', 'json'));
  if (!builder) return undefined;
  const built = final({
    FuncCall: { ...as('FuncCall', node), funcname: words(builder), args: args.map((arg) => valueOrRow(arg, context)) },
  });
  // Of no rows, PostgreSQL's aggregates give NULL.
  return name.endsWith('_agg') ? sqlite`nullif(${built}, ${builder.endsWith('array') ? '[]' : '{}'})` : built;
};

export const jsonFunctions: Rule = (node, context) => {
  const { name = '', args = [] } = callIn(node) ?? {};
  const [document, second, third, fourth] = args as [Node, Node, Node, Node?];
  switch (name.replace('jsonb', 'json')) {
    case 'json_typeof':
      return sqlite`CASE json_type(${document}) WHEN 'text' THEN 'string' WHEN 'integer' THEN 'number' WHEN 'real' THEN 'number'
        WHEN 'true' THEN 'boolean' WHEN 'false' THEN 'boolean' ELSE json_type(${document}) END`;
    case 'json_array_length':
      return sqlite`json_array_length(${document})`;
    case 'json_set': {
      const keys = keysIn(second, context);
      const changed = final(
        call(constantIn(fourth) === 'f' ? 'json_replace' : 'json_set', [
          document,
          text(pathOf(keys)),
          sqlite`json(${third})`,
        ]),
      );
      // SQLite would make the objects that are missing on the way.
      return keys.length < 2
        ? changed
        : sqlite`iif(json_type(${document}, ${pathOf(keys.slice(0, -1))}) IS NULL, ${document}, ${changed})`;
    }
    default:
      return undefined;
  }
};

const has = (document: Node, path: Node): Node =>
  sqlite`nullif(${document} IS NULL, 1) + (json_type(${document}, ${path}) IS NOT NULL)`;

function holds(document: Node, wanted: unknown, keys: string[]): Node[] {
  const path = pathOf(keys);
  if (Array.isArray(wanted))
    return [
      sqlite`json_type(${document}, ${path}) IS 'array'`,
      ...wanted.map((item: unknown) => {
        if (typeof item === 'object' && JSON.stringify(item).includes('[')) refuse('@> of arrays within arrays');
        const test = allOf(holds(sqlite`${document} -> held.fullkey`, item, []))!;
        return sqlite`EXISTS (SELECT 1 FROM json_each(${document}, ${path}) held WHERE ${test})`;
      }),
    ];
  if (typeof wanted === 'number')
    return [sqlite`${document} ->> ${path} IS ${wanted} AND json_type(${document}, ${path}) IN ('integer', 'real')`];
  if (typeof wanted !== 'object' || wanted === null)
    return [sqlite`${document} -> ${path} IS ${JSON.stringify(wanted)}`];
  const members = Object.entries(wanted).flatMap(([key, member]) => holds(document, member, [...keys, key]));
  return members.length > 0 ? members : [sqlite`json_type(${document}, ${path}) IS 'object'`];
}

function contains(whole: Node, part: Node, context: Context): Node {
  const known = knownText(context, part);
  const test =
    known === undefined
      ? sqlite`NOT EXISTS (SELECT 1 FROM json_tree(${part}) wanted WHERE wanted.type NOT IN ('object', 'array') AND NOT EXISTS (
          SELECT 1 FROM json_each(${whole}, wanted.path) held WHERE held.atom IS wanted.atom AND held.type = wanted.type
            AND (held.key = wanted.key OR typeof(wanted.key) = 'integer')))`
      : allOf(holds(whole, JSON.parse(known), []))!;
  return sqlite`CASE WHEN ${whole} IS NOT NULL THEN ${test} END`;
}

export const jsonOperators: Rule = (node, context) => {
  const { kind, sign, left, right } = operationIn(node) ?? {};
  if (kind !== 'AEXPR_OP' || !left || !right) return undefined;
  const kinds = [kindOf(context, left), kindOf(context, right)];
  if (sign === '?') return has(left, pathTo(right, context));
  if (sign === '?|' || sign === '?&') {
    const tests = keysIn(right, context).map((key) => has(left, pathTo(text(key), context)));
    return sign === '?|' ? anyOf(tests) : allOf(tests);
  }
  if (!kinds.includes('json')) return undefined;
  if (sign === '@>' || sign === '<@')
    return sign === '@>' ? contains(left, right, context) : contains(right, left, context);
  if (sign === '#-') return sqlite`json_remove(${left}, ${pathOf(keysIn(right, context))})`;
  if (sign === '-') {
    const paths =
      kinds[1] === 'array' ? keysIn(right, context).map((key) => pathTo(text(key), context)) : pathTo(right, context);
    return sqlite`json_remove(${left}, ${paths})`;
  }
  // Of two members with one key the right one stays whole, where json_patch would merge them.
  if (sign === '||' && !kinds.includes('text'))
    return sqlite`CASE WHEN json_type(${left}) = 'object' AND json_type(${right}) = 'object' THEN (
      SELECT json_group_object(key, json(member)) FROM (
        SELECT key, ${left} -> fullkey AS member FROM json_each(${left}) WHERE json_type(${right}, fullkey) IS NULL
        UNION ALL SELECT key, ${right} -> fullkey FROM json_each(${right})))
      ELSE ${joinedArrays(asArray(left), asArray(right))} END`;
  // Stored documents are spaced as PostgreSQL prints them.
  const isSpaced = (side: Node): boolean => !memberIn(side, context);
  const tidy = (side: Node): Node => (isSpaced(side) ? sqlite`json(${side})` : side);
  return sign === '=' || sign === '<>' ? final(binary(tidy(left), sign, tidy(right))) : undefined;
};

const asArray = (value: Node): Node =>
  sqlite`iif(json_type(${value}) = 'array', json(${value}), '[' || ${value} || ']')`;

/** Two arrays' text, end to end. */
export const joinedArrays = (a: Node, b: Node): Node =>
  sqlite`CASE WHEN ${a} = '[]' THEN ${b} WHEN ${b} = '[]' THEN ${a} ELSE substr(${a}, 1, length(${a}) - 1) || ',' || substr(${b}, 2) END`;

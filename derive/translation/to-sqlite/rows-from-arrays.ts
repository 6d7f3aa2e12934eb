// Functions that give rows. SQLite has one that matters, json_each, and an array is JSON there.
import type { Node } from 'libpg-query';
import { refuse } from '../../../engine/sql/no-form.ts';
import {
  allAs,
  as,
  binary,
  call,
  callIn,
  column,
  itemsIn,
  list,
  NULL,
  number,
  select,
} from '../../../engine/sql/nodes.ts';
import { subquery, target, text, uncast, words, type Call, type Fields } from '../../../engine/sql/nodes.ts';
import { rewrite, walk } from '../../../engine/sql/walk.ts';
import { inlining, simpler, type Context, type Rule } from '../rule.ts';
import { impliedName, type Source } from '../tree.ts';
import { kindOf, typeOf } from '../types.ts';

const GIVES_ROWS = /^(unnest|generate_series|jsonb?_(array_elements(_text)?|object_keys))$/;

const functionOf = (calls: Node[], aliasname: string, names?: string[]): Node => ({
  RangeFunction: {
    functions: calls.map((each) => list([each])),
    alias: { aliasname, colnames: names && words(...names) },
  },
});

/** `SELECT unnest(a), unnest(b)` is `SELECT … FROM unnest(a, b)`. */
export const rowsAmongResults: Rule = (node) => {
  const query = as('SelectStmt', node);
  const calls: object[] = [];
  walk(query?.targetList, (kind, fields) => {
    const givesRows = kind === 'FuncCall' && GIVES_ROWS.test(callIn({ FuncCall: fields })!.name);
    return (givesRows ? calls.push(fields) : kind === 'SelectStmt') && 'skip';
  });
  if (!query || calls.length === 0) return undefined;
  const names = calls.map((_, at) => `item${at + 1}`);
  const named = allAs('ResTarget', query.targetList).map(({ name, val }) =>
    target(val, name ?? (impliedName(val!) || undefined)),
  );
  const targetList = rewrite(named, (each) => {
    const name = names[calls.indexOf(as('FuncCall', each) ?? {})];
    return name ? column('items', name) : undefined;
  }).map((each) => (as('ResTarget', each)!.name === '*' ? target(as('ResTarget', each)!.val) : each));
  const rows = functionOf(
    calls.map((fields) => ({ FuncCall: fields })),
    'items',
    names,
  );
  return { SelectStmt: { ...query, targetList, fromClause: [...(query.fromClause ?? []), rows] } };
};

const callsOf = ({ functions = [] }: Fields<'RangeFunction'>): Call[] =>
  functions.flatMap((each) => callIn(itemsIn(each)[0]) ?? []);

function arraysOf(range: Fields<'RangeFunction'>): Node[] | undefined {
  const calls = callsOf(range);
  return calls.every(({ name }) => name === 'unnest') ? calls.flatMap(({ args }) => args) : undefined;
}

/** Arrays that are written out are rows of VALUES, which can hold what JSON cannot. */
export const writtenArraysAsValues: Rule = (node, { tree }) => {
  const range = as('RangeFunction', node);
  const arrays = range && arraysOf(range);
  if (!arrays?.every((array) => as('A_ArrayExpr', uncast(array))?.elements)) return undefined;
  const lists = arrays.map((array) => {
    const typeName = as('TypeCast', array)?.typeName;
    const cast = (arg: Node): Node =>
      typeName ? { TypeCast: { arg, typeName: { ...typeName, arrayBounds: undefined } } } : arg;
    return as('A_ArrayExpr', uncast(array))!.elements!.map(cast);
  });
  const valuesLists = Array.from({ length: Math.max(...lists.map(({ length }) => length)) }, (_, at) =>
    list([...lists.map((items) => items[at] ?? NULL), ...(range!.ordinality ? [number(at + 1)] : [])]),
  );
  const { alias, fields } = tree.sourceOf(range)!;
  return subquery(
    select({ valuesLists }),
    alias,
    fields.map(({ name }) => name),
  );
};

/** SQLite has generate_series only in its shell. */
export const seriesByRecursion: Rule = (node, context) => {
  const range = as('RangeFunction', node);
  const [{ name = '', args = [] } = {}, ...others] = range ? callsOf(range) : [];
  if (name !== 'generate_series' || others.length > 0 || range!.ordinality) return undefined;
  const [first, last, step = number(1)] = args as [Node, Node, Node?];
  const isDown = (as('A_Const', step)?.ival?.ival ?? 1) < 0;
  const start = kindOf(context, first) === 'date' ? simpler`CAST(${first} AS timestamp)` : first;
  const reaches = (value: Node): Node => binary(value, isDown ? '>=' : '<=', last);
  const next = binary(column('n'), '+', step);
  const rows = simpler`(WITH RECURSIVE series (n) AS (SELECT ${start} WHERE ${reaches(start)}
    UNION ALL SELECT ${next} FROM series WHERE ${reaches(next)}) SELECT n FROM series)`;
  const { alias, fields } = context.tree.sourceOf(range)!;
  return subquery(as('SubLink', rows)!.subselect!, alias, [fields[0]!.name]);
};

/** An element of an array, which keeps its type for the rules that follow. */
function element(array: Node, place: Node): Node {
  return { A_Indirection: { arg: array, indirection: [{ A_Indices: { uidx: binary(place, '+', number(1)) } }] } };
}

/** What each field is, once the source is json_each of its first argument. */
function overJsonEach({ item, alias }: Source, context: Context): Node[] | undefined {
  if (!('functions' in item)) return undefined;
  const range = item as Fields<'RangeFunction'>;
  const [{ name, args }] = callsOf(range) as [Call];
  const [key, value] = [column(alias, 'key'), column(alias, 'value')];
  const member = binary(args[0]!, '->', column(alias, 'fullkey'));
  const isPlain = (array: Node): boolean =>
    /^(text|integer|uuid)$/.test(typeOf(context, array)?.element?.kind ?? 'text');
  const known: [RegExp, Node[]][] = [
    [/^jsonb?_array_elements$/, [member]],
    [/^jsonb?_array_elements_text$/, [binary(args[0]!, '->>', column(alias, 'fullkey'))]],
    [/^jsonb?_each$/, [key, member]],
    [/^jsonb?_each_text$/, [key, binary(args[0]!, '->>', column(alias, 'fullkey'))]],
    [/^jsonb?_object_keys$/, [key]],
    [
      /^jsonb?_to_recordset$/,
      allAs('ColumnDef', range.coldeflist).map(({ colname, typeName }) => ({
        TypeCast: { arg: binary(value, '->>', text(colname!)), typeName },
      })),
    ],
  ];
  const values =
    arraysOf(range)?.map((array, at) => (at === 0 && isPlain(array) ? value : element(array, key))) ??
    (range.functions!.length === 1 ? known.find(([pattern]) => pattern.test(name))?.[1] : undefined) ??
    refuse(`The function ${name} in FROM`);
  return range.ordinality ? [...values, binary(key, '+', number(1))] : values;
}

export const columnsOfJsonEach: Rule = inlining(overJsonEach);

export const functionsAsJsonEach: Rule = (node, context) => {
  const source = context.tree.sourceOf(as('RangeFunction', node));
  if (!source || !overJsonEach(source, context)) return undefined;
  return functionOf([call('json_each', callsOf(source.item)[0]!.args.slice(0, 1))], source.alias);
};

// Conditions and orders, written so that SQLite's indexes serve them.
import type { Node } from 'libpg-query';
import { allOf, as, binary, column, conjunctsOf, itemsIn, list, number } from '../../../engine/sql/nodes.ts';
import { callIn, operation, operationIn, text, uncast, wordsIn } from '../../../engine/sql/nodes.ts';
import { parseExpression } from '../../../engine/sql/parse.ts';
import { rewrite } from '../../../engine/sql/walk.ts';
import { indexesOf } from '../indexes.ts';
import { final, knownText, type Context, type Rule } from '../rule.ts';
import { meantBy } from '../both-ways.ts';
import { isFilter, kindOf, typeOf } from '../types.ts';

/** SQLite uses an index for `done = 0` and none for `NOT done`, and a partial index only for its very own form. */
export const booleanColumns: Rule = (node, context, path) => {
  const isColumn = (each: Node | undefined): each is Node =>
    !!as('ColumnRef', each) && kindOf(context, each) === 'boolean';
  const is = (each: Node, truth: boolean): Node => final(binary(each, '=', number(+truth)));
  const [logic, test, compared] = [as('BoolExpr', node), as('BooleanTest', node), operationIn(node)];
  if (logic?.boolop === 'NOT_EXPR' && isColumn(logic.args![0])) return is(logic.args![0], false);
  if (isFilter(path) && isColumn(node)) return is(node, true);
  if (isFilter(path) && isColumn(test?.arg) && /^IS_(TRUE|FALSE)$/.test(test.booltesttype!))
    return is(test.arg, test.booltesttype === 'IS_TRUE');
  const value = compared?.kind === 'AEXPR_OP' && /^(=|<>)$/.test(compared.sign) && knownText(context, compared.right);
  return value && isColumn(compared.left)
    ? is(compared.left, /^([ty1]|on)/i.test(value) === (compared.sign === '='))
    : undefined;
};

const rankOf = (node: Node, labels: readonly string[], context: Context): Node => {
  const known = knownText(context, node);
  if (known !== undefined) return number(labels.indexOf(known));
  const reference = context.tree.referenceOf(node);
  if (reference) context.wishes.push({ ...reference, form: 'rank of its label' });
  const args = labels.map((label, at) => final({ CaseWhen: { expr: final(text(label)), result: number(at) } }));
  return final({ CaseExpr: { arg: node, args } });
};

const labelOf = (rank: Node, labels: readonly string[]): Node =>
  final({
    CaseExpr: {
      arg: rank,
      args: labels.map((label, at) => final({ CaseWhen: { expr: number(at), result: final(text(label)) } })),
    },
  });

/** An enum is in the order of its labels, and SQLite has only their text. */
export const enumInOrder: Rule = (node, context, path) => {
  const sort = as('SortBy', node);
  const key = sort && !path.at(-1)!.fields.larg && meantBy(context.tree, sort.node!, path.at(-1)!.fields);
  const labels = key ? typeOf(context, key)?.choices : undefined;
  if (!key || !labels) return undefined;
  const reference = context.tree.referenceOf(key);
  const isNeverNull = reference?.column.isNullable === false && !context.tree.bindingOf(key).field?.isOptional;
  const asIs = sort.sortby_dir === 'SORTBY_DESC' ? 'SORTBY_NULLS_LAST' : 'SORTBY_NULLS_FIRST';
  return {
    SortBy: { ...sort, node: rankOf(key, labels, context), sortby_nulls: isNeverNull ? asIs : sort.sortby_nulls },
  };
};

export const enumCompared: Rule = (node, context) => {
  const compared = operationIn(node);
  if (!compared || !/^([<>]=?|(NOT )?BETWEEN)$/.test(compared.sign) || /_(ANY|ALL)$/.test(compared.kind))
    return undefined;
  const { sign, left, right } = compared;
  const [lefts, rights] = [left, right].map(
    (side) => as('RowExpr', side)?.args ?? as('List', side)?.items ?? [side],
  ) as [Node[], Node[]];
  const labelsAt = (at: number): string[] | undefined =>
    typeOf(context, lefts[at] ?? left)?.choices ?? typeOf(context, rights[at])?.choices;
  if (!lefts.some((_, at) => labelsAt(at))) return undefined;
  const [labels, known] = [labelsAt(0), knownText(context, right)];
  // The labels themselves can be looked up in the column's own index.
  if (labels && known !== undefined) {
    const at = labels.indexOf(known) + +(sign === '>' || sign === '<=');
    const passing = sign.startsWith('>') ? labels.slice(at) : labels.slice(0, at);
    if (passing.length > 0) return operation({ kind: 'AEXPR_IN', sign: '=', left, right: list(passing.map(text)) });
  }
  const ranked = (side: Node, items: Node[]): Node => {
    const all = items.map((item, at) => (labelsAt(at) ? rankOf(item, labelsAt(at)!, context) : item));
    return as('RowExpr', side) ? { RowExpr: { args: all } } : as('List', side) ? list(all) : all[0]!;
  };
  return final(operation({ ...compared, left: ranked(left, lefts), right: ranked(right, rights) }));
};

export const enumExtremes: Rule = (node, context) => {
  const [call, extreme] = [as('FuncCall', node), as('MinMaxExpr', node)];
  const labels = (extreme ?? /^m(in|ax)$/.test(callIn(node)?.name ?? '')) ? typeOf(context, node)?.choices : undefined;
  if (!labels) return undefined;
  const args = (call ?? extreme)!.args!.map((arg) => rankOf(arg, labels, context));
  return labelOf(call ? { FuncCall: { ...call, args } } : { MinMaxExpr: { ...extreme, args } }, labels);
};

/** What a condition says of one column, where it compares it with constants. */
interface Test {
  name: string;
  sign: string;
  values: string[];
}

function testIn(node: Node, context: Context): (Test & { node: Node }) | undefined {
  const { kind, sign = '', left, right } = operationIn(node) ?? {};
  const name = left && wordsIn(as('ColumnRef', uncast(left))?.fields).at(-1);
  if (
    !name ||
    !right ||
    /DISTINCT|LIKE|NULLIF/.test(kind!) ||
    kind === (sign === '=' ? 'AEXPR_OP_ALL' : 'AEXPR_OP_ANY')
  )
    return undefined;
  const items = as('A_ArrayExpr', uncast(right))?.elements ?? (kind === 'AEXPR_IN' ? itemsIn(right) : [right]);
  const values = items.flatMap((item) => knownText(context, item) ?? []);
  return values.length === items.length ? { name, sign, values, node: uncast(left) } : undefined;
}

function implies({ name, sign, values }: Test, wanted: Test): boolean {
  const bound = Number(wanted.values[0]);
  const passes = (value: string): boolean => {
    if (/^(=|<>)$/.test(wanted.sign)) return wanted.values.includes(value) === (wanted.sign === '=');
    const isAtBound = Number(value) === bound && (wanted.sign.endsWith('=') || /^[<>]$/.test(sign));
    return (
      isAtBound ||
      (wanted.sign.startsWith('>') ? Number(value) > bound : wanted.sign.startsWith('<') && Number(value) < bound)
    );
  };
  if (name !== wanted.name) return false;
  if (sign === '<>') return wanted.sign === '<>' && wanted.values.every((value) => values.includes(value));
  return (
    (sign === '=' || (wanted.sign !== '<>' && /^[<>]/.test(sign) && sign[0] === wanted.sign[0])) && values.every(passes)
  );
}

/** PostgreSQL sees that a query's conditions imply a partial index's. SQLite must be told the index's own. */
export const partialIndexRepeated: Rule = (node, context) => {
  const { tree } = context;
  const [[kind, statement]] = Object.entries(node) as [[string, { whereClause?: Node }]];
  if (!/^(Select|Update|Delete)Stmt$/.test(kind) || !statement.whereClause) return undefined;
  const tests = conjunctsOf(statement.whereClause).flatMap((each) => testIn(each, context) ?? []);
  const repeated = tree.sources.flatMap((source) => {
    if (source.scope !== statement || !source.use) return [];
    const own = tests.filter((test) => tree.bindingOf(test.node).source === source);
    return indexesOf(source.use.relation)
      .flatMap(({ where }) => (where && own.length > 0 ? conjunctsOf(parseExpression(where, 'postgres')) : []))
      .filter((condition) => {
        const wanted = testIn(condition, context);
        const isSaid = (test: Test): boolean =>
          wanted?.sign === test.sign && wanted.values.length === 1 && wanted.values.join() === test.values.join();
        return wanted && own.some((test) => implies(test, wanted) && !isSaid(test));
      })
      .map((condition) =>
        rewrite(condition, (each) =>
          as('ColumnRef', each) ? column(source.alias, ...wordsIn(as('ColumnRef', each)!.fields)) : undefined,
        ),
      );
  });
  return repeated.length > 0
    ? ({ [kind]: { ...statement, whereClause: allOf([statement.whereClause, ...repeated]) } } as Node)
    : undefined;
};

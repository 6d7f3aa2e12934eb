// The one tree that SQL of either dialect is read into. It is libpg-query's, with the few additions that SQLite needs.
import type { InsertStmt, Node, SelectStmt } from 'libpg-query';

export type NodeKind = Node extends infer Each ? (Each extends unknown ? keyof Each : never) : never;
export type Fields<K extends NodeKind> = Extract<Node, Record<K, unknown>>[K];

/** What only SQLite's writes have. Its IS, GLOB, MATCH and REGEXP are operators with those names. */
export interface SqliteClauses {
  orConflict?: 'IGNORE' | 'REPLACE' | 'ABORT' | 'FAIL' | 'ROLLBACK';
}
export type Insert = InsertStmt & SqliteClauses;

export const as = <K extends NodeKind>(kind: K, node: Node | undefined): Fields<K> | undefined =>
  (node as Partial<Record<K, Fields<K>>> | undefined)?.[kind];
export const allAs = <K extends NodeKind>(kind: K, nodes: readonly Node[] = []): Fields<K>[] =>
  nodes.flatMap((node) => as(kind, node) ?? []) as Fields<K>[];
export const nodeOf = (kind: string, fields: object): Node => ({ [kind]: fields }) as Node;
export const kindOfNode = (node: Node): NodeKind => Object.keys(node)[0] as NodeKind;

export const wordsIn = (nodes: Node[] = []): string[] => nodes.map((node) => as('String', node)?.sval ?? '*');
/** Without its schema. */
export const nameIn = (nodes: Node[] | undefined): string => wordsIn(nodes).at(-1) ?? '';
export const itemsIn = (node: Node | undefined): Node[] => as('List', node)?.items ?? [];

export function uncast(node: Node): Node {
  const inner = as('TypeCast', node)?.arg;
  return inner ? uncast(inner) : node;
}

/** The text of a constant, under any casts. */
export function constantIn(node: Node | undefined): string | undefined {
  const { sval, ival, fval, boolval } = as('A_Const', node && uncast(node)) ?? {};
  if (boolval) return boolval.boolval ? 't' : 'f';
  return sval ? (sval.sval ?? '') : ival ? String(ival.ival ?? 0) : fval?.fval;
}

export const isNull = (node: Node | undefined): boolean => as('A_Const', node && uncast(node))?.isnull === true;
export const isStar = (node: Node | undefined): boolean => nameIn(as('ColumnRef', node)?.fields) === '*';

export interface Call {
  name: string;
  args: Node[];
}

export function callIn(node: Node | undefined): Call | undefined {
  const call = as('FuncCall', node);
  return call && { name: nameIn(call.funcname), args: call.args ?? [] };
}

export interface Operation {
  kind: NonNullable<Fields<'A_Expr'>['kind']>;
  sign: string;
  left: Node;
  right: Node;
}

/** An operator with two sides. */
export function operationIn(node: Node | undefined): Operation | undefined {
  const { kind = 'AEXPR_OP', name, lexpr: left, rexpr: right } = as('A_Expr', node) ?? {};
  return left && right && { kind, sign: nameIn(name), left, right };
}

export function conjunctsOf(condition: Node | undefined): Node[] {
  const both = as('BoolExpr', condition);
  return both?.boolop === 'AND_EXPR' ? both.args!.flatMap(conjunctsOf) : condition ? [condition] : [];
}

/** The tables, subqueries and joins of a FROM, at any depth of joining. */
export function joinedIn(item: Node): Node[] {
  const join = as('JoinExpr', item);
  return join ? [item, ...joinedIn(join.larg!), ...joinedIn(join.rarg!)] : [item];
}

export const words = (...texts: string[]): Node[] => texts.map((sval) => ({ String: { sval } }));
export const text = (sval: string): Node => ({ A_Const: { sval: { sval } } });
export const boolean = (boolval: boolean): Node => ({ A_Const: { boolval: { boolval } } });
export const NULL: Node = { A_Const: { isnull: true } };
export const list = (items: Node[]): Node => ({ List: { items } });
export const column = (...names: string[]): Node => ({
  ColumnRef: { fields: names.map((sval) => (sval === '*' ? { A_Star: {} } : { String: { sval } })) },
});
export const target = (val: Node | undefined, name?: string): Node => ({ ResTarget: { val, name } });
export const call = (name: string, args: Node[]): Node => ({ FuncCall: { funcname: words(name), args } });
export const select = (fields: SelectStmt): Node => ({
  SelectStmt: { limitOption: 'LIMIT_OPTION_DEFAULT', ...fields },
});
export const operation = ({ kind, sign, left, right }: Operation): Node => ({
  A_Expr: { kind, name: words(sign), lexpr: left, rexpr: right },
});
export const binary = (left: Node, sign: string, right: Node): Node =>
  operation({ kind: 'AEXPR_OP', sign, left, right });
export const subquery = (query: Node, aliasname: string, columns?: string[]): Node => ({
  RangeSubselect: { subquery: query, alias: { aliasname, colnames: columns && words(...columns) } },
});

export function number(value: number | string): Node {
  const isSmall = /^-?\d{1,9}$/.test(String(value));
  return { A_Const: isSmall ? { ival: { ival: Number(value) } } : { fval: { fval: String(value) } } };
}

export function allOf(conditions: readonly (Node | undefined)[]): Node | undefined {
  const args = conditions.flatMap(conjunctsOf);
  return args.length > 1 ? { BoolExpr: { boolop: 'AND_EXPR', args } } : args[0];
}

export const anyOf = (args: Node[]): Node =>
  args.length > 1 ? { BoolExpr: { boolop: 'OR_EXPR', args } } : (args[0] ?? boolean(false));
export const not = (arg: Node): Node => ({ BoolExpr: { boolop: 'NOT_EXPR', args: [arg] } });

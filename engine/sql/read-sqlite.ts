// From the tree of SQLite's own grammar to the one tree. Only the form changes: each node still means what it does on
// SQLite, and names keep their case.
import type { Alias, Node, OnConflictClause, RangeVar, SelectStmt, WindowDef, WithClause } from 'libpg-query';
import { parseStmt } from 'sqlite3-parser';
import type * as Sqlite from 'sqlite3-parser';
import { outerWords } from '../../core/script/tokens.ts';
import { FRAME, FRAME_BOUNDS } from './frames.ts';
import { allOf, anyOf, binary, boolean, call, column, list, not, NULL, number, operation } from './nodes.ts';
import { select, target, text, words, type Insert, type SqliteClauses } from './nodes.ts';

const SIGNS: Record<Exclude<Sqlite.Operator, 'And' | 'Or' | 'Is' | 'IsNot'>, string> = {
  Add: '+',
  Subtract: '-',
  Multiply: '*',
  Divide: '/',
  Modulus: '%',
  Concat: '||',
  ArrowRight: '->',
  ArrowRightShift: '->>',
  BitwiseAnd: '&',
  BitwiseOr: '|',
  LeftShift: '<<',
  RightShift: '>>',
  Equals: '=',
  NotEquals: '<>',
  Greater: '>',
  GreaterEquals: '>=',
  Less: '<',
  LessEquals: '<=',
};
/** The type that a name's affinity amounts to, in the order of SQLite's rules. */
const AFFINITIES: [RegExp, string][] = [
  [/int/i, 'int8'],
  [/char|clob|text/i, 'text'],
  [/blob|^$/i, 'bytea'],
  [/real|floa|doub/i, 'float8'],
  [/./, 'numeric'],
];
const JOIN_BITS = { natural: 4, left: 8, right: 16 };

const maybe = (node: Sqlite.Expr | undefined): Node | undefined => node && expression(node);
const negatedIf = (isNegated: boolean, node: Node): Node => (isNegated ? not(node) : node);
const aliasOf = (name: Sqlite.Name | undefined): Alias | undefined => name && { aliasname: name.text };
const namesOf = (names: readonly Sqlite.Name[]): Node[] => words(...names.map((name) => name.text));
const isNullTest = (arg: Node, isNegated: boolean): Node => ({
  NullTest: { arg, nulltesttype: isNegated ? 'IS_NOT_NULL' : 'IS_NULL' },
});
const isIn = (testexpr: Node, subselect: Node): Node => ({
  SubLink: { subLinkType: 'ANY_SUBLINK', testexpr, subselect },
});

function binaryOf({ left, op, right }: Sqlite.BinaryExpr): Node {
  const [a, b] = [expression(left), expression(right)];
  if (op === 'And') return allOf([a, b])!;
  if (op === 'Or') return anyOf([a, b]);
  if (op !== 'Is' && op !== 'IsNot') return binary(a, SIGNS[op], b);
  if (right.type === 'NullLiteral') return isNullTest(a, op === 'IsNot');
  const truth = right.type === 'Id' && /^(true|false)$/i.test(right.name) && right.name.toUpperCase();
  if (truth) return { BooleanTest: { arg: a, booltesttype: `IS_${op === 'Is' ? '' : 'NOT_'}${truth as 'TRUE'}` } };
  return operation({ kind: op === 'Is' ? 'AEXPR_NOT_DISTINCT' : 'AEXPR_DISTINCT', sign: '=', left: a, right: b });
}

function likeOf({ lhs, not: isNegated, op, rhs, escape }: Sqlite.LikeExpr): Node {
  const [left, pattern] = [expression(lhs), expression(rhs)];
  if (op !== 'Like') return negatedIf(isNegated, binary(left, op.toUpperCase(), pattern));
  const right = escape ? call('like_escape', [pattern, expression(escape)]) : pattern;
  return operation({ kind: 'AEXPR_LIKE', sign: isNegated ? '!~~' : '~~', left, right });
}

function windowOf({ base, partitionBy, orderBy, frameClause: frame }: Sqlite.Window): WindowDef {
  const window = {
    refname: base?.text.toLowerCase(),
    partitionClause: partitionBy?.map(expression),
    orderClause: orderBy?.map(sortOf),
  };
  if (!frame) return window;
  const bitOf = (type = 'CurrentRowFrameBound'): number =>
    FRAME_BOUNDS.find(([, name]) => `${name.replace(' ', '')}FRAMEBOUND` === type.toUpperCase())![0];
  const offsetOf = (bound: Sqlite.FrameBound | undefined): Node | undefined =>
    bound && 'expr' in bound ? expression(bound.expr) : undefined;
  const mode = { Rows: FRAME.rows, Groups: FRAME.groups, Range: 0 }[frame.mode];
  const excludes = frame.exclude && frame.exclude !== 'NoOthers' ? FRAME.exclusions : 0;
  return {
    ...window,
    frameOptions: FRAME.given | mode | excludes | bitOf(frame.start.type) | (bitOf(frame.end?.type) << 1),
    startOffset: offsetOf(frame.start),
    endOffset: offsetOf(frame.end),
  };
}

function callOf(node: Sqlite.FunctionCallExpr | Sqlite.FunctionCallStarExpr): Node {
  const name = node.name.name.toLowerCase();
  const { args, distinctness, orderBy } = node.type === 'FunctionCallExpr' ? node : ({} as Sqlite.FunctionCallExpr);
  if (name === 'coalesce' || name === 'ifnull') return { CoalesceExpr: { args: args?.map(expression) } };
  if (name === 'nullif' && args?.length === 2)
    return operation({ kind: 'AEXPR_NULLIF', sign: '=', left: expression(args[0]!), right: expression(args[1]!) });
  const { filterClause, overClause: over } = node.filterOver ?? {};
  return {
    FuncCall: {
      funcname: words(name),
      args: args?.map(expression),
      agg_star: node.type === 'FunctionCallStarExpr' || (name === 'count' && !args?.length),
      agg_distinct: distinctness === 'Distinct',
      agg_order: orderBy && 'columns' in orderBy ? orderBy.columns.map(sortOf) : undefined,
      agg_filter: maybe(filterClause),
      over: over && (over.type === 'NameOver' ? { name: over.name.text.toLowerCase() } : windowOf(over.window)),
    },
  };
}

function columnAt({ offset: location }: Sqlite.Span, ...names: string[]): Node {
  return { ColumnRef: { fields: words(...names), location } };
}

function expression(node: Sqlite.Expr): Node {
  switch (node.type) {
    case 'Id':
      // With quotes round it, it is a name.
      return /^(true|false)$/i.test(node.name) && node.span.length === node.name.length
        ? boolean(/^t/i.test(node.name))
        : columnAt(node.span, node.name);
    case 'NameExpr':
      return columnAt(node.span, node.name.text);
    case 'QualifiedExpr':
      return columnAt(node.span, node.table.text, node.column.text);
    case 'VariableExpr':
      return { ParamRef: { number: Number(node.name.slice(1)) || 0 } };
    case 'NumericLiteral':
      return number(/^0x/i.test(node.value) ? String(BigInt.asIntN(64, BigInt(node.value))) : node.value);
    case 'StringLiteral':
    case 'KeywordLiteral':
      return text(node.value);
    case 'BlobLiteral':
      return { A_Const: { bsval: { bsval: `x${Buffer.from(node.bytes).toString('hex')}` } } };
    case 'NullLiteral':
      return NULL;
    case 'CurrentDateLiteral':
      return call('date', []);
    case 'CurrentTimeLiteral':
      return call('time', []);
    case 'CurrentTimestampLiteral':
      return call('datetime', []);
    case 'ParenthesizedExpr':
      return node.exprs.length === 1 ? expression(node.exprs[0]!) : { RowExpr: { args: node.exprs.map(expression) } };
    case 'UnaryExpr':
      if (node.op === 'Not') return not(expression(node.expr));
      if (node.op === 'Positive') return expression(node.expr);
      if (node.op === 'Negative' && node.expr.type === 'NumericLiteral' && !/x/i.test(node.expr.value))
        return number(`-${node.expr.value}`);
      return {
        A_Expr: { kind: 'AEXPR_OP', name: words(node.op === 'Negative' ? '-' : '~'), rexpr: expression(node.expr) },
      };
    case 'BinaryExpr':
      return binaryOf(node);
    case 'BetweenExpr':
      return operation({
        kind: node.not ? 'AEXPR_NOT_BETWEEN' : 'AEXPR_BETWEEN',
        sign: node.not ? 'NOT BETWEEN' : 'BETWEEN',
        left: expression(node.lhs),
        right: list([node.start, node.end].map(expression)),
      });
    case 'LikeExpr':
      return likeOf(node);
    case 'IsNullExpr':
    case 'NotNullExpr':
      return isNullTest(expression(node.expr), node.type === 'NotNullExpr');
    case 'InListExpr':
      if (!node.rhs?.length) return boolean(node.not);
      return operation({
        kind: 'AEXPR_IN',
        sign: node.not ? '<>' : '=',
        left: expression(node.lhs),
        right: list(node.rhs.map(expression)),
      });
    case 'InSelectExpr':
      return negatedIf(node.not, isIn(expression(node.lhs), select(queryOf(node.rhs))));
    case 'InTableExpr': {
      const from = node.args ? functionOf(node.rhs, node.args) : { RangeVar: rangeOf(node.rhs) };
      const rows = select({ targetList: [target(column('*'))], fromClause: [from] });
      return negatedIf(node.not, isIn(expression(node.lhs), rows));
    }
    case 'ExistsExpr':
    case 'SubqueryExpr': {
      const subLinkType = node.type === 'ExistsExpr' ? 'EXISTS_SUBLINK' : 'EXPR_SUBLINK';
      return { SubLink: { subLinkType, subselect: select(queryOf(node.select)) } };
    }
    case 'CaseExpr': {
      const args = node.whenThenPairs.map(({ when, then }) => ({
        CaseWhen: { expr: expression(when), result: expression(then) },
      }));
      return { CaseExpr: { arg: maybe(node.base), args, defresult: maybe(node.elseExpr) } };
    }
    case 'CastExpr': {
      const [, type] = AFFINITIES.find(([pattern]) => pattern.test(node.typeName?.name ?? ''))!;
      return { TypeCast: { arg: expression(node.expr), typeName: { names: words(type) } } };
    }
    case 'CollateExpr':
      return { CollateClause: { arg: expression(node.expr), collname: words(node.collation.toLowerCase()) } };
    case 'FunctionCallExpr':
    case 'FunctionCallStarExpr':
      return callOf(node);
    case 'RaiseExpr':
      return call('raise', []);
  }
}

const sortOf = ({ expr, order, nulls }: Sqlite.SortedColumn): Node => ({
  SortBy: {
    node: expression(expr),
    sortby_dir: order === 'Desc' ? 'SORTBY_DESC' : 'SORTBY_DEFAULT',
    sortby_nulls: nulls ? (nulls === 'First' ? 'SORTBY_NULLS_FIRST' : 'SORTBY_NULLS_LAST') : 'SORTBY_NULLS_DEFAULT',
  },
});

function resultOf(result: Sqlite.ResultColumn): Node {
  if (result.type === 'ExprResultColumn') return target(expression(result.expr), result.alias?.name.text);
  return target(result.type === 'StarResultColumn' ? column('*') : column(result.table.text, '*'));
}

const rangeOf = ({ dbName, objName, alias }: Sqlite.QualifiedName, given = alias): RangeVar => ({
  schemaname: dbName?.text,
  relname: objName.text,
  alias: aliasOf(given),
});

function functionOf({ objName }: Sqlite.QualifiedName, args: readonly Sqlite.Expr[] = [], alias?: Alias): Node {
  return { RangeFunction: { functions: [list([call(objName.text.toLowerCase(), args.map(expression))])], alias } };
}

function tableOf(table: Sqlite.SelectTable): Node[] {
  const alias = aliasOf(table.alias?.name);
  if (table.type === 'TableSelectTable') return [{ RangeVar: rangeOf(table.tblName, table.alias?.name) }];
  if (table.type === 'TableCallSelectTable') return [functionOf(table.tblName, table.args, alias)];
  if (table.type === 'SubSelectTable') return fromOf(table.from)!;
  return [{ RangeSubselect: { subquery: select(queryOf(table.select)), alias } }];
}

/** A comma binds as tightly as JOIN on SQLite, so it stays a comma only where no JOIN follows. */
function fromOf(from: Sqlite.FromClause | undefined): Node[] | undefined {
  const crossed = (items: Node[]): Node =>
    items.reduce((larg, rarg) => ({ JoinExpr: { jointype: 'JOIN_INNER', larg, rarg } }));
  return (from?.joins ?? []).reduce(
    (items, { operator, table, constraint }) => {
      if (operator.type === 'CommaJoinOperator' && !constraint) return [...items!, ...tableOf(table)];
      const bits = (operator.type === 'TypedJoinJoinOperator' && operator.joinType) || 0;
      const [isLeft, isRight] = [bits & JOIN_BITS.left, bits & JOIN_BITS.right];
      const join: Node = {
        JoinExpr: {
          jointype: isLeft && isRight ? 'JOIN_FULL' : isLeft ? 'JOIN_LEFT' : isRight ? 'JOIN_RIGHT' : 'JOIN_INNER',
          isNatural: (bits & JOIN_BITS.natural) > 0,
          larg: crossed(items!),
          rarg: crossed(tableOf(table)),
          quals: constraint?.type === 'OnJoinConstraint' ? expression(constraint.expr) : undefined,
          usingClause: constraint?.type === 'UsingJoinConstraint' ? namesOf(constraint.columns) : undefined,
        },
      };
      return [join];
    },
    from?.select && tableOf(from.select),
  );
}

const withOf = (clause: Sqlite.With | undefined): WithClause | undefined =>
  clause && {
    recursive: clause.recursive,
    ctes: clause.ctes.map(({ tblName, columns, materialized, select: query }) => ({
      CommonTableExpr: {
        ctename: tblName.text,
        aliascolnames: columns && namesOf(columns.map(({ colName }) => colName)),
        ctematerialized: materialized === 'Yes' ? 'CTEMaterializeAlways' : 'CTEMaterializeDefault',
        ctequery: select(queryOf(query)),
      },
    })),
  };

function armOf(arm: Sqlite.OneSelect): SelectStmt {
  if (arm.type === 'SelectValues') return { valuesLists: arm.values.map(({ values }) => list(values.map(expression))) };
  return {
    distinctClause: arm.distinctness === 'Distinct' ? [{} as Node] : undefined,
    targetList: arm.columns.map(resultOf),
    fromClause: fromOf(arm.from),
    whereClause: maybe(arm.whereClause),
    groupClause: arm.groupBy?.map(expression),
    havingClause: maybe(arm.having),
    windowClause: arm.windowClause?.map(({ name, window }) => ({
      WindowDef: { ...windowOf(window), name: name.text.toLowerCase() },
    })),
  };
}

function queryOf({ with: ctes, select: first, compounds = [], orderBy, limit }: Sqlite.Select): SelectStmt {
  const body = compounds.reduce(
    (larg, { operator, select: arm }): SelectStmt => ({
      op: operator === 'Except' ? 'SETOP_EXCEPT' : operator === 'Intersect' ? 'SETOP_INTERSECT' : 'SETOP_UNION',
      all: operator === 'UnionAll',
      larg,
      rarg: armOf(arm),
    }),
    armOf(first),
  );
  return {
    withClause: withOf(ctes),
    ...body,
    sortClause: orderBy?.map(sortOf),
    limitCount: maybe(limit?.expr),
    limitOffset: maybe(limit?.offset),
  };
}

const assignmentsOf = (sets: readonly Sqlite.SetAssignment[]): Node[] =>
  sets.flatMap(({ colNames, expr }) =>
    colNames.map(({ text: name }, at) => {
      const [source, ncolumns] = [expression(expr), colNames.length];
      return target(ncolumns === 1 ? source : { MultiAssignRef: { source, colno: at + 1, ncolumns } }, name);
    }),
  );

function upsertOf({ index, doClause }: Sqlite.Upsert): OnConflictClause {
  const indexElems = index?.targets.map(({ expr }) => ({
    IndexElem: expr.type === 'Id' ? { name: expr.name } : { expr: expression(expr) },
  }));
  const infer = index && { indexElems, whereClause: maybe(index.whereClause) };
  if (doClause.type === 'NothingUpsertDo') return { action: 'ONCONFLICT_NOTHING', infer };
  const [targetList, whereClause] = [assignmentsOf(doClause.sets), maybe(doClause.whereClause)];
  return { action: 'ONCONFLICT_UPDATE', infer, targetList, whereClause };
}

/** `tail` has the ORDER BY and LIMIT of an UPDATE or a DELETE. */
function statementOf(statement: Sqlite.Stmt, tail?: SelectStmt): Node {
  if (statement.type === 'SelectStmt') return select(queryOf(statement.body));
  if (statement.type !== 'InsertStmt' && statement.type !== 'UpdateStmt' && statement.type !== 'DeleteStmt')
    throw new Error('it is not a query');
  const { with: ctes, tblName, returning } = statement;
  const shared = {
    withClause: withOf(ctes),
    relation: rangeOf(tblName),
    returningClause: returning && { exprs: returning.map(resultOf) },
    orConflict: ('orConflict' in statement
      ? statement.orConflict?.toUpperCase()
      : undefined) as SqliteClauses['orConflict'],
  };
  if (statement.type === 'InsertStmt') {
    const body = statement.body.type === 'SelectInsertBody' ? statement.body : undefined;
    const insert: Insert = {
      ...shared,
      cols: statement.columns?.map((name) => target(undefined, name.text)),
      selectStmt: body && select(queryOf(body.select)),
      onConflictClause: body?.upsert && upsertOf(body.upsert),
    };
    return { InsertStmt: insert };
  }
  let whereClause = maybe(statement.whereClause);
  if (tail) {
    const from = { fromClause: [{ RangeVar: rangeOf(tblName) }], whereClause };
    whereClause = isIn(column('rowid'), select({ ...tail, ...from, targetList: [target(column('rowid'))] }));
  }
  if (statement.type === 'DeleteStmt') return { DeleteStmt: { ...shared, whereClause } };
  const [targetList, fromClause] = [assignmentsOf(statement.sets), fromOf(statement.from)];
  return { UpdateStmt: { ...shared, targetList, fromClause, whereClause } };
}

/** The tree of SQLite's own grammar, which also has its definitions of tables and indexes. */
export function sqliteTreeOf(sql: string): Sqlite.Stmt {
  const result = parseStmt(sql);
  if (result.status === 'error') throw new Error(result.errors[0]?.message);
  return result.root;
}

export function readSqlite(sql: string): Node {
  // The grammar is that of a build in which a write has no LIMIT, and ours is not such a build.
  const tail =
    /^\s*(update|delete)\b/i.test(sql) && outerWords(sql, 'sqlite').find(({ word }) => /^(order|limit)$/.test(word));
  if (!tail) return statementOf(sqliteTreeOf(sql));
  const { body } = sqliteTreeOf(`SELECT 1 ${sql.slice(tail.offset)}`) as Sqlite.SelectStmt;
  return statementOf(sqliteTreeOf(sql.slice(0, tail.offset)), queryOf(body));
}

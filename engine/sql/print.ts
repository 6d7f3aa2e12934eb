// Writes a tree as it stands. Whatever differs in meaning between the databases is for a rule to change beforehand.
import type { Alias, Node, OnConflictClause, RangeVar, SelectStmt, WindowDef, WithClause } from 'libpg-query';
import { own } from '../../core/base/collections.ts';
import { quoteName, quoteText } from '../../core/base/sql-quotes.ts';
import type { Dialect } from '../../core/databases/index.ts';
import { FRAME, FRAME_BOUNDS } from './frames.ts';
import { refuse } from './no-form.ts';
import { allAs, as, itemsIn, kindOfNode, nameIn, wordsIn, type Fields, type Insert, type NodeKind } from './nodes.ts';

const JOINS: Record<string, string> = { JOIN_LEFT: 'LEFT JOIN', JOIN_RIGHT: 'RIGHT JOIN', JOIN_FULL: 'FULL JOIN' };
const MEMBERSHIPS: Record<string, string> = { 'ANY_SUBLINK ': 'IN', 'ANY_SUBLINK =': 'IN', 'ALL_SUBLINK <>': 'NOT IN' };
const OPERATIONS = new Set(['A_Expr', 'BoolExpr', 'NullTest', 'BooleanTest', 'CollateClause']);
const SHARED_SIGNS = String.raw`[-+*/%&|=]|[<>]=?|<>|<<|>>|\|\||->>?`;
const SIGNS: Record<Dialect, RegExp> = {
  sqlite: new RegExp(`^(${SHARED_SIGNS}|GLOB|MATCH|REGEXP)$`),
  postgres: /^[^A-Z]+$/,
};
const TYPES: Record<Dialect, Record<string, string>> = {
  sqlite: { int8: 'INTEGER', float8: 'REAL', text: 'TEXT', numeric: 'NUMERIC', bytea: 'BLOB' },
  postgres: { int8: 'bigint', int4: 'integer', float8: 'double precision', bool: 'boolean' },
};

const clause = (keyword: string, sql: string | undefined): string => (sql ? ` ${keyword} ${sql}` : '');
const names = (nodes: Node[] | undefined): string => (nodes ? ` (${wordsIn(nodes).map(quoteName).join(', ')})` : '');
const aliased = (alias: Alias | undefined): string =>
  alias ? ` AS ${quoteName(alias.aliasname!)}${names(alias.colnames)}` : '';
const table = ({ schemaname, relname = '', alias }: RangeVar): string =>
  (schemaname ? `${quoteName(schemaname)}.` : '') + quoteName(relname) + aliased(alias);

class Printer {
  private readonly dialect: Dialect;

  constructor(dialect: Dialect) {
    this.dialect = dialect;
  }

  readonly sql = (node: Node): string => {
    const [kind, fields] = Object.entries(node)[0] as [NodeKind, never];
    return this.printers[kind]?.(fields) ?? refuse(kind.replace(/^A_|Stmt$|Expr$/g, ''));
  };

  /** The databases rank operators differently, so none is left to that. */
  private readonly operand = (node: Node): string => {
    const isBare = as('A_Expr', node)?.kind === 'AEXPR_NULLIF';
    const isOperation = OPERATIONS.has(kindOfNode(node)) || as('SubLink', node)?.testexpr;
    return isOperation && !isBare ? `(${this.sql(node)})` : this.sql(node);
  };

  private list(nodes: readonly Node[] = []): string {
    return nodes.map(this.sql).join(', ');
  }

  private maybe(keyword: string, node: Node | undefined): string {
    return clause(keyword, node && this.sql(node));
  }

  private with(ctes: WithClause | undefined): string {
    return ctes?.ctes?.length ? `WITH ${ctes.recursive ? 'RECURSIVE ' : ''}${this.list(ctes.ctes)} ` : '';
  }

  private window({ refname, partitionClause, orderClause, frameOptions = 0, ...offsets }: WindowDef): string {
    if (frameOptions & FRAME.exclusions) refuse("A window's EXCLUDE");
    const bound = (shift: number, offset: Node | undefined): string =>
      (offset ? `${this.sql(offset)} ` : '') + FRAME_BOUNDS.find(([bit]) => frameOptions & (bit << shift))![1];
    const unit = frameOptions & FRAME.rows ? 'ROWS' : frameOptions & FRAME.groups ? 'GROUPS' : 'RANGE';
    const frame =
      frameOptions & FRAME.given
        ? ` ${unit} BETWEEN ${bound(0, offsets.startOffset)} AND ${bound(1, offsets.endOffset)}`
        : '';
    const parts = clause('PARTITION BY', this.list(partitionClause)) + clause('ORDER BY', this.list(orderClause));
    return `(${((refname ? quoteName(refname) : '') + parts + frame).trim()})`;
  }

  private body(select: SelectStmt): string {
    const { op = 'SETOP_NONE', larg, rarg, distinctClause, valuesLists } = select;
    if (select.intoClause) refuse('SELECT INTO');
    if (distinctClause?.some((each) => Object.keys(each).length > 0)) refuse('This DISTINCT ON');
    if (valuesLists) return `VALUES ${valuesLists.map((row) => `(${this.list(itemsIn(row))})`).join(', ')}`;
    if (op === 'SETOP_NONE')
      return (
        `SELECT ${distinctClause ? 'DISTINCT ' : ''}${this.list(select.targetList) || '1'}` +
        clause('FROM', this.list(select.fromClause)) +
        this.maybe('WHERE', select.whereClause) +
        clause('GROUP BY', this.list(select.groupClause)) +
        this.maybe('HAVING', select.havingClause) +
        clause('WINDOW', this.list(select.windowClause))
      );
    // SQLite has no parentheses here, and only PostgreSQL ranks INTERSECT first.
    const arm = (side: SelectStmt): string =>
      (side.sortClause ?? side.limitCount ?? side.limitOffset ?? side.withClause) ||
      (side.larg && (side === rarg || op === 'SETOP_INTERSECT'))
        ? `SELECT * FROM (${this.select(side)}) AS arm`
        : this.select(side);
    return `${arm(larg!)} ${op.slice('SETOP_'.length)}${select.all ? ' ALL' : ''} ${arm(rarg!)}`;
  }

  private select(select: SelectStmt): string {
    if (select.limitOption === 'LIMIT_OPTION_WITH_TIES') refuse('WITH TIES');
    const locks = allAs('LockingClause', select.lockingClause).map(({ strength, waitPolicy, lockedRels }) =>
      this.dialect === 'postgres' && strength === 'LCS_FORUPDATE' && waitPolicy === 'LockWaitSkip' && !lockedRels
        ? ' FOR UPDATE SKIP LOCKED'
        : refuse('FOR UPDATE'),
    );
    return (
      this.with(select.withClause) +
      this.body(select) +
      clause('ORDER BY', this.list(select.sortClause)) +
      this.maybe('LIMIT', select.limitCount) +
      this.maybe('OFFSET', select.limitOffset) +
      locks.join('')
    );
  }

  private assignments(targets: Node[] | undefined): string {
    const all = allAs('ResTarget', targets);
    const assignment = ({ name = '', val, indirection }: Fields<'ResTarget'>, at: number): string | [] => {
      if (indirection) refuse('Assigning to a part of a column');
      const { source, colno, ncolumns = 1 } = as('MultiAssignRef', val) ?? {};
      if (!source) return `${quoteName(name)} = ${this.sql(val!)}`;
      const several = all.slice(at, at + ncolumns).map((each) => quoteName(each.name!));
      return colno === 1 ? `(${several.join(', ')}) = ${this.sql(source)}` : [];
    };
    return all.flatMap(assignment).join(', ');
  }

  private conflict({ infer, action, targetList, whereClause }: OnConflictClause): string {
    if (infer?.conname) refuse('ON CONSTRAINT');
    const key = infer ? ` (${this.list(infer.indexElems)})${this.maybe('WHERE', infer.whereClause)}` : '';
    if (action === 'ONCONFLICT_NOTHING') return ` ON CONFLICT${key} DO NOTHING`;
    return ` ON CONFLICT${key} DO UPDATE SET ${this.assignments(targetList)}${this.maybe('WHERE', whereClause)}`;
  }

  private write(verb: string, write: Insert, rest: string): string {
    const { withClause, orConflict, relation, returningClause } = write;
    if (orConflict && this.dialect !== 'sqlite') refuse(`${verb.split(' ')[0]} OR ${orConflict}`);
    const head = verb.replace(/^\w+/, `$&${clause('OR', orConflict)}`);
    return `${this.with(withClause)}${head} ${table(relation!)}${rest}${clause('RETURNING', this.list(returningClause?.exprs))}`;
  }

  private operation({ kind = 'AEXPR_OP', name, lexpr, rexpr }: Fields<'A_Expr'>): string {
    const [sign, right] = [nameIn(name), rexpr!];
    if (!lexpr) return /^[-+~]$/.test(sign) ? sign + this.operand(right) : refuse(`The operator ${sign}`);
    const left = this.operand(lexpr);
    if (kind === 'AEXPR_IN') return `${left} ${sign === '=' ? 'IN' : 'NOT IN'} (${this.list(itemsIn(right))})`;
    if (kind.endsWith('BETWEEN')) return `${left} ${sign} ${itemsIn(right).map(this.operand).join(' AND ')}`;
    if (kind === 'AEXPR_NULLIF') return `nullif(${this.list([lexpr, right])})`;
    if (kind.endsWith('DISTINCT'))
      return `${left} IS ${kind.includes('NOT') ? 'NOT ' : ''}DISTINCT FROM ${this.operand(right)}`;
    if (kind.endsWith('LIKE')) {
      const { funcname, args = [] } = as('FuncCall', right) ?? {};
      const parts = nameIn(funcname) === 'like_escape' ? args : [right];
      return `${left} ${sign.startsWith('!') ? 'NOT ' : ''}${kind.slice('AEXPR_'.length)} ${parts.map(this.operand).join(' ESCAPE ')}`;
    }
    if (kind !== 'AEXPR_OP' || !SIGNS[this.dialect].test(sign)) refuse(`The operator ${sign}`);
    return `${left} ${sign} ${this.operand(right)}`;
  }

  private readonly printers: { [K in NodeKind]?: (fields: Fields<K>) => string } = {
    SelectStmt: (select) => this.select(select),
    InsertStmt: (insert) => {
      const { cols, selectStmt, onConflictClause } = insert;
      const listed = cols
        ? ` (${allAs('ResTarget', cols)
            .map(({ name }) => quoteName(name!))
            .join(', ')})`
        : '';
      const rows = selectStmt ? `${listed} ${this.sql(selectStmt)}` : ' DEFAULT VALUES';
      return this.write('INSERT INTO', insert, rows + (onConflictClause ? this.conflict(onConflictClause) : ''));
    },
    UpdateStmt: (update) => {
      const rows = clause('FROM', this.list(update.fromClause)) + this.maybe('WHERE', update.whereClause);
      return this.write('UPDATE', update, ` SET ${this.assignments(update.targetList)}${rows}`);
    },
    DeleteStmt: (removal) => {
      const rows = clause('USING', this.list(removal.usingClause)) + this.maybe('WHERE', removal.whereClause);
      return this.write('DELETE FROM', removal, rows);
    },
    CommonTableExpr: ({ ctename = '', aliascolnames, ctematerialized, ctequery }) => {
      if (!as('SelectStmt', ctequery)) refuse('This WITH that writes');
      const how = ctematerialized === 'CTEMaterializeAlways' ? 'MATERIALIZED ' : '';
      return `${quoteName(ctename)}${names(aliascolnames)} AS ${how}(${this.sql(ctequery!)})`;
    },
    RangeVar: table,
    RangeSubselect: ({ lateral, subquery, alias }) =>
      lateral ? refuse('This LATERAL') : `(${this.sql(subquery!)})${aliased(alias)}`,
    RangeFunction: ({ functions = [], ordinality, alias }) =>
      `${this.sql(itemsIn(functions[0])[0]!)}${ordinality ? ' WITH ORDINALITY' : ''}${aliased(alias)}`,
    JoinExpr: ({ jointype = '', isNatural, larg, rarg, usingClause, quals }) => {
      const right = as('JoinExpr', rarg) ? `(${this.sql(rarg!)})` : this.sql(rarg!);
      const on = usingClause
        ? ` USING${names(usingClause)}`
        : isNatural
          ? ''
          : ` ON ${quals ? this.sql(quals) : 'true'}`;
      return `${this.sql(larg!)} ${isNatural ? 'NATURAL ' : ''}${JOINS[jointype] ?? 'JOIN'} ${right}${on}`;
    },
    ResTarget: ({ name, val }) => this.sql(val!) + (name ? ` AS ${quoteName(name)}` : ''),
    ColumnRef: ({ fields = [] }) =>
      fields.map((field) => (as('A_Star', field) ? '*' : quoteName(nameIn([field])))).join('.'),
    SetToDefault: () => (this.dialect === 'postgres' ? 'DEFAULT' : refuse('DEFAULT')),
    ParamRef: ({ number }) => `$${number}`,
    A_Const: ({ isnull, boolval, sval, ival, fval, bsval }) => {
      if (isnull ?? boolval) return isnull ? 'NULL' : String(boolval!.boolval ?? false);
      if (sval) return quoteText(sval.sval ?? '');
      if (bsval) return bsval.bsval!.startsWith('x') ? `X'${bsval.bsval!.slice(1)}'` : refuse('A string of bits');
      const number = ival ? String(ival.ival ?? 0) : fval!.fval!;
      return number.startsWith('-') ? `(${number})` : number;
    },
    TypeCast: ({ arg, typeName }) => {
      const type = nameIn(typeName!.names);
      const spelled =
        own(TYPES[this.dialect], type) ?? (this.dialect === 'postgres' ? type : refuse(`A cast to ${type}`));
      return `CAST(${this.sql(arg!)} AS ${spelled}${typeName!.arrayBounds ? '[]' : ''})`;
    },
    CollateClause: ({ arg, collname }) => `${this.operand(arg!)} COLLATE ${quoteName(nameIn(collname))}`,
    A_Expr: (operation) => this.operation(operation),
    BoolExpr: ({ boolop, args = [] }) =>
      boolop === 'NOT_EXPR'
        ? `NOT ${this.operand(args[0]!)}`
        : args
            .map((each) => (as('BoolExpr', each) ? this.operand(each) : this.sql(each)))
            .join(boolop === 'OR_EXPR' ? ' OR ' : ' AND '),
    NullTest: ({ arg, nulltesttype = 'IS_NULL' }) => `${this.operand(arg!)} ${nulltesttype.replaceAll('_', ' ')}`,
    BooleanTest: ({ arg, booltesttype = 'IS_TRUE' }) =>
      `${this.operand(arg!)} ${booltesttype.replaceAll('_', ' ').replace('UNKNOWN', 'NULL')}`,
    CaseExpr: ({ arg, args = [], defresult }) =>
      `CASE${arg ? ` ${this.sql(arg)}` : ''} ${args.map(this.sql).join(' ')}${this.maybe('ELSE', defresult)} END`,
    CaseWhen: ({ expr, result }) => `WHEN ${this.sql(expr!)} THEN ${this.sql(result!)}`,
    CoalesceExpr: ({ args }) => `coalesce(${this.list(args)})`,
    MinMaxExpr: ({ op, args }) => `${op === 'IS_LEAST' ? 'least' : 'greatest'}(${this.list(args)})`,
    A_Indirection: ({ arg, indirection = [] }) => {
      const { is_slice, uidx } = as('A_Indices', indirection[0]) ?? {};
      const isElement = this.dialect === 'postgres' && indirection.length === 1 && !is_slice && uidx;
      return isElement ? `(${this.sql(arg!)})[${this.sql(uidx)}]` : refuse('This part of a value');
    },
    RowExpr: ({ args }) => `(${this.list(args)})`,
    SubLink: ({ subLinkType, testexpr, operName, subselect }) => {
      const query = `(${this.sql(subselect!)})`;
      if (subLinkType === 'EXPR_SUBLINK') return query;
      if (subLinkType === 'EXISTS_SUBLINK') return `EXISTS ${query}`;
      const test = MEMBERSHIPS[`${subLinkType} ${nameIn(operName)}`];
      return test ? `${this.operand(testexpr!)} ${test} ${query}` : refuse('ANY or ALL of a subquery');
    },
    FuncCall: ({ funcname, args, agg_star, agg_distinct, agg_order, agg_filter, agg_within_group, over }) => {
      if (agg_within_group) refuse('WITHIN GROUP');
      const name = nameIn(funcname);
      const inside = agg_star
        ? '*'
        : (agg_distinct ? 'DISTINCT ' : '') + this.list(args) + clause('ORDER BY', this.list(agg_order));
      return (
        `${/^\w+$/.test(name) ? name : quoteName(name)}(${inside})` +
        (agg_filter ? ` FILTER (WHERE ${this.sql(agg_filter)})` : '') +
        clause('OVER', over && (over.name ? quoteName(over.name) : this.window(over)))
      );
    },
    WindowDef: (window) => `${quoteName(window.name!)} AS ${this.window(window)}`,
    IndexElem: ({ name, expr }) => (name ? quoteName(name) : `(${this.sql(expr!)})`),
    SortBy: ({ node, sortby_dir, sortby_nulls = '' }) =>
      this.sql(node!) +
      (sortby_dir === 'SORTBY_DESC' ? ' DESC' : '') +
      clause('NULLS', /FIRST|LAST/.exec(sortby_nulls)?.[0]),
  };
}

const PRINTERS: Record<Dialect, Printer> = { sqlite: new Printer('sqlite'), postgres: new Printer('postgres') };

/** Throws `NoForm` for a node that the dialect lacks. */
export const print = (node: Node, dialect: Dialect): string => PRINTERS[dialect].sql(node);

/** The same for two trees that differ only in where they were written. */
export const fingerprintOf = (node: Node): string =>
  JSON.stringify(node, (key, value: unknown) => (/location|list_(start|end)/.test(key) ? undefined : value));

// Writes a statement's tree as the SQL that both databases share. A subclass for each rewrites the rest, and what
// neither knows is refused, never guessed.
import type { Alias, Node, OnConflictClause, RangeVar, SelectStmt, WindowDef, WithClause } from 'libpg-query';
import type { Dialect } from '../../core/databases/index.ts';
import { quoteName, quoteText, type Kind } from '../catalog.ts';
import { withoutDistinctOn } from './distinct-on.ts';
import { refuse } from './no-rewrite.ts';
import { as, isTable, itemsIn, nameIn, wordsIn, type Fields, type NodeKind, type Tree } from './tree.ts';

export const clause = (keyword: string, text: string | undefined): string => (text ? ` ${keyword} ${text}` : '');

const JOINS: Record<string, string> = { JOIN_LEFT: 'LEFT JOIN', JOIN_RIGHT: 'RIGHT JOIN', JOIN_FULL: 'FULL JOIN' };
const MEMBERSHIPS: Record<string, string> = { 'ANY_SUBLINK ': 'IN', 'ANY_SUBLINK =': 'IN', 'ALL_SUBLINK <>': 'NOT IN' };
const OPERATIONS = new Set(['A_Expr', 'BoolExpr', 'NullTest', 'BooleanTest', 'CollateClause']);
/** The bits of a window's frame, from PostgreSQL's parsenodes.h. */
const FRAME = { given: 1, rows: 4, groups: 8, exclusions: 0x38000 };
const FRAME_BOUNDS: [startBit: number, words: string][] = [
  [0x20, 'UNBOUNDED PRECEDING'],
  [0x80, 'UNBOUNDED FOLLOWING'],
  [0x200, 'CURRENT ROW'],
  [0x800, 'PRECEDING'],
  [0x2000, 'FOLLOWING'],
];

export abstract class Printer {
  protected readonly tree: Tree;
  protected abstract readonly dialect: Dialect;
  /** SQLite's RETURNING knows only bare columns. */
  private isReturning = false;

  constructor(tree: Tree) {
    this.tree = tree;
  }

  protected abstract cast(cast: Fields<'TypeCast'>): string;
  /** These two give undefined for what needs no rewrite. */
  protected abstract operator(sign: string, left: Node, right: Node, kind: string): string | undefined;
  protected abstract call(name: string, args: Node[]): string | undefined;
  protected abstract functionName(name: string): string;
  /** A value that is compared with, or written to, one of that kind. */
  protected abstract beside(node: Node, kind: Kind | undefined): string;
  /** Where the source's database puts NULL in an ascending order. */
  protected abstract readonly sourceNulls: 'FIRST' | 'LAST';
  protected abstract limits(count: string | undefined, offset: string | undefined): string;

  /** Nodes that only one of the databases has. */
  protected special(node: Node): string {
    return refuse(Object.keys(node)[0]!.replace(/^A_|Stmt$|Expr$/g, ''));
  }

  protected name(name: string): string {
    return quoteName(name);
  }

  sql(node: Node): string {
    const [kind, fields] = Object.entries(node)[0] as [NodeKind, never];
    return this.printers[kind]?.(fields, node) ?? this.special(node);
  }

  protected operand(node: Node): string {
    const sql = this.sql(node);
    const inner = as('TypeCast', node)?.arg ?? node;
    return OPERATIONS.has(Object.keys(inner)[0]!) || as('SubLink', inner)?.testexpr ? `(${sql})` : sql;
  }

  protected list(nodes: readonly Node[] = []): string {
    return nodes.map((node) => this.sql(node)).join(', ');
  }

  private maybe(node: Node | undefined): string | undefined {
    return node && this.sql(node);
  }

  private names(nodes: Node[] | undefined): string {
    return nodes
      ? ` (${wordsIn(nodes)
          .map((name) => this.name(name))
          .join(', ')})`
      : '';
  }

  private alias(alias: Alias | undefined): string {
    return alias ? ` AS ${this.name(alias.aliasname!)}${this.names(alias.colnames)}` : '';
  }

  private table(range: RangeVar): string {
    const { relation, alias = '' } = this.tree.useOf(range) ?? {};
    if (!relation) return this.name(range.relname!) + this.alias(range.alias);
    const isRenamed = range.alias !== undefined || relation.id !== relation.name;
    return relation.sql[this.dialect] + (isRenamed ? this.alias({ aliasname: alias }) : '');
  }

  private with(ctes: WithClause | undefined): string {
    return ctes ? `WITH ${ctes.recursive ? 'RECURSIVE ' : ''}${this.list(ctes.ctes)} ` : '';
  }

  private window({
    refname,
    partitionClause,
    orderClause,
    frameOptions = 0,
    startOffset,
    endOffset,
  }: WindowDef): string {
    if (frameOptions & FRAME.exclusions) refuse("A window's EXCLUDE");
    const bound = (shift: number, offset: Node | undefined): string =>
      (offset ? `${this.sql(offset)} ` : '') + FRAME_BOUNDS.find(([bit]) => frameOptions & (bit << shift))![1];
    const unit = frameOptions & FRAME.rows ? 'ROWS' : frameOptions & FRAME.groups ? 'GROUPS' : 'RANGE';
    const frame =
      frameOptions & FRAME.given ? ` ${unit} BETWEEN ${bound(0, startOffset)} AND ${bound(1, endOffset)}` : '';
    const parts = clause('PARTITION BY', this.list(partitionClause)) + clause('ORDER BY', this.list(orderClause));
    return `(${((refname ? this.name(refname) : '') + parts + frame).trim()})`;
  }

  private select(select: SelectStmt, needsWhere = false): string {
    const { op = 'SETOP_NONE', larg, rarg, distinctClause, valuesLists, limitCount, limitOffset } = select;
    if (select.intoClause) refuse('SELECT INTO');
    if (select.limitOption === 'LIMIT_OPTION_WITH_TIES') refuse('WITH TIES');
    if (distinctClause?.some((each) => Object.keys(each).length > 0)) return this.select(withoutDistinctOn(select));
    const arm = (side: SelectStmt): string =>
      (side.sortClause ?? side.limitCount ?? side.withClause ?? (side === rarg && side.larg))
        ? `SELECT * FROM (${this.select(side)}) AS arm`
        : this.select(side);
    let body: string;
    if (op !== 'SETOP_NONE')
      body = `${arm(larg!)} ${op.slice('SETOP_'.length)}${select.all ? ' ALL' : ''} ${arm(rarg!)}`;
    else if (valuesLists) body = `VALUES ${valuesLists.map((row) => `(${this.list(itemsIn(row))})`).join(', ')}`;
    else
      body =
        `SELECT ${distinctClause ? 'DISTINCT ' : ''}${this.list(select.targetList) || '1'}` +
        clause('FROM', this.list(select.fromClause)) +
        clause('WHERE', this.maybe(select.whereClause) ?? (needsWhere ? 'true' : '')) +
        clause('GROUP BY', this.list(select.groupClause)) +
        clause('HAVING', this.maybe(select.havingClause)) +
        clause('WINDOW', this.list(select.windowClause));
    // FOR UPDATE is left out: a SQLite transaction that writes holds the one write lock from its start.
    const count = as('A_Const', limitCount)?.isnull ? undefined : this.maybe(limitCount);
    return (
      this.with(select.withClause) +
      body +
      clause('ORDER BY', this.list(select.sortClause)) +
      this.limits(count, this.maybe(limitOffset))
    );
  }

  private written(name: string): { sql: string; kind: Kind | undefined; scale: number | undefined } {
    const column = this.tree.columnIn(this.tree.target!.relation, name);
    return { sql: quoteName(column?.name ?? name), kind: column?.kind, scale: column?.scale };
  }

  private assignments(targets: Node[] = []): string {
    const assignment = ({ name = '', val, indirection }: Fields<'ResTarget'>): string => {
      const { source, colno = 1 } = as('MultiAssignRef', val) ?? {};
      const value = source ? as('RowExpr', source)?.args?.[colno - 1] : val;
      if (!value || indirection) refuse('This assignment');
      const { sql, kind, scale } = this.written(name);
      // PostgreSQL rounds to the column's scale unasked.
      const isRounded = this.dialect === 'sqlite' && scale !== undefined && as('A_Expr', value);
      return `${sql} = ${isRounded ? `round(${this.sql(value)}, ${scale})` : this.beside(value, kind)}`;
    };
    return targets.map((target) => assignment(as('ResTarget', target)!)).join(', ');
  }

  protected conflict(conflict: OnConflictClause | undefined, _columns: string[]): string {
    if (!conflict) return '';
    const { infer, action, targetList, whereClause } = conflict;
    const { relation } = this.tree.target!;
    const constraint =
      isTable(relation) && infer?.conname
        ? (relation.indexes.find(({ name }) => name === infer.conname)?.keys.map(({ sql }) => sql) ??
          relation.primaryKey.map(quoteName))
        : undefined;
    const keys = constraint?.join(', ') ?? this.list(infer?.indexElems);
    const target = (keys && ` (${keys})`) + clause('WHERE', this.maybe(infer?.whereClause));
    if (action === 'ONCONFLICT_NOTHING') return ` ON CONFLICT${target} DO NOTHING`;
    return ` ON CONFLICT${target} DO UPDATE SET ${this.assignments(targetList)}${clause('WHERE', this.maybe(whereClause))}`;
  }

  private returning({ returningClause }: Pick<Fields<'InsertStmt'>, 'returningClause'>): string {
    this.isReturning = true;
    return clause('RETURNING', this.list(returningClause?.exprs));
  }

  private insert(insert: Fields<'InsertStmt'>): string {
    const select = as('SelectStmt', insert.selectStmt);
    const rows = select?.valuesLists?.map(itemsIn);
    const names =
      insert.cols?.map((each) => as('ResTarget', each)!.name!) ??
      this.tree.target!.relation.columns.slice(0, rows?.[0]!.length).map(({ name }) => name);
    // SQLite has no DEFAULT in VALUES, so those columns go unnamed.
    const isDefault = (node: Node | undefined): boolean =>
      as('SetToDefault', node) !== undefined || nameIn(as('FuncCall', node)?.funcname) === 'nextval';
    const given = [...names.keys()].filter((at) => !rows?.every((row) => isDefault(row[at])));
    const columns = given.map((at) => this.written(names[at]!));
    const tuple = (row: Node[]): string =>
      `(${given.map((at, place) => this.beside(row[at]!, columns[place]!.kind)).join(', ')})`;
    const listed = columns.map(({ sql }) => sql);
    const source =
      !select || given.length === 0
        ? 'DEFAULT VALUES'
        : `(${listed.join(', ')}) ${rows ? `VALUES ${rows.map(tuple).join(', ')}` : this.select(select, true)}`;
    const conflict = this.conflict(insert.onConflictClause, listed);
    return `${this.with(insert.withClause)}INSERT INTO ${this.table(insert.relation!)} ${source}${conflict}${this.returning(insert)}`;
  }

  private operation({ kind = 'AEXPR_OP', name, lexpr: left, rexpr }: Fields<'A_Expr'>): string {
    const [sign, right] = [nameIn(name), rexpr!];
    if (!left) return sign === '-' || sign === '+' ? sign + this.operand(right) : refuse(`The operator ${sign}`);
    const rewritten = this.operator(sign, left, right, kind);
    if (rewritten) return rewritten;
    const items = (): string[] => itemsIn(right).map((item) => this.beside(item, this.tree.kindOf(left)));
    if (kind === 'AEXPR_IN') return `${this.operand(left)} ${sign === '=' ? 'IN' : 'NOT IN'} (${items().join(', ')})`;
    if (kind.endsWith('BETWEEN')) return `${this.operand(left)} ${sign} ${items().join(' AND ')}`;
    if (kind === 'AEXPR_NULLIF') return `nullif(${this.list([left, right])})`;
    if (kind.endsWith('DISTINCT'))
      return `${this.operand(left)} IS ${kind.includes('NOT') ? 'NOT ' : ''}DISTINCT FROM ${this.operand(right)}`;
    if (kind !== 'AEXPR_OP' || !/^([-+*/%&|=]|[<>]=?|<>|<<|>>|\|\||->>?)$/.test(sign)) refuse(`The operator ${sign}`);
    if (!/^([<>]=?|=|<>)$/.test(sign)) return `${this.operand(left)} ${sign} ${this.operand(right)}`;
    return `${this.beside(left, this.tree.kindOf(right))} ${sign} ${this.beside(right, this.tree.kindOf(left))}`;
  }

  private readonly printers: { [K in NodeKind]?: (fields: Fields<K>, node: Node) => string } = {
    SelectStmt: (select) => this.select(select),
    InsertStmt: (insert) => this.insert(insert),
    UpdateStmt: (update) =>
      `${this.with(update.withClause)}UPDATE ${this.table(update.relation!)} SET ${this.assignments(update.targetList)}` +
      clause('FROM', this.list(update.fromClause)) +
      clause('WHERE', this.maybe(update.whereClause)) +
      this.returning(update),
    DeleteStmt: (removal) => {
      const where = clause('WHERE', this.maybe(removal.whereClause));
      const condition = removal.usingClause
        ? ` WHERE EXISTS (SELECT 1 FROM ${this.list(removal.usingClause)}${where})`
        : where;
      return `${this.with(removal.withClause)}DELETE FROM ${this.table(removal.relation!)}${condition}${this.returning(removal)}`;
    },
    CommonTableExpr: ({ ctename = '', aliascolnames, ctequery }) =>
      as('SelectStmt', ctequery)
        ? `${this.name(ctename)}${this.names(aliascolnames)} AS (${this.sql(ctequery!)})`
        : refuse('A WITH that writes'),
    RangeVar: (range) => this.table(range),
    RangeSubselect: ({ lateral, subquery, alias }) => {
      if (lateral) refuse('LATERAL');
      if (!alias?.colnames) return `(${this.sql(subquery!)})${this.alias(alias ?? { aliasname: 'subquery' })}`;
      const name = this.name(alias.aliasname!);
      return `(WITH ${name}${this.names(alias.colnames)} AS (${this.sql(subquery!)}) SELECT * FROM ${name}) AS ${name}`;
    },
    JoinExpr: ({ jointype = '', isNatural, larg, rarg, usingClause, quals }) => {
      const right = as('JoinExpr', rarg) ? `(${this.sql(rarg!)})` : this.sql(rarg!);
      const condition = usingClause
        ? ` USING${this.names(usingClause)}`
        : isNatural
          ? ''
          : ` ON ${this.maybe(quals) ?? 'true'}`;
      return `${this.sql(larg!)} ${isNatural ? 'NATURAL ' : ''}${JOINS[jointype] ?? 'JOIN'} ${right}${condition}`;
    },
    ResTarget: ({ name, val }) => {
      const alias =
        name ??
        (as('TypeCast', val) && this.tree.referenceOf(as('TypeCast', val)!.arg)?.column.name) ??
        (this.isReturning ? this.tree.referenceOf(val)?.column.name : undefined);
      return this.sql(val!) + (alias ? ` AS ${this.name(alias)}` : '');
    },
    ColumnRef: ({ fields }, node) => {
      const [name = '', qualifier] = wordsIn(fields).reverse();
      const column = this.tree.referenceOf(node)?.column.name;
      const isBare = !qualifier || (this.isReturning && qualifier === this.tree.target?.alias);
      return (
        (isBare ? '' : `${this.name(qualifier)}.`) +
        (name === '*' ? name : column ? quoteName(column) : this.name(name))
      );
    },
    ParamRef: ({ number }) => `$${number}`,
    A_Const: ({ isnull, boolval, sval, ival, fval }) => {
      if (isnull ?? boolval) return isnull ? 'NULL' : String(boolval!.boolval ?? false);
      if (sval) return quoteText(sval.sval ?? '');
      const number = ival ? String(ival.ival ?? 0) : (fval?.fval ?? refuse('A string of bits'));
      return number.startsWith('-') ? `(${number})` : number;
    },
    TypeCast: (cast) => this.cast(cast),
    A_Expr: (operation) => this.operation(operation),
    BoolExpr: ({ boolop, args = [] }) => {
      const parts = args.map((each) => (as('BoolExpr', each) ? `(${this.sql(each)})` : this.sql(each)));
      return boolop === 'NOT_EXPR'
        ? `NOT ${this.operand(args[0]!)}`
        : parts.join(boolop === 'OR_EXPR' ? ' OR ' : ' AND ');
    },
    NullTest: ({ arg, nulltesttype = 'IS_NULL' }) => `${this.operand(arg!)} ${nulltesttype.replaceAll('_', ' ')}`,
    BooleanTest: ({ arg, booltesttype = 'IS_TRUE' }) =>
      `${this.operand(arg!)} ${booltesttype.replaceAll('_', ' ').replace('UNKNOWN', 'NULL')}`,
    CaseExpr: ({ arg, args = [], defresult }) =>
      `CASE${arg ? ` ${this.sql(arg)}` : ''} ${args.map((each) => this.sql(each)).join(' ')}${clause('ELSE', this.maybe(defresult))} END`,
    CaseWhen: ({ expr, result }) => `WHEN ${this.sql(expr!)} THEN ${this.sql(result!)}`,
    CoalesceExpr: ({ args }) => `coalesce(${this.list(args)})`,
    RowExpr: ({ args }) => `(${this.list(args)})`,
    SubLink: ({ subLinkType, testexpr, operName, subselect }) => {
      const query = `(${this.sql(subselect!)})`;
      if (subLinkType === 'EXPR_SUBLINK') return query;
      if (subLinkType === 'EXISTS_SUBLINK') return `EXISTS ${query}`;
      const test = MEMBERSHIPS[`${subLinkType} ${nameIn(operName)}`];
      return test ? `${this.operand(testexpr!)} ${test} ${query}` : refuse('ANY, ALL or ARRAY of a subquery');
    },
    FuncCall: ({ funcname, args = [], agg_star, agg_distinct, agg_order, agg_filter, agg_within_group, over }) => {
      const name = nameIn(funcname);
      if (agg_within_group) refuse('WITHIN GROUP');
      const inside = (): string =>
        agg_star ? '*' : (agg_distinct ? 'DISTINCT ' : '') + this.list(args) + clause('ORDER BY', this.list(agg_order));
      return (
        (this.call(name, args) ?? `${this.functionName(name)}(${inside()})`) +
        (agg_filter ? ` FILTER (WHERE ${this.sql(agg_filter)})` : '') +
        clause('OVER', over && (over.name ? this.name(over.name) : this.window(over)))
      );
    },
    WindowDef: (window) => `${this.name(window.name!)} AS ${this.window(window)}`,
    IndexElem: ({ name, expr }) => (name ? this.written(name).sql : this.sql(expr!)),
    SortBy: ({ node, sortby_dir, sortby_nulls = '' }) => {
      const isDescending = sortby_dir === 'SORTBY_DESC';
      const isNeverNull =
        this.tree.referenceOf(node)?.column.isNullable === false || nameIn(as('FuncCall', node)?.funcname) === 'count';
      const usual = (this.sourceNulls === 'FIRST') === isDescending ? 'LAST' : 'FIRST';
      const nulls = /FIRST|LAST/.exec(sortby_nulls)?.[0] ?? (isNeverNull ? '' : usual);
      // An enum is in the order of its labels, and SQLite has only their text.
      const labels = this.tree
        .referenceOf(node)
        ?.column.choices?.map((label, at) => ` WHEN ${quoteText(label)} THEN ${at}`);
      const key = labels ? `CASE ${this.sql(node!)}${labels.join('')} END` : this.sql(node!);
      return key + (isDescending ? ' DESC' : '') + clause('NULLS', nulls);
    },
  };
}

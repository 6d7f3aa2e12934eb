// A statement as PostgreSQL's own parser reads it, with its tables and columns found in the catalog.
import { parseSync, type Node, type RangeVar } from 'libpg-query';
import { messageOf } from '../../core/base/errors.ts';
import type { Catalog, Column, Kind, Relation, Table } from '../catalog.ts';

export type NodeKind = Node extends infer Each ? (Each extends unknown ? keyof Each : never) : never;
export type Fields<K extends NodeKind> = Extract<Node, Record<K, unknown>>[K];

/** Why a statement cannot be in a script, as the report says it of all such statements. */
export class Unusable extends Error {}

export const as = <K extends NodeKind>(kind: K, node: Node | undefined): Fields<K> | undefined =>
  (node as Partial<Record<K, Fields<K>>> | undefined)?.[kind];

export const wordsIn = (nodes: Node[] = []): string[] => nodes.map((node) => as('String', node)?.sval ?? '*');
/** Without its schema. */
export const nameIn = (nodes: Node[] | undefined): string => wordsIn(nodes).at(-1) ?? '';
export const itemsIn = (node: Node | undefined): Node[] => as('List', node)?.items ?? [];

/** The text of a constant, under any casts. */
export function constantIn(node: Node | undefined): string | undefined {
  const cast = as('TypeCast', node);
  if (cast) return constantIn(cast.arg);
  const { sval, ival, fval } = as('A_Const', node) ?? {};
  return sval ? (sval.sval ?? '') : ival ? String(ival.ival ?? 0) : fval?.fval;
}

/** One step from a node down to a child. */
export interface Step {
  kind: string;
  fields: Record<string, unknown>;
  key: string;
  index: number;
}

export function walk(
  value: unknown,
  visit: (kind: string, fields: object, path: Step[]) => void,
  path: Step[] = [],
): void {
  if (typeof value !== 'object' || value === null) return;
  const [first = ''] = Object.keys(value);
  // Some nodes come without the wrapper that names their kind.
  const isWrapped = /^[A-Z]/.test(first);
  const fields = (isWrapped ? Object.values(value)[0] : value) as Step['fields'];
  const bare = 'relname' in fields ? 'RangeVar' : 'limitOption' in fields ? 'SelectStmt' : (path.at(-1)?.key ?? '');
  const kind = isWrapped ? first : bare;
  visit(kind, fields, path);
  for (const [key, child] of Object.entries(fields))
    [child].flat().forEach((each, index) => walk(each, visit, [...path, { kind, fields, key, index }]));
}

/** One mention of a table or a view. */
export interface Use {
  relation: Relation;
  alias: string;
  range: RangeVar;
  /** The statement or subquery that names it. */
  scope: object | undefined;
}

export interface Reference {
  use: Use;
  column: Column;
}

export const isTable = (relation: Relation): relation is Table => 'primaryKey' in relation;

const KINDS_OF_TYPES: [RegExp, Kind][] = [
  [/^int[248]?$/, 'integer'],
  [/^numeric$/, 'decimal'],
  [/^float[48]$/, 'float'],
  [/^bool$/, 'boolean'],
  [/^(text|varchar|bpchar|citext)$/, 'text'],
  [/^jsonb?$/, 'json'],
  [/^bytea$/, 'bytes'],
];

export function kindOfCast({ typeName }: Fields<'TypeCast'>): Kind {
  const name = nameIn(typeName?.names);
  if (typeName?.arrayBounds) return 'array';
  if (/^(uuid|date|time|timestamp|timestamptz|interval)$/.test(name)) return name as Kind;
  return KINDS_OF_TYPES.find(([pattern]) => pattern.test(name))?.[1] ?? 'other';
}

const scopesOf = (path: readonly Step[]): object[] =>
  path.flatMap(({ kind, fields }) => (kind.endsWith('Stmt') ? [fields] : [])).reverse();

export class Tree {
  readonly root: Node;
  readonly uses: Use[] = [];
  /** The table that the statement itself changes. */
  readonly target: Use | undefined;
  private readonly references = new Map<object, Reference>();
  private readonly catalog: Catalog;

  /** libpg-query's `loadModule` must have finished. */
  constructor(sql: string, catalog: Catalog) {
    this.catalog = catalog;
    try {
      this.root = parseSync(sql).stmts![0]!.stmt!;
    } catch (error) {
      throw new Unusable(`They do not parse: ${messageOf(error)}`);
    }
    const named = new Set<string | undefined>();
    walk(
      this.root,
      (kind, fields) => kind === 'CommonTableExpr' && named.add((fields as Fields<'CommonTableExpr'>).ctename),
    );
    walk(this.root, (kind, fields, path) => {
      const range = fields as RangeVar;
      if (kind !== 'RangeVar' || path.at(-1)?.key === 'lockedRels' || (!range.schemaname && named.has(range.relname)))
        return;
      const alias = range.alias?.aliasname ?? range.relname!;
      this.uses.push({ relation: this.relationOf(range), alias, range, scope: scopesOf(path)[0] });
    });
    walk(this.root, (kind, fields, path) => kind === 'ColumnRef' && this.resolve(fields, scopesOf(path)));
    this.target = this.useOf((Object.values(this.root)[0] as { relation?: RangeVar }).relation);
  }

  useOf(range: RangeVar | undefined): Use | undefined {
    return this.uses.find((use) => use.range === range);
  }

  referenceOf(node: Node | undefined): Reference | undefined {
    return this.references.get(as('ColumnRef', node) ?? {});
  }

  columnIn({ columns }: Relation, name: string): Column | undefined {
    const isRowid = name === 'rowid' && this.catalog.dialect === 'sqlite';
    return (
      columns.find((column) => this.isNamed(column.name, name)) ?? columns.find(({ identity }) => isRowid && identity)
    );
  }

  /** As far as the rewrite needs to know. */
  kindOf(node: Node | undefined): Kind | undefined {
    const [cast, call, operation] = [as('TypeCast', node), as('FuncCall', node), as('A_Expr', node)];
    if (cast) return kindOfCast(cast);
    if (as('A_ArrayExpr', node)) return 'array';
    const clock = as('SQLValueFunction', node)?.op;
    if (clock) return clock === 'SVFOP_CURRENT_DATE' ? 'date' : 'timestamp';
    if (call) {
      const name = nameIn(call.funcname);
      if (/^(now|date_trunc|timezone|datetime|\w+_timestamp)$/.test(name)) return 'timestamp';
      if (/^(strftime|to_char)$/.test(name)) return 'text';
      if (/^jsonb?_(build_\w+|set|agg)$/.test(name)) return 'json';
      return name === 'date' ? name : /^(sum|min|max|abs|round)$/.test(name) ? this.kindOf(call.args?.[0]) : undefined;
    }
    if (operation) {
      const sign = nameIn(operation.name);
      if (/^[-#]>>?$/.test(sign)) return sign.endsWith('>>') ? 'text' : 'json';
      const kinds = [operation.lexpr, operation.rexpr].map((side) => this.kindOf(side));
      return /^([-+*/]|\|\|)$/.test(sign) ? kinds.find((kind) => kind && kind !== 'integer') : undefined;
    }
    const first = as('CoalesceExpr', node)?.args?.[0];
    return first ? this.kindOf(first) : this.referenceOf(node)?.column.kind;
  }

  private isNamed(name: string, written: string): boolean {
    return this.catalog.dialect === 'sqlite' ? name.toLowerCase() === written.toLowerCase() : name === written;
  }

  private relationOf({ schemaname, relname = '' }: RangeVar): Relation {
    const { tables, views, dialect, searchPath } = this.catalog;
    const found = [...tables, ...views].filter(({ name }) => this.isNamed(name, relname));
    const schemas = schemaname ? [schemaname] : (searchPath ?? ['public']);
    const relation =
      schemas.flatMap((name) => found.filter(({ schema }) => schema === name))[0] ??
      ((schemaname ?? searchPath) && dialect === 'postgres' ? undefined : found[0]);
    if (!relation) throw new Unusable(`The source has no table ${schemaname ? `${schemaname}.` : ''}${relname}`);
    return relation;
  }

  private resolve(fields: Fields<'ColumnRef'>, scopes: readonly object[]): void {
    const [name = '', qualifier] = wordsIn(fields.fields).reverse();
    const visible = scopes.flatMap((scope) => this.uses.filter((use) => use.scope === scope));
    const named = visible.filter(({ alias }) => qualifier === undefined || alias === qualifier);
    // A column of a subquery, or of `excluded`, is most likely the table's of that name.
    const use = [...named, ...visible, ...this.uses].find(({ relation }) => this.columnIn(relation, name));
    if (use) this.references.set(fields, { use, column: this.columnIn(use.relation, name)! });
  }
}

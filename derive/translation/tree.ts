// A statement's tree, with what each of its names stands for in the catalog.
import type { Alias, Node, RangeVar, SelectStmt, WithClause } from 'libpg-query';
import {
  allAs,
  as,
  callIn,
  isStar,
  itemsIn,
  nameIn,
  wordsIn,
  type Fields,
  type Insert,
} from '../../engine/sql/nodes.ts';
import { parse, SyntaxMistake } from '../../engine/sql/parse.ts';
import { walk } from '../../engine/sql/walk.ts';
import type { Catalog, Column, Relation, Table } from '../catalog.ts';

/** Why a statement cannot be in a script, as the report says it of all such statements. */
export class Unusable extends Error {}

/** One mention of a table or a view. */
export interface Use {
  relation: Relation;
  alias: string;
  range: RangeVar;
  /** The statement or subquery that names it. */
  scope: object;
}

export interface Reference {
  use: Use;
  column: Column;
}

/** A column of a table, a subquery or a function. */
export interface Field {
  name: string;
  /** The table's column that it is, or passes on unchanged. */
  reference?: Reference;
  /** What a subquery computes it from, or the array whose elements it takes. */
  node?: Node;
  isElement?: boolean;
  /** An outer join or a UNION may make it NULL, whatever its table says. */
  isOptional?: boolean;
}

/** An item of a FROM, or the table that a statement writes. */
export interface Source {
  alias: string;
  fields: Field[];
  /** The fields of its node. */
  item: object;
  scope: object;
  use?: Use;
  cte?: Fields<'CommonTableExpr'>;
}

/** With no source, the name is one that the query gave to a result. With no field, it stands for a whole row. */
export interface Binding {
  source?: Source;
  field?: Field;
}

interface Scope {
  owner: object;
  outer: Scope | undefined;
  sources: Source[];
  results: Field[];
  ctes: { cte: Fields<'CommonTableExpr'>; fields: Field[] }[];
}

type Write = Insert & Fields<'UpdateStmt'> & Fields<'DeleteStmt'>;

export const isTable = (relation: Relation): relation is Table => 'primaryKey' in relation;

const ROWID = /^(rowid|_rowid_|oid)$/i;
const SYSTEM_TABLE = /^(pg_\w+|sqlite_(master|schema))$/i;
const scopesFrom = (scope: Scope | undefined): Scope[] => (scope ? [scope, ...scopesFrom(scope.outer)] : []);
const renamed = (fields: Field[], names: Node[] | undefined): Field[] =>
  fields.map((field, at) => ({ ...field, name: wordsIn(names)[at] ?? field.name }));

/** As PostgreSQL names a result that has no alias. */
export function impliedName(node: Node): string {
  const inner = as('TypeCast', node)?.arg;
  if (inner) return impliedName(inner);
  return callIn(node)?.name ?? (nameIn(as('ColumnRef', node)?.fields) || (as('CoalesceExpr', node) ? 'coalesce' : ''));
}

export class Tree {
  readonly root: Node;
  readonly catalog: Catalog;
  readonly uses: Use[] = [];
  readonly sources: Source[] = [];
  /** The names of those that are the database's own. */
  readonly systemTables: string[] = [];
  /** The table that the statement itself changes, unless another of its writes has been made the main one. */
  target: Use | undefined;
  private readonly bindings = new Map<object | undefined, Binding>();
  private readonly results = new Map<object | undefined, Field[]>();

  /** `loadParsers` must have finished. A text is in the catalog's dialect. */
  constructor(statement: string | Node, catalog: Catalog) {
    this.catalog = catalog;
    try {
      this.root = typeof statement === 'string' ? parse(statement, catalog.dialect) : statement;
    } catch (error) {
      throw error instanceof SyntaxMistake ? new Unusable(`They do not parse: ${error.message}`) : error;
    }
    this.statement(this.root, undefined);
    this.target = this.useOf((Object.values(this.root)[0] as Write).relation);
  }

  useOf(range: RangeVar | undefined): Use | undefined {
    return this.uses.find((use) => use.range === range);
  }

  sourceOf(item: object | undefined): Source | undefined {
    return this.sources.find((source) => source.item === item);
  }

  bindingOf(node: Node | undefined): Binding {
    return this.bindings.get(as('ColumnRef', node)) ?? {};
  }

  referenceOf(node: Node | undefined): Reference | undefined {
    return this.bindingOf(node).field?.reference;
  }

  /** What a query, or a write with RETURNING, gives. Its stars are expanded. */
  resultsOf(statement: object | undefined): Field[] {
    return this.results.get(statement) ?? [];
  }

  /** The sources that a star among the results of `scope` takes its columns from. */
  starredBy(star: Node, scope: object): Source[] {
    const [, qualifier] = wordsIn(as('ColumnRef', star)?.fields).reverse();
    return this.sources.filter(
      ({ alias, scope: its, item }) =>
        its === scope && item !== scope && (!qualifier || this.isNamed(alias, qualifier)),
    );
  }

  columnIn({ columns }: Relation, name: string): Column | undefined {
    const isRowid = ROWID.test(name) && this.catalog.dialect === 'sqlite';
    return columns.find((each) => this.isNamed(each.name, name)) ?? columns.find(({ identity }) => isRowid && identity);
  }

  isNamed(name: string, written: string): boolean {
    return this.catalog.dialect === 'sqlite' ? name.toLowerCase() === written.toLowerCase() : name === written;
  }

  private isOfSystem({ schemaname, relname = '' }: RangeVar): boolean {
    const { tables, views } = this.catalog;
    if (/^(pg_catalog|information_schema)$/.test(schemaname ?? '')) return true;
    return SYSTEM_TABLE.test(relname) && ![...tables, ...views].some(({ name }) => this.isNamed(name, relname));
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

  private statement(node: Node, outer: Scope | undefined, onFirstArm?: (fields: Field[]) => void): Field[] {
    const owner = Object.values(node)[0] as SelectStmt & Write;
    const scope: Scope = { owner, outer, sources: [], results: [], ctes: [] };
    this.bindWith(owner.withClause, scope);
    const fields = owner.relation ? this.write(owner, scope) : this.query(owner, scope, onFirstArm);
    this.results.set(owner, fields);
    return fields;
  }

  private bindWith(clause: WithClause | undefined, scope: Scope): void {
    for (const cte of allAs('CommonTableExpr', clause?.ctes)) {
      const entry = { cte, fields: [] as Field[] };
      const take = (fields: Field[]): void => {
        entry.fields = renamed(fields, cte.aliascolnames);
        if (!scope.ctes.includes(entry)) scope.ctes.push(entry);
      };
      const mayRecur = clause?.recursive === true || this.catalog.dialect === 'sqlite';
      take(this.statement(cte.ctequery!, scope, mayRecur ? take : undefined));
    }
  }

  private query(select: SelectStmt, scope: Scope, onFirstArm?: (fields: Field[]) => void): Field[] {
    const { larg, rarg, valuesLists, fromClause = [], targetList, sortClause, groupClause, distinctClause } = select;
    if (larg) {
      const first = this.statement({ SelectStmt: larg }, scope, onFirstArm);
      onFirstArm?.(first);
      this.statement({ SelectStmt: rarg! }, scope);
      scope.results = first.map((field) => ({ ...field, isOptional: true }));
    } else if (valuesLists) {
      this.resolve(valuesLists, scope);
      scope.results = itemsIn(valuesLists[0]).map((node, at) => ({ name: `column${at + 1}`, node, isOptional: true }));
    } else {
      for (const item of fromClause) this.join(item, scope);
      scope.results = this.listed(targetList, scope);
    }
    // A whole key of ORDER BY is a result's name before it is a column's.
    for (const key of [...allAs('SortBy', sortClause).map(({ node }) => node), ...(distinctClause ?? [])]) {
      const [name = '', ...more] = wordsIn(as('ColumnRef', key)?.fields);
      const field = name !== '' && more.length === 0 && scope.results.find((each) => this.isNamed(each.name, name));
      const meant = field && !larg && field.node && this.bindingOf(field.node);
      if (field && (larg ?? field.node))
        this.bindings.set(as('ColumnRef', key), meant && meant.field?.name === field.name ? meant : { field });
    }
    const { whereClause, havingClause, windowClause, limitCount, limitOffset } = select;
    this.resolve([whereClause, groupClause, havingClause, windowClause, distinctClause], scope);
    this.resolve([sortClause, limitCount, limitOffset], scope);
    return scope.results;
  }

  private write(write: Write, scope: Scope): Field[] {
    const { relation, selectStmt, onConflictClause, fromClause = [], usingClause = [], returningClause } = write;
    const source = this.table(relation!, scope);
    if (selectStmt) this.statement(selectStmt, scope);
    scope.sources.push(source);
    const merged = (write as Fields<'MergeStmt'>).sourceRelation ?? [];
    for (const item of [fromClause, usingClause, merged].flat()) this.join(item, scope);
    if (onConflictClause) scope.sources.push({ ...source, alias: 'excluded', item: write });
    const { joinCondition, mergeWhenClauses } = write as Fields<'MergeStmt'>;
    this.resolve([write.targetList, write.whereClause, onConflictClause, joinCondition, mergeWhenClauses], scope);
    return this.listed(returningClause?.exprs, scope);
  }

  private listed(targets: Node[] | undefined, scope: Scope): Field[] {
    return allAs('ResTarget', targets).flatMap(({ name, val }): Field[] => {
      if (isStar(val)) return this.starredBy(val!, scope.owner).flatMap(({ fields }) => fields);
      this.resolve(val, scope);
      const { field } = this.bindingOf(val);
      const { reference, isOptional } = field ?? {};
      return [{ name: name ?? field?.name ?? impliedName(val!), node: val, reference, isOptional }];
    });
  }

  private add(scope: Scope, item: object, alias: Alias | undefined, name: string, fields: Field[]): Source {
    const source = {
      alias: alias?.aliasname ?? name,
      fields: renamed(fields, alias?.colnames),
      item,
      scope: scope.owner,
    };
    this.sources.push(source);
    return source;
  }

  private table(range: RangeVar, scope: Scope): Source {
    const relation = this.relationOf(range);
    const alias = range.alias?.aliasname ?? relation.name;
    const use = { relation, alias, range, scope: scope.owner };
    this.uses.push(use);
    const fields = relation.columns.map((column) => ({ name: column.name, reference: { use, column } }));
    return Object.assign(this.add(scope, range, range.alias, alias, fields), { use });
  }

  /** Nothing is known of its columns. */
  private systemTable(range: RangeVar, scope: Scope): Source {
    const { relname = '', alias } = range;
    this.systemTables.push(relname);
    return this.add(scope, range, alias, relname, []);
  }

  private join(item: Node, scope: Scope): void {
    const [join, range, inner] = [as('JoinExpr', item), as('RangeVar', item), as('RangeSubselect', item)];
    if (join) {
      const [start, middle, end] = [undefined, join.larg, join.rarg].map((side) => {
        if (side) this.join(side, scope);
        return scope.sources.length;
      });
      const isLeftOptional = /RIGHT|FULL/.test(join.jointype ?? '');
      const isRightOptional = /LEFT|FULL/.test(join.jointype ?? '');
      for (const { fields } of scope.sources.slice(isLeftOptional ? start : middle, isRightOptional ? end : middle))
        for (const field of fields) field.isOptional = true;
      this.resolve(join.quals, scope);
    } else if (range) {
      const named = scopesFrom(range.schemaname ? undefined : scope)
        .flatMap(({ ctes }) => ctes)
        .find(({ cte }) => this.isNamed(cte.ctename!, range.relname!));
      const source = named && this.add(scope, range, range.alias, named.cte.ctename!, named.fields);
      if (source) scope.sources.push(Object.assign(source, { cte: named.cte }));
      else scope.sources.push(this.isOfSystem(range) ? this.systemTable(range, scope) : this.table(range, scope));
    } else if (inner) {
      const fields = this.statement(inner.subquery!, inner.lateral ? scope : { ...scope, sources: [] });
      scope.sources.push(this.add(scope, inner, inner.alias, '', fields));
    } else if (as('RangeFunction', item)) scope.sources.push(this.function(as('RangeFunction', item)!, scope));
    else this.join(as('RangeTableSample', item)?.relation ?? { RangeFunction: {} }, scope);
  }

  private function(range: Fields<'RangeFunction'>, scope: Scope): Source {
    const { functions = [], alias, ordinality, coldeflist } = range;
    this.resolve(functions, scope);
    const calls = functions.flatMap((each) => callIn(itemsIn(each)[0]) ?? []);
    const fields = calls.flatMap(({ name, args }): Field[] => {
      const plain = alias?.aliasname ?? name;
      if (name === 'unnest') return args.map((node) => ({ name: plain, node, isElement: true }));
      if (name === 'generate_series') return [{ name: plain, node: args[0] }];
      if (coldeflist)
        return allAs('ColumnDef', coldeflist).map(({ colname, typeName }) => ({
          name: colname!,
          node: { TypeCast: { arg: args[0], typeName } },
        }));
      const names = /_each/.test(name) ? ['key', 'value'] : /_array_elements/.test(name) ? ['value'] : [plain];
      return names.map((each) => ({ name: each }));
    });
    return this.add(
      scope,
      range,
      alias,
      calls[0]?.name ?? '',
      ordinality ? [...fields, { name: 'ordinality' }] : fields,
    );
  }

  private resolve(value: unknown, scope: Scope): void {
    walk(value, (kind, fields) => {
      if (kind === 'ColumnRef' && !this.bindings.has(fields)) this.bindings.set(fields, this.find(fields, scope));
      return kind === 'SelectStmt' && this.statement({ SelectStmt: fields }, scope) && 'skip';
    });
  }

  private find({ fields }: Fields<'ColumnRef'>, start: Scope): Binding {
    const [name = '', qualifier] = wordsIn(fields).reverse();
    const scopes = scopesFrom(start);
    for (const { sources, results } of scopes) {
      for (const source of sources.filter(({ alias }) => !qualifier || this.isNamed(alias, qualifier))) {
        const column = source.use && this.columnIn(source.use.relation, name);
        const field =
          source.fields.find((each) => this.isNamed(each.name, name)) ??
          source.fields.find(({ reference }) => column && reference?.column === column);
        if (field ?? qualifier) return { source, field };
      }
      const field = !qualifier && results.find((each) => each.node && this.isNamed(each.name, name));
      if (field) return { field };
    }
    const source = scopes.flatMap(({ sources }) => sources).find(({ alias }) => this.isNamed(alias, name));
    // A function that gives one column lends it its alias.
    return {
      source,
      field: source && 'functions' in source.item && source.fields.length === 1 ? source.fields[0] : undefined,
    };
  }
}

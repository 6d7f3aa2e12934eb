// What a statement makes, and which of its clauses a table can do without, by PostgreSQL's own parser.
import { parseSync, type AlterTableCmd, type ColumnDef, type Constraint, type Node, type RangeVar } from 'libpg-query';
import { quoteName } from '../../../core/base/sql-quotes.ts';
import type { SqlToken } from '../../../core/script/scan.ts';
import type { Missing } from '../../messages.ts';
import { tokensIn } from './mender.ts';

export type Piece = Omit<Missing, 'reason'>;

interface Edit {
  start: number;
  end: number;
  text?: string;
}

export interface Clause {
  /** Undefined if no benchmark would miss it. */
  piece: Piece | undefined;
  cuts: Edit[];
}

const CONSTRAINT_KINDS: Record<string, Piece['kind']> = {
  CONSTR_PRIMARY: 'Primary key',
  CONSTR_UNIQUE: 'Uniqueness',
  CONSTR_EXCLUSION: 'Exclusion',
  CONSTR_CHECK: 'Check',
  CONSTR_FOREIGN: 'Foreign key',
  CONSTR_DEFAULT: 'Default',
  CONSTR_GENERATED: 'Generated column',
};
/** These change nothing that a workload keeps. */
const HARMLESS =
  /^(Comment|SecLabel|VariableSet|Drop\w*|Grant\w*|\w+Role\w*|\w+Publication|\w+Subscription|\w+Database\w*|AlterOwner|AlterPolicy|AlterExtension\w*|AlterSystem|RefreshMatView|CreateTableSpace)Stmt$/;

const nameOf = ({ schemaname = 'public', relname }: RangeVar = {}): string =>
  schemaname === 'public' ? relname! : `${schemaname}.${relname}`;
const textsOf = (names: Node[] = []): string[] =>
  names.flatMap((each) => ('String' in each ? each.String.sval! : 'List' in each ? textsOf(each.List.items) : []));
const dotted = (names: Node[] | undefined): string =>
  textsOf(names)
    .join('.')
    .replace(/^public\./, '');
const constraintsIn = (nodes: Node[] = []): Constraint[] =>
  nodes.flatMap((each) => ('Constraint' in each ? each.Constraint : []));

export const edited = (sql: string, edits: readonly Edit[]): string =>
  edits
    .toSorted((a, b) => b.start - a.start)
    .reduce((text, edit) => `${text.slice(0, edit.start)} ${edit.text ?? ''} ${text.slice(edit.end)}`, sql);

export class ParsedStatement {
  readonly node: Node;
  private readonly sql: string;
  private readonly words: SqlToken[];
  private readonly commands: AlterTableCmd[];
  private readonly table: RangeVar | undefined;

  private constructor(sql: string, node: Node) {
    this.sql = sql;
    this.node = node;
    this.words = tokensIn(sql, 'postgres').filter(({ kind }) => kind !== 'space');
    const altered = 'AlterTableStmt' in node ? node.AlterTableStmt : undefined;
    this.commands = altered?.cmds?.flatMap((each) => ('AlterTableCmd' in each ? each.AlterTableCmd : [])) ?? [];
    this.table = 'CreateStmt' in node ? node.CreateStmt.relation : altered?.relation;
  }

  /** Undefined if not even the newest PostgreSQL would read it. */
  static of(sql: string): ParsedStatement | undefined {
    let node;
    try {
      node = parseSync(sql).stmts?.[0]?.stmt;
    } catch {
      return undefined;
    }
    return node && new ParsedStatement(sql, node);
  }

  /** What is lost with the whole statement. */
  get piece(): Piece | undefined {
    const { node, words } = this;
    const [command] = this.commands;
    const table = nameOf(this.table);
    if (HARMLESS.test(Object.keys(node)[0]!) || command?.subtype?.startsWith('AT_Drop')) return undefined;
    if (command?.def && 'Constraint' in command.def) return this.pieceOf(command.def.Constraint);
    if (command?.subtype === 'AT_ColumnDefault') return { kind: 'Default', name: `${table}.${command.name}` };
    if (command) return { kind: 'Statement', name: `ALTER TABLE ${table}` };
    if ('CreateStmt' in node) return { kind: 'Table', name: table };
    if ('CreateExtensionStmt' in node) return { kind: 'Extension', name: node.CreateExtensionStmt.extname! };
    if ('ViewStmt' in node) return { kind: 'View', name: nameOf(node.ViewStmt.view) };
    if ('CreateTableAsStmt' in node) {
      const { objtype, into } = node.CreateTableAsStmt;
      return { kind: objtype === 'OBJECT_MATVIEW' ? 'View' : 'Table', name: nameOf(into?.rel) };
    }
    if ('CreateForeignTableStmt' in node)
      return { kind: 'Foreign table', name: nameOf(node.CreateForeignTableStmt.base?.relation) };
    if ('CreateFunctionStmt' in node) return { kind: 'Function', name: dotted(node.CreateFunctionStmt.funcname) };
    if ('CreateTrigStmt' in node)
      return { kind: 'Trigger', name: `${node.CreateTrigStmt.trigname} on ${nameOf(node.CreateTrigStmt.relation)}` };
    if ('IndexStmt' in node) {
      const { relation, accessMethod, unique, indexParams = [] } = node.IndexStmt;
      const keys = indexParams.map((each) => ('IndexElem' in each && each.IndexElem.name) || 'an expression');
      const { idxname = `of ${keys.join('+')}` } = node.IndexStmt;
      const note = unique ? ' (unique)' : accessMethod === 'btree' ? '' : ` (${accessMethod?.toUpperCase()})`;
      return { kind: 'Index', name: `${idxname} on ${nameOf(relation)}${note}` };
    }
    if ('InsertStmt' in node) return { kind: 'Rows', name: nameOf(node.InsertStmt.relation) };
    if ('CopyStmt' in node) return { kind: 'Rows', name: nameOf(node.CopyStmt.relation) };
    // As far as its first value, which may be a secret.
    const end = words.findIndex(({ kind, text }, at) =>
      at > 7 || !/word|name/.test(kind) ? text !== '.' : /^\d/.test(text),
    );
    return { kind: 'Statement', name: `${this.sql.slice(0, words[end]?.offset).replace(/\s+/g, ' ').trim()} …` };
  }

  /** The names of what it drops. */
  get dropped(): string[] {
    const objects = 'DropStmt' in this.node ? (this.node.DropStmt.objects ?? []) : [];
    return objects.flatMap(
      (each) => textsOf('ObjectWithArgs' in each ? each.ObjectWithArgs.objname : [each]).at(-1) ?? [],
    );
  }

  /** An ALTER TABLE as one statement for each of its changes. */
  get apart(): string[] {
    const { words, table, sql } = this;
    if (this.commands.length < 2) return [];
    let at = this.wordAt(table!.location) + (table!.schemaname ? 3 : 1);
    const head = sql.slice(0, words[at]!.offset);
    return this.commands.map(() => {
      const [start, end] = [at, this.endOfItem(at)];
      at = end + 1;
      return head + sql.slice(words[start]!.offset, words[end]?.offset);
    });
  }

  /** Keys first, since a foreign key may lead to one of them. */
  get clauses(): Clause[] {
    const ofTable = 'CreateStmt' in this.node ? constraintsIn(this.node.CreateStmt.tableElts) : [];
    const clauses = ofTable.map((constraint): Clause => {
      const at = this.wordAt(constraint.location);
      const end = this.endOfItem(at);
      const hasCommaBefore = this.words[at - 1]?.text === ',';
      const cut = hasCommaBefore ? this.span(at - 1, end) : this.span(at, end + Number(this.words[end]?.text === ','));
      return { piece: this.pieceOf(constraint), cuts: [cut] };
    });
    for (const column of this.columns) {
      const constraints = constraintsIn(column.constraints);
      const required = constraints.filter(({ contype }) => contype === 'CONSTR_NOTNULL');
      for (const [at, constraint] of constraints.entries()) {
        if (!CONSTRAINT_KINDS[constraint.contype!]) continue;
        const fillsColumn = /DEFAULT|GENERATED/.test(constraint.contype!);
        const isIdle = constraints[at + 1]?.contype === 'CONSTR_ATTR_NOT_ENFORCED';
        clauses.push({
          piece: isIdle ? undefined : this.pieceOf(constraint, column.colname),
          // Rows that left the column to it must still load.
          cuts: [constraint, ...(fillsColumn ? required : [])].map((each) => this.spanIn(column, each)),
        });
      }
    }
    clauses.push(...this.storage);
    return clauses.sort((a, b) => Number(a.piece?.kind === 'Foreign key') - Number(b.piece?.kind === 'Foreign key'));
  }

  /** With what version 18 added said in older words. */
  get older(): string {
    const virtual = this.columns.flatMap((column) =>
      constraintsIn(column.constraints)
        .filter(({ generated_kind }) => generated_kind === 'v')
        .map((constraint) => {
          const { start, end } = this.spanIn(column, constraint);
          return { start, end, text: this.sql.slice(start, end).replace(/\)\s*(virtual\s*)?$/i, ') STORED') };
        }),
    );
    const required = constraintsIn(this.commands.flatMap(({ def }) => def ?? []))
      .filter(({ contype }) => contype === 'CONSTR_NOTNULL')
      .map(({ location, conname, keys, skip_validation }) => ({
        ...this.span(this.wordAt(location), this.endOfItem(this.wordAt(location))),
        text: `${conname ? `CONSTRAINT ${quoteName(conname)} ` : ''}CHECK (${quoteName(textsOf(keys)[0]!)} IS NOT NULL)${skip_validation ? ' NOT VALID' : ''}`,
      }));
    return edited(this.sql, [...virtual, ...required]);
  }

  /** USING and WITH, by which an extension stores a table in its own way. */
  private get storage(): Clause[] {
    const { node, words } = this;
    if (!('CreateStmt' in node)) return [];
    const piece: Piece = { kind: 'Storage option', name: nameOf(this.table) };
    const [first] = node.CreateStmt.options?.flatMap((each) => ('DefElem' in each ? each.DefElem : [])) ?? [];
    const spans: Edit[] = [];
    if (node.CreateStmt.accessMethod) {
      const at = words.findLastIndex(({ text }) => /^using$/i.test(text));
      spans.push(this.span(at, at + 2));
    }
    if (first) {
      const at = this.wordAt(first.location);
      spans.push(this.span(at - 2, words.findIndex(({ text }, place) => place > at && text === ')') + 1));
    }
    return spans.map((cut) => ({ piece, cuts: [cut] }));
  }

  private get columns(): ColumnDef[] {
    const { node } = this;
    const items = 'CreateStmt' in node ? node.CreateStmt.tableElts : this.commands.flatMap(({ def }) => def ?? []);
    return items?.flatMap((each) => ('ColumnDef' in each ? each.ColumnDef : [])) ?? [];
  }

  private pieceOf({ contype, conname, is_enforced, fk_attrs }: Constraint, column?: string): Piece | undefined {
    const kind = CONSTRAINT_KINDS[contype!];
    if (!kind || (/CHECK|FOREIGN/.test(contype!) && !is_enforced)) return undefined;
    const table = nameOf(this.table);
    const columns = column ?? textsOf(fk_attrs).join('+');
    return { kind, name: conname ? `${conname} on ${table}` : columns ? `${table}.${columns}` : table };
  }

  /** The parser counts bytes. */
  private wordAt(location = 0): number {
    const offset = Buffer.from(this.sql).subarray(0, location).toString().length;
    return this.words.findIndex((word) => word.offset >= offset);
  }

  /** The comma or parenthesis that ends the item of a list. */
  private endOfItem(start: number): number {
    let depth = 0;
    for (let at = start; at < this.words.length; at++) {
      const { text } = this.words[at]!;
      if (depth === 0 && (text === ',' || text === ')')) return at;
      depth += Number(text === '(' || text === '[') - Number(text === ')' || text === ']');
    }
    return this.words.length;
  }

  private span(start: number, end: number): Edit {
    return { start: this.words[start]!.offset, end: this.words[end]?.offset ?? this.sql.length };
  }

  /** With the DEFERRABLE and the like that follow it. */
  private spanIn({ constraints, collClause }: ColumnDef, { location = 0 }: Constraint): Edit {
    const others = [...constraintsIn(constraints).filter(({ contype }) => !contype?.includes('_ATTR_')), collClause];
    const later = others.flatMap((each) =>
      each?.location && each.location > location ? this.wordAt(each.location) : [],
    );
    const start = this.wordAt(location);
    return this.span(start, Math.min(this.endOfItem(start), ...later));
  }
}

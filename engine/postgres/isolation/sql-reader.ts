import { parsePlPgSQLSync, parseSync } from 'libpg-query';
import { loadParsers } from '../../sql/parse.ts';
import { messageOf } from '../../../core/base/errors.ts';

/** A node of PostgreSQL's parse tree. `kind` is its type, such as `DropdbStmt`. */
export interface SqlNode {
  kind: string;
  fields: Record<string, unknown>;
}

/** All that a statement may do, as far as PostgreSQL's own parser can tell. */
export interface Reading {
  /** Its own, then those of its blocks and of the routines that it calls. */
  nodes: SqlNode[];
  /** Code that puts SQL together as it runs, or is in a language that the parser does not know. */
  opaqueCode: string[];
  syntaxError?: string;
}

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** Every value under `key`, at any depth. */
export function valuesOf<T = string>(tree: unknown, key: string): T[] {
  if (!isObject(tree)) return [];
  return Object.entries(tree).flatMap(([name, value]) =>
    name === key && !(key === 'sval' && isObject(value)) ? [value as T] : valuesOf<T>(value, key),
  );
}

/** The name of the function that a call or a trigger runs, without its schema. */
export const calledBy = ({ kind, fields }: SqlNode): string | undefined =>
  kind === 'CreateFunctionStmt' ? undefined : valuesOf(fields.funcname, 'sval').at(-1);

function collect(tree: unknown, key: string, nodes: SqlNode[]): void {
  if (!isObject(tree)) return;
  // These two also appear without the wrapper that names their type.
  const kind = 'relname' in tree ? 'RangeVar' : key === 'funccall' ? 'FuncCall' : key;
  if (/^[A-Z]/.test(kind)) nodes.push({ kind, fields: tree });
  if (kind !== 'CreateFunctionStmt') for (const [name, value] of Object.entries(tree)) collect(value, name, nodes);
}

function optionOf(fields: SqlNode['fields'], name: string): unknown[] {
  const options = valuesOf<{ defname: string; arg: unknown }>(fields.options ?? fields.args, 'DefElem');
  return options.filter(({ defname }) => defname === name).map(({ arg }) => arg);
}

/** Reads statements, remembering the routines that they define so that a later call is read with its body. */
export class SqlReader {
  private readonly routines = new Map<string, { fields: SqlNode['fields']; sql: string; body?: Reading }[]>();

  static async create(): Promise<SqlReader> {
    await loadParsers();
    return new SqlReader();
  }

  read(sql: string): Reading {
    const reading: Reading = { nodes: [], opaqueCode: [] };
    reading.syntaxError = this.readInto(reading, sql);
    return this.withCalls(reading);
  }

  /** What a call of these routines may do. */
  readCalls(names: readonly string[]): Reading {
    return this.withCalls({
      nodes: names.map((sval) => ({ kind: 'FuncCall', fields: { funcname: { sval } } })),
      opaqueCode: [],
    });
  }

  private withCalls(reading: Reading): Reading {
    const seen = new Set<unknown>();
    for (const node of reading.nodes) {
      for (const routine of this.routines.get(calledBy(node) ?? '') ?? []) {
        if (seen.has(routine)) continue;
        seen.add(routine);
        routine.body ??= this.readBody(routine.fields, routine.sql, { nodes: [], opaqueCode: [] });
        for (const each of routine.body.nodes) reading.nodes.push(each);
        reading.opaqueCode.push(...routine.body.opaqueCode);
      }
    }
    return reading;
  }

  /** Returns the parser's complaint, if it has one. */
  private readInto(reading: Reading, sql: string): string | undefined {
    const nodes: SqlNode[] = [];
    try {
      collect(parseSync(sql).stmts, '', nodes);
    } catch (error) {
      return messageOf(error);
    }
    for (const node of nodes) {
      const { kind, fields } = node;
      reading.nodes.push(node);
      if (kind === 'DoStmt') this.readBody(fields, sql, reading);
      if (kind !== 'CreateFunctionStmt') continue;
      const name = valuesOf(fields.funcname, 'sval').at(-1)!;
      this.routines.set(name, [...(this.routines.get(name) ?? []), { fields, sql }]);
    }
    return undefined;
  }

  private readBody(fields: SqlNode['fields'], sql: string, reading: Reading): Reading {
    const [language = fields.sql_body ? 'sql' : 'plpgsql'] = valuesOf(optionOf(fields, 'language'), 'sval');
    const [body = ''] = valuesOf(optionOf(fields, 'as'), 'sval');
    collect(
      [
        fields.sql_body,
        optionOf(fields, 'set').map((arg) => ({ RoutineSetting: valuesOf(arg, 'VariableSetStmt')[0] })),
      ],
      '',
      reading.nodes,
    );
    const isRead =
      language.toLowerCase() === 'plpgsql'
        ? this.readPlpgsql(sql, reading)
        : language.toLowerCase() === 'sql' && (!body.trim() || !this.readInto(reading, body));
    if (isRead) return reading;
    reading.opaqueCode.push(body);
    // Whole statements among its strings are still worth reading.
    for (const [, text] of body.matchAll(/'((?:[^']|'')+)'/g)) {
      const filled = text!
        .replaceAll("''", "'")
        .replace(/%(\d+\$)?L/g, "'x'")
        .replace(/%(\d+\$)?[Is]/g, 'x');
      if (this.readInto(reading, filled)) this.readInto(reading, `${filled} x`);
    }
    return reading;
  }

  private readPlpgsql(sql: string, reading: Reading): boolean {
    let tree: unknown;
    try {
      // Without a catalog the parser knows no row's fields, but takes an unknown type for a record, which may have any.
      tree = parsePlPgSQLSync(sql.replace(/%rowtype\b/gi, ''));
    } catch {
      return false;
    }
    const complaints = valuesOf<{ query: string; parseMode?: number }>(tree, 'PLpgSQL_expr').map(
      ({ query, parseMode = 0 }) =>
        this.readInto(
          reading,
          parseMode === 0 ? query : `SELECT ${parseMode > 2 ? query.replace(/^[^=]*=/, '') : query}`,
        ),
    );
    const isDynamic = ['PLpgSQL_stmt_dynexecute', 'PLpgSQL_stmt_dynfors', 'dynquery'].some(
      (key) => valuesOf(tree, key).length > 0,
    );
    return !isDynamic && !complaints.some(Boolean);
  }
}

// A schema's expressions in the other dialect, by the same rewrite as the queries.
import { loadModule, type Node } from 'libpg-query';
import { quoteText, type Catalog, type Column, type Relation } from '../catalog.ts';
import { NoRewrite } from '../queries/no-rewrite.ts';
import { parsable, ToPostgres } from '../queries/to-postgres.ts';
import { ToSqlite } from '../queries/to-sqlite.ts';
import { as, Tree, Unusable } from '../queries/tree.ts';
import { sqliteLiteral, toSqlite } from '../values.ts';
import { unwritable } from './definition.ts';

export interface Translator {
  expression(sql: string, relation: Relation): string;
  default(column: Column, relation: Relation): string;
  query(sql: string): string;
}

const TYPED_CONSTANT = /^'((?:[^']|'')*)'::[\w ."[\]]+(?:\(\d+\))?$/;
/** SQLite reads a word in double quotes, or in none, as text here. */
const SQLITE_CONSTANT = /^(?:'((?:[^']|'')*)'|"([^"]*)"|(?!current_)([\w.+-]+))$/i;

const firstTarget = (root: Node): Node => as('ResTarget', as('SelectStmt', root)!.targetList![0])!.val!;

export async function translatorFor(catalog: Catalog): Promise<Translator> {
  await loadModule();
  const isPostgres = catalog.dialect === 'postgres';
  const rewritten = (sql: string, partOf: (root: Node) => Node): string => {
    try {
      const tree = new Tree(isPostgres ? sql : parsable(sql), catalog);
      return (isPostgres ? new ToSqlite(tree) : new ToPostgres(tree, sql)).sql(partOf(tree.root));
    } catch (error) {
      if (!(error instanceof NoRewrite || error instanceof Unusable)) throw error;
      return unwritable(error.message.replace('They do', 'It does'));
    }
  };
  const expression = (sql: string, relation: Relation): string =>
    rewritten(`SELECT ${sql} FROM ${relation.sql[catalog.dialect]}`, firstTarget);

  const sqliteDefault = (column: Column, relation: Relation): string => {
    const constant = TYPED_CONSTANT.exec(column.default!)?.[1];
    if (constant !== undefined) return sqliteLiteral(toSqlite(column, constant.replaceAll("''", "'")));
    if (/\buuid(_generate_)?v\d\w*\(\)$/.test(column.default!)) return `(${expression('gen_random_uuid()', relation)})`;
    // PostgreSQL cuts now() down to the column's type unasked.
    const isCut = column.kind === 'date' || column.kind === 'time';
    return `(${expression(isCut ? `(${column.default})::${column.kind}` : column.default!, relation)})`;
  };
  const postgresDefault = (column: Column, relation: Relation): string => {
    const constant = SQLITE_CONSTANT.exec(column.default!)
      ?.slice(1)
      .find((each) => each !== undefined);
    if (/^x'[\da-f]*'$/i.test(column.default!)) return `'\\x${column.default!.slice(2)}`;
    if (constant === undefined) return `(${expression(column.default!, relation)})`;
    if (/^(true|false)$/i.test(column.default!)) return /^t/i.test(constant) ? "'1'" : "'0'";
    return quoteText(constant.replaceAll("''", "'"));
  };
  return {
    expression,
    default: isPostgres ? sqliteDefault : postgresDefault,
    query: (sql) => rewritten(sql, (root) => root),
  };
}

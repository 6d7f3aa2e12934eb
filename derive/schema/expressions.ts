// A schema's expressions in the other dialect, by the same rules as the queries.
import { loadParsers } from '../../engine/sql/parse.ts';
import { quoteText, takesOrderedUuids, type Catalog, type Column, type Index, type Relation } from '../catalog.ts';
import type { IndexWish } from '../translation/rule.ts';
import { conditionFor, hasNoForm, indexFor, queryFor, valueFor } from '../translation/schema.ts';
import { sqliteLiteral, toSqlite } from '../values.ts';
import { unwritable } from './definition.ts';

export interface Translator {
  condition(sql: string, relation: Relation): string;
  generated(column: Column, relation: Relation): string;
  default(column: Column, relation: Relation): string;
  /** What follows its name. */
  index(index: Index, relation: Relation, wishes?: readonly IndexWish[]): string;
  query(sql: string): string;
}

const TYPED_CONSTANT = /^'((?:[^']|'')*)'::[\w ."[\]]+(?:\(\d+\))?$/;
/** SQLite reads a word in double quotes, or in none, as text here. */
const SQLITE_CONSTANT = /^(?:'((?:[^']|'')*)'|"([^"]*)"|(?!current_)([\w.+-]+))$/i;

function attempted(write: () => string): string {
  try {
    return write();
  } catch (error) {
    if (!hasNoForm(error)) throw error;
    return unwritable(error.message.replace('They do', 'It does'));
  }
}

export async function translatorFor(catalog: Catalog): Promise<Translator> {
  await loadParsers();
  const value = (sql: string, { name }: Column, relation: Relation): string =>
    attempted(() => valueFor(sql, name, relation, catalog));

  const sqliteDefault = (column: Column, relation: Relation): string => {
    const constant = TYPED_CONSTANT.exec(column.default!)?.[1];
    if (constant !== undefined) return sqliteLiteral(toSqlite(column, constant.replaceAll("''", "'")));
    // PostgreSQL cuts now() down to the column's type unasked.
    const isCut = column.kind === 'date' || column.kind === 'time';
    const sql = takesOrderedUuids(column) ? 'uuidv7()' : column.default!;
    return `(${value(isCut ? `(${sql})::${column.kind}` : sql, column, relation)})`;
  };
  const postgresDefault = (column: Column, relation: Relation): string => {
    const constant = SQLITE_CONSTANT.exec(column.default!)
      ?.slice(1)
      .find((each) => each !== undefined);
    if (/^x'[\da-f]*'$/i.test(column.default!)) return `'\\x${column.default!.slice(2)}`;
    if (constant === undefined) return `(${value(column.default!, column, relation)})`;
    if (/^(true|false)$/i.test(column.default!)) return /^t/i.test(constant) ? "'1'" : "'0'";
    return quoteText(constant.replaceAll("''", "'"));
  };
  return {
    condition: (sql, relation) => attempted(() => conditionFor(sql, relation, catalog)),
    generated: (column, relation) => value(column.generated!, column, relation),
    default: catalog.dialect === 'postgres' ? sqliteDefault : postgresDefault,
    index: (index, relation, wishes) => attempted(() => indexFor(index, relation, catalog, wishes)),
    query: (sql) => attempted(() => queryFor(sql, catalog)),
  };
}

import type { Catalog, Column, Relation } from '../catalog.ts';

export interface Translator {
  expression(sql: string, relation: Relation): string;
  default(column: Column, relation: Relation): string;
  query(sql: string): string;
}

export function translatorFor(_: Catalog): Promise<Translator> {
  return Promise.resolve({ expression: (sql) => sql, default: (column) => `(${column.default})`, query: (sql) => sql });
}

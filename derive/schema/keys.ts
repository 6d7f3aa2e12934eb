// Indexes and foreign keys, which the two dialects write alike.
import type { Dialect } from '../../core/databases/index.ts';
import { quoteName, type ForeignKey, type Index, type Relation } from '../catalog.ts';
import { Parts, phrase, type Definition } from './definition.ts';
import type { Translator } from './expressions.ts';

export const nameList = (names: readonly string[]): string => names.map(quoteName).join(', ');

export const referenceTo = (parent: Relation, key: ForeignKey, dialect: Dialect): string =>
  `FOREIGN KEY (${nameList(key.columns)}) REFERENCES ${parent.sql[dialect]} (${nameList(key.parentColumns)}) ${key.actions}`.trim();

export function indexDefinition(
  relation: Relation,
  index: Index,
  indexName: string,
  dialect: Dialect,
  translator: Translator,
): Definition {
  const name = `${index.name} on ${dialect === 'sqlite' ? relation.sql.postgres : relation.id}`;
  const keys = index.keys.map(({ column, sql, collation, isDescending }) => {
    const key = column === undefined ? `(${translator.expression(sql, relation)})` : quoteName(column);
    // A column that ignores case is citext already.
    const isFolded = collation === 'NOCASE' && !relation.columns.some((each) => each.name === column && each.collation);
    return `${isFolded ? `lower(${key})` : key}${isDescending ? ' DESC' : ''}`;
  });
  const parts = new Parts();
  const sql = phrase(
    'CREATE',
    index.isUnique && parts.add({ kind: 'Uniqueness', name }, 'UNIQUE'),
    `INDEX ${quoteName(indexName)} ON ${relation.sql[dialect]} (${keys.join(', ')})`,
    index.where && `WHERE ${translator.expression(index.where, relation)}`,
  );
  return { kind: 'Index', name, followsData: true, parts: parts.pieces, sql };
}

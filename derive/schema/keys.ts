// Indexes and foreign keys, which the two dialects write alike.
import { unique } from '../../core/base/collections.ts';
import type { Dialect } from '../../core/databases/index.ts';
import { quoteName, type Catalog, type ForeignKey, type Index, type Relation } from '../catalog.ts';
import { nameGiver } from '../sql-text.ts';
import { indexesOf } from '../translation/indexes.ts';
import type { IndexWish } from '../translation/rule.ts';
import { otherDialect } from '../translation/translate.ts';
import { Parts, phrase, type Definition, type Schema } from './definition.ts';
import type { Translator } from './expressions.ts';

export const nameList = (names: readonly string[]): string => names.map(quoteName).join(', ');

export const referenceTo = (parent: Relation, key: ForeignKey, dialect: Dialect): string =>
  `FOREIGN KEY (${nameList(key.columns)}) REFERENCES ${parent.sql[dialect]} (${nameList(key.parentColumns)}) ${key.actions}`.trim();

const titleOf = (index: Index, relation: Relation, dialect: Dialect): string =>
  `${index.name} on ${dialect === 'sqlite' ? relation.sql.postgres : relation.id}`;

export function indexDefinition(
  relation: Relation,
  index: Index,
  indexName: string,
  dialect: Dialect,
  translator: Translator,
): Definition {
  const name = titleOf(index, relation, dialect);
  const parts = new Parts();
  const sql = phrase(
    'CREATE',
    index.isUnique && parts.add({ kind: 'Uniqueness', name }, 'UNIQUE'),
    `INDEX ${quoteName(indexName)} ${translator.index(index, relation)}`,
  );
  return { kind: 'Index', name, followsData: true, parts: parts.pieces, sql };
}

/**
 * With a second index beside each that the other database cannot use for all that the source's does. `wishes` has a
 * list for each query.
 */
export function withCompanions(
  schema: Schema,
  wishes: readonly IndexWish[][],
  catalog: Catalog,
  translator: Translator,
): Schema {
  const dialect = otherDialect(catalog);
  const giveName = nameGiver(catalog.tables.flatMap(({ id, indexes }) => [id, ...indexes.map(({ name }) => name)]));
  const [definitions, losses] = [[...schema.definitions], [...schema.losses]];
  for (const table of catalog.tables)
    for (const index of indexesOf(table)) {
      const forms = wishes
        .map((all) => all.filter(({ use }) => use.relation.id === table.id))
        .filter((own) => own.length > 0)
        .map((own) => translator.index(index, table, own));
      const name = titleOf(index, table, dialect);
      for (const form of unique(forms).filter((each) => each !== translator.index(index, table))) {
        const sql = `CREATE INDEX ${quoteName(giveName(`${index.name}_companion`))} ${form}`;
        definitions.push({ kind: 'Index', name, followsData: true, sql });
        losses.push({ kind: 'Index form', name, missingOn: [dialect] });
      }
    }
  return { ...schema, definitions, losses };
}

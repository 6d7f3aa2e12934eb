import { groupsOf, sum } from '../../core/base/collections.ts';
import {
  quoteName,
  type Catalog,
  type Check,
  type Column,
  type Index,
  type Kind,
  type Relation,
  type Table,
  type ValueType,
} from '../catalog.ts';
import { columnsIn, nameGiver, textOf, tokensOf } from '../sql-text.ts';
import type { CatalogRows, ColumnRow, IndexRow, RelationRow, TypeRow } from './postgres-queries.ts';

const BASES: Partial<Record<Kind, string[]>> = {
  integer: ['int2', 'int4', 'int8', 'oid'],
  decimal: ['numeric'],
  float: ['float4', 'float8'],
  boolean: ['bool'],
  text: ['text', 'varchar', 'bpchar', 'name', 'citext'],
  bytes: ['bytea'],
  uuid: ['uuid'],
  date: ['date'],
  time: ['time', 'timetz'],
  timestamp: ['timestamp'],
  timestamptz: ['timestamptz'],
  interval: ['interval'],
  json: ['json', 'jsonb'],
};
const KINDS = new Map(Object.entries(BASES).flatMap(([kind, bases]) => bases.map((base) => [base, kind as Kind])));
const SQLITE_TYPES: Partial<Record<Kind, string>> = {
  integer: 'INTEGER',
  boolean: 'INTEGER',
  decimal: 'NUMERIC',
  float: 'REAL',
  bytes: 'BLOB',
};
/** A type's modifier counts the four bytes of a value's header. */
const HEADER_BYTES = 4;
const ACTIONS = /\bON (DELETE|UPDATE) (CASCADE|RESTRICT|SET NULL|SET DEFAULT)|\bDEFERRABLE( INITIALLY DEFERRED)?/g;

type Types = Map<string, TypeRow>;

function valueTypeOf(types: Types, oid: string, modifier: number): ValueType {
  const { name: base, ...type } = types.get(oid)!;
  if (type.base) return valueTypeOf(types, type.base, type.modifier);
  if (type.element) return { kind: 'array', base, element: valueTypeOf(types, type.element, modifier) };
  if (type.labels) return { kind: 'text', base, choices: type.labels };
  const kind = KINDS.get(base) ?? 'other';
  const size = modifier - HEADER_BYTES;
  if (modifier < 0) return { kind, base };
  // A scale is eleven bits with a sign.
  if (kind === 'decimal') return { kind, base, length: size >> 16, scale: (size << 21) >> 21 };
  return { kind, base, length: kind === 'text' ? size : kind === 'other' ? modifier : undefined };
}

function domainsOf(types: Types, oid: string): TypeRow[] {
  const type = types.get(oid)!;
  return type.base ? [type, ...domainsOf(types, type.base)] : [];
}

function columnFrom(types: Types, row: ColumnRow): Column {
  const type = valueTypeOf(types, row.typeOid, row.modifier);
  const domains = domainsOf(types, row.typeOid);
  const expression = row.expression ?? domains.find((domain) => domain.default)?.default ?? undefined;
  const isSerial = type.kind === 'integer' && /^\(?nextval\(/.test(expression ?? '');
  return {
    ...type,
    name: row.name,
    type: { postgres: row.type, sqlite: SQLITE_TYPES[type.kind] ?? 'TEXT' },
    isNullable: !row.isNotNull && !domains.some(({ isNotNull }) => isNotNull),
    identity: row.identity === 'a' ? 'always' : row.identity || isSerial ? 'default' : undefined,
    [row.generated ? 'generated' : 'default']: expression,
    collation: row.collation ?? undefined,
  };
}

function domainChecks(types: Types, { name: column, typeOid }: ColumnRow): Check[] {
  return domainsOf(types, typeOid)
    .flatMap(({ checks }) => checks ?? [])
    .map(({ name, sql }) => ({
      name,
      sql: textOf(
        tokensOf(sql, 'postgres').map((each) => (each.text === 'VALUE' ? { ...each, text: quoteName(column) } : each)),
      ),
      columns: [column],
    }));
}

/** Lookalike rows keep out of a default partition that holds less. */
const LEAST_DEFAULT_SHARE = 0.1;
/** The stand-ins for such bounds are out of line with the rows', which would all fall in the default partition. */
const TEXT_BOUND = /^FOR VALUES FROM .*[( ]'(?!-?[\d.]+'|\d{4}-\d\d-\d\d)/;

/** That a row has a partition to go to. */
function boundsCheck(family: readonly RelationRow[], columns: readonly Column[]): Check[] {
  const isByText = family.some(({ bound }) => TEXT_BOUND.test(bound ?? ''));
  const leastBytes = isByText ? Infinity : LEAST_DEFAULT_SHARE * sum(family.map(({ bytes }) => bytes));
  const leaves = family.filter(
    ({ kind, bound, bytes }) => kind === 'r' && bound && (bound !== 'DEFAULT' || bytes > leastBytes),
  );
  const sql = leaves
    .map(({ boundCheck }) => boundCheck?.replace(/satisfies_hash_partition\(([^()]|\([^()]*\))*\)/g, 'true') ?? 'true')
    .join(' OR ');
  const named = columnsIn(sql, columns, 'postgres');
  return named.length > 0 ? [{ name: 'partitions', sql, columns: named, isBounds: true }] : [];
}

const indexFrom = ({ name, keys, isUnique, where, method, definition }: IndexRow): Index => ({
  name,
  keys: keys.map((key) => ({ ...key, column: key.column ?? undefined })),
  isUnique,
  where: where ?? undefined,
  method,
  hasEqualNulls: definition.includes(' NULLS NOT DISTINCT'),
});

/** Partitions repeat one another's keys and indexes under other names. */
const withoutRepeats = <T extends { name: string }>(items: T[]): T[] =>
  groupsOf(items, (item) => JSON.stringify({ ...item, name: '' })).map(([first]) => first);

/** Also gives the rows that each table was made from: its own, and its partitions'. */
export function catalogFrom(rows: CatalogRows): { catalog: Catalog; families: Map<Table, RelationRow[]> } {
  const types = new Map(rows.types.map((type) => [type.oid, type]));
  const rootOf = new Map(rows.relations.map(({ oid, root }) => [oid, root]));
  const byRoot = <T extends { relation: string }>(all: T[]): Map<string | undefined, T[]> =>
    Map.groupBy(all, ({ relation }) => rootOf.get(relation));
  const [constraints, indexes] = [byRoot(rows.constraints), byRoot(rows.indexes)];
  const columns = Map.groupBy(rows.columns, ({ relation }) => relation);
  const roots = rows.relations.filter(({ oid, root }) => oid === root && columns.has(oid));
  const namesakes = Map.groupBy(roots, ({ name }) => name);
  const giveName = nameGiver();
  const relations = new Map(
    roots.map(({ oid, schema, name, sql }): [string, Relation] => {
      const isShared = namesakes.get(name)!.length > 1;
      const id = giveName(isShared && schema !== 'public' ? `${schema}_${name}` : name);
      const postgres = isShared && schema === 'public' ? `public.${sql}` : sql;
      const own = columns.get(oid)!.map((row) => columnFrom(types, row));
      return [oid, { id, schema, name, sql: { postgres, sqlite: quoteName(id) }, columns: own }];
    }),
  );

  const families = new Map<Table, RelationRow[]>();
  for (const { oid } of roots.filter(({ query }) => query === null)) {
    const relation = relations.get(oid)!;
    const family = rows.relations.filter(({ root }) => root === oid);
    const all = constraints.get(oid) ?? [];
    const own = all.filter((each) => each.relation === oid);
    const foreignKeys = all
      .filter(({ kind, parent }) => kind === 'f' && relations.has(rootOf.get(parent)!))
      .map(({ name, columns, parent, parentColumns, definition, isEnforced }) => ({
        name,
        columns,
        parent: relations.get(rootOf.get(parent)!)!.id,
        parentColumns,
        actions: definition.match(ACTIONS)?.join(' ') ?? '',
        isIdle: !isEnforced,
      }));
    const table: Table = {
      ...relation,
      primaryKey: own.find(({ kind }) => kind === 'p')?.columns ?? [],
      foreignKeys: withoutRepeats(foreignKeys),
      indexes: withoutRepeats(
        (indexes.get(oid) ?? []).filter((each) => !each.isPrimary || each.relation !== oid).map(indexFrom),
      ),
      checks: [
        ...columns.get(oid)!.flatMap((row) => domainChecks(types, row)),
        ...own.flatMap(({ name, check, columns, isEnforced }) =>
          check && isEnforced ? { name, sql: check, columns } : [],
        ),
        ...boundsCheck(family, relation.columns),
      ],
      rows: 0,
    };
    families.set(table, family);
  }
  const views = roots.flatMap(({ oid, query, kind }) =>
    query === null
      ? []
      : { ...relations.get(oid)!, query, isMaterialized: kind === 'm', indexes: indexes.get(oid)?.map(indexFrom) },
  );
  return { catalog: { dialect: 'postgres', tables: [...families.keys()], views }, families };
}

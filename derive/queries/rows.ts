// Which row each variable comes from. Values that a statement compares with one table come from one row of it, so
// that it finds that row.
import { groupsOf, mean, unique } from '../../core/base/collections.ts';
import { median } from '../../core/base/statistics.ts';
import { forEachDialect } from '../../core/databases/index.ts';
import { columnOf, quoteName, type Catalog, type Column, type Relation } from '../catalog.ts';
import type { Part, Row } from './draws.ts';
import { checksOn, foreignKeysOf, isInUniqueKey, isKey, tableOf } from './keys.ts';
import { literalOf, typeOf, type Texts } from './literals.ts';
import { keyNamedBy } from './conditions.ts';
import { textOf } from './shapes.ts';
import { comparedSql, knownIn, type Mention, type Query } from './statements.ts';
import { isTable } from '../translation/tree.ts';
import { isUpsert, updatesOnConflict, type Variable, type Variables } from './variables.ts';

/** What one statement asks of one row. */
interface Wish extends Omit<Row, 'parts' | 'seen'> {
  members: [Mention, Part][];
  /** The lowest is met first, and a later one takes what is left. */
  rank: number;
  isEven?: boolean;
}

const RANKS = { newCombination: 0, byKey: 1, parent: 2, byOther: 3, pattern: 4 };
const USUAL_TERM_LENGTH = 4;
const USUAL_RANGE_SHARE = 0.01;
const FARTHEST_TIMES = { min: "'1900-01-01 00:00:00'", max: "'2200-01-01 00:00:00'" };

const plain = (column: Column, mayBeNull?: boolean): Part => ({
  sql: quoteName(column.name),
  name: column.name,
  type: column,
  mayBeNull,
});

function partFor(mention: Mention, query: Query): Part {
  const part = {
    sql: comparedSql(mention, query),
    forSqlite: comparedSql(mention, query, 'sqlite'),
    name: mention.column!.name,
    type: typeOf(mention),
  };
  if (mention.isElement) return { ...part, sql: `${part.sql}[1]`, forSqlite: `(${part.forSqlite} ->> 0)` };
  if (mention.role !== 'pattern') return part;
  const known = knownIn(mention);
  const isOpen = (end: RegExp): boolean => known.length === 0 || mean(known.map((text) => +end.test(text))) > 0.5;
  const [atStart, atEnd] = mention.isPart ? [false, false] : [isOpen(/^%/), isOpen(/%$/)];
  const length = Math.ceil(median(known.map((text) => text.replaceAll('%', '').length))) || USUAL_TERM_LENGTH;
  const patternOf = (sql: string): string => {
    const text = `CAST(${sql} AS text)`;
    const term = atEnd || mention.isPart ? `substr(${text}, 1, ${length})` : text;
    return `(${[atStart && "'%'", term, atEnd && "'%'"].filter(Boolean).join(' || ')})`;
  };
  return {
    ...part,
    sql: patternOf(part.sql),
    forSqlite: patternOf(part.forSqlite),
    name: `${part.name} like`,
  };
}

/** Beside an equality a bound lets every row through. A pair of bounds holds as many values as in the log, or 1 %. */
function boundWishes(bounds: readonly Mention[], hasEquality: boolean, query: Query): Wish[] {
  return groupsOf(bounds, (mention) => comparedSql(mention, query)).map((group) => {
    const { relation } = group[0].use!;
    const [low, high] = ['low', 'high'].map((role) => group.find((mention) => mention.role === role));
    const widths =
      low?.logged.map((text, at) => Number(high?.logged[at]) - Number(text)).filter(Number.isInteger) ?? [];
    const width = Math.max(
      1,
      Math.round(median(widths) || (isTable(relation) ? relation.rows * USUAL_RANGE_SHARE : 1)),
    );
    const members = group.map((mention): [Mention, Part] => {
      const part = partFor(mention, query);
      const { name, type } = part;
      const over = (make: (sql: string) => string, suffix: string): [Mention, Part] => [
        mention,
        {
          sql: make(part.sql),
          forSqlite: make(part.forSqlite ?? part.sql),
          name: `${name} ${suffix}`,
          type,
          mayBeNull: true,
        },
      ];
      // A DELETE must spare the rows that other scripts draw.
      const end = (mention.role === 'low') === hasEquality ? 'min' : 'max';
      // Other scripts write the time, which may lie outside that of every loaded row.
      const isFarthest = type.kind.startsWith('timestamp') && query.verb !== 'delete';
      if (hasEquality || query.verb === 'delete')
        return over((sql) => (isFarthest ? FARTHEST_TIMES[end] : `${end}(${sql})`), mention.role);
      return low && mention === high
        ? over((sql) => `lead(${sql}, ${width}, ${sql}) OVER (ORDER BY ${sql})`, 'high')
        : [mention, part];
    });
    return { relation, members, filters: [], rank: RANKS.byOther, isEven: true };
  });
}

function filtersOf(mentions: readonly Mention[], query: Query): Texts[] {
  const constants = mentions.filter(({ role, constant, member }) => role === 'equal' && constant && !member);
  return groupsOf(constants, (mention) => comparedSql(mention, query)).map((group) =>
    forEachDialect((dialect) => {
      const literals = group.map((mention) => literalOf(typeOf(mention), textOf(mention.constant!))[dialect]);
      return `${comparedSql(group[0], query, dialect)} IN (${literals.join(', ')})`;
    }),
  );
}

/** An UPDATE that gave this column another row's value could break a constraint. */
const isTiedToItsRow = (relation: Relation, column: Column): boolean =>
  isInUniqueKey(relation, column) ||
  [...checksOn(relation, column), ...foreignKeysOf(relation, column)].some(({ columns }) => columns.length > 1);

function readWishes(query: Query): Wish[] {
  const compared = query.mentions.filter(({ column, role }) => column && role !== 'written' && role !== 'step');
  return groupsOf(compared, ({ use }) => use).flatMap((ofUse) => {
    const { relation } = ofUse[0].use!;
    const having = (...roles: Mention['role'][]): Mention[] =>
      ofUse.filter(({ role, constant }) => roles.includes(role) && !constant);
    const filters = filtersOf(ofUse, query);
    const tied =
      query.verb === 'update' && ofUse[0].use === query.tree.target && keyNamedBy(query)
        ? query.mentions.filter(
            ({ role, column, constant }) => role === 'written' && !constant && isTiedToItsRow(relation, column!),
          )
        : [];
    // `a = $1 OR a = $2` names two rows.
    const matches = having('equal', 'pattern', 'contained');
    const placeOf = (mention: Mention): number =>
      matches.filter((each) => comparedSql(each, query) === comparedSql(mention, query)).indexOf(mention);
    const rows = groupsOf(matches, placeOf).map((group, at): Wish => {
      const keysFirst = group.toSorted(
        (a, b) => +isInUniqueKey(relation, b.column!) - +isInUniqueKey(relation, a.column!),
      );
      const members = keysFirst.map((mention): [Mention, Part] => [mention, partFor(mention, query)]);
      if (at === 0) members.push(...tied.map((mention): [Mention, Part] => [mention, plain(mention.column!, true)]));
      const hasKey = group.some(({ column, role }) => role === 'equal' && isKey(relation, column!));
      return { relation, members, filters, rank: hasKey ? RANKS.byKey : RANKS.byOther };
    });
    const others = having('unequal').map((mention): Wish => ({
      relation,
      members: [[mention, partFor(mention, query)]],
      filters: [],
      rank: RANKS.pattern,
    }));
    return [...rows, ...others, ...boundWishes(having('low', 'high'), having('equal').length > 0, query)];
  });
}

function writeWishes(query: Query, catalog: Catalog): Wish[] {
  const written = query.mentions.filter(({ role, constant }) => role === 'written' && !constant);
  return groupsOf(written, ({ row, use }) => `${use!.alias} ${row}`).flatMap((group) => {
    const { relation } = group[0].use!;
    const own = (mentions: Mention[], mayBeNull: boolean): Wish['members'] =>
      mentions.map((mention) => [mention, plain(mention.column!, mayBeNull)]);
    const keysOf = ({ column }: Mention): ReturnType<typeof foreignKeysOf> => foreignKeysOf(relation, column!);
    const isInsert = group[0].row !== undefined;
    const inKey = group.filter(({ column }) => isInsert && isInUniqueKey(relation, column!));
    const parents = unique(group.flatMap(keysOf)).map((key): Wish => {
      const parent = tableOf(catalog, key.parent);
      const mentions = group.filter(({ column }) => key.columns.includes(column!.name));
      const members = mentions.map((mention): [Mention, Part] => [
        mention,
        plain(columnOf(parent, key.parentColumns[key.columns.indexOf(mention.column!.name)]!)),
      ]);
      // Drawn evenly from the parents, a combination is most often a new one.
      const isCombination = isUpsert(query) && mentions.some((mention) => inKey.includes(mention));
      const rank = (isCombination ? RANKS.newCombination : RANKS.parent) - (members.length > 1 ? 1.5 : 0);
      return { relation: parent, members, filters: [], rank, isEven: isCombination && !updatesOnConflict(query) };
    });
    // Foreign keys that share a column agree only as they do in a row of this table.
    const hasOverlap = group.some((mention) => keysOf(mention).length > 1);
    const overlapping = own(
      group.filter((mention) => hasOverlap && keysOf(mention).length > 0),
      true,
    );
    const existing = own(
      inKey.filter((mention) => updatesOnConflict(query) && keysOf(mention).length === 0),
      false,
    );
    return [
      { relation, members: overlapping, filters: [], rank: RANKS.newCombination - 2 },
      ...parents,
      { relation, members: existing, filters: [], rank: RANKS.byOther },
      {
        relation,
        members: own(
          group.filter((mention) => keysOf(mention).length === 0),
          true,
        ),
        filters: [],
        rank: RANKS.pattern,
        isPattern: true,
      },
    ];
  });
}

/** The rows to draw, and for each variable that is still unsettled, its row and its part of it. */
export function rowsFor(
  queries: readonly Query[],
  variables: Variables,
  catalog: Catalog,
): { rows: Row[]; places: Map<Variable, [Row, number]> } {
  const rows: Row[] = [];
  const places = new Map<Variable, [Row, number]>();
  const wishes = queries.flatMap((query) => [...readWishes(query), ...writeWishes(query, catalog)]);
  for (const { members, isEven, ...wish } of wishes.sort(
    (a, b) => a.rank - b.rank || b.members.length - a.members.length,
  )) {
    const drawnBefore = members.map(([mention, part]) => {
      const [row, at = 0] = places.get(variables.of(mention)) ?? [];
      return !wish.isPattern && row?.relation === wish.relation && row.parts[at]!.sql === part.sql ? row : undefined;
    });
    const row = drawnBefore.find(Boolean) ?? { ...wish, parts: [], seen: [] };
    for (const [mention, part] of members) {
      const variable = variables.of(mention);
      if (variable.sql ?? variable.source ?? places.has(variable)) continue;
      if (variables.isReplayed(variable)) continue;
      if (row.parts.length === 0 && !isEven && !wish.isPattern && mention.role !== 'pattern')
        row.seen = knownIn(mention);
      places.set(variable, [row, row.parts.push(part) - 1]);
    }
    if (row.parts.length > 0 && !rows.includes(row)) rows.push(row);
  }
  return { rows, places };
}

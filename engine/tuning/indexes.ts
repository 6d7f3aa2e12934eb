// Indexes that might serve a statement, read from its conditions and its order. Only a measurement says if they do.
import { createHash } from 'node:crypto';
import { scanSync, type Node, type RangeVar } from 'libpg-query';
import { quoteName } from '../../core/base/sql-quotes.ts';
import { unique } from '../../core/base/collections.ts';
import type { Dialect } from '../../core/databases/index.ts';
import type { Statement } from '../../core/script/statement.ts';
import type { Candidate } from '../../core/tuning/tuning.ts';
import type { TableKeys } from '../../workers/messages.ts';
import { allAs, as, callIn, conjunctsOf, joinedIn, operationIn, uncast, wordsIn } from '../sql/nodes.ts';
import { loadParsers, parse, SyntaxMistake } from '../sql/parse.ts';
import { walk } from '../sql/walk.ts';

const MOST_COLUMNS = 4;
/** With its ending, it fits PostgreSQL's 63 bytes. */
const LONGEST_STEM = 50;
/** From this kind of keyword on, a column cannot be named by one without quotes. */
const RESERVED_FROM = 3;
const RANGES = ['<', '<=', '>', '>=', 'BETWEEN'];

type Source = RangeVar;

/** What a SELECT, an UPDATE and a DELETE have of these. */
interface Query {
  relation?: RangeVar;
  fromClause?: Node[];
  usingClause?: Node[];
  whereClause?: Node;
  sortClause?: Node[];
}

/** A column, or `lower` or `upper` of one. */
interface Key {
  source: Source;
  column: string;
  wrapper?: string;
  isDescending?: boolean;
}

const same = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/** Every query at any depth. Each has tables and conditions of its own. */
function queriesIn(root: Node): Query[] {
  const queries: Query[] = [];
  walk(root, (kind, fields) => /^(Select|Update|Delete)Stmt$/.test(kind) && queries.push(fields));
  return queries;
}

/** For each table of a query: its equalities and then its order or range, and the same led by each column it is joined on. */
function keyListsOf(query: Query, tableOf: (source: Source) => TableKeys | undefined): Key[][] {
  const items = [...(query.fromClause ?? []), ...(query.usingClause ?? [])].flatMap(joinedIn);
  const sources = [...(query.relation ? [query.relation] : []), ...allAs('RangeVar', items)];
  function keyOf(expression: Node | undefined): Key | undefined {
    const call = callIn(expression);
    const wrapper = call?.name === 'lower' || call?.name === 'upper' ? call.name : undefined;
    const inner = wrapper && call?.args[0] ? uncast(call.args[0]) : expression;
    const [name, qualifier] = wordsIn(as('ColumnRef', inner)?.fields).reverse();
    for (const source of name === undefined ? [] : sources) {
      const column = tableOf(source)?.columns.find((each) => same(each, name!));
      if (column && (!qualifier || same(qualifier, source.alias?.aliasname ?? source.relname!)))
        return { source, column, wrapper };
    }
    return undefined;
  }

  const uses: Record<'equal' | 'joined' | 'range', Key[]> = { equal: [], joined: [], range: [] };
  const conditions = [query.whereClause, ...allAs('JoinExpr', items).map(({ quals }) => quals)];
  for (const conjunct of conditions.flatMap(conjunctsOf)) {
    const [test, isNull] = [operationIn(conjunct), as('NullTest', conjunct)];
    const operator = test?.sign ?? '=';
    const tested = isNull?.nulltesttype === 'IS_NULL' ? isNull.arg : as('SubLink', conjunct)?.testexpr;
    const sides = test ? [test.left, test.right] : [tested];
    sides.forEach((side, at) => {
      const key = keyOf(side);
      const isJoin = as('ColumnRef', sides[1 - at]) !== undefined;
      if (key && operator === '=') uses[isJoin ? 'joined' : 'equal'].push(key);
      else if (key && RANGES.includes(operator)) uses.range.push(key);
    });
  }
  const order = allAs('SortBy', query.sortClause).map(({ node, sortby_dir }) => {
    const key = keyOf(node);
    return key && { ...key, isDescending: sortby_dir === 'SORTBY_DESC' };
  });

  return sources.flatMap((source) => {
    const own = (keys: Key[]): Key[] => keys.filter((key) => key.source === source);
    const sorted = order.every((key) => key?.source === source) ? (order as Key[]) : [];
    // An index is read backwards as well as forwards, so only a mixed order needs its directions.
    const isMixed = unique(sorted.map(({ isDescending }) => isDescending)).length > 1;
    const tails = [own(uses.range).slice(0, 1), sorted.map((key) => (isMixed ? key : { ...key, isDescending: false }))];
    const present = tails.filter((tail) => tail.length > 0);
    const equal = own(uses.equal);
    const heads = [equal, ...own(uses.joined).map((key) => [key, ...equal])];
    return heads
      .filter((head) => !isUnique(head, tableOf(source)))
      .flatMap((head) => (present.length > 0 ? present : [[]]).map((tail) => withoutRepeats([...head, ...tail])))
      .filter((keys) => keys.length > 0 && !isIndexed(keys, equal.length, tableOf(source)!));
  });
}

const withoutRepeats = (keys: Key[]): Key[] =>
  keys.filter((key, at) => keys.findIndex(({ column }) => column === key.column) === at).slice(0, MOST_COLUMNS);

const isUnique = (keys: readonly Key[], table: TableKeys | undefined): boolean =>
  table?.indexes.some(
    (index) => index.isUnique && index.columns.every((name) => keys.some((key) => key.column === name && !key.wrapper)),
  ) ?? false;

/** The first `equalCount` columns may come in any order. */
function isIndexed(keys: readonly Key[], equalCount: number, { indexes }: TableKeys): boolean {
  const normal = (columns: string[]): string =>
    JSON.stringify([columns.slice(0, equalCount).sort(), columns.slice(equalCount, keys.length)]);
  const wanted = normal(keys.map(({ column, wrapper }) => (wrapper ? `${wrapper}(${column})` : column)));
  return indexes.some(({ columns }) => normal(columns) === wanted);
}

/** Where the words do not say all that `id` does, a hash keeps two indexes from having one name. */
function indexName(words: readonly string[], id: string): string {
  const plain = words.join('_').toLowerCase().replace(/\W/g, '_').replace(/^\d/, '_$&');
  const isTelling = plain.length <= LONGEST_STEM && /^[\w(), ]+$/.test(id) && !id.includes(' DESC');
  const hash = createHash('sha256').update(id).digest('hex').slice(0, 6);
  return `${plain.slice(0, LONGEST_STEM)}${isTelling ? '' : `_${hash}`}_tuned`;
}

function candidateFor(
  keys: readonly Key[],
  { text, line, source: script }: Statement,
  table: TableKeys,
  hasNamesake: boolean,
): Candidate {
  // SQLite has keywords of its own, to which the statement must have given quotes.
  const isBare = (name: string): boolean =>
    /^[a-z_][a-z\d_]*$/.test(name) &&
    scanSync(name).tokens[0]!.keywordKind < RESERVED_FROM &&
    !['"', '`'].some((mark) => text.toLowerCase().includes(mark + name + mark));
  const written = (name: string): string => (isBare(name) ? name : quoteName(name));
  const listed = (spell: (name: string) => string): string =>
    keys
      .map(({ column, wrapper, isDescending }) =>
        [wrapper ? `${wrapper}(${spell(column)})` : spell(column), isDescending ? ' DESC' : ''].join(''),
      )
      .join(', ');
  const { schemaname } = keys[0]!.source;
  const words = [table.name, ...keys.flatMap(({ column, wrapper }) => [wrapper ?? [], column].flat())];
  const id = `${hasNamesake && schemaname ? `${schemaname}.` : ''}${table.name}(${listed(String)})`;
  const index = indexName(words, id);
  const on = [schemaname && schemaname !== 'main' ? written(schemaname) : [], written(table.name)].flat().join('.');
  return {
    id,
    kind: 'index',
    sql: `CREATE INDEX ${index} ON ${on} (${listed(written)});`,
    reason: `Line ${line} of ${script} finds or sorts rows by it.`,
    cost: `Disk space, and time for each write to ${table.name}.`,
    // A plan names each partition's own index, so only a measurement can tell if this one is used.
    index: table.isPartitioned ? undefined : index,
  };
}

/** In the order of the statements. One that does not parse gives none. */
export async function proposeIndexes(
  statements: readonly Statement[],
  tables: readonly TableKeys[],
  dialect: Dialect,
): Promise<Candidate[]> {
  await loadParsers();
  const tableOf = ({ relname = '', schemaname }: Source): TableKeys | undefined => {
    const within = tables.filter(({ schema }) => !schema || !schemaname || schema === schemaname);
    return within.find(({ name }) => name === relname) ?? within.find(({ name }) => same(name, relname));
  };
  const proposed = statements.flatMap((statement) => {
    let tree: Node;
    try {
      tree = parse(statement.pieces.join('$1'), dialect);
    } catch (error) {
      if (!(error instanceof SyntaxMistake)) throw error;
      return [];
    }
    return queriesIn(tree)
      .flatMap((query) => keyListsOf(query, tableOf))
      .map((keys) => {
        const table = tableOf(keys[0]!.source)!;
        const hasNamesake = tables.some((each) => each !== table && each.name === table.name);
        return candidateFor(keys, statement, table, hasNamesake);
      });
  });
  return proposed.filter(({ id }, at) => proposed.findIndex((each) => each.id === id) === at);
}

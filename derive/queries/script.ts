// One kind of transaction as a script for each database.
import { mean, unique } from '../../core/base/collections.ts';
import { forEachDialect, type Dialect } from '../../core/databases/index.ts';
import { withReturning } from '../../engine/sql/edits.ts';
import { as } from '../../engine/sql/nodes.ts';
import { quoteName, type Catalog } from '../catalog.ts';
import { drawRows, numbered, wordOf, type Ask } from './draws.ts';
import { checksOn, foreignKeysOf, isIndexed, isInUniqueKey } from './keys.ts';
import { literalOf, onBoth, standInFor, typeOf, type Texts } from './literals.ts';
import { keyNamedBy, madeRepeatable } from './repeatable.ts';
import { rowsFor } from './rows.ts';
import { textOf } from './shapes.ts';
import { knownIn, type Context, type Mention, type Query } from './statements.ts';
import { spelled } from './spelling.ts';
import { isNarrow, isUpsert, Variables, type Variable } from './variables.ts';

/** A text is BEGIN, COMMIT, ROLLBACK or about a savepoint. */
export type Step = Query | string;

export interface Script {
  sql: Texts;
  /** The same in one transaction that is rolled back, with each UPDATE showing what it wrote. */
  rehearsal: Texts;
  remarks: string[];
  thinned: string[];
  /** It reads and then writes, and only the port's BEGIN IMMEDIATE keeps that from failing on SQLite. */
  needsImmediate: boolean;
  /** Why the other dialect is only a copy of the source's, for the user to edit. */
  unwritten?: string;
}

const LOGGED_TUPLES = 50;
/** 62 to this power leaves no chance of a repeat. */
const SHORTEST_RANDOM_KEY = 12;
const HIGHEST_SMALLINT = 32767;
const USUAL_KEY_LENGTH = 24;
const LONGEST_RANDOM_TEXT = 32;
const CONTROL = /^(begin|start|commit|end|abort|rollback(?!.* to ))/i;

const widthOf = (mention: Mention, usual: number): number =>
  Math.min(mention.column!.length ?? Infinity, Math.round(mean(knownIn(mention).map(({ length }) => length))) || usual);

async function newKey(mention: Mention, ask: Ask): Promise<string> {
  const { column, use } = mention as Required<Mention>;
  const [name, table] = [quoteName(column.name), use.relation.sql.postgres];
  if (column.kind === 'integer' || column.kind === 'decimal') {
    const highest = (await ask(`SELECT ceil(max(${name})::numeric) FROM ${table}`))?.[0] ?? 0;
    return isNarrow(column)
      ? `random(${Math.min(Number(highest) + 1, HIGHEST_SMALLINT)}, ${HIGHEST_SMALLINT})`
      : `${highest} + sequence()`;
  }
  const example = knownIn(mention)[0] ?? (await ask(`SELECT ${name} FROM ${table} LIMIT 1`))?.[0] ?? '';
  if (column.kind === 'uuid' || /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(example))
    return example[14] === '7' && knownIn(mention).length > 0 ? 'uuid_v7()' : 'uuid()';
  const { length = Infinity } = column;
  if (length < SHORTEST_RANDOM_KEY) return isNarrow(column) ? `random_text(${length})` : "concat('~', sequence())";
  if (example.includes('@') && length >= 2 * SHORTEST_RANDOM_KEY) return "concat('new', sequence(), '@example.com')";
  return `random_text(${Math.max(SHORTEST_RANDOM_KEY, widthOf(mention, Math.min(length, example.length || USUAL_KEY_LENGTH)))})`;
}

/** What needs no row to copy from: the time, or free text of the logged width. */
function madeUp(mention: Mention): string | undefined {
  const { column, use, role } = mention;
  if (role !== 'written' || checksOn(use!.relation, column!).length + foreignKeysOf(use!.relation, column!).length > 0)
    return undefined;
  if (column!.kind.startsWith('timestamp')) return 'now()';
  const known = knownIn(mention);
  const isFree =
    column!.kind === 'text' &&
    !column!.choices &&
    !isIndexed(use!.relation, column!) &&
    !isInUniqueKey(use!.relation, column!);
  if (!isFree || unique(known).length < Math.min(5, known.length / 2 + 1) || /^[[{]/.test(known[0]!)) return undefined;
  const width = widthOf(mention, 1);
  return width <= LONGEST_RANDOM_TEXT ? `random_text(${width})` : `concat(random_text(8), lorem(${width - 8}))`;
}

/** Gives every variable its SQL. Returns the lines that must come before the statements. */
async function settle(
  queries: readonly Query[],
  variables: Variables,
  { catalog, isCopy }: Context,
  ask: Ask,
): Promise<{ lines: Texts[]; thinned: string[] }> {
  const lines: Texts[] = [];
  const names = new Set<string>();
  const set = (variable: Variable, name: string, expression: string): void => {
    const free = expression === 'now()' ? 'now' : numbered(`new_${wordOf(name)}`, names);
    const line = `\\set ${free} ${expression}`;
    if (!lines.some(({ sqlite }) => sqlite === line)) lines.push(onBoth(line));
    variable.sql = onBoth(`:${free}`);
  };
  const open = (query: Query): Mention[] =>
    query.mentions.filter((mention) => !mention.constant && !variables.of(mention).sql);

  for (const query of queries) {
    for (const mention of open(query)) {
      const variable = variables.of(mention);
      const { role, column, use } = mention;
      if (role !== 'written' || variable.sql) continue;
      const renames =
        query.verb === 'update' &&
        isInUniqueKey(use!.relation, column!) &&
        !keyNamedBy(query) &&
        column!.kind === 'text';
      const expression =
        variable.source === 'new' || renames
          ? await newKey(mention, ask)
          : variable.mentions.every(madeUp) && madeUp(mention);
      if (expression) set(variable, column!.name, expression);
      if (expression && column!.kind === 'bytes')
        variable.sql = { ...variable.sql!, sqlite: `CAST(${variable.sql!.sqlite} AS BLOB)` };
    }
    // On the user's own rows, the logged ranges and searches are the truest.
    const logged = open(query).filter(
      (mention) =>
        isCopy &&
        query.verb === 'select' &&
        !/^(un)?equal$/.test(mention.role) &&
        variables.of(mention).mentions.length === 1 &&
        mention.logged.every((text) => typeof text === 'string'),
    );
    if (logged.length === 0) continue;
    const prefix = `${numbered('logged', names)}_`;
    logged.forEach((mention, at) => (variables.of(mention).sql = onBoth(`:${prefix}column${at + 1}`)));
    const tuples = (dialect: Dialect): string[] =>
      logged[0]!.logged
        .slice(0, LOGGED_TUPLES)
        .map(
          (_, sample) => `(${logged.map((each) => literalOf(typeOf(each), each.logged[sample]!)[dialect]).join(', ')})`,
        );
    const columns = logged.map((_, at) => `column${at + 1}`).join(', ');
    lines.push(
      forEachDialect(
        (dialect) => `SELECT ${columns} FROM (VALUES ${tuples(dialect).join(', ')}) AS logged \\draw ${prefix}`,
      ),
    );
  }

  const { rows, places } = rowsFor(queries, variables, catalog);
  for (const [{ mentions }, [row, at]] of places)
    if (mentions.some(({ role, column }) => role === 'written' && !column!.isNullable))
      row.parts[at]!.mayBeNull = false;
  const drawn = await drawRows(rows, ask);
  lines.unshift(...drawn.lines);
  for (const [variable, [row, at]] of places) {
    const name = drawn.variables.get(row)?.[at];
    if (!name) continue;
    variable.sql = {
      postgres: `:${name}`,
      sqlite: row.parts[at]!.type.kind === 'bytes' ? `unhex(:${name})` : `:${name}`,
    };
    const [{ role, logged, column }, ...others] = variable.mentions as [Mention];
    const nullPercent = Math.round(100 * mean(logged.map((text) => +(text === null))));
    if (role === 'written' && others.length === 0 && nullPercent > 0 && !row.isPattern && column!.kind !== 'bytes')
      set(variable, column!.name, `CASE WHEN random(1, 100) > ${nullPercent} THEN :${name} END`);
  }
  return { lines, thinned: drawn.thinned };
}

function controlSql(text: string, takesLock: boolean, { dialect }: Catalog): Texts {
  if (!CONTROL.test(text)) return onBoth(text);
  if (!/^(begin|start)/i.test(text)) return onBoth(/^(commit|end)/i.test(text) ? 'COMMIT' : 'ROLLBACK');
  // The source's own database gets the application's BEGIN, with its isolation level or its way of locking.
  return dialect === 'sqlite'
    ? { sqlite: text, postgres: 'BEGIN' }
    : { sqlite: takesLock ? 'BEGIN IMMEDIATE' : 'BEGIN', postgres: text };
}

export async function scriptOf(steps: readonly Step[], context: Context, ask: Ask): Promise<Script> {
  const { catalog } = context;
  const own = steps.filter((step) => typeof step !== 'string');
  const variables = new Variables(own, catalog);
  const queries = madeRepeatable(own, variables, catalog);
  const added = queries.slice(0, queries.length - own.length);
  // In one transaction, an added row costs no flush of its own.
  const [first, ...rest] = added.length > 0 && steps.length === 1 ? ['BEGIN', ...steps, 'COMMIT'] : steps;
  const { lines, thinned } = await settle(queries, variables, context, ask);

  const endings = new Map<Query, string>();
  const prefixes = new Set<string>();
  for (const variable of unique(queries.flatMap(({ mentions }) => mentions.map((mention) => variables.of(mention))))) {
    if (typeof variable.source !== 'object') continue;
    const { returnedBy: insert, column } = variable.source;
    const { relation } = insert.tree.target!;
    const prefix =
      /\S+$/.exec(endings.get(insert) ?? '')?.[0] ?? `${numbered(`made_${wordOf(relation.id)}`, prefixes)}_`;
    const name = /^\w+$/.test(column.name) ? column.name : wordOf(column.name);
    const returned = `${quoteName(column.name)} AS ${quoteName(name)}`;
    const returnsItAlone = new RegExp(
      String.raw`( returning (?:[\w"]+\.)*"?${column.name.replace(/\W/g, '.')}"?)?$`,
      'i',
    );
    insert.sql = insert.sql.replace(returnsItAlone, '');
    insert.sql += `${/ returning /i.test(insert.sql) ? ',' : ' RETURNING'} ${returned}`;
    const isOneRow =
      !isUpsert(insert) &&
      (as('SelectStmt', as('InsertStmt', insert.tree.root)!.selectStmt) ?? { valuesLists: [0] }).valuesLists?.length ===
        1;
    if (!isOneRow)
      lines.push(
        forEachDialect(
          (dialect) => `SELECT ${returned} FROM ${relation.sql[dialect]} ORDER BY 1 LIMIT 100 \\draw ${prefix}`,
        ),
      );
    endings.set(insert, ` \\${isOneRow ? 'gset' : 'aset'} ${prefix}`);
    variable.sql = onBoth(`:${prefix}${name}`);
  }

  const valueOf = (mention: Mention): Texts => {
    if (mention.constant) return literalOf(typeOf(mention), textOf(mention.constant));
    const isOptionalKey = mention.role === 'written' && mention.column!.isNullable;
    const settled = variables.of(mention).sql ?? (isOptionalKey ? onBoth('NULL') : undefined);
    if (settled) return settled;
    const standIn = standInFor(mention);
    queries
      .find(({ mentions }) => mentions.includes(mention))!
      .remarks.push(`${standIn[catalog.dialect]} stands in for a value that no row could give. Check that it fits.`);
    return standIn;
  };
  const takesLock = queries.some(({ verb, sql }) => verb !== 'select' || /\bfor (no key )?update\b/i.test(sql));
  const [body, rehearsed] = [[...lines], [...lines, onBoth('BEGIN;')]];
  let unwritten: string | undefined;
  // On SQLite such a transaction fails at once if another has written since its read, unless it began IMMEDIATE.
  const readsThenWrites = own[0]?.verb === 'select' && own.some(({ verb }) => verb !== 'select');
  // An added row would take the write lock first, and hide that failure.
  const addsBefore = readsThenWrites && catalog.dialect === 'sqlite';
  for (const step of addsBefore ? [...added, first!, ...rest] : [first!, ...added, ...rest]) {
    if (typeof step === 'string') {
      body.push(forEachDialect((dialect) => `${controlSql(step, takesLock, catalog)[dialect]};`));
      if (!CONTROL.test(step)) rehearsed.push(body.at(-1)!);
      continue;
    }
    const { sql, unwritten: problem, isSequence } = spelled(step, valueOf, endings.get(step));
    unwritten ??= problem;
    const { targetList = [], fromClause, returningClause } = as('UpdateStmt', step.tree.root) ?? {};
    const changed = targetList.map((each) =>
      quoteName(step.tree.columnIn(step.tree.target!.relation, as('ResTarget', each)!.name!)?.name ?? ''),
    );
    const isSilent = changed.length > 0 && !fromClause && !returningClause;
    const shown = isSilent ? withReturning(step.sql, catalog.dialect, changed.join(', ')) : step.sql;
    const isAlone = isSequence && !steps.some((each) => typeof each === 'string');
    body.push(
      ...unique(step.remarks).map((remark) => onBoth(`-- ${remark.replace(/\s+/g, ' ')}`)),
      isAlone ? { ...sql, sqlite: `BEGIN IMMEDIATE;\n${sql.sqlite}\nCOMMIT;` } : sql,
    );
    rehearsed.push(spelled({ ...step, sql: shown }, valueOf, endings.get(step)).sql);
  }
  // A foreign key that waits for COMMIT must be checked too.
  rehearsed.push({ sqlite: 'ROLLBACK;', postgres: 'SET CONSTRAINTS ALL IMMEDIATE;\nROLLBACK;' });
  const joined = (texts: Texts[]): Texts =>
    forEachDialect((dialect) => texts.map((text) => `${text[dialect]}\n`).join(''));
  return {
    sql: joined(body),
    rehearsal: joined(rehearsed),
    remarks: unique(queries.flatMap(({ remarks }) => remarks)),
    thinned,
    needsImmediate: readsThenWrites && catalog.dialect === 'postgres',
    unwritten,
  };
}

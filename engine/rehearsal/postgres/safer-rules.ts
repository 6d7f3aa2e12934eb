// The known ways to make one statement's change without holding a lock for as long as the work takes.
import type { AlterTableCmd, Constraint, Node, RangeVar } from 'libpg-query';
import { quoteName } from '../../../core/base/sql-quotes.ts';
import type { ChangeStep } from '../../../core/modes/rehearsal/record.ts';
import { outerWords, tokenize } from '../../../core/script/tokens.ts';
import { offsetOf } from '../../sql/edits.ts';
import { allAs, as, nameIn, wordsIn } from '../../sql/nodes.ts';
import { parse } from '../../sql/parse.ts';
import { findAll } from '../../sql/walk.ts';

export interface Table {
  schema: string;
  bareName: string;
  isPartitioned: boolean;
  /** Its primary key as SQL, if that is one column. */
  key: string | null;
}

/** One that `queues` takes a lock that traffic would wait behind, though it holds it for no time. */
export interface Written {
  sql: string;
  queues: boolean;
}

export interface Given {
  sql: string;
  step: Pick<ChangeStep, 'ms' | 'queuedMs' | 'rewrote'>;
  /** Those that were there before the change. Traffic uses no others. */
  tables: readonly Table[];
}

const BATCH_ROWS = 1000;
const LEAST_BATCHED_MS = 100;
const LONGEST_NAME = 63;

const bare = (sql: string): Written => ({ sql, queues: false });
const queuing = (sql: string): Written => ({ sql, queues: true });
const named = (name: string): string => (/^[a-z]+(_[a-z\d]+)+$/.test(name) ? name : quoteName(name));

const tableOf = (relation: RangeVar | undefined, { tables }: Given): Table | undefined =>
  tables.find(({ bareName, schema }) => bareName === relation?.relname && schema === (relation.schemaname ?? schema));

/** A table's name as the statement spells it, and where that ends. */
function spelling({ location = 0, schemaname }: RangeVar, sql: string): { name: string; end: number } {
  const start = offsetOf(sql, location, 'postgres');
  const tokens = tokenize(sql.slice(start), 'postgres').filter(({ kind }) => kind !== 'space');
  const last = tokens[schemaname ? 2 : 0]!;
  const end = start + last.offset + last.text.length;
  return { name: sql.slice(start, end), end };
}

function afterWord(sql: string, wanted: RegExp, added: string): string {
  const { word, offset } = outerWords(sql, 'postgres').find((each) => wanted.test(each.word))!;
  return `${sql.slice(0, offset + word.length)} ${added}${sql.slice(offset + word.length)}`;
}

/** `write` gives the statement for a condition. Rows that are added meanwhile are left, as one statement leaves them. */
const inBatches = (table: string, key: string, write: (range: string) => string): Written =>
  bare(`DO $batches$
DECLARE
  batch_start ${table}.${key}%TYPE := (SELECT ${key} FROM ${table} ORDER BY 1 LIMIT 1);
  last_key ${table}.${key}%TYPE := (SELECT ${key} FROM ${table} ORDER BY 1 DESC LIMIT 1);
  batch_end ${table}.${key}%TYPE;
BEGIN
  WHILE batch_start <= last_key LOOP
    batch_end := coalesce((SELECT ${key} FROM ${table} WHERE ${key} >= batch_start ORDER BY 1 OFFSET ${BATCH_ROWS - 1} LIMIT 1), last_key);
    ${write(`${key} BETWEEN batch_start AND batch_end`)};
    COMMIT;
    batch_start := (SELECT ${key} FROM ${table} WHERE ${key} > batch_end ORDER BY 1 LIMIT 1);
  END LOOP;
END $batches$`);

function backfill(root: Node, given: Given): Written[] | undefined {
  const { sql, step } = given;
  const write = as('UpdateStmt', root) ?? as('DeleteStmt', root);
  const key = tableOf(write?.relation, given)?.key;
  if (!write || !key || write.withClause || step.ms - step.queuedMs < LEAST_BATCHED_MS) return undefined;
  const words = outerWords(sql, 'postgres');
  // Each batch would see what the ones before it wrote.
  const readsItself = findAll('RangeVar', root).filter(({ relname }) => relname === write.relation!.relname).length > 1;
  const setsKey = allAs('ResTarget', as('UpdateStmt', root)?.targetList).some(({ name }) =>
    [name, quoteName(name!)].includes(key),
  );
  if (readsItself || setsKey || words.some(({ word }) => word === 'returning')) return undefined;
  const { name } = spelling(write.relation!, sql);
  const alias = write.relation!.alias?.aliasname;
  const where = words.find(({ word }) => word === 'where')?.offset;
  const opening =
    where === undefined ? `${sql} WHERE` : `${sql.slice(0, where)}WHERE (${sql.slice(where + 5).trim()}) AND`;
  return [inBatches(name, key, (range) => `${opening} ${alias ? named(alias) : name}.${range}`)];
}

function concurrently(root: Node, given: Given): Written[] | undefined {
  const [create, drop, rebuild] = [as('IndexStmt', root), as('DropStmt', root), as('ReindexStmt', root)];
  const can =
    (create && tableOf(create.relation, given)?.isPartitioned === false) ||
    (drop?.removeType === 'OBJECT_INDEX' && drop.objects?.length === 1 && drop.behavior !== 'DROP_CASCADE') ||
    /INDEX$|TABLE$/.test(rebuild?.kind?.replace('REINDEX', '') ?? '');
  if (!can || outerWords(given.sql, 'postgres').some(({ word }) => word === 'concurrently')) return undefined;
  return [bare(afterWord(given.sql, /^(index|table)$/, 'CONCURRENTLY'))];
}

/** One action of an ALTER TABLE, as a statement of its own. */
interface Action {
  sql: string;
  command: AlterTableCmd;
  /** Up to the end of the table's name. */
  head: string;
  name: string;
  table: Table;
  step: Given['step'];
}

/** A valid check lets SET NOT NULL skip its scan. */
function notNull({ head, table }: Action, column: string): Written[] {
  const check = named(`${table.bareName}_${column}`.slice(0, LONGEST_NAME - '_is_set'.length) + '_is_set');
  return [
    queuing(`${head} ADD CONSTRAINT ${check} CHECK (${named(column)} IS NOT NULL) NOT VALID`),
    bare(`${head} VALIDATE CONSTRAINT ${check}`),
    queuing(`${head} ALTER COLUMN ${named(column)} SET NOT NULL`),
    queuing(`${head} DROP CONSTRAINT ${check}`),
  ];
}

/** As PostgreSQL would name it. Undefined where it would shorten that. */
function nameOf({ conname, contype, fk_attrs, keys, raw_expr }: Constraint, { bareName }: Table): string | undefined {
  const checked = new Set(findAll('ColumnRef', raw_expr).map(({ fields }) => nameIn(fields)));
  const endings: Record<string, string[]> = {
    CONSTR_FOREIGN: [...wordsIn(fk_attrs), 'fkey'],
    CONSTR_UNIQUE: [...wordsIn(keys), 'key'],
    CONSTR_PRIMARY: ['pkey'],
    CONSTR_CHECK: [...(checked.size === 1 ? checked : []), 'check'],
  };
  const name = conname ?? [bareName, ...(endings[contype!] ?? [])].join('_');
  return name.length > LONGEST_NAME ? undefined : named(name);
}

function addConstraint(action: Action, constraint: Constraint): Written[] | undefined {
  const { sql, head, table } = action;
  const { contype = '', conname, keys, including, options, indexname, deferrable, nulls_not_distinct } = constraint;
  const name = nameOf(constraint, table);
  if (!name || table.isPartitioned) return undefined;
  if (/FOREIGN|CHECK/.test(contype) && !constraint.skip_validation)
    return [
      queuing(`${conname ? sql : afterWord(sql, /^add$/, `CONSTRAINT ${name}`)} NOT VALID`),
      bare(`${head} VALIDATE CONSTRAINT ${name}`),
    ];
  if (!/UNIQUE|PRIMARY/.test(contype) || including || options || indexname || deferrable || nulls_not_distinct)
    return undefined;
  const isPrimary = contype === 'CONSTR_PRIMARY';
  return [
    bare(`CREATE UNIQUE INDEX CONCURRENTLY ${name} ON ${action.name} (${wordsIn(keys).map(named).join(', ')})`),
    ...(isPrimary ? wordsIn(keys).flatMap((column) => notNull(action, column)) : []),
    queuing(`${head} ADD CONSTRAINT ${name} ${isPrimary ? 'PRIMARY KEY' : 'UNIQUE'} USING INDEX ${name}`),
  ];
}

/** A default that differs from row to row has the whole table written again. */
function addFilledColumn(action: Action): Written[] | undefined {
  const { sql, name, table, step, command } = action;
  const { colname = '', constraints: nodes } = as('ColumnDef', command.def)!;
  const constraints = allAs('Constraint', nodes);
  const kinds = constraints.map(({ contype = '' }) => contype);
  const at = kinds.indexOf('CONSTR_DEFAULT');
  if (step.rewrote.length === 0 || !table.key || at < 0 || kinds.some((kind) => !/DEFAULT|NULL/.test(kind)))
    return undefined;
  const starts = constraints.map(({ location = 0 }) => offsetOf(sql, location, 'postgres'));
  const column = named(colname);
  return [
    queuing(
      `${sql.slice(0, starts[0]).trimEnd()}, ALTER COLUMN ${column} SET ${sql.slice(starts[at], starts[at + 1]).trimEnd()}`,
    ),
    inBatches(
      name,
      table.key,
      (range) => `UPDATE ${name} SET ${column} = DEFAULT WHERE ${column} IS NULL AND ${range}`,
    ),
    ...(kinds.includes('CONSTR_NOTNULL') ? notNull(action, colname) : []),
  ];
}

function saferAction(action: Action): Written[] | undefined {
  const { subtype, def, name } = action.command;
  if (subtype === 'AT_SetNotNull') return notNull(action, name!);
  if (subtype === 'AT_AddConstraint') return addConstraint(action, as('Constraint', def)!);
  return subtype === 'AT_AddColumn' ? addFilledColumn(action) : undefined;
}

function splitAtCommas(sql: string): string[] {
  const parts = [''];
  let depth = 0;
  for (const { kind, text } of tokenize(sql, 'postgres')) {
    if (kind === 'symbol') depth += Number('(['.includes(text)) - Number(')]'.includes(text));
    if (text === ',' && depth === 0) parts.push('');
    else parts[parts.length - 1] += text;
  }
  return parts.map((part) => part.trim());
}

function alterTable(root: Node, given: Given): Written[] | undefined {
  const relation = as('AlterTableStmt', root)?.relation;
  const table = tableOf(relation, given);
  if (!relation || !table) return undefined;
  const { name, end } = spelling(relation, given.sql);
  const head = given.sql.slice(0, end);
  const actions = splitAtCommas(given.sql.slice(end)).map((part) => {
    const sql = `${head} ${part}`;
    const command = as('AlterTableCmd', as('AlterTableStmt', parse(sql, 'postgres'))!.cmds![0])!;
    return { sql, safer: saferAction({ sql, command, head, name, table, step: given.step }) };
  });
  return actions.some(({ safer }) => safer) ? actions.flatMap(({ sql, safer }) => safer ?? queuing(sql)) : undefined;
}

/** Undefined where none is known. `given.sql` has no comments. */
export function saferStatements(given: Given): Written[] | undefined {
  const root = parse(given.sql, 'postgres');
  return concurrently(root, given) ?? alterTable(root, given) ?? backfill(root, given);
}

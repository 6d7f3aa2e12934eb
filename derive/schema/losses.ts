import { groupsOf, unique } from '../../core/base/collections.ts';
import { DATABASES, DIALECTS, type Dialect } from '../../core/databases/index.ts';
import type { Omission } from '../../core/plan/omission.ts';
import type { Check, Table } from '../catalog.ts';

const LESS_TO_CHECK = 'Writes there check less, so they look a little faster, and may accept what the source refuses.';
const QUERIES_FAIL = 'A query that uses one fails there. The others are not affected.';

/** What can be lost, in the order of how much it tends to matter, and the likely effect where it is missing. */
const EFFECTS = {
  Rows: 'The table is smaller than was asked, so work on it looks faster.',
  Migration:
    'It is not SQL, or has no version, so it was not run. Any table, index or row that it makes is missing too.',
  Statement: 'It needs something else that is missing, so whatever it would have made or changed is missing too.',
  Trigger: 'Writes there skip its work, so they look faster, and the rows that it would change stay as they are.',
  Rule: 'Statements there run as written, without the work that the rule adds or redirects.',
  Index: 'Reads that need it scan there and look slower. Writes do not maintain it and look faster.',
  'Row security': 'No policy filters the rows, so queries look faster and may return more.',
  'Virtual table': 'Its searches do not run there, and writes that keep it up to date look faster.',
  Partitioning: 'There it is one table, with no pruning and larger indexes.',
  Partition: 'The source has none, so one is made up to hold the rows.',
  Inheritance: "There a query of the parent does not see the children's rows, so it does less.",
  Table: QUERIES_FAIL,
  'Foreign table': QUERIES_FAIL,
  View: QUERIES_FAIL,
  'Materialized view': 'There it is a plain table, which reads alike and cannot be refreshed.',
  'Generated column': 'There it is a plain column, which new rows leave empty, so writes look a little faster.',
  Uniqueness: LESS_TO_CHECK,
  'Primary key': 'Reads by key scan there and look much slower.',
  'Foreign key': LESS_TO_CHECK,
  'Validation of old rows': 'The source has rows that break it. It is enforced for new rows, at the usual cost.',
  Check: LESS_TO_CHECK,
  Exclusion: LESS_TO_CHECK,
  'Conflict clause':
    'There a write that breaks the constraint fails, where the source would ignore or replace the row.',
  Deferral: 'There it is checked after each statement, so a transaction that counts on the delay fails.',
  Default: 'There the column allows NULL, and an insert that leaves it out stores that. In a primary key, it may fail.',
  Numbering: 'There new rows get random numbers, which scatter in an index, so inserts look slower.',
  'Key function': 'There new rows are numbered in order, which costs less than the function.',
  'Storage option': 'It is an ordinary table, so its size and the cost of a scan may be far from the real ones.',
  'Index option': 'The index is there without it, so some reads may visit the table or sort, and look slower.',
  'Index form': 'There a second index has the form that the queries need, so writes maintain one more.',
  'Column type': 'There the values are stored as another type, so its operators are missing and order may differ.',
  Type: 'Text stands in for it, so its operators and indexes are missing, and made-up values are short filler.',
  'Exact decimal': 'There the values are doubles, which are faster to add and may differ in the last digits.',
  Collation: 'There text compares by its bytes, which is faster and may sort in another order.',
  'Passing time':
    'Its times stay as they were at the derive, so a query for recent rows finds fewer as time passes, and looks faster.',
  Statistics: 'The lookalike rows of this table are a guess, and not modelled on the real ones.',
  'Hosted object': 'A plain stand-in is in its place, so what refers to it works. Every client is the same user.',
  'Built-in function': 'One written in SQL gives the same kind of values, and takes a little longer.',
  'Text search configuration': 'The simple one stands in, so words are not stemmed, and searches may find other rows.',
  Schema: 'The source refers to it and does not hold it. A query that uses it fails, unless there is a stand-in.',
  Function: QUERIES_FAIL,
  Extension: 'A query that uses one fails there. A column, default or index that needs one is listed by itself.',
  Sequence: QUERIES_FAIL,
  Object: QUERIES_FAIL,
};

export interface Piece {
  kind: keyof typeof EFFECTS;
  name: string;
  /** A query that must run once it is made. SQLite takes a view or a default that names what does not exist. */
  proof?: string;
  /** For a check on SQLite, which cannot be added once the rows are there: what they must all pass. */
  test?: { table: Table; sql: string };
}

export const checkPiece = ({ schema, sql, id }: Table, { name }: Check): Piece => ({
  kind: 'Check',
  name: `${name} on ${schema === 'public' ? id : sql.postgres}`,
});

export interface Loss extends Piece {
  missingOn: readonly Dialect[];
  reason?: string;
}

const MOST_NAMED = 8;
const KINDS = Object.keys(EFFECTS);

export const whereMissing = ({ missingOn }: Loss): string =>
  missingOn.length > 1 ? 'both databases' : DATABASES[missingOn[0]!].name;

/** One loss for each piece, however many databases lack it. */
export function mergeLosses(losses: readonly Loss[]): Loss[] {
  return groupsOf(losses, ({ kind, name }) => `${kind} ${name}`)
    .map((group) => ({
      ...group[0],
      missingOn: DIALECTS.filter((dialect) => group.some(({ missingOn }) => missingOn.includes(dialect))),
      reason: unique(group.flatMap(({ reason }) => reason ?? [])).join('; '),
    }))
    .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
}

/** One for each kind of loss, so that a large schema does not bury a run's report. */
export function omissionsOf(losses: readonly Loss[]): Omission[] {
  return groupsOf(losses, (loss) => `${loss.kind} ${whereMissing(loss)}`).map((group) => {
    const names = group.slice(0, MOST_NAMED).map(({ name }) => name);
    const more = group.length > MOST_NAMED ? `, and ${group.length - MOST_NAMED} more that report.md names` : '';
    return {
      what: `${group[0].kind} missing on ${whereMissing(group[0])}: ${names.join(', ')}${more}`,
      effect: EFFECTS[group[0].kind],
    };
  });
}

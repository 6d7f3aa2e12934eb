// What the databases say about the user's rows, less the values.
import { WAYS_TO_WRITE } from '../script/stand-ins.ts';
import { BLANK, blankLine } from './sql.ts';

const NAME = '"[^"]*"';
/** The openings that have no place for a value. Any message can be raised with one, so no other is trusted. */
const OPENINGS = [
  '(UNIQUE|NOT NULL) constraint failed: \\w+\\.\\w+(, \\w+\\.\\w+)*',
  '(UNIQUE|NOT NULL|CHECK|FOREIGN KEY) constraint failed',
  'database (table )?is locked',
  'database or disk is full',
  'attempt to write a readonly database',
  'datatype mismatch',
  'malformed JSON',
  'integer overflow',
  `no such (table|function): [\\w.]+`,
  // Full-text search says this of a word that it was given.
  'no such column',
  `(duplicate|conflicting) key value violates (unique|exclusion) constraint ${NAME}`,
  `null value in column ${NAME}( of relation ${NAME})? violates not-null constraint`,
  `new row for relation ${NAME} violates (check constraint ${NAME}|partition constraint)`,
  `(insert or update|update or delete) on table ${NAME} violates foreign key constraint ${NAME}`,
  `no partition of relation ${NAME} found for row`,
  `(relation|column) ${NAME} does not exist`,
  'invalid input (syntax for type|value for enum) [\\w ]+',
  'value too long for type [a-z ]+\\(\\d+\\)',
  '(integer|smallint|bigint) out of range',
  'numeric field overflow',
  'division by zero',
  'cached plan must not change result type',
  `column ${NAME} of relation ${NAME} (already exists|does not exist|contains null values)`,
  `(relation|constraint) ${NAME}( for relation ${NAME})? already exists`,
  `could not create unique index ${NAME}`,
  `check constraint ${NAME} of relation ${NAME} is violated by some row`,
  `column [\\w.]+ does not exist`,
  `table \\w+ has no column named \\w+`,
  `duplicate column name: \\w+`,
  '[A-Z ]+ cannot run inside a transaction block',
  'syntax error at',
  'deadlock detected',
  'could not serialize access due to [a-z/ ]+',
  'could not obtain lock on',
  'canceling statement due to (statement timeout|lock timeout|user request)',
  'terminating connection due to administrator command',
  'cannot execute [A-Z ]+ in a read-only transaction',
  'permission denied for [a-z]+ \\w+',
  'current transaction is aborted',
  'sorry, too many clients already',
];
const KNOWN = new RegExp(`^(${OPENINGS.join('|')})`);
const UNKNOWN = 'The message may hold data, so only --with-data shows it';

const OUR_REFUSAL = /this would change or lock your own [\w.]+, so nothing was run\./;

export function blankMessage(message: string): string {
  const refusal = OUR_REFUSAL.exec(message)?.[0];
  if (refusal && message.includes(`${refusal} ${WAYS_TO_WRITE}`)) return `${refusal} ${WAYS_TO_WRITE}`;
  const opening = KNOWN.exec(message)?.[0].trimEnd();
  if (!opening) return UNKNOWN;
  return opening === message ? message : `${opening} ${BLANK}`;
}

/** The planner's own figures stay. */
export function blankPlanLine(line: string): string {
  if (/^\s*(Workers Planned:|(Sub|Init)Plan|Functions:|Subplans Removed:) \d+$/.test(line)) return line;
  const [, step = '', costs = ''] = /^(.*?)( {2}\(cost=[\d.]+ rows=\d+ width=\d+\))?$/s.exec(line) ?? [];
  return blankLine(step) + costs;
}

// A whole change written again so that traffic waits less for it. What it leaves is checked by running both.
import { queues, type ChangeStep } from '../../../core/modes/rehearsal/record.ts';
import { controlOf, isPlainRead } from '../../../core/script/classify.ts';
import { scan, wordsOf } from '../../../core/script/scan.ts';
import { loadParsers } from '../../sql/parse.ts';
import { saferStatements, type Table, type Written } from './safer-rules.ts';

const WHEN_FREE = `-- Waits at most 50 ms for a lock, so that no queue builds up behind it, and tries again for five minutes.
CREATE FUNCTION pg_temp.when_free(change text) RETURNS void LANGUAGE plpgsql SET lock_timeout = '50ms' AS $$
BEGIN
  FOR attempt IN 1..600 LOOP
    BEGIN
      EXECUTE change;
      RETURN;
    EXCEPTION WHEN lock_not_available THEN
      PERFORM pg_sleep(0.45);
    END;
  END LOOP;
  RAISE 'The lock was never free for: %', change;
END $$`;
const NOT_ATOMIC =
  '-- Run it outside a transaction. Each statement commits, so a failure leaves the earlier ones done.';
/** These have no meaning without their transaction. */
const NEEDS_TRANSACTION = /^(lock|rollback|abort|copy|declare|set local)\b/i;
const ONLY_FOR_TRANSACTION = /^(savepoint|release|set constraints)\b/i;
const CHANGES_SCHEMA = /^(alter|drop|truncate|create (unique )?(index|trigger|table))\b/i;

const written = ({ sql, queues }: Written): string =>
  queues ? `SELECT pg_temp.when_free($change$${sql}$change$)` : sql;

/** A command also reads, and keeps its own books with values that are not in its text. */
const isTheChange = (words: string[], { line }: ChangeStep): boolean =>
  !controlOf(words) &&
  !ONLY_FOR_TRANSACTION.test(words.join(' ')) &&
  (line !== undefined || !(isPlainRead(words) || words.includes('$') || /^(select|show)$/.test(words[0]!)));

/** It blocks traffic only because its transaction still holds an earlier step's lock. */
function onlyInherits({ locks = [] }: ChangeStep): boolean {
  return locks.some(queues) && locks.filter(queues).every(({ takenBy }) => takenBy !== undefined);
}

/** Undefined where no way is known, or the known ones would not have shortened the stall that was seen. */
export async function saferSql(
  steps: readonly ChangeStep[],
  tables: readonly Table[],
  isStall: boolean,
): Promise<string | undefined> {
  await loadParsers();
  // A step that failed, or that stands for several statements, cannot be written again from its text.
  const ran = steps.filter(({ calls }) => calls > 0);
  if (ran.some(({ error }) => error)) return undefined;
  const statements = ran.flatMap((step) =>
    [...scan({ name: 'A step', text: step.sql }, 'postgres')].flatMap((command) =>
      command.kind === 'sql' && isTheChange(wordsOf(command.tokens), step)
        ? { step, sql: command.tokens.map(({ text }) => text).join('') }
        : [],
    ),
  );
  if (statements.some(({ sql, step }) => NEEDS_TRANSACTION.test(sql) || step.calls > 1)) return undefined;
  const parts = statements.map(({ sql, step }) => {
    const safer = saferStatements({ sql, step, tables });
    const mayQueue = CHANGES_SCHEMA.test(sql) && !/\bconcurrently\b/i.test(sql) && (step.locks?.some(queues) ?? true);
    return { step, isRewritten: safer !== undefined, statements: safer ?? [{ sql, queues: mayQueue }] };
  });
  const all = parts.flatMap((part) => part.statements);
  const mends = ({ step, isRewritten }: (typeof parts)[number]): boolean =>
    step.held.length > 0 && (isRewritten || step.queuedMs > step.stallMs / 2 || onlyInherits(step));
  const waits = all.some((each) => each.queues);
  if (isStall ? !parts.some(mends) : !waits && !parts.some(({ isRewritten }) => isRewritten)) return undefined;
  const sql = [...(waits ? [WHEN_FREE] : []), ...all.map(written)].map((each) => `${each};`).join('\n');
  return `${all.length > 1 ? NOT_ATOMIC : '-- Run it outside a transaction.'}\n${sql}`;
}

// What of a rehearsal may leave. A migration is the user's own text, but a command's statements may hold values that it read.
import type { ChangeError, ChangeStep, Rehearsal } from '../modes/rehearsal/record.ts';
import { scan } from '../script/scan.ts';
import { each, fields, keep } from './policy.ts';
import { BLANK, blankStatement, isCutShort } from './sql.ts';

/** Its literals are part of the schema. So are those of the statements that a safer way wraps. */
const DEFINES = /^(alter|drop|comment|create (?!table\b.*\bas\b)|select pg_temp\.when_free)/is;

/** A partial index or a conversion may name the value of a row. */
export const NAMES_ROWS = /\b(where|using)\b[^;]*?(=|<>|\blike|\bin\s*\()\s*'/i;
/** Text that SQL within a command compares or inserts. */
const VALUE_IN_COMMAND = /(?<=[\s\w](?:=|<>|<|>|\blike|\(|,)\s*)(?<!-\S*=)'[^']*'/gi;

export const commandWithoutValues = (command: string): string => command.replace(VALUE_IN_COMMAND, `'${BLANK}'`);

/** A backfill's loop is ours, and only the write in it is the user's. */
function blanked(sql: string): string {
  const [, head, write, tail] = /^(DO \$batches\$.*?last_key\);\s+)(.*)(;\s+COMMIT;.*)$/s.exec(sql) ?? [];
  return write === undefined ? blankStatement(sql, 'postgres') : head + blankStatement(write, 'postgres') + tail;
}

function withoutValues(text: string): string {
  if (isCutShort(text, 'postgres')) return blankStatement(text, 'postgres');
  return [...scan({ name: '', text }, 'postgres')].reduceRight((whole, command) => {
    if (command.kind !== 'sql') return whole;
    const last = command.tokens.at(-1)!;
    const [start, end] = [command.offset, last.offset + last.text.length];
    const sql = text.slice(start, end);
    return DEFINES.test(sql) && !NAMES_ROWS.test(sql) ? whole : whole.slice(0, start) + blanked(sql) + whole.slice(end);
  }, text);
}

export function sharedRehearsal(
  rehearsal: Rehearsal,
  hidesValues: boolean,
  message: (text: string) => string,
): Rehearsal {
  const sql = hidesValues ? withoutValues : keep<string>;
  const error = fields<ChangeError>({ code: keep, message });
  const step = (one: ChangeStep): ChangeStep =>
    fields<ChangeStep>({
      ...{ locks: keep, rewrote: keep, held: keep, error },
      sql: (text) => (!one.isCommand ? sql(text) : hidesValues ? commandWithoutValues(text) : text),
    })(one);
  return fields<Rehearsal>({
    ...{ rows: keep, saferThan: keep, error, steps: each(step), saferSql: sql },
    failures: each(fields<Rehearsal['failures'][number]>({ code: keep, scripts: keep, message })),
  })(rehearsal);
}

// A migration's file as the statements that psql or sqlite3 would send.
import { positionIn } from '../../base/text.ts';
import type { Dialect } from '../../databases/index.ts';
import { controlOf } from '../../script/classify.ts';
import { steersShell } from '../../script/psql.ts';
import { scan, wordsOf } from '../../script/scan.ts';
import { ScriptError } from '../../script/script-error.ts';

export const MOST_STEPS = 1000;
/** dbmate, goose and sql-migrate keep the way back in the same file. */
const WAY_BACK = /^--\s*(migrate:down|\+goose\s+down|\+migrate\s+down)\b/im;
/** They name roles that a scratch server lacks, and no client waits for them. */
const SETS_RIGHTS = /^(grant|revoke|alter default privileges) |^alter (?!.* (rename|,) ).* owner to (\S+|"[^"]*")$/;
const OWNER_AMONG_OTHERS = /,\s*owner\s+to\s+(\w+|"[^"]*")\s*$/i;

export interface MigrationStatement {
  sql: string;
  line: number;
  /** The rows of a COPY. */
  copied?: string;
  isSkipped: boolean;
}

export function statementsOf(migration: string, dialect: Dialect): MigrationStatement[] {
  const source = { name: 'The migration', text: migration.split(WAY_BACK)[0]! };
  const { text } = source;
  const statements: MigrationStatement[] = [];
  let begunAt: number | undefined;
  for (const command of scan(source, dialect)) {
    const refusal = (reason: string): Error => new ScriptError(reason, source, command.offset);
    if (command.kind === 'meta') {
      if (steersShell(command, source)) continue;
      throw refusal(
        `only the database's own shell can run this. Rehearse it as a command, such as psql "$KILOHERTZ_DB" -f FILE or sqlite3 "$KILOHERTZ_DB" < FILE.`,
      );
    }
    if (statements.length === MOST_STEPS) throw refusal(`it has over ${MOST_STEPS} statements. Rehearse it in parts.`);
    const { tokens, offset, rows } = command;
    const words = wordsOf(tokens);
    const control = controlOf(words);
    if (control) begunAt = control === 'begin' ? offset : undefined;
    statements.push({
      sql: text.slice(offset, tokens.at(-1)!.offset + tokens.at(-1)!.text.length).replace(OWNER_AMONG_OTHERS, ''),
      line: positionIn(text, offset).line,
      copied: rows && text.slice(rows.start, rows.end),
      isSkipped: SETS_RIGHTS.test(words.join(' ').replace(/\(.*\)/, '')),
    });
  }
  if (begunAt !== undefined) throw new ScriptError('this transaction never ends. Add COMMIT.', source, begunAt);
  if (statements.every(({ isSkipped }) => isSkipped))
    throw new ScriptError(
      'it has no statement, besides any that set rights. Give the SQL that makes the change.',
      source,
      0,
    );
  return statements;
}

import { InputError } from '../../base/errors.ts';
import type { Dialect } from '../../databases/index.ts';
import type { Plan } from '../../plan/plan.ts';
import { sqlFor } from '../../script/sources.ts';

export type Change = { kind: 'sql'; sql: string } | { kind: 'command'; command: string };

/** As a shell of either kind spells a variable. */
const NAMES_SCRATCH = /\$\{?(KILOHERTZ_DB|DATABASE_URL)\b|%(KILOHERTZ_DB|DATABASE_URL)%/;

export function changeOf({ migration, command }: NonNullable<Plan['rehearsal']>, dialect: Dialect): Change {
  if (command === undefined && migration === undefined)
    throw new InputError('Give the change to rehearse: a migration, or a command.', 'rehearsal');
  if (command === undefined) return { kind: 'sql', sql: sqlFor(migration!, dialect) };
  if (migration !== undefined) throw new InputError('Give a migration or a command, not both.', 'rehearsal');
  if (!NAMES_SCRATCH.test(command))
    throw new InputError(
      `The command names neither $KILOHERTZ_DB nor $DATABASE_URL, so it might change your real database. Write one where the tool reads its database, as in 'DATABASE_URL=$KILOHERTZ_DB python manage.py migrate', in single quotes so that your shell leaves it alone.`,
      'rehearsal',
    );
  return { kind: 'command', command };
}

// A source to derive from was written for a database that had more than ours: extensions, hosted schemas, an
// application's own functions. A mender loads the rest of it, and says what it did without.
import type { Dialect } from '../../../core/databases/index.ts';
import { scan, type SqlToken } from '../../../core/script/scan.ts';
import type { Runner } from '../../drivers/connection.ts';
import type { Missing } from '../../messages.ts';

export interface Mender extends Runner {
  readonly missing: Missing[];
}

export const tokensIn = (text: string, dialect: Dialect): SqlToken[] =>
  [...scan({ name: 'The source', text }, dialect)].flatMap((command) => (command.kind === 'sql' ? command.tokens : []));

export const nameIn = ({ kind, text }: SqlToken): string => (kind === 'word' ? text : text.slice(1, -1));

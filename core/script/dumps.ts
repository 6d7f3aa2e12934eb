import { DATABASES, type Dialect } from '../databases/index.ts';
import { wordsOf, type SqlToken } from './scan.ts';

/** psql commands that pg_dump writes and that do nothing to the schema. */
export const DUMP_COMMANDS = new Set(['restrict', 'unrestrict']);

/** Whether a set-up's statement is bookkeeping from `.schema`, `.dump` or pg_dump. */
export function isDumpNoise(tokens: readonly SqlToken[], dialect: Dialect): boolean {
  return DATABASES[dialect].syntax.dumpNoise.test(wordsOf(tokens.slice(0, 200)).join(' '));
}

const isPublic = (token: SqlToken | undefined): boolean => /^(public|"public")$/i.test(token?.text ?? '');

/** Points references to the public schema, which pg_dump writes everywhere, at Kilohertz's own. */
export function intoSchema(tokens: readonly SqlToken[], schema: string): SqlToken[] {
  const namesSequence = (index: number): boolean =>
    /^(setval|nextval|currval)$/i.test(tokens[index - 2]?.text ?? '') || /^reg/i.test(tokens[index + 2]?.text ?? '');
  return tokens.map((token, index) => {
    const namesSchema = tokens[index + 1]?.text === '.' || /^schema$/i.test(tokens[index - 2]?.text ?? '');
    if (isPublic(token) && namesSchema) return { ...token, text: schema };
    if (token.kind === 'body' || (token.kind === 'string' && namesSequence(index))) {
      return { ...token, text: token.text.replace(/(?<![\w.])(public|"public")\./gi, `${schema}.`) };
    }
    return token;
  });
}

// A connection as people paste it, and any text with the passwords of such connections hidden.

/** A line of a .env file, a shell or YAML. libpq's own names are in lower case, and none has URL in it. */
const ASSIGNMENT = /^(?:(?:export|set)\s+)?(?:[A-Z][A-Z\d_]*|\w*(?:url|uri|dsn)\w*)\s*(?:=|:\s)\s*/;
const QUOTED = /^(['"])(.*)\1\s*;?(?:\s+#.*)?$/s;
/** SQLAlchemy names its driver in the scheme. */
const DRIVER = /^(\w+)\+\w+(?=:\/\/)/;

const unquoted = (text: string): string => QUOTED.exec(text)?.[2] ?? text;

/** The connection within `export DATABASE_URL="postgresql+psycopg2://…"`. Any other text is only trimmed. */
export function unwrapConnection(typed: string): string {
  const value = unquoted(unquoted(typed.trim()).replace(ASSIGNMENT, '')).replace(DRIVER, '$1');
  if (/^\w+:\/\//.test(value)) return value.replace(/\s+#[^@]*$/, '');
  return /^(host|dbname|user|service)\s*=/.test(value) ? value : typed.trim();
}

const NAMED_SECRET = /((?:password|secret|scram_\w+_key)\s*=).*/gi;
/** One slash is enough, since a URL that was taken for a path has lost the other. */
const IN_URL = /(:\/+[^:/\s]*:)\S*@/g;
const IN_ONE_VALUE = /(:\/+[^:/\s]*:|^(?!.*:\/)[^:/\s]+:(?![/\\])).*@/s;

/** `typed` are whole values that the text may echo. Only there is it known where a password with spaces ends. */
export function hidePasswords(text: string, typed: readonly string[] = []): string {
  return typed
    .filter((value) => IN_ONE_VALUE.test(value))
    .flatMap((value) => [value, value.replace(/\/+/g, '/')])
    .reduce((shown, value) => shown.replaceAll(value, () => value.replace(IN_ONE_VALUE, '$1***@')), text)
    .replace(IN_URL, '$1***@')
    .replace(NAMED_SECRET, '$1***');
}

/** One that is taken from a variable or a file is not written out. */
const IN_COMMAND =
  /(?:(?:^|[\s;&|("'?])(?:--?(?:[\w-]*-)?(?:password|passwd|secret|token)[=\s]+|(?:\w*(?:password|passwd|secret|token)|\w+_(?:pass|pwd))=)|:\/\/[^:/\s]*:(?=\S*@))["']?[^\s"'$%`-]/i;

export const holdsPassword = (command: string): boolean =>
  IN_COMMAND.test(command.replace(/--no-password\b|=\s*null\b/gi, '')) ||
  /\bpassword\s+(e?'|\\?\$\\?\$)[^$]/i.test(command);

/** Its quotes are doubled where the statement is itself text, as for EXECUTE. */
const OF_ROLE =
  /(\b(?:create|alter)\s+(?:role|group|user(?!\s+mapping))\b[^;']*(?:'[^';]*'[^;']*)??\bpassword\s*)(?:('')[^'\s;)][^']*''|e?'[^'](?:[^']|'')*'|\$\$.+?\$\$)/gi;

/** Such a role exists only on a throwaway server, where nobody logs in as it. */
export const withoutRolePasswords = (sql: string): string =>
  sql.replace(OF_ROLE, (_, head: string, quote: string = "'") => head + quote + quote);

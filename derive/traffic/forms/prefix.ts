// What a log_line_prefix says, whatever its layout.
import type { Entry } from './entry.ts';

/** `[%p]` or `[%p-%l]`, a labelled pid, `%c`, or a bare `%p`. */
const SESSIONS = [
  /\[(\d+)(?:-\d+)?\]/,
  /\b(?:pid|proc(?:ess)?)[=: ] ?"?(\d+)/i,
  /\b([\da-f]{8}\.[\da-f]+)\b/,
  /(?:^|[ |,])([1-9]\d*)(?=[ |,]|: )/,
];
/** Labelled, or `%u@%d`. A name that is not known yet is `[unknown]`, which these do not match. */
const DATABASES = [/\b(?:db|database|dbname)="?([^\s,"[\]:]+)/, /@([^\s,:/[\]()@"]+)(?=[\s,:/\]]|$)(?!.*")/];
const USERS = [/\buser="?([^\s,"[\]:]+)/, /([^\s,:[\]()=]+)@/];

function firstOf(patterns: readonly RegExp[], prefix: string): string {
  for (const pattern of patterns) {
    const found = pattern.exec(prefix)?.[1];
    if (found) return found;
  }
  return '';
}

export function readPrefix(prefix: string): Pick<Entry, 'session' | 'database' | 'user'> {
  const hasNames = /[@=]/.test(prefix);
  return {
    session: firstOf(SESSIONS, prefix),
    database: hasNames ? firstOf(DATABASES, prefix) : '',
    user: hasNames ? firstOf(USERS, prefix) : '',
  };
}

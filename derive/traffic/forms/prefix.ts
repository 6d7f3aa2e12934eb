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

/** `%m` or `%t`, or else `%n`. */
const TIME = /(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(\.\d+)?|\b(\d{10}\.\d{3})\b/;
/** Most lines are of the same second as the one before. */
let latest = { day: '', clock: '', ms: NaN };

export function timeIn(text: string): number | undefined {
  const [found, day = '', clock = '', fraction = 0, epoch] = TIME.exec(text) ?? [];
  if (!found) return undefined;
  if (epoch) return 1000 * Number(epoch);
  if (clock !== latest.clock || day !== latest.day) latest = { day, clock, ms: Date.parse(`${day}T${clock}Z`) };
  return latest.ms + 1000 * Number(fraction) || undefined;
}

export function readPrefix(prefix: string): Pick<Entry, 'session' | 'database' | 'user' | 'atMs'> {
  const hasNames = /[@=]/.test(prefix);
  return {
    atMs: timeIn(prefix),
    session: firstOf(SESSIONS, prefix),
    database: hasNames ? firstOf(DATABASES, prefix) : '',
    user: hasNames ? firstOf(USERS, prefix) : '',
  };
}

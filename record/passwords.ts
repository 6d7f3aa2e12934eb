import type { Statement } from '../engine/recording/format.ts';

/** Also inside text, which may be run as SQL. The gap is bounded, or many such words would take quadratic time. */
const SETS_PASSWORD =
  /\b((?:create|alter)\s+(?:role|user|group|subscription)(?:\s|(?=["/]))[^;]{0,1000}?)\bpassword\b.*/is;

/** Cut where it gives a role a password. Anything but the command itself is then marked, so that nothing replays it. */
export function withoutPassword(statement: Statement): Statement | undefined {
  const { type, connection, at, ms, sql } = statement;
  const match = /password/i.test(sql) && SETS_PASSWORD.exec(sql);
  if (!match) return undefined;
  const before = sql.slice(0, match.index);
  return { type, connection, at, ms, sql: `${before}${match[1]}…`, ...(before.trim() && { cut: true }) };
}

import { CLOSE, MARK, OPEN, shaper } from '../derive/queries/shapes.ts';
import type { Statement } from '../engine/recording/format.ts';

/** Nearly every statement is cleared by this, without being split. */
const MAY_SET_ONE = /(create|alter)[\s/-]|rolpassword/i;
const ABOUT_A_ROLE = /(create|alter)\s+(role|user|group|subscription)\b|set rolpassword/i;
const A_SECRET = /password|:\/\//i;
/** Their text is a row's, and is not run. */
const WRITES_ROWS = /^(insert|update|delete)\b(?!.*rolpassword)/i;
const shapesOf = shaper('log');

/**
 * SQL that may give a role a password, also as text to be run, is kept without any of its values. Unless it is just
 * that command, it is marked so that nothing replays it. Undefined for all other SQL.
 */
export function withoutPassword({ type, connection, at, ms, sql, values }: Statement): Statement | undefined {
  const bound = Object.values(values ?? []).filter((value) => typeof value === 'string');
  if (!MAY_SET_ONE.test(sql) && !bound.some((value) => MAY_SET_ONE.test(value))) return undefined;
  const statements = shapesOf(sql);
  const setsOne = statements.some(({ shape, slots }) => {
    const text = WRITES_ROWS.test(shape) ? '' : [shape, ...slots.flat(), ...bound].join(' ');
    return ABOUT_A_ROLE.test(text) && A_SECRET.test(text);
  });
  if (!setsOne) return undefined;
  // A password in double quotes, or in none, is a mistake that the server refuses, and still a password.
  const shown = statements.map(({ shape }) =>
    shape
      .replace(new RegExp(`[${OPEN}${CLOSE}]`, 'g'), '')
      .replace(new RegExp(MARK, 'g'), '…')
      .replace(/\bpassword\b.*/is, '…'),
  );
  const isAlone = shown.length === 1 && shown[0]!.search(ABOUT_A_ROLE) === 0;
  return { type, connection, at, ms, sql: shown.join('; '), ...(!isAlone && { cut: true }) };
}

// What a set-up's rows depend on besides its text, which decides whether a later run may use them.
import type { SetUp } from '../messages.ts';

const CLOCK =
  /\b(now\s*\(|current_(date|time)|localtime|\w+_timestamp\s*\(|uuid_?v7|(unixepoch|julianday|date|datetime|time)\s*\(\s*('subsec\w*'\s*)?\)|strftime\s*\(\s*'[^']*'\s*\))|'(now|today|yesterday|tomorrow)'/i;
const OUTSIDE =
  /^\s*attach\b|^\s*copy\b[^;]*\bfrom\s+(program\s+)?'|\b(pg_read_\w*file|pg_ls_dir|lo_import|dblink\w*)\s*\(|\bforeign\s+(table|schema)\b/i;
/** Statements that make no row, or only those that they spell out. */
const INERT =
  /^\s*(create\s+(?!(\w+\s+)*table\s+\S+\s+as\b|materialized)|alter\s(?![^;]*\badd\s+(?!constraint))|copy\b|set\b|pragma\b|comment\b|drop\b|grant\b|revoke\b|begin\b|commit\b|analyze\b|select\s+pg_catalog\.)/i;

export class Dependence {
  value: SetUp['dependsOn'];
  /** A default, a trigger or a function may read it for a later statement. */
  private mentionsClock: boolean;

  /** `text` is the set-up's own, whose variables may hold the time. */
  constructor(text: string) {
    this.mentionsClock = /^\s*\\set\b.*\b(now|uuid_v7)\s*\(/im.test(text);
  }

  /** A dump's INSERT names every column, so only its own text can read the clock. */
  seeRows(sql: string): void {
    if (CLOCK.test(sql)) this.value ??= 'clock';
  }

  see(sql: string): void {
    if (OUTSIDE.test(sql)) this.value = 'outside';
    this.mentionsClock ||= CLOCK.test(sql);
    if (this.mentionsClock && !INERT.test(sql)) this.value ??= 'clock';
  }
}

// ATTACH is the one way from a scratch database to a file of the user's. SQLite opens that file read-only, and so
// refuses every write to it, whichever statement, trigger or pragma asks.
import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import type Database from 'better-sqlite3';
import type { Failure } from '../connection.ts';

const OPENER = 'kilohertz_read_only';
const PARTS = /^\s*attach(?:\s+database)?\b(?<file>.*)\bas\b(?<name>.*)$/is;
const WAYS_ON = 'To work on a copy of it, give it as --db, or to "kilohertz derive"';

function readOnlyUri(file: unknown): string {
  const path = String(file ?? '');
  if (path === '' || path === ':memory:') return path;
  if (!existsSync(path)) throw new Error(`there is no file ${path} to attach. For a scratch one, attach ':memory:'`);
  return `${pathToFileURL(path).href}?mode=ro`;
}

interface Instruction {
  opcode: string;
  p2: number;
  p4: string | null;
}

// Its types do not have this method yet.
const programOf = (database: Database.Database, sql: string): Instruction[] =>
  (database as unknown as { explain(sql: string): Instruction[] }).explain(sql);

/** By the program that SQLite compiles it to, which no comment or spelling can disguise. */
export function isAttach(database: Database.Database, sql: string): boolean {
  if (!/\battach\b/i.test(sql) || /^\s*(explain|pragma|select|insert|update|delete|with)\b/i.test(sql)) return false;
  return programOf(database, sql).some(({ p4 }) => p4 === 'sqlite_attach(3)');
}

export function refuseVacuumInto(database: Database.Database, sql: string): void {
  if (
    /\bvacuum\b[^]*\binto\b/i.test(sql) &&
    programOf(database, sql).some(({ opcode, p2 }) => opcode === 'Vacuum' && p2)
  )
    throw new Error('VACUUM INTO would write a file outside the scratch folder. To time a backup, rehearse it');
}

export function attachingReadOnly(database: Database.Database, sql: string): string {
  const parts = PARTS.exec(sql)?.groups;
  if (!parts) throw new Error("write this as ATTACH 'file' AS name, with nothing before it");
  database.function(OPENER, readOnlyUri);
  return `ATTACH ${OPENER}(${parts.file}) AS ${parts.name}`;
}

export const writeToAttached: Failure = {
  code: 'ISOLATION',
  message: `this writes to an attached file, which Kilohertz only ever reads. ${WAYS_ON}`,
  kind: 'error',
};

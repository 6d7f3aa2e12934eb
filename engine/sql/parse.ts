// Each dialect is read by its own grammar, into the one tree.
import { setFlagsFromString } from 'node:v8';
import { loadModule, parseSync, type Node } from 'libpg-query';
import { messageOf } from '../../core/base/errors.ts';
import type { Dialect } from '../../core/databases/index.ts';
import { as } from './nodes.ts';
import { readSqlite } from './read-sqlite.ts';

export class SyntaxMistake extends Error {}

/** It must have finished before anything is parsed. */
export function loadParsers(): Promise<void> {
  // Optimising PostgreSQL's parser takes V8 most of a second and 600 MB, on a thread of its own, and gains nothing.
  setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering');
  return loadModule();
}

/** One statement, whose values are `$1`, `$2` and so on. */
export function parse(sql: string, dialect: Dialect): Node {
  try {
    const root = dialect === 'sqlite' ? readSqlite(sql) : parseSync(sql).stmts?.[0]?.stmt;
    if (!root) throw new Error('there is no statement');
    return root;
  } catch (error) {
    throw new SyntaxMistake(messageOf(error));
  }
}

export const firstResultOf = (query: Node): Node => as('ResTarget', as('SelectStmt', query)!.targetList![0])!.val!;

export const parseExpression = (sql: string, dialect: Dialect): Node =>
  firstResultOf(parse(`SELECT (${sql})`, dialect));

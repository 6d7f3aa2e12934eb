// Which functions, views, triggers and rules a workload can reach. The rest are left out, with whatever they hold.
// Code is followed by the names in it, so it errs towards keeping.
import type { Catalog } from '../catalog.ts';
import type { Definition } from '../schema/definition.ts';
import type { Piece } from '../schema/losses.ts';
import { wordsIn } from './literals.ts';

const CALLS = /[\p{L}\p{M}\d_$]+(?="?\s*\()/gu;
const WRITES = /\b(insert|(?<!\b(for|key) )update|delete|merge|truncate|replace into)\b/i;

const lastWordOf = (name: string): string => wordsIn(name).at(-1) ?? name;
/** The table or view of a piece that is named `touch on users`. */
const ownerOf = ({ name }: Piece): string => name.slice(name.lastIndexOf(' on ') + 4).replace(/ \(\w+\)$/, '');

export const sqlOf = ({ sql }: Definition): string => (typeof sql === 'string' ? sql : sql(() => true));

/** With no `statements`, the workload may write to any table. Gives a test of whether a piece is left out. */
export function unreachedBy(
  statements: readonly string[] | undefined,
  { tables, views }: Catalog,
  definitions: readonly Definition[],
): (piece: Piece) => boolean {
  const [called, named, written] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const viewNames = new Set(views.flatMap(({ id, sql }) => [id, sql.postgres]));
  const isReached = (piece: Piece): boolean => {
    const { kind, name } = piece;
    if (kind === 'Function') return called.has(lastWordOf(name));
    if (kind === 'View' || kind === 'Materialized view') return named.has(lastWordOf(name));
    if (kind === 'Trigger' || kind === 'Rule') return written.has(lastWordOf(ownerOf(piece)));
    return !kind.startsWith('Index') || !viewNames.has(ownerOf(piece)) || named.has(lastWordOf(ownerOf(piece)));
  };
  const follow = (sql: string, kind?: Piece['kind']): void => {
    // An aggregate names its functions without calling them.
    const calls = /^create aggregate/i.test(sql) ? wordsIn(sql) : (sql.toLowerCase().match(CALLS) ?? []);
    for (const word of calls) called.add(word);
    if (kind && !/^(Function|View|Trigger|Rule)$/.test(kind)) return;
    const writes = WRITES.test(sql);
    for (const word of wordsIn(sql)) {
      named.add(word);
      if (writes) written.add(word);
    }
  };
  /** A write goes on to a table's partitions, a view's tables, and the tables that foreign keys tie to it. */
  const spread = (): void => {
    const pass = (from: string, to: string): unknown => written.has(lastWordOf(from)) && written.add(lastWordOf(to));
    for (const { name, foreignKeys } of tables)
      for (const { parent, actions } of foreignKeys) {
        const { name: above } = tables.find(({ id }) => id === parent) ?? { name: parent };
        if (/CASCADE|SET /.test(actions)) pass(above, name);
      }
    for (const { name, query } of views)
      if (written.has(lastWordOf(name))) wordsIn(query).forEach((each) => pass(name, each));
    for (const [child, parents] of heirs) for (const parent of parents.split(',')) pass(parent, child);
  };
  const heirs = definitions.flatMap((each): [string, string][] => {
    const [, partitioned, inherited] =
      /PARTITION OF (.+?) (?:FOR VALUES|DEFAULT)|INHERITS \((.+?)\)/.exec(sqlOf(each)) ?? [];
    const parents = partitioned ?? inherited;
    return each.kind === 'Table' && parents ? [[each.name, parents]] : [];
  });

  for (const sql of statements ?? []) follow(sql);
  for (const { name } of statements ? [] : tables) written.add(lastWordOf(name));
  const waiting = new Set(definitions);
  const size = (): number => called.size + named.size + written.size;
  for (let before = -1; before < size();) {
    before = size();
    spread();
    for (const each of waiting) if (isReached(each) && waiting.delete(each)) follow(sqlOf(each), each.kind);
  }
  return (piece) => !isReached(piece);
}

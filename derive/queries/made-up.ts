// Values that a script makes up, as expressions of the script language.
import { mean, unique } from '../../core/base/collections.ts';
import { quoteName, takesOrderedUuids, type Catalog } from '../catalog.ts';
import { checksOn, foreignKeysOf, isIndexed, isInUniqueKey, originOf, tableWith } from './keys.ts';
import type { Scratch } from './scratch.ts';
import { knownIn, type Mention } from './statements.ts';
import { isNarrow } from './variables.ts';

/** 62 to this power leaves no chance of a repeat. */
const SHORTEST_RANDOM_KEY = 12;
const HIGHEST_SMALLINT = 32767;
const YEAR_2100_SECONDS = Date.UTC(2100, 0) / 1000;
const DAYS_UNTIL_9999 = 2_880_000;
const USUAL_KEY_LENGTH = 24;
const LONGEST_RANDOM_TEXT = 32;

const widthOf = (mention: Mention, usual: number): number =>
  Math.min(mention.column!.length ?? Infinity, Math.round(mean(knownIn(mention).map(({ length }) => length))) || usual);

export async function newKey(
  mention: Mention,
  catalog: Catalog,
  { dialect, ask }: Scratch,
  highestLogged: () => bigint,
): Promise<string> {
  const { column, use } = mention as Required<Mention>;
  const [name, table] = [quoteName(column.name), use.relation.sql[dialect]];
  if (column.kind === 'date') return `day_of(${YEAR_2100_SECONDS} + 86400 * (sequence() % ${DAYS_UNTIL_9999}))`;
  // The clock cannot tell a batch's rows apart, nor those of a column that rounds.
  if (column.kind.startsWith('timestamp') && (mention.depth || /\([0-5]\)/.test(column.type.postgres)))
    return `time_of(${YEAR_2100_SECONDS} + sequence())`;
  // To the microsecond, since a client may make several in a millisecond.
  if (column.kind.startsWith('timestamp')) return 'concat(now(), 100 + sequence() % 900)';
  if (column.kind === 'integer' || column.kind === 'decimal') {
    // With no foreign key to say so it may still name a parent, and those that others ask for must not gain rows.
    const origin = originOf(catalog, use.relation, column);
    const parent = tableWith(catalog, origin) ?? use.relation;
    const highestIn = async (from: string, of: string): Promise<bigint> =>
      BigInt((await ask(`SELECT CAST(max(${of}) AS bigint) FROM ${from}`))[0]?.[0] ?? 0);
    const held = [await highestIn(table, name), await highestIn(parent.sql[dialect], quoteName(origin.name))];
    const highest = held.reduce((a, b) => (a > b ? a : b), highestLogged()) + 1n;
    return isNarrow(column)
      ? `random(${Math.min(Number(highest), HIGHEST_SMALLINT)}, ${HIGHEST_SMALLINT})`
      : `${highest} + sequence()`;
  }
  const example = knownIn(mention)[0] ?? (await ask(`SELECT ${name} FROM ${table} LIMIT 1`))[0]?.[0] ?? '';
  if (column.kind === 'uuid' || /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(example))
    return takesOrderedUuids(column) || (example[14] === '7' && knownIn(mention).length > 0) ? 'uuid_v7()' : 'uuid()';
  const { length = Infinity } = column;
  if (length < SHORTEST_RANDOM_KEY) return isNarrow(column) ? `random_text(${length})` : "concat('~', sequence())";
  if (example.includes('@') && length >= 2 * SHORTEST_RANDOM_KEY) return "concat('new', sequence(), '@example.com')";
  const width = widthOf(mention, Math.min(length, example.length || USUAL_KEY_LENGTH));
  // Bytes are spelled as \x and two digits for each.
  return `random_text(${Math.max(SHORTEST_RANDOM_KEY, example.startsWith('\\x') ? Math.ceil(width / 2) - 1 : width)})`;
}

/** What needs no row to copy from: the time, or free text of the logged width. */
export function madeUp(mention: Mention): string | undefined {
  const { column, use, role } = mention;
  if (role !== 'written' || checksOn(use!.relation, column!).length + foreignKeysOf(use!.relation, column!).length > 0)
    return undefined;
  if (column!.kind.startsWith('timestamp')) return 'now()';
  const known = knownIn(mention);
  const isFree =
    column!.kind === 'text' &&
    !column!.choices &&
    !isIndexed(use!.relation, column!) &&
    !isInUniqueKey(use!.relation, column!);
  if (!isFree || unique(known).length < Math.min(5, known.length / 2 + 1) || /^[[{]/.test(known[0]!)) return undefined;
  const width = widthOf(mention, 1);
  return width <= LONGEST_RANDOM_TEXT ? `random_text(${width})` : `concat(random_text(8), lorem(${width - 8}))`;
}

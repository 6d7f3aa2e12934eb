// Whether two databases gave the same rows for the same script and values. What each database chooses for itself is
// no difference: the order of rows, which of several ties a LIMIT keeps, the clock, and the keys that it makes up.
import { groupsOf } from '../base/collections.ts';
import { plural } from '../base/format.ts';
import { oneLine } from '../base/text.ts';
import { rowEffectOf } from '../script/classify.ts';
import type { ComparedRow, Difference, Side, Trial, TriedStatement } from './trial.ts';

const ROWS_SHOWN = 3;
/** A 4-byte float has about seven digits. */
const RELATIVE_ERROR = 1e-6;
const CLOCK_DRIFT_MS = 15 * 60_000;
const READS_CLOCK = /\bnow\b|\b(current|clock|statement|transaction)_time|\blocaltime|\bunixepoch\(\)/i;
const IS_RANDOM = /\b(random(blob)?|gen_random_uuid|uuid_generate_v\d|nextval|lastval|last_insert_rowid) ?\(/i;
const TIME = /^\d{4}-\d\d-\d\dT.*Z$/;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

type Cell = ComparedRow[number];
type Alike = (a: Cell, b: Cell) => boolean;

/** The rows of each that the other lacks. */
function unmatched(
  ours: readonly ComparedRow[],
  theirs: readonly ComparedRow[],
  isAlike: Alike,
): [ComparedRow[], ComparedRow[]] {
  const left = [...theirs];
  const unlike = (test: Alike) => (row: ComparedRow) => {
    const at = left.findIndex(
      (other) => other.length === row.length && row.every((cell, column) => test(cell, other[column]!)),
    );
    if (at >= 0) left.splice(at, 1);
    return at < 0;
  };
  return [ours.filter(unlike(Object.is)).filter(unlike(isAlike)), left];
}

class Comparison {
  /** Pairs of values that stand for the same thing, such as the ids that each gave to one new row. */
  private readonly twins = new Set<string>();
  private rowsInserted = 0;

  /** The reason and each side's own rows, or undefined if they agree. */
  of(a: TriedStatement, b: TriedStatement): [string, ComparedRow[], ComparedRow[]] | undefined {
    if (a.rowCount !== b.rowCount)
      return [
        'The numbers of rows differ.',
        ...unmatched(a.compared?.rows ?? [], b.compared?.rows ?? [], this.alike(a)),
      ];
    const isInsert = /^(insert|replace)\b/i.test(a.text);
    if (isInsert) this.rowsInserted += a.rowCount;
    const given = new Map(b.parameters);
    for (const [name, value] of a.parameters) if (UUID.test(value)) this.twins.add(`${value} ${given.get(name)}`);
    if (!a.compared || !b.compared || [a, b].some(({ text }) => IS_RANDOM.test(text) && !isInsert)) return undefined;
    const [ours, theirs] = [a.compared.rows, b.compared.rows];
    if (isInsert)
      ours.forEach((row, at) => row.forEach((cell, column) => this.meet(cell, theirs[at]?.[column] ?? null)));

    const alike = this.alike(a);
    // One database's new keys may overlap the other's, and must not be matched by their numbers.
    if (isInsert && ours.every((row, at) => row.every((cell, column) => alike(cell, theirs[at]?.[column] ?? null))))
      return undefined;
    let rest = unmatched(ours, theirs, alike);
    if (rest[0].length > 0 && a.compared.untied && b.compared.untied)
      rest = unmatched(a.compared.untied, b.compared.untied, alike);
    // A row that an earlier statement inserted may have a UUID from its column's default.
    const mayBeNew = rest[0].length <= this.rowsInserted;
    if (mayBeNew) rest = unmatched(...rest, (x, y) => alike(x, y) || (UUID.test(x ?? '') && UUID.test(y ?? '')));
    return rest[0].length > 0 ? ['The rows differ.', ...rest] : undefined;
  }

  private meet(a: Cell, b: Cell): void {
    if ([a, b].every((cell) => /^[\da-f-]+$/.test(cell ?? ''))) this.twins.add(`${a} ${b}`);
  }

  private alike({ text }: TriedStatement): Alike {
    return (a, b) => {
      if (a === b || a === null || b === null) return a === b;
      if (this.twins.has(`${a} ${b}`)) return true;
      if (TIME.test(a) && TIME.test(b)) {
        const followsClock = READS_CLOCK.test(text) || Math.abs(Date.now() - Date.parse(a)) < CLOCK_DRIFT_MS;
        return Math.abs(Date.parse(a) - Date.parse(b)) <= (followsClock ? CLOCK_DRIFT_MS : 1);
      }
      const isEpoch = (unitMs: number): boolean =>
        [a, b].every((cell) => Math.abs(Date.now() - Number(cell) * unitMs) < CLOCK_DRIFT_MS);
      if (READS_CLOCK.test(text) && (isEpoch(1) || isEpoch(1000))) return true;
      const isFraction = /\d[.e]/.test(a + b) && a !== '' && b !== '';
      return isFraction && Math.abs(Number(a) - Number(b)) <= RELATIVE_ERROR * Math.max(Math.abs(Number(a)), 1e-6);
    };
  }
}

function sideOf(database: string, tried: TriedStatement | undefined, rows: readonly ComparedRow[] = []): Side {
  return {
    database,
    text: tried?.text ?? '',
    values: [...new Set(tried?.parameters.map(([name, value]) => `:${name} = ${value}`))].join(', '),
    outcome: !tried ? 'Not reached' : tried.error ? `Failed: ${tried.error}` : plural(tried.rowCount, 'row'),
    rows: rows
      .slice(0, ROWS_SHOWN)
      .map((row) => oneLine(row.map((cell) => oneLine(cell ?? 'NULL', 40)).join(', '), 300)),
  };
}

/** The first difference in each script. With `mustSucceed`, failing on both is one too. */
export function differencesBetween(first: Trial, second: Trial, mustSucceed = false): Difference[] {
  const comparison = new Comparison();
  return groupsOf(first.statements, ({ script }) => script).flatMap((all): Difference[] => {
    const { script } = all[0];
    const counts = ({ text, error }: TriedStatement): boolean => !!error || !!rowEffectOf(text);
    let [ours, theirs] = [
      all.filter(counts),
      second.statements.filter((each) => each.script === script && counts(each)),
    ];
    const differ = (reason: string, at: number, ...rows: ComparedRow[][]): Difference[] => [
      {
        script,
        reason,
        sides: [sideOf(first.database, ours[at], rows[0]), sideOf(second.database, theirs[at], rows[1])],
      },
    ];
    const failures = [ours, theirs].map((side) => side.findIndex(({ error }) => error)).filter((at) => at >= 0);
    if (failures.length === 2 && !mustSucceed) return [];
    if (failures.length > 0)
      return differ(`It fails on ${failures.length === 2 ? 'both databases' : 'one database'}.`, Math.min(...failures));
    // Written as different numbers of statements, they can only be held to the same last answer.
    if (ours.length !== theirs.length)
      [ours, theirs] = [ours, theirs].map((side) => side.filter(({ columns }) => columns.length > 0).slice(-1)) as [
        TriedStatement[],
        TriedStatement[],
      ];
    for (let at = 0; at < Math.min(ours.length, theirs.length); at++) {
      const found = comparison.of(ours[at]!, theirs[at]!);
      if (found) return differ(found[0], at, found[1], found[2]);
    }
    return [];
  });
}

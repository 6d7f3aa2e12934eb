// Whether a statement finds or changes as many rows as the application's did, and goes on doing so.
import { isApart } from '../../core/base/statistics.ts';
import type { Column, Relation } from '../catalog.ts';
import { deletesOnce, hasLimit, isCount, joinsIn } from './conditions.ts';
import type { Outcome } from './outcome.ts';
import { rowsAmongOthersOf, rowsScannedBy, type Rows, type Tried } from './rows-found.ts';

export const ROWS_RATIO = 1.5;
/** A call. A difference of less is one lookup that finds its row or does not. */
const ROWS_APART = 1;
/** So many rows that are only counted or scanned are taken for one. A small count also changes from moment to moment. */
const COUNTED_APART = 50;
/** Once the scripts have run together. The application's own tables grow too, so a read is allowed more. */
const LATER = { readRatio: 4, write: { ratio: 2.5, rows: 0.5 } };
/** A mean of many calls shows a smaller difference. */
const AMONG_OTHERS = { ratio: ROWS_RATIO, rows: 0.3 };
/** Where rows are known to pile up, little growth counts, since a run is far longer than this trial. */
const PILE_GROWTH = 1.1;
/** A call costs as much as this many rows. The growing reads of three applications showed 7, 14 and 23. */
const ROWS_OF_A_CALL = 10;
/** A call, under which a statement mostly meets none. */
const FEWEST_ROWS = 0.2;
const MOSTLY_FOUND = 0.5;

export interface Verdict {
  /** Those that show the difference best. */
  rows: Rows;
  isUnlike: boolean;
  isCompared: boolean;
  /** Even in the application it mostly meets no row. */
  isInVain: boolean;
  /** How many times slower it gets as its rows grow. */
  slowing: number;
}

/** Where the workload's rows gather, unlike the application's. */
interface Heaps {
  piledOn: ReadonlySet<Column>;
  growing: ReadonlySet<Relation>;
}

export const heapsOf = (outcomes: readonly Outcome[]): Heaps => ({
  piledOn: new Set(outcomes.flatMap(({ script }) => script.piledOn)),
  growing: new Set(outcomes.flatMap(({ script }) => script.growing)),
});

const rowsDiffer = (found: Rows, { ratio, rows }: { ratio: number; rows: number }): boolean =>
  !!found && isApart(found.application, found.workload, ratio) && Math.abs(found.application - found.workload) >= rows;

/** `asOne` of its rows cost as much as one that is returned. */
const slowingBy = (found: Rows, asOne: number): number =>
  found ? Math.max(1, (ROWS_OF_A_CALL + found.workload / asOne) / (ROWS_OF_A_CALL + found.application / asOne)) : 1;

export const mostlyMisses = (found: Rows): boolean =>
  !!found && found.application >= MOSTLY_FOUND && 3 * found.workload <= Math.min(1, found.application);

function readsAHeap({ outcome, step: { query } }: Tried, { piledOn, growing }: Heaps): boolean {
  if (query?.verb !== 'select') return false;
  const matched = [...query.mentions.filter(({ role }) => role === 'equal'), ...joinsIn(query).flat()];
  return (
    (outcome.script.outgrown.has(query) && !hasLimit(query)) ||
    query.tree.uses.some(({ relation }) => growing.has(relation)) ||
    matched.some(({ column }) => column && piledOn.has(column))
  );
}

/** `first` is from before the scripts ran together, and `laterRows` from after. */
export function verdictOnRows(tried: Tried, first: Rows, laterRows: number | undefined, heaps: Heaps): Verdict {
  const { query } = tried.step;
  const { script, runsOn } = tried.outcome;
  const { hasAddedRows } = script;
  const isWrite = query?.verb !== 'select';
  const apart = isCount(query) ? COUNTED_APART : ROWS_APART;
  const among = rowsAmongOthersOf(tried);
  const isOffAmong = rowsDiffer(among, hasAddedRows ? LATER.write : AMONG_OTHERS);
  // Alone, a write gets none of the rows that other scripts hand on to it.
  const later =
    isOffAmong || (among && hasAddedRows) ? among : first && { ...first, workload: laterRows ?? first.workload };
  const pilesUp =
    readsAHeap(tried, heaps) &&
    !!first &&
    !!later &&
    later.workload > PILE_GROWTH * Math.max(first.workload, first.application);
  const driftsOff =
    isOffAmong || pilesUp || rowsDiffer(later, isWrite ? LATER.write : { ratio: LATER.readRatio, rows: apart });
  // At first, the rows that a script adds come on top of those that were there.
  const startsOff =
    !(isWrite && hasAddedRows) &&
    (rowsDiffer(first, { ratio: ROWS_RATIO, rows: apart }) ||
      (!isCount(query) && mostlyMisses(first) && mostlyMisses(later)));
  const scanned = rowsScannedBy(tried);
  const outgrows = !driftsOff && slowingBy(scanned, COUNTED_APART) > ROWS_RATIO;
  const rows = driftsOff ? later : outgrows ? scanned : (first ?? among);
  const isIdle = !!query && (deletesOnce(query) || (query === script.idle && runsOn.includes('sqlite')));
  return {
    rows: isIdle ? { application: rows?.application ?? 1, workload: 0 } : rows,
    isUnlike: startsOff || driftsOff || outgrows || isIdle,
    isCompared: !!rows,
    isInVain: !!rows && rows.application < FEWEST_ROWS && !isCount(query),
    slowing: driftsOff && !isWrite ? slowingBy(later, apart) : outgrows ? slowingBy(scanned, COUNTED_APART) : 1,
  };
}

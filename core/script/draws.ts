// `\draw` ends a query that is read once, after the set-up. Each pass then takes a row of it, and sends no SQL.
import { canonical } from './canonical.ts';
import type { Expression } from './expression.ts';
import type { Slots } from './scope.ts';
import type { Statement } from './statement.ts';
import { EvaluationError, Real, toText, type Value } from './value.ts';

export interface Draw {
  query: Statement;
  /** Absent until the database has been asked. */
  list?: { columns: string[]; rows: Value[][] };
}

/** A draw's rows as one text, which is cheap to send to every thread, process and machine. */
export type PackedList = string;

export const MOST_SKEW = 5;

/** What follows `\draw`: a prefix for each row to take, and perhaps `skew=S`. Undefined if it is anything else. */
export function drawOptions(argument: string): { prefixes: string[]; skew: number } | undefined {
  const [, names = '', skew = '0'] = /^(.*?)(?:(?<!\S)skew=(\d+(?:\.\d+)?))?$/s.exec(argument)!;
  const prefixes = names.trim().split(/\s+/);
  const isValid = prefixes.every((prefix) => /^[\p{L}\d_]*$/u.test(prefix)) && Number(skew) <= MOST_SKEW;
  return isValid ? { prefixes, skew: Number(skew) } : undefined;
}

/** The share of draws that fall on the first `rank` of `size` rows: Zipf's law, made continuous so that it can be inverted. */
export function shareBelow(rank: number, size: number, skew: number): number {
  if (skew === 1) return Math.log1p(rank) / Math.log1p(size);
  return ((rank + 1) ** (1 - skew) - 1) / ((size + 1) ** (1 - skew) - 1);
}

function ranker(size: number, skew: number): (share: number) => number {
  if (skew === 0) return (share) => Math.floor(share * size);
  if (skew === 1) return (share) => Math.min(size - 1, Math.floor((size + 1) ** share) - 1);
  const span = (size + 1) ** (1 - skew) - 1;
  return (share) => Math.min(size - 1, Math.floor((1 + span * share) ** (1 / (1 - skew))) - 1);
}

/** Several rows are different ones, and in the list's order, so that clients that lock them cannot deadlock. */
export function drawing(draw: Draw, prefixes: readonly string[], skew: number, slots: Slots): Expression {
  let ready: { rankAt: (share: number) => number; targets: (number | undefined)[][] } | undefined;
  const ranks = new Int32Array(prefixes.length);
  return ({ random, variables }) => {
    if (!draw.list) throw new EvaluationError('\\draw has no database to read its rows from');
    const { columns, rows } = draw.list;
    const { rankAt, targets } = (ready ??= {
      rankAt: ranker(rows.length, skew),
      targets: prefixes.map((prefix) => columns.map((column) => slots.find(prefix + column))),
    });
    for (let taken = 0; taken < ranks.length; taken++) {
      let rank = rankAt(random.fraction());
      while (taken > 0 && taken < rows.length && ranks.lastIndexOf(rank, taken - 1) >= 0)
        rank = (rank + 1) % rows.length;
      ranks[taken] = rank;
    }
    if (ranks.length > 1) ranks.sort();
    for (let taken = 0; taken < ranks.length; taken++) {
      const row = rows[ranks[taken]!]!;
      for (let column = 0; column < row.length; column++) {
        const slot = targets[taken]![column];
        if (slot !== undefined) variables[slot] = row[column];
      }
    }
    return null;
  };
}

function scramble(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
}

/**
 * Shuffles by the first column's value. So the same rows come in the same order from any database, a key is as
 * popular in one list as in another, and popular rows are not neighbours on disk.
 */
export function pack(columns: string[], rows: readonly Value[][]): PackedList {
  const shuffled = rows
    .map((row) => row.map(canonical))
    .map((cells, index) => ({ index, hash: scramble(cells[0] ?? ''), text: cells.join('\0') }))
    .sort((a, b) => a.hash - b.hash || Number(a.text > b.text) - Number(a.text < b.text));
  const cell = (value: Value): unknown =>
    value instanceof Real ? { real: String(value.value) } : typeof value === 'bigint' ? { big: toText(value) } : value;
  return JSON.stringify({ columns, rows: shuffled.map(({ index }) => rows[index]!.map(cell)) });
}

export function fillDraws(draws: readonly Draw[], lists: readonly PackedList[] = []): void {
  lists.forEach((packed, index) => {
    const list = JSON.parse(packed) as Required<Draw>['list'];
    for (const row of list.rows) {
      for (const [column, cell] of row.entries()) {
        if (typeof cell !== 'object' || cell === null) continue;
        const { real, big } = cell as { real?: string; big?: string };
        row[column] = big ? BigInt(big) : new Real(Number(real), real);
      }
    }
    draws[index]!.list = list;
  });
}

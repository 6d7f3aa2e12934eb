// The `\replay` line of a script, and the logged occurrences that it draws from.
import { sum } from '../../core/base/collections.ts';
import { forEachDialect, type Dialect } from '../../core/databases/index.ts';
import type { Logged } from '../../core/script/replay.ts';
import { numbered, wordOf } from './draws.ts';
import type { Speller } from './logged-values.ts';
import type { Mention } from './statements.ts';

const LONGEST_LINE = 110;
/** Two Fibonacci numbers, by whose ratio turns spread evenly among any number of groups. */
const [GOLDEN_STEP, TURNS] = [6765, 10_946];

/** A line of JSON for each occurrence. */
export type Lines = Record<Dialect, string[]>;

/** What stands for each of one occurrence's literals, as deep as the variable is. */
function nested(passes: readonly string[][], depth: number, valueOf: (raw: string) => Logged): Logged {
  if (depth === 0) return valueOf(passes.flat()[0] ?? 'NULL');
  return depth === 1 ? passes.flat().map(valueOf) : passes.map((raws) => raws.map(valueOf));
}

export class Replay {
  /** By name, with the JSON of its value in each occurrence. */
  private readonly columns = new Map<string, Lines>();
  private readonly byContent = new Map<string, string>();
  private readonly pins = new Map<string, string>();
  private readonly turns: string[] = [];
  private readonly names = new Set<string>();

  /** Returns the variable. Values that are always the same share one, unless it will be changed. */
  add(name: string, values: readonly Record<Dialect, Logged>[], isShared = true): string {
    const lines = forEachDialect((dialect) => values.map((value) => JSON.stringify(value[dialect])));
    const content = JSON.stringify(lines);
    const known = isShared ? this.byContent.get(content) : undefined;
    if (known) return known;
    const free = numbered(name, this.names);
    this.columns.set(free, lines);
    if (isShared) this.byContent.set(content, free);
    return free;
  }

  addSent({ sent = [], column, role }: Mention, depth: number, spell: Speller, name?: string): string {
    const values = sent.map((passes) =>
      forEachDialect((dialect) => nested(passes, depth, (raw) => spell(raw)[dialect])),
    );
    const usual = `sent_${wordOf(column?.name ?? (role === 'other' ? 'value' : role))}${depth > 0 ? '_list' : ''}`;
    return this.add(name ?? usual, values, name === undefined);
  }

  /** As deep as the mention is, with `placeOf` for each literal of each occurrence. */
  addPlaces(name: string, { sent = [] }: Mention, depth: number, placeOf: (raw: string, at: number) => Logged): string {
    const values = sent.map((passes, at) => nested(passes, depth, (raw) => placeOf(raw, at)));
    return this.add(
      name,
      values.map((value) => forEachDialect(() => value)),
    );
  }

  /** A list of each length, for its items to be replaced. */
  addLengths(name: string, lengths: readonly number[]): string {
    return this.add(
      name,
      lengths.map((length) => forEachDialect(() => Array<number>(length).fill(0))),
      false,
    );
  }

  /** Occurrences are then drawn among those in which `name` has the value of `variable`. The first to ask decides. */
  pin(name: string, variable: string): void {
    if (!this.pins.has(name)) this.pins.set(name, variable);
  }

  /** `name` tells which of the groups the occurrence is of. Left to chance, their shares would wander. */
  drawEvenly(name: string, groups: readonly { occurrences: number[]; count: number }[]): void {
    const [turn, due] = [`${name}_turn`, `${name}_due`];
    const counts = groups.map(({ count }) => count);
    const limitOf = (at: number): number => Math.round((TURNS * sum(counts.slice(0, at + 1))) / sum(counts));
    const tests = groups.map((_, at) => `WHEN :${turn} < ${limitOf(at)} THEN ${at}`);
    const step = groups.length === 2 ? limitOf(0) : GOLDEN_STEP;
    this.turns.push(
      `\\set ${turn} CASE WHEN :{?${turn}} THEN (:${turn} + ${step}) % ${TURNS} ELSE random(0, ${TURNS - 1}) END`,
      `\\set ${due} CASE ${tests.join(' ')} END`,
    );
    const marks: Record<Dialect, Logged>[] = [];
    for (const [at, { occurrences }] of groups.entries())
      for (const occurrence of occurrences) marks[occurrence] = forEachDialect(() => at);
    this.pin(this.add(name, marks, false), due);
  }

  get command(): string | undefined {
    const lines = ['\\replay'];
    for (const column of this.columns.keys()) {
      const name = this.pins.has(column) ? `${column}=:${this.pins.get(column)}` : column;
      if ((lines.at(-1)?.length ?? 0) + name.length > LONGEST_LINE) lines.push(' ');
      lines[lines.length - 1] += ` ${name}`;
    }
    return this.columns.size > 0 ? [...this.turns, lines.join(' \\\n')].join('\n') : undefined;
  }

  get lines(): Lines | undefined {
    const columns = [...this.columns.values()];
    const [first] = columns;
    return (
      first &&
      forEachDialect((dialect) => first[dialect].map((_, at) => `[${columns.map((each) => each[dialect][at]).join()}]`))
    );
  }
}

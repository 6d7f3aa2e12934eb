// A schema as statements that are each tried on a scratch database. What that database refuses becomes a loss, so
// what is written is known to load, and nothing goes missing unsaid.
import { messageOf } from '../../core/base/errors.ts';
import type { Dialect } from '../../core/databases/index.ts';
import type { Loss, Piece } from './losses.ts';

export type Keeps = (part: Piece) => boolean;

export interface Definition extends Piece {
  /** Keys, indexes and triggers wait for the rows, as in a dump. */
  followsData: boolean;
  /** What it can do without, such as one default of a table. */
  parts?: Piece[];
  sql: string | ((keeps: Keeps) => string);
}

export interface Schema {
  definitions: Definition[];
  /** The set-up's last statement. */
  ending?: string;
  losses: Loss[];
}

/** Runs SQL whole or not at all, and with `isProbe` undoes it. */
export type Executor = (sql: string, isProbe: boolean) => Promise<unknown>;

/** Stands where SQL could not be written, so that whatever holds it is refused for that reason. */
export const unwritable = (reason: string): string => `\0${reason}\0`;

/** One database's schema, as far as it has been made. */
export class SchemaBuilder {
  readonly made: Definition[] = [];
  readonly losses: Loss[] = [];
  private readonly lost = new Set<Piece>();
  private readonly dialect: Dialect;
  private readonly execute: Executor;

  constructor(dialect: Dialect, execute: Executor) {
    this.dialect = dialect;
    this.execute = execute;
  }

  readonly keeps: Keeps = (part) => !this.lost.has(part);

  sqlOf({ sql }: Definition, keeps = this.keeps): string {
    return typeof sql === 'string' ? sql : sql(keeps);
  }

  lose(piece: Piece, reason: string): void {
    this.lost.add(piece);
    this.losses.push({ kind: piece.kind, name: piece.name, missingOn: [this.dialect], reason });
  }

  /** One that fails is tried again after the others, which finds an order without knowing what depends on what. */
  async make(definitions: readonly Definition[], onEach?: OnEach): Promise<void> {
    const refusals = new Map<Definition, string>();
    const madeBefore = this.made.length;
    const without = async (all: readonly Definition[], trims: boolean): Promise<Definition[]> => {
      const left: Definition[] = [];
      for (const definition of all) {
        onEach?.(this.made.length - madeBefore, definitions.length);
        if (trims) await this.trim(definition);
        const refusal = await this.refusalOf(definition, this.keeps, false);
        if (refusal === undefined) this.made.push(definition);
        else {
          refusals.set(definition, refusal);
          left.push(definition);
        }
      }
      return left;
    };
    let pending = definitions;
    for (let count = Infinity; pending.length > 0 && pending.length < count;) {
      count = pending.length;
      pending = await without(pending, false);
      if (pending.length === count) pending = await without(pending, true);
    }
    for (const definition of pending) this.lose(definition, refusals.get(definition)!);
  }

  /** Loses the parts that keep it from being made. */
  private async trim(definition: Definition): Promise<void> {
    const kept = new Set<Piece>();
    const probe = (): Promise<string | undefined> => this.refusalOf(definition, (part) => kept.has(part), true);
    if (!definition.parts?.length || (await probe()) !== undefined) return;
    for (const part of definition.parts.filter(this.keeps)) {
      kept.add(part);
      const refusal = await probe();
      if (refusal === undefined) continue;
      kept.delete(part);
      this.lose(part, refusal);
    }
  }

  private async refusalOf(definition: Definition, keeps: Keeps, isProbe: boolean): Promise<string | undefined> {
    const proofs = [definition, ...(definition.parts?.filter(keeps) ?? [])].flatMap(({ proof }) => proof ?? []);
    const sql = [this.sqlOf(definition, keeps), ...proofs].join(';\n');
    if (sql.includes('\0')) return sql.split('\0')[1];
    try {
      await this.execute(sql, isProbe);
      return undefined;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return messageOf(error);
    }
  }
}

/** The database's no to a statement, as opposed to a full disk or a lost connection. */
export function isRefusal(error: unknown): boolean {
  const { code = '', severity } = error as { code?: string; severity?: string };
  return severity === 'ERROR' ? !/^5[37]/.test(code) : /^SQLITE_(ERROR|CONSTRAINT|MISMATCH|LOCKED_VTAB)/.test(code);
}

/** Collects the parts of a definition while its text is put together. */
export class Parts {
  readonly pieces: Piece[] = [];

  /** `sql` if the part is kept, and `otherwise` if not. */
  add(piece: Piece, sql: string, otherwise = ''): (keeps: Keeps) => string {
    this.pieces.push(piece);
    return (keeps) => (keeps(piece) ? sql : otherwise);
  }
}

export type Fragment = string | false | undefined | ((keeps: Keeps) => string);

const joined = (fragments: readonly Fragment[], separator: string, keeps: Keeps): string =>
  fragments
    .map((each) => (typeof each === 'function' ? each(keeps) : each))
    .filter(Boolean)
    .join(separator);

export const phrase =
  (...fragments: Fragment[]) =>
  (keeps: Keeps): string =>
    joined(fragments, ' ', keeps);

/** In parentheses, one to a line. */
export const body =
  (lines: readonly Fragment[]) =>
  (keeps: Keeps): string =>
    `(\n  ${joined(lines, ',\n  ', keeps)}\n)`;

export async function unlessRefused<T>(action: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await action();
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return undefined;
  }
}

export type OnEach = (done: number, all: number) => void;

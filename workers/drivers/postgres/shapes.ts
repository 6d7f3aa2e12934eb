import pg from 'pg';
import { literalTypeOf, type LiteralType } from '../../../core/script/literal.ts';
import type { Statement } from '../../../core/script/statement.ts';
import type { Value } from '../../../core/script/value.ts';

/** Each costs memory in every backend, and ten values that vary in width would make a thousand. */
const MOST_SHAPES = 32;
const { INT4, INT8, NUMERIC, BOOL } = pg.types.builtins;
const OIDS: Record<LiteralType, number> = { int4: INT4, int8: INT8, numeric: NUMERIC, bool: BOOL, unknown: 0 };

export const oidsOf = (types: readonly LiteralType[]): number[] => types.map((type) => OIDS[type]);

/** A statement with one type for each parameter, which is what PostgreSQL prepares. */
export interface Shape {
  /** Unique in the thread. */
  id: number;
  /** Empty for one that is planned at each call. */
  name: string;
  sql: string;
  types: readonly LiteralType[];
  oids: number[];
}

/** The types that these values would have if they were written in. Undefined if they must be. */
export function typesOf({ pastings, needsType }: Statement, values: readonly Value[]): LiteralType[] | undefined {
  const types = pastings.map((pasting, index) => literalTypeOf(values[index]!, pasting));
  const canBind = types.every((type, index) => type !== undefined && !(type === 'unknown' && needsType[index]));
  return canBind ? (types as LiteralType[]) : undefined;
}

/** The shapes that a thread's statements have taken. Nearly every statement keeps to one. */
export class Shapes {
  private readonly byTypes: Map<string, Shape>[];
  private readonly latest: Shape[];
  /** For the forms that a statement takes with lists of each length. */
  private readonly ofForms = new Map<Statement, Map<string, Shape>>();
  private count = 0;

  constructor(statements: readonly Statement[]) {
    this.byTypes = statements.map(() => new Map<string, Shape>());
    this.latest = statements.map((statement) => this.withTypes(statement, statement.likelyTypes)!);
  }

  likeliest(statement: Statement): Shape {
    return this.latest[statement.index]!;
  }

  /** Undefined if the values must be written into the text. */
  of(statement: Statement, values: readonly Value[]): Shape | undefined {
    const { pastings, index } = statement;
    const latest = this.latest[index]!;
    let same = 0;
    while (same < pastings.length && literalTypeOf(values[same]!, pastings[same]!) === latest.types[same]) same++;
    if (same === pastings.length) return latest;
    const types = typesOf(statement, values);
    const shape = types && this.withTypes(statement, types);
    if (shape) this.latest[index] = shape;
    return shape;
  }

  ofForm(form: Statement, values: readonly Value[]): Shape | undefined {
    const types = typesOf(form, values);
    if (!this.ofForms.has(form)) this.ofForms.set(form, new Map());
    return types && this.withTypes(form, types, this.ofForms.get(form));
  }

  private withTypes(
    { index, sql, protocol }: Statement,
    types: readonly LiteralType[],
    known = this.byTypes[index]!,
  ): Shape | undefined {
    const key = types.join();
    if (!known.has(key) && known.size < MOST_SHAPES) {
      const id = this.count++;
      known.set(key, { id, name: protocol === 'prepared' ? `kilohertz_${id}` : '', sql, types, oids: oidsOf(types) });
    }
    return known.get(key);
  }
}

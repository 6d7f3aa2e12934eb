// Takes the values and the comments out of a schema: out of the catalog and the source's own definitions alike, so
// that both databases get the same stand-ins.
import { unique } from '../../core/base/collections.ts';
import type { Dialect } from '../../core/databases/index.ts';
import { ScriptError } from '../../core/script/script-error.ts';
import { columnOf, type Catalog, type Constant } from '../catalog.ts';
import type { Definition } from '../schema/definition.ts';
import { literalsIn, tokensOf } from '../sql-text.ts';
import type { Keeper } from './keeper.ts';
import { literalsOf, tokensWithSemicolons, withLiterals, withoutHints, wordsIn, type Literal } from './literals.ts';
import { sqlOf } from './reach.ts';
import { isNumber, ruleFor, type Evidence } from './rules.ts';
import { orderedStandIns, roundedDown } from './stand-ins.ts';

const PARTITION = /^CREATE (?:UNLOGGED )?TABLE .+? PARTITION OF (.+?) FOR VALUES (IN|FROM) /;
/** Their texts are settings of the database's own, such as a locale or a tokenizer. */
const OF_SETTINGS = /^(Collation|Extension|Virtual table)$/;

function enumeratedIn({ tables, dialect }: Catalog, definitions: readonly Definition[]): Set<string> {
  const texts = [
    ...tables.flatMap(({ checks }) => checks.filter(({ isBounds }) => !isBounds).map(({ sql }) => sql)),
    ...definitions
      .map((each) => (each.kind === 'Check' || / AS ENUM \(/.test(sqlOf(each)) ? sqlOf(each) : ''))
      .filter(Boolean),
  ];
  return new Set(texts.flatMap((sql) => [...literalsOf(sql, dialect), ...literalsIn(sql, dialect)]));
}

/** A body in another language is left as it is. */
export function withoutComments(definition: string): string {
  const tokens = tokensOf(definition, 'postgres');
  if (!/\bLANGUAGE (sql|plpgsql)\b/.test(definition)) return definition;
  for (const token of tokens.filter(({ kind, text }) => kind === 'body' && /--|\/\*/.test(text))) {
    const tag = token.text.slice(0, token.text.indexOf('$', 1) + 1);
    try {
      const body = tokensWithSemicolons(token.text.slice(tag.length, -tag.length), 'postgres');
      token.text = [tag, withoutHints(body), tag].join('\n');
    } catch (error) {
      if (!(error instanceof ScriptError)) throw error;
    }
  }
  return withoutHints(tokens);
}

export class SchemaValues {
  private readonly catalog: Catalog;
  private readonly dialect: Dialect;
  private readonly keeper: Keeper;
  private readonly enumerated: Set<string>;
  /** Such as the 1536 of vector(1536). */
  private readonly typeSizes: Set<string>;
  /** What stands for each bound, by the name of the partitioned table. */
  private readonly bounds = new Map<string, Map<string, string>>();

  constructor(catalog: Catalog, definitions: readonly Definition[], keeper: Keeper) {
    this.catalog = catalog;
    this.dialect = catalog.dialect;
    this.keeper = keeper;
    this.enumerated = enumeratedIn(catalog, definitions);
    const types = catalog.tables.flatMap(({ columns }) => columns.map(({ type }) => type[catalog.dialect]));
    this.typeSizes = new Set(types.join().match(/(?<=[(,] ?)\d+/g));
    const partitions = definitions.flatMap((each) => {
      const [head, parent, kind] = PARTITION.exec(sqlOf(each)) ?? [];
      const texts =
        head &&
        literalsOf(
          sqlOf(each)
            .slice(head.length)
            .split(/\) (?=PARTITION BY|WITH \()/)[0]!,
          'postgres',
        );
      return texts ? { parent: parent!, isRange: kind === 'FROM', texts } : [];
    });
    for (const [parent, all] of Map.groupBy(partitions, ({ parent }) => parent)) {
      const bounds = this.boundsFor(unique(all.flatMap(({ texts }) => texts)), all[0]!.isRange);
      this.bounds.set(parent, bounds);
      for (const [text, shown] of bounds) if (!isNumber(text)) keeper.inSchema.set(text, shown);
    }
  }

  /** A list's values are most often tenants, so none is kept for being a category. */
  private boundsFor(texts: readonly string[], isRange: boolean): Map<string, string> {
    const evidenceOf = (text: string): Evidence => ({
      isEnumerated: this.enumerated.has(text),
      isBound: true,
      isAmount: isRange,
    });
    const typeOf = (text: string): string => (isNumber(text) ? 'number' : /^\d{4}-\d\d-/.test(text) ? 'date' : 'text');
    // A key of several columns has bounds of several types.
    const pairs = [...Map.groupBy(texts, typeOf)].flatMap(([type, all]): [string, string][] => {
      if ((type === 'text' && !isRange) || all.every((text) => ruleFor(text, evidenceOf(text))))
        return all.map((text) => [text, this.keeper.shown(text, evidenceOf)]);
      // Made-up keys count from 1, so these find their parents.
      return type === 'number' && !isRange ? all.map((text, at) => [text, String(at + 1)]) : [...orderedStandIns(all)];
    });
    return new Map(pairs);
  }

  private shown({ text, before, after }: Literal, isSetting = false): string {
    const { keeper } = this;
    const isInCall = (names: RegExp): boolean => before[0] === '(' && names.test(before[1] ?? '');
    const isOfType = this.typeSizes.has(text) || isInCall(/^(varchar|char|character|varying|bit|numeric|decimal)$/);
    if (isNumber(text) && (isOfType || /^(modulus|remainder)$/.test(before[0] ?? ''))) return text;
    const isName =
      isSetting || isInCall(/^(nextval|current_setting)$/) || (after[0] === '::' && /^reg/.test(after[1]!));
    const shown =
      (!isName && keeper.inSchema.get(text)) ||
      keeper.shown(text, (piece) => ({
        ...keeper.asKey(piece),
        ...(isName && { isName }),
        isEnumerated: this.enumerated.has(piece),
        isCategory: keeper.isCategory(piece),
        isArgument: !isNumber(piece),
        isAmount: true,
      }));
    if (!isName) keeper.inSchema.set(text, shown);
    return shown;
  }

  private expression(sql: string, bounds?: Map<string, string>): string {
    return withLiterals(sql, this.dialect, (literal) => bounds?.get(literal.text) ?? this.shown(literal));
  }

  /** A table's bounds, with those of its partitions' partitions. */
  private boundsUnder(table: string, definitions: readonly Definition[]): [string, string][] {
    const children = definitions.filter(
      (each) => this.bounds.has(each.name) && sqlOf(each).includes(` PARTITION OF ${table} `),
    );
    return [...(this.bounds.get(table) ?? []), ...children.flatMap(({ name }) => this.boundsUnder(name, definitions))];
  }

  /** Its defaults, generated columns, indexes and bounds. The views wait until it is known which of them stay. */
  replaceInTables(definitions: readonly Definition[]): void {
    for (const table of this.catalog.tables) {
      for (const column of table.columns) {
        // SQLite reads a lone name as text only after this word.
        const lead = tokensOf(column.default ?? '', this.dialect).length === 1 ? 'DEFAULT ' : '';
        column.default &&= this.expression(lead + column.default).slice(lead.length);
        column.generated &&= this.expression(column.generated);
      }
      for (const check of table.checks) {
        const bounds = check.isBounds ? this.boundsUnder(table.sql.postgres.replace(/^public\./, ''), definitions) : [];
        check.sql = this.expression(check.sql, new Map(bounds));
        for (const name of check.columns)
          for (const [text, shown] of bounds) this.keeper.replaceIn(columnOf(table, name), text, shown);
      }
      this.replaceInIndexes(table);
    }
  }

  private replaceInIndexes({ indexes = [] }: Catalog['views' | 'tables'][number]): void {
    for (const index of indexes) {
      index.where &&= this.expression(index.where);
      for (const key of index.keys) key.sql = this.expression(key.sql);
    }
  }

  /** Gives what the rows must hold for the views to find some. */
  replaceInViews(): Constant[] {
    const constants: Constant[] = [];
    for (const view of this.catalog.views) {
      const words = new Set(wordsIn(view.query));
      const tables = this.catalog.tables.filter(({ name }) => wordsIn(name).every((word) => words.has(word)));
      view.query = withLiterals(view.query, this.dialect, (literal) => {
        const value = this.shown(literal);
        const sign = literal.before.findIndex((each) => /^(=|in|[<>~!]|like|not|and|or|then|else|where)$/.test(each));
        const isEquality =
          /^(=|in)$/.test(literal.before[sign] ?? '') && !/^([<>!]|not)$/.test(literal.before[sign + 1]!);
        const left = isEquality ? literal.before.slice(sign + 1, sign + 5).flatMap(wordsIn) : [];
        for (const { id, columns } of tables) {
          const column = columns.find(({ name }) => name.toLowerCase() === left.find((word) => word !== 'text'));
          if (column?.kind === 'text') constants.push({ table: id, column: column.name, value });
        }
        return value;
      });
      this.replaceInIndexes(view);
    }
    return constants;
  }

  /** A function keeps its texts: they may be code, and nothing can tell. */
  replaceIn(definition: Definition): Definition {
    const { kind, sql, followsData } = definition;
    if (kind === 'Function') return definition;
    // These only move a sequence past the made-up rows.
    if (kind === 'Sequence' && followsData) return definition;
    const bounds = this.bounds.get(PARTITION.exec(sqlOf(definition))?.[1] ?? '');
    const replaced = (text: string): string =>
      withLiterals(text, this.dialect, (literal) => {
        if (kind === 'Sequence' && isNumber(literal.text) && !this.keeper.keeps(literal.text, { isAmount: true }))
          return roundedDown(literal.text);
        return bounds?.get(literal.text) ?? this.shown(literal, OF_SETTINGS.test(kind));
      });
    return { ...definition, sql: typeof sql === 'string' ? replaced(sql) : (keeps) => replaced(sql(keeps)) };
  }
}

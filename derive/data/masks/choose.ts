// The mask that keeps what the queries feel of a column, and no more.
import { hash } from 'node:crypto';
import { Random } from '../../../core/script/random.ts';
import { takesOrderedUuids, type Catalog, type Column, type Table } from '../../catalog.ts';
import type { Keeper } from '../../privacy/keeper.ts';
import { isNumber, SECRET_NAME } from '../../privacy/rules.ts';
import { literalsIn } from '../../sql-text.ts';
import type { Sighted } from '../disguise.ts';
import { isClocked, WORD, type Feel, type Felt } from '../felt.ts';
import { numbersRows, type Trace } from '../trace.ts';
import { arrayMask, documentMask, isJson, numbersIn, type PartMasks } from './documents.ts';
import { Ladder } from './ladder.ts';
import type { Mask } from './mask.ts';
import { prefixMask } from './prefixes.ts';
import { lexemeMask, searchedMask } from './searched.ts';
import { DAY, msOf, SOME_MOMENT, timeFormOf, Timeline, type TimeForm } from './timeline.ts';
import { Tokens, UUID } from './tokens.ts';

export interface Study {
  catalog: Catalog;
  felt: Felt;
  traces: Map<Table, Trace>;
  keeper: Keeper;
  /** Every value of the log. */
  logged: ReadonlySet<string>;
  thresholds: NonNullable<Sighted['thresholds']>;
  partners: readonly Column[][];
  /** The moment that the source's rows are of. */
  nowMs: number;
}

const EXAMPLES = 200;
const ONE_DIGIT = 9;
const MOST_DIGITS = 6;
/** What a search or a pattern says besides its words. */
const OPERATOR = /^(AND|OR|NOT|NEAR|or)$/;

/** In a search of SQLite's, as in `title: x` or `{title body}: x`. */
const COLUMN_FILTER = /(\b\w+|\{[\w ]+\})(?= *:)/g;

const digitsIn = (values: readonly string[]): number =>
  values.reduce((most, value) => Math.max(most, Math.min(MOST_DIGITS, /\.(\d+)$/.exec(value)?.[1]?.length ?? 0)), 0);

export class MaskChooser {
  readonly tokens = new Tokens();
  private readonly study: Study;
  private readonly values = new Map<Column, string[]>();
  /** One for all tables, since a key may be joined or passed on with no constraint to say so. */
  private readonly keys: Ladder;
  private readonly moments: Timeline;
  private readonly days: Timeline;
  /** Seeded by the real values, so the same source gives the same rows, and nobody without it can undo a mix. */
  private readonly random: Random;
  private readonly partners = new Map<Column, Set<Column>>();
  private readonly namesakes: Map<string, Column[]>;
  /** The columns that the keys' mask is for. */
  private readonly numbering: Set<Column>;
  private readonly keyTexts = new Map<string, string>();

  constructor(study: Study) {
    const { catalog, traces, nowMs } = (this.study = study);
    const traced = [...traces].flatMap(([table, { columns }]) =>
      [...columns].map(([column, { values }]) => ({ table, column, values })),
    );
    for (const { column, values } of traced) this.values.set(column, values);
    study.keeper.standIns.nest(new Set([...study.felt.columns.values()].flatMap(({ terms }) => [...terms])));
    const ordered = traced.filter(({ column }) => this.feels(column, 'sorted', 'ranged'));
    this.tokens.keepOrderOf(ordered.flatMap(({ values }) => values.filter((value) => UUID.test(value))));
    for (const columns of study.partners) {
      const all = new Set(columns.flatMap((column) => [...this.partnersOf(column)]));
      for (const column of all) this.partners.set(column, all);
    }
    this.namesakes = Map.groupBy(
      catalog.tables.flatMap(({ columns }) => columns),
      ({ name }) => name,
    );
    const numbered = traced.filter(({ table, column }) => numbersRows(table, column));
    this.numbering = new Set(
      numbered.flatMap(({ column }) => [...this.partnersOf(column)].filter(({ kind }) => kind === 'integer')),
    );
    const secret = hash('sha256', JSON.stringify(traced.map(({ values }) => values.slice(0, EXAMPLES))), 'buffer');
    this.random = new Random(secret.readUIntBE(0, 6), secret.readUIntBE(6, 6));
    this.keys = new Ladder({
      values: [...this.numbering].flatMap((column) => this.valuesOf(column)),
      digits: 0,
      anchors: [],
      // Made-up rows would have these numbers in any case.
      keptUpTo: Math.max(ONE_DIGIT, ...[...traces.values()].map(({ rows }) => rows)),
      isOrdered: true,
    });
    const anchorsMs = catalog.tables
      .flatMap(({ checks }) => checks.flatMap(({ sql }) => literalsIn(sql, catalog.dialect)))
      .map((text) => msOf(text, SOME_MOMENT))
      .filter(isFinite);
    const timelineOf = (isOfDays: boolean): Timeline => {
      const timesMs = traced.flatMap(({ column, values }) => {
        const form = this.timeFormOf(column);
        return form && (form.kind === 'day') === isOfDays ? values.map((value) => msOf(value, form)) : [];
      });
      // There is no room between two days for one that only the log has.
      const onlyLogged = isOfDays ? [...study.logged].filter((value) => DAY.test(value)) : [];
      for (const day of onlyLogged) timesMs.push(msOf(day, SOME_MOMENT));
      return new Timeline(timesMs, nowMs, anchorsMs, isOfDays ? this.random : undefined);
    };
    this.moments = timelineOf(false);
    this.days = timelineOf(true);
  }

  timeFormOf(column: Column): TimeForm | undefined {
    return timeFormOf(column, this.valuesOf(column).slice(0, EXAMPLES), {
      isPostgres: this.study.catalog.dialect === 'postgres',
      isClocked: isClocked(this.study.felt, column),
    });
  }

  feels(column: Column, ...ways: Feel[]): boolean {
    return !SECRET_NAME.test(column.name) && ways.some((way) => this.study.felt.columns.get(column)?.ways.has(way));
  }

  /** Undefined where only a style of the column's can give values that it takes. */
  choose(table: Table, column: Column): Mask | undefined {
    const values = this.valuesOf(column);
    const examples = values.slice(0, EXAMPLES);
    const all = (test: (value: string) => boolean): boolean => values.length > 0 && examples.every(test);
    const form = this.timeFormOf(column);
    if (form) return (form.kind === 'day' ? this.days : this.moments).maskFor(form);
    const { kind, base, element } = column;
    const terms = this.study.felt.columns.get(column)?.terms ?? new Set();
    const standIn = (word: string): string => this.study.keeper.standIns.of(word);
    if (kind === 'boolean')
      return { of: (value) => (/^([tfyn01]|true|false|yes|no|on|off)$/i.test(value) ? value : 'f') };
    if (this.numbering.has(column) && values.length > 0) return this.keys;
    if (/^(integer|decimal|float)$/.test(kind)) return values.length > 0 ? this.ladderOf(table, column) : undefined;
    if (kind === 'uuid' && !takesOrderedUuids(column) && !this.feels(column, 'ranged'))
      return { of: (value, copy) => this.tokens.uuid(value, copy) };
    if (kind === 'json' || (kind === 'text' && all((value) => /^[[{]/.test(value) && isJson(value))))
      return documentMask(this.partMasksOf(column));
    if (element && /^(text|integer|uuid)$/.test(element.kind)) return arrayMask(this.partMasksOf(column));
    if (base === 'tsvector' && values.length > 0) return lexemeMask(terms, standIn);
    if (kind !== 'text') return undefined;
    if (!SECRET_NAME.test(column.name) && [...this.partnersOf(column)].some((it) => this.study.felt.keyed.has(it)))
      return { of: (value, copy) => (copy ? this.tokens.of(value, copy) : this.keyOf(value)) };
    if (/(^|_)(id|pk)$/i.test(column.name) && all((value) => /^[1-9]\d{0,6}$/.test(value))) return this.keys;
    if (this.feels(column, 'searched')) return this.withNamed(column, searchedMask(terms, standIn));
    if (!this.feels(column, 'ranged', 'prefixed') || all((value) => UUID.test(value)))
      return this.withNamed(column, this.tokens);
    const ignoresCase = !this.feels(column, 'ranged');
    return this.withNamed(
      column,
      prefixMask(values, ignoresCase, this.tokens, (text) => this.words(text)),
    );
  }

  /** A value that the schema names, or a category that the log does, is in the rows as the rules show it. */
  withNamed(column: Column, mask: Mask): Mask {
    const { bound, pattern, part } = mask;
    return {
      bound,
      pattern,
      part,
      of: (value, copy) => (copy ? undefined : this.named(column, value)) ?? mask.of(value, copy),
    };
  }

  /** A search or a pattern, word by word. */
  words(text: string): string {
    const filters = this.study.catalog.dialect === 'sqlite' ? [...text.matchAll(COLUMN_FILTER)] : [];
    const namesColumn = (at: number): boolean =>
      filters.some(
        ({ 0: names, index }) =>
          at >= index && at < index + names.length && names.match(/\w+/g)?.every((name) => this.namesakes.has(name)),
      );
    return text.replace(WORD, (word, at: number) =>
      OPERATOR.test(word) ||
      namesColumn(at) ||
      (/(\\|:\*?)$/.test(text.slice(0, at)) && /^([A-D]{1,4}|[a-z])$/.test(word))
        ? word
        : this.study.keeper.standIns.of(word.toLowerCase()),
    );
  }

  /** A text with no column to go by. */
  text(value: string): string {
    if (!isFinite(msOf(value, SOME_MOMENT))) return this.tokens.of(value);
    const form = timeFormOf({ kind: 'text', name: '' }, [value]) ?? SOME_MOMENT;
    return (form.kind === 'day' ? this.days : this.moments).maskFor(form).of(value);
  }

  private valuesOf(column: Column): string[] {
    return this.values.get(column) ?? [];
  }

  private partnersOf(column: Column): Set<Column> {
    return this.partners.get(column) ?? new Set([column]);
  }

  private named(column: Column, value: string): string | undefined {
    const { keeper, logged } = this.study;
    const shown = keeper.replacementIn(column, value) ?? keeper.inSchema.get(value);
    if (shown !== undefined && (shown === value || !isNumber(value) || keeper.replacementIn(column, value)))
      return shown;
    const isEnumerated = (column.element ?? column).choices?.includes(value);
    const isCategory =
      logged.has(value) &&
      [...this.partnersOf(column), ...(this.namesakes.get(column.name) ?? [])].some((each) =>
        keeper.isCategory(value, each),
      );
    return (isEnumerated || isCategory || value.length < 3) && keeper.keeps(value, { isEnumerated, isCategory })
      ? value
      : undefined;
  }

  private ladderOf({ checks, indexes }: Table, column: Column): Ladder {
    const { catalog, felt } = this.study;
    const peers = [...(felt.columns.get(column)?.peers ?? [])].filter(({ kind }) => kind === column.kind);
    const values = [...new Set([column, ...peers])].flatMap((each) => this.valuesOf(each));
    const texts = [
      ...checks.map(({ sql }) => sql),
      ...indexes.map(({ where }) => where),
      ...catalog.views.map(({ query }) => query),
    ];
    const literals = [column.default, ...texts.filter((sql) => sql?.includes(column.name))].flatMap((sql) =>
      literalsIn(sql ?? '', catalog.dialect),
    );
    // A constant that a script keeps must divide the rows as it did.
    literals.push(...this.study.thresholds.flatMap((each) => (each.column === column.name ? each.value : [])));
    const isWhole = column.kind === 'integer';
    return new Ladder({
      values,
      digits: isWhole ? 0 : Math.max(0, column.scale ?? digitsIn(values)),
      anchors: literals.filter((text) => isNumber(text) && !(isWhole && text.includes('.'))).map(Number),
      random: this.random,
      keptUpTo: isWhole ? ONE_DIGIT : 0,
      isOrdered: this.feels(column, 'ranged', 'sorted'),
    });
  }

  private keyOf(text: string): string {
    const { keeper } = this.study;
    const shown = this.keyTexts.get(text) ?? keeper.shown(text, (piece) => keeper.asKey(piece));
    this.keyTexts.set(text, shown);
    return shown;
  }

  private partMasksOf(column: Column): PartMasks {
    const values = this.valuesOf(column).flatMap(numbersIn);
    const digits = digitsIn(values);
    const isOrdered = this.feels(column, 'ranged', 'sorted');
    const numbers = /ids$/i.test(column.name)
      ? this.keys
      : new Ladder({ values, digits, anchors: [], keptUpTo: ONE_DIGIT, isOrdered, random: this.random });
    return {
      key: (text) => this.keyOf(text),
      text: (text) => this.named(column, text) ?? this.text(text),
      number: (text, isBound) => {
        const shown = isBound ? numbers.bound(text) : numbers.of(text);
        // A whole number stays one, since a query may cast it.
        return text.includes('.') ? shown : String(Math.ceil(Number(shown)));
      },
    };
  }
}

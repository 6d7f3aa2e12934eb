// Applies the rules to one source, and remembers what they kept and what they replaced.
import { quoteName, type Catalog, type Column, type Table } from '../catalog.ts';
import { SAMPLE_ROWS, type TableProfile } from '../data/profile.ts';
import { categoriesOf, FEW_VALUES, isNumber, MANY_ROWS, ruleFor, type Evidence } from './rules.ts';
import { roundedDown, StandIns } from './stand-ins.ts';

/** The members of a JSON document or of an array, and the steps of a path. */
const MEMBERS = /(?<=")(?![,:}\]])[^"\\]+(?=")|[^\s"\\{}[\],:]+/g;
const STEPS = /[^$."[\]#]+/g;

/** Of a column's rows. A map by user has many keys, each in a smaller share. */
const COMMON_SHARE = 0.05;

export class Keeper {
  /** By the name of the rule. */
  readonly kept = new Map<string, Set<string>>();
  /** What stands for each value in the schema's text. A kept one stands for itself. */
  readonly inSchema = new Map<string, string>();
  readonly standIns = new StandIns();
  private readonly inColumns = new Map<Column, Map<string, string>>();
  private readonly categories = new Map<Column, Set<string>>();
  private readonly narrow = new Set<Column>();
  private readonly commonKeys = new Set<string>();
  private readonly names: Set<string>;
  private readonly enumLabels: Set<string>;

  /** `profiles` are of the tables that have rows to go by. `names` are those that the catalog does not list. */
  constructor({ tables, views }: Catalog, profiles = new Map<Table, TableProfile>(), names: readonly string[] = []) {
    const own = [...tables, ...views].flatMap((each) => [
      each.schema,
      each.name,
      ...each.columns.map(({ name }) => name),
    ]);
    this.names = new Set([...own, ...names].flatMap((name) => [name, quoteName(name)]));
    this.enumLabels = new Set(
      tables.flatMap(({ columns }) => columns.flatMap((it) => (it.element ?? it).choices ?? [])),
    );
    for (const [{ columns, rows }, profile] of profiles)
      for (const column of columns) {
        const own = profile.get(column.name)!;
        this.categories.set(column, new Set(categoriesOf(column.name, own, rows)));
        if (own.distinct <= FEW_VALUES && rows >= MANY_ROWS) this.narrow.add(column);
        const sampled = Math.min(rows, SAMPLE_ROWS) * (1 - own.nullShare);
        for (const [key, count] of own.keys ?? [])
          if (count >= Math.max(MANY_ROWS, COMMON_SHARE * sampled)) this.commonKeys.add(key);
      }
  }

  /** Whether a rule keeps it. If so, the report will list it. */
  keeps(text: string, evidence: Evidence): boolean {
    const rule = ruleFor(text, evidence);
    if (rule) this.kept.set(rule, (this.kept.get(rule) ?? new Set<string>()).add(text));
    return rule !== undefined;
  }

  /** Without a column, in any. */
  isCategory(text: string, column?: Column): boolean {
    return (column ? [this.categories.get(column)] : [...this.categories.values()]).some((each) => each?.has(text));
  }

  /** For a value that meets no column, and may be cast to the enum. */
  isEnumLabel(text: string): boolean {
    return this.enumLabels.has(text);
  }

  hasFewValues(column: Column): boolean {
    return this.narrow.has(column);
  }

  /** What is known of a text that may be a key of JSON, or name a table or a column. */
  asKey(text: string): Evidence {
    const isName = text.split('.').every((part) => this.names.has(part));
    // A query may join a document's keys with a column.
    return { isCommonKey: this.commonKeys.has(text), isCategory: this.isCategory(text), isName };
  }

  /** The text itself if a rule keeps it, and otherwise its stand-in. A document or a path is judged piece by piece. */
  shown(text: string, evidenceOf: (text: string) => Evidence): string {
    const whole = (piece: string, evidence: Evidence): string => {
      if (this.keeps(piece, evidence)) return piece;
      return evidence.isAmount && isNumber(piece) ? roundedDown(piece) : this.standIns.of(piece);
    };
    const pieces = /^(\{.*\}|\[.*\])$/s.test(text) ? MEMBERS : /^\$[.[]/.test(text) ? STEPS : undefined;
    if (!pieces || ruleFor(text, evidenceOf(text))) return whole(text, evidenceOf(text));
    return text.replace(pieces, (piece, at: number) => {
      if (/^(true|false|null)$/i.test(piece)) return piece;
      // A letter after a backslash is an escape.
      if (text[at - 1] === '\\')
        return piece.replace(/^u.{4}/, 'u003f').replace(/(?<=^(?:u003f|[^u])).+/, (rest) => whole(rest, {}));
      const isKey = pieces === STEPS || text.startsWith('":', at + piece.length);
      const isFraction = isNumber(piece) && piece.includes('.');
      return whole(piece, {
        ...evidenceOf(piece),
        ...(isFraction && { isAmount: true }),
        ...(isKey && this.asKey(piece)),
      });
    });
  }

  /** Notes that this column holds `shown` where the source's holds `text`. */
  replaceIn(column: Column, text: string, shown: string): void {
    this.inColumns.set(column, (this.inColumns.get(column) ?? new Map<string, string>()).set(text, shown));
  }

  replacementIn(column: Column, text: string): string | undefined {
    return this.inColumns.get(column)?.get(text);
  }

  /** With its common values under their stand-ins, so that each of those gets the share of what it stands for. */
  translated({ columns }: Table, profile: TableProfile): TableProfile {
    return new Map(
      columns.map((column) => {
        const own = profile.get(column.name)!;
        const shown = (value: string): string => this.replacementIn(column, value) ?? this.inSchema.get(value) ?? value;
        return [
          column.name,
          { ...own, common: own.common.map(({ value, share }) => ({ value: shown(value), share })) },
        ];
      }),
    );
  }
}

// A logged value as the folder holds it: through the rows' disguise, for a row that the data has, and for each database.
import { unique } from '../../core/base/collections.ts';
import { forEachDialect, type Dialect } from '../../core/databases/index.ts';
import { spellsAmount } from '../../core/script/literal.ts';
import type { Logged } from '../../core/script/replay.ts';
import { quoteName, type Catalog, type Column, type Table } from '../catalog.ts';
import type { Meeting } from '../data/disguise.ts';
import type { Rows } from '../data/index.ts';
import { digitsOfUuid, inUtc, toSqlite, withElements, type SqliteValue } from '../values.ts';
import { foreignKeysOf, isUniqueAlone, originOf, refersToOwnTable } from './keys.ts';
import type { Kind } from './kinds.ts';
import { typeOf } from './literals.ts';
import { rowsAmong, type Scratch } from './scratch.ts';
import { textOf } from './shapes.ts';
import type { Mention } from './statements.ts';
import type { Supply } from './supply.ts';

export type Speller = (raw: string) => Record<Dialect, Logged>;

function meetingOf({ role, column, member, isElement, isAge, through, flow }: Mention): Meeting {
  if (isAge || /^(step|limit|offset)$/.test(role)) return { as: 'amount' };
  if (!column) return flow ? { as: flow.isWritten ? 'written' : 'equal', column: flow.column } : { as: 'unknown' };
  if (role === 'low' || role === 'high' || through === 'date') return { as: 'bound', column };
  if (member ?? isElement) return { as: member ? 'member' : 'element', column };
  return { as: role === 'pattern' ? 'pattern' : /equal$/.test(role) ? 'equal' : 'written', column };
}

/** It may stand for another row's value, which has capitals. */
const inCaseOf = ({ through }: Mention, text: string): string =>
  through === 'lower' ? text.toLowerCase() : through === 'upper' ? text.toUpperCase() : text;

function numberOf(text: string): Logged {
  if (Number.isSafeInteger(Number(text)) && /^[-+]?\d+$/.test(text)) return Number(text);
  return /^[-+]?\d{1,18}$/.test(text) ||
    (/^[-+]?\d{19}$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text))
    ? { big: text }
    : { real: text };
}

/** A blob goes as its hexadecimal digits, for unhex(). */
function storedAs(value: SqliteValue): Logged {
  if (typeof value === 'bigint') return numberOf(String(value));
  if (typeof value === 'number') return { real: String(value) };
  return Buffer.isBuffer(value) ? value.toString('hex') : value;
}

export const isBlob = (mention: Mention): boolean =>
  mention.sent?.some((passes) => passes.flat().some((raw) => /^(x'|'\\x)/i.test(raw))) === true &&
  (mention.column?.kind ?? 'bytes') === 'bytes';

export class LoggedValues {
  private readonly catalog: Catalog;
  private readonly rows: Rows;
  private readonly isCopy: boolean;
  private readonly supply: Supply;
  private readonly scratch: Scratch;
  /** For each key that was looked for, itself, or the one that stands in for it. */
  private readonly keys = new Map<Column, Map<string, string>>();
  private readonly standIns = new Map<Column, number>();

  constructor(catalog: Catalog, rows: Rows, isCopy: boolean, supply: Supply, scratch: Scratch) {
    this.catalog = catalog;
    this.rows = rows;
    this.isCopy = isCopy;
    this.supply = supply;
    this.scratch = scratch;
  }

  /** In a tree, a missing row that got replies must have one with replies in its place, whichever statement asks first. */
  async placeOwnParents(kinds: readonly Kind[]): Promise<void> {
    const mentions = kinds.flatMap(({ queries }) => queries.flatMap((query) => query.mentions));
    for (const mention of mentions) if (mention.sent && refersToOwnTable(mention)) await this.spellerOf(mention, true);
  }

  /** A time that was the same in every call is no constant, if the column that it meets moves. */
  replayMovingTimes(kinds: readonly Kind[]): void {
    for (const mention of kinds.flatMap(({ queries }) => queries.flatMap(({ mentions }) => mentions))) {
      const text = mention.sent && mention.constant && textOf(mention.constant);
      if (text && this.rows.clock.distanceOf(mention.column, text) !== undefined) mention.constant = undefined;
    }
  }

  /** `findsRows` is false where the application is known to have looked in vain, as it did for those `inVain`. */
  async spellerOf(
    mention: Mention,
    findsRows: boolean,
    standIns?: readonly string[],
    inVain?: ReadonlySet<string>,
  ): Promise<Speller> {
    const type = typeOf(mention);
    const raws = unique(mention.sent?.flat(2) ?? []);
    const texts = new Map<string, string>();
    for (const raw of raws) {
      const text = this.textFor(mention, raw, type);
      if (text !== null) texts.set(raw, text);
    }
    const keys = standIns
      ? new Map(unique([...texts.values()]).map((text, at) => [text, standIns[at % standIns.length]]))
      : await this.existing(mention, [...texts.values()], findsRows);
    const isBinary = isBlob(mention);
    const spelled = new Map(
      [...texts].map(([raw, disguised]) => {
        const text = inVain?.has(raw) && !standIns ? disguised : (keys?.get(disguised) ?? disguised);
        const moved = this.moved(mention, text);
        return [
          raw,
          forEachDialect((dialect) =>
            moved(this.spelled(isBinary ? { ...type, kind: 'bytes' } : type, raw, text, dialect)),
          ),
        ];
      }),
    );
    return (raw) => spelled.get(raw) ?? forEachDialect(() => null);
  }

  /** One of the data's own keys, spelled as the logged `raw` is. */
  keyAs(mention: Mention, raw: string, key: string, dialect: Dialect): Logged {
    return this.spelled(typeOf(mention), raw, key, dialect);
  }

  /** What a logged literal says in the folder. */
  textFor(mention: Mention, raw: string, type = typeOf(mention)): string | null {
    const text = textOf(raw);
    const isBoolean = type.kind === 'boolean' || /^(true|false)$/i.test(raw);
    return text === null || this.isCopy || isBoolean ? text : this.disguised(mention, inUtc(type, text));
  }

  /** Of the whole numbers that any script wrote. All must count their new keys from the same one, or they collide. */
  highestOf(column: Column): bigint {
    return this.supply
      .writtenTo(column)
      .flatMap((mention) => {
        const type = typeOf(mention);
        return unique(mention.sent?.flat(2) ?? []).map((raw) => this.textFor(mention, raw, type) ?? '');
      })
      .reduce((most, text) => (/^\d+$/.test(text) && BigInt(text) > most ? BigInt(text) : most), 0n);
  }

  /** The keys that the data lacks. */
  async missingAmong(table: Table, key: Column, texts: readonly string[]): Promise<string[]> {
    const name = quoteName(key.name);
    const tested = `SELECT ${name} FROM ${table.sql[this.scratch.dialect]} WHERE ${name}`;
    const folded = (text: string | null | undefined): string | undefined =>
      key.kind === 'uuid' && text ? digitsOfUuid(text) : (text ?? undefined);
    const found = new Set((await rowsAmong(texts, tested, this.scratch)).map(([text]) => folded(text)));
    return texts.filter((text) => !found.has(folded(text)));
  }

  /** An array that meets no column of arrays stands for its elements. */
  private disguised(mention: Mention, text: string): string {
    const { cast, column, flow } = mention;
    const one = (each: string): string => inCaseOf(mention, this.rows.disguise.value(each, meetingOf(mention)));
    if (cast !== 'array' || column || !/^\{.*\}$/s.test(text)) return one(text);
    return withElements(text, (each) =>
      flow?.column.kind === 'array' ? this.rows.disguise.value(each, { as: 'unknown' }) : one(each),
    );
  }

  /** On its own database a value stays a number or a text, as it was sent. */
  private spelled(type: ReturnType<typeof typeOf>, raw: string, text: string, dialect: Dialect): Logged {
    const isOwn = dialect === this.catalog.dialect;
    const isBare = !raw.includes("'") && !raw.startsWith('$');
    if (/^(true|false)$/i.test(raw)) return text === 't';
    if (type.kind === 'bytes') return dialect === 'sqlite' ? text.replace(/^\\x/, '') : text;
    if (isOwn && (this.isCopy || dialect === 'postgres')) return isBare && spellsAmount(text) ? numberOf(text) : text;
    const time = inUtc(type, text);
    if (dialect === 'sqlite')
      return isOwn && !isBare && /^(integer|decimal|float)$/.test(type.kind) ? text : storedAs(toSqlite(type, time));
    if (/^(integer|decimal|float)$/.test(type.kind) && spellsAmount(text)) return numberOf(text);
    return type.kind === 'timestamptz' && /^\d{4}-/.test(time) ? `${time}+00` : time;
  }

  /** A time moves with the column that it meets. */
  private moved({ column }: Mention, text: string): (value: Logged) => Logged {
    const fromNowMs = this.rows.clock.distanceOf(column, text);
    return (like) => {
      if (fromNowMs === undefined) return like;
      if (spellsAmount(text)) return { fromNowMs, like: Number(text) };
      if (typeof like !== 'string') return like;
      // The distance is reckoned in UTC, whatever zone the value named.
      return { fromNowMs, like: like.replace(/(?<=:.*)[-+][\d:]+$/, '+00:00') };
    };
  }

  /**
   * The data is of one moment, and the log of many. A key that was not yet made, or is gone, gets one of the newest
   * rows in its place.
   */
  private async existing(
    mention: Mention,
    texts: string[],
    findsRows: boolean,
  ): Promise<Map<string, string> | undefined> {
    const { use, column, role, member, through } = mention;
    if (!use || !column || member || through || (role !== 'equal' && role !== 'written')) return undefined;
    const key = originOf(this.catalog, use.relation, column);
    const table = this.catalog.tables.find((each) => each.columns.includes(key) && isUniqueAlone(each, key));
    if (!table || !/^(integer|text|uuid)$/.test(key.kind)) return undefined;
    const mustExist =
      role === 'written' ? foreignKeysOf(use.relation, column).length > 0 : findsRows && this.supply.isMoving(table);
    if (!mustExist) return undefined;
    const known = this.keys.get(key) ?? new Map<string, string>();
    this.keys.set(key, known);
    await this.lookUp(
      table,
      key,
      unique(texts).filter((text) => !known.has(text)),
      known,
      refersToOwnTable(mention) ? column : key,
    );
    return known;
  }

  /** Stand-ins are among the values of `among`, which is the key or refers to it. */
  private async lookUp(
    table: Table,
    key: Column,
    texts: readonly string[],
    known: Map<string, string>,
    among: Column,
  ): Promise<void> {
    const { dialect, ask } = this.scratch;
    const missing = await this.missingAmong(table, key, texts);
    const used = this.standIns.get(among) ?? 0;
    const newestOf = (name: string): ReturnType<typeof ask> =>
      ask(
        `SELECT DISTINCT ${name} FROM ${table.sql[dialect]} WHERE ${name} IS NOT NULL ORDER BY 1 DESC LIMIT ${used + missing.length}`,
      );
    let newest = missing.length > 0 ? await newestOf(quoteName(among.name)) : [];
    if (missing.length > 0 && newest.length === 0) newest = await newestOf(quoteName(key.name));
    for (const text of texts) known.set(text, text);
    missing.forEach((text, at) => known.set(text, newest[(used + at) % newest.length]?.[0] ?? text));
    this.standIns.set(among, used + missing.length);
  }
}

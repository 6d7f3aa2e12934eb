// Keeps the user's values out of a folder of lookalike data. rules.ts says which may stay.
//
// 1. `Privacy.of` studies the rows, and replaces the values in the tables' definitions.
// 2. The queries are read, and ask `keeper` about each of their values.
// 3. `sourceFor` leaves out the code that they never reach, and replaces the values in the rest.
import { unique } from '../../core/base/collections.ts';
import { list, paragraph, section, type Block } from '../../core/export/blocks.ts';
import type { Constant, Table } from '../catalog.ts';
import type { TableProfile } from '../data/profile.ts';
import type { Definition } from '../schema/definition.ts';
import type { Piece } from '../schema/losses.ts';
import type { Opened } from '../sources/open.ts';
import type { Source } from '../sources/source.ts';
import { Keeper } from './keeper.ts';
import { ledgerColumnsOf } from './ledgers.ts';
import { partitionRenamer } from './partition-names.ts';
import { sqlOf, unreachedBy } from './reach.ts';
import { RULE_NAMES } from './rules.ts';
import { SchemaValues, withoutComments } from './schema-values.ts';
import { Strangers, wordsOfSql } from './strangers.ts';

export class Privacy {
  readonly keeper: Keeper;
  readonly strangers: Strangers;
  private readonly source: Source;
  private readonly profiles: Map<Table, TableProfile>;
  private readonly values: SchemaValues;
  private hasQueries = false;
  private leftOut: Piece[] = [];
  private functions: Piece[] = [];

  private constructor(source: Source, profiles: Map<Table, TableProfile>, sqlWords: readonly string[]) {
    const { catalog, schema } = source;
    const relations = [...catalog.tables, ...catalog.views];
    const names = schema.definitions
      .filter(({ kind, name }) => kind !== 'Table' || relations.some(({ id }) => id === name))
      .flatMap(({ name }) => name.split(' on ')[0]!.split('.'));
    const own = relations.flatMap((each) => [each.schema, each.name, ...each.columns.map(({ name }) => name)]);
    const lost = schema.losses.map(({ name }) => name);
    this.source = source;
    this.profiles = profiles;
    this.keeper = new Keeper(catalog, profiles, names);
    this.strangers = new Strangers([...sqlWords, ...names, ...own, ...lost], catalog.dialect, this.keeper.standIns);
    this.values = new SchemaValues(catalog, schema.definitions, this.keeper);
    this.values.replaceInTables(schema.definitions);
  }

  /** A bare source's rows, if it has any, say nothing of the application's. */
  static async of(
    { source, databases }: Opened,
    isBare: boolean,
    report: (activity: string) => void,
  ): Promise<Privacy> {
    const tables = source.catalog.tables.filter(({ rows }) => !isBare && rows > 0);
    const profiles = new Map<Table, TableProfile>();
    for (const [at, table] of tables.entries()) {
      report(`Studying the tables, ${Math.floor((100 * at) / tables.length)} %`);
      const profile = await source.profile(table);
      if (profile) profiles.set(table, profile);
    }
    return new Privacy(source, profiles, await wordsOfSql(databases));
  }

  /** The source as the folder may show it, and what its rows must hold. `statements` are the workload's, if known. */
  sourceFor(statements: readonly string[] | undefined): { source: Source; constants: Constant[] } {
    const { source, keeper, strangers, values } = this;
    const { catalog, schema } = source;
    const all = schema.definitions.map((each) =>
      each.kind === 'Function' ? { ...each, sql: withoutComments(sqlOf(each)) } : each,
    );
    const isLeftOut = unreachedBy(statements, catalog, all);
    const reached = all.filter((each) => !isLeftOut(each));
    this.hasQueries = statements !== undefined;
    this.leftOut = all.filter((each) => isLeftOut(each) && each.kind !== 'Index');
    this.functions = reached.filter(({ kind }) => kind === 'Function');
    catalog.views = catalog.views.filter(({ name }) => !isLeftOut({ kind: 'View', name }));

    // Only SQLite takes a definition that names what does not exist.
    const withoutStrangers = (each: Definition): Definition =>
      catalog.dialect === 'sqlite' && /^(View|Trigger|Index)$/.test(each.kind)
        ? { ...each, sql: strangers.replacedIn(sqlOf(each)) }
        : each;
    if (catalog.dialect === 'sqlite') {
      for (const view of catalog.views) view.query = strangers.replacedIn(view.query);
      for (const index of catalog.tables.flatMap(({ indexes }) => indexes))
        index.where &&= strangers.replacedIn(index.where);
    }
    const constants = values.replaceInViews();
    const renamed = partitionRenamer(all, keeper);
    for (const { indexes, foreignKeys } of catalog.tables)
      for (const each of [...indexes, ...foreignKeys]) each.name = renamed(each.name);
    for (const each of this.leftOut) each.name = renamed(each.name);
    const definitions = reached.map((each): Definition => {
      const { sql, parts, name } = values.replaceIn(withoutStrangers(each));
      for (const part of parts ?? []) part.name = renamed(part.name);
      return { ...each, name: renamed(name), sql: (keeps) => renamed(typeof sql === 'string' ? sql : sql(keeps)) };
    });
    const losses = schema.losses
      .filter((each) => !isLeftOut(each))
      .map((each) => ({
        ...each,
        name: renamed(each.name),
        reason: each.reason && strangers.maskedInQuotes(each.reason),
      }));
    const profile = (table: Table): Promise<TableProfile | undefined> => {
      const real = this.profiles.get(table);
      return Promise.resolve(real && keeper.translated(table, real));
    };
    return { source: { ...source, schema: { ...schema, definitions, losses }, profile }, constants };
  }

  /** The report's section. A list longer than `most` is cut. */
  blocks(most = Infinity): Block[] {
    const listed = (items: readonly string[]): string =>
      items.slice(0, most).join(', ') + (items.length > most ? `, and ${items.length - most} more in report.md` : '');
    const namesOf = (pieces: readonly Piece[]): string =>
      listed(unique(pieces.map(({ kind, name }) => `${kind.toLowerCase()} ${name}`)));
    const kept = RULE_NAMES.flatMap((rule) => {
      const texts = [...(this.keeper.kept.get(rule) ?? [])].sort().map((text) => JSON.stringify(text));
      return texts.length > 0 ? `${rule}: ${listed(texts)}` : [];
    });
    const ledgers = this.source.catalog.tables
      .filter((table) => table.rows > 0 && ledgerColumnsOf(table).length > 0)
      .map(({ id }) => id);
    return section(2, 'What the folder holds of yours', [
      paragraph(
        `It holds the names in your schema and queries, and the counts and shapes of your rows. Values were replaced: by those of made-up rows, by made-up text of their length and punctuation, or by round numbers. Only true, false and NULL were kept${kept.length + this.functions.length > 0 ? ', and what follows' : ''}.`,
      ),
      ...list(kept),
      ...(this.hasQueries && this.profiles.size > 0
        ? [
            paragraph(
              'Keys, and the columns that your queries filter or sort on, follow your rows one by one. Whole-number keys keep their numbers, up to the count of rows in the largest table. The others keep which values are equal and how long, and their order where a query feels it, so their values can be estimated. Where neighbouring numbers or days are all taken, as with ages, a row is within 10 numbers or 30 days of the real one, and the bound of a logged range may be the real one.',
            ),
          ]
        : []),
      ...(ledgers.length > 0 ? [paragraph(`The ledger of migrations is kept as it is: ${listed(ledgers)}.`)] : []),
      ...(this.functions.length > 0
        ? [
            paragraph(
              `The workload needs these, so their bodies remain, with any secret in them. Read them in schema.postgres.sql before you share the folder: ${namesOf(this.functions)}.`,
            ),
          ]
        : []),
      ...(this.leftOut.length > 0
        ? [paragraph(`Left out, since the workload never reaches them: ${namesOf(this.leftOut)}.`)]
        : []),
    ]);
  }
}

// Gives every value of a script its SQL: from an earlier result, made up, replayed from the log, or drawn from rows.
import { mean, unique } from '../../core/base/collections.ts';
import { forEachDialect } from '../../core/databases/index.ts';
import { withReturning } from '../../engine/sql/edits.ts';
import { as } from '../../engine/sql/nodes.ts';
import { quoteName, type Column } from '../catalog.ts';
import { keyNamedBy, startsList } from './conditions.ts';
import { drawRows, numbered, wordOf } from './draws.ts';
import { isInUniqueKey, mayBeNull } from './keys.ts';
import { isInLoopOf, rowsACall, stepOf, valuesInVain, type Kind } from './kinds.ts';
import { literalOf, onBoth, standInFor, typeOf, type Texts } from './literals.ts';
import { isBlob, type LoggedValues, type Speller } from './logged-values.ts';
import { madeUp, newKey } from './made-up.ts';
import { PickedKeys } from './picked-keys.ts';
import { Replay } from './replay.ts';
import { rowsFor } from './rows.ts';
import type { Scratch } from './scratch.ts';
import { textOf } from './shapes.ts';
import { isEverNull, type Mention, type Query } from './statements.ts';
import { isUpsert, type Batch, type Feed, type Variable, type Variables } from './variables.ts';

/** How a statement's results are kept for later ones. */
export interface Capture {
  ending: string;
  /** Where it may find nothing: what comes before it, and the condition on which the rest is sent. */
  reset?: string;
  found?: string;
  after?: Texts[];
}

/** Lets some of a mention's logged keys stand for others. */
export type Widening = (mention: Mention, spell: Speller) => Speller;

/** Under this many rows a call, the application mostly looked in vain. */
const FEWEST_FOUND = 0.5;

const blobbed = (sql: Texts, wrap: (sqlite: string) => string): Texts => ({ ...sql, sqlite: wrap(sql.sqlite) });

/** All that is replayed of a value that is made up: whether there was one. */
const presenceOf =
  ({ column }: Mention): Speller =>
  (raw) =>
    forEachDialect(() => (textOf(raw) === null && column?.isNullable && !column.identity ? null : 0));

export class Settlement {
  /** They come before the statements, after any `\replay`. */
  readonly lines: Texts[] = [];
  readonly replay = new Replay();
  /** Variables that other scripts set. */
  readonly needs: string[] = [];
  readonly captures = new Map<Query, Capture>();
  /** For a list of keys, the variable with more of them, such as those that are not there. */
  readonly paddings = new Map<Mention, string>();
  /** For an INSERT from arrays, one of which repeats a single value, the variable with their length. */
  readonly arrayLengths = new Map<Query, string>();
  readonly picked = new PickedKeys(this.replay);
  readonly variables: Variables;
  thinned: string[] = [];
  private readonly kind: Kind;
  /** With those that were added. */
  private readonly queries: readonly Query[];
  private readonly names = new Set<string>();
  private readonly replayed = new Map<Mention, Texts>();
  /** The variable of each mention that stands for a list. */
  private readonly lists = new Map<Mention, string>();

  constructor(kind: Kind, added: readonly Query[], variables: Variables) {
    this.kind = kind;
    this.queries = [...added, ...kind.queries];
    this.variables = variables;
  }

  async settle(logged: LoggedValues, scratch: Scratch, findWidening: () => Promise<Widening>): Promise<void> {
    const all = unique(this.queries.flatMap(({ mentions }) => mentions.map((mention) => this.variables.of(mention))));
    const batches = unique(all.flatMap(({ batches = [] }) => batches.map(({ made }) => made)));
    for (const made of batches) if (typeof made.source === 'object') this.feed(made, made.source, true);
    for (const variable of all) if (typeof variable.source === 'object') this.feed(variable, variable.source);
    for (const query of this.queries)
      for (const mention of query.mentions) await this.makeUp(mention, logged, scratch, query);
    for (const mention of batches.flatMap(({ mentions }) => mentions)) await this.makeUp(mention, logged, scratch);
    const widened = await findWidening();
    for (const query of this.queries) await this.takeFromLog(query, logged, widened);
    this.lines.push(...this.picked.opening.map(onBoth));
    await this.draw(scratch);
    for (const query of this.kind.queries) this.addArrayLength(query);
  }

  freeName(wanted: string): string {
    return numbered(wanted, this.names);
  }

  /** A mention whose value is what `insert` returns for `column`. */
  returnedBy(insert: Query, column: Column): Mention | undefined {
    return this.queries
      .flatMap(({ mentions }) => mentions)
      .find((mention) => {
        const { source } = this.variables.of(mention);
        return typeof source === 'object' && source.returnedBy === insert && source.column === column;
      });
  }

  /** Its name, where a variable alone stands for the mention. */
  variableOf(mention: Mention): string | undefined {
    return mention.constant ? undefined : /^:(\w+)$/.exec(this.settledOf(mention)?.sqlite ?? '')?.[1];
  }

  settledOf(mention: Mention): Texts | undefined {
    return this.variables.of(mention).sql ?? this.replayed.get(mention);
  }

  isList(mention: Mention): boolean {
    return this.lists.has(mention);
  }

  /** The lists that a loop goes through. */
  listsIn(queries: readonly Query[]): string[] {
    const lists = queries.flatMap(({ mentions }) => mentions.flatMap((mention) => this.lists.get(mention) ?? []));
    return unique([...lists, ...queries.flatMap((query) => this.arrayLengths.get(query) ?? [])]);
  }

  valueOf(mention: Mention, query: Query): Texts {
    const [value, padding] = [this.ownValueOf(mention, query), this.paddings.get(mention)];
    return padding ? forEachDialect((dialect) => `${value[dialect]}, :${padding}`) : value;
  }

  private ownValueOf(mention: Mention, query: Query): Texts {
    if (mention.constant) return literalOf(typeOf(mention), textOf(mention.constant));
    const { sql, source, mentions } = this.variables.of(mention);
    // A key may be kept as text in a table that refers to many.
    const key = typeof source === 'object' ? source.column : mentions.find(({ column }) => column)?.column;
    if (sql && mention.column?.kind === 'text' && key?.kind === 'integer')
      return forEachDialect((dialect) => `CAST(${sql[dialect]} AS text)`);
    const isOptionalKey = mention.role === 'written' && mayBeNull(mention.use!.relation, mention.column!);
    const settled = sql ?? this.replayed.get(mention) ?? (isOptionalKey ? onBoth('NULL') : undefined);
    if (settled) return settled;
    const standIn = standInFor(mention);
    query.remarks.push(
      `${standIn[this.kind.catalog.dialect]} stands in for a value that no row could give. Check that it fits.`,
    );
    return standIn;
  }

  private name(variable: Variable, name: string, isList: boolean): void {
    variable.sql = onBoth(`:${name}`);
    for (const mention of isList ? variable.mentions : []) this.lists.set(mention, name);
  }

  set(variable: Variable, word: string, expression: string): void {
    const name = expression === 'now()' ? 'now' : numbered(`new_${wordOf(word)}`, this.names);
    const lists = variable.mentions.filter(({ depth }) => depth);
    const list = lists.find(({ role, sent }) => role === 'written' && sent) ?? lists[0];
    // A row that was added has one value, which then serves the whole list.
    const isList = !!list && expression !== 'now()' && variable.mentions.every(({ sent }) => sent);
    const line = isList
      ? `\\renew ${this.replay.addSent(list, list.depth ?? 1, presenceOf(list), name)} ${expression}`
      : `\\set ${name} ${expression}`;
    if (!this.lines.some(({ sqlite }) => sqlite === line)) this.lines.push(onBoth(line));
    this.name(variable, name, isList);
  }

  /** The mentions get a variable of their own, so that the rest of their transaction keeps the settled value. */
  setApart(mentions: readonly Mention[], query: Query, changed = (usual: string): string => usual): void {
    const [first] = mentions;
    if (!first) return;
    const usual = (this.settledOf(first)?.postgres ?? this.valueOf(first, query).sqlite).trim();
    const expression = changed(this.isList(first) ? `pick(${usual}, 0, NULL)` : usual);
    for (const mention of mentions) mention.constant = undefined;
    const variable = this.variables.split(mentions);
    const isBinary = this.replayed.has(first) && isBlob(first);
    this.set(variable, `${first.use?.relation.id}_${first.column?.name}`, expression);
    if (isBinary && variable.sql) variable.sql = blobbed(variable.sql, (sql) => `unhex(${sql})`);
  }

  feed(variable: Variable, { returnedBy: giver, column, name: result }: Feed, isBatch = false): void {
    const { kind, captures } = this;
    const loop = stepOf(kind, giver)?.loop;
    const isInItsLoop = (mention: Mention): boolean => isInLoopOf(giver, mention, kind);
    const isByPass = variable.mentions.some(isInItsLoop);
    if (isByPass) this.variables.split(variable.mentions.filter((mention) => mention.depth && !isInItsLoop(mention)));
    // The passes of a loop may all have found the same value in the log.
    const isMany = ({ depth, sent }: Mention): boolean =>
      !!depth || (!!loop && !!sent?.some((passes) => passes.flat().length > 1));
    // Rows that were added serve as a list only where nothing needs one of them alone.
    const isList =
      isBatch ||
      (!isByPass && (stepOf(kind, giver) ? variable.mentions.some(isMany) : variable.mentions.every(isMany)));
    const earlier = captures.get(giver)?.ending;
    if (earlier && earlier.includes('\\collect') !== isList) return void (variable.source = undefined);

    const { relation } = giver.tree.target ?? giver.tree.uses[0]!;
    // Variables are shared by a client's scripts, so a list must not have the name of another's single value.
    const prefix =
      earlier?.split(' ').at(-1) ??
      `${numbered(`${isList ? 'all_' : ''}${result ? 'found' : 'made'}_${wordOf(relation.id)}`, this.names)}_`;
    const name = result ?? (/^\w+$/.test(column.name) ? column.name : wordOf(column.name));
    this.name(variable, prefix + name, isList);
    // Alone in IN (…), what only a query sets may be several values to pgbench, so it would be written into the text.
    if (
      !isList &&
      this.queries.some((query) => query.mentions.some((it) => variable.mentions.includes(it) && startsList(query, it)))
    )
      this.lines.push(onBoth(`\\set ${prefix}${name} NULL`));
    if (result) {
      const check = isList
        ? { found: `:${prefix}${name}` }
        : { reset: `\\set ${prefix}${name} NULL`, found: `:${prefix}${name} IS NOT NULL` };
      return void captures.set(
        giver,
        captures.get(giver) ?? { ending: ` \\${isList ? 'collect' : 'aset'} ${prefix}`, ...check },
      );
    }
    const returned = `${quoteName(column.name)} AS ${quoteName(name)}`;
    const results = giver.tree.resultsOf(as('InsertStmt', giver.tree.root));
    const isReturned = results.some((field) => field.name === name && field.reference?.column === column);
    if (!isReturned) giver.sql = withReturning(giver.sql, kind.catalog.dialect, returned);
    const rows = as('SelectStmt', as('InsertStmt', giver.tree.root)?.selectStmt) ?? { valuesLists: [0] };
    const isOneRow =
      !isUpsert(giver) &&
      rows.valuesLists?.length === 1 &&
      !giver.mentions.some(({ sent }) => sent?.some((passes) => passes.some(({ length }) => length > 1)));
    // It may insert nothing, and some row's key must then serve.
    if (!isOneRow && !isList)
      this.lines.push(
        forEachDialect(
          (dialect) => `SELECT ${returned} FROM ${relation.sql[dialect]} ORDER BY 1 LIMIT 100 \\draw ${prefix}`,
        ),
      );
    captures.set(giver, { ending: ` \\${isList ? 'collect' : isOneRow ? 'gset' : 'aset'} ${prefix}` });
  }

  private async makeUp(mention: Mention, logged: LoggedValues, scratch: Scratch, query?: Query): Promise<void> {
    const variable = this.variables.of(mention);
    const { role, column, use, constant } = mention;
    if (role !== 'written' || !use || !column || constant || variable.sql || this.variables.isReplayed(variable))
      return;
    const renames =
      query?.verb === 'update' && isInUniqueKey(use.relation, column) && !keyNamedBy(query) && column.kind === 'text';
    const expression =
      variable.source === 'new' || renames
        ? await newKey(mention, this.kind.catalog, scratch, () => logged.highestOf(column))
        : variable.mentions.every(madeUp) && madeUp(mention);
    if (!expression) return;
    const isOptional = variable.source === 'new' && column.isNullable && !mention.depth && isEverNull(mention);
    const presence = isOptional && this.replay.addSent(mention, 0, presenceOf(mention), `has_${wordOf(column.name)}`);
    this.set(
      variable,
      column.name,
      presence ? `CASE WHEN :${presence} IS NOT NULL THEN ${expression} END` : expression,
    );
    if (column.kind === 'bytes') variable.sql = blobbed(variable.sql!, (sql) => `CAST(${sql} AS BLOB)`);
  }

  private async takeFromLog(query: Query, logged: LoggedValues, widened: Widening): Promise<void> {
    const findsRows = (rowsACall(this.kind, query) ?? Infinity) >= FEWEST_FOUND;
    for (const mention of query.mentions) {
      const variable = this.variables.of(mention);
      // A row that was added takes the first of what the application sent.
      const sender = mention.sent ? mention : variable.mentions.find(({ sent }) => sent);
      // A text that meets no column must be disguised as it is where it does meet one.
      const isPlaced = ({ sent, role, column, through }: Mention): boolean =>
        !!sent && /^(equal|written)$/.test(role) && column?.kind === 'text' && !through;
      const isLoose = mention.role === 'other' && !mention.flow && !mention.cast;
      const given = (isLoose && variable.mentions.find(isPlaced)) || sender;
      if (mention.constant || !given || !this.variables.isReplayed(variable)) continue;
      const depth = mention.depth ?? 0;
      const speller = await logged.spellerOf(
        given,
        findsRows,
        variable.standIns,
        valuesInVain(mention, query, this.kind),
      );
      const sent = this.replay.addSent(given, depth, widened(given, speller));
      const added = this.kind.queries.includes(query) ? undefined : query;
      const isMadeBy = ({ made: { source } }: Batch): boolean =>
        typeof source !== 'object' || this.queries.indexOf(source.returnedBy) < this.queries.indexOf(query);
      const batches = variable.batches?.filter(isMadeBy) ?? [];
      const name = batches.reduce((soFar, batch) => this.picked.from(batch, given, depth, soFar, added), sent);
      const { beside } = mention;
      if (beside) this.paddings.set(mention, this.replay.addSent(beside, 1, await logged.spellerOf(beside, false)));
      this.replayed.set(
        mention,
        blobbed(onBoth(`:${name}`), (sql) => (isBlob(given) ? `unhex(${sql})` : sql)),
      );
      if (depth > 0) this.lists.set(mention, name);
    }
  }

  private addArrayLength(query: Query): void {
    const isLooped = !!stepOf(this.kind, query)?.loop;
    const isRepeated = (mention: Mention): boolean =>
      !!mention.isInArray && !(this.isList(mention) && mention.depth === (isLooped ? 2 : 1));
    if (!query.arrayLengths || !query.mentions.some(isRepeated)) return;
    const lengths = query.arrayLengths.map((passes) => forEachDialect(() => (isLooped ? passes : (passes[0] ?? 0))));
    this.arrayLengths.set(query, this.replay.add('sent_length', lengths));
  }

  private async draw(scratch: Scratch): Promise<void> {
    const { rows, places } = rowsFor(this.queries, this.variables, this.kind.catalog);
    for (const [{ mentions }, [row, at]] of places)
      if (mentions.some(({ role, use, column }) => role === 'written' && !mayBeNull(use!.relation, column!)))
        row.parts[at]!.mayBeNull = false;
    const drawn = await drawRows(rows, scratch);
    this.lines.unshift(...drawn.lines);
    this.thinned = drawn.thinned;
    for (const [variable, [row, at]] of places) {
      const name = drawn.variables.get(row)?.[at];
      if (!name) continue;
      variable.sql = blobbed(onBoth(`:${name}`), (sql) =>
        row.parts[at]!.type.kind === 'bytes' ? `unhex(${sql})` : sql,
      );
      const [{ role, logged, column }, ...others] = variable.mentions as [Mention];
      const nullPercent = Math.round(100 * mean(logged.map((text) => +(text === null))));
      if (role === 'written' && others.length === 0 && nullPercent > 0 && !row.isPattern && column!.kind !== 'bytes')
        this.set(variable, column!.name, `CASE WHEN random(1, 100) > ${nullPercent} THEN :${name} END`);
    }
  }
}

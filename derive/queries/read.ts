// Reads each kind of transaction in the traffic against the catalog, and notes why any is left out.
import { sum, unique } from '../../core/base/collections.ts';
import { InputError, messageOf } from '../../core/base/errors.ts';
import { oneLine } from '../../core/base/text.ts';
import type { DeriveRequest } from '../../core/contracts/derive.ts';
import type { Settings } from '../../core/databases/database.ts';
import { MAX_SCRIPTS } from '../../core/plan/workload.ts';
import type { Constant } from '../catalog.ts';
import type { Sighted } from '../data/disguise.ts';
import type { ReadingSession } from '../sources/postgres-session.ts';
import { readTraffic, type Watcher } from '../traffic/index.ts';
import { msIn } from '../traffic/ledger.ts';
import type { Shape, Traffic, Transaction } from '../traffic/traffic.ts';
import { Unusable } from '../translation/tree.ts';
import { isInUniqueKey } from './keys.ts';
import { readKind, Unreadable, type Kind } from './kinds.ts';
import { keyedIn, partnersIn } from './partners.ts';
import { reasonsIn } from './report.ts';
import { textOf } from './shapes.ts';
import { constantsOf, knownIn, type Context, type Mention, type Query } from './statements.ts';
import { isUpsert } from './variables.ts';
import { variantsOf } from './variants.ts';

export interface Queries extends Context {
  traffic: Traffic;
  kinds: Kind[];
  constants: Constant[];
  sighted: Sighted[];
  serverSettings: Settings;
}

const TOO_RARE = `A workload holds ${MAX_SCRIPTS} scripts, and these cost less`;

/** SQLite's users write text in double quotes too, and reports must not hold it. */
function withoutQuotedText(text: string, { catalog: { dialect, tables, views } }: Context): string {
  const isName = (word: string): boolean =>
    [...tables, ...views].some((each) => [each, ...each.columns].some(({ name }) => name.toLowerCase() === word));
  return dialect === 'sqlite'
    ? text.replace(/"([^"]*)"/g, (whole, word: string) => (isName(word.toLowerCase()) ? whole : '"…"'))
    : text;
}

export const shownMessage = (message: string, context: Context): string =>
  context.strangers?.maskedInQuotes(message) ?? withoutQuotedText(message, context);

/** One strange statement must not cost the user the rest of the log. */
export function reasonFor(error: unknown, context: Context): string {
  const message = shownMessage(messageOf(error), context);
  return error instanceof Unusable ? message : `Kilohertz could not make a script of them: ${message}`;
}

export function leaveOut(
  traffic: Traffic,
  { costs, shapes }: Transaction,
  reason: string,
  { shape = shapes.find(({ role }) => role === 'work')!, script }: { shape?: Shape; script?: string } = {},
): void {
  traffic.ledger.missing.push({ reason, costs, place: shape.place, culprit: shape.text, script });
}

/** Where there are too many, those with the largest share of the time or of the statements come first. */
function inOrderOfWorth({ transactions }: Traffic): Transaction[] {
  if (transactions.length <= MAX_SCRIPTS) return transactions;
  const allMs = sum(transactions.map(({ costs }) => msIn(costs))) || Infinity;
  const allStatements = sum(transactions.map(({ statements }) => statements));
  const worths = new Map(
    transactions.map((each) => [each, msIn(each.costs) / allMs + each.statements / allStatements]),
  );
  return transactions.sort((a, b) => worths.get(b)! - worths.get(a)!);
}

const valuesOf = (mention: Mention): string[] =>
  mention.sent ? unique(mention.sent.flat(2)).flatMap((raw) => textOf(raw) ?? []) : knownIn(mention);

const thresholdsIn = (mentions: readonly Mention[]): Sighted['thresholds'] =>
  mentions.flatMap(({ role, column, constant }) =>
    column && constant && /^(low|high|equal|unequal)$/.test(role)
      ? { column: column.name, value: textOf(constant) ?? '' }
      : [],
  );

/** Not the tie of a page's last row, the guard of a value that is replaced, or a 0 for never. */
const matchedIn = (mentions: readonly Mention[]): Sighted['matched'] =>
  mentions.flatMap((mention) => {
    const { role, column, through } = mention;
    const isAlone = mentions.every((each) => each.column !== column || each.role === role);
    return column && role === 'equal' && !through && isAlone && knownIn(mention).some((text) => text !== '0')
      ? column
      : [];
  });

const conflictingIn = (query: Query): Sighted['conflicting'] =>
  query.mentions.flatMap(({ role, use, column }) =>
    isUpsert(query) && role === 'written' && use && column && isInUniqueKey(use.relation, column) ? column : [],
  );

/** Undefined when there are no queries to go by. If none are given, a live `server`'s pg_stat_statements is read. */
export async function readQueries(
  request: DeriveRequest,
  context: Context,
  followsRows: boolean,
  watcher: Watcher,
  server?: ReadingSession,
): Promise<Queries | undefined> {
  const { traffic, isGiven, serverSettings } = await readTraffic(request, context.catalog, watcher, server);
  traffic.ledger.masked = (example) => context.strangers?.masked(example) ?? withoutQuotedText(example, context);
  const kinds: Kind[] = [];
  for (const transaction of inOrderOfWorth(traffic)) {
    try {
      const whole = kinds.length < MAX_SCRIPTS ? readKind(transaction, followsRows, context) : undefined;
      const variants = whole && variantsOf(whole)?.map(([each, part]) => readKind(each, followsRows, context, part));
      if (whole && kinds.length + (variants?.length ?? 1) <= MAX_SCRIPTS) kinds.push(...(variants ?? [whole]));
      else leaveOut(traffic, transaction, TOO_RARE);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      leaveOut(traffic, transaction, reasonFor(error.cause, context), error);
    }
  }
  const queries = kinds.flatMap((kind) => kind.queries);
  if (isGiven && kinds.length === 0) {
    const { missing, aside } = reasonsIn(traffic);
    const { reason, place, example } = [...missing, ...aside][0]!;
    throw new InputError(
      {
        ...place,
        reason: `none of the statements can be used. ${reason}${example ? `, as here: ${oneLine(example, 120)}` : '.'}`,
      },
      'queries',
    );
  }
  if (!isGiven && queries.every(({ tree }) => tree.uses.length === 0)) return undefined;
  const constants = new Map(queries.flatMap(constantsOf).map((constant) => [JSON.stringify(constant), constant]));
  const sighted = kinds.flatMap((kind) => {
    const partners = context.isCopy ? [] : partnersIn(kind);
    return kind.queries.map((query) => ({
      // SQLite's clock is a literal.
      sql: query.sql.replace(/\$(\d+)/g, (mark, number) =>
        /^'now'$/i.test(query.mentions[number - 1]?.constant ?? '') ? "'now'" : mark,
      ),
      partners,
      matched: matchedIn(query.mentions),
      keyed: context.isCopy ? [] : keyedIn(query),
      conflicting: conflictingIn(query),
      values: query.mentions.flatMap(valuesOf),
      thresholds: thresholdsIn(query.mentions),
    }));
  });
  return {
    ...context,
    traffic,
    kinds,
    constants: [...constants.values()],
    sighted,
    serverSettings,
  };
}
